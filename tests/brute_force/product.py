"""The ways in which the trials ask scevsmt. Each gives the kind and the verdict of every claim of a rule."""

import signal
from contextlib import contextmanager
from unittest.mock import patch

import scevsmt
from scevsmt.jobs.workers import unit_of_work
from scevsmt.prove import cuts
from scevsmt.prove.decide import Effort, decide
from scevsmt.prove.setting import Setting, cases_for
from scevsmt.refine.decide import Refinement
from scevsmt.refine.version import Version
from scevsmt.rules.outline import outline
from scevsmt.rules.rule import read_rule
from scevsmt.scev.width_cases import WidthCase
from scevsmt.solve.ladder import Solver
from scevsmt.source import split_lines

PROOF_FIRST, SEARCH_FIRST = (Effort.CHEAP_PROOFS, Effort.SAMPLE), (Effort.SAMPLE, Effort.CHEAP_PROOFS)
PROOF_ALONE = (Effort.CHEAP_PROOFS,)
SECONDS = 0.12


@contextmanager
def cpu_limit(solver, seconds):
    """The solver's own limit is on the wall clock, which a busy machine would use up."""
    solver.session.deadline = float("inf")
    previous = signal.signal(signal.SIGPROF, lambda *_: setattr(solver.session, "deadline", 0))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def _verdict(result):
    return f"error: {result.reason}" if "internal error" in (result.reason or "") else str(result.verdict)


def verdicts_by_check(text):
    report = scevsmt.check_text(text, options=scevsmt.Options(jobs=1))
    if report.errors:
        raise report.errors[0]
    return [(result.kind, _verdict(result)) for result in report.results]


def verdicts_by_efforts(text, orders, is_cut=False):
    """Each claim gets the efforts of its order, until one decides it. In `check`, a witness that is found
    first would hide a wrong proof, and a proof a wrong witness. With `is_cut`, chains of instructions are
    cut as in an audit, but however short they are."""
    found = []
    with unit_of_work():
        rule = read_rule(outline(text, "trial")[0])
        cases = cases_for(rule.problem, [claim.statement for claim in rule.claims], None)
        setting = Setting(rule.problem, Solver(), cases)
        if is_cut:
            with patch.object(cuts, "MAX_DEPTH", 0):
                setting.obligations(cases[0]).run.cuts = cuts.cuts_of(rule.problem.function, ())
        for claim, order in zip(rule.claims, orders, strict=True):
            for effort in order:
                with cpu_limit(setting.solver, SECONDS):
                    verdict = _verdict(decide(setting, claim.statement, effort))
                if verdict != "unknown":
                    break
            found.append((claim.kind, verdict))
    return found


def verdict_on_change(before, after):
    """The proof by induction is tried first."""
    with unit_of_work():
        old, new = (Version.read(split_lines(text, "trial"), "@f") for text in (before, after))
        solver = Solver()
        refinement = Refinement(old, new, solver, lambda problem: Setting(problem, solver, [WidthCase()]))
        with cpu_limit(solver, 4 * SECONDS):
            return _verdict(refinement.decide())
