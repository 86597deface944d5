"""As `benchmarks.mutants`, but the faults go into the SMT-LIB text in which lemmas are written.

Each makes a comparison strict or not, turns it round, or swaps a connective, a sign or a small number.
"""

import re

from cosmic_ray.operators.operator import Operator

from . import mutants

SWAPS = {
    "(<= ": ["(< "],
    "(>= ": ["(> "],
    "(< ": ["(<= "],
    "(> ": ["(>= "],
    "(= ": ["(< "],
    "(or ": ["(and "],
    "(and ": ["(or "],
    "(+ ": ["(- "],
    " 0)": [" 1)", " (- 1))"],
    " 1)": [" 0)", " 2)"],
    " 2)": [" 1)"],
    "(* 2 ": ["(* 1 ", "(* 3 "],
    "(* 4 ": ["(* 5 "],
}


class SwapInText(Operator):
    def _swaps(self, node):
        if node.type != "fstring_string":
            return []
        return [
            node.value[: found.start()] + new + node.value[found.end() :]
            for old, others in SWAPS.items()
            for found in re.finditer(re.escape(old), node.value)
            for new in others
        ]

    def mutation_positions(self, node):
        return [(node.start_pos, node.end_pos)] * len(self._swaps(node))

    def mutate(self, node, index):
        node.value = self._swaps(node)[index]
        return node

    @classmethod
    def examples(cls):
        return ()


if __name__ == "__main__":
    mutants.OPERATORS, mutants.get_operator = ["text/SwapInText"], lambda name: SwapInText
    mutants.main()
