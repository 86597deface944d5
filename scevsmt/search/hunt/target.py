"""The build of LLVM that is hunted."""

from dataclasses import dataclass, replace

from ...ir.module import Module
from ...llvm.opt import SCEV_PRINTER, Opt
from ...llvm.passes import Pipeline
from ...llvm.printer import Entry, read_log
from ...llvm.printers import SCALAR_EVOLUTION, printer_named
from ...source import split_lines

FILE = "hunt"
FUNCTIONS_FOR_A_TIMEOUT = 600


@dataclass(frozen=True)
class Target:
    """`timeout` is for one run of `opt`, and for one claim. With `passes`, their output is hunted."""

    opt: Opt
    base: Opt | None
    arguments: tuple[str, ...]
    timeout: float
    passes: str | None = None
    printer: str = SCALAR_EVOLUTION.name

    @property
    def release(self) -> int:
        """The oldest release that has to read the functions."""
        return min(each.release for each in (self.opt, self.base) if each)

    @property
    def plain(self) -> "Target":
        """The same build, hunted for what ScalarEvolution itself prints."""
        return replace(self, base=None, passes=None, printer=SCALAR_EVOLUTION.name)

    @property
    def prints_accesses(self) -> bool:
        return self.printer != SCALAR_EVOLUTION.name

    def _seconds(self, ir: str) -> float:
        return self.timeout * (1 + ir.count("\ndefine ") // FUNCTIONS_FOR_A_TIMEOUT)

    def entries(self, ir: str, opt: Opt | None = None) -> dict[str, list[Entry]]:
        """What is printed about each function. Raises `OptFailed`."""
        opt = opt or self.opt
        if self.prints_accesses:
            return (
                printer_named(self.printer).ask(opt, ir, self.arguments, self._seconds(ir), FILE)[1].functions
            )
        output = opt.run(ir, SCEV_PRINTER, [*self.arguments, "-disable-output"], self._seconds(ir), FILE)
        return read_log(split_lines(output.log, opt.program)).functions

    def pipeline(self, opt: Opt) -> Pipeline:
        assert self.passes is not None
        return Pipeline(opt, self.passes, self.arguments)

    def changed(self, ir: str, opt: Opt | None = None) -> Module:
        """The module after the passes. Raises `OptFailed`."""
        pipeline = self.pipeline(opt or self.opt)
        return pipeline.read(
            pipeline.opt.run(ir, pipeline.passes, self.arguments, self._seconds(ir), FILE).module, FILE
        )
