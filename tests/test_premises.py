"""Proofs whose premises are hard to find: far away, among many, or sharing no variable with the claim."""

import pytest

import scevsmt
from scevsmt.prove.cuts import MAX_DEPTH


@pytest.fixture
def verdicts(tmp_path):
    def decide(function, *claims):
        lines = [*function.strip().splitlines(), *[f"claim {claim}" for claim in claims]]
        (tmp_path / "rule.scev").write_text("\n  ".join(["rule example", *lines]))
        report = scevsmt.check(tmp_path / "rule.scev", options=scevsmt.Options(jobs=1))
        assert not report.errors
        return [result.verdict for result in report.results]

    return decide


def stores(count, base):
    return "\n".join(
        f"%at{i} = getelementptr inbounds nuw i8, ptr {base}, i64 {i + 1}\nstore i8 0, ptr %at{i}"
        for i in range(count)
    )


def test_a_loop_that_a_phi_of_constants_ends(verdicts):
    function = """
define void @f(ptr %p) {
entry:
  br label %loop
loop:
  %done = phi i1 [ false, %entry ], [ true, %loop ]
  STORES
  br i1 %done, label %exit, label %loop
exit:
  ret void
}""".replace("STORES", stores(70, "%p"))
    assert verdicts(function, "count(%loop) == 1", "count(%loop) == 2") == ["proved", "refuted"]


def test_the_last_entry_of_a_table_too_long_to_unroll(verdicts):
    function = """
@table = constant [200 x i8] [ENTRIES]
define void @f() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr @table, i64 %i
  %item = load i8, ptr %at
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 200
  br i1 %done, label %exit, label %loop
exit:
  ret void
}""".replace("ENTRIES", ", ".join(f"i8 {i // 2 + i % 2 * 7}" for i in range(200)))
    claims = ["count(%loop) <=u 199", "count(%loop) == 199", "exit(%item) == 106", "exit(%item) == 99"]
    assert verdicts(function, *claims) == ["proved", "proved", "proved", "refuted"]


ITERATORS = """
define void @f(ptr noundef %begin, ptr noundef %end, ptr noundef %p) ATTRIBUTES {
entry:
  %empty = icmp eq ptr %begin, %end
  br i1 %empty, label %exit, label %outer
outer:
  %it = phi ptr [ %begin, %entry ], [ %next, %latch ]
  STORES
  br label %inner
inner:
  %more = load i1, ptr %p
  br i1 %more, label %inner, label %latch
latch:
  %next = getelementptr nuw i8, ptr %it, i64 24
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %outer
exit:
  ret void
}""".replace("STORES", stores(70, "%p"))
DISTANCE = "(ptrtoint ptr %end to i64) - (ptrtoint ptr %begin to i64)"


def test_a_count_that_rests_on_a_later_overflow_needs_inner_loops_that_end(verdicts):
    claim = f"count(%outer) == ({DISTANCE} - 24) /u 24"
    assert verdicts(ITERATORS.replace("ATTRIBUTES", "mustprogress"), claim) == ["proved"]
    assert verdicts(ITERATORS.replace("ATTRIBUTES", ""), claim) != ["proved"]


def test_each_of_many_facts_about_one_pointer_is_found(verdicts):
    function = f"define void @f(ptr %p) {{\nentry:\n{stores(30, '%p')}\nret void\n}}"
    claims = [f"((ptrtoint ptr %p to i64) + {offset})<nuw>" for offset in (1, 15, 30)]
    assert verdicts(function, *claims) == ["proved"] * 3


def test_claims_at_the_end_of_a_long_chain_see_through_its_cuts(tmp_path):
    links = [f"  %x{i + 1} = {('xor', 'or')[i % 2]} i32 %x{i}, %y" for i in range((MAX_DEPTH + 1) * 20 - 1)]
    head = ["define i32 @f(i32 %x0, i32 %y) {", *links, f"  %low = and i32 %x{len(links)}, 5"]
    (tmp_path / "f.ll").write_text("\n".join([*head, "  ret i32 %low", "}"]))
    log = ["Classifying expressions for: @f", head[-1], "  -->  %low U: [0,6) S: [0,5)"]
    (tmp_path / "log.txt").write_text("\n".join([*log, "Determining loop execution counts for: @f", ""]))
    report = scevsmt.audit(tmp_path / "f.ll", claims=tmp_path / "log.txt", options=scevsmt.Options(jobs=1))
    assert [result.verdict for result in report.results] == ["proved", "refuted"]
