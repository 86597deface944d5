"""Compare the model of `isSafeToExpandAt` with LLVM's own, on the small functions of a folder's `.ll` files.

    python -m benchmarks.safe_to_expand FOLDER

It builds `safe_to_expand.cpp`, so it needs clang and LLVM's headers.
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from scevsmt.expand.llvm_rules import refusal_at
from scevsmt.ir.reader import read_function
from scevsmt.llvm.modules import load_module
from scevsmt.scev.notation import Notation
from scevsmt.scev.scope import Scopes
from scevsmt.scev.typing import Typer
from scevsmt.semantics.expansion import point_before
from scevsmt.source import InputError, Line

RUNS = {"long": ["{lit}"]}


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def build(release, program):
    include, libraries = output(f"llvm-config-{release}", "--includedir", "--libdir").split("\n")[:2]
    source = Path(__file__).with_suffix(".cpp")
    flags = ["-std=c++17", "-fno-rtti", f"-I{include}", f"-L{libraries}", "-lLLVM", "-lstdc++"]
    output(f"clang-{release}", source, *flags, "-o", program)


def compare(program, path, totals):
    module, differing = load_module(path).module, set()

    @cache
    def scopes_of(name):
        return Scopes(read_function(module, name))

    @cache
    def parsed(name, text, width):
        return Typer(scopes_of(name).function, lambda _: 64)(Notation(Line(text)).expression(), int(width))

    for line in output(program, path).splitlines():
        name, place, answer, width, text = line.split("\t")
        try:
            expr, scopes = parsed(name, text, width), scopes_of(name)
            accepts = refusal_at(expr, point_before(place, scopes, expr), scopes) is None
        except InputError:
            totals["unread"] += 1
            continue
        outcome = (
            "agree" if accepts == (answer == "1") else f"only {'the model' if accepts else 'LLVM'} accepts"
        )
        totals[outcome] += 1
        if outcome != "agree":
            differing.add(f"{path.name} {name}: {outcome} {text}")
    return sorted(differing)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--release", default="22")
    arguments, totals = parser.parse_args(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        build(arguments.release, program := Path(folder, "probe"))
        for path in sorted(arguments.folder.rglob("*.ll")):
            for line in compare(program, path, totals):
                print(line[:200])
    print(dict(totals))


if __name__ == "__main__":
    main()
