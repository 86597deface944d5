"""Statements that may be the missing step of an obligation. Each is proved before it is used."""

from collections.abc import Iterator, Sequence
from itertools import product

from ..ir.flow import Loop
from ..ir.function import Function, Instruction, Operand
from ..scev.expr import Expr
from .obligation import Obligation
from .statements import bits, refines

MAX_PAIRS = 6


def names_in(statement: Expr) -> list[str]:
    return [part.data for part in statement.walk() if part.op == "name"]


def lemmas_for(
    obligation: Obligation, merged: Function, original: Function, counts: Sequence[Expr]
) -> Iterator[tuple[Loop, Expr]]:
    """Each with the loop that it is about. `counts` are claims about the original's loops."""
    flow, sources = merged.flow, merged.sources_of(names_in(obligation.statement))
    phis = [
        each
        for each in merged.instructions()
        if each in sources and each.op == "phi" and each.block in flow.loops
    ]
    around = flow.innermost[obligation.place.block]
    loops = dict.fromkeys(
        [*(around.outwards() if around else ()), *[flow.loops[each.block] for each in phis]]
    )
    for loop in sorted(loops, key=lambda each: flow.rank[each.header]):
        yield from ((loop, each) for each in counts if each.data.loop == loop.header)
        own = [each for each in phis if each.block == loop.header and each.width and not each.is_pointer]
        yield from ((loop, each) for each in _widenings(own, original))


def _widenings(phis: list[Instruction], original: Function) -> Iterator[Expr]:
    """That a new counter is one of the original's, extended."""
    olds, ghosts = (
        [
            Operand(str(each.name), each.width)
            for each in phis
            if (each.name in original.definitions) is is_old
        ]
        for is_old in (True, False)
    )
    pairs = [(old, new) for old, new in product(olds, ghosts) if bits(old.width) < bits(new.width)]
    for old, new in pairs[:MAX_PAIRS]:
        yield from (refines(old, new, extension) for extension in ("sext", "zext"))
