"""Steps that bring out the algebra of a case. Each gives cases that cover it, or none."""

from collections.abc import Iterator
from itertools import pairwise

from ..terms.term import ONE, TRUE, ZERO, Role, Term, const, eq, node, postorder, variable
from .cases import Case, redeclared
from .choices import RESIDUES, tests_in_clauses
from .congruences import Congruences
from .exponents import at_bit_position, exponent_variables, is_flat_power
from .monomials import common_unit, multiplied, over
from .polynomials import cofactor, combine, divides, exponent_of, factors, poly_of, single, term_of


def _is_plain(monomial: Term) -> bool:
    return all(atom.op in ("var", "pow2") for atom in factors(monomial))


def solve_equation(case: Case) -> list[Case]:
    """Replace a variable by what it equals, if that is no harder to work with."""
    exponents = exponent_variables(case)
    for zero in case.facts[0]:
        candidates = [(m, c) for m, c in poly_of(zero).items() if m.op == "var" and abs(c) == 1]
        for unknown, c in sorted(candidates, key=lambda item: item[0].data.role is Role.ITERATION):
            value = combine(unknown, zero, -c)
            if unknown in exponents or unknown in set(postorder((value,))):
                continue
            monomials = poly_of(value)
            is_product = value.op in RESIDUES or (len(monomials) == 1 and all(map(_is_plain, monomials)))
            is_fixed = all(atom.op == "pow2" for monomial in monomials for atom in factors(monomial))
            if is_product or is_fixed or (unknown.data.role is Role.ITERATION and unknown.data.limit is None):
                return [case.replacing({unknown: value})]
    return []


def narrow_variable(case: Case) -> list[Case]:
    """Declare a variable as positive, or as below a power of two, where a part says that it is."""
    exponents = exponent_variables(case)
    for gap in case.facts[1]:
        for unknown, c in poly_of(gap).items():
            if unknown.op != "var" or unknown in exponents:
                continue
            low, limit = unknown.data.low, case.limit_of(unknown)
            rest = combine(gap, unknown, -c)
            bound = combine(rest, ONE, 1)
            is_tighter = limit is None or (bound is not limit and divides(bound, limit))
            is_upper_half = limit is not None and limit is not const(2) and combine(limit, rest, 2) is ZERO
            if c == 1 and rest.op == "const" and -rest.data >= 1 > (low or 0):
                low = 1
            elif c == -1 and is_flat_power(bound) and is_tighter and unknown not in case.closure(bound):
                limit = bound
            elif c == 1 and limit is not None and is_upper_half:
                # In its upper half a variable is a negative number, so name its magnitude.
                return [case.replacing({unknown: limit - variable("magnitude", limit, 1)})]
            else:
                continue
            has_value = TRUE if limit is None or low is None else limit > low
            return [case.replacing({unknown: redeclared(unknown, limit, low)}, has_value)]
    return []


def split_zero_divisor(case: Case) -> list[Case]:
    """A variable in a divisor is positive, or else zero."""
    for atom in case.atoms("div", "mod"):
        found = single(atom.args[1])
        for unknown in factors(found[1]) if found else ():
            if unknown.op == "var" and unknown.data.low == 0 and unknown not in exponent_variables(case):
                return [case.given(unknown >= 1), case.replacing({unknown: ZERO})]
    return []


def _odd_atoms(case: Case) -> list[Term]:
    parities = [part.args[1] for part in case.parts if part.op == "le" and part.args[0] is ONE]
    return [atom.args[0] for atom in parities if atom.op == "mod" and atom.args[1] is const(2)]


def use_congruences(case: Case) -> list[Case]:
    """Reduce each residue by the equations, which hold modulo anything."""
    normal, zeros = case.normal, case.facts[0]
    residues = [atom for atom in case.atoms(*RESIDUES) if normal.is_unit(atom.args[1])] if zeros else []
    values: dict[Term, Term] = {}
    facts: list[Term] = []
    for modulus in dict.fromkeys(atom.args[1] for atom in residues):
        known = Congruences(normal, modulus, zeros, _odd_atoms(case))
        if known.basis:
            values |= _reduced(case, known, [atom for atom in residues if atom.args[1] is modulus])
            facts += _scaled_up(case, known, residues)
            facts += [eq(z % modulus, 0) for z in known.derived if all(m.op != "product" for m in poly_of(z))]
    if not (values or facts):
        return []
    other = case.replacing(values, *facts, *[eq(atom, value) for atom, value in values.items()])
    return [] if case.seen.issuperset(other.parts) else [other]


def _reduced(case: Case, known: Congruences, residues: list[Term]) -> dict[Term, Term]:
    """A simpler value for each residue that has one. Two that reduce to the same fraction are equal."""
    values = {}
    fractions: dict[tuple[str, Term, int], Term] = {}
    for atom in residues:
        simpler, scale = known.reduced(atom.args[0])
        if scale == 1:
            value = case.normal.residue(atom.op, case.normal(simpler), known.modulus)
        else:
            value = fractions.setdefault((atom.op, simpler, scale), atom)
        if atom not in postorder((value,)):
            values[atom] = value
    return values


def _scaled_up(case: Case, known: Congruences, residues: list[Term]) -> Iterator[Term]:
    """A residue times some factor is a residue of a modulus that many times larger."""
    for atom in residues:
        dividend, modulus = atom.args
        if atom.op == "mod" and modulus is not known.modulus and divides(modulus, known.modulus):
            factor = over(known.modulus, modulus)
            exact = case.normal.congruent(multiplied(dividend, factor), known.modulus)
            simpler, scale = known.reduced(exact)
            if scale == 1 and simpler is not exact:
                yield eq(atom * factor, simpler % known.modulus)


def _cuts(case: Case) -> Iterator[tuple[Term, Term, bool]]:
    """(atom, unit, is_sure) where a quotient or a residue would be simpler with the atom cut at the unit."""
    stated = [atom for zero in case.facts[0] for atom in poly_of(zero) if atom.op == "mod"]
    # Cutting a variable would hide that it has an inverse, or that a clause may define it.
    equations = [poly_of(test.args[1]) for test in tests_in_clauses(case) if test.op == "eq"]
    pairs = [poly for poly in equations if sorted(atom.op for atom in poly) == ["mod", "var"]]
    inverses = [part.args[1].args[0] for part in case.parts if part.op == "eq" and part.args[1].op == "mod"]
    whole = {*_odd_atoms(case), *[atom for each in inverses if each.op == "product" for atom in each.args]}
    whole |= {*[atom for poly in pairs for atom in poly if atom.op == "var"]}
    for atom in [*stated, *case.atoms("div", "mod", "smod")]:
        dividend, divisor = atom.args
        if not case.normal.is_unit(divisor) or not all(map(_is_plain, poly_of(divisor))):
            continue
        is_natural_cut = exponent_of(divisor) is not None or (atom.op == "mod" and dividend.op == "var")
        for monomial, c in poly_of(dividend).items():
            scale = common_unit(term_of({monomial: abs(c)}), divisor)
            rest = cofactor(monomial, next(iter(poly_of(scale))))
            unit = over(divisor, scale)
            if rest is not None and unit is not ONE and not case.normal.ranges.is_below(rest, unit):
                # Any `2 * x` would cut x's top bit off.
                yield (
                    rest,
                    unit,
                    is_natural_cut and rest not in whole and (scale is ONE or scale.op != "const"),
                )


def cut_into_digits(case: Case, only_sure: bool = True) -> list[Case]:
    normal, exponents = case.normal, exponent_variables(case)
    for atom, unit, is_sure in _cuts(case):
        if only_sure and not is_sure:
            continue
        if atom.op in (*RESIDUES, "bitand"):
            room = normal.room(atom.args[-1], atom.op == "smod")
            if room is not None and divides(unit, room) and unit is not atom.args[-1]:
                return [case.replacing({atom: normal.in_digits(atom, unit)})]
        limit = case.limit_of(atom)
        if limit is None or atom.data.low not in (0, 1) or atom in exponents or atom in case.closure(unit):
            continue
        if divides(unit, limit):
            limit = over(limit, unit)
        elif exponent_of(limit) is None or exponent_of(unit) is not None or unit.op == "const":
            continue
        return [case.replacing({atom: unit * variable("high", limit) + variable("low", unit)})]
    return []


def cut_anything(case: Case) -> list[Case]:
    return cut_into_digits(case, only_sure=False)


def use_binomials(case: Case) -> list[Case]:
    """Powers of an iteration number are spelt as binomials, which shows what divides them."""
    squared = [x for product in case.atoms("product") for x, y in pairwise(product.args) if x is y]
    for atom in [*squared, *[binomial.args[0] for binomial in case.atoms("choose")]]:
        is_data = atom.op == "var" and atom.data.role is Role.DATA
        if is_data and atom.data.low in (0, 1) and atom not in exponent_variables(case):
            counter = variable(atom.data.name, atom.data.limit, atom.data.low, Role.ITERATION)
            return [case.replacing({atom: counter})]
    return []


def find_lowest_bit(case: Case) -> list[Case]:
    """x and x - 1, or x and -x, line up at the lowest set bit of x."""
    for atom in case.atoms("bitand"):
        left, right, modulus = atom.args
        for unknown, other in ((left, right), (right, left)):
            plain = poly_of(case.normal.congruent(other, modulus))
            if unknown.op == "var" and set(plain) - {ONE} == {unknown} and unknown not in _odd_atoms(case):
                return at_bit_position(case, node("ctz", (unknown,)))
    return []
