"""Split the widths that a rule allows into cases that cover them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from ..ir.widths import SymbolicWidth, Width, add_widths, named, names_in, resolve
from ..source import MAX_WIDTH
from .claims import Constraint

MAX_FINITE_CASES = 1100
SAMPLED_WIDTHS = (*range(1, 67), 96, 127, 128, 129, 130, 255, 256, 257, 512)
_RELATIONS = {">=": int.__ge__, "==": int.__eq__, "!=": int.__ne__}


@dataclass(frozen=True)
class WidthCase:
    """Each named width in terms of parameters, which are any natural numbers that meet `constraints`."""

    values: tuple[tuple[str, Width], ...] = ()
    constraints: tuple[Constraint, ...] = ()

    @property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys(name for _, width in self.values for name in names_in(width)))

    @property
    def widths(self) -> dict[str, int]:
        """The widths that are concrete."""
        return {name: width for name, width in self.values if isinstance(width, int)}

    def size(self) -> tuple[int, ...]:
        least = [width if isinstance(width, int) else width.offset for _, width in self.values]
        return (max(least, default=0), *least)

    def narrowed(self, parameters: dict[str, Width]) -> "WidthCase | None":
        """The case with some parameters replaced, unless that plainly breaks a constraint."""
        kept = []
        for difference, relation in self.constraints:
            rest = resolve(difference, parameters)
            if isinstance(rest, int):
                if not _RELATIONS[relation](rest, 0):
                    return None
            elif relation != "!=" and rest.offset < 0 and all(c < 0 for _, c in rest.parts):
                return None
            elif relation != ">=" or not is_natural(rest):
                kept.append(Constraint(rest, relation))
        return WidthCase(
            tuple((name, resolve(width, parameters)) for name, width in self.values), tuple(kept)
        )

    def _concrete(self, choices: Iterator[tuple[int, ...]]) -> list["WidthCase"]:
        cases = (self.narrowed(dict(zip(self.parameters, choice))) for choice in choices)
        allowed = [case for case in cases if case is not None and case.size()[0] <= MAX_WIDTH]
        return sorted(dict.fromkeys(allowed), key=WidthCase.size)

    def members(self) -> list["WidthCase"] | None:
        """Every concrete case, if there are few."""
        ranges, total = [], 1
        for parameter in self.parameters:
            limits = [
                difference.offset // -c
                for difference, relation in self.constraints
                if relation != "!=" and isinstance(difference, SymbolicWidth)
                for name, c in difference.parts
                if name == parameter and all(other < 0 for _, other in difference.parts)
            ]
            if not limits or (total := total * (min(limits) + 1)) > 8 * MAX_FINITE_CASES:
                return None
            ranges.append(range(min(limits) + 1))
        members = self._concrete(product(*ranges))
        return members if len(members) <= MAX_FINITE_CASES else None

    def samples(self) -> list["WidthCase"]:
        """Concrete cases to search, narrowest first."""
        return list(_samples(self))

    def _all_samples(self) -> list["WidthCase"]:
        count = len(self.parameters)
        if not count:
            return [self]
        least = self.size()[0]
        near = [choice for choice in product(range(4), repeat=count) if sum(choice) < 4]
        steps = sorted({*range(12), *[width - least for width in SAMPLED_WIDTHS if width > least]})
        far = [tuple(step * (i == axis) for i in range(count)) for step in steps for axis in range(count)]
        return self._concrete(iter(near + far + [(step,) * count for step in (4, 8, 16, 32)]))


_samples = lru_cache(maxsize=256)(WidthCase._all_samples)


def is_natural(width: Width) -> bool:
    return width >= 0 if isinstance(width, int) else width.offset >= 0 and all(c > 0 for _, c in width.parts)


def _least_value(
    name: str, constraints: Sequence[Constraint], placed: dict[str, Width]
) -> tuple[Width, bool]:
    """A lower bound on the name in terms of those already placed, and whether it must equal that."""
    best: Width = 1
    for difference, relation in constraints:
        c = dict(difference.parts).get(name, 0) if isinstance(difference, SymbolicWidth) else 0
        if abs(c) != 1 or relation == "!=" or (relation == ">=" and c < 0):
            continue
        bound = add_widths(named(name), difference, -c)
        if all(other in placed for other in names_in(bound)):
            bound = resolve(bound, placed)
            if relation == "==":
                return bound, True
            if is_natural(add_widths(bound, 1, -1)) and (
                not isinstance(bound, int) or is_natural(add_widths(bound, best, -1))
            ):
                best = bound
    return best, False


def width_cases(
    names: Sequence[str], constraints: Sequence[Constraint], concrete_below: int = 1
) -> list[WidthCase]:
    """Cases that cover all that the constraints allow, narrowest first. A width below `concrete_below`
    is concrete in its case, so that literals fit in the symbolic ones."""

    def rises(name: str) -> int:
        """How often it is bounded below by another name."""
        mixed = [
            dict(each.parts) for each, _ in constraints if isinstance(each, SymbolicWidth) and each.parts[1:]
        ]
        return sum(parts.get(name, 0) == 1 for parts in mixed)

    placed: dict[str, Width] = {}
    for name in sorted(names, key=rises):
        least, is_fixed = _least_value(name, constraints, placed)
        placed[name] = least if is_fixed else add_widths(least, named(f"+{name}"))
    positive = [Constraint(add_widths(named(name), 1, -1), ">=") for name in names]
    rest = tuple(Constraint(resolve(each, placed), relation) for each, relation in (*constraints, *positive))
    cases = [WidthCase(tuple((name, placed[name]) for name in names), rest).narrowed({})]
    for name in placed:
        parameter, split = f"+{name}", []
        for case in filter(None, cases):
            width = dict(case.values)[name]
            missing = (
                0
                if parameter not in names_in(width)
                else concrete_below - WidthCase(((name, width),)).size()[0]
            )
            split += [case.narrowed({parameter: value}) for value in range(missing)]
            split.append(case.narrowed({parameter: add_widths(named(parameter), max(missing, 0))}))
        cases = split
    return sorted(filter(None, cases), key=WidthCase.size)


def listed_cases(
    names: Sequence[str], constraints: Sequence[Constraint], widths: Sequence[int]
) -> list[WidthCase]:
    """The cases in which every name has one of these widths, or else those in which the first has."""
    for fixed in (names, names[:1]):
        cases = [
            case
            for choice in product(sorted(set(widths)), repeat=len(fixed))
            for case in width_cases(
                names,
                [
                    *[Constraint(add_widths(named(name), w, -1), "==") for name, w in zip(fixed, choice)],
                    *constraints,
                ],
            )
        ]
        if cases:
            return sorted(cases, key=WidthCase.size)
    return []
