"""From one IR file to the functions that a pipeline changes."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ..ir.module import Module
from ..llvm.extract import extract_function
from ..llvm.modules import module_of, read_source
from ..llvm.passes import Pipeline, triple_line
from ..refine.version import is_unchanged
from ..source import InputError, Line, split_lines
from .options import Options
from .sources import opt_seconds, optnone_note, title_of

# Metadata that makes behaviour undefined in ways that are not modelled.
_UNMODELLED = re.compile(
    r"!(tbaa|tbaa\.struct|noalias|alias\.scope|invariant\.load|invariant\.group|llvm\.access\.group"
    r"|nofpclass|callees) !"
)


@dataclass
class Change:
    """One function standing alone, before and after. `texts` has both as the audited `opt` spells them.
    `obstacle` is a reason why no proof would be sound."""

    file: str
    name: str
    before: list[Line]
    after: list[Line]
    texts: tuple[str, str]
    line: int = 0
    obstacle: str | None = None
    relies_on_more: bool = False

    @property
    def title(self) -> str:
        return title_of(self.name)


@dataclass
class Changes:
    """`functions` counts those that were looked at."""

    changes: list[Change] = field(default_factory=list)
    functions: int = 0
    notes: list[str] = field(default_factory=list)


def changes_in(pipeline: Pipeline, base: Pipeline | None, path: Path, options: Options) -> Changes:
    file, source = str(path), read_source(path)
    found = changes_of(source, file, pipeline, opt_seconds(path, options), options, base)
    if isinstance(source, str) and pipeline.before is None:
        written = Module(split_lines(source, file)).entities
        for change in found.changes:
            change.line = written[change.name].number if change.name in written else 0
    return found


def changes_of(
    source: str | bytes,
    file: str,
    pipeline: Pipeline,
    timeout: float,
    options: Options,
    base: Pipeline | None = None,
) -> Changes:
    """With `base`, only the functions that it does not turn into the same."""
    texts = pipeline.run(source, timeout, file)
    if not all(text.strip() for text in texts):
        raise InputError(
            f"{pipeline.opt.program} printed no module, so it does not seem to be LLVM's `opt`", file
        )
    before, after = (pipeline.read(text, file) for text in texts)
    other = base.read(base.run(source, timeout, file)[1], file) if base else None
    own = [module_of(text, file) for text in texts] if pipeline.needs_upgrade else None
    triple = triple_line(texts[0])
    found = Changes()
    for name in [name for name in before.bodies if options.selects(title_of(name))]:
        found.functions += 1
        if name not in after.bodies:
            found.notes.append(f"{file}: the pipeline removed {name}, so there is nothing to compare it with")
            continue
        old, new = (extract_function(module, name) for module in (before, after))
        if is_unchanged(old, new) or (other and name in other.bodies and _same_body(other, after, name)):
            continue
        extracts = [extract_function(module, name) for module in own] if own else (old, new)
        first, second = (triple + "".join(f"{line.text}\n" for line in lines) for lines in extracts)
        change = Change(file, name, old, new, (first, second))
        promised = [_promises(module, name) for module in (before, after)]
        if added := promised[1] - promised[0]:
            change.obstacle = f"the pass added `!{min(added)}` metadata, which is not modelled"
        change.relies_on_more = bool(promised[0])
        found.changes.append(change)
    found.notes += optnone_note(
        before, before.bodies.keys() - {each.name for each in found.changes}, options, file
    )
    return found


def _promises(module: Module, name: str) -> Counter[str]:
    return Counter(
        kind for line in module.bodies[name] if "!" in line.text for kind in _UNMODELLED.findall(line.text)
    )


def _same_body(one: Module, other: Module, name: str) -> bool:
    """Releases spell the attributes of intrinsics differently, so declarations are left out."""
    extracts = (extract_function(module, name) for module in (one, other))
    old, new = (
        [line for line in lines if not line.text.startswith(("declare", "target"))] for lines in extracts
    )
    return is_unchanged(old, new)
