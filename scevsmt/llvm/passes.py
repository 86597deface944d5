"""Run a pipeline, and pair each function with what became of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..ir.module import Module
from ..source import InputError
from .modules import canonical_text, module_of
from .opt import Opt

# From this release `opt` writes opaque pointers, so its own output needs no upgrade.
OPAQUE_POINTERS = 17
_BODY = re.compile(r"^define .*\n(?:(?!\}).*\n)*", re.MULTILINE)
_NUMBERED = re.compile(r"^(?: +%(\d+) = |(\d+):)", re.MULTILINE)
_NUMBER = re.compile(r'"[^"\n]*"|(%|^)(\d+)(?![\w.$-])', re.MULTILINE)


@dataclass(frozen=True)
class Pipeline:
    opt: Opt
    passes: str
    arguments: Sequence[str] = ()
    before: str | None = None

    def check(self, timeout: float) -> None:
        """Raises `opt`'s own complaint if it rejects the passes or the arguments."""
        for passes in filter(None, (self.before, self.passes)):
            self.opt.run("", passes, self.arguments, timeout, "")
        if not self.passes.strip():
            raise InputError("the pipeline is empty: name a pass, such as `indvars`")

    def run(self, source: str | bytes, timeout: float, file: str) -> tuple[str, str]:
        """The module before the passes and after them, as `opt` spells it."""
        printed = self.opt.run(source, self.before or "verify", self.arguments, timeout, file).module
        named = with_stable_names(printed)
        # Printing loses the order of each value's uses, on which a pass may depend.
        given = source if named == printed and self.before is None else named
        return named, self.opt.run(given, self.passes, self.arguments, timeout, file).module

    @property
    def needs_upgrade(self) -> bool:
        return self.opt.release < OPAQUE_POINTERS

    def read(self, text: str, file: str) -> Module:
        if self.needs_upgrade:
            text = canonical_text(text, f"{file} (as {self.opt.program} prints it)")
        return module_of(text, file)


def triple_line(module: str) -> str:
    """The line that names the target, if there is one. A pass asks the target what is worth doing."""
    return "".join(re.findall(r"^target triple = .*\n", module, re.MULTILINE))


def with_stable_names(module: str) -> str:
    """`%5` becomes `%_5`, since a pass renumbers values. Arguments and the entry block keep their numbers."""
    if "blockaddress" in module or re.search(r"^%\d+ = type", module, re.MULTILINE):
        return module

    def rename(function: re.Match[str]) -> str:
        own = {value or label for value, label in _NUMBERED.findall(function[0])}
        prefix = max(re.findall(r"(?:%|^)(_+)\d", function[0], re.MULTILINE), default="") + "_"
        return _NUMBER.sub(
            lambda found: f"{found[1]}{prefix}{found[2]}" if found[2] in own else found[0], function[0]
        )

    return _BODY.sub(rename, module)
