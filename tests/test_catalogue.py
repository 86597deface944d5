import scevsmt


def test_every_rule_has_its_expected_verdict():
    report = scevsmt.check()
    assert not report.errors
    assert [(result.unit, result.verdict) for result in report.results if result.status()] == []
