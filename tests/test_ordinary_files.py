"""Files as other editors and systems save them give the results of a clean file, in every command."""

import json
import os
import re
from functools import cache

import pytest
from conftest import ROOT

import scevsmt

HERE = scevsmt.Options(jobs=1)
CASE = ROOT / "tests/cases/bugs/count-lt-rounding-overflow"
IR, LOG = (CASE / "input.ll").read_text(), (CASE / "wrong.txt").read_text()
RUN = "; RUN: opt -mtriple x86_64 -passes 'print<scalar-evolution>' %s 2>&1 \\\n; RUN:   | FileCheck %s\n"
FILES = {
    "in.ll": IR,
    "log.txt": LOG,
    "checks.ll": RUN + IR + "".join(f"; CHECK: {line}\n" for line in LOG.splitlines()),
    "in.scev": (ROOT / "examples/count.scev").read_text() + f"rule defined\n{IR}  claim count(%loop) == 0\n",
    "saved.json": (ROOT / "tests/formats/1-stride-127.json").read_text(),
}


def in_ir_and_rules(change):
    return lambda name, text: change(text) if name.endswith((".ll", ".scev")) else text


RESAVED = {
    "byte-order-mark": lambda _, text: f"\ufeff{text}",
    "crlf": lambda _, text: text.replace("\n", "\r\n"),
    "cr": lambda _, text: text.replace("\n", "\r"),
    "tabs": lambda _, text: re.sub(r"(?m)^ +", lambda spaces: "\t" * len(spaces[0]), text),
    "tabs-between-words": in_ir_and_rules(
        lambda text: re.sub(r"(?m)^[^;\n]*", lambda code: code[0].replace(" ", "\t"), text)
    ),
    "trailing-spaces": lambda _, text: text.replace("\n", " \t \n"),
    "no-last-line-end": lambda _, text: text.rstrip(),
    "comments": in_ir_and_rules(lambda text: text.replace(":\n", ': ; größer 循环 "\u2028 }\n') + "; ✅\n"),
    "log-from-a-browser": lambda name, text: text.replace(" ", "\xa0") if name == "log.txt" else text,
    "log-in-colour": lambda name, text: text.replace("Loop", "\x1b[1mLoop") if name == "log.txt" else text,
}


def write_files(folder, resave=lambda _, text: text):
    folder.mkdir(exist_ok=True)
    for name, text in FILES.items():
        (folder / name).write_bytes(resave(name, text).encode())
    return folder


def gist(report):
    assert report.results and not report.errors
    return [(each.unit, each.line, each.kind, each.claim, each.verdict) for each in report.results]


@cache
def outputs(folder):
    explained = scevsmt.explain(folder / "in.scev", options=scevsmt.Options("count-up", jobs=1))
    return {
        "check": gist(scevsmt.check(folder / "in.scev", options=HERE)),
        "explain": [(each.text, each.need) for each in explained.explanations[0].conditions],
        "claims": gist(scevsmt.audit(folder / "in.ll", claims=folder / "log.txt", options=HERE)),
        "checks": gist(scevsmt.audit(folder / "checks.ll", checks=True, options=HERE)),
        "replay": gist(scevsmt.replay(folder / "saved.json")),
        "loops": scevsmt.render_loops(scevsmt.loops(folder / "in.ll")),
        "strip-debug": scevsmt.strip_debug(folder / "in.ll"),
        "expand": scevsmt.expand_expression(folder / "in.ll", "{1,+,2}<%loop>", at="%loop").ir,
    }


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("clean"))


@pytest.mark.parametrize("way", RESAVED)
def test_resaved_files_give_the_same_results(way, clean, tmp_path):
    assert outputs(write_files(tmp_path, RESAVED[way])) == outputs(clean)


def test_opt_is_given_a_clean_module(llvm_tool, clean, tmp_path):
    write_files(tmp_path, lambda _, text: "\ufeff" + text.replace("\n", "\r"))
    audits = [
        scevsmt.audit(each / "in.ll", opt=llvm_tool("opt", 22), options=HERE) for each in (clean, tmp_path)
    ]
    assert gist(audits[0]) == gist(audits[1])


def test_a_header_may_span_lines(clean, tmp_path):
    write_files(tmp_path, lambda name, text: text.replace(" @", "\n@", 1) if name == "in.ll" else text)
    reports = [
        scevsmt.audit(each / "in.ll", claims=each / "log.txt", options=HERE) for each in (clean, tmp_path)
    ]
    assert reports[0].summary() == reports[1].summary()


def test_suffixes_in_a_folder_may_be_capitals(tmp_path):
    (tmp_path / "RULES.SCEV").write_text(FILES["in.scev"])
    assert scevsmt.check(tmp_path, options=HERE).summary() == {"proved": 1, "refuted": 1}


def test_an_invisible_character_is_named(tmp_path):
    (tmp_path / "in.ll").write_text(IR.replace("phi ", "phi\xa0"))
    with pytest.raises(scevsmt.InputError, match=r"U\+00A0 here, a no-break space"):
        scevsmt.loops(tmp_path / "in.ll")


@pytest.mark.parametrize(
    "command",
    [
        "check --save {out} -- {}/in.scev",
        "explain --filter count-up -- {}/in.scev",
        "audit --save {out} --claims={}/log.txt -- {}/in.ll",
        "replay -- {}/saved.json",
        "expand --at %loop -- {}/in.ll 1",
    ],
    ids=lambda command: command.split()[0],
)
def test_odd_paths(command, cli, tmp_path):
    name = "-a b [1]*$(x)'\"é循\n" + os.fsdecode(b"\xff")
    try:
        write_files(tmp_path / name)
    except OSError:
        pytest.skip("this file system refuses such names")
    first, *rest = [word.format(name, out=f"./{name}/out") for word in command.split()]
    for format in ("text", "json"):
        done = cli(first, f"--format={format}", *rest, cwd=tmp_path, env={"LC_ALL": "C"})
        assert (done.returncode in (0, 1), done.stderr) == (True, "")
    assert json.loads(done.stdout)["results"][0]["file"].startswith(name)
    if "--save" in command:
        assert scevsmt.replay(tmp_path / name / "out").results[0].counterexample
