"""`check`: decide the rules in files."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..prove.setting import Setting, cases_for
from ..prove.vacuity import Vacuity, contradictory_assumptions, survey
from ..results import Report, Result, Verdict
from ..rules.outline import RuleText, outline
from ..rules.rule import Rule, read_rule
from ..scev.claims import Claim
from ..semantics.state import Unsupported
from ..solve.session import OutOfTime
from ..source import MAX_WIDTH, InputError, Line, read_text
from .evidence import can_give_evidence, give_evidence, new_setting, with_evidence
from .guarding import finished
from .inputs import Paths, find_files
from .options import Folder, Options
from .outcome import decide_in_time, first_widths, result_of, versions
from .workers import GRACE_SECONDS, INTERRUPTED, Lost, run_tasks, unit_of_work


def catalogue() -> Path:
    """The folder of rules that ships with the package: inside a wheel, or beside a checkout's package."""
    package = Path(__file__).parent.parent
    return package / "proofs" if (package / "proofs").is_dir() else package.parent / "proofs"


def check(
    paths: Paths | None = None,
    *,
    widths: Sequence[int] | None = None,
    alive2: Folder | None = None,
    options: Options | None = None,
) -> Report:
    """Decide the rules in `.scev` files or folders; with no paths, the catalogue. `widths` asks about
    those widths alone, and `alive2` is a folder for loop-free rules as pairs of functions. Bad input is
    reported in `errors`, and the other rules still get results."""
    report = Report()
    rules = read_outlines(paths, report)
    return _check_rules(rules, widths, alive2, options or Options(), report)


def check_text(
    text: str,
    *,
    widths: Sequence[int] | None = None,
    alive2: Folder | None = None,
    options: Options | None = None,
) -> Report:
    """As `check`, for rules in a string."""
    report = Report()
    try:
        rules = _noted(outline(text.removeprefix("\ufeff"), "<text>"), report)
    except InputError as error:
        rules = []
        report.errors.append(error)
    return _check_rules(rules, widths, alive2, options or Options(), report)


def require_widths(widths: Sequence[int] | None) -> None:
    if widths is not None and not (widths and all(1 <= width <= MAX_WIDTH for width in widths)):
        raise ValueError(f"widths must be from 1 up to the limit of {MAX_WIDTH} bits, not {list(widths)}")


def read_outlines(paths: Paths | None, report: Report) -> list[RuleText]:
    rules: list[RuleText] = []
    for path in find_files(catalogue() if paths is None else paths, (".scev",), report.errors):
        try:
            rules += outline(read_text(path), f"proofs/{path.name}" if paths is None else str(path))
        except InputError as error:
            report.errors.append(error)
    return _noted(rules, report)


def _noted(rules: list[RuleText], report: Report) -> list[RuleText]:
    report.rules |= {(rule.header.file, rule.name): _spelt(rule, rule.lines) for rule in rules}
    return rules


def _spelt(text: RuleText, lines: list[Line]) -> str:
    return "\n".join(
        [*[line.text for line in text.shared], f"rule {text.name}", *[line.text for line in lines]]
    )


@dataclass(frozen=True)
class _Task:
    text: RuleText
    widths: Sequence[int] | None
    timeout: float
    keeps_evidence: bool

    def claim_lines(self) -> int:
        return sum(line.text.split()[0] == "claim" for line in self.text.lines)


def _check_rules(
    rules: list[RuleText],
    widths: Sequence[int] | None,
    alive2: Folder | None,
    options: Options,
    report: Report,
) -> Report:
    require_widths(widths)
    report.versions = versions()
    if not can_give_evidence(report, options, alive2):
        return report
    tasks = [
        _Task(rule, widths, options.timeout, options.keeps_evidence)
        for rule in rules
        if any(map(options.selects, selecting_names(rule.name)))
    ]
    outcomes = run_tasks(
        _run, tasks, options, lambda task: (task.claim_lines() + 1) * task.timeout + GRACE_SECONDS
    )
    report.interrupted |= outcomes.interrupted
    for task, outcome in zip(tasks, outcomes):
        if outcome is INTERRUPTED:
            report.interrupted = True
        elif isinstance(outcome, Lost):
            try:
                report.results += undecided_results(task.text, outcome.reason)
            except InputError as error:
                report.errors.append(error)
        elif isinstance(outcome, InputError):
            report.errors.append(outcome)
        else:
            report.results += finished(outcome)
            report.notes += [f"{task.text.name} allows none of those widths, and was skipped"] * (not outcome)
    if not (report.results or report.errors or report.interrupted):
        cause = (
            f"no rule's name matches {' or '.join(options.only)}"
            if rules and not tasks
            else "no rule applies"
        )
        report.errors.append(InputError(f"nothing to check: {cause}"))
    give_evidence(report, options)
    if alive2 is not None and report.results and not report.interrupted:
        from .alive2 import write_pairs

        write_pairs(rules, widths, Path(alive2), report)
    return report


def selecting_names(name: str) -> list[str]:
    """A form such as `sum.signed` is also selected by its rule's name."""
    return [name.rsplit(".", parts)[0] for parts in range(name.count(".") + 1)]


def undecided_results(text: RuleText, reason: str) -> list[Result]:
    with unit_of_work():
        rule = read_rule(text)
    file = text.header.file
    return [
        Result(
            file,
            claim.line,
            rule.name,
            claim.kind,
            claim.subject,
            claim.text,
            Verdict.UNKNOWN,
            rule.expected,
            reason=reason,
        )
        for claim in rule.claims
    ]


def _run(task: _Task) -> list[Result] | InputError:
    with unit_of_work():
        try:
            return check_rule(read_rule(task.text), task.text, task.widths, task.timeout, task.keeps_evidence)
        except InputError as error:
            return error


def check_rule(
    rule: Rule, text: RuleText, asked: Sequence[int] | None, timeout: float, keeps_evidence: bool = False
) -> list[Result]:
    widths = rule.listed_widths if asked is None else asked
    cases = cases_for(rule.problem, [claim.statement for claim in rule.claims], widths)
    if not cases:
        return []
    setting = new_setting(rule.problem, cases, keeps_evidence)
    results = _decide_claims(rule, text, setting, asked, timeout)
    return with_evidence(results, [[claim.statement] for claim in rule.claims], setting)


def _decide_claims(
    rule: Rule, text: RuleText, setting: Setting, asked: Sequence[int] | None, timeout: float
) -> list[Result]:
    widths = rule.listed_widths if asked is None else asked
    start = time.monotonic()
    setting.solver.session.deadline = start + timeout
    vacuity = Vacuity()
    try:
        vacuity = survey(setting)
        if vacuity.total:
            return [_vacuous(rule, text, claim, setting, widths, start) for claim in rule.claims]
    except (OutOfTime, Unsupported):
        pass
    shared_seconds = (time.monotonic() - start) / len(rule.claims)
    results = []
    for claim in rule.claims:
        decision, seconds = decide_in_time(setting, claim, timeout)
        result = result_of(text.header.file, rule.name, claim, decision, seconds + shared_seconds, setting)
        if result.verdict is Verdict.PROVED:
            result = _with_coverage(result, setting, widths, vacuity)
        if result.counterexample is not None:
            result = replace(
                result, counterexample=replace(result.counterexample, source=_alone(text, claim))
            )
        # Holding at a few widths does not contradict a rule that expects to fail at some.
        is_partial = asked is not None and rule.problem.width_names and result.verdict is Verdict.PROVED
        results.append(_described(result, rule, Verdict.PROVED if is_partial else rule.expected))
    return results


def _described(result: Result, rule: Rule, expected: Verdict) -> Result:
    return replace(result, expected=expected, where=rule.where, about=rule.about, source=rule.source)


def _with_coverage(
    result: Result, setting: Setting, widths: Sequence[int] | None, vacuity: Vacuity
) -> Result:
    if not setting.problem.width_names:
        covered = result.widths
    else:
        covered = "all" if widths is None else sorted({case.size()[1] for case in setting.cases})
    wide = [case.size()[1] for case in vacuity.empty if case.parameters]
    reason = (
        f"no run meets the assumptions from i{min(wide)} up"
        if wide and len(setting.problem.width_names) == 1
        else None
    )
    if not vacuity.runs and setting.problem.assumptions:
        reason = "no run that meets the assumptions was found, so they may contradict each other"
    return replace(result, widths=covered, vacuous_widths=first_widths(vacuity.empty), reason=reason)


def _vacuous(
    rule: Rule, text: RuleText, claim: Claim, setting: Setting, widths: Sequence[int] | None, start: float
) -> Result:
    culprits = contradictory_assumptions(setting)
    reason = "every run has undefined behaviour"
    if culprits:
        quoted = " and ".join(f"`{culprit}`" for culprit in culprits)
        reason = f"no run meets {quoted}{' together' * (len(culprits) > 1)}"
    result = Result(
        text.header.file, claim.line, rule.name, claim.kind, claim.subject, claim.text, Verdict.VACUOUS
    )
    result = _with_coverage(result, setting, widths, Vacuity(runs=True))
    return _described(replace(result, reason=reason, seconds=time.monotonic() - start), rule, rule.expected)


def _alone(text: RuleText, claim: Claim) -> str:
    """The rule's text with no other claim."""
    own = [line for line in text.lines if line.number == claim.line or line.text.split()[0] != "claim"]
    return _spelt(text, own)
