"""`reduce`: shrink a function while `opt` still makes a false claim of the same kind about it."""

import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..ir.spelling import unescaped
from ..jobs.options import Options
from ..jobs.outcome import versions
from ..jobs.sources import BYTES_FOR_A_TIMEOUT
from ..jobs.workers import GRACE_SECONDS, run_task, unit_of_work
from ..llvm.modules import module_of, read_source
from ..llvm.opt import Opt, find_opt
from ..llvm.passes import Pipeline, triple_line
from ..llvm.printers import Printer, printer_named, printer_of
from ..results import KINDS, Report, Verdict
from ..source import InputError
from . import reduce_edits as edits
from .reduce_draft import Draft
from .reduce_oracle import Finding, Oracle
from .reduce_pass import PassOracle

DEFAULT_SECONDS = 600.0


@dataclass(frozen=True)
class Reduction:
    """`report` has the one result: the claim about `ir` that is still false. Sizes count instructions."""

    ir: str
    report: Report
    original_size: int
    size: int
    attempts: int
    finished: bool


class _Stop(Exception):
    """The time for the reduction has passed."""


class _Reducer:
    def __init__(self, oracle: Oracle | PassOracle, draft: Draft, finding: Finding, deadline: float) -> None:
        self._oracle, self._deadline = oracle, deadline
        self.draft, self.finding = draft, finding
        self.tried = {draft.text}

    def _accepts(self, chosen: list[edits.Edit]) -> bool:
        if time.monotonic() > self._deadline:
            raise _Stop
        draft = self.draft.copy()
        for edit in chosen:
            edit(draft)
        draft = draft.tidied()
        if draft.text in self.tried:
            return False
        self.tried.add(draft.text)
        # The candidate may be invalid, or may crash `opt`, which is another bug.
        with unit_of_work(), suppress(InputError):
            if (found := self._oracle.still_fails(draft, self.finding)) is not None:
                self.draft, self.finding = Draft.of(draft.module, draft.name), found
                return True
        return False

    def _apply(self, listing: Callable[[Draft, str], edits.Edits], together: bool = True) -> None:
        """Try the edits all at once, then in halves, and so on; or else only one by one."""
        listed = list(listing(self.draft, self.finding.subject))
        size = len(listed) if together else 1
        while size:
            start = 0
            while start < len(listed):
                if self._accepts(listed[start : start + size]):
                    listed = list(listing(self.draft, self.finding.subject))
                else:
                    start += size
            size = min(size // 2, len(listed))

    def run(self) -> None:
        before = None
        while before != self.draft.text:
            before = self.draft.text
            for listing in (
                edits.result,
                edits.unrelated_instructions,
                edits.detours,
                edits.straight_lines,
                edits.instructions,
            ):
                self._apply(listing)
            # Narrow types come early, since they make every later claim quick to decide.
            for listing in (edits.types, edits.branches, edits.empty_blocks, edits.operands):
                self._apply(listing, together=False)
            self._apply(edits.decorations)
            self._apply(edits.layout)
            self._apply(lambda draft, _: edits.flags_fixed(draft, self.finding.witness), together=False)
        self._apply(edits.block_order)


def _conclusion(oracle: Oracle | PassOracle, reducer: _Reducer) -> tuple[str, Report]:
    """The function as `opt` spells it, and an ordinary audit's result for the claim."""
    names, found = edits.readable_names(reducer.draft.function), reducer.finding
    subject = names.get(found.subject, found.subject)
    witness = replace(
        found.witness,
        inputs={names.get(name, name): value for name, value in found.witness.inputs.items()},
        choices={names.get(name, name): values for name, values in found.witness.choices.items()},
    )
    with unit_of_work():
        text, results = oracle.audit(
            reducer.draft.renamed(names), replace(found, subject=subject, witness=witness)
        )
    failed = [each for each in results if each.kind == found.kind and each.counterexample]
    report = Report(sorted(failed, key=lambda each: each.verdict is not Verdict.REFUTED)[:1], command="audit")
    if not failed:
        report.notes.append(
            f"The {found.kind} claim about {subject} was refuted, but a fresh audit finds no witness."
        )
    text = re.sub(r"^(; ModuleID|source_filename|; Function Attrs).*\n| +; preds = .*", "", text, flags=re.M)
    return text.lstrip("\n"), report


def reduce_text(
    source: str | bytes,
    file: str = "<text>",
    *,
    opt: str | os.PathLike[str] | None = None,
    kind: str | None = None,
    opt_args: Sequence[str] = (),
    before: str | None = None,
    pipeline: str | None = None,
    printer: str | None = None,
    seconds: float = DEFAULT_SECONDS,
    options: Options | None = None,
) -> Reduction:
    """As `reduce`, for IR in a string, or bitcode."""
    if kind is not None and kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
    if kind is not None and (kind == "refinement") != (pipeline is not None):
        raise ValueError("the kind `refinement` goes with a pipeline, and no other kind does")
    source_of_claims = printer_of(kind) if printer is None else printer_named(printer)
    if printer is not None and (pipeline is not None or (kind and printer_of(kind) is not source_of_claims)):
        raise ValueError(f"the printer {printer} makes no {kind or 'refinement'} claims")
    options = replace(options or Options(), progress=None)
    work = partial(
        _reduce,
        source,
        file,
        find_opt(opt),
        kind,
        opt_args,
        before,
        pipeline,
        source_of_claims,
        seconds,
        options,
    )
    # The last attempt and the closing audit may each run on past `seconds`.
    return run_task(work, file, seconds + 10 * options.timeout + GRACE_SECONDS, patience=10)


def _reduce(
    source: str | bytes,
    file: str,
    program: Opt,
    kind: str | None,
    opt_args: Sequence[str],
    before: str | None,
    pipeline: str | None,
    printer: Printer,
    seconds: float,
    options: Options,
) -> Reduction:
    deadline = time.monotonic() + seconds
    limit = min(seconds, options.timeout * (1 + len(source) // BYTES_FOR_A_TIMEOUT))
    # The drafts keep this `opt`'s own spelling, since an old release cannot read ours.
    text = program.run(source, before or "verify", opt_args, limit, file).module
    module = module_of(text, file)
    oracle = (
        Oracle(program, opt_args, options.timeout, file, [kind] if kind else KINDS, printer)
        if pipeline is None
        else PassOracle(Pipeline(program, pipeline, opt_args), triple_line(text), options.timeout, file)
    )
    with unit_of_work():
        drafts = [Draft.of(module, name) for name in module.bodies if options.selects(unescaped(name))]
    if not drafts:
        raise InputError(
            f"nothing to reduce: it defines no function{' of that name' * bool(options.only)}", file
        )
    first = oracle.first_failure(drafts, deadline)
    if first is None:
        late = f" in {seconds:g} s" * (time.monotonic() > deadline)
        what = f"{kind or 'refinement' * bool(pipeline)} claim of {program.program}".lstrip()
        raise InputError(f"nothing to reduce: no {what} was refuted{late}", file)
    reducer, finished = _Reducer(oracle, *first, deadline), False
    with suppress(_Stop, KeyboardInterrupt):
        reducer.run()
        finished = True
    ir, report = _conclusion(oracle, reducer)
    report.versions, report.opt_command = versions() | {"llvm": program.version}, [program.program, *opt_args]
    return Reduction(ir, report, first[0].size, reducer.draft.size, len(reducer.tried) - 1, finished)


def reduce(
    path: str | os.PathLike[str],
    *,
    opt: str | os.PathLike[str] | None = None,
    kind: str | None = None,
    opt_args: Sequence[str] = (),
    before: str | None = None,
    pipeline: str | None = None,
    printer: str | None = None,
    seconds: float = DEFAULT_SECONDS,
    options: Options | None = None,
) -> Reduction:
    """Find a claim of `opt` that is refuted, of the given `kind` if any, and shrink its function. After
    `seconds` or Ctrl-C, the smallest so far is given. With `pipeline`, the claim is that those passes keep
    the function's meaning. Raises `InputError` if there is no such claim."""
    source, file = read_source(Path(path)), os.fspath(path)
    return reduce_text(
        source,
        file,
        opt=opt,
        kind=kind,
        opt_args=opt_args,
        before=before,
        pipeline=pipeline,
        printer=printer,
        seconds=seconds,
        options=options,
    )
