"""`hunt`: keep the workers busy with batches and reductions until the time or the functions run out."""

import hashlib
import math
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...jobs.executors import Executor, open_executor
from ...jobs.inputs import Paths, find_files
from ...jobs.options import Options
from ...jobs.outcome import versions
from ...jobs.workers import GRACE_SECONDS, Lost
from ...llvm.opt import find_opt
from ...llvm.printers import SCALAR_EVOLUTION, printer_named
from ...results import Report
from ...source import InputError
from .cases import Tally
from .hits import Hit
from .ledger import Finding, Folder, Ledger
from .mutator import Original, read_originals
from .screen import MAX_FAILURES, Screened
from .target import Target
from .tasks import Batch, known_causes, reduce_hit, screen_batch

DEFAULT_SECONDS = 60.0
OPT_SECONDS = 10.0
MIN_WIDTH, MAX_WIDTH = 2, 1024
GENERATED_BATCH, ACCESS_BATCH, MUTATED_BATCH = 2000, 200, 50
REDUCTION_SECONDS = 60.0
MAX_NOTES = 10
# Tasks are told to end this long before the hunt does, so that their outcomes arrive in time.
MARGIN_SECONDS = 0.7
_PROBE = "define void @f() {\n  ret void\n}\n"


@dataclass(frozen=True)
class Hunt:
    """`report` has one result for each of `findings`. `tally` includes the runs that this one resumed."""

    report: Report
    findings: list[Finding]
    tally: Tally
    seed: int
    seconds: float


@dataclass(frozen=True)
class _Plan:
    target: Target
    seed: int
    widths: tuple[int, ...]
    originals: list[Original]
    functions: float
    deadline: float

    def left(self) -> float:
        return self.deadline - time.monotonic() - MARGIN_SECONDS

    def batch(self, start: int) -> Batch:
        size = (
            MUTATED_BATCH
            if self.originals
            else ACCESS_BATCH
            if self.target.prints_accesses
            else GENERATED_BATCH
        )
        number = start // size
        original = self.originals[number % len(self.originals)] if self.originals else None
        indices = range(start, int(min((number + 1) * size, self.functions)))
        return Batch(self.target, self.seed, self.widths, indices, original, self.left())

    def settings(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "widths": list(self.widths),
            "LLVM": self.target.opt.version,
            "base": self.target.base and self.target.base.version,
            "arguments": list(self.target.arguments),
            "passes": self.target.passes,
            "printer": self.target.printer,
            "inputs": hashlib.sha256(repr(self.originals).encode()).hexdigest()[:12],
        }


def _outcome(future: Future[Any], executor: Executor) -> Any:
    """A fault of ours in one task must not end a night's run."""
    try:
        return executor.outcome(future)
    except InputError:
        raise
    except Exception as error:
        return Lost(f"internal error, please report it: {error!r}")


class _Campaign:
    """Batches enter the ledger in the order of their indices, so findings do not depend on the workers."""

    def __init__(self, plan: _Plan, ledger: Ledger, report: Report) -> None:
        self._plan, self._ledger, self._report = plan, ledger, report
        self.known: dict[str, list[str]] = {}
        self._running: dict[Future[Any], Batch | Hit | None] = {}
        self._arrived: dict[int, tuple[Batch, Screened]] = {}
        self._next_index = ledger.next_index
        self._retried: set[int] = set()

    def run(self, executor: Executor, changed: Callable[[], object]) -> None:
        plan = self._plan
        self._running[executor.submit(known_causes, plan.target, plan.left() + GRACE_SECONDS)] = None
        while (left := plan.deadline - time.monotonic()) > 0:
            self._fill(executor)
            if not self._running:
                break
            for future in executor.ended(min(left, 1.0)):
                self._receive(self._running.pop(future), _outcome(future, executor), executor)
            changed()

    def _fill(self, executor: Executor) -> None:
        plan, workers = self._plan, executor.workers()
        while len(self._running) < workers and plan.left() > 0:
            waiting = [hit for hit in self._ledger.pending if hit not in self._running.values()]
            if waiting:
                hit = min(waiting, key=lambda each: each.cause in self._ledger.turned_out)
                seconds = min(REDUCTION_SECONDS, plan.left())
                task = (plan.target, hit, seconds)
                self._running[executor.submit(reduce_hit, task, seconds + GRACE_SECONDS)] = hit
            elif self._next_index < plan.functions:
                self._next_index = self._submit(plan.batch(self._next_index), executor).indices.stop
            else:
                return

    def _submit(self, batch: Batch, executor: Executor) -> Batch:
        # Each hang is met once for each halving of the batch.
        seconds = (MAX_FAILURES + 1) * len(batch.indices).bit_length() * batch.target.timeout
        self._running[executor.submit(screen_batch, batch, seconds + 10 * GRACE_SECONDS)] = batch
        return batch

    def _receive(self, task: Batch | Hit | None, outcome: Any, executor: Executor) -> None:
        is_lost = isinstance(outcome, Lost)
        if task is None:
            self.known = {} if is_lost else outcome
        elif isinstance(task, Hit):
            self._note([f"function {task.index} was not reduced: {outcome.reason}"] if is_lost else [])
            self._ledger.add_reduced(task, task if is_lost else outcome)
        elif is_lost and task.indices.start not in self._retried:
            self._retried.add(task.indices.start)
            self._submit(replace(task, seconds=self._plan.left()), executor)
        else:
            if is_lost:
                first, last = task.indices[0], task.indices[-1]
                self._note([f"functions {first} to {last} were skipped: {outcome.reason}"])
                outcome = Screened(Tally(skipped=len(task.indices)))
            self._arrived[task.indices.start] = task, outcome
            while self._ledger.next_index in self._arrived:
                self._enter(self._ledger.next_index)

    def _note(self, notes: list[str]) -> None:
        self._report.notes += notes[: max(MAX_NOTES - len(self._report.notes), 0)]

    def _enter(self, start: int) -> None:
        batch, screened = self._arrived.pop(start)
        self._ledger.add_batch(screened)
        self._note(screened.notes)
        done = screened.tally.functions + screened.tally.skipped
        self._ledger.next_index = batch.indices.stop if screened.is_whole else start + done

    def close(self) -> None:
        """Keep the hits of the batches that came after a gap. A resumed hunt runs them again."""
        for _, screened in self._arrived.values():
            for hit in screened.hits:
                if hit.cause not in self._ledger.sorts:
                    self._ledger.add_batch(Screened(hits=[hit]))


def _read_originals(paths: Paths, target: Target, deadline: float, report: Report) -> list[Original]:
    originals: list[Original] = []
    files = find_files(paths, (".ll", ".bc"), report.errors)
    halfway = (time.monotonic() + deadline) / 2
    for i, file in enumerate(files):
        if originals and time.monotonic() > halfway:
            report.notes.append(
                f"half the time went on reading, so only {i} of {len(files)} files are mutated"
            )
            break
        try:
            originals += read_originals(file, target)
        except InputError as error:
            report.errors.append(error)
    if not (originals or report.errors):
        report.errors.append(InputError("nothing to check: these files have no function that can be mutated"))
    return originals


def hunt(
    paths: Paths = (),
    *,
    opt: str | os.PathLike[str] | None = None,
    base: str | os.PathLike[str] | None = None,
    opt_args: Sequence[str] = (),
    pipeline: str | None = None,
    printer: str = SCALAR_EVOLUTION.name,
    seconds: float | None = None,
    functions: int | None = None,
    seed: int = 0,
    widths: Sequence[int] = (),
    folder: str | os.PathLike[str] | None = None,
    options: Options | None = None,
    progress: Callable[[Tally, int], None] | None = None,
) -> Hunt:
    """Find the distinct bugs of `opt`, on generated functions or on variations of those in `paths`.

    With `pipeline`, the bugs are the miscompiles of those passes, and else the false claims of `printer`.
    It ends after `seconds`, or after the first `functions`; with neither, after a minute. Findings go to
    `folder` as they come, and a hunt saved there is resumed. `progress` gets the tally and the bug count.
    """
    if not all(MIN_WIDTH <= width <= MAX_WIDTH for width in widths):
        raise ValueError(f"widths must be from {MIN_WIDTH} to {MAX_WIDTH}, not {list(widths)}")
    if seed < 0 or (seconds is not None and not seconds > 0) or (functions is not None and functions < 1):
        raise ValueError("seconds and functions must be positive, and the seed must not be negative")
    if printer_named(printer) is not SCALAR_EVOLUTION and pipeline is not None:
        raise ValueError("a hunt in a pipeline compares functions, and reads no printer")
    options, start = options or Options(timeout=OPT_SECONDS), time.monotonic()
    deadline = start + (seconds or (math.inf if functions else DEFAULT_SECONDS))
    report, ledger, campaign = Report(versions=versions(), command="hunt"), Ledger(), None
    saved: Folder | None = None

    def changed() -> list[Finding]:
        findings = ledger.findings(campaign.known if campaign else {})
        if saved is not None:
            saved.write_state(ledger)
            saved.write_findings(findings, report)
        if progress is not None:
            progress(ledger.tally, len(findings))
        return findings

    try:
        builds = find_opt(opt), None if base is None else find_opt(base)
        target = Target(*builds, tuple(opt_args), options.timeout, pipeline, printer)
        _check_builds(target, report)
        originals = _read_originals(paths, target, deadline, report) if paths else []
        if originals or not paths:
            plan = _Plan(target, seed, tuple(widths), originals, functions or math.inf, deadline)
            if folder is not None:
                opened = Folder(Path(folder), plan.settings())
                ledger, saved = opened.read(target, report.notes), opened
            campaign = _Campaign(plan, ledger, report)
            changed()
            with open_executor(options) as executor:
                campaign.run(executor, changed)
    except KeyboardInterrupt:
        report.interrupted = True
    except InputError as error:
        report.errors.append(error)
    if campaign is not None:
        campaign.close()
    try:
        changed()
    except InputError as error:
        report.errors = report.errors or [error]
    findings = ledger.findings(campaign.known if campaign else {})
    report.results = [finding.result for finding in findings]
    if not (ledger.tally.checked or findings or report.errors or report.interrupted):
        report.errors.append(InputError("nothing to check: no claim was tried before the hunt ended"))
    return Hunt(report, findings, ledger.tally, seed, time.monotonic() - start)


def _check_builds(target: Target, report: Report) -> None:
    """Each build is tried on an empty function, so that a wrong call is not taken for a bug."""
    for key, build in (("llvm", target.opt), ("base", target.base)):
        if build is not None:
            if not target.plain.entries(_PROBE, build):
                raise InputError(
                    f"{build.program} printed no analysis, so it does not seem to be LLVM's `opt`"
                )
            if target.passes is not None:
                target.pipeline(build).check(target.timeout)
            report.versions[key] = build.version
    report.opt_command = [target.opt.program, *target.arguments]
