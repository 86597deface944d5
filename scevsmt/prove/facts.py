"""Facts, filed so that those near a goal are found in time that does not grow with the function."""

from bisect import bisect, insort
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from itertools import islice
from operator import attrgetter
from typing import NamedTuple, Protocol

from ..terms.term import TRUE, Role, Term, conjuncts, variables

# Of the facts about one variable, a goal gets the first few in the function and those around it.
FIRST = 8
# A block's rank, and a position in it.
Place = tuple[int, int]
_place_of = attrgetter("place")


class Kind(Enum):
    CONTROL = "a condition that was tested, an assumption or a lemma"
    BRANCH = "that a branch is not on poison"
    DEFINEDNESS = "the absence of other undefined behaviour"


class Fact(NamedTuple):
    """The statement holds where the guard does. Most facts are never used, so a guard is built on demand."""

    guard: Callable[[], Term]
    statement: Term
    kind: Kind
    place: Place = (0, 0)


def always() -> Term:
    return TRUE


def facts_of(guard: Callable[[], Term], statement: Term, kind: Kind, place: Place = (0, 0)) -> list[Fact]:
    return [Fact(guard, part, kind, place) for part in conjuncts(statement)]


class Facts(Protocol):
    def all(self) -> list[Fact]: ...

    def about(self, variable: Term | None, place: Place, reach: int) -> list[Fact]:
        """Those that have the variable, or with `None` have none: up to `reach` on each side of the place."""


class FactIndex:
    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        self._facts: list[Fact] = []
        self.by_variable: dict[Term | None, list[Fact]] = {}
        self.add(facts)

    def add(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            self._facts.append(fact)
            for term in variables(fact.statement) or (None,):
                insort(self.by_variable.setdefault(term, []), fact, key=_place_of)

    def all(self) -> list[Fact]:
        return self._facts

    def about(self, variable: Term | None, place: Place, reach: int) -> list[Fact]:
        facts = self.by_variable.get(variable, [])
        if len(facts) <= FIRST + reach:
            return facts
        middle = bisect(facts, place, key=_place_of)
        return facts[:FIRST] + facts[max(middle - reach, FIRST) : max(middle, FIRST) + reach]


def _members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def _members_from_the_top(bits: int) -> Iterator[int]:
    while bits:
        highest = bits.bit_length() - 1
        yield highest
        bits ^= 1 << highest


def _kind_of_test(test: Term) -> Kind:
    """That an iteration is not past the last is seldom needed, and would bring in the whole last frame."""
    is_bound = test.op == "or" and test.args[0].op == "flag" and test.args[0].data.role is Role.ITERATION
    return Kind.BRANCH if is_bound else Kind.CONTROL


class Tests:
    """Numbers the conjuncts of path conditions, so that a condition is a set of bits in an integer."""

    def __init__(self) -> None:
        self._facts: list[Fact] = []
        self._sets: dict[Term, int] = {TRUE: 0}
        self._with_variable: dict[Term | None, int] = {}

    def of(self, condition: Term) -> int:
        sets, stack = self._sets, [condition]
        while stack:
            term = stack.pop()
            if term in sets:
                continue
            parts = term.args if term.op == "and" else conjuncts(term)
            if len(parts) == 1 and parts[0] is term:
                self._add(term)
            elif missing := [part for part in parts if part not in sets]:
                stack += [term, *reversed(missing)]
            else:
                sets[term] = 0
                for part in parts:
                    sets[term] |= sets[part]
        return sets[condition]

    def _add(self, test: Term) -> None:
        bit = self._sets[test] = 1 << len(self._facts)
        self._facts.append(Fact(always, test, _kind_of_test(test)))
        for term in variables(test) or (None,):
            self._with_variable[term] = self._with_variable.get(term, 0) | bit

    def facts(self, bits: int) -> list[Fact]:
        return [self._facts[number] for number in _members(bits)]

    def terms(self, bits: int) -> list[Term]:
        return [fact.statement for fact in self.facts(bits)]

    def about(self, variable: Term | None, bits: int, reach: int) -> list[Fact]:
        bits &= self._with_variable.get(variable, 0)
        if bits.bit_count() <= FIRST + reach:
            return self.facts(bits) if bits else []
        numbers = [*islice(_members(bits), FIRST), *islice(_members_from_the_top(bits), reach)]
        return [self._facts[number] for number in sorted(numbers)]


class Passed(NamedTuple):
    """The tests on one path, as facts."""

    tests: Tests
    bits: int

    def all(self) -> list[Fact]:
        return self.tests.facts(self.bits)

    def about(self, variable: Term | None, place: Place, reach: int) -> list[Fact]:
        return self.tests.about(variable, self.bits, reach)
