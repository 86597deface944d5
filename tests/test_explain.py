"""`explain`: needs, repairs, and that what it prints can be pasted."""

import json
from itertools import combinations

import pytest

from scevsmt import Options, Verdict, check_text
from scevsmt.report.explanation import render_explanations
from scevsmt.search.explain.job import explain

ALONE = Options(jobs=1, timeout=240)


def assert_pastes(report):
    """The text is a rule file, in which each rule gets the verdict that it states."""
    text = render_explanations(report)
    if "\nrule " in text:
        pasted = check_text(text, options=ALONE)
        assert not pasted.errors
        assert [each.verdict for each in pasted.results] == [each.expected for each in pasted.results]


@pytest.fixture
def explained(tmp_path):
    def run(text, **arguments):
        path = tmp_path / "rule.scev"
        path.write_text(text)
        report = explain(path, options=ALONE, **arguments)
        assert not report.errors
        assert_pastes(report)
        return report.explanations[0] if len(report.explanations) == 1 else report.explanations

    return run


def needs(explanation):
    return {each.text: each.need for each in explanation.conditions}


def repairs(explanation):
    return [each.conditions for each in explanation.repairs]


@pytest.mark.parametrize(
    ("name", "offered"),
    [
        ("stride-127", "`126 + %n` does not wrap"),
        ("ult-count-old-rounding", "the stride is a power of two"),
        ("stride-two-with-abnormal-exit", "no call that may not return"),
        ("stride-two-with-second-exit", "a single exit, %done"),
    ],
)
def test_known_bugs_get_their_repairs(name, offered):
    report = explain(options=Options(name, timeout=240, jobs=1))
    assert [offered] in repairs(report.explanations[0])
    assert offered in render_explanations(report)
    assert_pastes(report)


def test_repairs_are_minimal_and_may_imply_each_other(explained):
    found = explained("rule r\n forall %a, %b : iN\n claim ((%a * %b) /u %b) == %a")
    product = "`%a * %b` does not wrap"
    for divisor in ("is not zero", "is positive", "is a power of two"):
        assert [product, f"`%b` {divisor}"] in repairs(found)
    for repair in found.repairs:
        assumptions = [line for line in repair.rule.splitlines() if line.split()[0] == "assume"]
        assert len(assumptions) == len(repair.conditions)
        for line in assumptions:
            weaker = check_text(repair.rule.replace(f"{line}\n", ""), options=ALONE)
            assert weaker.results[0].counterexample is not None
    assert not any(set(one) <= set(other) for one, other in combinations(repairs(found), 2))


def test_a_repair_leaves_runs_that_test_the_claim(explained):
    contradictory = explained("rule r\n forall %a : iN\n assume %a <s 0\n claim %a == 0")
    unguarded = explained("rule r\n forall %a : iN\n claim %a == 0 implies %a == 1")
    assert repairs(contradictory) == repairs(unguarded) == []
    assert ["`%a` is not zero"] in unguarded.trivial


def test_a_repair_leaves_loops_that_repeat(explained):
    found = explained("""rule r
      forall %n : iN
      loop %L
        exit %done when %n != 0 or {0,+,1}<%L> == 1
      claim count(%L) == 0""")
    assert repairs(found) == []
    assert ["`%n` is not zero"] in found.trivial


def test_a_claimed_flag_is_not_offered_as_its_own_repair(explained):
    found = explained("rule r\n forall %a, %b : iN\n assume %a >=s 0\n claim (%a + %b)<nuw>")
    assert ["`%b` is positive"] in repairs(found)
    assert ["`%a + %b` does not wrap"] not in repairs(found)


def test_loop_properties_combine(explained):
    found = explained("""rule r
      forall %n : iN
      where N >= 2
      loop %L
        call
        exit %done when {0,+,2}<%L> == %n
      claim count(%L) == (%n /u 2)""")
    assert ["no call that may not return", "`mustprogress`"] in repairs(found)


def test_repairs_of_ir(explained):
    found = explained("""declare void @log()
    rule r
      define void @f(i4 %n, i1 %stop) {
      entry:
        br label %loop
      loop:
        %i = phi i4 [ 0, %entry ], [ %i.next, %latch ]
        br i1 %stop, label %exit, label %latch
      latch:
        call void @log()
        %i.next = add i4 %i, 2
        %stay = icmp ne i4 %i, %n
        br i1 %stay, label %loop, label %exit
      exit:
        ret void
      }
      claim count(%loop, %latch) == (%n /u 2)""")
    assert any("no call that may not return" in each for each in repairs(found))


def test_poison_only_is_repaired(explained):
    found = explained("rule r\n forall %a : iN or poison\n claim 0 == (%a * 0)")
    assert found.results[0].verdict is Verdict.POISON_ONLY
    assert ["`%a` is not poison"] in repairs(found)


def test_not_zero_does_not_rule_out_poison(explained):
    found = explained("""rule r
      define void @f(iN noundef %x, iN %y) {
      entry:
        ret void
      }
      claim (%x /u %y) expandable at %entry""")
    assert ["`%y` is not zero", "`%y` is not poison"] in repairs(found)
    assert ["`%y` is not zero"] not in repairs(found)


def test_each_conjunct_flag_and_bound_is_judged(explained):
    found = explained("""rule r
      forall %a, %b, %c : iN
      where 64 >= N >= 2
      let %sum = (%a + %b)<nuw><nsw>
      assume %c != 0 and (%sum and %b >=u 2)
      claim (%a + %b) >u %a and iN 2 != 0""")
    assert needs(found) == {
        "`64 >= N`": "redundant",
        "`N >= 2`": "needed",
        "`%c != 0`": "redundant",
        "`nuw` on `(%a + %b)`": "needed",
        "`nsw` on `(%a + %b)`": "redundant",
        "`%b >=u 2`": "needed",
    }
    assert "assume (%a + %b)<nuw> and %b >=u 2\n" in found.simplified
    needed = found.conditions[-1]
    assert needed.line == 5
    assert needed.failures[0].counterexample.witness.inputs["%b"] == 0


def test_conditions_that_are_redundant_one_at_a_time(explained):
    found = explained("rule r\n forall %a : iN\n assume pow2(%a)\n assume %a >u 0\n claim %a != 0")
    assert [each.alternatives for each in found.conditions] == [["`%a >u 0`"], ["`pow2(%a)`"]]
    assert found.dropped == ["`pow2(%a)`"]


def test_loop_properties_are_judged(explained):
    found = explained("""rule r
      forall %n : iN
      where N >= 2
      loop %L mustprogress
        exit %done when {0,+,2}<%L> == %n
      claim count(%L) == (%n /u 2)""")
    for condition in ("`mustprogress`", "no call that may not return", "a single exit"):
        assert needs(found)[condition] == "needed"
    unit = explained("""rule r
      forall %n : iN
      loop %L mustprogress
        exit %done when {0,+,1}<%L> == %n
      claim count(%L) == %n""")
    assert list(needs(unit).values()) == ["redundant"] * 3


def test_flags_and_attributes_of_ir_are_judged(explained):
    found = explained("""declare void @unused() nounwind
    declare void @log() willreturn nounwind
    rule r
      define iN @f(iN noundef %a, iN %b) mustprogress {
        %sum = add nuw nsw iN %a, %b
        call void @log()
        %quotient = udiv iN 1, %sum
        ret iN %quotient
      }
      claim (%a + %b)<nuw>""")
    assert needs(found) == {
        "`willreturn` on `@log`": "needed",
        "`nounwind` on `@log`": "needed",
        "`noundef` on `%a`": "redundant",
        "`mustprogress` on `@f`": "redundant",
        "`nuw` on `%sum`": "needed",
        "`nsw` on `%sum`": "redundant",
    }


def test_forms_and_several_claims(explained):
    unsigned, signed = explained("""rule r
      for unsigned, signed
      forall %a, %b : iN
      assume (%a + %b)<nowrap>
      claim %b >= 0 implies (%a + %b) >= %a
      claim (%a + %b) == (%b + %a)""")
    assert needs(unsigned) == {"`(%a + %b)<nuw>`": "needed", "`%b >=u 0`": "redundant"}
    assert needs(signed) == {"`(%a + %b)<nsw>`": "needed", "`%b >=s 0`": "needed"}
    assert [each.line for each in signed.conditions[0].failures] == [5]


def test_a_bound_that_a_cast_needs(explained):
    found = explained("rule r\n forall %a : iN\n where M > N\n claim (zext iN %a to iM) >=s 0")
    assert needs(found) == {"`M > N`": "structural"}


def test_what_is_found_at_some_widths_says_so(explained):
    found = explained("rule r\n forall %a : iN\n where N >= 2\n claim (%a + 2) != %a", widths=[8])
    assert needs(found) == {"`N >= 2`": "redundant"}
    assert "widths 8" in found.simplified


def test_command_line(cli, tmp_path):
    path = tmp_path / "rule.scev"
    path.write_text("rule r\n forall %a : iN\n claim (%a umax 1) == %a\nrule broken\n claim %x == 0\n")
    refuted = cli("explain", path, "--filter", "r", "--format", "json")
    assert refuted.returncode == 1
    assert json.loads(refuted.stdout)["explanations"][0]["repairs"][0]["conditions"] == ["`%a` is not zero"]
    both = cli("explain", path, "--jobs", "2")
    assert both.returncode == 2
    assert "`%a` is not zero" in both.stdout
    assert "%x is not defined" in both.stderr
    nothing = cli("explain", path, "--filter", "absent")
    assert (nothing.returncode, nothing.stdout) == (2, "")
    assert "no rule's name matches absent" in nothing.stderr
