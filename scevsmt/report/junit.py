"""JUnit XML. It holds a failure or an error exactly when the exit status is not 0."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..results import Verdict
from .text import details
from .view import Entry, View
from .wording import one_line, printable

_TALLIES = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, {key: one_line(value) for key, value in attributes.items()})
    element.text = printable(text)
    return element


def _outcome(entry: Entry) -> str | None:
    if entry.status:
        return "failure" if entry.status == 1 else "error"
    return None if entry.result.verdict in (entry.result.expected, Verdict.PROVED) else "skipped"


def _add_case(suite: Element, entry: Entry, name: str) -> None:
    result = entry.result
    place = {"file": result.file} | ({"line": str(result.line)} if result.line else {})
    case = _add(suite, "testcase", classname=result.file, name=name, time=f"{result.seconds:.3f}", **place)
    if outcome := _outcome(entry):
        kind = {} if outcome == "skipped" else {"type": str(result.verdict)}
        about = [("about", result.about)] if result.about else []
        message = ": ".join(filter(None, [entry.headline, result.reason]))
        parts = [details(result, ("at", entry.place), *about), entry.reduced]
        _add(case, outcome, "\n\n".join(filter(None, parts)), message=message, **kind)


def _tally(element: Element) -> None:
    cases = list(element.iter("testcase"))
    outcomes = Counter(child.tag for case in cases for child in case)
    element.attrib |= {"tests": str(len(cases))} | {key: str(outcomes[tag]) for key, tag in _TALLIES.items()}
    element.set("time", f"{sum(float(case.get('time', 0)) for case in cases):.3f}")


def render_junit(view: View) -> str:
    root = Element("testsuites", name=one_line(f"scevsmt {view.report.command}"))
    suites: dict[str, Element] = {}
    names: Counter[tuple[str, str]] = Counter()

    def suite(file: str) -> Element:
        if file not in suites:
            suites[file] = _add(root, "testsuite", name=file)
            properties = _add(suites[file], "properties")
            for name, version in view.report.versions.items():
                _add(properties, "property", name=name, value=version)
        return suites[file]

    def unique(file: str, name: str) -> str:
        """CI servers merge cases that have one name."""
        names[file, name] += 1
        return name if names[file, name] == 1 else f"{name} ({names[file, name]})"

    for entry in view.entries:
        result = entry.result
        name = f"{result.unit}: {result.claim if view.of_rules else result.title}"
        _add_case(suite(result.file), entry, unique(result.file, name))
    problems = [(error.file or "scevsmt", "input", str(error)) for error in view.report.errors]
    problems += [("scevsmt", "run", "interrupted")] * view.report.interrupted
    for file, kind, message in problems:
        case = _add(suite(file), "testcase", classname=file, name=unique(file, kind))
        _add(case, "error", message, message=message, type=kind)
    if not suites:
        suite("scevsmt")
    for element in (root, *suites.values()):
        _tally(element)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
