"""Counterexamples that users have saved must replay in every later release. Never regenerate these files."""

import json
from pathlib import Path

import pytest

import scevsmt


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parent / "formats").glob("*.json")), ids=lambda p: p.stem
)
def test_a_saved_counterexample_fails_as_it_did(path):
    saved = json.loads(path.read_text())
    (result,) = scevsmt.replay(path).results
    found = result.counterexample
    assert (result.verdict, found.claimed, found.actual) == (
        saved["verdict"],
        saved["claimed"],
        saved["actual"],
    )
