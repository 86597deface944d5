"""`--smtlib` and `--cross-check`: the queries are standard, and each result says what it rests on."""

import json
import time

import pytest
import z3
from conftest import ROOT

import scevsmt
from scevsmt import Options, Verdict
from scevsmt.jobs import cross_check, evidence
from scevsmt.prove.setting import cases_for
from scevsmt.rules.outline import outline
from scevsmt.rules.rule import read_rule
from scevsmt.semantics.probes import probes_of
from scevsmt.solve.ladder import NORMAL
from scevsmt.solve.session import Session, Status
from scevsmt.solve.smtlib import logic_of

COUNT = """
rule count
  forall %n, %s : iN
  loop %L
    exit %done unless {%s,+,1}<%L> <u %n
  claim count(%L) == ((%n umax %s) - %s)
"""
COMMUTES = "rule commutes\n forall %a, %b : iN\n claim (%a + %b) == (%b + %a)\n"
FALSE = "rule grows\n expect refuted\n forall %a, %b : i64\n claim (%a + %b) >=u %a\n"
VACUOUS = """
rule vacuous
  expect vacuous
  forall %a, %b, %c : i64
  assume (%a + %b) <u %a and (%a + %c) >=u %a and %b <=u %c
  claim %a == %b
"""
LONG_WITNESS = """
rule long
  expect refuted
  forall %n : i64
  loop %L
    exit %done unless {0,+,1}<%L> <u %n
  claim count(%L) <=u 1000000000000
"""


def named(name):
    return COUNT.replace("rule count", f"rule {name}")


def checked(text, **options):
    return scevsmt.check_text(text, options=Options(**{"jobs": 1, **options}))


def z3_answer(path):
    context = z3.Context()
    return z3.Z3_eval_smtlib2_string(context.ref(), path.read_text()).strip()


def files_of(report):
    return {query.file for result in report.results for query in result.evidence.queries}


@pytest.fixture
def cvc5():
    return pytest.importorskip("cvc5")


def test_nothing_is_kept_unless_asked():
    assert [result.evidence for result in checked(COUNT).results] == [None]


def test_each_query_stands_alone(tmp_path):
    report = checked(COUNT + VACUOUS + LONG_WITNESS, smtlib=tmp_path)
    assert report.exit_status() == 0
    assert {path.name for path in tmp_path.iterdir()} == files_of(report) | {"index.txt"}
    for path in tmp_path.glob("*.smt2"):
        assert "\n(set-info :status unsat)\n" in path.read_text()
        assert z3_answer(path) == "unsat"
    count, vacuous, long = (result.evidence for result in report.results)
    assert "; Claim: count(%L) == ((%n umax %s) - %s)\n" in count.queries[0].script
    assert "no run meets the assumptions" in vacuous.queries[0].script
    assert long.rests_on[-1] == "witness"


def test_verdicts_with_no_query_say_so(tmp_path):
    narrow = "rule narrow\n forall %a : i2\n claim ((%a * %a) & 2) == 0\n"
    report = checked(COMMUTES + FALSE + narrow, smtlib=tmp_path)
    assert [result.evidence.rests_on for result in report.results[:2]] == [("normalising",), ("witness",)]
    method = {"exhaustive": "enumeration", "normalise": "normalising"}[report.results[2].method]
    assert report.results[2].evidence.rests_on == (method,)
    assert [path.name for path in tmp_path.iterdir()] == ["index.txt"]
    assert "rests on normalising, which has no query" in (tmp_path / "index.txt").read_text()


def test_a_cached_answer_keeps_its_queries():
    rule = read_rule(outline(COUNT, "")[0])
    setting = evidence.new_setting(rule.problem, cases_for(rule.problem, [], [64]), keeps_evidence=True)
    probes = probes_of(rule.claims[0].statement, setting.scopes)
    for _ in range(2):
        setting.obligations(setting.cases[0]).prove(probes, NORMAL)
    first, second = setting.proofs
    assert first.queries == second.queries != []


def test_a_claim_that_uses_a_lemma_says_so(tmp_path):
    first, second = checked(COUNT + "  claim count(%L) <=u %n\n", smtlib=tmp_path).results
    assert "earlier claims" not in first.evidence.rests_on
    assert "earlier claims" in second.evidence.rests_on


def test_names_stay_text_and_stay_inside(tmp_path):
    names = ["../../up", "../..\\up", "UP", "a\x1b[31m|<script>", "x)(assert"]
    folder = tmp_path / "a" / "b"
    report = checked("".join(named(name) for name in names), smtlib=folder)
    assert len(report.results) == len(names) and report.exit_status() == 0
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {folder}
    assert len(files_of(report)) == sum(len(result.evidence.queries) for result in report.results)
    for path in folder.glob("*.smt2"):
        assert "\x1b" not in path.read_text() and z3_answer(path) == "unsat"


def test_a_second_run_writes_over_nothing(tmp_path):
    (tmp_path / "index.txt").write_text("mine")
    checked(COUNT, smtlib=tmp_path)
    before = {path: path.read_text() for path in tmp_path.iterdir()}
    checked(COUNT, smtlib=tmp_path)
    assert set(tmp_path.iterdir()) == set(before)
    checked(COUNT.replace("%s", "%t"), smtlib=tmp_path)
    assert all(path.read_text() == text for path, text in before.items())
    assert (tmp_path / "index.txt").read_text() == "mine"


def test_a_folder_that_cannot_be_made_stops_the_work(tmp_path):
    (tmp_path / "file").write_text("")
    report = checked(COUNT, smtlib=tmp_path / "file" / "queries")
    assert (report.exit_status(), report.results) == (2, [])
    assert "cannot make this folder" in str(report.errors[0])


def test_workers_give_the_same_files(tmp_path, cli):
    rules = tmp_path / "rules.scev"
    rules.write_text(COUNT + named("shift"))
    listed = []
    for jobs in ("1", "2"):
        run = cli("check", rules, "--jobs", jobs, "--smtlib", tmp_path / jobs, "--format", "json")
        results = json.loads(run.stdout)["results"]
        listed.append([query["file"] for each in results for query in each["evidence"]["queries"]])
        assert all((tmp_path / jobs / name).is_file() for name in listed[-1])
    assert listed[0] == listed[1] != []


@pytest.mark.parametrize(
    ("commands", "logic"),
    [
        ("(declare-const a Int)(assert (< (* (- 2) a) (* 3 a)))", "QF_LIA"),
        ("(declare-const a Int)(assert (< (* a a) 0))", "QF_NIA"),
        ("(declare-const a (_ BitVec 4))(assert (= a a))", "QF_BV"),
    ],
)
def test_logic(commands, logic):
    assert logic_of(commands) == logic


def test_cvc5_confirms_a_part_of_the_catalogue(cvc5):
    files = [scevsmt.catalogue() / f"{name}.scev" for name in ("ceiling-division", "multiples", "min-max")]
    report = scevsmt.check(files, options=Options(jobs=1, cross_check=True))
    assert report.errors == [] and "cvc5" in report.versions
    assert {query.cvc5 for result in report.results for query in result.evidence.queries} == {"unsat"}
    for result in report.results:
        assert result.evidence.rests_on and "unrecorded" not in result.evidence.rests_on


def test_a_disagreement_is_an_error(cvc5, monkeypatch):
    """A solver that calls everything `unsat` proves a false rule, until cvc5 sees its queries."""
    send = Session.send
    lie = Status.UNSAT.value
    monkeypatch.setattr(Session, "send", lambda self, text: send(self, text) and lie)
    rule = "rule false\n forall %a, %b : i64\n claim (%a + %b) != 123456789 or %a != 987654321\n"
    assert checked(rule).results[0].verdict is Verdict.PROVED
    report = checked(rule, cross_check=True)
    assert report.exit_status() == 2
    assert "THE SOLVERS DISAGREE" in str(report.errors[0])
    assert report.results[0].verdict is Verdict.UNKNOWN


def test_a_query_that_cvc5_cannot_read_is_an_error(cvc5, monkeypatch):
    monkeypatch.setattr(evidence, "script_of", lambda *_: "(set-logic QF_LIA)(assert missing)(check-sat)")
    report = checked(COUNT, cross_check=True)
    assert report.exit_status() == 2 and "cvc5 cannot read" in str(report.errors[0])


def hang(task):
    time.sleep(1000)


def test_a_hanging_cvc5_is_stopped(cvc5, monkeypatch):
    monkeypatch.setattr(cross_check, "ask_cvc5", hang)
    monkeypatch.setattr(cross_check, "GRACE_SECONDS", 0.1)
    monkeypatch.setattr(cross_check, "MAX_SECONDS", 0.1)
    report = checked(named("shift"), cross_check=True)
    assert report.exit_status() == 0
    assert {query.cvc5 for query in report.results[0].evidence.queries} == {"unknown"}
    assert report.notes[-1].startswith("cvc5 confirms 0 of")


def test_a_missing_cvc5_is_named(monkeypatch):
    monkeypatch.setattr(evidence, "find_spec", lambda name: None)
    report = checked(COUNT, cross_check=True)
    assert report.exit_status() == 2 and "`cvc5` extra" in str(report.errors[0])


def test_an_audit_has_evidence_for_each_proof(tmp_path):
    log = tmp_path / "log"
    count = "((%n - (1 umin %n)) /u 100) + (1 umin %n)"
    log.write_text(f"Classifying expressions for: @f\nLoop %loop: backedge-taken count is ({count})\n")
    ir = tmp_path / "f.ll"
    ir.write_text((ROOT / "examples" / "stride.ll").read_text().replace("i8", "i64"))
    report = scevsmt.audit(ir, claims=log, options=Options(jobs=1, smtlib=tmp_path))
    assert report.exit_status() == 0
    assert all("unrecorded" not in result.evidence.rests_on for result in report.results)
    assert {z3_answer(tmp_path / name) for name in files_of(report)} == {"unsat"}
