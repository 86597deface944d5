"""The examples in the README and the API page do what they show."""

import re
from pathlib import Path

import scevsmt

ROOT = Path(__file__).parent.parent


def blocks(page):
    return re.findall(r"^```\w*\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def block(page, start):
    return next(each for each in blocks(page) if each.startswith(start))


def test_readme_shows_the_real_counterexample():
    report = scevsmt.check(options=scevsmt.Options(only="stride-127"))
    assert scevsmt.render(report, "text").startswith(block("README.md", "stride-127"))


def test_readme_shows_what_its_rule_gives():
    report = scevsmt.check_text(block("README.md", "rule count-up"))
    assert scevsmt.render(report, "text") == block("README.md", "$ .venv/bin/scevsmt check").split("\n", 1)[1]


def test_ci_runs_the_readmes_test_command():
    (command,) = [line for line in blocks("README.md")[0].splitlines() if "pytest" in line]
    assert command in (ROOT / ".ci/run").read_text().splitlines()


def test_api_example_runs(capsys):
    exec(block("docs/api.md", "import scevsmt"), {})
    assert "refuted at i8" in capsys.readouterr().out
