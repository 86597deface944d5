"""Pictures of counterexamples. All that they show comes from runs of the interpreter."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from ...jobs.saved import safe_names, write_whole
from ...jobs.workers import unit_of_work
from ...results import OPT_FAILURES, Report, Result
from ...semantics.state import Unsupported
from ...source import InputError
from .. import PICTURE_FORMATS
from .experiment import Experiment, experiment_of
from .paths import WitnessPath, witness_path
from .recurrences import RecurrenceRun, recurrence_run
from .sweeps import CountSweep, FailureMap, count_sweep, failure_map

Measure = CountSweep | FailureMap | RecurrenceRun | WitnessPath

NEEDS_EXTRA = "pictures need matplotlib: install the `plot` extra, as in pip install '.[plot]'"
# Blocks that the interpreter may run for all maps together, and at least for each.
ALL_STEPS, LEAST_STEPS = 3_000_000, 90_000


@dataclass(frozen=True)
class Picture:
    """`index` is its result's place in the report. `kind` is `count`, `inputs`, `recurrence` or `flow`."""

    index: int
    kind: str
    caption: str
    format: str
    data: bytes
    path: Path | None = None


def can_draw() -> bool:
    return find_spec("matplotlib") is not None


def require_plotting() -> None:
    if not can_draw():
        raise InputError(NEEDS_EXTRA)


def worth_drawing(report: Report) -> list[int]:
    """The results that have a run, but for those that follow from another. The unexpected come first."""
    results = report.results
    indices = [
        index
        for index, result in enumerate(results)
        if result.counterexample is not None
        and result.kind not in OPT_FAILURES
        and (report.command != "audit" or result.cause in (None, result.title))
    ]
    return sorted(indices, key=lambda i: (not report.status_of(results[i]), "count" not in results[i].kind))


def _measures(experiment: Experiment, steps: int) -> Iterator[Measure | None]:
    wide = experiment.widened()
    yield count_sweep(wide)
    yield failure_map(wide, steps)
    yield recurrence_run(wide) or (None if wide is experiment else recurrence_run(experiment))
    yield witness_path(experiment)


def measure(result: Result, steps: int = ALL_STEPS) -> list[Measure]:
    """The data of each picture that this counterexample has."""
    with unit_of_work():
        try:
            return [each for each in _measures(experiment_of(result), steps) if each is not None]
        except (InputError, Unsupported):
            return []


def draw_pictures(report: Report, format: str = "svg", limit: int | None = None) -> list[Picture]:
    """The pictures of each counterexample, or of the first `limit`. It needs the `plot` extra."""
    if format not in PICTURE_FORMATS:
        raise ValueError(f"format must be one of {', '.join(PICTURE_FORMATS)}, not {format!r}")
    require_plotting()
    indices = worth_drawing(report)[:limit]
    if not indices:
        return []
    from .charts import draw

    steps = max(ALL_STEPS // len(indices), LEAST_STEPS)
    return [
        Picture(index, each.kind, each.caption, format, draw(each, format))
        for index in indices
        for each in measure(report.results[index], steps)
    ]


def save_pictures(report: Report, folder: str | os.PathLike[str], format: str = "svg") -> list[Picture]:
    """Write each picture to `NAME.KIND.FORMAT`. Raises `InputError` if the folder cannot be written."""
    stems: dict[int, str] = {}
    saved = []
    for picture in sorted(draw_pictures(report, format), key=lambda each: each.index):
        if picture.index not in stems:
            names, taken = safe_names(report.results[picture.index].unit), set(stems.values())
            stems[picture.index] = next(name for name in names if name not in taken)
        path = Path(folder, f"{stems[picture.index]}.{picture.kind}.{format}")
        write_whole(path, picture.data)
        saved.append(replace(picture, path=path))
    return saved
