"""The tutorial's commands print what it shows. A line of `...` stands for any lines."""

import re
import shlex
from pathlib import Path

import pytest

PAGE = (Path(__file__).parent.parent / "docs" / "tutorial.md").read_text()
FILES = dict(re.findall(r"as `([\w.]+)`:\n\n```\w+\n(.*?)```", PAGE, re.S))
SESSIONS = re.findall(r"```console\n(.*?)```", PAGE, re.S)


@pytest.mark.parametrize("session", SESSIONS, ids=lambda session: session.split("\n")[0])
def test_session(session, cli, llvm_tool, tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    for step in re.split(r"^\$ scevsmt ", session, flags=re.M)[1:]:
        line, _, shown = step.partition("\n")
        command, _, target = line.partition(" > ")
        words = [
            llvm_tool("opt", int(word[4:])) if re.fullmatch(r"opt-\d+", word) else word
            for word in shlex.split(command)
        ]
        run = cli(*words, cwd=tmp_path)
        assert run.stderr == ""
        assert run.returncode == (": refuted" in run.stdout.split("; with")[0])
        if target:
            (tmp_path / target).write_text(run.stdout)
        else:
            pattern = ".*".join(map(re.escape, re.split(r"^\.\.\.\n", shown, flags=re.M)))
            assert re.fullmatch(pattern, run.stdout, re.S), run.stdout


def test_the_page_has_every_step():
    assert set(FILES) == {"idea.scev", "patch.scev", "loop.ll"}
    assert set(re.findall(r"^\$ scevsmt (\w+)", "".join(SESSIONS), re.M)) == {"check", "explain", "audit"}
