"""From a suspicion to a refuted claim: the interpreter runs the witness, and says which claim fails."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from ...interpret.machine import Machine, run
from ...interpret.replay import replay
from ...ir.module import Module
from ...jobs.function_audit import FunctionAudit
from ...jobs.sources import Unit, title_of
from ...llvm.claims import Printed
from ...llvm.extract import extract_function
from ...llvm.modules import canonical_text, module_of
from ...llvm.opt import Opt, OptFailed
from ...llvm.printer import Entry
from ...prove.decide import Decision
from ...prove.search import NARROW_RUN
from ...results import KINDS, OPT_FAILURES, Counterexample, Result, Trace, Verdict, Witness
from ...scev.width_cases import WidthCase
from ...semantics.probes import probes_of
from ...semantics.state import Unsupported
from ...solve.session import OutOfTime
from ...source import InputError, split_lines
from .causes import cause_of
from .target import FILE, Target

# Errors spread from counts to flags, and from both to the rest, so the first to fail is the likeliest root.
ROOTS_FIRST = (*KINDS[: KINDS.index("value")], "flag", "value", "range", "exit-value")


@dataclass(frozen=True)
class Hit:
    """A false claim about the one function in `ir`, or a failure of `opt` on it."""

    index: int
    ir: str
    cause: str
    result: Result
    is_reduced: bool = False

    @property
    def witness(self) -> Witness:
        assert self.result.counterexample is not None
        return self.result.counterexample.witness


class Trial(FunctionAudit):
    """An audit that proves nothing, and tries only the witnesses that it is given."""

    def __init__(self, module: Module, name: str, entries: list[Entry], timeout: float) -> None:
        super().__init__(Unit(FILE, name, extract_function(module, name), entries, lines={}), timeout)
        self._setting.solver.session.deadline = time.monotonic() + timeout

    def _refutes(self, claim: Printed, witness: Witness) -> Machine | None:
        """Under every reading, as an audit demands."""
        setting, machine = self._setting, None
        for statement in claim.readings + claim.unlikely:
            program = setting.program(WidthCase(), probes_of(statement, setting.scopes))
            machine, used = run(program, witness, NARROW_RUN), witness
            failure = machine.failure
            if failure is None or failure.weak:
                return None
            if not (machine.ending and machine.ending.is_valid):
                if machine.calls == failure.calls:
                    return None
                used = replace(witness, stop=failure.calls)
            outcome = replay(program, used, setting.solver)
            if not isinstance(outcome, tuple) or outcome[0] is not Verdict.REFUTED:
                return None
            self._decisions[statement] = Decision(Verdict.REFUTED, "evaluation", counterexample=outcome[1])
        return machine

    def first_refuted(self, attempts: Iterable[tuple[Printed, Witness]]) -> tuple[str, Result] | None:
        """The cause, and the result, of the first claim that its witness refutes."""
        for claim, witness in attempts:
            with suppress(InputError, Unsupported, OutOfTime):
                if machine := self._refutes(claim, witness):
                    result = self._result(claim, "")
                    assert result.counterexample is not None
                    return cause_of(claim, self._printed, machine, result.counterexample.witness), result
        return None

    def refuted_by(self, witness: Witness) -> tuple[str, Result] | None:
        return self.first_refuted((claim, witness) for claim in roots_first(self._printed))


def roots_first(claims: list[Printed]) -> list[Printed]:
    testable = [claim for claim in claims if claim.readings and claim.kind in ROOTS_FIRST]
    distinct: dict[object, Printed] = {}
    for claim in sorted(testable, key=lambda claim: (ROOTS_FIRST.index(claim.kind), len(claim.text))):
        distinct.setdefault(claim.readings, claim)
    return list(distinct.values())


def _refuted(target: Target, opt: Opt, ir: str, witness: Witness) -> tuple[str, Result] | None:
    module = module_of(canonical_text(ir, FILE), FILE)
    (name,) = module.bodies
    entries = target.entries(ir, opt).get(name, [])
    return Trial(module, name, entries, target.timeout).refuted_by(witness)


def failure_hit(index: int, ir: str, name: str, error: OptFailed) -> Hit | None:
    """Nothing if `opt` merely rejected the function."""
    kind = "hang" if " did not finish " in error.cause else "crash" if " crashed" in error.cause else None
    if kind is None:
        return None
    found = Counterexample(Witness(), "an answer", error.cause, "", kind, "stepped", Trace())
    result = Result(
        FILE, 0, title_of(name), kind, name, "opt ends normally", Verdict.UNKNOWN, reason=error.cause
    )
    assertion = re.search(r"(Assertion|LLVM ERROR|UNREACHABLE)[^;]*|SIG\w+$", error.cause)
    cause = f"{kind} of opt" + (f": {assertion[0]}" if assertion else "")
    return Hit(index, ir, cause, replace(result, counterexample=found))


def base_is_right(target: Target, hit: Hit) -> bool:
    """Whether the base ends normally, and claims nothing that the hit's witness refutes."""
    if target.base is None:
        return True
    try:
        if hit.result.kind in OPT_FAILURES:
            target.entries(hit.ir, target.base)
            return True
        return _refuted(target, target.base, hit.ir, hit.witness) is None
    except OptFailed:
        return False


def retried(target: Target, index: int, ir: str, witness: Witness) -> Hit | None:
    """Ask `opt` afresh about a function that is known to fail on this witness."""
    try:
        found = _refuted(target, target.opt, ir, witness)
        hit = Hit(index, ir, *found) if found else None
    except OptFailed as error:
        hit = failure_hit(index, ir, next(iter(Module(split_lines(ir, FILE)).bodies)), error)
    return hit if hit and base_is_right(target, hit) else None
