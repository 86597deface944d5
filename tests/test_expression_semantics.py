"""Expressions, flags and conditions at every value of i3, against their definitions in plain Python."""

from itertools import combinations, product
from math import comb, prod

import pytest
from brute_force.arithmetic import Undefined, binary, fits, signed

import scevsmt
from scevsmt.rules.outline import outline
from scevsmt.rules.rule import read_rule
from scevsmt.semantics.conditions import truth_of, value_of
from scevsmt.semantics.flags import flags_hold
from scevsmt.semantics.state import State, Unsupported, Value
from scevsmt.terms.term import FALSE, TRUE, const

WIDTH, SIZE = 3, 8
POISON, TRAPS = None, "traps"
NUMBERS, VALUES = range(SIZE), [*range(SIZE), POISON]


class Moment(State):
    """Iteration `k` of a loop whose last is `last`."""

    unknown = undef = ask = ran = None

    def __init__(self, function, values, k=0, last=0):
        super().__init__(function)
        self._values, self._k, self._last = dict(zip(("%a", "%b", "%c"), values)), k, last

    def width(self, width):
        return const(width if isinstance(width, int) else WIDTH)

    def value(self, name):
        # The bits of poison must not matter.
        value = self._values[name]
        return Value(const(5), TRUE) if value is POISON else Value(const(value))

    def iteration(self, loop):
        return const(self._k)

    def final_iteration(self, loop):
        return const(self._last)


def read(claim):
    text = f"rule r\nforall %a, %b, %c : iN or poison\nwhere N == {WIDTH}\nloop %L\nclaim {claim}"
    rule = read_rule(outline(text, "test")[0])
    return rule.problem.function, rule.claims[0].statement


def evaluator(text):
    function, statement = read(f"poison({text})")

    def evaluate(*values, k=0):
        value = value_of(statement.args[0], Moment(function, values, k))
        return TRAPS if value.traps is TRUE else POISON if value.poison is TRUE else value.bits.data

    return evaluate


def truth(text):
    function, statement = read(text)

    def evaluate(*values, through=None, **iterations):
        found = truth_of(statement, Moment(function, values, **iterations), through)
        return {(TRUE, FALSE): True, (FALSE, TRUE): False, (FALSE, FALSE): None}[found]

    return evaluate


def view(value, is_signed):
    return signed(value, WIDTH) if is_signed else value


OPERATORS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/u": "udiv",
    "/s": "sdiv",
    "&": "and",
    "|": "or",
    "^": "xor",
}
OPERATORS |= {op: op for op in ("urem", "srem", "shl", "lshr", "ashr", "umin", "umax", "smin", "smax")}


@pytest.mark.parametrize("spelling", OPERATORS)
def test_operator_is_the_instruction(spelling):
    evaluate, passed_on = evaluator(f"%a {spelling} %b"), evaluator(f"(1 /u %a) {spelling} (1 /u %b)")
    for a, b in product(VALUES, repeat=2):
        try:
            expected = binary(OPERATORS[spelling], (), a, b, WIDTH)
        except Undefined:
            expected = TRAPS
        assert evaluate(a, b) == expected, (a, b)
    assert passed_on(0, 1) == passed_on(1, 0) == TRAPS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tz(%a)", [3, 0, 1, 0, 2, 0, 1, 0]),
        ("lz(%a)", [3, 2, 1, 1, 0, 0, 0, 0]),
        ("abs(%a)", [0, 1, 2, 3, 4, 3, 2, 1]),
        ("binomial(%a, 2)", [comb(a, 2) % SIZE for a in NUMBERS]),
        ("%a * UMAX", [-a % SIZE for a in NUMBERS]),
        ("%a + SMAX", [(a + 3) % SIZE for a in NUMBERS]),
        ("%a + SMIN", [(a + 4) % SIZE for a in NUMBERS]),
        ("%a + N", [(a + 3) % SIZE for a in NUMBERS]),
        ("(trunc iN %a to i1) + N", [1, 0] * 4),
        ("(zext iN %a to i8) + N", [a + 3 for a in NUMBERS]),
        ("(zext iN %a to i8)", list(NUMBERS)),
        ("(sext iN %a to i8)", [0, 1, 2, 3, 252, 253, 254, 255]),
        (" + ".join(["%a"] * 131), [131 * a % SIZE for a in NUMBERS]),
    ],
    ids=range(13),
)
def test_function_of_one_value(text, expected):
    assert list(map(evaluator(text), VALUES)) == [*expected, POISON]


def test_sequential_minimum_stops_at_its_first_zero():
    evaluate = evaluator("%a umin_seq (4 /u %b) umin_seq %c")
    for a, b, c in product(VALUES, repeat=3):
        expected = SIZE
        for operand in (a, 4 // b if b else TRAPS, c):
            expected = operand if operand in (POISON, TRAPS) else min(expected, operand)
            if expected in (0, POISON, TRAPS):
                break
        assert evaluate(a, b, c) == expected, (a, b, c)


def test_select_takes_only_its_chosen_side():
    evaluate = evaluator("select(%a == 0, %b, 1 /u %c)")
    cases = [(0, 2, 0), (0, POISON, 1), (1, POISON, 1), (1, 2, 0), (POISON, 1, 1)]
    assert [evaluate(*case) for case in cases] == [2, POISON, 1, TRAPS, POISON]


def test_recurrence_is_its_iteration():
    evaluate = evaluator("{%a,+,%b,+,%c}<%L>")
    for values in product((0, 3, 6, POISON), repeat=3):
        a, b, c = values
        for k in range(20):
            assert evaluate(*values, k=k) == a, (values, k)
            a, b = binary("add", (), a, b, WIDTH), binary("add", (), b, c, WIDTH)
    trapping = evaluator("{1 /u %a,+,1 /u %b,+,1 /u %c}<%L>")
    for first, values in enumerate([(0, 1, 1), (1, 0, 1), (1, 1, 0)]):
        assert [trapping(*values, k=k) == TRAPS for k in range(4)] == [k >= first for k in range(4)]


def test_iteration_wraps_but_not_inside_a_binomial():
    plain, chosen = evaluator("%a + iteration(%L)"), evaluator("%a + binomial(iteration(%L), 2)")
    assert [(plain(0, k=k), chosen(0, k=k)) for k in range(20)] == [
        (k % SIZE, comb(k, 2) % SIZE) for k in range(20)
    ]


def test_literals_that_are_not_numbers():
    assert evaluator("%a + poison")(1) is POISON
    with pytest.raises(Unsupported):
        evaluator("%a + undef")(1)


CONDITIONS = {
    "pow2(%a + %b)": lambda a, b: (a + b) % SIZE in (1, 2, 4),
    "samesign(%a, %b)": lambda a, b: (a < 4) == (b < 4),
    "%a divides %b": lambda a, b: any(a * factor == b for factor in NUMBERS),
    "%a in [%b,3)": lambda a, b: (a - b) % SIZE < (3 - b) % SIZE,
    "%a + %b in empty-set": lambda a, b: False,
    "%a <s %b": lambda a, b: view(a, True) < view(b, True),
    "%a >=u %b": lambda a, b: a >= b,
    "(%a - %b)<nuw>": lambda a, b: a >= b,
    "(%a * %b)<nuw><nsw>": lambda a, b: a * b < SIZE and -4 <= view(a, True) * view(b, True) < 4,
}


@pytest.mark.parametrize("text", CONDITIONS)
def test_condition_is_open_only_for_poison(text):
    evaluate = truth(text)
    for a, b in product(VALUES, repeat=2):
        assert evaluate(a, b) == (None if POISON in (a, b) else CONDITIONS[text](a, b)), (a, b)


def test_condition_on_a_trap_is_open_and_poison_is_never_open():
    assert list(map(truth("(1 /u %a) == 0"), (0, 1, 2))) == [None, False, True]
    assert list(map(truth("poison(%a)"), (0, POISON))) == [False, True]


@pytest.mark.parametrize("word", ["and", "or", "implies", "iff"])
def test_logic_is_kleenes(word):
    """It has the value that it would have however the open parts were settled."""
    evaluate, negated = truth(f"%a == 1 {word} %b == 1"), truth(f"not (%a == 1 {word} %b == 1)")
    table = {"and": (0, 0, 0, 1), "or": (0, 1, 1, 1), "implies": (1, 1, 0, 1), "iff": (1, 0, 0, 1)}[word]
    for a, b in product((0, 1, POISON), repeat=2):
        settled = product(*[(0, 1) if each is POISON else (each,) for each in (a, b)])
        results = {bool(table[2 * x + y]) for x, y in settled}
        expected = results.pop() if len(results) == 1 else None
        assert (evaluate(a, b), negated(a, b)) == (expected, None if expected is None else not expected)


@pytest.mark.parametrize(("op", "flag"), list(product("+*", ("nuw", "nsw"))))
def test_flag_of_three_operands_covers_every_subset(op, flag):
    expr, combine = read(f"(%a {op} %b {op} %c)<{flag}>")[1].args[0], sum if op == "+" else prod
    for values in product(NUMBERS, repeat=3):
        exact = [view(value, flag == "nsw") for value in values]
        total, *pairs = [
            fits(combine(each), WIDTH, flag == "nsw") for each in (exact, *combinations(exact, 2))
        ]
        found = flags_hold(expr, list(map(const, values)), const(WIDTH), None)
        assert [each is TRUE for each in found] == [total, total and all(pairs), False], values


def keeps(flag, operands):
    """For each iteration, whether no addition up to it has broken the flag."""
    values, travelled, holds = list(operands), 0, True
    while True:
        yield holds
        step = view(values[1], flag != "nuw")
        travelled += step
        is_signed = flag in ("nsw", "nssw")
        holds &= (
            abs(travelled) < SIZE
            if flag == "nw"
            else fits(view(values[0], is_signed) + step, WIDTH, is_signed)
        )
        values = [(value + following) % SIZE for value, following in zip(values, [*values[1:], 0])]


@pytest.mark.parametrize("flag", ["nuw", "nsw", "nw", "nusw", "nssw"])
def test_flag_of_a_recurrence_covers_its_run_or_the_iterations_asked_for(flag):
    evaluate = truth(f"{{%a,+,%b}}<{flag}><%L>")
    for a, b in product(NUMBERS, repeat=2):
        for k, expected in zip(range(10), keeps(flag, (a, b))):
            assert evaluate(a, b, last=k) == evaluate(a, b, through=const(k)) == expected, (a, b, k)


@pytest.mark.parametrize(("flag", "degree"), list(product(("nuw", "nsw", "nw"), (2, 3))))
def test_flag_of_a_higher_recurrence_first_fails_where_an_addition_does(flag, degree):
    expr = read("{%a" + ",+,%b" * degree + f"}}<{flag}><%L>")[1].args[0]
    # The start plays no part in `nw`, which leaves time for every step.
    choices = [[0], *[NUMBERS] * degree] if flag == "nw" else [(0, 1, 3, 4, 7)] * (degree + 1)
    for operands in product(*choices):
        for k, expected in zip(range(10), keeps(flag, operands)):
            found = flags_hold(expr, list(map(const, operands)), const(WIDTH), const(k))
            if found.undecided is TRUE:
                steps = [view(operands[1], True) + j * view(operands[2], True) for j in range(k)]
                assert flag == "nw" and found.total is TRUE
                assert (degree == 3 and k >= 3) or not fits(steps[-1], WIDTH, True)
            else:
                assert (found.total is TRUE, found.every_subset is TRUE) == (expected, expected), (
                    operands,
                    k,
                )
            if not expected:
                break


def test_count_inside_a_condition_is_the_last_iteration_unwrapped():
    evaluate = truth("count(%L) <=u %a or %b == 1")
    assert [evaluate(2, 0, last=last) for last in (2, 3, 9)] == [True, False, False]


@pytest.mark.parametrize("claim", ["not {%a,+,%b,+,%c}<nuw><%L>", "not count(%L) == %a or zero"])
def test_statement_with_no_closed_form_is_refused_inside_a_condition(claim):
    with pytest.raises(Unsupported):
        truth(claim)(0, 0, 0)


def test_very_long_sum_is_decided():
    text = f"rule r\nforall %x : i8\nclaim {' + '.join(['%x'] * 13_000)} == 200 * %x"
    (result,) = scevsmt.check_text(text, options=scevsmt.Options(jobs=1)).results
    assert result.verdict == "proved"
