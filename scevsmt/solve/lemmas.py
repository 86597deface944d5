"""Lemmas about the products of an integer encoding. Each is true of all integers.

A few are stated at once. The rest are stated only when a model of the linear relaxation breaks them.
"""

from collections.abc import Iterator
from itertools import combinations
from math import gcd

from ..terms.term import ONE, Term
from .integers import IntegerEncoding
from .linear import Model as Model
from .linear import Relation, multiples, numeral, value_in
from .polynomials import Poly, cofactor, factors, monomial_of, poly_of, times
from .quotients import broken_quotients

Split = tuple[Term, Term, Term]  # factor, cofactor, product

MAX_EAGER_PAIRS = 6
MAX_LEMMAS_A_ROUND = 15
MAX_PRODUCTS = 160
_STEPS = (0, 1, -1, 2, -2)


def _sign(value: int) -> int:
    return -1 if value < 0 else 1


def _scaled(c: int, text: str) -> str:
    return text if c == 1 else f"(* {numeral(c)} {text})"


def _broken_bound(x: int, a: int, xa: int) -> Iterator[tuple[int, int, int]]:
    """(sign, direction, bound) for small bounds on a that do not carry over to xa."""
    for sign in (1, -1) if x == 0 else (_sign(x),):
        direction = sign if xa < x * a else -sign
        for bound in _STEPS:
            if direction * a >= bound and sign * direction * xa < bound * sign * x:
                yield sign, direction, bound
                break


class Lemmas:
    def __init__(self, encoding: IntegerEncoding) -> None:
        self._encoding = encoding
        self._splits: list[Split] = []
        self._seen = 0
        self._state = encoding.state
        self._scalings: list[tuple[Relation, Term, Poly]] = []

    def _signs(self, factor: Term) -> tuple[int, ...]:
        return (1,) if self._encoding.normal.intervals.of(factor)[0] >= 0 else (1, -1)

    def introduce(self) -> None:
        """State the sign of each new product."""
        products, name = self._encoding.products, self._encoding.name
        while self._seen < len(products):
            product = products[self._seen]
            self._seen += 1
            atoms = factors(product)
            sizes = range(1, len(atoms)) if len(atoms) <= 4 else (1, len(atoms) - 1)
            for factor in dict.fromkeys(monomial_of(c) for n in sizes for c in combinations(atoms, n)):
                rest = cofactor(product, factor)
                assert rest is not None
                x, a, xa = name(factor), name(rest), name(product)
                self._splits.append((factor, rest, product))
                if product in self._encoding.described:
                    continue
                self._state(f"(and (=> (= {a} 0) (= {xa} 0)) (=> (= {a} 1) (= {xa} {x})))")
                for sign in self._signs(factor):
                    for direction in self._signs(rest):
                        self._against_constant((factor, rest, product), sign, direction, 1)
                    self._against_constant((factor, rest, product), sign, 1, 2)

    def order_alike(self) -> None:
        """Without waiting for a model, compare the products that share a factor, if they are few."""
        splits = [split for split in self._splits if split[2] not in self._encoding.described]
        pairs = [(one, other) for one, other in combinations(splits, 2) if one[0] is other[0]]
        text = self._encoding.text
        for (factor, a, xa), (_, b, xb) in pairs if len(pairs) <= MAX_EAGER_PAIRS else ():
            for sign in self._signs(factor):
                x, gap = text({factor: sign}), text({a: sign, b: -sign})
                self._state(f"(=> (>= {x} 0) {multiples(x, gap, text({xa: 1, xb: -1}))})")

    def _against_constant(self, split: Split, sign: int, direction: int, bound: int) -> int:
        """x >= 0 and a >= bound give xa >= bound * x, where x and a may be negated."""
        x, a, xa = map(self._encoding.name, split)
        return self._bounded(x, a, xa, sign, direction, bound)

    def _bounded(self, x: str, a: str, xa: str, sign: int, direction: int, bound: int) -> int:
        x = _scaled(sign, x)
        return self._state(
            f"(=> (and (>= {x} 0) (>= {_scaled(direction, a)} {numeral(bound)}))"
            f" (>= {_scaled(sign * direction, xa)} {_scaled(bound, x)}))"
        )

    def _ordered(self, one: Split, other: Split, signs: tuple[int, ...], step: int, shift: int) -> int:
        """x >= y >= 0, a + shift >= 0 and a >= b + step give xa + shift*x >= yb + (step + shift)*y.

        `signs` negates x, a, y and b.
        """
        name = self._encoding.name
        x, a, y, b = (_scaled(s, name(term)) for s, term in zip(signs, (*one[:2], *other[:2])))
        xa, yb = _scaled(signs[0] * signs[1], name(one[2])), _scaled(signs[2] * signs[3], name(other[2]))
        larger = "" if x == y else f" (or (= {x} {y}) (and (>= {x} {y}) (>= {a} {numeral(-shift)})))"
        return self._state(
            f"(=> (and (>= {y} 0) (>= {a} (+ {b} {numeral(step)})){larger})"
            f" (>= (+ {xa} {_scaled(shift, x)}) (+ {yb} {_scaled(step + shift, y)})))"
        )

    def refine(self, model: Model) -> bool:
        """State the simplest lemmas that the model breaks. False if it breaks none."""
        wrong = [split for split in self._splits if model[split[0]] * model[split[1]] != model[split[2]]]
        for families in (
            (
                self._encoding.powers.broken(model),
                broken_quotients(self._encoding, model),
                self._broken_bounds(wrong, model),
                self._broken_orders(wrong, model, True),
                self._broken_scalings(model),
            ),
            (self._broken_groups(wrong, model), self._broken_orders(wrong, model, False)),
        ):
            stated = 0
            for family in families:
                limit = stated + MAX_LEMMAS_A_ROUND
                for new in family:
                    stated += new
                    if stated >= limit:
                        break
            if stated:
                return True
        return False

    def _broken_bounds(self, wrong: list[Split], model: Model) -> Iterator[int]:
        for split in wrong:
            for broken in _broken_bound(*[model[term] for term in split]):
                yield self._against_constant(split, *broken)

    def _broken_groups(self, wrong: list[Split], model: Model) -> Iterator[int]:
        """As `_broken_bounds`, where the cofactor is a sum: what one factor divides in a relation."""
        cofactors: dict[Term, dict[Term, Term]] = {factor: {} for factor, _, _ in wrong}
        for factor, rest, product in self._splits:
            if factor in cofactors:
                cofactors[factor][product] = rest
        text = self._encoding.text
        for relation in list(self._encoding.relations):
            poly = poly_of(relation.gap)
            for factor, rests in cofactors.items():
                multiple = {m: c for m, c in poly.items() if m in rests}
                if len(multiple) < 2:
                    continue
                common = gcd(*multiple.values())
                multiple = {m: c // common for m, c in multiple.items()}
                others = {rests[m]: c for m, c in multiple.items()}
                x, a, xa = model[factor], value_in(model, others), value_in(model, multiple)
                for sign, direction, bound in _broken_bound(x, a, xa):
                    yield self._bounded(
                        text({factor: 1}), text(others), text(multiple), sign, direction, bound
                    )

    def _broken_orders(self, wrong: list[Split], model: Model, equal_factors: bool) -> Iterator[int]:
        is_wrong = set(wrong)
        for one in self._splits:
            for other in self._splits:
                x, y = model[one[0]], model[other[0]]
                if (abs(x) == abs(y)) != equal_factors or abs(x) < abs(y) or one[2] is other[2]:
                    continue
                if one in is_wrong or other in is_wrong:
                    yield self._break_order(one, other, model)

    def _break_order(self, one: Split, other: Split, model: Model) -> int:
        (x, a, xa), (y, b, yb) = ([model[term] for term in split] for split in (one, other))
        sx, sy, x, y = _sign(x), _sign(y), abs(x), abs(y)
        same = x == y
        for sa, sb in ((1, 1), (1, -1), (-1, 1), (-1, -1)) if same else ((_sign(a), _sign(b)),):
            if same and (sa, sb) != (1, 1) and sa * a < 0 and sb * b < 0:
                continue
            for shift in (0,) if same else (0, -1):
                if same or sa * a + shift >= 0:
                    gap = sx * sa * xa + shift * x - sy * sb * yb - shift * y
                    for step in _STEPS if same else _STEPS[:3]:
                        if sa * a >= sb * b + step and gap < step * y:
                            return self._ordered(one, other, (sx, sa, sy, sb), step, shift)
        return 0

    def _broken_scalings(self, model: Model) -> Iterator[int]:
        for relation, factor, scaled in self._scalings:
            gap, sign = value_in(model, poly_of(relation.gap)), _sign(model[factor])
            if (
                (gap == 0 and value_in(model, scaled) != 0)
                if relation.is_equation
                else (gap >= 0 > sign * value_in(model, scaled))
            ):
                yield self._scale(relation, factor, scaled, sign)

    def _scale(self, relation: Relation, factor: Term, scaled: Poly, sign: int) -> int:
        text = self._encoding.text
        if relation.is_equation:
            return self._state(f"(=> (= {text(poly_of(relation.gap))} 0) (= {text(scaled)} 0))")
        premise = f"(>= {text(poly_of(relation.gap))} 0) (>= {text({factor: sign})} 0)"
        return self._state(f"(=> (and {premise}) (>= {_scaled(sign, text(scaled))} 0))")

    def multiply_through(self, new_products: int) -> bool:
        """Multiply each relation by the factors that already multiply one of its monomials, if that
        takes no more than `new_products` new ones. False if nothing could be added."""
        encoding = self._encoding
        partners: dict[Term, dict[Term, None]] = {}
        for factor, rest, _ in self._splits:
            partners.setdefault(rest, {})[factor] = None
        done = {scaling[:2] for scaling in self._scalings}
        before, known = len(self._scalings), set(encoding.names)
        for relation in list(encoding.relations):
            poly = poly_of(relation.gap)
            if len(poly) < 2 or (len(poly) == 2 and ONE in poly and new_products):
                continue
            for factor in {f: None for monomial in poly for f in partners.get(monomial, ())}:
                key = (relation, factor)
                scaled = times(poly, {factor: 1})
                missing = [monomial for monomial in scaled if monomial not in known]
                room = not missing or len(encoding.products) < MAX_PRODUCTS
                small = all(len(factors(monomial)) <= 4 for monomial in missing)
                if key not in done and len(missing) <= new_products and room and small:
                    done.add(key)
                    encoding.text(scaled)
                    self._scalings.append((relation, factor, scaled))
                    if relation.is_equation:
                        self._scale(relation, factor, scaled, 1)
        self.introduce()
        return len(self._scalings) > before

    def pin(self, model: Model) -> bool:
        """Give each wrong product and power its real value at the model's point. This closes in on
        a true model, but may never end. False if all are right."""
        stated = sum(self._encoding.powers.pinned(model))
        for split in self._splits:
            x, a, xa = (model[term] for term in split)
            if x * a != xa:
                for sign in self._signs(split[0]):
                    stated += self._against_constant(split, sign, 1, a)
                    stated += self._against_constant(split, sign, -1, -a)
        return stated > 0

    def definitions(self) -> str:
        """What each product really is, for Z3's own non-linear solver."""
        name = self._encoding.name
        return "".join(
            f"(assert (= {name(product)} (* {' '.join(map(name, product.args))})))"
            for product in self._encoding.products
        )
