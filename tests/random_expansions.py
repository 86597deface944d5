"""Random expressions, each with its value in plain Python, and a loop nest to expand them in."""

import re
import subprocess
from math import comb, prod

NEST = """
@format = constant [4 x i8] c"%u\\0A\\00"
declare i32 @printf(ptr, ...) willreturn nounwind

define void @f(i8 %a, i8 %b, i8 noundef %c, i16 noundef %w) noinline optnone {
entry:
  %nonzero = icmp ne i8 %b, 0
  br i1 %nonzero, label %outer, label %exit
outer:
  %i = phi i8 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i8 [ 0, %outer ], [ %j.next, %inner ]
  %j.next = add i8 %j, 1
  %again = icmp ult i8 %j, 5
  br i1 %again, label %inner, label %latch
latch:
  %i.next = add i8 %i, 1
  %stay = icmp ult i8 %i, 3
  br i1 %stay, label %outer, label %exit
exit:
  ret void
}
"""
VISITS = {
    "%inner": [{"%outer": i, "%inner": j} for i in range(4) for j in range(6)],
    "%latch": [{"%outer": i, "%inner": 5} for i in range(4)],
}


def signed(value, width=8):
    return value - (value >> width - 1 << width)


OPERATORS = {
    "+": sum,
    "*": prod,
    "umin": min,
    "umin_seq": min,
    "umax": max,
    "smin": lambda values: min(values, key=signed),
    "smax": lambda values: max(values, key=signed),
}


def random_expression(random, depth, loops=("%outer", "%inner")):
    """An i8 expression's text, and a function from the arguments and iteration numbers to its value."""
    kind = random.choice(("operator", "operator", "division", "cast", "recurrence")) if depth else "leaf"
    if kind == "operator":
        operator = random.choice(list(OPERATORS))
        texts, parts = zip(
            *[random_expression(random, depth - 1, loops) for _ in range(random.randint(2, 3))]
        )
        flag = random.choice(("", "<nuw>", "<nsw>")) if operator in "+*" else ""
        return (
            f"({f' {operator} '.join(texts)}){flag}",
            lambda at: OPERATORS[operator]([p(at) for p in parts]) % 256,
        )
    if kind == "division":
        text, part = random_expression(random, depth - 1, loops)
        divisors = {
            "%b": lambda at: at["%b"],
            "(1 umax %c)": lambda at: at["%c"] or 1,
            "8": lambda _: 8,
            "3": lambda _: 3,
        }
        divisor = random.choice(list(divisors))
        return f"({text} /u {divisor})", lambda at: part(at) // divisors[divisor](at)
    if kind == "cast":
        (text, part), cast = random_expression(random, depth - 1, loops), random.choice(("zext", "sext"))
        extend = signed if cast == "sext" else int
        return (
            f"(trunc i16 ((%w + ({cast} i8 {text} to i16)) /u 4) to i8)",
            lambda at: (at["%w"] + extend(part(at))) % 65536 // 4 % 256,
        )
    if kind == "recurrence" and loops:
        level = random.randrange(len(loops))
        operands = [
            random_expression(random, depth - 1, loops[:level]) for _ in range(random.choice((2, 2, 3)))
        ]
        texts, parts = zip(*operands)
        return (
            f"{{i8 {',+,'.join(texts)}}}{random.choice(('', '<nuw>'))}<{loops[level]}>",
            lambda at: sum(part(at) * comb(at[loops[level]], i) for i, part in enumerate(parts)) % 256,
        )
    leaf = random.choice(("%a", "%b", "%c", random.randint(-128, 127)))
    return (leaf, lambda at: at[leaf]) if isinstance(leaf, str) else (f"i8 {leaf}", lambda _: leaf % 256)


def random_arguments(random):
    return {
        "%a": random.randrange(256),
        "%b": random.randint(1, 255),
        "%c": random.choice((0, 7, 200)),
        "%w": random.randrange(65536),
    }


def values_under_lli(lli, ir, calls):
    """What `%expanded` is at each visit, when the function is called with each set of arguments."""
    show = "  %wide = zext i8 %expanded to i32\n  call i32 (ptr, ...) @printf(ptr @format, i32 %wide)\n"
    main = "".join("  call void @f(i8 {}, i8 {}, i8 {}, i16 {})\n".format(*each.values()) for each in calls)
    program = re.sub(r"  %expanded = .*\n", lambda line: line[0] + show, ir)
    program += f"define i32 @main() {{\n{main}  ret i32 0\n}}\n"
    done = subprocess.run([lli], input=program, capture_output=True, text=True, check=True, timeout=60)
    return list(map(int, done.stdout.split()))
