"""Results as JSON data. Machine integers are decimal strings, since i64 does not fit a reader's number."""

from dataclasses import asdict, fields
from typing import Any

from .results import Counterexample, Evidence, LostClaim, Query, Report, Result, Trace, Verdict, Witness
from .source import InputError

SCHEMA = 1
Document = dict[str, Any]
_RESULT_FIELDS = frozenset(each.name for each in fields(Result))


def _spell(value: int | None) -> str:
    return "poison" if value is None else str(value)


def _read(text: str) -> int | None:
    if text != "poison" and not str(text).isdigit():
        raise ValueError(f"expected an unsigned number or `poison`, found {text!r}")
    return None if text == "poison" else int(text)


def witness_to_json(witness: Witness) -> dict[str, Any]:
    return {
        "widths": witness.widths,
        "inputs": {name: _spell(value) for name, value in witness.inputs.items()},
        "choices": {name: list(map(_spell, values)) for name, values in witness.choices.items()},
        "memory": {str(address): _spell(byte) for address, byte in sorted(witness.memory.items())},
        "calls_that_return": None if witness.stop is None else str(witness.stop),
    }


def witness_from_json(data: dict[str, Any]) -> Witness:
    stop = data["calls_that_return"]
    return Witness(
        {name: int(width) for name, width in data["widths"].items()},
        {name: _read(value) for name, value in data["inputs"].items()},
        {name: list(map(_read, values)) for name, values in data["choices"].items()},
        {int(address): _read(byte) for address, byte in data["memory"].items()},
        None if stop is None else _read(stop),
    )


def _counterexample(found: Counterexample) -> dict[str, Any]:
    return witness_to_json(found.witness) | {
        "claimed": found.claimed,
        "actual": found.actual,
        "because": found.because or None,
        "ending": found.ending,
        "replay": found.replay,
        "trace": vars(found.trace),
        "trace_after": found.trace_after and vars(found.trace_after),
        "diff": found.diff,
        "notes": found.notes,
        "source": found.source,
        "source_after": found.source_after,
    }


def _evidence(evidence: Evidence) -> dict[str, Any]:
    queries = [{"file": each.file, "status": "unsat", "cvc5": each.cvc5} for each in evidence.queries]
    return {"rests_on": list(evidence.rests_on), "queries": queries}


def result_to_json(result: Result) -> dict[str, Any]:
    found = result.counterexample
    return vars(result) | {
        "seconds": round(result.seconds, 6),
        "counterexample": found and _counterexample(found),
        "evidence": result.evidence and _evidence(result.evidence),
    }


def report_to_json(report: Report) -> Document:
    units = {(result.file, result.unit) for result in report.results}
    return {
        "schema": SCHEMA,
        "command": report.command,
        "invocation": report.invocation,
        "versions": report.versions,
        "results": [result_to_json(result) for result in report.results],
        "summary": report.summary(),
        "errors": [
            {
                "file": error.file or None,
                "line": error.line or None,
                "column": error.column or None,
                "message": error.cause,
            }
            for error in report.errors
        ],
        "notes": report.notes,
        "lost": [asdict(claim) for claim in report.lost],
        "rules": [
            {"file": file, "unit": unit, "text": text}
            for (file, unit), text in report.rules.items()
            if (file, unit) in units
        ],
        "accepted": report.accepted,
        "interrupted": report.interrupted,
        "exit_status": report.exit_status(),
    }


def _counterexample_from_json(data: dict[str, Any]) -> Counterexample:
    return Counterexample(
        witness_from_json(data),
        data["claimed"],
        data["actual"],
        data["because"] or "",
        data["ending"],
        data["replay"],
        Trace(**data["trace"]),
        data["notes"],
        data.get("source", ""),
        trace_after=Trace(**data["trace_after"]) if data.get("trace_after") else None,
        diff=data.get("diff"),
        source_after=data.get("source_after"),
    )


def _result_from_json(data: dict[str, Any]) -> Result:
    own = {key: value for key, value in data.items() if key in _RESULT_FIELDS}
    own |= {"verdict": Verdict(data["verdict"]), "expected": Verdict(data["expected"])}
    if found := data["counterexample"]:
        # A crash of `opt` has a function, but no run.
        own["counterexample"] = _counterexample_from_json(found) if "inputs" in found else None
    if evidence := data.get("evidence"):
        queries = [Query("", each["file"], each["cvc5"]) for each in evidence["queries"]]
        own["evidence"] = Evidence(tuple(evidence["rests_on"]), tuple(queries))
    return Result(**own)


def report_from_json(document: Document) -> Report:
    """What `report_to_json` wrote, in this release or an earlier one."""
    if document["schema"] != SCHEMA:
        raise ValueError(f"its schema is {document['schema']!r}, and this release reads {SCHEMA}")
    return Report(
        results=[_result_from_json(each) for each in document["results"]],
        errors=[
            InputError(each["message"], each["file"] or "", each["line"] or 0) for each in document["errors"]
        ],
        notes=document["notes"],
        versions=document["versions"],
        interrupted=document.get("interrupted", False),
        lost=[LostClaim(**each) for each in document["lost"]],
        command=document.get("command", "audit" if "llvm" in document["versions"] else "check"),
        rules={(each["file"], each["unit"]): each["text"] for each in document.get("rules", ())},
        invocation=document.get("invocation", []),
        accepted=[Verdict(each) for each in document.get("accepted", ())],
    )
