"""Put the guessed claims that are true, or nearly true, to scevsmt, and judge its verdicts."""

from random import Random
from typing import NamedTuple

import scevsmt

from .claims import WRONG, Guesser
from .functions import Function
from .runs import TooManyRuns, steps_of_valid_runs

CLAIMS_OF_EACH_TRUTH = 4


class Label(NamedTuple):
    """How many steps fail the claim, and whether one does with no poison."""

    failures: int
    is_plainly_wrong: bool


class Trial(NamedTuple):
    """`fault` says what is wrong with the verdict, if anything."""

    rule: str
    is_true: bool
    kind: str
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


def labelled_function(seed):
    """A random function, a width, and its valid steps. Raises `TooManyRuns` for some seeds."""
    random = Random(seed)
    function, width = Function(random), random.choice((2, 3, 3))
    return function, width, steps_of_valid_runs(function, width)


def trials(seed, timeout=5):
    try:
        function, width, steps = labelled_function(seed)
    except TooManyRuns:
        return
    random, steps_by_block = Random(seed), {}
    for step in steps:
        steps_by_block.setdefault(step.block, []).append(step)
    claims = list({claim.text: claim for claim in Guesser(function, width, random).claims()}.values())
    random.shuffle(claims)
    labelled = [(claim, _label(claim, steps_by_block)) for claim in claims]
    true = [pair for pair in labelled if not pair[1].failures]
    false = sorted((pair for pair in labelled if pair[1].failures), key=lambda pair: pair[1].failures)
    nearly_true = random.sample(false[:12], min(len(false), CLAIMS_OF_EACH_TRUTH))
    for claim, label in true[: CLAIMS_OF_EACH_TRUTH if steps else 1] + nearly_true:
        # A false claim stays false when wider types are allowed too, which tries the symbolic proof.
        relation = random.choice((">=", "==")) if label.failures else "=="
        rule = f"rule seed-{seed}\n  where N {relation} {width}\n{function}\n  claim {claim.text}\n"
        report = scevsmt.check_text(rule, options=scevsmt.Options(jobs=1, timeout=timeout))
        if report.errors:
            yield Trial(rule, not label.failures, "", "rejected", str(report.errors[0]))
            continue
        (result,) = report.results
        is_labelled = result.counterexample is None or result.widths == [width]
        fault = _fault(result.verdict, claim, label, bool(steps)) if is_labelled else None
        yield Trial(rule, not label.failures, result.kind, str(result.verdict), fault)
