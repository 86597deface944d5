"""Random control-flow graphs, and what `opt` says of their loops and regions."""

import re
import subprocess

from scevsmt.ir.spelling import unescaped


def function_of(name, graph, unreachable=()):
    """IR for a mapping from each block's label to its successors."""
    lines = [f"define void @{name}(i1 %c, i8 %v) {{"]
    for label, targets in graph.items():
        if not targets:
            end = "unreachable" if label in unreachable else "ret void"
        elif len(targets) < 3:
            end = f"br {'i1 %c, ' * (len(targets) - 1)}{', '.join(f'label %{each}' for each in targets)}"
        else:
            cases = " ".join(f"i8 {i}, label %{each}" for i, each in enumerate(targets[1:]))
            end = f"switch i8 %v, label %{targets[0]} [ {cases} ]"
        lines += [f"{label}:", f"  {end}"]
    return "\n".join([*lines, "}", ""])


def random_function(name, random):
    """Endless, irreducible and unreachable parts are all common."""
    labels = [f"b{i}" for i in range(random.randint(2, 14))]
    graph = {}
    for i, label in enumerate(labels):
        near = labels[max(1, i - 1) : i + 3] + labels[i + 1 : i + 3] * 2
        count = random.choice((0, 1, 1, 1, 2, 2, 2, 2, 3)) if i else 1
        graph[label] = [random.choice(near if random.random() < 0.8 else labels[1:]) for _ in range(count)]
    order = labels[:1] + random.sample(labels[1:], len(labels) - 1)
    return function_of(name, {label: graph[label] for label in order}, labels[::3])


def with_locations(text):
    """The functions with debug information, in which each terminator has a line of its own."""
    lines = text.split("\n")
    nodes = [
        "!llvm.dbg.cu = !{!0}",
        "!llvm.module.flags = !{!2}",
        "!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)",
        '!1 = !DIFile(filename: "f.c", directory: "")',
        '!2 = !{i32 2, !"Debug Info Version", i32 3}',
    ]
    for i, line in enumerate(lines):
        node = f"!{i + 3}"
        if line.startswith("define"):
            scope, lines[i] = node, line.replace("{", f"!dbg {node} {{")
            nodes.append(f"{node} = distinct !DISubprogram(file: !1, spFlags: DISPFlagDefinition, unit: !0)")
        elif line.startswith(" "):
            lines[i] += f", !dbg {node}"
            nodes.append(f"{node} = !DILocation(line: {i + 1}, column: 3, scope: {scope})")
    return "\n".join(lines + nodes)


def _printed(opt, path, *arguments):
    command = [opt, *arguments, "-disable-output", str(path)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr


def llvm_loops(opt, path):
    """For each function in order, the set of (depth, header, blocks, exiting, latches)."""
    functions = []
    for part in re.split(
        r"^Loop info for function .*\n", _printed(opt, path, "-passes=print<loops>"), flags=re.M
    )[1:]:
        functions.append(set())
        for depth, listed in re.findall(r"Loop at depth (\d+) containing: (.*)", part):
            blocks = re.findall(r'(%(?:"[^"]*"|[^,<]+))((?:<\w+>)*)', listed)
            tagged = [
                frozenset(name for name, tags in blocks if tag in tags) for tag in ("", "exiting", "latch")
            ]
            functions[-1].add((int(depth), blocks[0][0], *tagged))
    return functions


def our_loops(structure):
    return {
        (len(list(loop.outwards())), loop.header, *map(frozenset, (loop.blocks, loop.exiting, loop.latches)))
        for loop in structure.loops
    }


def llvm_regions(opt, path):
    """For each function in order, the sorted list of (depth, entry, exit, blocks). LLVM gives no name for an
    unnamed block in the list of blocks."""
    text = _printed(opt, path, "-passes=print<regions>", "-print-region-style=bb")
    pattern = r"\[(\d+)\] %?(.*) => %?(.*)\n *\{\n *(.*), \n"
    return [
        sorted(
            (int(d), entry, exit, sorted(blocks.split(", ")))
            for d, entry, exit, blocks in re.findall(pattern, part)
        )
        for part in text.split("Region tree:\n")[1:]
    ]


def our_regions(structure):
    return sorted(
        (
            len(list(region.outwards())) - 1,
            unescaped(region.entry),
            unescaped(region.exit) if region.exit else "<Function Return>",
            sorted("" if label[1:].isdigit() else unescaped(label) for label in region.blocks),
        )
        for region in structure.top.nested()
    )


def polly_no_exit(opt, path):
    """The location of each remark on a loop with no exit."""
    options = [
        "-polly-detect-full-functions",
        "-polly-detect-keep-going",
        "-pass-remarks-missed=polly-detect",
    ]
    text = _printed(opt, path, "-passes=polly-custom<detect>", *options)
    return set(re.findall(r"remark: (\S+): Loop cannot be handled because it has no exit", text))
