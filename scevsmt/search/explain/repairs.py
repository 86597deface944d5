"""Search for the smallest sets of conditions under which a false rule is proved.

Sets are tried by size, so each proper subset of a repair has been seen to fail. Most sets never reach the
prover: a counterexample to an earlier one still fails them.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from ...jobs.outcome import first_widths
from ...prove.decide import Effort
from ...prove.vacuity import survey
from ...results import Result, Verdict, Witness
from ...scev.claims import Count
from ...scev.expr import Expr
from ...scev.width_cases import WidthCase
from ...semantics.state import Unsupported
from ...solve.session import OutOfTime
from ...source import InputError
from .additions import additions
from .findings import Explanation, Repair
from .sketch import Change
from .variant import Inquiry, Variant

# Larger sets are tried only for want of any repair.
USUAL_SIZE = 2
MAX_SIZE = 3
# Below this, a width has too few values to tell whether a condition leaves anything interesting.
ROOMY_WIDTH = 4
Changes = tuple[Change, ...]
_ZERO = Expr("const", data=0, width=1)
_NEVER = Expr("compare", (_ZERO, _ZERO), "ne")


def find_repairs(inquiry: Inquiry, explanation: Explanation) -> None:
    _RepairSearch(inquiry, explanation).run()


class _RepairSearch:
    def __init__(self, inquiry: Inquiry, explanation: Explanation) -> None:
        self._inquiry, self._explanation = inquiry, explanation
        self._variants: dict[Changes, Variant | None] = {}
        self._witnesses: list[tuple[int, Witness]] = []
        self._replays: dict[tuple[Changes, int], bool] = {}
        self._undecided: list[Changes] = []
        for position, result in enumerate(explanation.results):
            self._learn(position, result)
        original = Variant(inquiry, ())
        self._roomy = _roomy_case(original.cases())
        self._trivialities = [each for each in _trivialities(original) if not self._holds(original, each)]

    def run(self) -> None:
        candidates = [each for each in additions(self._inquiry.sketch) if self._variant((each,))]
        failing: set[Changes] = {()}
        for size in range(1, MAX_SIZE + 1):
            if size > USUAL_SIZE and self._explanation.repairs:
                break
            for changes in combinations(candidates, size):
                if not self._inquiry.may_go_on():
                    break
                if failing.issuperset(combinations(changes, size - 1)) and self._fails(changes):
                    failing.add(changes)
        for changes in list(self._undecided):
            if self._inquiry.may_go_on(Effort.FULL):
                self._undecided.remove(changes)
                self._fails(changes, Effort.FULL)
        self._explanation.undecided = [_texts(changes) for changes in self._undecided]

    def _variant(self, changes: Changes) -> Variant | None:
        if changes not in self._variants:
            self._variants[changes] = None
            with suppress(InputError):
                self._variants[changes] = Variant(self._inquiry, changes)
        return self._variants[changes]

    def _learn(self, position: int, result: Result) -> None:
        if result.counterexample is not None:
            self._witnesses.append((position, result.counterexample.witness))

    def _replay_fails(self, changes: Changes, witness: int) -> bool:
        if (changes, witness) not in self._replays:
            variant = self._variant(changes)
            self._replays[changes, witness] = bool(variant and variant.fails(*self._witnesses[witness]))
        return self._replays[changes, witness]

    def _is_known_to_fail(self, changes: Changes) -> bool:
        """A run that meets each condition meets them all, so each is replayed alone, once. Loop properties
        are the exception: `mustprogress` rules out more once a call has gone."""
        loops = tuple(change for change in changes if change.kind == "loop")
        parts = [(*loops, change) for change in changes if change.kind != "loop"] or [loops]
        return any(all(self._replay_fails(part, i) for part in parts) for i in range(len(self._witnesses)))

    def _fails(self, changes: Changes, effort: Effort = Effort.SEARCH) -> bool:
        """True if a run fails the rule so changed. Anything else that is found out is recorded."""
        try:
            if self._is_known_to_fail(changes):
                return True
            variant = self._variant(changes)
            return variant is not None and self._try(changes, variant, effort)
        except (OutOfTime, Unsupported):
            self._undecided.append(changes)
            return False

    def _try(self, changes: Changes, variant: Variant, effort: Effort) -> bool:
        roomy = self._inquiry.ask(lambda: survey(variant.setting([self._roomy])))
        if roomy.total:
            return False
        if any(self._holds(variant, each) for each in self._trivialities):
            self._explanation.trivial.append(_texts(changes))
            return False
        is_proved = True
        for position, result in enumerate(variant.results(effort)):
            if result.counterexample is not None:
                self._learn(position, result)
                return True
            is_proved &= result.verdict is Verdict.PROVED
        if is_proved and (vacuity := self._inquiry.ask(lambda: survey(variant.setting()))).runs:
            repairs, texts = self._explanation.repairs, _texts(changes)
            about = f"Repaired: {', and '.join(texts)}."
            text = self._inquiry.sketch.pasteable(f"repair-{len(repairs) + 1}", about, variant.lines)
            repairs.append(Repair(texts, text, first_widths(vacuity.empty)))
        else:
            self._undecided.append(changes)
        return False

    def _holds(self, variant: Variant, statement: Expr) -> bool:
        try:
            decision = self._inquiry.decide(variant.setting([self._roomy]), statement, Effort.SEARCH)
        except InputError:
            return False
        return decision.verdict is Verdict.PROVED


def _texts(changes: Changes) -> list[str]:
    return [change.text for change in changes]


def _roomy_case(cases: list[WidthCase]) -> WidthCase:
    """The narrowest widths that are typical of the rule's widest case, or the widest that there are."""
    samples = cases[-1].samples() if cases[-1].parameters else cases
    roomy = (each for each in samples if min(each.widths.values(), default=0) >= ROOMY_WIDTH)
    return next(roomy, samples[-1])


def _trivialities(variant: Variant) -> Iterator[Expr]:
    """What a repair must not make true: a loop never repeats, or a claim is never put to the test."""
    for header in variant.rule.problem.function.flow.loops:
        yield Expr("count", (_ZERO,), Count(header, "ule"))
    for statement in [claim.statement for claim in variant.rule.claims]:
        if statement.op == "implies":
            yield Expr("not", (statement.args[0].without_flags(),))
        elif statement.op == "at":
            premise = statement.args[0].args[:1] if statement.args[0].op == "implies" else ()
            yield statement.with_args((Expr("not", premise) if premise else _NEVER,))
        elif statement.op == "value":
            yield Expr(
                "at", (Expr("is-poison", (_named(statement),)),), ("block", _block(variant, statement))
            )


def _named(statement: Expr) -> Expr:
    return Expr("name", data=statement.data, width=statement.args[0].width)


def _block(variant: Variant, statement: Expr) -> str:
    return variant.rule.problem.function.definitions[statement.data].block
