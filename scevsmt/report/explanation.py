"""What `explain` found. The text is itself a rule file: all but the rules is in comments."""

from textwrap import indent
from typing import Any, Unpack

from ..documents import report_to_json, result_to_json
from ..results import Result, Verdict, spell_widths
from ..search.explain.findings import Condition, Explanation, Explanations, Need
from ..search.explain.removals import lacking
from . import Style, render_document
from .wording import account, headline, plural, printable


def render_explanations(report: Explanations, format: str = "text", **style: Unpack[Style]) -> str:
    """The explanations in one of `FORMATS`."""
    if format != "text":
        document = report_to_json(report) | {"explanations": list(map(_to_json, report.explanations))}
        return render_document(document, format, **style)
    return printable("\n".join(block for each in report.explanations for block in _blocks(each)))


def _to_json(explanation: Explanation) -> dict[str, Any]:
    return vars(explanation) | {
        "results": list(map(result_to_json, explanation.results)),
        "conditions": [
            vars(each) | {"failures": list(map(result_to_json, each.failures))}
            for each in explanation.conditions
        ],
        "repairs": list(map(vars, explanation.repairs)),
        "text": "\n".join(_blocks(explanation)),
    }


def _comment(lines: list[str]) -> str:
    return indent("\n".join(lines), "; ") + "\n"


def _verdict(result: Result, title: str, name_claim: bool) -> list[str]:
    facts = [("claim", result.claim)] * name_claim
    facts += account(result, result.counterexample) if result.counterexample else []
    facts += [("reason", result.reason)] if result.reason else []
    return [f"{title}: {headline(result)}", *[f"  {label:<7} {value}" for label, value in facts]]


def _blocks(explanation: Explanation) -> list[str]:
    results = explanation.results
    several = len(results) > 1
    lines = [line for result in results for line in _verdict(result, explanation.unit, several)]
    rules = []
    if any(result.counterexample for result in results):
        lines += _repair_summary(explanation)
        rules = [repair.rule for repair in explanation.repairs]
    elif all(result.verdict is Verdict.PROVED for result in results):
        lines += _need_summary(explanation)
        for each in explanation.conditions:
            if each.need is Need.NEEDED:
                failure = _verdict(each.failures[0], lacking(each.text), several)
                rules.append(f"{_comment(failure)}{each.rule}")
        rules += [explanation.simplified] if explanation.simplified else []
    else:
        lines.append("Only a rule that is proved, or that has a counterexample, can be explained.")
    if explanation.timed_out:
        lines.append("The time limit passed, so there may be more to find.")
    if explanation.cut_short:
        lines.append("The limit on questions was reached, so there may be more to find.")
    return [_comment(lines), *rules]


def _repair_summary(explanation: Explanation) -> list[str]:
    repairs = explanation.repairs
    lines = [f"{plural(len(repairs), 'repair')}:" if repairs else "No repair was found."]
    for number, repair in enumerate(repairs, 1):
        vacuous = f" (vacuous at {spell_widths(repair.vacuous_widths)})" if repair.vacuous_widths else ""
        lines.append(f"  {number}. {', and '.join(repair.conditions)}{vacuous}")
    if explanation.undecided:
        lines.append("Neither proved nor refuted:")
        lines += [f"  {', and '.join(conditions)}" for conditions in explanation.undecided]
    return lines


def _need_summary(explanation: Explanation) -> list[str]:
    if not explanation.conditions:
        return ["It has no condition to drop."]
    return [f"  {each.need:<10} {each.text}{_remark(each, explanation)}" for each in explanation.conditions]


def _remark(condition: Condition, explanation: Explanation) -> str:
    if condition.alternatives:
        return f", but only one at a time with {' or '.join(condition.alternatives)}"
    if condition.need is Need.REDUNDANT and condition.text not in explanation.dropped:
        return ", but no proof drops it along with all the others"
    if condition.need is Need.NEEDED and len(condition.failures) < len(explanation.results):
        lines = [str(failure.line) for failure in condition.failures]
        return f", by the claim on line {' and on line '.join(lines)}"
    if condition.need is Need.STRUCTURAL:
        return ", without which the rule is not well formed"
    return f": {condition.reason}" if condition.reason else ""
