"""Mistakes in rules: each gets its place and its cause, and none gets a traceback."""

import os
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scevsmt
from scevsmt.jobs.workers import unit_of_work
from scevsmt.rules.outline import outline
from scevsmt.rules.rule import read_rule
from scevsmt.source import MAX_DIGITS, MAX_NESTING, MAX_WIDTH

EFFORT = int(os.environ.get("SCEVSMT_TEST_EFFORT", "1"))
SAMPLES = [
    re.findall(r"\n|[%@]?[\w.]+|[<>=!/]+\w*>?| +|.", f"rule {rule}")
    for name in ("first-examples", "traps", "everyday")
    for rule in re.split("^rule ", (Path(__file__).parent / f"rules/{name}.scev").read_text(), flags=re.M)[1:]
]
TOKENS = sorted({token for sample in SAMPLES for token in sample})


def error_in(body):
    report = scevsmt.check_text(f"rule r\n  forall %x : iN, %b : i8\n{body}")
    assert (report.results, report.exit_status()) == ([], 2)
    (error,) = report.errors
    return error


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("  ‸cliam %x == %x", "`claim`"),
        ("  claim %x == ‸%y", "%y"),
        ("  claim %x ‸< 3", "`<u` or `<s`"),
        ("  claim (%x + 1 == %x‸", "`)`"),
        ("  claim %x + ‸* 2 == %x", "an expression"),
        ("  claim {%x,+,1} ‸== %x", "loop"),
        ("  claim (%x + 1)‸<nuv>", "`<nuw>`"),
        ("  claim %x == ‸%b", "i8"),
        ("  claim (‸zext i8 %b to i4) == 0", "widen"),
        ("  claim (‸zext iN %x to iM) == 0", "where M > N"),
        ("  claim ‸count(%M) == 0", "%M"),
        ("  ‸exit %done when %x == 0", "loop"),
        ("  expect ‸false", "refuted"),
        ("  forall ‸%x : iN", "already defined"),
    ],
)
def test_mistake_gets_a_caret_and_a_cause(marked, cause):
    line, column = marked.replace("‸", ""), marked.index("‸")
    heading, shown, caret = str(error_in(f"{line}\n  claim %x == %x")).split("\n")
    assert heading.startswith(f"<text>:3:{column + 1}: error: ")
    assert cause in heading
    assert caret.index("^") == shown.index(line) + column


@pytest.mark.parametrize(
    "body",
    [
        f"forall %y : i{MAX_WIDTH + 1}\n claim %y == %y",
        f"claim %x == {'9' * (MAX_DIGITS + 1)}",
        f"claim {'(' * 4 * MAX_NESTING}%x{')' * 4 * MAX_NESTING} == %x",
        "let %v0 = %x\n"
        + "".join(f"let %v{i + 1} = (%v{i} /u %v{i})\n" for i in range(40))
        + "claim %v40 == 0",
    ],
    ids=["width", "digits", "nesting", "size"],
)
def test_going_past_a_limit_names_the_limit(body):
    assert "limit of" in error_in(body).cause


def test_rule_at_the_limits_is_decided():
    depth = MAX_NESTING // 3
    text = f"rule r\n forall %x : i{MAX_WIDTH}\n claim {'(1 + ' * depth}%x{')' * depth} == %x + {depth}"
    assert scevsmt.check_text(text).summary() == {"proved": 1}


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("  ", "\t").rstrip(),
        lambda text: text.replace("\n", "  \n\n"),
    ],
    ids=["windows", "tabs", "spaced"],
)
def test_other_editors_files_read_the_same(tmp_path, resave):
    path = tmp_path / "rules.scev"
    path.write_bytes(resave((Path(__file__).parent / "rules/first-examples.scev").read_text()).encode())
    report = scevsmt.check(path, options=scevsmt.Options(jobs=1))
    assert [result.verdict for result in report.results] == ["proved", "proved", "refuted", "refuted"]


@st.composite
def damaged_rules(draw):
    tokens = list(draw(st.sampled_from(SAMPLES)))
    random = draw(st.randoms(use_true_random=True))
    for _ in range(random.randint(1, 2)):
        start = random.randrange(len(tokens))
        new = draw(st.lists(st.sampled_from(TOKENS) | st.text(max_size=2), max_size=2))
        tokens[start : start + random.choice((0, 1, 1, 1, 3))] = new
    return "".join(tokens)


@settings(max_examples=400 * EFFORT)
@given(damaged_rules())
def test_damaged_rule_is_read_or_refused_with_its_file(text):
    try:
        with unit_of_work():
            assert all(read_rule(rule).claims for rule in outline(text, "damaged.scev"))
    except scevsmt.InputError as error:
        assert str(error).startswith("damaged.scev:")
