"""Run a pipeline on a draft, and see whether it changes the draft's meaning."""

import math
import time
from collections.abc import Generator
from dataclasses import dataclass

from ..jobs.changes import changes_of
from ..jobs.options import Options
from ..jobs.refinement import decide_change
from ..jobs.workers import unit_of_work
from ..llvm.passes import Pipeline
from ..results import Result, Verdict, Witness
from .reduce_draft import Draft
from .reduce_oracle import QUICK_TURNS, Finding, strongest


@dataclass
class PassOracle:
    """`triple` is the module's line for its target, which is kept only if the failure needs it."""

    pipeline: Pipeline
    triple: str
    timeout: float
    file: str

    def __post_init__(self) -> None:
        self.pipeline.check(self.timeout)

    def _results(self, draft: Draft, hint: Witness | None = None, turns: float = math.inf) -> list[Result]:
        found = changes_of(self.triple + draft.text, self.file, self.pipeline, self.timeout, Options())
        return [
            decide_change(each, self.pipeline, self.timeout, hint=hint, turns=turns) for each in found.changes
        ]

    def _failures(
        self, drafts: list[Draft], deadline: float
    ) -> Generator[tuple[Draft, Finding | None], None, None]:
        """A quick look at every function, from the smallest up, and then a full one at those still open."""
        waiting = sorted(drafts, key=lambda each: each.size)
        for turns in (QUICK_TURNS, math.inf):
            for draft in [*waiting]:
                if time.monotonic() < deadline:
                    with unit_of_work():
                        results = self._results(draft, turns=turns)
                    if all(each.verdict is Verdict.PROVED for each in results):
                        waiting.remove(draft)
                    yield draft, _finding(draft, results)

    def first_failure(self, drafts: list[Draft], deadline: float) -> tuple[Draft, Finding] | None:
        first = strongest(self._failures(drafts, deadline))
        if first is not None and self.triple:
            triple, self.triple = self.triple, ""
            with unit_of_work():
                self.triple = "" if self.still_fails(*first) else triple
        return first

    def still_fails(self, draft: Draft, old: Finding) -> Finding | None:
        found = _finding(draft, self._results(draft, old.witness, QUICK_TURNS))
        return found if found is not None and found.verdict in (old.verdict, Verdict.REFUTED) else None

    def audit(self, draft: Draft, found: Finding) -> tuple[str, list[Result]]:
        passes = self.pipeline
        text = passes.opt.run(
            self.triple + draft.text, "verify", passes.arguments, self.timeout, self.file
        ).module
        return text, self._results(draft, found.witness)


def _finding(draft: Draft, results: list[Result]) -> Finding | None:
    for result in results:
        if result.counterexample is not None:
            return Finding(result.kind, draft.name, result.verdict, result.counterexample.witness)
    return None
