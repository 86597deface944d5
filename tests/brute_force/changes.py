"""Make small edits to what `indvars` gives for random functions, and judge the verdicts on them."""

import re
import subprocess
from contextlib import suppress
from random import Random

import llvmlite.binding as llvm

from .arithmetic import PREDICATES
from .functions import ARRAYS, Function
from .product import verdict_on_change
from .refinement import CELLS, POINTER_WIDTH, Program, refines
from .runs import TooManyRuns
from .trials import Trial

EDITS, WRONG_EDITS, HARMLESS_EDITS = 24, 8, 3
PREAMBLE = f"""target datalayout = "p:{POINTER_WIDTH}:8-n2:3:{POINTER_WIDTH}"
@cells = external global [{CELLS} x iN], align 1
{ARRAYS[1]}, align 1
declare void @emit(iN)
declare iN @read()
!0 = distinct !{{!0, !1}}
!1 = !{{!"llvm.loop.mustprogress"}}
"""
NAME, TESTS = r"%[\w.]+", ("true", "false", "%fixed")
# A pattern, and what may take its place.
REWRITES = [
    (r"= (add|sub|mul|shl|trunc) ", [r"= \1 nuw ", r"= \1 nsw "]),
    (r"= (udiv|sdiv|lshr|ashr) ", [r"= \1 exact "]),
    (r"= or ", ["= or disjoint "]),
    (r"= icmp ", ["= icmp samesign "]),
    (r"= zext (nneg )?", ["= zext nneg ", "= sext "]),
    (r"= sext ", ["= zext "]),
    (r" (nuw|nsw|exact|samesign|nneg)\b", [""]),
    (rf" ({'|'.join(PREDICATES)}) ", [f" {each} " for each in PREDICATES]),
    (r"= (add|sub|and|xor|udiv|lshr|urem) (?=i)", ["= add ", "= sub ", "= or ", "= udiv ", "= sdiv "]),
    (r"llvm\.([us])(min|max)", [r"llvm.\1min", r"llvm.\1max", r"llvm.u\2", r"llvm.s\2"]),
    (rf"(i\d+) ({NAME}), ({NAME})", [r"\1 \3, \2"]),
    (r"freeze (.*)", [r"add \1, 0"]),
    (r"select i1 (\S+), i1 (\S+), i1 false", [r"and i1 \1, \2"]),
    (r"(br label \S+)$", [r"\1, !llvm.loop !0"]),
]


class Observed(Function):
    """It returns a value, and each of its calls may not return. Many of its loops have no side effect."""

    def __init__(self, random):
        self._is_quiet = random.random() < 0.5
        super().__init__(random, "arrays" if random.random() < 0.4 else None, random.random() < 0.2)

    def _generate(self):
        super()._generate()
        self.attribute = self.attribute.removesuffix(" nounwind")
        self.result = self._define("xor", self._values()[-1], self._variable())

    def _call(self):
        if self._is_quiet and self._open:
            return
        if self._chance(0.25):
            self._define("read")
        else:
            self._emit("emit", self._variable())

    def _join(self, label, edges):
        """Iterations can be dropped only where nothing after the loop uses what it computed."""
        if self._is_quiet and label.endswith(".exit") and self._chance(0.7):
            fixed = self.loops[label.removesuffix(".exit")].invariants
            edges = [(source, fixed, self._operand(fixed, 0.7)) for source, _, _ in edges]
        super()._join(label, edges)

    def _assume(self):
        if self._chance(0.3):
            self._emit("assume", self._condition())
        else:
            self._exit()

    def _array(self):
        op = self._random.choice(("look_up", "load_cell", "store_cell", "store_cell"))
        if op == "store_cell":
            self._emit(op, self._variable(), self._operand(literal=0.2))
        else:
            self._define(op, self._variable())

    def text(self, width):
        body = str(self)[str(self).index("define void") :].replace("define void", "define iN")
        last = f"{self._block.label[1:]}:"
        head, tail = body.split(last)
        body = head + last + tail.replace("ret void", f"ret iN {self.result}", 1)
        body = body.replace("ret void", "ret iN 0").replace("i64", f"i{POINTER_WIDTH}")
        return re.sub(r"\biN\b", f"i{width}", PREAMBLE + body)


def _optimised(opt, text, passes):
    command = [opt, "-S", f"-passes={passes}"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def _edits(lines, i, argument, random):
    """Each gives the lines that take the place of line `i`, and perhaps where else that line goes."""
    line, names = lines[i], re.findall(NAME, "\n".join(lines))
    for pattern, replacements in REWRITES:
        if re.search(pattern, line):
            yield [re.sub(pattern, random.choice(replacements), line, count=1)], None
    for _ in range(6 * ("br i1" in line)):
        # An exit test becomes constant, or one that is the same in every iteration.
        test = f"icmp {random.choice(PREDICATES)} {argument}, {random.choice((0, 1, -1))}"
        yield [f"  %fixed = {test}", re.sub(r"i1 \S+,", f"i1 {random.choice(TESTS)},", line)], None
    for found in re.finditer(r"(?<![\w.!#])(?<!align )-?\d+\b", line):
        yield (
            [line[: found.start()] + str(int(found[0]) + random.choice((1, -1))) + line[found.end() :]],
            None,
        )
    for found in re.finditer(rf"(?<=\S )(?<!label ){NAME}(?! \])(?! =)", line):
        for other in random.sample(names, 2):
            yield [line[: found.start()] + other + line[found.end() :]], None
    yield [], None
    yield [], i + random.choice((-1, 1))
    yield [], random.randrange(len(lines))


def edited(text, original, random):
    """Valid IR that differs in one place, most often one that the pass wrote; or nothing."""
    head, body, tail = re.fullmatch(r"(.*^define .*?\n)(.*?)(^\}.*)", text, re.S | re.M).groups()
    lines, argument = body.splitlines(), re.search(r"@f\((i\d+)", head)[1] + " %a"
    weights = [
        line.startswith("  ") * (1 if line in original and "br i1" not in line else 4) for line in lines
    ]
    for _ in range(30):
        (i,) = random.choices(range(len(lines)), weights)
        replacement, place = random.choice(list(_edits(lines, i, argument, random)))
        changed = [*lines[:i], *replacement, *lines[i + 1 :]]
        if place is not None:
            changed.insert(place, lines[i])
        result = head + "\n".join(changed) + "\n" + tail
        try:
            llvm.parse_assembly(result).verify()
        except RuntimeError:
            continue
        if result != text and _is_tidy(changed):
            return result
    return None


def _is_tidy(lines):
    """Whether each block still starts with its label, and has no gap."""
    return bool(re.fullmatch(r"(\w[^\n]*\n(  [^\n]*\n)+\n?)+", "\n".join(lines) + "\n"))


def _labelled(before, after, random):
    """The pass's own output, and some edits of each kind, each with whether it is a refinement."""
    original, edits = Program(before), [edited(after, before, random) for _ in range(EDITS)]
    # Each exit taken at once, which is right only if the loop ends and nothing shows how long it ran.
    for found in re.finditer(r"br i1 (\S+), (label \S+, )?label %loop\d+\.exit", after):
        edits.insert(0, after[: found.start(1)] + ("false" if found[2] else "true") + after[found.end(1) :])
    room = {True: HARMLESS_EDITS + 1, False: WRONG_EDITS}
    with suppress(TooManyRuns):
        for text in dict.fromkeys(filter(None, [after, *edits])):
            is_true = refines(original, Program(text))
            room[is_true] -= 1
            if room[is_true] >= 0:
                yield text, is_true


def trials(seed, opt="opt-22"):
    random = Random(seed)
    function = Observed(random)
    before = _optimised(opt, function.text(random.choice((2, 2, 3))), "instnamer")
    after = _optimised(opt, before, "function(loop(indvars),instnamer)")
    # The oracle reads neither `undef` nor constant expressions.
    if re.search(r"\bundef\b|getelementptr [a-z ]*\(", after):
        return
    marks = {"calls": "call .*@(emit|read)", "memory": " (load|store) "}
    features = tuple(name for name, pattern in marks.items() if re.search(pattern, before))
    for text, is_true in list(_labelled(before, after, random)):
        verdict = verdict_on_change(before, text)
        fault = verdict if verdict.startswith("error") else None
        if verdict in (("refuted", "poison-only") if is_true else ("proved",)):
            fault = f"a {'harmless' if is_true else 'wrong'} change is {verdict}"
        route = "change by indvars" if text is after else "edited change"
        yield Trial(f"{before}\n{text}", "refinement", "refinement", is_true, verdict, fault, route, features)
