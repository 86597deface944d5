"""Explain the rules in files, each in a worker of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...jobs.check import check_rule, read_outlines, require_widths, selecting_names, undecided_results
from ...jobs.guarding import finished
from ...jobs.inputs import Paths
from ...jobs.options import Options
from ...jobs.outcome import versions
from ...jobs.workers import GRACE_SECONDS, INTERRUPTED, Lost, run_tasks, unit_of_work
from ...results import Verdict
from ...rules.outline import RuleText
from ...rules.rule import read_rule
from ...source import InputError
from .findings import Explanation, Explanations
from .needs import find_needs
from .repairs import find_repairs
from .sketch import Sketch
from .variant import MAX_QUESTIONS, Inquiry


@dataclass(frozen=True)
class _Task:
    text: RuleText
    widths: Sequence[int] | None
    timeout: float


def explain(
    paths: Paths | None = None, *, widths: Sequence[int] | None = None, options: Options | None = None
) -> Explanations:
    """Say which conditions each proved rule needs, and which would repair each false one. The arguments are
    those of `check`. Each question about a variant gets `options.timeout`."""
    require_widths(widths)
    options, report = options or Options(), Explanations(versions=versions(), command="explain")
    rules = [
        rule for rule in read_outlines(paths, report) if any(map(options.selects, selecting_names(rule.name)))
    ]
    tasks = [_Task(rule, widths, options.timeout) for rule in rules]
    outcomes = run_tasks(_run, tasks, options, lambda task: MAX_QUESTIONS * task.timeout + GRACE_SECONDS)
    report.interrupted = outcomes.interrupted
    for rule, outcome in zip(rules, outcomes):
        if outcome is INTERRUPTED:
            report.interrupted = True
        elif isinstance(outcome, InputError):
            report.errors.append(outcome)
        elif isinstance(outcome, Lost):
            try:
                results = undecided_results(rule, outcome.reason)
            except InputError as error:
                report.errors.append(error)
                continue
            report.explanations.append(Explanation(rule.header.file, rule.header.number, rule.name, results))
        elif outcome.results:
            report.explanations.append(outcome)
        else:
            report.notes.append(f"{rule.name} allows none of those widths, and was skipped")
    report.results = [result for each in report.explanations for result in each.results]
    if not (report.results or report.errors or report.interrupted):
        cause = "no rule applies" if rules else f"no rule's name matches {' or '.join(options.only)}"
        report.errors.append(InputError(f"nothing to explain: {cause}"))
    return report


def _run(task: _Task) -> Explanation | InputError:
    text = task.text
    with unit_of_work():
        try:
            results = check_rule(read_rule(text), text, task.widths, task.timeout)
            inquiry = Inquiry(Sketch(text, task.widths), task.timeout)
        except InputError as error:
            return error
        if finished(results) != results:
            raise KeyboardInterrupt
        explanation = Explanation(text.header.file, text.header.number, text.name, results)
        if any(result.counterexample for result in results):
            find_repairs(inquiry, explanation)
        elif {result.verdict for result in results} == {Verdict.PROVED}:
            find_needs(inquiry, explanation)
        explanation.timed_out, explanation.cut_short = inquiry.timed_out, inquiry.cut_short
        return explanation
