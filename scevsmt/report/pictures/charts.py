"""Draw a measure with matplotlib."""

import warnings
from collections.abc import Sequence
from io import BytesIO
from itertools import groupby
from math import nan

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from . import Measure
from .graph import draw_graph
from .palette import BLUE, GREY, INK, OUTCOMES, PALE_RED, RED, STYLE, label, number
from .recurrences import RecurrenceRun
from .sweeps import Axis, CountSweep, FailureMap, Outcome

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


def _whole_ticks(axes: Axes, *names: str) -> None:
    for axis in (getattr(axes, name) for name in names):
        axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 4, 5, 10], min_n_ticks=1))
        axis.set_major_formatter(FuncFormatter(lambda value, _: number(round(value))))


def _ticks(axis: Axis) -> tuple[list[int], list[str]]:
    """Values are drawn by their position, since a float cannot tell neighbouring i64 values apart."""
    values = axis.values
    quarters = [values[0] + (values[-1] + 1 - values[0]) * part // 4 for part in range(4)]
    places = sorted({values.index(each) for each in (*quarters, values[-1]) if each in values})
    return places, [number(values[place]) for place in places]


def _count(sweep: CountSweep) -> Figure:
    axis, samples = sweep.axis, sweep.samples
    figure, axes = _chart(f"Claimed and real count of {sweep.loop}")
    shades = {}
    for outcome, group in groupby(enumerate(samples), lambda pair: pair[1].outcome):
        places = [place for place, _ in group]
        if outcome in _SHADES:
            shades[outcome] = axes.axvspan(
                places[0] - 0.5, places[-1] + 0.5, color=_SHADES[outcome], lw=0, label=outcome.value
            )
    edges = [place + side for place in range(len(samples)) for side in (-0.5, 0.5)]
    handles: list[Artist] = []
    lines = {
        "real": ([None if each.is_cut_short else each.real for each in samples], BLUE, 3.0, "-"),
        "real, cut short": (
            [each.real if each.is_cut_short else None for each in samples],
            "#8fb8e0",
            3.0,
            "-",
        ),
        "claimed" + " bound" * sweep.is_bound: ([each.claimed for each in samples], RED, 1.4, "--"),
    }
    for name, (counts, colour, width, dashes) in lines.items():
        if set(counts) != {None}:
            heights = [nan if count is None else float(count) for count in counts for _ in "lr"]
            handles += axes.plot(
                edges, heights, color=colour, lw=width, ls=dashes, label=name, solid_capstyle="butt"
            )
    known = [count for each in samples for count in (each.real, each.claimed) if count is not None]
    top = float(max(known, default=0) or 1)
    if endless := [place for place, each in enumerate(samples) if each.is_endless]:
        handles += axes.plot(endless, [1.1 * top] * len(endless), "^", color=BLUE, ms=3.5, label="never ends")
    handles.append(
        axes.axvline(
            axis.values.index(axis.witness),
            color=INK,
            lw=0.8,
            ls=":",
            label=f"witness: {number(axis.witness)}",
        )
    )
    axes.set(xlim=(-0.5 - len(samples) / 100, len(samples) * 1.01 - 0.5), ylim=(-0.06 * top, 1.16 * top))
    axes.set(xlabel=f"{label(axis.name)} (i{axis.width})", ylabel="backedges taken")
    axes.set_xticks(*_ticks(axis))
    _whole_ticks(axes, "yaxis")
    _legend(figure, [*handles, *shades.values()])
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
    for axis, set_label, set_ticks in (
        (x, axes.set_xlabel, axes.set_xticks),
        (y, axes.set_ylabel, axes.set_yticks),
    ):
        set_label(
            f"{label(axis.name, 30)} (i{axis.width}{', sampled' * (len(axis.values) < 1 << axis.width)})"
        )
        set_ticks(*_ticks(axis))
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
    handles: list[Artist] = [
        axes.axhspan(*map(float, limits), color="#f3f6fa", lw=0, label=f"range of i{run.width}")
    ]
    handles += axes.plot(ks, exact, color=GREY, lw=1, ls="--", label="with no wrapping")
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
    _whole_ticks(axes, "xaxis")
    marks = sorted({*limits, 0})
    axes.set_yticks([float(each) for each in marks], [number(each) for each in marks])
    axes.set_ylabel("signed" if run.is_signed else "unsigned")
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
