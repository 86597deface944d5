"""Bury a small function, `@f` with a block `entry`, in unrelated code with debug information."""

import re
from itertools import pairwise

OPERATIONS = ("add nsw", "sub", "mul", "xor", "and", "or", "add nuw")
DEBUG_INFO = """
declare i32 @work(i32) nounwind willreturn
!llvm.dbg.cu = !{!100}
!llvm.module.flags = !{!102}
!100 = distinct !DICompileUnit(language: DW_LANG_C11, file: !101, emissionKind: FullDebug)
!101 = !DIFile(filename: "buried.c", directory: "")
!102 = !{i32 2, !"Debug Info Version", i32 3}
!103 = distinct !DISubprogram(name: "f", file: !101, line: 1, spFlags: DISPFlagDefinition, unit: !100)
"""


class Noise:
    def __init__(self, random):
        self.random, self.count, self.values = random, 0, ["%seed"]

    def fresh(self):
        self.count += 1
        return f"t{self.count}"

    def straight(self, length, values, calls=True):
        """Instructions that use `values` and add to them."""
        lines, random = [], self.random
        for _ in range(length):
            name, left, choice = f"%{self.fresh()}", random.choice(values[-6:]), random.random()
            if choice < 0.1:
                lines.append(f"  store i32 {left}, i32* %memory")
                continue
            if choice < 0.2:
                lines.append(f"  {name} = load i32, i32* %memory")
            elif choice < 0.25 and calls:
                lines.append(f"  {name} = call i32 @work(i32 {left})")
            else:
                right = random.choice([*values[-6:], random.randint(1, 9)])
                lines.append(f"  {name} = {random.choice(OPERATIONS)} i32 {left}, {right}")
            values.append(name)
        return lines

    def region(self, start, end):
        """A counted loop or an `if`, from the block `start` to the block `end`."""
        inner, test, phi, step = (self.fresh() for _ in range(4))
        lines = [f"{start}:", *self.straight(8, self.values)]
        if self.random.random() < 0.5:
            lines += [f"  %{test} = icmp eq i32 %seed, {self.count}"]
            lines += [f"  br i1 %{test}, label %{inner}, label %{end}", f"{inner}:"]
            return [*lines, *self.straight(10, self.values[:]), f"  br label %{end}"]
        return [
            *lines,
            f"  br label %{inner}",
            f"{inner}:",
            f"  %{phi} = phi i32 [ 0, %{start} ], [ %{step}, %{inner} ]",
            *self.straight(10, [*self.values, f"%{phi}"]),
            f"  %{step} = add nuw nsw i32 %{phi}, 1",
            f"  %{test} = icmp ult i32 %{step}, {self.random.randint(2, 6)}",
            f"  br i1 %{test}, label %{inner}, label %{end}",
        ]

    def regions(self, size, first, last):
        labels = [first, *[self.fresh() for _ in range(size // 22)], last]
        return [line for start, end in pairwise(labels) for line in self.region(start, end)]


def bury(text, random, size=500):
    """Noise goes before the function's blocks, into each of them, and before each `ret`."""
    parts = re.fullmatch(r"(.*?define [^@]*@f\()([^\n]*)\)([^\n)]*)\{\n(.*?)\n\}(.*)", text, re.S)
    opening, parameters, attributes, body, rest = parts.groups()
    noise = Noise(random)
    lines = noise.regions(size // 2, "start", "entry")
    for line in body.split("\n"):
        if line.startswith("  br "):
            lines += noise.straight(6, noise.values[:], calls=False)
        elif line.startswith("  ret "):
            first, last, kept = noise.fresh(), noise.fresh(), noise.values[:]
            lines += [f"  br label %{first}", *noise.regions(size // 2, first, last), f"{last}:"]
            noise.values = kept
        lines.append(line)
    located = [f"{line}, !dbg !{1000 + i}" if line[0] == " " else line for i, line in enumerate(lines)]
    locations = [f"!{1000 + i} = !DILocation(line: {i + 2}, scope: !103)" for i in range(len(lines))]
    parameters = ", ".join(filter(None, ["i32 noundef %seed, i32* %memory", parameters]))
    header = f"{opening}{parameters}){attributes}!dbg !103 {{"
    return "\n".join([header, *located, f"}}{rest}{DEBUG_INFO}", *locations, ""])
