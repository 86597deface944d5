"""Put the guessed claims that are true, or nearly true, to scevsmt, and judge its verdicts."""

from random import Random
from typing import NamedTuple

import scevsmt

from .claims import WRONG, Guesser
from .functions import Function
from .loop_blocks import LoopBlock
from .runs import TooManyRuns, steps_of_valid_runs

CLAIMS_OF_EACH_TRUTH = 4


class Label(NamedTuple):
    """How many steps fail the claim, and whether one does with no poison."""

    failures: int
    is_plainly_wrong: bool


class Trial(NamedTuple):
    """`fault` says what is wrong with the verdict, if anything."""

    rule: str
    claim: str
    is_true: bool
    verdict: str
    fault: str | None


def _label(claim, steps_by_block):
    outcomes = [(claim.test(step), step) for block in claim.blocks for step in steps_by_block.get(block, ())]
    failures = [outcome == WRONG and not step.has_poison_input for outcome, step in outcomes if outcome]
    return Label(len(failures), any(failures))


def _fault(verdict, claim, label, has_runs):
    if verdict == "vacuous":
        return "vacuous, but it has runs" if has_runs else None
    if verdict == "proved" and label.failures:
        return "a false claim was proved"
    if verdict in ("refuted", "poison-only") and not label.failures:
        return f"a true claim is {verdict}"
    if verdict == "refuted" and not label.is_plainly_wrong:
        return "refuted, but every failure needs poison"
    if verdict == "poison-only" and label.is_plainly_wrong and not claim.is_about_scope:
        return "poison-only, but a failure needs no poison"
    return None


class Sample(NamedTuple):
    """`steps` are those of every valid run of `text`, the body of a rule, at `width`."""

    function: Function
    width: int
    text: str
    steps: list
    claims: list


def sample(seed):
    """Raises `TooManyRuns` for some seeds."""
    random = Random(seed)
    is_loop_block = seed % 3 == 2
    function = LoopBlock(random) if is_loop_block else Function(random)
    width = 3 if is_loop_block else random.choice((2, 3, 3))
    guesser = Guesser(function, width, random)
    possible = list(filter(function.can_state, guesser.assumptions()))
    assumptions = random.sample(possible, min(len(possible), random.choice((0, 1, 1 + is_loop_block))))
    text = "\n".join([str(function), *[f"  assume {claim.text}" for claim in assumptions]])
    claims = {claim.text: claim for claim in filter(function.can_state, guesser.claims())}
    steps = steps_of_valid_runs(function, width, assumptions)
    return Sample(function, width, text, steps, random.sample(list(claims.values()), len(claims)))


def trials(seed, timeout=5):
    try:
        _, width, text, steps, claims = sample(seed)
    except TooManyRuns:
        return
    random, steps_by_block = Random(seed), {}
    for step in steps:
        steps_by_block.setdefault(step.block, []).append(step)
    labelled = [(claim, _label(claim, steps_by_block)) for claim in claims]
    true = [pair for pair in labelled if not pair[1].failures][: CLAIMS_OF_EACH_TRUTH if steps else 1]
    false = sorted((pair for pair in labelled if pair[1].failures), key=lambda pair: pair[1].failures)
    false = random.sample(false[:12], min(len(false), CLAIMS_OF_EACH_TRUTH))
    # The true claims come first, to be lemmas. A false claim stays false when wider types are allowed
    # too, and that tries the proof for all widths.
    for relation, chosen in (("==", true + false[::2]), (">=", false[1::2])):
        lines = [f"  claim {claim.text}" for claim, _ in chosen]
        rule = "\n".join([f"rule seed-{seed}", f"  where N {relation} {width}", text, *lines, ""])
        report = scevsmt.check_text(rule, options=scevsmt.Options(jobs=1, timeout=timeout))
        if chosen and report.errors:
            yield Trial(rule, "", False, "rejected", str(report.errors[0]))
        for (claim, label), result in zip(chosen, report.results):
            is_labelled = result.counterexample is None or result.widths == [width]
            fault = _fault(result.verdict, claim, label, bool(steps)) if is_labelled else None
            yield Trial(rule, claim.text, not label.failures, str(result.verdict), fault)
