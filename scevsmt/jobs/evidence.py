"""What each verdict rests on, and the folder of queries that lets others check it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from ..prove.recording import Proof, RecordingSetting
from ..prove.setting import Setting
from ..results import Evidence, Query, Report, Result, Verdict
from ..scev.claims import Problem
from ..scev.expr import Expr
from ..scev.printing import show
from ..scev.width_cases import WidthCase
from ..solve.ladder import Solver
from ..solve.smtlib import comment, script_of
from ..source import InputError
from .folders import make_folder, write_by_content, write_new
from .options import Folder, Options
from .outcome import queries_of, with_queries

BASES = {
    "queries": "solver queries",
    "normalising": "normalising, which has no query",
    "enumeration": "trying every value, which has no query",
    "structure": "the shape of the expression, which has no query",
    "witness": "a witness that the interpreter ran",
    "earlier claims": "any claims of this rule or function that were proved before it",
    "unrecorded": "solver queries that were not recorded",
}
_BY_METHOD = {"normalise": "normalising", "exhaustive": "enumeration", "structure": "structure"}


def new_setting(problem: Problem, cases: list[WidthCase], keeps_evidence: bool) -> Setting:
    return (RecordingSetting if keeps_evidence else Setting)(problem, Solver(), cases)


def with_evidence(
    results: list[Result], statements: Sequence[Sequence[Expr]], setting: Setting
) -> list[Result]:
    """`statements` has what was decided for each result. Does nothing unless the setting keeps evidence."""
    if not isinstance(setting, RecordingSetting):
        return results
    own = [_proofs(result, each, setting) for result, each in zip(results, statements)]
    order = {proof: position for position, proof in enumerate(setting.proofs)}
    # A lemma that gets no result, as under `--base`, is evidence for the proofs that follow it.
    stated = {proof.about for proofs in own for proof in proofs}
    lemmas = [proof for proof in setting.proofs if proof.about not in stated and not proof.case.values]
    queries: dict[Proof, list[Query]] = {}
    finished = []
    for result, proofs in zip(results, own):
        last = max((order[proof] for proof in proofs if "earlier claims" in proof.bases), default=0)
        proofs += [lemma for lemma in lemmas if order[lemma] < last]
        for proof in proofs:
            if proof not in queries:
                queries[proof] = _queries(proof, result, is_lemma=proof in lemmas)
        finished.append(replace(result, evidence=evidence_of(proofs, result, queries)))
    return finished


def evidence_of(
    proofs: Sequence[Proof], result: Result, spelt: Mapping[Proof, list[Query]] | None = None
) -> Evidence:
    """`spelt` has the queries of proofs that several results share."""
    each = [(spelt or {}).get(proof) or _queries(proof, result, is_lemma=False) for proof in proofs]
    found = tuple(dict.fromkeys(query for queries in each for query in queries))
    bases = {basis for proof in proofs for basis in proof.bases} | ({"queries"} if found else set())
    return Evidence(tuple(basis for basis in BASES if basis in bases), found)


def _proofs(result: Result, statements: Sequence[Expr], setting: RecordingSetting) -> list[Proof]:
    if result.counterexample is not None:
        return [proof for witness, proof in setting.of_replays if witness is result.counterexample.witness]
    if result.verdict is Verdict.VACUOUS:
        return list(setting.of_no_run.values())
    # An unknown result can still say that it holds at some widths.
    is_partial = result.verdict is Verdict.UNKNOWN and setting.problem.width_names
    if not (result.verdict is Verdict.PROVED or is_partial) or result.method == "structure":
        return []
    each = [setting.proofs_of(statement) for statement in statements]
    gap = [Proof(WidthCase(), {_basis_of(result)})] if None in each and not is_partial else []
    return [proof for proofs in each for proof in proofs or ()] + gap


def _basis_of(result: Result) -> str:
    return "witness" if result.counterexample else _BY_METHOD.get(result.method or "", "unrecorded")


def _widths(case: WidthCase) -> str:
    least = [(name, WidthCase(((name, width),))) for name, width in case.values]
    return ", ".join(f"{name} {'>=' if one.parameters else '='} {one.size()[0]}" for name, one in least)


def _queries(proof: Proof, result: Result, is_lemma: bool) -> list[Query]:
    if "witness" in proof.bases:
        purpose = "the iterations that the witness's run skips do nothing new"
    elif proof.about is None:
        purpose = "no run meets the assumptions"
    else:
        purpose = f"no run fails {'the lemma ' * is_lemma}{show(proof.about)}"
    about = [
        f"From: {result.unit} ({result.file}, line {result.line})",
        f"Claim: {result.claim}",
        *[f"Widths: {_widths(proof.case)}"] * bool(proof.case.values),
    ]
    count = len(proof.queries)
    return [
        Query(script_of(commands, [*about, f"Query {number} of {count} in the proof that {purpose}"]))
        for number, commands in enumerate(proof.queries, 1)
    ]


def can_give_evidence(report: Report, options: Options, alive2: Folder | None = None) -> bool:
    """Find out before the work, and not after it. Adds the reason to the report's errors."""
    try:
        if options.cross_check and find_spec("cvc5") is None:
            raise InputError("a cross-check needs cvc5: install scevsmt with its `cvc5` extra")
        for folder in (options.smtlib, alive2):
            if folder is not None:
                make_folder(Path(folder))
    except InputError as error:
        report.errors.append(error)
        return False
    return True


def give_evidence(report: Report, options: Options) -> None:
    """Write the results' queries and cross-check them, as far as the options ask."""
    if not (options.keeps_evidence and report.results):
        return
    for i, result in enumerate(report.results):
        is_decided = result.verdict not in (Verdict.UNKNOWN, Verdict.UNSUPPORTED)
        if result.evidence is None or (is_decided and not result.evidence.rests_on):
            report.results[i] = replace(result, evidence=Evidence((_basis_of(result),) * is_decided))
    report.notes.append(_summary(report.results))
    try:
        if options.smtlib is not None:
            _write_queries(report, Path(options.smtlib))
        if options.cross_check and not report.interrupted:
            from .cross_check import cross_check

            cross_check(report, options)
        if options.smtlib is not None:
            index = write_new(Path(options.smtlib), "index", ".txt", "\n".join(map(_entry, report.results)))
            report.notes.append(f"{index} lists what each verdict rests on.")
    except InputError as error:
        report.errors.append(error)


def _write_queries(report: Report, folder: Path) -> None:
    written: dict[Query, Query] = {}
    for result in report.results:
        for query in queries_of(result):
            if query not in written:
                path = write_by_content(folder, result.unit, ".smt2", query.script)
                written[query] = replace(query, file=path.name)
    report.results = [with_queries(result, written) for result in report.results]


def _summary(results: list[Result]) -> str:
    """Each result is counted under the first of `BASES` that it rests on."""
    counts = Counter(
        each.evidence.rests_on[0] for each in results if each.evidence and each.evidence.rests_on
    )
    queries = len({query for result in results for query in queries_of(result)})
    names = BASES | {"queries": f"solver queries ({queries} in all)"}
    parts = [f"{counts[basis]} on {name}" for basis, name in names.items() if counts[basis]]
    return f"What the verdicts rest on: {'; '.join(parts) or 'nothing, as none was decided'}."


def _entry(result: Result) -> str:
    assert result.evidence is not None
    lines = [f"{result.unit} ({result.file}, line {result.line}): {result.verdict}", f"  {result.claim}"]
    lines += [f"  rests on {BASES[basis]}" for basis in result.evidence.rests_on]
    files = [f"{each.file}{f'  (cvc5: {each.cvc5})' if each.cvc5 else ''}\n" for each in queries_of(result)]
    return comment(lines) + "".join(files)
