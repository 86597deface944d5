"""The prover and the interpreter against brute force that steps the control-flow graph."""

import os
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from random import Random

from brute_force.runs import TooManyRuns
from brute_force.trials import sample, trials

import scevsmt
from scevsmt.jobs.check import read_outlines
from scevsmt.jobs.workers import unit_of_work
from scevsmt.prove.obligations import EVERYTHING, INDUCTION, LOOK_AHEAD
from scevsmt.prove.setting import Setting, cases_for
from scevsmt.rules.outline import outline
from scevsmt.rules.rule import read_rule
from scevsmt.scev.scope import Point
from scevsmt.semantics.probes import probes_of
from scevsmt.semantics.state import Unsupported
from scevsmt.solve.ladder import NORMAL, Solver
from scevsmt.solve.session import Status
from scevsmt.terms.term import all_of, eq

EFFORT = int(os.environ.get("SCEVSMT_TEST_EFFORT", "1"))
MUTATIONS = [
    *[("<u", "<=u"), ("<=u", "<u"), ("<s", "<u"), (">s", ">=s"), (">=u", ">u"), ("!=", "<u")],
    *[("umin", "umax"), ("umax", "smax"), ("smax", "smin"), ("zext", "sext"), ("sext", "zext")],
    *[("<nuw>", "<nsw>"), ("<nsw>", "<nuw>"), ("<nuw>", "<nw>"), (" mustprogress", "")],
    *[(" + ", " - "), (" - ", " + "), (" /u ", " urem "), ("(1 ", "(2 "), (" 1)", " 0)"), (" and ", " or ")],
]


def test_verdicts_on_random_functions_agree_with_brute_force():
    found = [trial for seed in range(12 * EFFORT) for trial in trials(seed, timeout=2)]
    assert [f"{trial.fault}: {trial.claim}\n{trial.rule}" for trial in found if trial.fault] == []
    verdicts = Counter(trial.verdict for trial in found)
    assert min(verdicts["proved"], verdicts["refuted"]) > len(found) / 3


def _is_in_state(frame, values, loops):
    """That the prover's terms have the values of a real run."""
    facts = []
    for name, value in values.items():
        if name in loops:
            facts.append(eq(frame.iteration(name), value))
        else:
            term = frame.value(name)
            facts.append(term.poison if value is None else ~term.poison & eq(term.bits, value))
    return all_of(facts)


def test_terms_and_premises_allow_every_valid_run():
    answers = Counter()
    # Every third seed gives a `loop` block, whose values have no names to compare by.
    for seed in [seed for seed in range(36 * EFFORT) if seed % 3 != 2]:
        try:
            function, width, text, steps, _ = sample(seed)
        except TooManyRuns:
            continue
        # Later iteration numbers are folded onto earlier ones by the brute force.
        steps = [s for s in steps if all(s.values.get(loop, 0) < 2 << width for loop in function.loops)]
        with unit_of_work():
            rule = read_rule(outline(f"rule random\n{text}\n  claim %a == %a", "random")[0])
            setting = Setting(rule.problem, Solver(), cases_for(rule.problem, [], [width]))
            obligations = setting.obligations(setting.cases[0])
            for step in Random(seed).sample(steps, min(3, len(steps))):
                point = Point(step.block, step.done)
                goal = _is_in_state(obligations.frame_at(point), step.values, function.loops)
                for scope in (INDUCTION, LOOK_AHEAD, EVERYTHING):
                    answer = obligations.decide(obligations.formula(point, goal, scope, ()), NORMAL)
                    assert answer.status is not Status.UNSAT, f"seed {seed}, i{width}, {step}\n{text}"
                    answers[answer.status] += 1
    assert answers[Status.SAT] > answers.total() / 2


def _mutant(text, random):
    """The rule with one token changed, or one assumption dropped."""
    lines = list(text.lines)
    index = random.choice(
        [i for i, line in enumerate(lines) if not re.match(r"\s*(about|source)", line.text)]
    )
    line = lines[index].text
    changes = [line.replace(old, new, 1) for old, new in MUTATIONS if old in line]
    changes += [None] * line.lstrip().startswith("assume")
    if not changes:
        return None
    change = random.choice(changes)
    lines[index : index + 1] = [] if change is None else [replace(lines[index], text=change)]
    return replace(text, lines=type(text.lines)(lines))


def _mutants(random):
    texts = read_outlines(None, scevsmt.Report())
    texts = [text for text in texts if not any(line.text.split()[0] == "expect" for line in text.lines)]
    while True:
        if mutant := _mutant(random.choice(texts), random):
            try:
                yield "\n".join(line.text for line in mutant.lines), read_rule(mutant)
            except scevsmt.InputError:
                continue


def _failing_case(rule, statement):
    """The widest of a few narrow cases in which the interpreter sees the claim fail."""
    for case in reversed(cases_for(rule.problem, [statement], [1, 2, 3])):
        setting = Setting(rule.problem, Solver(), [case])
        search = setting.search(case, probes_of(statement, setting.scopes))
        if search.input_count() <= 600 and not search.exhaust() and search.best is not None:
            return case
    return None


def test_no_false_mutant_of_a_catalogue_rule_is_proved():
    false_mutants = 0
    for text, rule in islice(_mutants(Random(0)), 50 * EFFORT):
        statement = rule.claims[0].statement
        if rule.claims[0].kind in ("disposition", "expandable"):
            continue
        with unit_of_work():
            try:
                failing = _failing_case(rule, statement)
            except Unsupported:
                continue
            if failing is None:
                continue
            false_mutants += 1
            # The proof is asked for directly: through `check`, a witness could hide a wrong proof.
            every_width = cases_for(rule.problem, [statement], None)
            around = [case for case in every_width if case.parameters and failing in case.samples()]
            setting = Setting(rule.problem, Solver(), [failing, *around])
            for case in setting.cases:
                attempt = setting.obligations(case).prove(probes_of(statement, setting.scopes), NORMAL)
                assert attempt.method is None, f"proved for {case}, and false at {failing.widths}:\n{text}"
    assert false_mutants >= 15
