"""Prove a refinement, by guessing how the two functions relate and giving up the guesses that fail."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ..ir.function import Instruction
from ..prove.obligations import Obligations
from ..prove.setting import Setting
from ..scev.claims import Count, Problem
from ..scev.expr import Expr
from ..scev.scope import Point
from ..scev.width_cases import WidthCase
from ..semantics.probes import Probe, probes_of
from ..semantics.state import Unsupported
from ..solve.ladder import NORMAL, Budget, Method
from ..source import InputError
from .alignment import Alignment
from .early_exits import early_exits
from .lemmas import lemmas_for, names_in
from .obligation import Obligation
from .product import Product
from .roles import Role

MAX_ROUNDS = 10
NewSetting = Callable[[Problem], Setting]


@dataclass(eq=False)
class Round:
    """One product, and the obligations that were not proved of it."""

    product: Product
    setting: Setting
    open: list[Obligation] = field(default_factory=list)
    learnt: set[Hashable] = field(default_factory=set)

    @property
    def prover(self) -> Obligations:
        return self.setting.obligations(WidthCase())

    def probe(self, obligation: Obligation) -> Probe:
        place, function = obligation.place, self.product.function
        if obligation.ends is None:
            point = Point(place.block, self.product.ghosts.position(place), place.successor)
            return Probe(point, "assumed", obligation.statement)
        # A loop that has not ended when its widest counter has been twice round is taken not to.
        widths = [phi.width for phi in function.blocks[obligation.ends].phis if isinstance(phi.width, int)]
        width = max(widths, default=1) + 1
        bound = Expr(
            "count", (Expr("const", data=(1 << width) - 1, width=width),), Count(obligation.ends, "ule")
        )
        header = self.setting.scopes.header(function.flow.loops[obligation.ends])
        return Probe(header, "bound", bound, (obligation.statement,))


class Proof:
    def __init__(self, alignment: Alignment, new_setting: NewSetting) -> None:
        self._alignment, self._new_setting = alignment, new_setting
        loops = alignment.flow.loops.items()
        self._early = {header: exits for header, loop in loops if (exits := early_exits(alignment, loop))}
        self._proved: dict[Hashable, Method] = {}
        self._failed: set[Hashable] = set()
        self._counts: Sequence[Expr] = ()
        self.rounds: list[Round] = []

    def attempt(self, budget: Budget, counts: Sequence[Expr] = ()) -> Method | None:
        """The highest rung that a proof needed, if one was found. `counts` are claims that may help."""
        self._counts = counts
        early, separate = dict(self._early), set[str]()
        for _ in range(MAX_ROUNDS):
            product = Product(self._alignment, separate, early)
            current = Round(product, self._new_setting(Problem(product.function)))
            self.rounds.append(current)
            method = self._prove_all(current, budget)
            if not current.open:
                return method
            wrong = {each.guess for each in current.open if each.guess} or self._suspects(current)
            if not wrong - separate:
                return None
            early = {header: exits for header, exits in early.items() if header not in wrong}
            separate |= wrong
        return None

    def _prove_all(self, current: Round, budget: Budget) -> Method:
        rank, method = self._alignment.flow.rank, Method.NORMALISE
        obligations = sorted(
            current.product.obligations,
            key=lambda each: (
                each.ends is None,
                rank[each.place.block],
                each.place.stretch,
                each.place.successor is not None,
            ),
        )
        for obligation in obligations:
            # After a wrong guess the product is built again, so only the other guesses matter.
            if current.open and (
                obligation.guess is None or any(obligation.guess == each.guess for each in current.open)
            ):
                continue
            found = self._prove(current, obligation, budget)
            if found is None:
                current.open.append(obligation)
                if obligation.guess is None:
                    break
            method = max(method, found or method)
        return method

    def _prove(self, current: Round, obligation: Obligation, budget: Budget) -> Method | None:
        place, probes = (obligation.place, obligation.ends), [current.probe(obligation)]
        method = self._establish(current, place, obligation.statement, probes, budget)
        if method is None and (lemmas := self._learn_for(current, obligation)):
            method = self._establish(current, place, obligation.statement, probes, budget, lemmas)
        return method

    def _learn_for(self, current: Round, obligation: Obligation) -> int:
        """Prove what lemmas there are for it, and count them."""
        scopes, proved = current.setting.scopes, 0
        for loop, lemma in lemmas_for(
            obligation, scopes.function, self._alignment.before.function, self._counts
        ):
            with suppress(InputError, Unsupported):
                is_count = lemma.op == "count"
                probes = (
                    probes_of(lemma, scopes) if is_count else [Probe(scopes.header(loop), "assumed", lemma)]
                )
                proved += self._establish(current, loop.header, lemma, probes, NORMAL) is not None
        return proved

    def _establish(
        self,
        current: Round,
        place: Hashable,
        statement: Expr,
        probes: list[Probe],
        budget: Budget,
        lemmas: int = 0,
    ) -> Method | None:
        """What was proved of one product holds of another with the same ghosts. What failed is tried
        again only with more `lemmas`."""
        key = place, statement, self._ghosts_in(statement, current.product)
        attempt = key, budget, lemmas
        if key not in self._proved and attempt not in self._failed:
            method = current.prover.prove(probes, budget).method
            if method is None:
                self._failed.add(attempt)
            else:
                self._proved[key] = method
        if key in self._proved and key not in current.learnt:
            current.learnt.add(key)
            current.prover.knowledge.learn(probes)
        return self._proved.get(key)

    def _ghosts_in(self, statement: Expr, product: Product) -> frozenset[Hashable]:
        """What a statement's meaning depends on, beyond the original function."""
        own, ghosts = self._alignment.before.function.definitions, set[Instruction]()
        pending = names_in(statement)
        while pending:
            source = product.function.definitions[pending.pop()]
            if source.name not in own and source not in ghosts:
                ghosts.add(source)
                pending += [each.name for each in source.operands if each.name]
                if source.op == "condition":
                    pending += names_in(source.detail)
        return frozenset((each.name, each.operands, each.detail) for each in ghosts)

    def _suspects(self, current: Round) -> set[str]:
        """The values on the way to a failed obligation that were taken for a less defined one."""
        after = self._alignment.after
        users: dict[Instruction, list[Instruction]] = {}
        pending = [each.about for each in current.open]
        while pending:
            user = pending.pop()
            for source in after.version.uses(user):
                if source not in users and after.roles.get(source) in (Role.COMPUTED, Role.PHI):
                    pending.append(source)
                users.setdefault(source, []).append(user)
        found: set[Instruction] = set()
        pending = [each for each in users if each.name in current.product.lossy]
        while pending:
            source = pending.pop()
            if source not in found and after.roles[source] in (Role.COMPUTED, Role.PHI):
                found.add(source)
                pending += users.get(source, ())
        return {str(each.name) for each in found}
