"""What the proof of a `Low` and `High` pair needs beforehand."""

from collections.abc import Iterator
from dataclasses import replace

from ..ir.function import Function, Instruction
from ..llvm.accesses import accesses_in, address_of
from ..llvm.claims import Printed
from ..prove.decide import Effort
from ..prove.setting import Setting
from ..results import Verdict
from ..scev.expr import Expr
from ..scev.scope import Point
from ..semantics.calls import may_not_return
from ..semantics.probes import Probe, probes_of
from ..source import InputError
from .guarding import decide_guarded


def _is_possible(access: Instruction, function: Function) -> Iterator[Expr]:
    """An access is undefined unless it is aligned and in an object, and no object reaches an end of the
    address space."""
    start = address_of(access)

    def number(value: int) -> Expr:
        return Expr("const", data=value, width=start.width)

    yield Expr("compare", (start, number(-access.detail)), "ult")
    yield Expr("divides", (number(access.operand_promises[0].align), start))
    if function.definitions[start.data].null_is_invalid:
        yield Expr("compare", (start, number(0)), "ne")


def learn_accesses(claims: list[Printed], setting: Setting) -> None:
    """Tell the prover what holds of accesses, which no other kind of claim needs."""
    function = setting.problem.function
    for header in dict.fromkeys(c.subject for c in claims if c.kind == "access-bounds" and c.readings):
        setting.obligations(setting.cases[0]).knowledge.learn(
            Probe(Point(access.block, access.index), "assumed", fact)
            for access in accesses_in(function.flow.loops[header], function)
            if access.detail
            for fact in _is_possible(access, function)
        )


def prove_lemmas(claims: list[Printed], setting: Setting, timeout: float) -> None:
    """Try the claims' lemmas, in order. The prover keeps those that it proves."""
    learn_accesses(claims, setting)
    finite: set[str] = set()
    for lemma in dict.fromkeys(lemma for claim in claims for lemma in claim.lemmas):
        try:
            if decide_guarded(setting, lemma, timeout, Effort.CHEAP_PROOFS).verdict is not Verdict.PROVED:
                continue
        except InputError:
            continue
        knowledge = setting.obligations(setting.cases[0]).knowledge
        if lemma.op == "count":
            finite.add(lemma.data.loop)
        elif (probe := _throughout(lemma, finite, setting)) is not None:
            knowledge.learn([probe])
        elif "at" in (part.op for part in (lemma, *lemma.args[:1])):
            # The prover forgets a local proof, but this one is needed in the iteration before.
            knowledge.learn(probes_of(lemma, setting.scopes))


def _throughout(lemma: Expr, finite: set[str], setting: Setting) -> Probe | None:
    """A loop that has a bound, and in which no run can end or hang, is sure to be left. What is fixed on
    entry and holds at each exit then holds in every iteration, which spares a proof from looking ahead."""
    statement, scopes = lemma.args[0] if lemma.op == "given" else lemma, setting.scopes
    if (
        statement.op != "at"
        or statement.data[0] != "exit"
        or statement.data[1] not in finite
        or lemma.args[2:]
    ):
        return None
    function, loop = scopes.function, scopes.flow.loops[statement.data[1]]
    inside = [each for label in loop.blocks for each in function.blocks[label].instructions]
    if (
        loop.children
        or loop in scopes.flow.irreducible
        or any(may_not_return(each, function) for each in inside)
    ):
        return None
    guards = [part for each in lemma.args[1:] for part in (each.args if each.op == "all" else (each,))]
    # A wrap predicate is about the whole run, so it is the same in every iteration.
    fixed = [each for each in guards if each.op != "flags" or each.args[0].op != "rec"]
    if not all(scopes.is_fixed_on_entry(each, loop) for each in (statement.args[0], *fixed)):
        return None
    return next((replace(probe, point=scopes.header(loop)) for probe in probes_of(lemma, scopes)), None)
