"""Mutate the catalogue's rules, and label each by running every input at narrow widths.

Unlike the other trials, these are labelled by scevsmt's own interpreter. They try the prover and the solver.
"""

import re
from dataclasses import replace
from functools import cache
from random import Random

import scevsmt
from scevsmt.jobs.check import read_outlines
from scevsmt.jobs.workers import unit_of_work
from scevsmt.prove.decide import Effort, decide
from scevsmt.prove.setting import Setting, cases_for
from scevsmt.rules.rule import read_rule
from scevsmt.semantics.probes import probes_of
from scevsmt.semantics.state import Unsupported
from scevsmt.solve.ladder import Solver
from scevsmt.solve.session import OutOfTime

from .product import SECONDS, cpu_limit
from .trials import Trial

MAX_INPUTS = 600
SWAPS = [
    *[("<u", "<=u"), ("<s", "<=s"), (">u", ">=u"), (">s", ">=s"), ("<s", "<u"), ("<=s", "<=u"), (">s", ">u")],
    *[("!=", "<u"), ("==", "<=u"), ("umin", "umax"), ("umax", "smax"), ("smax", "smin"), ("zext", "sext")],
    *[("<nuw>", "<nsw>"), ("<nuw>", "<nw>"), ("<nsw>", "<nw>"), ("<nusw>", "<nssw>"), (" nuw ", " nsw ")],
    *[
        (" + ", " - "),
        (" * ", " + "),
        (" /u ", " urem "),
        (" /u ", " /s "),
        ("lshr", "ashr"),
        (" and ", " or "),
    ],
    *[("umin_seq", "umin"), ("UMAX", "SMAX"), ("SMAX", "SMIN"), (" when ", " unless "), ("implies", "iff")],
]
REMOVALS = ["<nuw>", "<nsw>", " nuw", " nsw", " mustprogress", " willreturn", " noundef", "not "]


def _changes(line, random):
    """Each way to change one token."""
    pairs = [*SWAPS, *[pair[::-1] for pair in SWAPS], *[(old, "") for old in REMOVALS]]
    edits = [(found, new) for old, new in pairs for found in re.finditer(re.escape(old), line)]
    for found in re.finditer(r"(?<![\w%.!])-?\d+\b", line):
        edits += [(found, str(int(found[0]) + step)) for step in (1, -1)]
    names = list(re.finditer(r"%[\w.]+", line))
    edits += [(found, random.choice(names)[0]) for found in names]
    return [line[: found.start()] + new + line[found.end() :] for found, new in edits if new != found[0]]


def _mutate(text, random):
    """The rule with one token changed, or one assumption dropped."""
    lines = [line for line in text.lines if not re.match(r"\s*(about|source|expect)\b", line.text)]
    options = [
        (i, [replace(line, text=new)]) for i, line in enumerate(lines) for new in _changes(line.text, random)
    ]
    options += [(i, []) for i, line in enumerate(lines) if line.text.split()[0] == "assume"] * 3
    index, change = random.choice(options or [(0, lines[:1])])
    lines[index : index + 1] = change
    return replace(text, lines=type(text.lines)(lines))


@cache
def _true_rules():
    texts = read_outlines(None, scevsmt.Report())
    return [text for text in texts if not any(line.text.split()[0] == "expect" for line in text.lines)]


def _failing_case(rule, statement):
    """The widest of a few narrow cases in which a run fails the claim, or else whether any was run."""
    was_run = False
    for case in reversed(cases_for(rule.problem, [statement], [1, 2, 3, 4])):
        setting = Setting(rule.problem, Solver(), [case])
        search = setting.search(case, probes_of(statement, setting.scopes))
        if search.input_count() <= MAX_INPUTS:
            with cpu_limit(setting.solver, 4 * SECONDS):
                search.exhaust()
            if search.best is not None:
                return case
            was_run = True
    return was_run


def _verdict(rule, statement, cases):
    setting = Setting(rule.problem, Solver(), cases)
    with cpu_limit(setting.solver, 2 * SECONDS):
        return str(decide(setting, statement, Effort.CHEAP_PROOFS).verdict)


def trials(seed):
    """A mutant is put to the prover alone, since a witness would hide a wrong proof. It counts as true
    if no narrow run fails it."""
    random = Random(seed)
    mutant = _mutate(random.choice(_true_rules()), random)
    text = "\n".join([f"rule {mutant.name}", *[line.text for line in mutant.lines], ""])
    with unit_of_work():
        try:
            rule = read_rule(mutant)
            claim = random.choice(rule.claims)
            failing = claim.kind != "disposition" and _failing_case(rule, claim.statement)
        except (scevsmt.InputError, Unsupported, OutOfTime):
            return []
        if failing is False:
            return []
        cases = cases_for(rule.problem, [claim.statement], None)
        if failing is True:
            verdict = _verdict(rule, claim.statement, cases)
        else:
            around = [case for case in cases if case.parameters and failing in case.samples()]
            verdicts = [_verdict(rule, claim.statement, [case]) for case in (failing, *around)]
            verdict = "proved" if "proved" in verdicts else verdicts[0]
    fault = "a false claim was proved" if verdict == "proved" and failing is not True else None
    return [Trial(text, claim.text, claim.kind, failing is True, verdict, fault, "proof of a mutated rule")]
