"""Input past a limit gets exit status 2, with its file and the limit. Input just within one works."""

import os
import resource

import oversized
import pytest
from oversized import EXPRESSIONS_PAST, MODULES_PAST, MODULES_WITHIN, RULES_PAST, RULES_WITHIN

import scevsmt
from scevsmt.source import MAX_FILE_BYTES

HERE = scevsmt.Options(jobs=1)
# LLVM upgrades an old intrinsic without looking at its arguments first.
CRASHES_LLVM = oversized.module(
    "declare void @llvm.x86.sse2.pmulu.dq()", "call void @llvm.x86.sse2.pmulu.dq()"
)
INVALID_WITH_DEBUG_INFO = oversized.module(
    '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}', "%k = add i8 %k, 1"
)


@pytest.fixture
def written(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def assert_names_the_limit(errors, path):
    (error,) = errors
    assert error.file == str(path)
    assert "limit of" in error.cause
    assert len(str(error)) < 1000


@pytest.mark.parametrize("name", RULES_PAST)
def test_rule_past_a_limit(name, written):
    path = written("past.scev", RULES_PAST[name]())
    assert_names_the_limit(scevsmt.check(path, options=HERE).errors, path)


@pytest.mark.parametrize("name", RULES_WITHIN)
def test_rule_within_the_limits(name):
    report = scevsmt.check_text(RULES_WITHIN[name](), options=HERE)
    assert (report.errors, list(report.summary())) == ([], ["proved"])


@pytest.mark.parametrize("name", MODULES_PAST)
def test_module_past_a_limit(name, written):
    path = written("past.ll", MODULES_PAST[name]())
    with pytest.raises(scevsmt.InputError) as caught:
        scevsmt.loops(path)
    assert_names_the_limit([caught.value], path)


@pytest.mark.parametrize("name", MODULES_WITHIN)
def test_module_within_the_limits(name, written):
    path = written("within.ll", MODULES_WITHIN[name]())
    claims = written("log.txt", oversized.log("{1,+,1}<%loop>"))
    assert scevsmt.audit(path, claims=claims, options=HERE).summary() == {"proved": 1}
    assert [loop.header for loop in scevsmt.loops(path)[0].loops] == ["%loop"]
    assert "define void @f" in scevsmt.strip_debug(path)


@pytest.mark.parametrize("name", EXPRESSIONS_PAST)
def test_claim_or_expression_past_a_limit(name, written):
    text, plain = EXPRESSIONS_PAST[name](), written("plain.ll", oversized.module())
    claims = written("log.txt", oversized.log(text))
    assert_names_the_limit(scevsmt.audit(plain, claims=claims, options=HERE).errors, claims)
    checked = written("checked.ll", oversized.with_checks(text))
    assert_names_the_limit(scevsmt.audit(checked, checks=True, options=HERE).errors, checked)
    with pytest.raises(scevsmt.InputError) as caught:
        scevsmt.expand_expression(plain, text, at="%loop")
    assert_names_the_limit([caught.value], "<expression>")


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


@pytest.mark.parametrize(
    "command",
    ["check", "explain", "replay", "loops", "strip-debug", "audit --checks", "expand --at %b -- {} 1"],
)
def test_huge_file_is_refused_under_a_cap_on_memory(command, cli, written):
    path = written("huge", "")
    os.truncate(path, 8 * MAX_FILE_BYTES)
    words = (command if "{}" in command else f"{command} {{}}").split()
    done = cli(*[word.format(path) for word in words], preexec_fn=cap_memory)
    assert (done.returncode, done.stderr) == (2, f"{path}: error: larger than the limit of 256 MiB\n")


def test_file_with_no_end_is_refused(cli):
    done = cli("loops", "/dev/zero", preexec_fn=cap_memory)
    assert (done.returncode, done.stderr) == (2, "/dev/zero: error: larger than the limit of 256 MiB\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [(CRASHES_LLVM, "crashes LLVM's parser"), (INVALID_WITH_DEBUG_INFO, "reference their own value")],
    ids=["crash", "abort"],
)
def test_ir_that_would_end_the_process_is_an_input_error(text, cause, written):
    path, claims = written("bad.ll", text), written("log.txt", oversized.log("%next"))
    for read in (
        scevsmt.loops,
        scevsmt.strip_debug,
        lambda path: scevsmt.expand_expression(path, "%n", at="%loop"),
    ):
        with pytest.raises(scevsmt.InputError, match=cause) as caught:
            read(path)
        assert caught.value.file == str(path)
    for source in ({"checks": True}, {"claims": claims}):
        assert cause in scevsmt.audit(path, **source, options=HERE).errors[0].cause


@pytest.mark.parametrize("command", ["audit", "reduce", "hunt"])
def test_commands_that_run_opt_refuse_ir_that_crashes_it(command, cli, llvm_tool, written):
    path = written("bad.ll", CRASHES_LLVM)
    done = cli(command, path, "--opt", llvm_tool("opt", 22))
    assert done.returncode == 2
    assert done.stderr.startswith(f"{path}: error: ")
    assert "crash" in done.stderr
