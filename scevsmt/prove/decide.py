"""Decide one claim: prove it in every case of the widths, or find the narrowest run that fails it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from ..results import Counterexample, Verdict
from ..scev.dispositions import has_disposition
from ..scev.expr import Expr
from ..scev.width_cases import WidthCase, listed_cases
from ..semantics.expansion import is_absent
from ..semantics.probes import probes_of
from ..semantics.state import Unsupported
from ..solve.ladder import NORMAL, THOROUGH, Budget, Method
from ..solve.session import OutOfTime
from ..source import MAX_WIDTH, InputError
from .models import model_attempts
from .search import Search
from .setting import Setting

FEW_INPUTS = 5_000
MANY_INPUTS = 80_000
SAMPLED_RUNS = 100
NARROW_WIDTHS = 4
FIRST_RUNS, SECOND_RUNS = 30, 600
FIRST_SAMPLES = 8
REUSED_WITNESSES = 2
PATIENCE = 3
OUT_OF_TIME = "the time limit passed"
_COMMON_WIDTHS = (16, 32, 64, 128)


class Effort(Enum):
    CHEAP_PROOFS = "only the cheap proofs"
    SAMPLE = "a few runs, and no proof"
    SEARCH = "the cheap proofs, and a search for a failing run"
    FULL = "everything"


@dataclass
class Decision:
    """`covered` lists the cases that were proved, which matters where not all were."""

    verdict: Verdict
    method: str | None = None
    reason: str | None = None
    counterexample: Counterexample | None = None
    covered: list[WidthCase] = field(default_factory=list)


def decide(setting: Setting, statement: Expr, effort: Effort = Effort.FULL) -> Decision:
    if statement.op in ("invariant", "computable", "uniform"):
        loop = setting.scopes.loop(statement.data, statement)
        if has_disposition(statement.op, statement.args[0], loop, setting.scopes):
            return Decision(Verdict.PROVED, "structure")
        return Decision(Verdict.UNKNOWN, reason="the expression does not have that shape")
    was_late = setting.ran_out_of_time
    decision = _attempt(_Decider(setting, statement), effort)
    if was_late and decision.verdict is not Verdict.PROVED and OUT_OF_TIME not in (decision.reason or ""):
        # That claim might have been a lemma for this one, or have lent it a witness.
        decision.reason = "; ".join(filter(None, [decision.reason, f"{OUT_OF_TIME} for an earlier claim"]))
    return decision


def _attempt(decider: "_Decider", effort: Effort) -> Decision:
    try:
        return decider.decide_quickly() if effort is Effort.CHEAP_PROOFS else decider.decide(effort)
    except Unsupported as error:
        return Decision(Verdict.UNSUPPORTED, reason=str(error))
    except OutOfTime:
        return decider.conclude_late()
    except RecursionError:
        return decider.conclude("the function's values are nested too deeply")
    except InputError:
        raise
    except Exception as error:
        # A fault of ours in one claim must not cost the other claims their results.
        return Decision(Verdict.UNKNOWN, reason=f"internal error, please report it: {error!r}")


class _Decider:
    """Once a witness that needs poison is found, only a failure that needs none is still looked for."""

    def __init__(self, setting: Setting, statement: Expr) -> None:
        self._setting, self._statement = setting, statement
        self._probes = probes_of(statement, setting.scopes)
        self._proved: dict[WidthCase, Method] = {}
        self._tried: dict[WidthCase, Budget] = {}
        self._searches: dict[WidthCase, Search] = {}
        self._is_lemma = statement.op not in ("exit-value", "multiple")
        self._is_listed = not any(case.parameters for case in setting.cases)
        self._exhausted: set[WidthCase] = set()
        self._reused: set[WidthCase] = set()
        self._effort = Effort.FULL
        self._guesses: list[WidthCase] = []
        self._found: dict[Verdict, tuple[WidthCase, Counterexample, str]] = {}

    @property
    def _is_refuted(self) -> bool:
        return Verdict.REFUTED in self._found

    def _open(self) -> list[WidthCase]:
        return [] if self._is_refuted else [case for case in self._setting.cases if case not in self._proved]

    def decide(self, effort: Effort) -> Decision:
        self._effort = effort
        if effort is Effort.SAMPLE:
            for case in self._setting.cases:
                self._refute(case, NORMAL, self._attempts(case, NORMAL))
            return self._verdict()
        if self._setting.witnesses and not self._setting.problem.width_names:
            self._refute(self._setting.cases[0], NORMAL, self._reuse(self._setting.cases[0]))
        # Proofs and searches take turns, each dearer than the last.
        for runs, shallow in ((FIRST_RUNS, True), (SECOND_RUNS, False)):
            self._run_narrow_widths(runs)
            if self._is_refuted or (not self._found and self._prove_at_once(shallow)):
                self._narrow()
                return self._verdict()
        # A claim that has come this far is more often false at a few bits than true at all of them.
        for case in self._samples()[:NARROW_WIDTHS] + self._setting.cases:
            self._settle(case, NORMAL)
        for sample in self._samples()[:FIRST_SAMPLES] + self._guesses:
            self._settle(sample, NORMAL)
        for case in self._open() if effort is Effort.FULL else ():
            self._settle(case, THOROUGH)
        for case in self._open():
            members = case.members() if case.parameters else None
            if members is not None and all(self._settle(member, THOROUGH) for member in members):
                self._proved[case] = max(
                    (self._proved[member] for member in members), default=Method.NORMALISE
                )
        self._scan(self._samples() + self._guesses)
        self._narrow()
        return self._verdict()

    def _run_narrow_widths(self, runs: int) -> None:
        """Most false claims fail at a tiny width, where running inputs is quicker than any proof."""
        samples = (each for case in self._open() for each in case.samples()[:NARROW_WIDTHS])
        cases = sorted(samples, key=WidthCase.size)[: NARROW_WIDTHS if runs > FIRST_RUNS else 2]
        for case in cases if self._setting.problem.width_names else ():
            search = self._search(case)
            if case not in self._exhausted and not self._is_refuted:
                if search.input_count() * search.trip_choices() <= runs:
                    self._exhaust(case)
                elif runs > FIRST_RUNS:
                    search.sample(runs // 4, short=True)
                    search.shrink()
                self._confirm(case, "exhaustive" if case in self._exhausted else "sampling")

    def _exhaust(self, case: WidthCase) -> bool:
        self._exhausted.add(case)
        if self._search(case).exhaust():
            self._proved[case] = Method.EXHAUSTIVE
        return case in self._proved

    def _prove_at_once(self, shallow: bool) -> bool:
        """One proof often covers the narrow widths too, at which small literals wrap."""
        whole = self._setting.whole
        if whole is None:
            return all(
                case in self._proved or self._prove(case, NORMAL, shallow)
                for case in self._setting.cases[::-1]
            )
        method = self._setting.obligations(whole).prove(self._probes, NORMAL, shallow=shallow).method
        if method is not None:
            self._setting.obligations(whole).knowledge.learn(self._probes)
            self._proved |= dict.fromkeys(self._setting.cases, method)
        return method is not None

    def _confirm(self, case: WidthCase, method: str) -> None:
        search = self._search(case)
        if (search.is_refuted or not self._found) and (confirmed := search.confirmed()):
            self._found.setdefault(confirmed[0], (case, confirmed[1], method))
            self._setting.witnesses.append(confirmed[1].witness)

    def decide_quickly(self) -> Decision:
        for case in self._setting.cases:
            self._prove(case, NORMAL)
        return self._verdict()

    def _verdict(self) -> Decision:
        if not self._found and (absent := is_absent(self._statement, self._setting.scopes)):
            return Decision(Verdict.UNKNOWN, reason=f"{absent}; but no run that gets there was found")
        if self._found or self._open():
            return self.conclude("no proof was found, and no run that fails it")
        # A local proof is as quickly made again, and each lemma weighs on every later goal.
        if self._is_lemma or self._setting.problem.width_names:
            for case in self._setting.cases:
                self._setting.obligations(case).knowledge.learn(self._probes)
        return Decision(Verdict.PROVED, str(max(self._proved[case] for case in self._setting.cases)))

    def conclude_late(self) -> Decision:
        self._setting.ran_out_of_time = True
        decision = self.conclude(OUT_OF_TIME)
        if decision.verdict is Verdict.POISON_ONLY:
            decision.reason = f"{OUT_OF_TIME} while a run that needs no poison was looked for"
        elif decision.verdict is Verdict.REFUTED:
            decision.reason = f"{OUT_OF_TIME} while a narrower witness was looked for"
        elif decision.verdict is Verdict.UNSUPPORTED:
            decision.reason = f"{OUT_OF_TIME}; {decision.reason}"
        return decision

    def conclude(self, reason: str) -> Decision:
        self._setting.has_valid_run |= any(search.saw_valid_run for search in self._searches.values())
        for verdict in (Verdict.REFUTED, Verdict.POISON_ONLY):
            if verdict in self._found:
                return Decision(verdict, self._found[verdict][2], counterexample=self._found[verdict][1])
        searches = self._searches.values()
        obstacle = next(
            (each.obstacle for each in searches if each.obstacle and not each.saw_valid_run), None
        )
        if obstacle is not None:
            return Decision(
                Verdict.UNSUPPORTED, reason=f"no proof was found, and every run depends on {obstacle}"
            )
        names = [part.data for part in self._statement.walk() if part.op in ("name", "value", "exit-value")]
        sources = self._setting.problem.function.sources_of(names) if searches else ()
        if opaque := sorted(str(each.detail) for each in sources if each.op == "opaque"):
            return Decision(Verdict.UNSUPPORTED, reason=f"no proof was found, and it depends on {opaque[0]}")
        runs = sum(search.runs for search in searches)
        tried = f" in {runs} tried" if runs and reason.endswith("fails it") else ""
        return Decision(
            Verdict.UNKNOWN, reason=reason + tried, covered=sorted(self._proved, key=WidthCase.size)
        )

    def _samples(self) -> list[WidthCase]:
        return sorted(
            (each for case in self._open() if case.parameters for each in case.samples()), key=WidthCase.size
        )

    def _scan(self, samples: list[WidthCase]) -> None:
        """Width by width. After a few undecided ones in a row, only the common widths."""
        misses = 0
        for sample in samples:
            if misses < PATIENCE or sample.size()[0] in _COMMON_WIDTHS:
                misses = 0 if self._settle(sample, NORMAL) and misses < PATIENCE else misses + 1

    def _narrow(self) -> None:
        """Look below a refutation that was found by jumping ahead."""
        if not self._is_refuted or not self._setting.problem.width_names:
            return
        found = self._found.pop(Verdict.REFUTED)
        try:
            below = [
                each for case in self._open() for each in case.samples() if each.size() < found[0].size()
            ]
            below.sort(key=WidthCase.size)
            for each in [
                each for each in below if each not in self._exhausted and each.size()[0] <= NARROW_WIDTHS
            ]:
                if not self._is_refuted and self._search(each).input_count() <= FEW_INPUTS:
                    self._exhaust(each)
                    self._confirm(each, "exhaustive")
            self._scan([each for each in below if each not in self._exhausted])
            found = self._found.pop(Verdict.REFUTED, found)
            # Wide widths are only sampled, so halve the gap that is left.
            problem, top = self._setting.problem, found[0].size()[0]
            clear = max((each.size()[0] for each in below if each.size()[0] < top), default=top)
            while len(problem.width_names) == 1 and not self._is_listed and clear + 1 < found[0].size()[0]:
                middle = (clear + found[0].size()[0]) // 2
                for case in listed_cases(problem.width_names, problem.constraints, [middle]):
                    self._settle(case, NORMAL)
                clear = clear if self._is_refuted else middle
                found = self._found.pop(Verdict.REFUTED, found)
        finally:
            self._found.setdefault(Verdict.REFUTED, found)

    def _settle(self, case: WidthCase, budget: Budget) -> bool:
        """Work on one case. True if it is proved."""
        if (
            not self._is_refuted
            and case not in self._proved
            and self._tried.get(case) not in (budget, THOROUGH)
        ):
            self._tried[case] = budget
            if not self._prove(case, budget) and not case.parameters:
                self._refute(case, budget, self._attempts(case, budget))
        return case in self._proved

    def _prove(self, case: WidthCase, budget: Budget, shallow: bool = False) -> bool:
        obligations = self._setting.obligations(case)
        strong = bool(self._found)
        probes = self._search(case).program.claim if strong and not case.parameters else self._probes
        attempt = obligations.prove(probes, budget, strong, shallow)
        if attempt.method is not None:
            self._proved[case] = attempt.method
            self._is_lemma &= not attempt.is_local or self._statement.op == "count"
        elif attempt.guess is not None and case.parameters:
            values = {name: attempt.guess.model.get(term, 0) for name, term in obligations.parameters.items()}
            guess = case.narrowed(dict(values))
            self._guesses += [guess] if guess is not None and guess.size()[0] <= MAX_WIDTH else []
        return attempt.method is not None

    def _search(self, case: WidthCase) -> Search:
        if case not in self._searches:
            self._searches[case] = self._setting.search(case, self._probes)
        return self._searches[case]

    def _refute(self, case: WidthCase, budget: Budget, attempts: Iterator[str]) -> None:
        """A first witness that needs poison is followed by a proof that all do, which ends the search."""
        search = self._search(case)
        best = search.best
        for method in attempts:
            was_open = not self._found
            if search.best is not best:
                best = search.best
                self._confirm(case, method)
            if self._is_refuted or case in self._proved:
                return
            if was_open and self._found and self._effort is not Effort.SAMPLE and self._prove(case, budget):
                return

    def _reuse(self, case: WidthCase) -> Iterator[str]:
        """Claims about one function often fail together."""
        search = self._search(case)
        if case not in self._reused:
            self._reused.add(case)
            for witness in self._setting.witnesses[-REUSED_WITNESSES:]:
                if witness.widths == case.widths and not search.is_refuted:
                    search.attempt(witness, to_the_end=True)
            search.shrink()
            yield "sampling"

    def _attempts(self, case: WidthCase, budget: Budget) -> Iterator[str]:
        """Each way to look for a failing run, cheapest first. It yields its name when it is done."""
        search, obligations = self._search(case), self._setting.obligations(case)
        limit = MANY_INPUTS if budget is THOROUGH else FEW_INPUTS
        if case not in self._exhausted and search.input_count() <= limit:
            self._exhaust(case)
            yield "exhaustive"
        elif case not in self._exhausted and budget is not THOROUGH:
            yield from self._reuse(case)
            search.sample(SAMPLED_RUNS // 5 if self._effort is Effort.SAMPLE else SAMPLED_RUNS)
            search.shrink()
            yield "sampling"
        if self._effort is Effort.SAMPLE:
            return
        if obligations.prove(search.program.claim, budget, strong=True, shallow=True).method is None:
            yield from ("model" for _ in model_attempts(obligations, search, budget, strong=True))
        if not (search.best or self._found):
            yield from ("model" for _ in model_attempts(obligations, search, budget, strong=False))
