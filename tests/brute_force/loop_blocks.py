"""Generate a rule's `loop` block, together with the function that it stands for."""

import re

from .arithmetic import PREDICATES
from .claims import show_comparison
from .functions import Function, Loop


class LoopBlock(Function):
    def __str__(self):
        return "\n".join(self._lines)

    def can_state(self, claim):
        """The block has no instructions to name."""
        return not re.search(r"%v\d|^at | expandable | invariant ", claim.text)

    def _generate(self):
        random = self._random
        names = ["%a", "%b", "%n"][: random.choice((2, 2, 3))]
        self.arguments, self.attribute = dict.fromkeys(names, self._chance(0.85)), ""
        self._enter("%entry", names)
        header = self._label("loop")
        loop = self.loops[header] = Loop(header, names, must_progress=self._chance(0.35))
        self._lines = [
            f"  forall {', '.join(names)} : iN{' or poison' * (not self.arguments['%a'])}",
            f"  loop {header}{' mustprogress' * loop.must_progress}",
        ]
        self._emit("br", labels=[header])
        self._enter(header, [*names, header])
        for _ in range(random.choice((1, 1, 2))):
            start, step = self._operand(names, 0.4), self._operand(names, 0.6) or 1
            loop.recurrences[self._define("phi", start, labels=["%entry"])] = (start, step)
        body = self._label("body")
        self._emit("br", labels=[body])
        self._enter(body)
        for phi in loop.recurrences:
            self._maybe_call()
            self._test(loop, phi)
        self._maybe_call()
        for phi, (_, step) in loop.recurrences.items():
            self.definitions[phi][1].operands.append(self._define("add", phi, step))
            self.definitions[phi][1].labels.append(self._block.label)
        self._emit("br", labels=[header])
        self._enter("%exit", names)

    def _maybe_call(self):
        if self._chance(0.15):
            self._lines.append("    call")
            self._emit("may_exit")

    def _test(self, loop, phi):
        predicate = self._random.choice([*PREDICATES, "ne", "ne", "ult", "slt"])
        bound, label, following = self._operand(loop.invariants, 0.2), self._block.label, self._label("next")
        start, step = loop.recurrences[phi]
        condition = show_comparison(predicate, ("rec", loop.header, start, step), bound)
        self._lines.append(f"    exit {label} unless {condition}")
        loop.tests.append((label, phi, bound))
        self._emit("br", self._define(predicate, phi, bound), labels=[following, "%exit"])
        self._enter(following)
