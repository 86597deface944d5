"""`reduce`: shrink a function while `opt` still prints a false claim of the same kind about it."""

import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..ir.spelling import unescaped
from ..jobs.function_audit import FunctionAudit
from ..jobs.options import Options
from ..jobs.outcome import versions
from ..jobs.workers import unit_of_work
from ..llvm.modules import module_of, read_source
from ..llvm.opt import find_opt
from ..llvm.printer import Entry, LoopEntry, ValueEntry
from ..results import KINDS, Report, Verdict
from ..source import InputError
from . import reduce_edits as edits
from .reduce_draft import Draft
from .reduce_oracle import QUICK_SECONDS, Finding, Oracle, failure_of, first_failure

DEFAULT_SECONDS = 600.0
# Below this many instructions, the claim may move to another subject.
SMALL_FUNCTION = 30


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
    def __init__(self, oracle: Oracle, draft: Draft, finding: Finding, deadline: float) -> None:
        self._oracle, self._deadline = oracle, deadline
        self.draft, self.finding = draft, finding
        self.tried = {draft.text}

    def _still_fails(self, draft: Draft) -> Finding | None:
        old = self.finding
        may_move = draft.size <= SMALL_FUNCTION
        if not may_move and old.subject not in (*draft.blocks, *draft.function.definitions):
            return None
        setting, claims = self._oracle.claims(draft)
        claims = [
            each for each in claims if each.kind == old.kind and (may_move or each.subject == old.subject)
        ]
        for claim in sorted(claims, key=lambda each: each.subject != old.subject):
            found = failure_of(setting, claim, min(QUICK_SECONDS, self._oracle.timeout), old.witness)
            if found is not None and found.verdict in (old.verdict, Verdict.REFUTED):
                return found
        return None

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
            if (found := self._still_fails(draft)) is not None:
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


def _subject_of(entry: Entry) -> str | None:
    if isinstance(entry, ValueEntry):
        return entry.instruction
    return entry.loop if isinstance(entry, LoopEntry) else None


def _conclusion(oracle: Oracle, reducer: _Reducer) -> tuple[str, Report]:
    """The function as `opt` spells it, and an ordinary audit's result for the claim."""
    names = edits.readable_names(reducer.draft.function)
    draft, subject = reducer.draft.renamed(names), names.get(reducer.finding.subject, reducer.finding.subject)
    with unit_of_work():
        unit, text = oracle.unit(draft)
        if draft.size > SMALL_FUNCTION:
            unit.entries = [each for each in unit.entries if _subject_of(each) == subject]
        results = FunctionAudit(unit, oracle.timeout).run().results
    failed = [each for each in results if each.kind == reducer.finding.kind and each.counterexample]
    report = Report(versions=versions() | {"llvm": oracle.opt.version}, command="audit")
    report.results = sorted(failed, key=lambda each: each.verdict is not Verdict.REFUTED)[:1]
    if not failed:
        kind = reducer.finding.kind
        report.notes.append(
            f"The {kind} claim about {subject} was refuted, but a fresh audit finds no witness."
        )
    report.opt_command = [oracle.opt.program, *oracle.arguments]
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
    seconds: float = DEFAULT_SECONDS,
    options: Options | None = None,
) -> Reduction:
    """As `reduce`, for IR in a string, or bitcode."""
    if kind is not None and kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
    options, deadline = options or Options(), time.monotonic() + seconds
    oracle = Oracle(find_opt(opt), opt_args, options.timeout, file)
    # The drafts keep this `opt`'s own spelling, since an old release cannot read ours.
    module = module_of(oracle.opt.run(source, before or "verify", opt_args, seconds, file).module, file)
    with unit_of_work():
        drafts = [Draft.of(module, name) for name in module.bodies if options.selects(unescaped(name))]
    if not drafts:
        raise InputError(
            f"nothing to reduce: it defines no function{' of that name' * bool(options.only)}", file
        )
    first = first_failure(oracle, drafts, [kind] if kind else KINDS, deadline)
    if first is None:
        late = f" in {seconds:g} s" * (time.monotonic() > deadline)
        what = f"{kind or ''} claim of {oracle.opt.program}".lstrip()
        raise InputError(f"nothing to reduce: no {what} was refuted{late}", file)
    reducer, finished = _Reducer(oracle, *first, deadline), False
    with suppress(_Stop, KeyboardInterrupt):
        reducer.run()
        finished = True
    ir, report = _conclusion(oracle, reducer)
    return Reduction(ir, report, first[0].size, reducer.draft.size, len(reducer.tried) - 1, finished)


def reduce(
    path: str | os.PathLike[str],
    *,
    opt: str | os.PathLike[str] | None = None,
    kind: str | None = None,
    opt_args: Sequence[str] = (),
    before: str | None = None,
    seconds: float = DEFAULT_SECONDS,
    options: Options | None = None,
) -> Reduction:
    """Find a claim of `opt` that is refuted, of the given `kind` if any, and shrink its function. After
    `seconds` or Ctrl-C, the smallest so far is given. Raises `InputError` if there is no such claim."""
    source, file = read_source(Path(path)), os.fspath(path)
    return reduce_text(
        source, file, opt=opt, kind=kind, opt_args=opt_args, before=before, seconds=seconds, options=options
    )
