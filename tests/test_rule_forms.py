"""One rule for several predicates, operators or signs."""

import pickle

import pytest

import scevsmt
from scevsmt.rules.outline import outline


def forms(text):
    return {rule.name: [line.text.strip() for line in rule.lines] for rule in outline(text, "test.scev")}


def verdicts(text):
    report = scevsmt.check_text(text)
    assert not report.errors
    return {result.unit: str(result.verdict) for result in report.results}


def test_signless_words_take_each_sign_and_names_keep_their_spelling():
    assert forms("""rule r
      about the min < the max; really
      for unsigned, signed
      where M > N
      claim (ext iN (%min min MAX) to iM) < {MIN,+,%a.max}<nowrap><%L>""")["r.signed"] == [
        "about the min < the max; really",
        "where M > N",
        "claim (sext iN (%min smin SMAX) to iM) <s {SMIN,+,%a.max}<nsw><%L>",
    ]


def test_variables_tuples_labels_and_conditional_lines():
    assert forms("""rule r
      for ($p, $step) in (<, 1), down: (>, select(%a == 0, -1, -2))
      for unsigned
      if down: assume %a != 0
      claim {0,+,$step}<%L> $p %a""") == {
        "r.lt.unsigned": ["claim {0,+,1}<%L> <u %a"],
        "r.down.unsigned": ["assume %a != 0", "claim {0,+,select(%a == 0, -1, -2)}<%L> >u %a"],
    }


def test_each_form_gets_its_own_verdict():
    found = verdicts("rule r\n for $p in predicates\n forall %a : iN\n claim %a $p %a")
    assert len(found) == 10
    assert [name for name in found if found[name] == "proved"] == ["r.eq", "r.ule", "r.uge", "r.sle", "r.sge"]


def test_forms_reach_into_ir():
    assert verdicts("""rule r
      for $p in <, >
      for unsigned, signed
      define iN @f(iN %a, iN %b) {
      max:
        br label %if
      if:
        %c = icmp $p iN %a, %b
        %s = select i1 %c, iN %a, iN %b
        %m = call iN @llvm.min.iN(iN %a, iN %b)
        ret iN %s
      }
      claim %s == %m""") == {
        "r.lt.unsigned": "proved",
        "r.lt.signed": "proved",
        "r.gt.unsigned": "refuted",
        "r.gt.signed": "refuted",
    }


def test_a_caret_points_into_the_line_as_written():
    line = " if signed: claim (%a min MAX) $long <= %oops"
    text = f"rule r\n for signed\n for $long in x: + 1 + 2\n forall %a : iN\n{line}"
    (error,) = scevsmt.check_text(text).errors
    assert (error.line, error.text, error.column) == (5, line, line.index("%oops") + 1)
    assert "(in r.signed.x)" in error.cause


def test_forms_can_be_sent_to_workers():
    rules = outline("rule r\n for unsigned, signed\n claim 0 <= MAX", "test.scev")
    assert pickle.loads(pickle.dumps(rules)) == rules


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("for", "expected `unsigned, signed`, or a variable"),
        ("for $p", "expected `in`"),
        ("for $p in", "expected a value"),
        ("for $p in (1", "expected a closing bracket"),
        ("for $p in <u, <u", "needs a label of its own"),
        ("for $p in ../x: 1", "needs a label of its own"),
        ("for ($p, $q) in (1)", "expected `,`"),
        ("for $p in 1\n for $p in 2", "$p is already defined"),
        ("for signed\n for unsigned", "already gives this rule its signs"),
        ("for signed\n if unsigned: assume 0 == 0", "expected `signed`"),
        ("for signed\n if signed:", "expected a line of the rule"),
        ("for $p in 1\n assume $q == 0", "gives $q a value"),
        ("expect refuted here", "found `refuted here`"),
        ("define void @f() {\n br label %nowhere\n}", "%nowhere"),
        ("if signed: assume 0 == 0", "has no `for` line"),
        ("for signed\n claim 0 == 0\nrule r.signed", "already a rule named r.signed"),
        ("\n".join(f"for $p{i} in predicates" for i in range(4)), "limit of 1000 forms"),
    ],
)
def test_mistakes_are_named(lines, cause):
    (error,) = scevsmt.check_text(f"rule r\n {lines}\n claim 0 == 0").errors
    assert cause in error.cause


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("samesign(%a, %b) iff (%a <s 0 iff %b <s 0)", "proved"),
        ("samesign(%a, %b)", "refuted"),
        ("abs(%a) >=s 0 or %a == SMIN", "proved"),
        ("abs(%a) >=s 0", "refuted"),
        ("umin(%a, %b, 1) == (%a umin %b umin 1)", "proved"),
        ("smax(%a, %b) == umax(%a, %b)", "refuted"),
        ("i64 vscale != 0", "proved"),
        ("i64 vscale == 1", "refuted"),
        ("binomial(iteration(%L), 2) == {iN 0,+,0,+,1}<%L>", "proved"),
        ("binomial(i8 30, 3) == 220", "proved"),
        ("binomial(%a, 2) == (%a * (%a - 1)) /u 2", "refuted"),
    ],
)
def test_functions(claim, verdict):
    assert verdicts(f"rule r\n forall %a, %b : iN\n claim {claim}") == {"r": verdict}
