"""Take each condition away from a proved rule, and see what becomes of its claims."""

from dataclasses import replace
from itertools import combinations

from ...prove.decide import Effort
from ...results import Verdict
from ...source import InputError
from .findings import Condition, Explanation, Need
from .removals import lacking, removals
from .sketch import Change
from .variant import Inquiry, Variant


def find_needs(inquiry: Inquiry, explanation: Explanation) -> None:
    changes = removals(inquiry.sketch)
    found = [_without(inquiry, change, i, Effort.SEARCH) for i, change in enumerate(changes, 1)]
    # The hard questions come last, so that they take nothing from the easy ones.
    for i, change in enumerate(changes):
        if found[i].need is Need.UNKNOWN and inquiry.may_go_on(Effort.FULL):
            found[i] = _without(inquiry, change, i + 1, Effort.FULL)
    redundant = {change: each for change, each in zip(changes, found) if each.need is Need.REDUNDANT}
    dropped = _droppable_together(inquiry, list(redundant))
    for one, other in combinations(redundant, 2):
        if not (one in dropped and other in dropped) and _together(inquiry, [one, other]) is Need.NEEDED:
            redundant[one].alternatives.append(other.text)
            redundant[other].alternatives.append(one.text)
    explanation.conditions, explanation.dropped = found, [change.text for change in dropped]
    if dropped:
        about = f"It holds {', and '.join(map(lacking, explanation.dropped))}."
        explanation.simplified = inquiry.sketch.pasteable(
            "simplified", about, inquiry.sketch.changed(dropped)
        )


def _without(inquiry: Inquiry, change: Change, number: int, effort: Effort) -> Condition:
    sketch = inquiry.sketch
    condition = Condition(change.kind, change.text, sketch.origins[change.splices[0].line], Need.UNKNOWN)
    try:
        variant = Variant(inquiry, [change])
    except InputError as error:
        return replace(condition, need=Need.STRUCTURAL, reason=error.cause)
    if not inquiry.may_go_on(effort):
        return replace(condition, reason="it was not reached")
    results = list(variant.results(effort))
    name = f"without-{number}"
    failures = [each for each in results if each.counterexample is not None]
    failures.sort(key=lambda each: each.verdict is not Verdict.REFUTED)
    if failures:
        # One `expect` covers every claim of a rule, so only those that fail alike are kept.
        verdict = failures[0].verdict
        alike = [each.line for each in failures if each.verdict is verdict]
        text = sketch.pasteable(name, f"It fails {lacking(change.text)}.", variant.lines, verdict, alike)
        lines = {new.line: sketch.origins[old.line - 1] for new, old in zip(results, sketch.rule.claims)}
        failures = [replace(each, line=lines[each.line]) for each in failures]
        return replace(condition, need=Need.NEEDED, rule=text, failures=failures)
    text = sketch.pasteable(name, f"The rule {lacking(change.text)}.", variant.lines)
    undecided = [each.reason for each in results if each.verdict is not Verdict.PROVED]
    if undecided:
        return replace(condition, rule=text, reason=undecided[0])
    return replace(condition, need=Need.REDUNDANT, rule=text)


def _together(inquiry: Inquiry, changes: list[Change]) -> Need:
    if not inquiry.may_go_on():
        return Need.UNKNOWN
    try:
        variant = Variant(inquiry, changes)
    except InputError:
        return Need.STRUCTURAL
    for result in variant.results(Effort.SEARCH):
        if result.verdict is not Verdict.PROVED:
            return Need.UNKNOWN if result.counterexample is None else Need.NEEDED
    return Need.REDUNDANT


def _droppable_together(inquiry: Inquiry, redundant: list[Change]) -> list[Change]:
    if len(redundant) < 2 or _together(inquiry, redundant) is Need.REDUNDANT:
        return redundant
    dropped = redundant[:1]
    for change in redundant[1:]:
        if _together(inquiry, [*dropped, change]) is Need.REDUNDANT:
            dropped.append(change)
    return dropped
