"""What kind of arithmetic a normal formula has in it. This only decides what is tried first."""

from ..terms.term import ONE, Role, Term, conjuncts, const, postorder, variables
from .bitwise import BIT_OPS
from .exponents import is_opaque

FEW_ROUNDS, SOME_ROUNDS, MANY_ROUNDS = 2, 8, 16


def _fixes_residue(part: Term) -> bool:
    """Whether a literal says that a residue is some constant."""
    atom = part.args[0] if part.op == "not" else part
    if atom.op not in ("le", "eq") or atom.args[1].op != "mod":
        return False
    if atom.op == "eq":
        return atom is part
    return atom.args[0] is ONE and (atom is not part or atom.args[1].args[1] is const(2))


class Shape:
    def __init__(self, formula: Term) -> None:
        self._formula = formula
        nodes = list(postorder((formula,)))
        ops = {term.op for term in nodes}
        self._powers = [term for term in nodes if term.op == "pow2"]
        self.is_symbolic = any(term.op == "var" and term.data.role is Role.WIDTH for term in nodes)
        # Whether it shifts by, or asks for, a bit position that is not known.
        self.has_positions = "log2" in ops or "ctz" in ops or any(map(variables, self._powers))
        self.has_bits = self.has_positions or not ops.isdisjoint(BIT_OPS)
        self.is_linear = (
            not self.has_bits
            and ops.isdisjoint(("product", "choose", "pow2"))
            and all(term.args[1].op == "const" for term in nodes if term.op in ("div", "mod"))
        )

    @property
    def promising_rounds(self) -> int:
        """How many rounds of lemmas to try before going by cases. Lemmas know little of divisibility,
        and cases little of an exponent that is a product."""
        if any(is_opaque(power.args[0]) for power in self._powers):
            return MANY_ROUNDS
        is_about_divisors = (
            self.has_bits or len(self._powers) > 1 or any(map(_fixes_residue, conjuncts(self._formula)))
        )
        return FEW_ROUNDS if is_about_divisors else SOME_ROUNDS
