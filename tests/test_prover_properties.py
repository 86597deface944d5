"""The prover and the interpreter against brute force that steps the control-flow graph."""

import os
from collections import Counter
from random import Random

from brute_force import catalogue, changes
from brute_force.runs import TooManyRuns
from brute_force.trials import sample, trials

from scevsmt.jobs.workers import unit_of_work
from scevsmt.prove.plan import EVERYTHING, INDUCTION, LOOK_AHEAD, OWN_EXITS
from scevsmt.prove.setting import Setting, cases_for
from scevsmt.rules.outline import outline
from scevsmt.rules.rule import read_rule
from scevsmt.scev.scope import Point
from scevsmt.solve.ladder import NORMAL, Solver
from scevsmt.solve.session import Status
from scevsmt.terms.term import all_of, eq

EFFORT = int(os.environ.get("SCEVSMT_TEST_EFFORT", "1"))


def assert_no_faults(found):
    assert [f"{trial.fault}: {trial.claim}\n{trial.text}" for trial in found if trial.fault] == []


def test_verdicts_on_random_functions_agree_with_brute_force():
    found = [trial for seed in range(5, 5 + 7 * EFFORT) for trial in trials(seed)]
    assert_no_faults(found)
    verdicts = Counter(trial.verdict for trial in found)
    assert min(verdicts["proved"], verdicts["refuted"]) > len(found) / 5
    assert {name for trial in found for name in trial.features} == {
        "nested loops",
        "calls",
        "memory",
        "poison",
    }


def test_no_false_mutant_of_a_catalogue_rule_is_proved():
    found = [trial for seed in range(60 * EFFORT) for trial in catalogue.trials(seed)]
    assert_no_faults(found)
    assert sum(not trial.is_true for trial in found) >= 15


def test_no_wrong_edit_of_indvars_is_proved_and_no_harmless_one_refuted(llvm_tool):
    opt = llvm_tool("opt", 22)
    found = [trial for seed in range(100, 100 + 5 * EFFORT) for trial in changes.trials(seed, opt)]
    assert_no_faults(found)
    verdicts = Counter(trial.verdict for trial in found)
    assert min(verdicts["proved"], verdicts["refuted"]) >= 5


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


def _point_of(step, generated, read):
    """One generated instruction may be several, and the entry block starts with the arguments."""
    done = generated.blocks[step.block].instructions[: step.done]
    prologue = read.prologue_size if step.block == read.entry else 0
    return Point(step.block, prologue + sum(len(each.lines("")) for each in done))


def test_terms_and_premises_allow_every_valid_run():
    answers = Counter()
    # Every sixth seed gives a `loop` block, whose values have no names to compare by.
    for seed in [seed for seed in range(24 * EFFORT) if seed % 6 != 5]:
        try:
            found = sample(seed)
        except TooManyRuns:
            continue
        function, width, text, steps = (
            found.function,
            found.width,
            found.at_own_width(found.text),
            found.steps,
        )
        # Later iteration numbers are folded onto earlier ones by the brute force.
        steps = [s for s in steps if all(s.values.get(loop, 0) < 2 << width for loop in function.loops)]
        with unit_of_work():
            rule = read_rule(outline(f"rule random\n{text}\n  claim %a == %a", "random")[0])
            setting = Setting(rule.problem, Solver(), cases_for(rule.problem, [], [width]))
            obligations = setting.obligations(setting.cases[0])
            for step in Random(seed).sample(steps, min(3, len(steps))):
                point = _point_of(step, function, rule.problem.function)
                goal = _is_in_state(obligations.frame_at(point), step.values, function.loops)
                for scope in (INDUCTION, OWN_EXITS, LOOK_AHEAD, EVERYTHING):
                    answer = obligations.decide(obligations.formula(point, goal, scope, ()), NORMAL)
                    assert answer.status is not Status.UNSAT, f"seed {seed}, i{width}, {step}\n{text}"
                    answers[answer.status] += 1
    assert answers[Status.SAT] > answers.total() / 2
