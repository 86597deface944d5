"""Run a pipeline on a draft, and see whether it changes the draft's meaning."""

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
from .reduce_oracle import QUICK_SECONDS, Finding, strongest


@dataclass
class PassOracle:
    """`triple` is the module's line for its target, which is kept only if the failure needs it."""

    pipeline: Pipeline
    triple: str
    timeout: float
    file: str

    def __post_init__(self) -> None:
        self.pipeline.check(self.timeout)

    def _results(self, draft: Draft, seconds: float, hint: Witness | None = None) -> list[Result]:
        found = changes_of(self.triple + draft.text, self.file, self.pipeline, self.timeout, Options())
        return [decide_change(each, self.pipeline, seconds, hint=hint) for each in found.changes]

    def _failure(self, draft: Draft, seconds: float, hint: Witness | None = None) -> Finding | None:
        for result in self._results(draft, min(seconds, self.timeout), hint):
            if result.counterexample is not None:
                return Finding(result.kind, draft.name, result.verdict, result.counterexample.witness)
        return None

    def _failures(
        self, drafts: list[Draft], deadline: float
    ) -> Generator[tuple[Draft, Finding | None], None, None]:
        open_drafts = drafts
        for limit in (QUICK_SECONDS, self.timeout):
            waiting, open_drafts = open_drafts, []
            for draft in waiting:
                if (start := time.monotonic()) < deadline:
                    with unit_of_work():
                        yield draft, self._failure(draft, min(limit, deadline - start))
                    open_drafts += [draft] * (time.monotonic() - start >= limit)

    def first_failure(self, drafts: list[Draft], deadline: float) -> tuple[Draft, Finding] | None:
        first = strongest(self._failures(drafts, deadline))
        if first is not None and self.triple:
            triple, self.triple = self.triple, ""
            with unit_of_work():
                self.triple = "" if self.still_fails(*first) else triple
        return first

    def still_fails(self, draft: Draft, old: Finding) -> Finding | None:
        found = self._failure(draft, QUICK_SECONDS, old.witness)
        return found if found is not None and found.verdict in (old.verdict, Verdict.REFUTED) else None

    def audit(self, draft: Draft, found: Finding) -> tuple[str, list[Result]]:
        passes = self.pipeline
        text = passes.opt.run(
            self.triple + draft.text, "verify", passes.arguments, self.timeout, self.file
        ).module
        return text, self._results(draft, self.timeout, found.witness)
