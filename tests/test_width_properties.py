"""Rules of two widths against brute force: equations that hold at one pair, and perhaps at no other."""

import os
from collections import Counter
from itertools import product
from random import Random

from brute_force.arithmetic import EXTREMES, Undefined, binary, signed

import scevsmt

EFFORT = int(os.environ.get("SCEVSMT_TEST_EFFORT", "1"))
OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/u": "udiv", "urem": "urem", "&": "and", "^": "xor"}
OPERATORS |= {op: op for op in (*EXTREMES, "shl", "lshr", "ashr")}
CONSTRAINTS = {
    "M > N": lambda n, m: m > n,
    "M > N and N >= 3": lambda n, m: m > n >= 3,
    "M == N + 1": lambda n, m: m == n + 1,
    "M >= 2 * N": lambda n, m: m >= 2 * n,
    "M > N + 1 and N != 1": lambda n, m: m > n + 1 and n != 1,
    "M > N and M <= 2 * N": lambda n, m: n < m <= 2 * n,
}


def expression(random, name, depth):
    """Text of type `i<name>`, and a function of the widths and the inputs that gives its value."""
    other = "M" if name == "N" else "N"
    if depth and random.random() < 0.7:
        (left, f), (right, g) = (expression(random, name, random.randrange(depth)) for _ in range(2))
        spelling = random.choice([*OPERATORS, "+", "+", "-", "*", "/u"])
        return f"({left} {spelling} {right})", lambda v: binary(OPERATORS[spelling], (), f(v), g(v), v[name])
    if random.random() < 0.3:
        literal = random.choice(("1", "2", "3", "-1", "8", "SMAX", "SMIN", "N"))

        def value(v):
            half = 1 << v[name] - 1
            return int({"SMAX": half - 1, "SMIN": half, "N": v["N"]}.get(literal, literal)) % (2 * half)

        return f"i{name} {literal}", value
    if name == "N" and not depth:
        variable = random.choice(("%x", "%y"))
        return variable, lambda v: v[variable]
    cast = "trunc" if name == "N" else random.choice(("zext", "sext"))
    text, f = expression(random, other, depth)

    def convert(v):
        bits = f(v)
        return bits and (signed(bits, v[other]) if cast == "sext" else bits) % (1 << v[name])

    return f"({cast} i{other} {text} to i{name})", convert


def table(function, n, m):
    """Its value at every input, or `None` if it lacks one at any."""
    inputs = product(range(1 << n), repeat=2)
    try:
        values = tuple(function({"N": n, "M": m, "%x": x, "%y": y}) for x, y in inputs)
    except Undefined:
        return None
    return None if None in values else values


def equations(random):
    """Pairs of expressions that agree at one pair of widths, with a `where` that allows that pair."""
    seen = {}
    while True:
        widths, name = random.choice(((2, 3), (3, 4), (2, 4))), random.choice("NM")
        new = expression(random, name, 3)
        values = table(new[1], *widths)
        old, seen[widths, name, values] = seen.get((widths, name, values)), new
        if (
            values
            and len(set(values)) > 1
            and old
            and min(len(old[0]), len(new[0])) > 24
            and old[0] != new[0]
        ):
            yield random.choice([text for text, allows in CONSTRAINTS.items() if allows(*widths)]), old, new


def test_verdicts_at_two_widths_agree_with_brute_force():
    verdicts = Counter()
    for _, (where, (left, f), (right, g)) in zip(range(30 * EFFORT), equations(Random(0))):
        rule = f"rule r\n forall %x, %y : iN\n forall %unused : iM\n where {where}\n claim {left} == {right}"
        (result,) = scevsmt.check_text(rule, options=scevsmt.Options(timeout=0.3)).results
        verdicts[result.verdict] += 1
        if result.verdict == "proved":
            for n, m in product(range(1, 5), range(2, 10)):
                if CONSTRAINTS[where](n, m):
                    assert table(f, n, m) == table(g, n, m) is not None, f"N = {n}, M = {m}\n{rule}"
        elif result.verdict == "refuted":
            witness = result.counterexample.witness
            values = witness.widths | witness.inputs
            assert CONSTRAINTS[where](values["N"], values["M"]), rule
            assert len({f(values), g(values), None}) == 3, rule
    assert verdicts["proved"] and verdicts["refuted"]
