"""Draw a measure with matplotlib."""

import warnings
from collections.abc import Callable, Sequence
from io import BytesIO
from itertools import groupby
from math import nan

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ticked
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from . import Measure
from .graph import draw_graph
from .palette import BLUE, GREY, INK, OUTCOMES, PALE_RED, RED, ROUNDED_FROM, STYLE, label, number
from .recurrences import RecurrenceRun
from .sweeps import Axis, CountSweep, FailureMap, Outcome, Sample

_SHADES = {
    Outcome.FAILS: PALE_RED,
    Outcome.WEAK: "#fdf0cf",
    Outcome.EXCLUDED: "#f0f0f0",
    Outcome.UNFINISHED: "#d0d7de",
}
# With no date, the same run gives the same file.
_METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}


def _chart(title: str, height: float = 3.5) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.2, height))
    axes = figure.add_axes((0.15, 1.0 / height, 0.8, 1 - 1.38 / height))
    axes.set_title(label(title))
    return figure, axes


def _legend(figure: Figure, handles: Sequence[Artist]) -> None:
    figure.legend(handles=handles, loc="lower center", ncols=3 if len(handles) > 4 else 2 + len(handles) % 2)


def _whole_ticks(ticked: Ticked, spell: Callable[[int], str] = number) -> None:
    ticked.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 4, 5, 10], min_n_ticks=1))
    ticked.set_major_formatter(FuncFormatter(lambda value, _: spell(round(value))))


def _mark_input(ticked: Ticked, axis: Axis) -> None:
    """Values are drawn by their position, since a float cannot tell neighbouring i64 values apart."""
    values, span = axis.values, axis.values[-1] + 1 - axis.values[0]
    quarters = [values[0] + span * part // 4 for part in range(4)]
    places = sorted({values.index(each) for each in (*quarters, values[-1]) if each in values})
    name = f"{label(axis.name, 30)} (i{axis.width}{', sampled' * (len(values) < span)})"
    if values[0] < ROUNDED_FROM:
        ticked.set_ticks(places, [number(values[place]) for place in places])
    else:
        name += f", from {label(str(axis.witness), 24)}"
        ticked.set_ticks(places, [f"{values[place] - axis.witness:+}" for place in places])
    ticked.set_label_text(name)


def _shade(axes: Axes, samples: list[Sample]) -> list[Artist]:
    shades: dict[Outcome, Artist] = {}
    for outcome, group in groupby(enumerate(samples), lambda pair: pair[1].outcome):
        places = [place for place, _ in group]
        if outcome in _SHADES:
            span = places[0] - 0.5, places[-1] + 0.5
            shades[outcome] = axes.axvspan(*span, color=_SHADES[outcome], lw=0, label=outcome.value)
    return list(shades.values())


def _scale(samples: list[Sample]) -> tuple[int, int]:
    """The lowest and highest count on the axis. A few huge ones would flatten the rest."""
    counts = sorted(
        count for each in samples for count in (each.real, each.claimed) if count is not None
    ) or [0]
    usual = [count for count in counts if count < 256 + 8 * counts[(len(counts) - 1) // 2]]
    base = usual[0] if 2 * usual[0] > usual[-1] > 256 else 0
    return base, max(usual[-1], base + 1)


def _count(sweep: CountSweep) -> Figure:
    axis, samples = sweep.axis, sweep.samples
    figure, axes = _chart(f"Claimed and real count of {sweep.loop}")
    shades, (base, top) = _shade(axes, samples), _scale(samples)
    handles: list[Artist] = []

    def above(places: list[int], colour: str, name: str) -> None:
        if places:
            handles.extend(
                axes.plot(places, [1.1 * (top - base)] * len(places), "^", color=colour, ms=4, label=name)
            )

    def line(counts: list[int | None], name: str, colour: str, width: float = 3, dashes: str = "-") -> None:
        edges = [place + side for place in range(len(counts)) for side in (-0.5, 0.5)]
        heights = [
            nan if count is None or count > top else float(count - base) for count in counts for _ in "lr"
        ]
        if set(counts) != {None}:
            handles.extend(
                axes.plot(edges, heights, dashes, color=colour, lw=width, label=name, solid_capstyle="butt")
            )
        huge = {place: count for place, count in enumerate(counts) if count is not None and count > top}
        above(list(huge), colour, f"up to {number(max(huge.values(), default=0))}")

    line([None if each.is_cut_short else each.real for each in samples], "real", BLUE)
    line([each.real if each.is_cut_short else None for each in samples], "real, cut short", "#8fb8e0")
    line([each.claimed for each in samples], "claimed" + " bound" * sweep.is_bound, RED, 1.4, "--")
    above([place for place, each in enumerate(samples) if each.is_endless], BLUE, "never ends")
    witness = f"witness: {number(axis.witness)}"
    handles.append(axes.axvline(axis.values.index(axis.witness), color=INK, lw=0.8, ls=":", label=witness))
    axes.set_xlim(-0.5 - len(samples) / 100, len(samples) * 1.01 - 0.5)
    axes.set_ylim(-0.06 * (top - base), 1.16 * (top - base))
    axes.set_ylabel(f"backedges, from {label(str(base), 20)}" if base else "backedges taken")
    _mark_input(axes.xaxis, axis)
    _whole_ticks(axes.yaxis, "{:+}".format if base else number)
    _legend(figure, [*handles, *shades])
    return figure


def _map(found: FailureMap) -> Figure:
    x, y, order = found.x, found.y, list(Outcome)
    figure, axes = _chart("Failing inputs", 4.4)
    cells = [[order.index(outcome) for outcome in row] for row in found.rows]
    colours = ListedColormap([OUTCOMES[outcome] for outcome in order])
    axes.imshow(cells, cmap=colours, vmin=0, vmax=len(order) - 1, origin="lower", interpolation="none")
    name = f"witness: {number(x.witness)}, {number(y.witness)}"
    at = x.values.index(x.witness), y.values.index(y.witness)
    witness = axes.plot(*at, "o", mfc="none", mec=INK, mew=1.3, ms=10, clip_on=False, label=name)
    _mark_input(axes.xaxis, x)
    _mark_input(axes.yaxis, y)
    seen = {outcome for row in found.rows for outcome in row}
    _legend(
        figure, [*[Patch(color=OUTCOMES[each], label=each.value) for each in order if each in seen], *witness]
    )
    return figure


def _recurrence(run: RecurrenceRun) -> Figure:
    figure, axes = _chart(run.name)
    ks, values, exact = ([float(each) for each in row] for row in (run.iterations, run.values, run.exact))
    low = -(1 << run.width - 1) if run.is_signed else 0
    limits = [low, low + (1 << run.width) - 1]
    axes.axhspan(float(limits[0]), float(limits[1]), color="#edf2f8", lw=0)
    handles = axes.plot(ks, exact, color=GREY, lw=1, ls="--", label="with no wrapping")
    size = 5 if len(ks) < 24 else 3
    for is_reached, name, face in ((True, "value", BLUE), (False, "after the run's end", "white")):
        places = [
            i for i, k in enumerate(run.iterations) if (run.last is None or k <= run.last) == is_reached
        ]
        if places:
            points = [ks[i] for i in places], [values[i] for i in places]
            handles += axes.plot(*points, "o", color=BLUE, mfc=face, ms=size, label=name, zorder=3)
    at = run.iterations.index(run.wraps_at)
    what = f"<{run.flag}> fails" if run.flag else "wraps"
    name = f"{what}: {number(run.exact[at])} becomes {number(run.values[at])}"
    handles += axes.plot([ks[at]] * 2, [exact[at], values[at]], color=RED, lw=1.6, marker="_", label=name)
    span = float(1 << run.width)
    reach = [*map(float, limits), exact[at], *[each for each in exact if abs(each - exact[at]) < span / 2]]
    axes.set(xlabel="iteration", ylim=(min(reach) - span / 10, max(reach) + span / 10))
    _whole_ticks(axes.xaxis)
    marks = sorted({*limits, 0})
    axes.set_yticks([float(each) for each in marks], [number(each) for each in marks])
    axes.set_ylabel(f"{'signed' if run.is_signed else 'unsigned'} i{run.width}")
    _legend(figure, handles)
    return figure


def _figure(measure: Measure) -> Figure:
    match measure:
        case CountSweep():
            return _count(measure)
        case FailureMap():
            return _map(measure)
        case RecurrenceRun():
            return _recurrence(measure)
    return draw_graph(measure)


def draw(measure: Measure, format: str) -> bytes:
    file = BytesIO()
    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _figure(measure).savefig(file, format=format, metadata=_METADATA[format])
    return file.getvalue()
