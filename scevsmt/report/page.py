"""One HTML page that needs nothing else. Results are data in it, which a script filters and shows."""

import re
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from .pictures import NEEDS_EXTRA, Picture, can_draw, draw_pictures, worth_drawing
from .templating import load_template
from .text import is_numeric
from .view import Entry, View, urgency
from .wording import printable

# A counterexample's pictures take about a quarter of a second.
MAX_PICTURED = 60


def _inline(picture: Picture) -> Markup:
    """The `svg` element alone, whose text matplotlib has escaped. HTML needs no namespaces."""
    svg = picture.data.decode()
    start, _, rest = svg[svg.index("<svg") :].partition(">")
    return Markup(re.sub(r' (xmlns\S*|height)="[^"]*"', "", start) + ">" + rest)


class _Rows:
    """Each result as a short record. A listing that many results share is kept once."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.listings: dict[str, int] = {}

    def _listing(self, text: str) -> int:
        return self.listings.setdefault(text, len(self.listings))

    def of(self, entry: Entry) -> dict[str, Any]:
        result, listing = entry.result, entry.listing
        facts = [*entry.facts, ("at", entry.place), ("source", result.source), ("printed", result.printed)]
        if _follows(entry) and self._view.report.command == "audit":
            facts.append(("follows", result.cause))
        facts += [("method", result.method), ("time", f"{1000 * result.seconds:,.1f} ms")]
        traces = [
            [title, trace.columns, trace.rows, [is_numeric(trace, i) for i in range(len(trace.columns))]]
            for title, trace in entry.traces
        ]
        optional = {
            "status": entry.status,
            "about": result.about,
            "listing": listing and [self._listing("\n".join(listing.lines)), listing.marked],
            "explanation": entry.explanation and [self._listing(entry.explanation.rstrip()), []],
            "traces": traces,
            "diff": entry.diff,
        }
        return {
            "id": entry.index,
            **{key: getattr(result, key) for key in ("verdict", "kind", "unit", "subject", "claim")},
            "headline": entry.headline,
            "facts": [fact for fact in facts if fact[1]],
            **{key: value for key, value in optional.items() if value},
        }


def _printable(data: Any) -> Any:
    if isinstance(data, str):
        return printable(data)
    if isinstance(data, dict):
        return {key: _printable(value) for key, value in data.items()}
    return [_printable(each) for each in data] if isinstance(data, list | tuple) else data


def _pictures(view: View, given: Sequence[Picture] | None) -> tuple[Sequence[Picture], list[str]]:
    """The pictures, and a note if some are missing."""
    if given is not None and all(each.format == "svg" for each in given):
        return given, []
    count = len(worth_drawing(view.report))
    if not can_draw():
        return [], [f"This page has no pictures, since {NEEDS_EXTRA}."] * bool(count)
    note = f"Only {MAX_PICTURED} of {count:,} counterexamples have pictures. --pictures DIR draws them all."
    return draw_pictures(view.report, limit=MAX_PICTURED), [note] * (count > MAX_PICTURED)


def render_page(view: View, given: Sequence[Picture] | None) -> str:
    rows = _Rows(view)
    results = [
        rows.of(entry) for entry in sorted(view.entries, key=lambda entry: (urgency(entry), _follows(entry)))
    ]
    pictures, notes = _pictures(view, given)
    template = load_template("page.html.j2", {"printable": printable, "inline": _inline}, autoescape=True)
    template.environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return template.render(
        view=view,
        data=_printable({"results": results, "listings": list(rows.listings)}),
        pictures=pictures,
        notes=[*view.report.notes, *notes],
    )


def _follows(entry: Entry) -> bool:
    return entry.result.cause not in (None, entry.result.title)
