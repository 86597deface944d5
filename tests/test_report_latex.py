"""The LaTeX compiles, and its pages say what the report says."""

import shutil
import subprocess
from dataclasses import replace
from unicodedata import normalize

import pytest
from reports import ONE_JOB, ROOT, audited, awkward, catalogued, large, refinement

import scevsmt
from scevsmt.jobs.check import read_outlines, undecided_results
from scevsmt.report.tex import formula
from scevsmt.results import Trace


@pytest.fixture
def typeset(tmp_path):
    """Compiles a document, and gives the text of its pages and pdflatex's log."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext")

    def run(latex):
        assert latex.isascii()
        (tmp_path / "paper.tex").write_text(latex)
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
        log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert log.returncode == 0, log.stdout[-2000:]
        text = subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=tmp_path, text=True)
        return text, log.stdout

    return run


def document(report, **style):
    return scevsmt.render(report, "latex", standalone=True, **style)


@pytest.mark.parametrize(
    ("notation", "latex"),
    [
        ("{%a,+,1}<nuw><nsw><%L>", r"\{ \mathit{a} ,{+}, 1 \}^{\mathsf{nuw,nsw}}_{\mathit{L}}"),
        (
            "(%a /u %0) <=s -1",
            r"( \mathit{a} \mathbin{/_{\mathsf{u}}} \mbox{\texttt{\%0}} ) \le_{\mathsf{s}} - 1",
        ),
        (
            "(zext iN (trunc i8 %a to iN) to iM)",
            r"\mathsf{zext}_{N\to M}( \mathsf{trunc}_{8\to N}( \mathit{a} ) )",
        ),
    ],
)
def test_notation(notation, latex):
    assert formula(notation) == latex


def test_every_rule_and_trace_of_the_catalogue_fits_its_page(typeset):
    """The rules are read and the counterexamples replayed, since other tests decide them."""
    report = scevsmt.replay(ROOT / "counterexamples")
    rules = read_outlines(None, report)
    report.results += [result for rule in rules for result in undecided_results(rule, "")]
    text, log = typeset(document(report))
    assert "Overfull" not in log
    words = "".join(normalize("NFKC", text).split())
    assert [rule.name for rule in rules if rule.name not in words] == []


def test_names_stay_text(typeset):
    text, _ = typeset(document(awkward()))
    for shown in ("<script>alert(1)</script>", "a|b_c%d&e\\f", "../../up", "\\x1b[31mred", "[U+4E2D]"):
        assert shown in text


@pytest.mark.parametrize("preamble", ["", r"\usepackage[T1]{fontenc}\twocolumn"])
def test_fragments_need_only_booktabs_and_can_share_a_paper(preamble, typeset, tmp_path):
    reports = [catalogued("stride-127", "ult-count"), audited(), refinement(), large(600)]
    for number, report in enumerate(reports):
        (tmp_path / f"part{number}.tex").write_text(scevsmt.render(report, "latex"))
    body = "".join(rf"\input{{part{number}}}" for number in range(len(reports)))
    text, _ = typeset(
        rf"\documentclass{{article}}\usepackage{{booktabs}}{preamble}\begin{{document}}{body}\end{{document}}"
    )
    assert "256 wraps to 0" in text and "function20" in text


def test_very_long_and_odd_rules_compile(typeset):
    name = '%"a $b^ \\5C{ \u4e2d"'
    rule = f"rule long\n  forall {name}, %x_y-z : i4096\n  assume %x_y-z != {'9' * 1200}\n"
    rule += f"  claim ({' + '.join([name] * 400)}) == -1\n"
    report = scevsmt.check_text(rule, options=ONE_JOB)
    (result,) = report.results
    wide = Trace(["k", *[name] * 6, ""], [["0", *["9" * 1200] * 6, "[leaves]"], ["..."]])
    report.results = [replace(result, counterexample=replace(result.counterexample, trace=wide))]
    assert "refuted at i4096" in typeset(document(report))[0]


def test_pictures_are_included(typeset, tmp_path):
    report = catalogued("stride-127")
    pictures = scevsmt.save_pictures(report, tmp_path / "my figures", "pdf")
    assert "backedges taken" in typeset(document(report, pictures=pictures))[0]
