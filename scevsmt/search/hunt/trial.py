"""From a suspicion to a refuted claim: the interpreter runs the witness, and says which claim fails."""

import math
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from ...interpret.accelerate import Accelerator
from ...interpret.machine import Machine, run
from ...interpret.replay import replay
from ...ir.module import Module
from ...ir.reader import read_function
from ...jobs.outcome import result_of
from ...jobs.sources import title_of
from ...llvm.claims import ClaimReader, Printed
from ...llvm.extract import extract_function
from ...llvm.modules import canonical_text, module_of
from ...llvm.printer import Entry
from ...prove.decide import Decision, Effort, decide
from ...prove.search import NARROW_RUN
from ...prove.setting import Setting
from ...results import Counterexample, Result, Verdict, Witness
from ...scev.claims import Problem
from ...scev.expr import Expr
from ...scev.printing import show
from ...scev.width_cases import WidthCase
from ...semantics.probes import probes_of
from ...semantics.state import Unsupported
from ...solve.ladder import Solver
from ...solve.session import OutOfTime
from ...source import InputError
from .causes import ACCESSES, COUNTS, cause_of
from .target import FILE

# Errors spread from counts to flags, and from both to the rest, so the first to fail is the likeliest root.
ROOTS_FIRST = ("exit-count", *COUNTS, "trip-multiple", "flag", "value", "range", "exit-value", *ACCESSES)


class Trial:
    """The printed claims about the one function in `ir`, to be tried on given witnesses."""

    def __init__(
        self, ir: str, entries: dict[str, list[Entry]], timeout: float, is_trusted: bool = False
    ) -> None:
        module = module_of(canonical_text(ir, FILE, is_trusted=is_trusted), FILE)
        (self._name,) = module.bodies
        self._lines = extract_function(module, self._name)
        self.function = read_function(Module(self._lines), self._name, is_verified=True)
        self.claims = ClaimReader(self.function, entries.get(self._name, [])).read()
        self._setting = Setting(Problem(self.function), Solver(), [WidthCase()])
        self._setting.solver.session.deadline = time.monotonic() + timeout

    def _failure(self, statement: Expr, witness: Witness) -> tuple[Machine, Counterexample] | None:
        setting = self._setting
        program = setting.program(WidthCase(), probes_of(statement, setting.scopes))
        machine = run(program, witness, NARROW_RUN, skip=Accelerator(setting.solver))
        failure = machine.failure
        if failure is None or failure.weak:
            return None
        if not (machine.ending and machine.ending.is_valid):
            if machine.calls == failure.calls:
                return None
            witness = replace(witness, stop=failure.calls)
        outcome = replay(program, witness, setting.solver)
        return (machine, outcome[1]) if isinstance(outcome, tuple) and outcome[0] is Verdict.REFUTED else None

    def _refuted(self, claim: Printed, witness: Witness) -> tuple[str, Result] | None:
        """Under every reading, as an audit demands."""
        statement, *others = claim.readings + claim.unlikely
        failure = self._failure(statement, witness)
        if failure is None or not all(self._failure(each, witness) for each in others):
            return None
        machine, found = failure
        title, stated = title_of(self._name), claim.claim(statement)
        rule = [f"rule {title}", *[line.text for line in self._lines], f"claim {show(statement, typed=True)}"]
        found = replace(found, source="\n  ".join(rule))
        decision = Decision(Verdict.REFUTED, "evaluation", counterexample=found)
        result = result_of(FILE, title, stated, decision, 0.0, self._setting)
        cause = cause_of(claim, self.claims, machine, found.witness)
        return cause, replace(result, printed=claim.line.text.strip())

    def first_refuted(self, attempts: Iterable[tuple[Printed, Witness]]) -> tuple[str, Result] | None:
        """The cause, and the result, of the first claim that its witness refutes."""
        for claim, witness in attempts:
            with suppress(InputError, Unsupported, OutOfTime):
                if found := self._refuted(claim, witness):
                    return found
        return None

    def refuted_by(self, witness: Witness) -> tuple[str, Result] | None:
        return self.first_refuted((claim, witness) for claim in roots_first(self.claims))

    def searched(self, effort: Effort, turns: float = math.inf) -> tuple[str, Result] | None:
        """Look for a witness against the counts or the accesses, as an audit would."""
        self._setting.solver.session.turns_left = turns
        for claim in roots_first(self.claims):
            with suppress(InputError):
                if claim.kind in (*COUNTS, *ACCESSES):
                    found = decide(self._setting, claim.readings[0], effort).counterexample
                    if found and (refuted := self.first_refuted([(claim, found.witness)])):
                        return refuted
        return None


def roots_first(claims: list[Printed]) -> list[Printed]:
    testable = [claim for claim in claims if claim.readings and claim.kind in ROOTS_FIRST]
    distinct: dict[object, Printed] = {}
    for claim in sorted(testable, key=lambda claim: (ROOTS_FIRST.index(claim.kind), len(claim.text))):
        distinct.setdefault(claim.readings, claim)
    return list(distinct.values())
