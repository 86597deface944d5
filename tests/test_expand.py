"""`expand`: what is refused, what is emitted, and that the proofs of the emitted code can fail."""

import json
import re
import subprocess
from random import Random

import pytest
from random_expansions import NEST, VISITS, random_arguments, random_expression, values_under_lli

from scevsmt import InputError, Options, check_text
from scevsmt.expand import emit
from scevsmt.jobs.expand import expand_expression

FUNCTION = """
@table = global [8 x i8] zeroinitializer
declare void @may_exit()
declare i8 @get()

define void @f(i8 %x, i8 %y, i8 %d, i8 noundef %n, ptr %p, ptr addrspace(3) %far) personality ptr null {
entry:
  %odd = or i8 %n, 1
  %nonzero = icmp ne i8 %d, 0
  br i1 %nonzero, label %pre, label %exit
pre:
  br label %loop
loop:
  %i = phi i8 [ 0, %pre ], [ %i.next, %loop ]
  %early = add i8 %x, 1
  %leaf = load i8, ptr %p
  %i.next = add nuw i8 %i, 1
  %stay = icmp ult i8 %i.next, %n
  br i1 %stay, label %loop, label %done
done:
  %got = invoke i8 @get() to label %exit unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  ret void
exit:
  ret void
}
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "f.ll").write_text(FUNCTION)
    return tmp_path / "f.ll"


@pytest.mark.parametrize(
    ("expression", "at", "reason", "llvm_refuses"),
    [
        ("(1 + {0,+,1}<%loop>)", "%pre", r"\{0,\+,1\}<%loop> .* preheader of its own loop", True),
        ("{0,+,1}<%loop>", "%exit", "does not dominate %exit", True),
        ("{0,+,%leaf}<%loop>", "%done", "%leaf is not known on entry to %loop", False),
        ("(1 + %leaf)", "%exit", "%leaf is defined in %loop, and does not dominate %exit", True),
        ("(1 + %leaf)", "%early", "%leaf is defined later", True),
        ("%got", "%done", "%got is defined later", False),
        ("%got", "%pad", "%got is defined in %done", False),
        ("(1 + (%x /u %d))", "%entry", "the divisor %d may be zero", True),
        ("(%x /u 0)", "%entry", "the divisor 0 may be zero", True),
        ("(%n umin_seq (%x /u %d))", "%entry", "the divisor %d may be zero", True),
        ("{0,+,(%x /u %n)}<%loop>", "%loop", "the divisor %n may be zero", True),
        ("(%x /u (1 umax %y))", "%entry", r"the divisor \(1 umax %y\) may be poison", False),
    ],
)
def test_a_refusal_names_the_part_and_the_reason(path, expression, at, reason, llvm_refuses):
    expansion = expand_expression(path, expression, at=at)
    assert (expansion.exit_status, expansion.ir) == (1, None)
    assert re.search(reason, expansion.reason)
    assert expansion.results[0].counterexample is not None or at == "%pad"
    assert (expansion.llvm_refusal is not None) == llvm_refuses


@pytest.mark.parametrize(
    ("expression", "at", "code", "llvm_refuses"),
    [
        ("(%x /u 8)", "%entry", "%expanded = lshr i8 %x, 3", False),
        ("(%x /u (1 umax %n))", "%entry", "%expanded = udiv i8 %x, %umax", False),
        ("(%x /u %odd)", "%entry", "%expanded = udiv i8 %x, %odd", False),
        ("(%x /u %d)", "%pre", "%expanded = udiv i8 %x, %d\n  br label %loop", True),
        ("(1 + %leaf)", "%i.next", "%expanded = add i8 %leaf, 1\n  %i.next", True),
        ("(%x umin_seq %y)", "%entry", "%frozen = freeze i8 %y", False),
        ("(%y umin_seq (%x /u %y))", "%entry", "@llvm.umax.i8(i8 %frozen, i8 1)", True),
        ("{%x,+,%y,+,3}<%loop>", "%done", "phi i8 [ %y, %pre ]", False),
        ("{%x,+,(%y /u %d)}<%loop>", "%done", "done:", True),
        ("{(4 + %p),+,4}<%loop>", "%loop", "%rec = phi ptr [ %pointer, %pre ]", False),
        ("(8 + %far)", "%entry", "getelementptr i8, ptr addrspace(3) %far, i64 8", False),
        ("(%p umax @table)", "%entry", "icmp ugt ptr %p, @table", False),
        ("(-1 * (ptrtoint ptr %p to i64))", "%entry", "ptrtoint ptr %p to i64", False),
        ("{0,+,1}<nuw><nsw><%loop>", "%loop", "add nuw i8 %rec, 1", False),
        ("(1 + (zext i8 %x to i9))<nuw><nsw>", "%entry", "add nuw i9 %zext, 1", False),
        ("(%x + %y)<nsw>", "%entry", "%expanded = add i8 %x, %y", False),
        ("(-1 + %d + 1)<nuw>", "%pre", "%add = add i8 %d, -1", False),
    ],
)
def test_what_is_emitted_is_proved(path, expression, at, code, llvm_refuses):
    expansion = expand_expression(path, expression, at=at)
    assert [result.verdict for result in expansion.results] == ["proved"] * len(expansion.results)
    assert code in expansion.ir and len(expansion.results) >= 2
    assert (expansion.llvm_refusal is not None) == llvm_refuses


def test_later_undefined_behaviour_excuses_a_division_unless_a_call_can_leave(tmp_path):
    text = (
        "declare void @g()\ndefine void @f(i8 %d) {\n%a = add i8 0, 0\nCALL\n%q = udiv i8 1, %d\nret void\n}"
    )
    for call, status in (("", 0), ("call void @g()", 1)):
        (tmp_path / "f.ll").write_text(text.replace("CALL", call))
        assert expand_expression(tmp_path / "f.ll", "(7 /u %d)", at="%a").exit_status == status


def test_a_missing_freeze_fails_the_proof_of_the_value(path, monkeypatch):
    monkeypatch.setattr(emit.Emitter, "_freeze", lambda _self, value, _point: value)
    expansion = expand_expression(path, "(%x umin_seq %y)", at="%entry")
    assert (expansion.results[1].verdict, expansion.ir) == ("poison-only", None)


def test_an_unguarded_lazy_division_fails_the_proof_of_no_undefined_behaviour(path, monkeypatch):
    def unguarded(editor, name, op, left, right):
        return [(copy := editor.fresh("copy"), f"add {right}, 0"), (name, f"{op} {left}, {copy}")]

    monkeypatch.setattr(emit, "harmless_division", unguarded)
    expansion = expand_expression(path, "(%n umin_seq (%x /u %n))", at="%entry")
    assert [result.verdict for result in expansion.results] == ["proved", "proved", "refuted"]
    assert expansion.ir is None


def test_an_absent_leaf_is_not_proved_where_no_run_arrives():
    rule = """rule dead
      define void @f(i8 %x) {
      entry:
        br i1 true, label %live, label %dead
      live:
        %leaf = add i8 %x, 1
        ret void
      dead:
        ret void
      }
      claim %leaf expandable at %dead"""
    (result,) = check_text(rule, options=Options(jobs=1)).results
    assert result.verdict == "unknown" and "does not dominate" in result.reason


@pytest.mark.parametrize(
    ("expression", "at", "cause"),
    [
        ("(%x + %nothing)", "%entry", "%nothing is not defined"),
        ("(%x + ", "%entry", "expected an expression"),
        ("(%x + %p)", "%entry", "expected i8 here"),
        ("(zext i8 %x to i4)", "%entry", "must widen"),
        ("(zext i8 %x to iN)", "%entry", "concrete type"),
        ("{0,+,1}<%pre>", "%loop", "not the header of a loop"),
        ("tz(%x)", "%entry", "cannot be expanded"),
        ("%x", "%lop", "did you mean %loop"),
        ("%x", "%i", "top of its block"),
    ],
)
def test_bad_requests_name_the_cause(path, expression, at, cause):
    with pytest.raises(InputError, match=cause):
        expand_expression(path, expression, at=at)


def test_the_command(cli, path):
    guarded = cli("expand", path, "--function", "f", "--at", "%pre", "(%x /u %d)")
    assert guarded.returncode == 0 and "thanks to a guard" in guarded.stdout and "define" in guarded.stdout
    poison = cli("expand", path, "--at", "entry", "(%x /u (1 umax %y))")
    assert (poison.returncode, poison.stdout) == (
        1,
        "",
    ) and "accepts this, though it is unsafe" in poison.stderr
    document = json.loads(cli("expand", path, "--at", "%entry", "-1 * %x", "--format", "json").stdout)
    assert (document["value"], document["results"][0]["kind"]) == ("%expanded", "expandable")
    assert path.read_text() == FUNCTION


def test_random_expansions_verify_and_agree_with_lli(llvm_tool, tmp_path):
    opt, lli, random = llvm_tool("opt", 22), llvm_tool("lli", 22), Random(7)
    (tmp_path / "nest.ll").write_text(NEST)
    for _ in range(30):
        (text, value), place = random_expression(random, 2), random.choice(list(VISITS))
        calls = [random_arguments(random) for _ in range(3)]
        expansion = expand_expression(tmp_path / "nest.ll", text, at=place)
        assert expansion.exit_status == 0, text
        subprocess.run([opt, "-passes=verify", "-disable-output"], input=expansion.ir, text=True, check=True)
        due = [value(call | visit) for call in calls for visit in VISITS[place]]
        assert values_under_lli(lli, expansion.ir, calls) == due, text
