"""The HTML page, in headless Chromium."""

import json
import os
import shutil

import pytest
from reports import NAMES, audited, awkward, catalogued, large, refinement
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

import scevsmt
from scevsmt.report.wording import printable

FLAGS = ["headless", "disable-gpu", "disable-quic", "no-first-run", "window-size=1280,1000"]
FLAGS += ["disable-background-networking", "disable-component-update", "disable-sync"]


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


class Page:
    def __init__(self, browser, path):
        self.browser, self.path = browser, path

    def load(self, report, **style):
        self.path.write_text(scevsmt.render(report, "html", **style), encoding="utf-8")
        self.browser.get(self.path.as_uri())

    def one(self, selector):
        return WebDriverWait(self.browser, 20).until(
            lambda _: self.browser.find_element(By.CSS_SELECTOR, selector)
        )

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
        return self.browser.execute_script(script, selector)


@pytest.fixture
def page(browser, tmp_path):
    """Each test also requires that the page logs nothing and asks for nothing."""
    browser.get("about:blank")
    browser.get_log("performance")
    page = Page(browser, tmp_path / "report.html")
    yield page
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = [
        each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"
    ]
    assert [url for url in urls if not url.startswith("data:")] == [page.path.as_uri()]


def test_filters(page):
    report = audited()
    page.load(report, pictures=[])
    assert len(page.texts(".result")) == len(report.results)
    Select(page.one("#verdict")).select_by_visible_text("refuted")
    assert page.texts(".result b") == ["refuted"] * 4
    Select(page.one("#kind")).select_by_visible_text("exit-value")
    assert page.one("#shown").text == f"2 of {len(report.results)}"
    page.one("#name").send_keys("I.NEXT")
    assert [text[:8] for text in page.texts(".result code")] == ["%i.next:"]
    page.one("#summary [data-kind=flag]").click()
    assert set(page.texts(".result .faint")) == {"flag"}


def test_opening_a_result_shows_its_trace_its_line_and_its_pictures(page):
    page.load(catalogued("stride-127", "ult-count"))
    assert page.texts(".trace") == []
    page.one(".result summary").click()
    assert page.one(".trace tbody tr:last-child").text == "2 254 poison false leaves to %exit"
    assert page.texts("mark") == ["loop:", "claim count(%loop) == ((126 + %n) /u 127)"]
    assert len(page.texts("figure svg")) == 3
    assert page.one("figure svg").size["height"] > 200


def test_a_refinement_has_its_runs_side_by_side(page):
    page.load(refinement())
    before, after = page.one(".trace:first-child").rect, page.one(".trace:last-child").rect
    assert before["y"] == after["y"] and before["x"] + before["width"] < after["x"]
    assert (page.texts("del"), page.texts("ins")) == (["-  ret i8 1"], ["+  ret i8 2"])


def test_names_stay_text(page):
    page.load(awkward())
    page.browser.execute_script("for (const each of document.querySelectorAll('details')) each.open = true")
    page.one(".result:last-child .body")
    assert page.texts(".body > p") == page.texts("summary b + span") == list(map(printable, NAMES))
    assert len(page.texts("script")) == 2


def test_a_name_in_a_picture_stays_text(page):
    name = '%"</svg><script>$x$"'
    rule = f"rule r\n  forall {name}, %b : i4\n  claim ({name} + %b) >=u %b\n"
    page.load(scevsmt.check_text(rule))
    assert name in page.one("figure svg").get_attribute("textContent")
    assert len(page.texts("script")) == 2


def test_twenty_thousand_results_are_shown_a_few_at_a_time(page):
    report = large(20_000)
    page.load(report, pictures=[])
    assert len(page.texts(".result")) == 200
    page.one("#more").click()
    assert len(page.texts(".result")) == 400
    last = report.results[-1].unit
    page.one("#name").send_keys(last)
    assert page.texts("summary b + span") == [each.unit for each in report.results if each.unit == last]


def test_the_page_works_without_the_plot_extra(page, monkeypatch):
    monkeypatch.setattr("scevsmt.report.pictures.find_spec", lambda _: None)
    page.load(audited())
    assert "leaves to %done" in page.one(".trace").text
    assert page.texts("figure") == []
    assert "`plot` extra" in page.one("header").text
