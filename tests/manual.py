"""Read the examples in a Markdown page, and run them. CONTRIBUTING.md says how one is written."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import click
import llvmlite.binding
import pytest

from scevsmt import Options, check_text
from scevsmt.cli import main

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("examples", "proofs", "counterexamples", "tests/cases")
NEWEST = 22
PROSE = ("text", "c", "cpp", "json", "yaml", "latex", "markdown", "smt2", "diff")
_FENCE = re.compile(r"^([^\n]*)\n+(```+)(\w*)\n(.*?)^\2$", re.M | re.S)
_LLVM_TOOL = re.compile(r"(?<![\w./-])(opt|lli|clang|llvm-as|FileCheck)(?:-(\d+))?(?![\w./-])")
_LIVE_OPT = re.compile(r"\b(audit|hunt|reduce)\b(?!.*(--claims|--checks|claims=|checks=))|build/bin/opt")
_MODULES = {"--cross-check": "cvc5", "--pictures": "matplotlib"}


@dataclass(frozen=True)
class Example:
    language: str
    text: str
    file: str | None
    is_run: bool


def examples(page):
    found = []
    for before, _, language, text in _FENCE.findall(page):
        file = re.search(r"(?:^|\bas |\bin )`([\w./-]+\.\w+)`:$", before)
        is_run = not re.fullmatch(r"<!-- not run: \S.* -->", before)
        found.append(Example(language, text, file and file[1], is_run))
    return found


def shows(shown, output):
    """Whether the output is what a page shows. `...` stands for any text, or for whole lines."""
    parts = re.split(r"^ *\.\.\.\n|\.\.\.", shown, flags=re.M)
    return re.fullmatch(".*".join(map(re.escape, parts)), output, re.S) is not None


def commands(script):
    return [line for line in script.replace("\\\n", " ").splitlines() if shlex.split(line, comments=True)]


def require_real_options(command):
    """Have click read each call of scevsmt, without running it."""
    for call in re.findall(r"\bscevsmt ([a-z][^|>&;]*)", command):
        name, *arguments = shlex.split(call, comments=True)
        found = main.get_command(click.Context(main), name)
        assert found is not None, f"no such command: {name}"
        found.make_context(name, arguments)


class Reader:
    """Someone who follows one page from top to bottom, in a copy of the checkout's example inputs."""

    def __init__(self, folder, llvm_tool):
        self.folder, self.llvm_tool = folder, llvm_tool
        for name in FOLDERS:
            shutil.copytree(ROOT / name, folder / name)
        self.bin = folder / "build/bin"
        self.bin.mkdir(parents=True)
        (folder / ".venv").mkdir()
        (folder / ".venv/bin").symlink_to(self.bin)
        python = shlex.quote(sys.executable)
        self._program("python", python)
        self._program("scevsmt", f"env PYTHONPATH={shlex.quote(str(ROOT))} {python} -m scevsmt")
        self._program("lit", f"{python} -c 'from lit.main import main; main()'")

    def _program(self, name, command):
        (self.bin / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (self.bin / name).chmod(0o755)

    def _provide(self, text):
        """Put the tools that the text names on PATH, or skip the rest of the page."""
        tools = _LLVM_TOOL.findall(text) + [("opt", "")] * bool(_LIVE_OPT.search(text))
        for name, release in tools:
            path = self.llvm_tool(name, int(release or NEWEST))
            self._program(f"{name}-{release}" if release else name, shlex.quote(path))
        for option, module in _MODULES.items():
            if option in text:
                pytest.importorskip(module)
        if "pdflatex" in text and not shutil.which("pdflatex"):
            pytest.skip("needs pdflatex")

    def _run(self, *words):
        env = {"PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}
        run = subprocess.run(
            words,
            cwd=self.folder,
            env=os.environ | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert "Traceback" not in run.stdout, run.stdout
        return run

    def _shell(self, command):
        self._provide(command)
        return self._run("bash", "-c", command)

    def _succeeds(self, command):
        run = self._shell(command)
        verdicts = (0, 1, 3) if "scevsmt" in command.split("|")[-1] else (0,)
        assert run.returncode in verdicts, f"{command}\n{run.stdout}"

    def follow(self, example):
        language, text = example.language, example.text
        if example.file:
            (self.folder / example.file).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / example.file).write_text(text)
            self._provide("\n".join(re.findall("RUN:.*", text)))
        elif not example.is_run:
            for command in commands(text) if language == "sh" else ():
                require_real_options(command)
        elif language == "sh":
            for command in commands(text):
                self._succeeds(command)
        elif language == "console":
            self._session(text)
        elif language == "python":
            self._provide(text)
            run = self._run(sys.executable, "-c", text)
            assert run.returncode == 0, run.stdout
        elif language == "scev":
            report = check_text(text, options=Options(jobs=1))
            assert report.exit_status() == 0, (report.errors, report.results)
        elif language == "llvm":
            llvmlite.binding.parse_assembly(text).verify()
        else:
            assert language in PROSE, f"a block needs a language that the tests know:\n{text}"

    def _session(self, text):
        assert text.startswith("$ "), text
        for step in re.split(r"^\$ ", text.replace("\\\n", " "), flags=re.M)[1:]:
            command, _, shown = step.partition("\n")
            output = self._shell(command).stdout
            assert shows(shown, output), f"$ {command}\n{output}"
