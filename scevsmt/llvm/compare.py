"""What one build claims that another does not, and what it no longer claims."""

from ..scev.expr import Expr
from ..scev.printing import show
from .claims import Printed


def _key(claim: Printed) -> tuple[str, str, str]:
    """Releases spell one claim differently, so it is compared as read. Bare counts gained types."""
    if not claim.readings:
        return claim.kind, claim.subject, claim.text
    statement = claim.readings[0]
    if statement.op == "exit-value":
        statement = statement.with_args(statement.args[:1])
    size = _size(statement)
    text = show(statement) if statement.op != "count" or size is None else f"{statement.data} {size}"
    return claim.kind, claim.subject, text


def _size(statement: Expr) -> int | None:
    """How much a constant bound or a range allows."""
    if statement.op in ("count", "in") and all(
        arg.op == "const" for arg in statement.args[statement.op == "in" :]
    ):
        width = statement.args[0].width
        ends = [0, *[arg.data for arg in statement.args[statement.op == "in" :]]]
        return (ends[-1] - ends[-2]) % (1 << width) if ends[1:] and isinstance(width, int) else 0
    return None


def _is_shared_flag(claim: Printed) -> bool:
    """One that holds for a single use is compared like any other claim."""
    return claim.kind == "flag" and bool(claim.readings) and claim.readings[0].op == "flags"


def _flags(claims: list[Printed]) -> dict[Expr, set[str]]:
    """Flags belong to the expression, on whichever line they are printed."""
    found: dict[Expr, set[str]] = {}
    for claim in claims:
        if _is_shared_flag(claim):
            flagged = claim.readings[0].args[0]
            implied = {"nw"} if flagged.op == "rec" else set()
            found.setdefault(flagged.without_flags(), set()).update(flagged.flags | implied)
    return found


def _adds_flag(claim: Printed, others: dict[Expr, set[str]]) -> bool:
    flagged = claim.readings[0].args[0]
    return not flagged.flags <= others.get(flagged.without_flags(), set())


def new_claims(claims: list[Printed], base: list[Printed]) -> list[Printed]:
    keys, flags = {_key(claim) for claim in base}, _flags(base)
    return [
        claim
        for claim in claims
        if (_adds_flag(claim, flags) if _is_shared_flag(claim) else _key(claim) not in keys)
    ]


def lost_claims(claims: list[Printed], base: list[Printed]) -> list[Printed]:
    """The base's claims that are gone or weaker. One that is only spelled anew is not lost."""
    slots = {(claim.kind, claim.subject, claim.slot): claim for claim in claims}
    present = {
        part for claim in claims for reading in claim.readings[:1] for part in reading.without_flags().walk()
    }
    lost: dict[tuple[str, str, str], Printed] = {}
    for old in new_claims(base, claims):
        now = slots.get((old.kind, old.subject, old.slot))
        if old.kind == "predicated-count":
            # From release 19 it is printed only where it differs from the plain count.
            plain = old.slot.removeprefix("predicated ")
            now = now or next(
                (each for each in claims if (each.subject, each.slot) == (old.subject, plain)), None
            )
        if old.kind == "flag":
            if _is_shared_flag(old) and old.readings[0].args[0].without_flags() in present:
                lost.setdefault((old.kind, "", old.text), old)
        elif now is None or _is_weaker(now, old):
            lost[_key(old)] = old
    return list(lost.values())


def _is_weaker(now: Printed, old: Printed) -> bool:
    if not (now.readings and old.readings):
        return False
    new, was = now.readings[0], old.readings[0]
    if new.op == was.op == "multiple":
        return bool(new.data[1] % was.data[1])
    sizes = _size(new), _size(was)
    return now.kind != "exact-count" and sizes[0] is not None and sizes[1] is not None and sizes[0] > sizes[1]
