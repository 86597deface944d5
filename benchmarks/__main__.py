"""Run the benchmarks, each in a process of its own: `python -m benchmarks [NAME...] [--lit FOLDER]`.

A benchmark is a file here that defines `RUNS`: its arguments for a `quick` run, a `long` one, or both.
In them `{lit}`, `{opt}` and `{stb}` stand for lit's folder, the `opt` program, and stb_image.h at -O2.
"""

import ast
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from scevsmt import InputError
from scevsmt.llvm.opt import find_opt

from .inputs import SCALAR, STB, clang_beside, stb_library

HERE = Path(__file__).parent
NEEDS = {"lit": "--lit FOLDER", "opt": "LLVM's opt", "stb": "clang and Debian's libstb-dev"}


def discovered():
    """Each benchmark's summary and runs. It is not imported, since it may need a peer that is missing."""
    found = {}
    for path in sorted(HERE.glob("[a-z]*.py")):
        module = ast.parse(path.read_text(encoding="utf-8"))
        for statement in module.body:
            if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "RUNS":
                found[path.stem] = ast.get_docstring(module).split("\n")[0], ast.literal_eval(statement.value)
    return found


def needs_of(arguments):
    return [need for need in NEEDS if any(f"{{{need}}}" in argument for argument in arguments)]


def available(lit, opt, wanted, folder):
    values = {"lit": lit and lit.resolve()}
    try:
        values["opt"] = find_opt(opt).program
    except InputError as error:
        if opt is not None:
            raise click.BadParameter(error.cause, param_hint="--opt") from None
    if "stb" in wanted and "opt" in values and STB.is_dir() and (clang := clang_beside(values["opt"])):
        values["stb"] = stb_library(clang, "image", SCALAR, folder)
    return values


def run(name, arguments, values):
    """What became of it, in a few words."""
    if missing := [NEEDS[need] for need in needs_of(arguments) if not values.get(need)]:
        return f"skipped: it needs {' and '.join(missing)}"
    words, start = [f"benchmarks.{name}", *[each.format(**values) for each in arguments]], time.monotonic()
    click.echo(f"\n$ python -m {' '.join(words)}")
    status = subprocess.run([sys.executable, "-m", *words], cwd=HERE.parent, check=False).returncode
    return f"FAILED with status {status}" if status else f"{time.monotonic() - start:.0f} s"


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(discovered())))
@click.option("--lit", type=click.Path(exists=True, path_type=Path), help="LLVM's ScalarEvolution tests.")
@click.option("--opt", metavar="PROGRAM", help="By default, the newest on PATH.")
@click.option("--long", "is_long", is_flag=True, help="The full runs, which take hours together.")
@click.option("--list", "only_list", is_flag=True, help="Say what each benchmark measures, and run none.")
def main(names, lit, opt, is_long, only_list):
    """Measure scevsmt beside its peers. With no NAMES, every benchmark that has a quick run."""
    # An installed package has its bytecode cached, so start-up is timed with that.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    chosen = {}
    for name, (summary, runs) in discovered().items():
        if only_list:
            click.echo(f"{name:16}{summary}{'' if 'quick' in runs else ' (long only)'}")
        elif name in names or (not names and (is_long or "quick" in runs)):
            chosen[name] = runs["long" if "long" in runs and (is_long or "quick" not in runs) else "quick"]
    with tempfile.TemporaryDirectory() as folder:
        values = available(lit, opt, needs_of([each for words in chosen.values() for each in words]), folder)
        endings = {name: run(name, arguments, values) for name, arguments in chosen.items()}
    for name, ending in endings.items():
        click.echo(f"{name:16}{ending}")
    sys.exit(any(ending.startswith("FAILED") for ending in endings.values()))


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
