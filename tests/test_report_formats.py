"""What holds of every format, and the Markdown, JUnit and JSON in particular."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt
from reports import CASE, NAMES, ROOT, audited, awkward, catalogued, false_rule, large, refinement, reloaded

import scevsmt
from scevsmt.report import FORMATS
from scevsmt.report.wording import printable, shell_command
from scevsmt.results import KINDS, OPT_FAILURES

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SCHEMA = json.loads((ROOT / "scevsmt/result.schema.json").read_text())


def render(report, format, **style):
    return scevsmt.render(report, format, pictures=[], **style)


@pytest.mark.parametrize("format", FORMATS)
def test_no_format_passes_on_a_terminal_escape(format):
    assert not re.search("[\x00-\x08\x0b-\x1f]", render(awkward(), format))


@pytest.mark.parametrize("format", FORMATS)
def test_saved_json_gives_the_same_view(format):
    for report in (awkward(), audited(), refinement()):
        rounded = replace(report, results=[replace(each, seconds=0.25) for each in report.results])
        assert render(reloaded(rounded), format) == render(rounded, format)


@pytest.mark.parametrize("format", FORMATS)
def test_a_refinement_shows_the_diff_and_both_runs(format):
    text = render(refinement(), format).replace("\\ ", " ")
    for part in ("-  ret i8 1", "+  ret i8 2", "v = 11", "v = 22"):
        assert part in text
    if format in ("text", "markdown", "junit"):
        assert re.search(r"%old +%v = 11 +\| +%new +%v = 22", text)


@pytest.mark.parametrize("format", FORMATS[1:])
def test_an_error_is_in_the_report(format, cli):
    run = cli("check", "missing.scev", "--format", format)
    assert run.returncode == 2
    assert "cannot read it" in run.stdout


def test_text_loads_no_other_format():
    script = "import sys, scevsmt.cli.check; sys.exit(bool({'jinja2', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0


def shown_text(markdown):
    """The text that a reader sees outside code blocks. Nothing in it may have become markup."""
    inlines = [token.children for token in GITHUB.parse(markdown) if token.type == "inline"]
    kinds = {child.type for children in inlines for child in children}
    assert kinds <= {"text", "code_inline", "strong_open", "strong_close"}
    return ["".join(child.content for child in children).replace("\u2060", "") for children in inlines]


@pytest.mark.parametrize("copies", [1, 3], ids=["sections", "table"])
def test_markdown_shows_names_as_they_are(copies):
    results = [replace(each, file=f"{i}.scev") for i in range(copies) for each in awkward().results]
    markdown = render(replace(awkward(), results=results), "markdown")
    shown = shown_text(markdown)
    for name in map(printable, NAMES):
        assert name in shown
        assert f"Refuted at i4: {name}" in shown
    assert "@someone" not in markdown


def test_markdown_keeps_a_bar_inside_its_cell():
    rules = "".join(f"rule r{i}\n  forall %a : i4\n  claim (%a | %a) == %a\n" for i in range(13))
    report = scevsmt.check_text(rules, options=scevsmt.Options(jobs=1))
    assert shown_text(render(report, "markdown")).count("(%a | %a) == %a") == 13


def test_markdown_is_in_a_reviewers_order():
    markdown = render(audited(), "markdown")
    parts = ["## 4 refuted", "define void", "loop:  ; <--", "`%n = 157`", "| 2 | 200 |", "Made with scevsmt"]
    places = [markdown.index(part) for part in parts]
    assert places == sorted(places) and places[0] == 0


@pytest.mark.parametrize("everything", [False, True])
def test_markdown_of_a_large_audit_fits_a_comment(everything):
    report = large(30_000)
    report.results[:] = [replace(each, claim=each.claim + "\u4e2d" * 400) for each in report.results]
    markdown = render(report, "markdown", everything=everything)
    assert len(markdown.encode()) < 65_536
    assert f"{report.summary()['refuted']:,} refuted" in markdown
    assert "%n = 157" in markdown and "more, which" in markdown and "Made with" in markdown


def test_markdown_has_the_command_that_made_it(cli, tmp_path):
    path = tmp_path / "it's a $rule `x`\t\x1b.scev"
    path.write_text(false_rule("sum"))
    arguments = ["check", str(path), "--filter", "s*", "--format", "markdown"]
    command = GITHUB.parse(cli(*arguments).stdout)[-1].content
    echoed = subprocess.run(["bash", "-c", f"printf '%s\\n' {command}"], capture_output=True, text=True)
    assert echoed.stdout.splitlines() == ["scevsmt", *arguments]


def test_plain_words_are_not_quoted():
    assert shell_command(["scevsmt", "check", "a b", "--width", "8,64"]) == "scevsmt check 'a b' --width 8,64"


def test_junit_keeps_names_and_text():
    cases = ElementTree.fromstring(render(awkward(), "junit")).findall(".//testcase")
    for name, case in zip(map(printable, NAMES), cases, strict=True):
        assert case.get("name") == f"{name}: (%a + %b) >=u %a"
        assert f"about   {name}\n" in case.find("failure").text


POISON_ONLY = "forall %a : i4\n  claim (%a /u %a) == 1"


@pytest.mark.parametrize(
    ("body", "options", "outcome", "status"),
    [
        ("forall %a : i4\n  claim %a == %a", [], None, 0),
        ("forall %a : i4\n  claim %a == 0", [], "failure", 1),
        ("expect refuted\n  forall %a : i4\n  claim %a == 0", [], None, 0),
        ("expect refuted\n  forall %a : i4\n  claim %a == %a", [], "failure", 1),
        (POISON_ONLY, [], "error", 3),
        (POISON_ONLY, ["--accept", "poison-only"], "skipped", 0),
        ("claim \x01", [], "error", 2),
    ],
)
def test_junit_agrees_with_the_exit_status(body, options, outcome, status, cli, tmp_path):
    (tmp_path / "rule.scev").write_text(f"rule r\n  {body}\n")
    run = cli("check", tmp_path / "rule.scev", "--format", "junit", *options)
    root = ElementTree.fromstring(run.stdout)
    assert run.returncode == status
    assert [child.tag for child in root.find(".//testcase")] == [outcome] * bool(outcome)
    assert int(root.get("failures")) + int(root.get("errors")) == bool(status)


def test_junit_tells_equal_claims_apart():
    report = replace(audited(), results=audited().results * 2)
    names = [case.get("name") for case in ElementTree.fromstring(render(report, "junit")).iter("testcase")]
    assert len(set(names)) == len(report.results)


def test_junit_of_a_replay_that_fails_again_is_a_failure():
    report = scevsmt.replay(ROOT / "counterexamples/stride-127.json")
    assert ElementTree.fromstring(render(report, "junit")).get("failures") == "1"
    assert report.exit_status() == 1


def closed(schema):
    """The schema with no room for fields that it does not describe."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    is_record = schema.get("type") == "object" and "properties" in schema
    return {key: closed(value) for key, value in schema.items()} | (
        {"additionalProperties": False} if is_record else {}
    )


COMMANDS = {
    "check": ["check", ROOT / "tests/rules/first-examples.scev", "missing.scev", "--smtlib", "queries"],
    "audit": ["audit", CASE / "input.ll", "--claims", CASE / "wrong.txt"],
    "explain": ["explain", "--filter", "stride-127", "--filter", "ceiling-without-overflow"],
    "replay": ["replay", ROOT / "counterexamples/count-multi-exit-poison.json"],
    "base": ["audit", CASE / "input.ll", "--opt", 12, "--base", 22],
    "pass": ["audit", CASE / "input.ll", "--opt", 12, "--pass", "indvars"],
    "reduce": ["reduce", CASE / "input.ll", "--opt", 12],
    "hunt": ["hunt", "--opt", 12, "--functions=150", "--jobs=1"],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_meets_the_schema_and_has_every_view(name, cli, llvm_tool, tmp_path):
    words = [llvm_tool("opt", word) if isinstance(word, int) else word for word in COMMANDS[name]]
    document = json.loads(cli(*words, "--format", "json", cwd=tmp_path).stdout)
    jsonschema.validate(document, closed(SCHEMA))
    assert document["results"]
    for format in FORMATS:
        assert document["results"][0]["unit"] in scevsmt.render_document(document, format, pictures=[])


def test_the_schema_is_published_and_rejects_what_is_wrong(cli):
    assert json.loads(cli("schema").stdout) == SCHEMA
    assert set(SCHEMA["$defs"]["kind"]["enum"]) == {*KINDS, *OPT_FAILURES}
    document = json.loads(render(catalogued("stride-127"), "json"))
    (result,) = document["results"]
    numeric = result["counterexample"] | {"inputs": {"%n": 130}}
    for change in ({"verdict": "true"}, {"counterexample": None}, {"counterexample": numeric}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(document | {"results": [result | change]}, SCHEMA)


def test_report_reads_a_document_from_before_the_later_fields(cli, tmp_path):
    document = json.loads(render(catalogued("stride-127"), "json"))
    early = {
        key: document[key] for key in ("schema", "versions", "results", "summary", "errors", "notes", "lost")
    }
    del early["results"][0]["counterexample"]["source"], early["results"][0]["evidence"]
    (tmp_path / "old.json").write_text(json.dumps(early))
    run = cli("report", tmp_path / "old.json", "--format", "html")
    assert (run.returncode, run.stderr) == (0, "")
    assert "%n = 130" in run.stdout


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"schema": 2}', '{"schema": 1, "results": [3]}'])
def test_report_refuses_other_files(text, cli, tmp_path):
    (tmp_path / "other.json").write_text(text)
    run = cli("report", tmp_path / "other.json")
    assert run.returncode == 2
    assert "other.json: error: not a result document" in run.stderr


@pytest.mark.parametrize("options", [["--standalone"], ["--picture-format", "pdf"]])
def test_an_option_that_would_do_nothing_is_refused(options, cli):
    run = cli("check", *options)
    assert (run.returncode, run.stdout) == (2, "")
    assert "goes with" in run.stderr


@pytest.mark.parametrize("about", ["12. is no list", "- nor this", "# nor a heading", "[a]: nor a link"])
def test_markdown_keeps_the_start_of_a_line(about):
    assert about in shown_text(render(scevsmt.check_text(false_rule("sum", about)), "markdown"))


def test_saved_files_stay_in_their_folder_and_apart(tmp_path):
    paths = scevsmt.save(replace(awkward(), results=awkward().results * 2), tmp_path / "a/b")
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == set(paths)
    assert len(list((tmp_path / "a/b").iterdir())) == 2 * len(NAMES)


@pytest.mark.parametrize("format", ["markdown", "latex", "html", "junit"])
def test_a_crash_of_opt_is_shown_with_its_function(format):
    document = json.loads(render(audited(), "json"))
    crash = {
        "kind": "crash",
        "verdict": "unknown",
        "reason": "SIGSEGV",
        "counterexample": {"ir": "unreachable"},
    }
    document |= {"command": "hunt", "results": [document["results"][0] | crash]}
    jsonschema.validate(document, SCHEMA)
    text = scevsmt.render_document(document, format).lower()
    assert "crash of opt" in text and "sigsegv" in text and "unreachable" in text


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_an_interrupted_audit_does_not_say_that_all_is_well(format):
    text = render(replace(audited(), results=[], interrupted=True), format)
    assert "No results" in text and "Nothing new" not in text
