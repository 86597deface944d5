"""What a worker is asked to do."""

from contextlib import suppress
from dataclasses import dataclass, replace

from ...jobs.check import catalogue
from ...jobs.options import Options
from ...jobs.reproducer import function_text
from ...jobs.saved import load
from ...jobs.workers import unit_of_work
from ...results import OPT_FAILURES
from ...source import InputError
from ..reduce import reduce_text
from .access_generator import generate_accesses
from .cases import Case
from .generator import generate
from .hits import Hit, retried
from .mutator import Original, mutate
from .screen import Screened, screen
from .target import FILE, Target

KNOWN_BUGS = "bugs.scev"


@dataclass(frozen=True)
class Batch:
    """The functions with these indices: variations of `original`, or else generated ones."""

    target: Target
    seed: int
    widths: tuple[int, ...]
    indices: range
    original: Original | None
    seconds: float

    def case(self, index: int) -> Case:
        return Case(index, f"@f{index}", *self._written(index))

    def _written(self, index: int) -> tuple[list[str], str]:
        if self.original is not None:
            return mutate(self.original, self.seed, index, self.widths)
        if self.target.prints_accesses:
            return generate_accesses(self.seed, index, self.widths, self.target.release)
        return generate(self.seed, index, self.widths, self.target.release, self.target.passes is not None)


def screen_batch(batch: Batch) -> Screened:
    return screen(batch.target, [batch.case(index) for index in batch.indices], batch.seconds)


def reduce_hit(task: tuple[Target, Hit, float]) -> Hit:
    """The hit as it is, if no smaller function fails in a way that counts."""
    target, hit, seconds = task
    if hit.result.kind in OPT_FAILURES:
        return hit
    with suppress(InputError):
        reduction = reduce_text(
            hit.ir,
            FILE,
            opt=target.opt.program,
            # A count of one exit is printed only where there are several.
            kind=None if hit.result.kind == "exit-count" else hit.result.kind,
            opt_args=target.arguments,
            pipeline=target.passes,
            seconds=seconds,
            options=Options(timeout=target.timeout),
        )
        for result in reduction.report.results:
            assert result.counterexample is not None
            with unit_of_work():
                if smaller := retried(target, hit.index, reduction.ir, result.counterexample.witness):
                    return replace(smaller, is_reduced=True)
    return hit


def known_causes(target: Target) -> dict[str, list[str]]:
    """The causes of the catalogue's bugs that this `opt` has, each with its counterexamples' names."""
    known: dict[str, list[str]] = {}
    rules = (catalogue() / KNOWN_BUGS).read_text(encoding="utf-8")
    names = [line.split()[1] for line in rules.splitlines() if line.startswith("rule ")]
    for path in [catalogue().with_name("counterexamples") / f"{name}.json" for name in names]:
        # An old release cannot read every function.
        with suppress(InputError), unit_of_work():
            saved = load(path)
            if hit := retried(target.plain, 0, function_text(saved.source), saved.witness):
                known.setdefault(hit.cause, []).append(saved.unit)
    return known
