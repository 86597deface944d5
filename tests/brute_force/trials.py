"""Put the guessed claims that are true, or nearly true, to scevsmt, and judge its verdicts."""

import re
from random import Random
from typing import NamedTuple

from .claims import WRONG, Guesser
from .functions import Function
from .loop_blocks import LoopBlock
from .product import PROOF_ALONE, PROOF_FIRST, SEARCH_FIRST, verdicts_by_check, verdicts_by_efforts
from .runs import Steps, TooManyRuns, steps_of_valid_runs

TRUE_CLAIMS, FALSE_CLAIMS = 50, 50
# Of the false claims, how many go to the prover first, and how many of those at all widths. A proof that
# fails costs twenty times what a witness does.
PROVED_FIRST, AT_ALL_WIDTHS = 8, 2
THROUGH_CHECK = 12


class Label(NamedTuple):
    """How many steps fail the claim, and whether one does with no poison."""

    failures: int
    is_plainly_wrong: bool


class Trial(NamedTuple):
    """`fault` says what is wrong with the verdict, if anything. `route` is how it was asked for."""

    text: str
    claim: str
    kind: str
    is_true: bool
    verdict: str
    fault: str | None
    route: str
    features: tuple = ()


def _label(claim, steps):
    failures = claim.failures(steps)
    return Label(len(failures), any(how == WRONG and not step.has_poison_input for how, step in failures))


def _fault(verdict, label, has_runs, is_exact):
    """Unless the label `is_exact`, scevsmt may not be able to reach the run that needs no poison."""
    if verdict == "vacuous":
        return "vacuous, but it has runs" if has_runs else None
    if verdict == "proved" and label.failures:
        return "a false claim was proved"
    if verdict in ("refuted", "poison-only") and not label.failures:
        return f"a true claim is {verdict}"
    if verdict == "refuted" and not label.is_plainly_wrong:
        return "refuted, but every failure needs poison"
    if verdict == "poison-only" and label.is_plainly_wrong and is_exact:
        return "poison-only, but a failure needs no poison"
    return verdict if verdict.startswith("error") else None


class Sample(NamedTuple):
    """`steps` are those of every valid run of `text`, the body of a rule, at `width`."""

    function: Function
    width: int
    text: str
    steps: Steps
    claims: list

    def at_own_width(self, text):
        wider = text.replace("i(N+1)", f"i{self.width + 1}").replace("p:N:", f"p:{self.width}:")
        return re.sub(r"\biN\b", f"i{self.width}", wider)

    def features(self):
        loops = self.function.loops.values()
        found = {
            "nested loops": any(one.blocks < other.blocks for one in loops for other in loops),
            "calls": re.search(r"^ *call$|call.* @(?!llvm)", self.text, re.MULTILINE),
            "memory": re.search(r"\b(load|store|getelementptr)\b", self.text),
            "poison": any(None in step.values.values() for step in self.steps),
        }
        return tuple(name for name, is_there in found.items() if is_there)


def sample(seed):
    """Raises `TooManyRuns` for some seeds."""
    random = Random(seed)
    if seed % 6 == 5:
        function, width = LoopBlock(random), 3
    elif seed % 6 == 2:
        function, width = Function(random, is_wide=True), random.choice((4, 5))
    else:
        memory, is_nested = (None, None, None, "arrays", "pointers")[seed % 6], random.random() < 0.3
        function = Function(random, memory, is_nested)
        is_large = is_nested or memory == "arrays"
        width = 3 if memory == "pointers" or random.random() < (0.3 if is_large else 0.7) else 2
    guesser = Guesser(function, width, random)
    possible = list(filter(function.can_state, guesser.assumptions()))
    assumptions = random.sample(possible, min(len(possible), random.choice((0, 0, 1, 1 + (seed % 6 == 5)))))
    text = "\n".join([str(function), *[f"  assume {claim.text}" for claim in assumptions]])
    steps = guesser.steps = steps_of_valid_runs(function, width, assumptions)
    claims = {claim.text: claim for claim in filter(function.can_state, guesser.claims())}
    return Sample(function, width, text, steps, random.sample(list(claims.values()), len(claims)))


def _choose(found):
    """True claims, which come first to be lemmas, and the false ones that fail least often. A claim about
    a place that no run reaches is seldom worth the time."""
    reached = {step.block for step in found.steps}
    claims = [claim for i, claim in enumerate(found.claims) if claim.blocks & reached or i < 2]
    labelled = [(claim, _label(claim, found.steps)) for claim in claims]
    true = [pair for pair in labelled if not pair[1].failures][:TRUE_CLAIMS]
    false = sorted((pair for pair in labelled if pair[1].failures), key=lambda pair: pair[1].failures)
    return true, false[:FALSE_CLAIMS]


def _rule(seed, found, chosen, *lines):
    claims = [f"  claim {claim.text}" for claim, _ in chosen]
    return "\n".join([f"rule seed-{seed}", *lines, found.text, *claims, ""])


def _batches(seed, found):
    """Rules, each with its labelled claims and their routes and verdicts."""
    true, false = _choose(found)
    if seed % 35 == 1:
        chosen = true[:THROUGH_CHECK] + false[:THROUGH_CHECK]
        text = found.at_own_width(_rule(seed, found, chosen))
        yield text, chosen, ["check"] * len(chosen), verdicts_by_check(text)
        return
    # A false claim stays false when wider types are allowed too.
    wider = (
        []
        if found.function.memory or found.width < 3
        else false[:PROVED_FIRST][:: PROVED_FIRST // AT_ALL_WIDTHS]
    )
    if wider:
        text = _rule(seed, found, wider, f"  where N >= {found.width}")
        verdicts = verdicts_by_efforts(text, [PROOF_ALONE] * len(wider))
        yield text, wider, ["proof at all widths"] * len(wider), verdicts
    chosen = [pair for pair in true + false if pair not in wider]
    text = found.at_own_width(_rule(seed, found, chosen))
    is_near = [pair in false[:PROVED_FIRST] for pair in chosen]
    orders = [PROOF_FIRST if each else SEARCH_FIRST for each in is_near]
    verdicts = verdicts_by_efforts(text, orders, is_cut=seed % 4 == 0)
    yield text, chosen, ["proof first" if each else "search first" for each in is_near], verdicts


def trials(seed):
    try:
        found = sample(seed)
    except TooManyRuns:
        return
    features = found.features()
    for text, chosen, routes, verdicts in _batches(seed, found):
        for (claim, label), route, (kind, verdict) in zip(chosen, routes, verdicts, strict=True):
            is_exact = route == "check" and not (claim.is_about_scope or found.function.memory)
            fault = _fault(verdict, label, bool(found.steps), is_exact)
            yield Trial(text, claim.text, kind, not label.failures, verdict, fault, route, features)
