"""The shipped catalogue, and the counterexamples that are generated from it."""

import json
from pathlib import Path

import pytest

import scevsmt

COUNTEREXAMPLES = Path(__file__).parent.parent / "counterexamples"
OBLIGATIONS = [
    *("ceiling-without-overflow", "ult-count", "slt-count", "sgt-count", "ne-count"),
    *("quotient-of-quotient", "product-of-recurrences", "ult-max-count"),
]


def documents(folder):
    return {path.name: json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))}


def without_witnesses(folder):
    """Which witness is found may change with Z3's version."""
    return {
        name: [document[key] for key in ("unit", "claim", "verdict", "rule")]
        for name, document in documents(folder).items()
    }


def test_catalogue_has_its_expected_verdicts_and_generates_the_counterexamples(tmp_path):
    """One test, so that the catalogue is decided once however the tests are shared out."""
    report = scevsmt.check()
    assert not report.errors
    assert [(result.unit, result.verdict) for result in report.results if result.status()] == []
    scevsmt.save(report, tmp_path)
    assert without_witnesses(COUNTEREXAMPLES) == without_witnesses(tmp_path), "regenerate: see the README"


def test_each_counterexample_fails_again_as_it_was_saved():
    saved = documents(COUNTEREXAMPLES)
    report = scevsmt.replay(COUNTEREXAMPLES)
    assert not report.errors
    assert len(report.results) == len(saved) > 0
    for result in report.results:
        document, found = saved[Path(result.file).name], result.counterexample
        assert found is not None, result.file
        assert (result.verdict, found.claimed, found.actual) == tuple(
            document[key] for key in ("verdict", "claimed", "actual")
        )


@pytest.mark.parametrize("name", OBLIGATIONS)
def test_hard_obligations_are_proved_at_all_widths(name):
    (result,) = scevsmt.check(options=scevsmt.Options(only=name)).results
    assert (result.verdict, result.widths, result.where) == ("proved", "all", None)
