"""What the proof of a `Low` and `High` pair needs beforehand."""

from collections.abc import Iterator

from ..ir.function import Function, Instruction
from ..llvm.accesses import accesses_in, address_of
from ..llvm.claims import Printed
from ..prove.setting import Setting
from ..scev.expr import Expr
from ..scev.scope import Point
from ..semantics.probes import Probe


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


def prepare_lemmas(claims: list[Printed], setting: Setting) -> list[Expr]:
    """Tell the prover what holds of accesses, which no other claim needs. Gives the lemmas to try."""
    function = setting.problem.function
    for header in dict.fromkeys(c.subject for c in claims if c.kind == "access-bounds" and c.readings):
        setting.obligations(setting.cases[0]).knowledge.learn(
            Probe(Point(access.block, access.index), "assumed", fact)
            for access in accesses_in(function.flow.loops[header], function)
            if access.detail
            for fact in _is_possible(access, function)
        )
    return list(dict.fromkeys(lemma for claim in claims for lemma in claim.lemmas))
