"""Time `check` against Z3's bit-vector solver: `python -m benchmarks.rules`.

Z3 gets each obligation at i8 alone, with the loop already reduced to one step.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import z3
from tabulate import tabulate

import scevsmt
from scevsmt.jobs.check import read_outlines

WIDTH = 8
a, b, c, k, low, least, high = z3.BitVecs("a b c k low least high", WIDTH)


def umin(x, y):
    return z3.If(z3.ULT(x, y), x, y)


def umax(x, y):
    return z3.If(z3.ULT(x, y), y, x)


def ceiling(n, d):
    one = umin(z3.BitVecVal(1, WIDTH), n)
    return one + z3.UDiv(n - one, d)


def leaves_at_k(start, step, stays, extend):
    """A recurrence that does not wrap is monotonic, so iterations k - 1 and k settle its count."""
    value = start + k * step
    exact = extend(WIDTH + 1, start) + z3.ZeroExt(WIDTH + 1, k) * extend(WIDTH + 1, step)
    return [exact == extend(WIDTH + 1, value), z3.Not(stays(value)), z3.Or(k == 0, stays(value - step))]


def counterexample_queries():
    below = [b != 0, *leaves_at_k(a, b, lambda value: z3.ULT(value, c), z3.ZeroExt)]
    magnitude, stride = z3.If(b >= 0, b, -b), umax(z3.BitVecVal(1, WIDTH), least)
    next_a, next_c, rise = a + b, c + k, a * k + b * c + b * k
    return {
        "ceiling-without-overflow": [
            b != 0,
            ceiling(a, b) != z3.UDiv(a, b) + umin(z3.BitVecVal(1, WIDTH), z3.URem(a, b)),
        ],
        "ult-count": [*below, k != ceiling(umax(c, a) - a, b)],
        "slt-count": [
            b > 0,
            *leaves_at_k(a, b, lambda value: value < c, z3.SignExt),
            k != ceiling(z3.If(c > a, c, a) - a, b),
        ],
        "sgt-count": [
            b < 0,
            *leaves_at_k(a, b, lambda value: value > c, z3.SignExt),
            k != ceiling(a - z3.If(c < a, c, a), -b),
        ],
        "ne-count": [
            b != 0,
            z3.BVMulNoOverflow(magnitude, k, False),
            a + k * b == 0,
            k != z3.UDiv(z3.If(b >= 0, -a, a), magnitude),
        ],
        "quotient-of-quotient": [
            b != 0,
            c != 0,
            z3.BVMulNoOverflow(b, c, False),
            z3.UDiv(z3.UDiv(a, b), c) != z3.UDiv(a, b * c),
        ],
        "product-of-recurrences": [
            z3.Or(next_a * next_c != a * c + rise, next_a * k + b * next_c + b * k != rise + 2 * b * k)
        ],
        "ult-max-count": [
            *below,
            *[z3.ULE(low, a), z3.ULE(least, b), z3.ULE(c, high)],
            z3.UGT(k, ceiling(umax(umin(high, -stride), low) - low, stride)),
        ],
    }


def cpu_seconds(work, repeats):
    def clock():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return median(times)


def compare(name, text, query):
    def ours():
        (result,) = scevsmt.check_text(text).results
        assert (result.verdict, result.widths) == ("proved", "all")

    def theirs():
        solver = z3.SolverFor("QF_BV")
        solver.add(query)
        assert solver.check() == z3.unsat

    all_widths, one_width = cpu_seconds(ours, 7), cpu_seconds(theirs, 1)
    return [name, 1000 * all_widths, 1000 * one_width, one_width / all_widths]


def process_seconds(*arguments):
    return cpu_seconds(
        lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), 7
    )


def main():
    texts = {
        rule.name: "\n".join([f"rule {rule.name}", *[line.text for line in rule.lines]])
        for rule in read_outlines(None, scevsmt.Report())
    }
    rows = [compare(name, texts[name], query) for name, query in counterexample_queries().items()]
    headers = ["rule", "all widths, ms", f"Z3 at i{WIDTH}, ms", "times faster"]
    print(tabulate(rows, headers, floatfmt=".1f"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "one.scev")
        path.write_text(texts["ult-count"])
        whole, bare = process_seconds("-m", "scevsmt", "check", path), process_seconds("-c", "import z3")
    print(
        f"\n`check` on ult-count, as a process: {1000 * whole:.0f} ms, {whole / bare:.1f} times `import z3`"
    )


if __name__ == "__main__":
    main()
