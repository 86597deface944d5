"""`check` and `replay`, as a user calls them."""

import contextlib
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from test_verdicts import HARD

from scevsmt.cli import main

TRUE = "forall %x : iN\n claim %x + %x == 2 * %x"
FALSE = "forall %x : iN\n claim %x <=u 15"
POISON_ONLY = "forall %a, %b : iN or poison\n claim (%a umin_seq %b) == (%a umin %b)"
VACUOUS = "forall %x : iN\n assume %x <u 0\n claim %x == 1"
UNSUPPORTED = "forall %x : iN\n claim %x + undef == %x"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def results(*arguments):
    return json.loads(run("check", "--format", "json", "--jobs", 1, *arguments).stdout)["results"]


@pytest.fixture
def rules(tmp_path):
    def write(**bodies):
        path = tmp_path / "rules.scev"
        path.write_text("".join(f"rule {name}\n {body}\n" for name, body in bodies.items()))
        return path

    return write


@pytest.mark.parametrize(
    ("bodies", "options", "status"),
    [
        ([TRUE], [], 0),
        ([FALSE], [], 1),
        ([VACUOUS], [], 1),
        ([f"expect refuted\n {FALSE}", f"expect vacuous\n {VACUOUS}"], [], 0),
        ([f"expect refuted\n {TRUE}"], [], 1),
        ([f"expect refuted\n {POISON_ONLY}"], ["--accept", "poison-only"], 1),
        ([POISON_ONLY], [], 3),
        ([UNSUPPORTED], [], 3),
        ([POISON_ONLY], ["--accept", "unknown,poison-only"], 0),
        ([POISON_ONLY, UNSUPPORTED], ["--accept", "poison-only"], 3),
        ([POISON_ONLY, FALSE], [], 1),
        ([HARD], ["--timeout", "0.1"], 3),
        ([HARD], ["--timeout", "0.1", "--accept", "unknown"], 0),
        ([FALSE, "claim"], [], 2),
        ([FALSE], ["--width", "1,4"], 0),
        ([FALSE], ["--width", "4,8"], 1),
        ([TRUE], ["--filter", "other"], 2),
        ([f"where N > 8\n {TRUE}"], ["--width", "8"], 2),
    ],
)
def test_exit_status(rules, bodies, options, status):
    path = rules(**{f"r{i}": body for i, body in enumerate(bodies)})
    assert run("check", path, "--jobs", 1, *options).exit_code == status


@pytest.mark.parametrize(
    "option",
    [
        *("--width=0", "--width=8,x", "--width=99999", "--jobs=0", "--timeout=0", "--timeout=nan"),
        *("--accept=refuted", "--format=yaml"),
    ],
)
def test_bad_option_is_named(rules, option):
    outcome = run("check", rules(r=TRUE), option)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert option.split("=")[0] in outcome.stderr


def test_stride_127_reads_on_one_screen(cli, tmp_path):
    outcome = cli("check", "--filter", "stride-127", cwd=tmp_path)
    lines = [" ".join(line.split()) for line in outcome.stdout.splitlines()]
    assert (outcome.returncode, outcome.stderr) == (0, "")
    assert lines[0] == "stride-127: refuted at i8, as expected"
    assert {"really 2", "k %iv %iv.next %stay", "2 254 poison false leaves to %exit"} <= set(lines)
    assert any(line.startswith("says 0, because (126 + %n) = ") for line in lines)
    assert len(lines) < 24
    assert list(tmp_path.iterdir()) == []


def test_json_document(rules):
    wide = f"forall %n : i64\n claim %n != {2**64 - 2}"
    path = rules(right=TRUE, wrong=wide)
    document = json.loads(run("check", path, "--format", "json", "--jobs", 1).stdout)
    assert (document["schema"], document["summary"]) == (1, {"proved": 1, "refuted": 1})
    assert {"scevsmt", "z3"} <= set(document["versions"])
    right, wrong = document["results"]
    assert {"subject", "method", "seconds", "reason"} <= set(right)
    keys = ("file", "unit", "kind", "claim", "verdict", "expected", "widths", "counterexample")
    expected = [str(path), "right", "relation", "%x + %x == 2 * %x", "proved", "proved", "all", None]
    assert [right[key] for key in keys] == expected
    assert (wrong["verdict"], wrong["widths"]) == ("refuted", [64])
    assert wrong["counterexample"]["inputs"] == {"%n": str(2**64 - 2)}
    assert wrong["counterexample"]["replay"] == "stepped"


def test_width_limits_what_is_claimed(rules):
    found = results(rules(right=TRUE, wrong=FALSE), "--width", "8,64")
    assert [(each["verdict"], each["widths"]) for each in found] == [("proved", [8, 64]), ("refuted", [8])]


def test_filter_takes_names_and_wildcards(rules):
    path = rules(one=TRUE, one_more=TRUE, two=TRUE, three=TRUE)
    found = results(path, "--filter", "one", "--filter", "t?o*")
    assert [each["unit"] for each in found] == ["one", "two"]


def test_workers_change_no_result(cli, rules):
    path = rules(a=FALSE, b=TRUE, c=POISON_ONLY, d=VACUOUS)
    assert cli("check", path, "--jobs", 2).stdout == run("check", path, "--jobs", 1).stdout


def test_time_limit_is_for_each_claim(rules):
    hard, easy = results(rules(hard=HARD, easy=TRUE), "--timeout", 0.5)
    assert (hard["verdict"], easy["verdict"]) == ("unknown", "proved")
    assert "time limit" in hard["reason"]


def test_saved_counterexample_replays_until_its_input_is_changed(rules, tmp_path):
    folder = tmp_path / "new" / "folder"
    run("check", rules(right=TRUE, wrong=FALSE), "--save", folder, "--jobs", 1)
    (saved,) = folder.iterdir()
    outcome = run("replay", saved)
    assert outcome.exit_code == 1
    assert "wrong: refuted at i5" in outcome.stdout
    document = json.loads(saved.read_text())
    document["witness"]["inputs"]["%x"] = "3"
    saved.write_text(json.dumps(document))
    outcome = run("replay", saved)
    assert outcome.exit_code == 0
    assert "the claim holds in this run" in outcome.stdout


def test_save_keeps_other_files_and_stays_in_its_folder(rules, tmp_path):
    folder = tmp_path / "saved"
    folder.mkdir()
    (folder / "wrong.json").write_text("mine")
    run("check", rules(**{"wrong": FALSE, "../up": FALSE}), "--save", folder, "--jobs", 1)
    assert (folder / "wrong.json").read_text() == "mine"
    assert sorted(path.name for path in folder.iterdir()) == ["up.json", "wrong-2.json", "wrong.json"]


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', '{"format": 99}', "rule r"])
def test_replay_names_a_file_that_is_no_counterexample(tmp_path, text):
    path = tmp_path / "other.json"
    path.write_text(text)
    outcome = run("replay", path)
    assert outcome.exit_code == 2
    assert outcome.stderr.startswith(str(path))


def test_progress_goes_to_a_terminal_and_stays_out_of_the_report(rules):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "scevsmt", "check", rules(a=TRUE, b=TRUE), "--jobs=1", "--format=json"]
    environment = {"TERM": "xterm", "PYTHONPATH": str(Path(__file__).parent.parent)}
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=environment) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
        os.close(ours)
        assert json.load(process.stdout)["summary"] == {"proved": 2}
    assert b"Deciding" in shown
    assert b"100%" in shown


BAD_FILES = {
    "empty": (b"", "empty"),
    "binary": (b"\x7fELF\x02\x01\x00\x00", "not UTF-8 text"),
    "latin": (b"rule r\n about caf\xe9\n", "not UTF-8 text"),
    "misspelt": (b"rule r\n forall %x : iN\n asume %x != 0\n claim %x == %x\n", "`assume`"),
    "ill-typed": (b"rule r\n forall %x : i8\n forall %y : i16\n claim %x == %y\n", "i16"),
}


def test_bad_files_are_named_and_the_rest_are_checked(cli, rules, tmp_path):
    rules(right=TRUE, wrong=FALSE)
    for name, (content, _) in BAD_FILES.items():
        (tmp_path / f"{name}.scev").write_bytes(content)
    outcome = cli("check", ".", "missing.scev", cwd=tmp_path)
    assert outcome.returncode == 2
    assert "right: proved" in outcome.stdout
    assert "wrong: refuted" in outcome.stdout
    assert "Traceback" not in outcome.stderr
    messages = {line.split(".scev")[0]: line for line in outcome.stderr.splitlines() if "error:" in line}
    for name, (_, cause) in (BAD_FILES | {"missing": (None, "No such file")}).items():
        assert cause in messages[name].partition("error:")[2]
