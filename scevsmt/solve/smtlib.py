"""What was said to Z3, as a standard SMT-LIB script that any solver can read."""

import re
from collections.abc import Iterable

# Anything but a numeral times a name is outside the linear logic, as the standard defines it.
_NONLINEAR = re.compile(r"\(\* (?!(?:\d+|\(- \d+\)) \w+\))|\((?:div|mod|abs) ")
# Z3 allows these with one operand, and the standard does not.
_LONE_OPERAND = re.compile(r"\((?:and|or|\+) (\w+)\)")


def comment(lines: Iterable[str]) -> str:
    """Users' text as `;` comments, which LLVM IR has too. Nothing in a line can end its comment."""
    spelt = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)
    return "".join(f"; {line}".rstrip() + "\n" for line in spelt)


def logic_of(commands: str) -> str:
    has_bits, has_integers = "BitVec" in commands or "(_ bv" in commands, " Int" in commands
    if has_bits:
        return "ALL" if has_integers else "QF_BV"
    return "QF_NIA" if _NONLINEAR.search(commands) else "QF_LIA"


def script_of(commands: Iterable[str], about: Iterable[str]) -> str:
    """A query that was found `unsat`."""
    body = _LONE_OPERAND.sub(r"\1", "\n".join(filter(None, commands))).replace(")(assert", ")\n(assert")
    return (
        f"{comment(about)}(set-info :smt-lib-version 2.6)\n(set-logic {logic_of(body)})\n"
        f"(set-info :status unsat)\n{body}\n(check-sat)\n(exit)\n"
    )
