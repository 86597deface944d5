"""Ask `opt` about a draft, and find a claim of its that is false."""

import math
import time
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import product

from ..interpret.replay import replay
from ..ir.module import Module
from ..ir.reader import read_function
from ..jobs.access_lemmas import learn_accesses
from ..jobs.function_audit import FunctionAudit
from ..jobs.sources import Unit
from ..jobs.workers import unit_of_work
from ..llvm.claims import ClaimReader, Printed
from ..llvm.extract import extract_function
from ..llvm.modules import canonical_text, module_of
from ..llvm.opt import Opt
from ..llvm.printer import Entry, LoopEntry, ValueEntry
from ..llvm.printers import SCALAR_EVOLUTION, Printer
from ..prove.decide import Effort, decide
from ..prove.setting import Setting
from ..results import KINDS, Result, Verdict, Witness
from ..scev.claims import Problem
from ..scev.expr import Expr
from ..scev.width_cases import WidthCase
from ..semantics.probes import probes_of
from ..semantics.state import Unsupported
from ..solve.ladder import Solver
from ..solve.session import OutOfTime
from ..source import InputError
from .reduce_draft import Draft

# A claim that is not refuted quickly is passed over: another will do.
QUICK_TURNS = 2500
# Below this many instructions, the claim may move to another subject.
SMALL_FUNCTION = 30
COUNTS = KINDS[: KINDS.index("value")]


@dataclass(frozen=True)
class Finding:
    kind: str
    subject: str
    verdict: Verdict
    witness: Witness


@dataclass(frozen=True)
class Oracle:
    opt: Opt
    arguments: Sequence[str]
    timeout: float
    file: str
    kinds: Sequence[str] = KINDS
    printer: Printer = SCALAR_EVOLUTION

    def unit(self, draft: Draft) -> tuple[Unit, str]:
        """The function with what `opt` prints about it, and the module as `opt` spells it."""
        output, log = self.printer.ask(self.opt, draft.text, self.arguments, self.timeout, self.file)
        # An old loop-access printer is a loop pass, before which `opt` puts loops in their simple form.
        text = draft.text if self.printer is SCALAR_EVOLUTION else output.module
        module = module_of(canonical_text(text, self.file), self.file)
        entries = log.functions.get(draft.name, [])
        return Unit(self.file, draft.name, extract_function(module, draft.name), entries), output.module

    def claims(self, draft: Draft) -> tuple[Setting, list[Printed]]:
        return self.claims_of(self.unit(draft)[0])

    @staticmethod
    def claims_of(unit: Unit) -> tuple[Setting, list[Printed]]:
        function = read_function(Module(unit.ir), unit.name)
        setting = Setting(Problem(function), Solver(), [WidthCase()])
        claims = ClaimReader(function, unit.entries).read()
        learn_accesses(claims, setting)
        return setting, claims

    def first_failure(self, drafts: list[Draft], deadline: float) -> tuple[Draft, Finding] | None:
        return strongest(_failures(self, drafts, self.kinds, deadline))

    def still_fails(self, draft: Draft, old: Finding) -> Finding | None:
        may_move = draft.size <= SMALL_FUNCTION
        if not may_move and old.subject not in (*draft.blocks, *draft.function.definitions):
            return None
        setting, claims = self.claims(draft)
        claims = [
            each for each in claims if each.kind == old.kind and (may_move or each.subject == old.subject)
        ]
        for claim in sorted(claims, key=lambda each: each.subject != old.subject):
            found = failure_of(setting, claim, self.timeout, old.witness, turns=QUICK_TURNS)
            if found is not None and found.verdict in (old.verdict, Verdict.REFUTED):
                return found
        return None

    def audit(self, draft: Draft, found: Finding) -> tuple[str, list[Result]]:
        unit, text = self.unit(draft)
        if draft.size > SMALL_FUNCTION and self.printer is SCALAR_EVOLUTION:
            unit.entries = [each for each in unit.entries if _subject_of(each) == found.subject]
        return text, FunctionAudit(unit, self.timeout).run().results


def _subject_of(entry: Entry) -> str | None:
    if isinstance(entry, ValueEntry):
        return entry.instruction
    return entry.loop if isinstance(entry, LoopEntry) else None


def failure_of(
    setting: Setting,
    claim: Printed,
    seconds: float,
    hint: Witness | None = None,
    effort: Effort = Effort.FULL,
    turns: float = math.inf,
) -> Finding | None:
    """The claim's failure under every reading, as an audit needs. `hint` is a witness to try first."""
    found = []
    for statement in claim.readings + claim.unlikely:
        setting.solver.session.deadline = time.monotonic() + seconds
        setting.solver.session.turns_left = turns
        outcome = None
        with suppress(InputError, Unsupported, OutOfTime):
            if hint is not None:
                program = setting.program(WidthCase(), probes_of(statement, setting.scopes))
                outcome = replay(program, hint, setting.solver)
            if not isinstance(outcome, tuple) or outcome[0] is not Verdict.REFUTED:
                decision = decide(setting, statement, effort)
                outcome = (decision.verdict, decision.counterexample) if decision.counterexample else None
        if not isinstance(outcome, tuple):
            return None
        found.append(Finding(claim.kind, claim.subject, outcome[0], outcome[1].witness))
    return max(found, key=lambda each: each.verdict is Verdict.POISON_ONLY, default=None)


def _is_cheaply_proved(setting: Setting, claim: Printed, seconds: float) -> bool:
    setting.solver.session.deadline = time.monotonic() + seconds
    with suppress(InputError):
        return decide(setting, claim.readings[0], Effort.CHEAP_PROOFS).verdict is Verdict.PROVED
    return False


def _failures(
    oracle: Oracle, drafts: list[Draft], kinds: Sequence[str], deadline: float
) -> Generator[tuple[Draft, Finding | None], None, None]:
    """The cheap ways first, in every function from the smallest up. Counts and flags lead, since other
    errors follow from them. Most claims are true, and a cheap proof is the quickest way past those."""
    leading = [kind for kind in (*COUNTS, "flag") if kind in kinds]
    others = [kind for kind in kinds if kind not in leading]
    units: dict[str, Unit] = {}
    proved: set[tuple[str, tuple[Expr, ...]]] = set()
    stages = ((leading, Effort.SEARCH), (others, Effort.SEARCH), (leading + others, Effort.FULL))
    for (wanted, effort), draft in product(stages, sorted(drafts, key=lambda each: each.size)):
        if not wanted or time.monotonic() > deadline:
            continue
        with unit_of_work():
            if draft.name not in units:
                units[draft.name] = oracle.unit(draft)[0]
            setting, printed = oracle.claims_of(units[draft.name])
            claims = {each.readings: each for kind in wanted for each in printed if each.kind == kind}
            for readings, claim in claims.items():
                left = min(oracle.timeout, deadline - time.monotonic())
                if not readings or left <= 0 or (draft.name, readings) in proved:
                    continue
                if _is_cheaply_proved(setting, claim, left):
                    proved.add((draft.name, readings))
                else:
                    yield draft, failure_of(setting, claim, left, effort=effort)


def strongest(failures: Generator[tuple[Draft, Finding | None], None, None]) -> tuple[Draft, Finding] | None:
    """A refuted claim, or else one that fails through poison."""
    weak = None
    with closing(failures):
        for draft, found in failures:
            if found is not None and found.verdict is Verdict.REFUTED:
                return draft, found
            if found is not None and weak is None:
                weak = draft, found
    return weak
