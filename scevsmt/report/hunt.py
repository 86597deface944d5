"""The findings of a hunt, for a terminal or in another format."""

from dataclasses import asdict
from textwrap import indent
from typing import Unpack

from ..documents import report_to_json
from ..results import OPT_FAILURES
from ..search.hunt.campaign import Hunt
from ..search.hunt.cases import Tally
from ..search.hunt.ledger import Finding
from . import Style, render_document
from .text import details
from .wording import plural, printable


def progress_line(tally: Tally, bugs: int) -> str:
    skipped = f", {tally.skipped:,} skipped" * bool(tally.skipped)
    return (
        f"{tally.functions:,} functions ({tally.checked:,} run, {tally.solved:,} given to the solver"
        f"{skipped}), {tally.claims:,} claims, {plural(bugs, 'distinct bug')}"
    )


def _finding(finding: Finding) -> str:
    result = finding.result
    origin = f"{'reduced from ' * finding.is_reduced}function {finding.index}"
    hits = f"{plural(finding.hits, 'function')}; this is {origin}"
    if result.kind in OPT_FAILURES:
        text = f"{result.unit}: {result.reason}\n  hits    {hits}"
    else:
        known = ", ".join(finding.known) or "no bug of the catalogue has this cause"
        about = f"{result.kind} of {result.subject}"
        variants = [("also", f"{each.cause}: {plural(each.hits, 'function')}") for each in finding.variants]
        text = details(
            result, ("cause", finding.cause), *variants, ("known", known), ("hits", hits), ("about", about)
        )
    return f"{text}\n\n{indent(finding.ir.strip(), '  ')}"


def render_hunt(hunt: Hunt, format: str = "text", **style: Unpack[Style]) -> str:
    if format != "text":
        document = report_to_json(hunt.report)
        for result, finding in zip(document["results"], hunt.findings):
            was_run = finding.result.kind not in OPT_FAILURES
            result["counterexample"] = (result["counterexample"] if was_run else {}) | {"ir": finding.ir}
            result |= {key: getattr(finding, key) for key in ("index", "hits", "known")}
            result["reduced"] = finding.is_reduced
            result["variants"] = [
                {"cause": each.cause, "hits": each.hits, "ir": each.ir} for each in finding.variants
            ]
        document["hunt"] = asdict(hunt.tally) | {"seed": hunt.seed, "seconds": round(hunt.seconds, 3)}
        return render_document(document, format, **style)
    listing = [
        f"  {each.cause}: {plural(each.hits, 'function')}, {'known' if each.known else 'new'}"
        for each in hunt.findings
    ]
    totals = f"{progress_line(hunt.tally, len(hunt.findings))}, in {hunt.seconds:.0f} s with seed {hunt.seed}"
    return printable("\n\n".join([*map(_finding, hunt.findings), "\n".join([totals, *listing])])) + "\n"
