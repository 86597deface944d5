"""Input past each limit, and input just within it. Each is built only when it is asked for."""

from scevsmt.ir.limits import MAX_IR_WIDTH, MAX_VECTOR_LENGTH
from scevsmt.rules.skeleton import MAX_LOOPS
from scevsmt.rules.statements import MAX_STATEMENTS, MAX_VARIABLES
from scevsmt.scev.notation import MAX_NODES
from scevsmt.source import MAX_DIGITS, MAX_NESTING, MAX_WIDTH

MANY = 200_000
LOOP = """define void @f(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  BODY
  %stay = icmp ult i8 %i, %n
  br i1 %stay, label %loop, label %exit
exit:
  ret void
}
"""


def each(pattern, count, separator="\n"):
    """The pattern with each `{i}` from 1 up, and with `{h}` one less."""
    return separator.join(pattern.format(i=i, h=i - 1) for i in range(1, count + 1))


def nested(opening, inner, closing, depth=MANY):
    return opening * depth + inner + closing * depth


def rule(body):
    return f"rule r\nforall %x0 : i8\n{body}\nclaim %x0 == %x0\n"


def module(before="", body=""):
    return f"{before}\n{LOOP.replace('BODY', body)}"


def defining(ir):
    return f"rule r\n{ir}claim count(%loop) == %n\n"


def type_chain(count, fields="%t{h}", reverse=False):
    lines = each("%t{i} = type {{" + fields + "}}", count).split("\n")
    return module("\n".join(["%t0 = type {}", *lines[:: -1 if reverse else 1]]), f"%p = alloca %t{count}")


def log(expression):
    return f"Classifying expressions for: @f\n  %next = add i8 %i, 1\n  -->  {expression} U: full-set\n"


def with_checks(expression):
    return module() + "".join(f"; CHECK: {line}\n" for line in log(expression).splitlines())


EXPRESSIONS_PAST = {
    "brackets": lambda: nested("(", "%n", ")"),
    "recurrences": lambda: nested("{", "0", ",+,1}<%loop>", 20_000),
    "sum": lambda: each("%n", MANY, " + "),
    "shorter-sum": lambda: each("%n", MAX_NODES + 2, " + "),
    "width": lambda: "(zext i8 %n to i99999999999)",
    "literal": lambda: "9" * MANY,
}
MODULES_PAST = {
    "brackets": lambda: module(f"@g = global {nested('[1 x ', 'i8', ']')} zeroinitializer"),
    "brackets-over-lines": lambda: module(f"@g = global {nested('{' + chr(10), 'i8', '}' + chr(10))} undef"),
    "metadata": lambda: module(f"!0 = {nested('!{', '', '}')}"),
    "constant": lambda: module(body=f"%k = add i8 1, {nested('add (i8 1, i8 ', '1', ')', 20_000)}"),
    "width": lambda: module(body="%k = add i99999999999 1, 1"),
    "width-that-llvm-allows": lambda: module(body="%k = add i8000000 1, 1"),
    "literal": lambda: module(body=f"%k = add i8 1, {'9' * 5 * MANY}"),
    "vector": lambda: module("@g = global <4000000000 x i8> splat (i8 1)"),
    "named-types": lambda: type_chain(20_000),
    "named-types-backwards": lambda: type_chain(20_000, reverse=True),
}
RULES_PAST = {
    **{
        name: lambda make=make: rule(f"forall %n : i8\nclaim {make()} == 0")
        for name, make in EXPRESSIONS_PAST.items()
    },
    **{
        f"ir-{name}": lambda make=make: defining(make())
        for name, make in MODULES_PAST.items()
        if "over" not in name
    },
    "differences": lambda: rule(f"claim {each('%x0', 100_000, ' - ')} == 0"),
    "negations": lambda: rule(f"claim {'not ' * MANY}%x0 == 0"),
    "implications": lambda: rule(f"claim {each('%x0 == 0', 20_000, ' implies ')}"),
    "chains-in-brackets": lambda: rule(f"claim {nested('(', '%x0', ' - 1' * 200 + ')', 200)} == 0"),
    "chain-of-let": lambda: rule(each("let %x{i} = %x{h} + 1", MANY)),
    "chain-of-names": lambda: rule(each("let %x{i} = %x{h}", MANY)),
    "doubling-let": lambda: rule(each("let %x{i} = %x{h} * %x{h}", 60)),
    "variables": lambda: rule(f"forall {each('%x{i}', 100_000, ', ')} : i8"),
    "named-widths": lambda: rule(each("forall %x{i} : iN{i}", 40)),
    "sum-of-widths": lambda: rule(f"forall %y : i({each('N{i}', 50_000, ' + ')})"),
    "listed-widths": lambda: rule(f"widths {each('1 to 4096', 50_000, ', ')}"),
    "constraints": lambda: rule(f"forall %y : iN\nwhere {each('N != 3', 50_000, ' and ')}"),
    "loops": lambda: rule(each("loop %L{i}", 4000)),
    "open-loops": lambda: rule(each("assume {{0,+,%x0}}<%L{i}> != 3", 4000)),
    "forms": lambda: rule(each("for $p{i} in predicates", 9)),
    "choices": lambda: rule(f"for $v in {each('{i}', 100_000, ', ')}"),
    "doubling-forms": lambda: rule(
        "for $v0 in a: 1\n" + each("for $v{i} in a: ($v{h} + $v{h} + $v{h})", 19) + "\nclaim $v19 == 0"
    ),
    "forms-of-a-long-rule": lambda: rule(each("for $p{i} in predicates", 3) + "\nassume %x0 $p1 0" * 4000),
    "rules-with-forms": lambda: each(
        "rule r{i}\n" + each("for $p{i} in predicates", 3) + "\nclaim 0 $p1 0", 2000
    ),
    "layout": lambda: defining(module('target datalayout = "p:99999:64"')),
    "empty-lines": lambda: rule("\n" * 5_000_000),
    "size": lambda: rule(f"about {'a' * (17 << 20)}"),
}

MODULES_WITHIN = {
    "brackets": lambda: module(body=f"%p = alloca {nested('[1 x ', 'i8', ']', MAX_NESTING)}"),
    "structures": lambda: module(body=f"%p = alloca {nested('{', 'i8', '}', MAX_NESTING)}"),
    "named-types": lambda: type_chain(MAX_NESTING - 1),
    "doubling-types": lambda: type_chain(100, "%t{h}, %t{h}"),
    "width": lambda: module(body=f"%k = add i{MAX_WIDTH} 1, {'9' * 1000}"),
    "width-of-ir": lambda: module(body=f"%k = zext i8 %i to i{MAX_IR_WIDTH}"),
    "vector": lambda: module(f"@g = global <{MAX_VECTOR_LENGTH} x i8> splat (i8 1)"),
    "names-like-limits": lambda: module(
        f'@s = global [600 x i8] c"{"(" * 600}" ; {"(" * 600}', "%i99999999999 = add i8 1, 1"
    ),
}
RULES_WITHIN = {
    **{
        f"ir-{name}": lambda make=make: defining(make())
        for name, make in MODULES_WITHIN.items()
        if "of-ir" not in name
    },
    "brackets": lambda: rule(f"claim {nested('(1 + ', '%x0', ')', MAX_NESTING)} == %x0 + {MAX_NESTING}"),
    "brackets-on-the-left": lambda: rule(
        f"claim {nested('(', '%x0', ' + 1)', MAX_NESTING)} == %x0 + {MAX_NESTING}"
    ),
    "sum": lambda: rule(f"claim {each('(' + each('%x0', 999, ' + ') + ')', 19, ' + ')} == 18981 * %x0"),
    "literal": lambda: rule(f"claim %x0 + {'9' * MAX_DIGITS} == %x0 - 1"),
    "chain-of-let": lambda: rule(
        each("let %x{i} = %x{h} + 1", MAX_NESTING) + f"\nclaim %x{MAX_NESTING} == %x0 + {MAX_NESTING}"
    ),
    "statements": lambda: rule(each("let %x{i} = %x{h}", MAX_STATEMENTS - 2)),
    "variables": lambda: rule(f"forall {each('%x{i}', MAX_VARIABLES - 1, ', ')} : i{MAX_WIDTH}"),
    "named-widths": lambda: rule(each("forall %x{i} : iN{i}", 8)),
    "loops": lambda: rule(each("loop %L{i}\nexit %e{i} when %x0 == 0", MAX_LOOPS)),
}
