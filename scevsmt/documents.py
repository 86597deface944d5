"""Results as JSON data. Machine integers are decimal strings, since i64 does not fit a reader's number."""

from dataclasses import asdict
from typing import Any

from .results import Counterexample, Evidence, Report, Result, Witness

SCHEMA = 1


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
        "trace": asdict(found.trace),
        "trace_after": found.trace_after and asdict(found.trace_after),
        "diff": found.diff,
        "notes": found.notes,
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


def report_to_json(report: Report) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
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
    }
