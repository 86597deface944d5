"""Look for a true model near a wrong one, by changing one variable at a time in a part that fails."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from random import Random

from ..terms.evaluate import Emitter, evaluate
from ..terms.term import Role, Term, conjuncts, postorder, serial_of
from .answers import Answer, Method
from .cases import with_old_values
from .context import COMPARISONS
from .linear import Model
from .session import Status

# Each walk is longer than the last, up to a limit. Work is counted in evaluated nodes.
FIRST_WORK = 3_000
MAX_WORK = 24_000
MOVE_WORK = 40
MAX_WIDTH_SHIFT = 3
WANDER = 0.08


class Walk:
    """Its choices come from a fixed seed, so the same formula always has the same outcome."""

    def __init__(self, formula: Term) -> None:
        self.formula = formula
        self._work = FIRST_WORK

    def answer(self, model: Model, method: Method) -> Answer:
        """`SAT` if the formula holds in the model or a walk from it ends well."""
        values = {term: value for term, value in model.items() if term in self._unknowns}
        with suppress(OverflowError):
            if self._holds(values):
                return Answer(Status.SAT, method, values)
            work, self._work = self._work, min(2 * self._work, MAX_WORK)
            found = self._landscape.climb(values, work)
            if found is not None and self._holds(found):
                return Answer(Status.SAT, method, found)
        return Answer(Status.UNKNOWN, method, values)

    def through(self, renamed: Mapping[Term, Term]) -> Callable[[Model, Method], Answer]:
        """As `answer`, for models in which some variables have been replaced by these terms."""
        return lambda model, method: self.answer(with_old_values(model, renamed), method)

    def _holds(self, values: Model) -> bool:
        return bool(evaluate(self.formula, values)) and all(
            (term.data.low is None or value >= term.data.low)
            and (term.data.limit is None or value < evaluate(term.data.limit, values))
            for term, value in values.items()
        )

    @cached_property
    def _unknowns(self) -> dict[Term, None]:
        """The formula's variables and those of their limits, oldest first."""
        own = [term for term in postorder((self.formula,)) if term.op in ("var", "flag")]
        limits = [term.data.limit for term in own if term.data.limit is not None]
        return dict.fromkeys(sorted([*own, *[t for t in postorder(limits) if t.op == "var"]], key=serial_of))

    @cached_property
    def _landscape(self) -> "_Landscape":
        return _Landscape(self.formula, list(self._unknowns))


class _Landscape:
    def __init__(self, formula: Term, unknowns: list[Term]) -> None:
        self._random, self._unknowns = Random(0), unknowns
        parts, nodes = conjuncts(formula), list(postorder((formula,)))
        self._widths = [i for i, term in enumerate(self._unknowns) if term.data.role is Role.WIDTH]
        self._cost = len(nodes) + MOVE_WORK
        tests = [term for term in nodes if term.op in COMPARISONS]
        self._evaluate = self._compile(parts, [test.args[1] - test.args[0] for test in tests])
        self._limits = self._compile(
            [term.data.limit for term in self._unknowns if term.data.limit is not None]
        )
        # For each part, what could make it hold: a variable, and the test whose gap says how far to move it.
        index = {term: i for i, term in enumerate(self._unknowns)}
        moves = {
            test: [(index[term], i) for term in postorder((test,)) if term in index]
            for i, test in enumerate(tests)
        } | {term: [(i, 0)] for term, i in index.items() if term.op == "flag"}
        self._moves = [
            [move for term in postorder((part,)) for move in moves.get(term, ())] for part in parts
        ]

    def _compile(self, *groups: Sequence[Term]) -> Callable[..., list[list[int]]]:
        names = {term: f"x{i}" for i, term in enumerate(self._unknowns)}
        emitter = Emitter(names)
        lists = [f"[{', '.join(map(emitter.source, group))}]" for group in groups]
        emitter.lines.append(f"return [{', '.join(lists)}]")
        return emitter.function(", ".join(names.values()))

    def _within_limits(self, values: list[int]) -> tuple[list[int], list[int | None]]:
        found = iter(self._limits(*values)[0])
        limits = [None if term.data.limit is None else max(next(found), 1) for term in self._unknowns]
        return [value % limit if limit else value for value, limit in zip(values, limits)], limits

    def climb(self, start: Model, work: int) -> Model | None:
        random, unknowns = self._random.random, self._unknowns
        values = [start.get(term, term.data.low or 0) for term in unknowns]
        for i in self._widths:
            values[i] = min(values[i], MAX_WIDTH_SHIFT) if random() < 0.7 else values[i] + (random() < 0.5)
        values, limits = self._within_limits(values)
        truths, gaps = self._evaluate(*values)
        for _ in range(work // self._cost):
            failing = [moves for moves, holds in zip(self._moves, truths) if not holds]
            if not failing:
                break
            moves = failing[int(random() * len(failing))]
            if not moves:
                return None
            i, test = moves[int(random() * len(moves))]
            changed, new_limits = list(values), limits
            if unknowns[i].op == "flag":
                changed[i] = not values[i]
            elif i in self._widths:
                changed[i] = int(random() * (MAX_WIDTH_SHIFT + 1))
                changed, new_limits = self._within_limits(changed)
            else:
                changed[i] = self._moved(values, i, gaps[test], limits[i], unknowns[i].data.low)
            after = self._evaluate(*changed)
            if sum(after[0]) >= sum(truths) or random() < WANDER:
                values, limits, (truths, gaps) = changed, new_limits, after
        return dict(zip(unknowns, values)) if all(truths) else None

    def _moved(self, values: list[int], i: int, gap: int, limit: int | None, low: int | None) -> int:
        random = self._random.random
        kind, nudge, sign = random(), int(random() * 4) % 3 - 1, 1 if random() < 0.5 else -1
        if kind < 0.3:
            value = values[i] + sign * gap + nudge
        elif kind < 0.45:
            value = values[i] + sign
        elif kind < 0.6:
            value = int(random() * 5)
        elif kind < 0.7 or limit is None:
            value = values[int(random() * len(values))] + nudge
        elif kind < 0.85:
            value = (limit >> int(random() * 3)) + nudge
        else:
            value = self._random.randrange(limit) >> int(random() ** 2 * limit.bit_length())
        value = value % limit if limit else value
        return value if low is None else max(value, low)
