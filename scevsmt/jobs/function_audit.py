"""Decide all that was printed about one function."""

import time
from dataclasses import dataclass, field, replace

from ..ir.module import Module
from ..ir.reader import read_function
from ..llvm.claims import ClaimReader, Printed
from ..llvm.compare import lost_claims, new_claims
from ..prove.cuts import cuts_of
from ..prove.decide import OUT_OF_TIME, Decision, Effort
from ..prove.obligations import SMALL_FUNCTION
from ..results import UNDECIDED, Counterexample, LostClaim, Result, Verdict
from ..scev.claims import Problem
from ..scev.expr import Expr, conjunction
from ..scev.printing import show
from ..scev.width_cases import WidthCase
from ..source import InputError
from .access_lemmas import prove_lemmas
from .causes import with_causes
from .evidence import new_setting, with_evidence
from .guarding import decide_guarded
from .outcome import own_widths
from .sources import Unit

# Proved claims are lemmas for later ones, so the most useful come first.
_ORDER = ("exact-count", "exit-count", "symbolic-max", "max-count", "predicated-count")


_COUNTS = ("count", "given")
# Claims that stay open tend to share a reason, so after this many the function's others get less effort.
# In a large function only counts get the most.
PATIENCE, SEARCHES = 2, 4


@dataclass
class Audited:
    results: list[Result] = field(default_factory=list)
    lost: list[LostClaim] = field(default_factory=list)


def _agreed(decisions: list[Decision], claim: Printed) -> Decision:
    """The one decision that stands for all the readings of a claim."""
    if len(decisions) < 2:
        return decisions[0] if decisions else Decision(Verdict.UNSUPPORTED, reason=claim.problem)
    verdicts = {decision.verdict for decision in decisions}
    if len(verdicts) == 1 or verdicts == {Verdict.REFUTED, Verdict.POISON_ONLY}:
        return max(decisions, key=lambda each: each.verdict is Verdict.POISON_ONLY)
    late = f"; {OUT_OF_TIME}" * any(OUT_OF_TIME in (each.reason or "") for each in decisions)
    return Decision(
        Verdict.UNKNOWN, reason=f"the line can be read in several ways, whose verdicts differ{late}"
    )


class FunctionAudit:
    def __init__(self, unit: Unit, timeout: float) -> None:
        self._unit, self._timeout = unit, timeout
        self._function = read_function(Module(unit.ir), unit.name, is_verified=True)
        self._setting = new_setting(Problem(self._function), [WidthCase()], unit.keeps_evidence)
        self._decisions: dict[Expr, Decision] = {}
        self._seconds: dict[Expr, float] = {}
        self._printed = self._claims = ClaimReader(self._function, unit.entries).read()
        described = {claim.subject for claim in self._printed if claim.kind == "value"}
        self._setting.obligations(WidthCase()).run.cuts = cuts_of(self._function, described)
        self._lost: list[Printed] = []
        if unit.base is not None:
            base = ClaimReader(self._function, unit.base).read()
            self._claims, self._lost = new_claims(self._printed, base), lost_claims(self._printed, base)

    def run(self) -> Audited:
        prove_lemmas(self._claims, self._setting, self._timeout)
        self._decide_all(self._claims)
        if self._open():
            # What was not asked about may be the missing lemma.
            self._decide_all([claim for claim in self._printed if claim.kind in _ORDER])
            self._prove_phis_together()
        misses = 0
        for statement in sorted(self._open(), key=lambda each: each.op not in _COUNTS):
            self._decide(statement, self._effort(statement, misses))
            misses += self._decisions[statement].verdict in UNDECIDED
        return self.report()

    def _effort(self, statement: Expr, misses: int) -> Effort:
        is_worth_most = len(self._unit.ir) <= SMALL_FUNCTION or statement.op in _COUNTS
        if misses < PATIENCE:
            return Effort.FULL if is_worth_most else Effort.SEARCH
        # A witness has to be run to its end, which no search has managed yet.
        if not self._setting.has_valid_run:
            return Effort.SAMPLE
        return Effort.SEARCH if is_worth_most or misses < SEARCHES else Effort.SAMPLE

    def _open(self) -> list[Expr]:
        return [statement for statement, each in self._decisions.items() if each.verdict is Verdict.UNKNOWN]

    def _prove_phis_together(self) -> None:
        """The ranges of phis that feed each other hold by one induction, and not one by one."""
        groups: dict[str, list[Expr]] = {}
        for statement in self._open():
            if statement.op == "in" and statement.args[0].op == "name":
                groups.setdefault(self._function.definitions[statement.args[0].data].block, []).append(
                    statement
                )
        for label, statements in groups.items():
            if label in self._function.flow.loops and len(statements) > 1:
                joint = conjunction(statements)
                self._decide(joint, Effort.CHEAP_PROOFS)
                if (decision := self._decisions.pop(joint)).verdict is Verdict.PROVED:
                    self._decisions |= dict.fromkeys(statements, decision)

    def _decide_all(self, claims: list[Printed]) -> None:
        rank = self._function.flow.rank
        definitions = self._function.definitions

        def position(claim: Printed) -> tuple[int, ...]:
            subject = definitions.get(claim.subject)
            block, index = (subject.block, subject.index) if subject else (claim.subject, -1)
            return (
                rank.get(block, 0),
                index,
                _ORDER.index(claim.kind) if claim.kind in _ORDER else 9 - (claim.kind == "flag"),
            )

        for claim in sorted(claims, key=position):
            for statement in claim.readings:
                if statement not in self._decisions:
                    self._decide(statement, Effort.CHEAP_PROOFS)

    def _decide(self, statement: Expr, effort: Effort) -> None:
        start = time.monotonic()
        try:
            self._decisions[statement] = decide_guarded(self._setting, statement, self._timeout, effort)
        except InputError as error:
            self._decisions[statement] = Decision(Verdict.UNSUPPORTED, reason=error.cause)
        self._seconds[statement] = self._seconds.get(statement, 0) + time.monotonic() - start

    def report(self, otherwise: str = "it was not reached") -> Audited:
        unit = self._unit
        results = [self._result(claim, otherwise) for claim in self._claims]
        results = with_evidence(results, [claim.readings for claim in self._claims], self._setting)
        lost = [
            LostClaim(unit.file, self._line(each), unit.title, each.kind, each.subject, each.text)
            for each in self._lost
        ]
        return Audited(with_causes(results, self._claims), lost)

    def _line(self, claim: Printed) -> int:
        lines = self._unit.lines
        return claim.line.number if lines is None else lines.get(claim.subject) or lines.get("", 0)

    def _result(self, claim: Printed, otherwise: str) -> Result:
        decisions = [
            self._decisions.get(each) or Decision(Verdict.UNKNOWN, reason=otherwise)
            for each in claim.readings
        ]
        for statement in claim.unlikely:
            if all(decision.counterexample for decision in decisions):
                if statement not in self._decisions:
                    self._decide(statement, Effort.SEARCH)
                decisions.append(self._decisions[statement])
        decision = _agreed(decisions, claim)
        found, widths = decision.counterexample, []
        for statement, each in zip(claim.readings + claim.unlikely, decisions):
            if each is decision:
                widths = own_widths(self._setting, claim.claim(statement))
                found = found and self._placed(replace(found, source=self._rule(statement)), claim)
                break
        unit = self._unit
        # Shared work is counted once.
        seconds = sum(self._seconds.pop(statement, 0) for statement in claim.readings)
        return Result(
            unit.file,
            self._line(claim),
            unit.title,
            claim.kind,
            claim.subject,
            claim.text,
            decision.verdict,
            widths=widths,
            method=decision.method,
            seconds=seconds,
            reason=decision.reason,
            counterexample=found,
            location=unit.locations.get(claim.subject),
            printed=claim.line.text.strip() if found else None,
        )

    def _placed(self, found: Counterexample, claim: Printed) -> Counterexample:
        """Say so if a flag or a range fails in a run that never computes it on this line."""
        instruction = self._function.definitions.get(claim.subject)
        block = instruction.block if instruction else claim.subject
        if claim.kind not in ("flag", "range") or block in found.blocks_run:
            return found
        note = f"The run never reaches {claim.subject}: this fails elsewhere in the expression's scope."
        return replace(found, notes=[*found.notes, note])

    def _rule(self, statement: Expr) -> str:
        """The function and the claim, as a rule."""
        name = "-".join(self._unit.title.replace(";", " ").replace('"', " ").split()) or "unnamed"
        lines = [line.text for line in self._unit.ir] + [f"claim {show(statement, typed=True)}"]
        return "\n  ".join([f"rule {name}", *lines])
