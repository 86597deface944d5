"""Rules from outside the catalogue get their verdicts, the true ones at all widths."""

from pathlib import Path

import scevsmt


def test_patch_style_rules_are_decided_at_all_widths():
    report = scevsmt.check(Path(__file__).parent / "rules" / "patch-style.scev")
    assert report.results and not report.errors
    assert [(result.unit, result.verdict) for result in report.results if result.status()] == []
    assert all(result.widths == "all" for result in report.results if result.verdict == "proved")
