"""Pages as a real browser lays them out: on a phone, a tablet, a desk and a sheet of A4."""

import numpy as np
import pandas as pd
import pytest

from tests.serving.conftest import browser  # noqa: F401  (a fixture)
from toeboard_analysis.page import DataTable, Figure, Figures, Report, Section, render
from toeboard_analysis.page.charts import Line, Row, bars, curves, forest, heat_map
from toeboard_analysis.page.drawing import WIDE
from toeboard_core.problem import Problem
from toeboard_validation import page as gate_page
from toeboard_validation.gate.report import GateReport

PHONE, TABLET, DESK, A4 = (390, "screen"), (700, "screen"), (1100, "screen"), (688, "print")
SENTENCE = "My supervisor stops the work when it is not safe"
CUT_OFF = """() => [...document.querySelectorAll("td, th, li, p, figcaption")]
    .filter(each => each.getBoundingClientRect().right > innerWidth + 1).length"""
CHART_TEXT = """() => [...document.querySelectorAll("svg text")]
    .filter(text => text.checkVisibility())
    .map(text => parseFloat(getComputedStyle(text).fontSize)
        * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b))"""


@pytest.fixture(scope="module")
def report():
    rows = [Row(SENTENCE, 2, 1, 3, "2.0")] * 3
    names = [f"Contractor {n}" for n in range(8)]
    changes = pd.DataFrame({"Question": [SENTENCE] * 3, "Verdict": "worse, beyond noise"})
    for place, name in enumerate(["Before", "After", "Change", "95% from", "to", "Corrected p"]):
        changes.insert(1 + place, name, 12.34)
    blocks = [
        Figures(
            [Figure("Bars", bars(rows, "x")), Figure("Curves", curves([Line("", 0, 0)], "x", "y"))]
        ),
        Figure("Forest", forest(rows, "x", width=WIDE)),
        Figure("Map", heat_map(np.eye(8), names, names, [["1"] * 8] * 8, limits=(0, 1))),
        DataTable("Changes", changes),
        DataTable("Counts", pd.DataFrame({"Kind": ["Fall", "Cut"], "Records": [40, 12]})),
        DataTable("Broad", pd.DataFrame(np.full((2, 8), 0.5), columns=names).add_prefix("Sub")),
    ]
    return render(Report("Review", "", simulated=False, sections=[Section("Findings", blocks)]))


@pytest.fixture(scope="module")
def show(browser):  # noqa: F811
    page = browser.new_page()

    def shown(html, medium):
        page.set_viewport_size({"width": medium[0], "height": 800})
        page.emulate_media(media=medium[1])
        page.set_content(html)
        return page

    return shown


@pytest.mark.parametrize("medium", [PHONE, TABLET, DESK, A4])
def test_nothing_is_cut_off_and_no_chart_text_is_tiny(show, report, medium):
    page = show(report, medium)
    assert page.evaluate("document.documentElement.scrollWidth") <= medium[0]
    assert page.evaluate(CUT_OFF) == 0
    assert page.locator("svg:visible").count() == 4
    # 10.6 px is 8 points on paper.
    assert min(page.evaluate(CHART_TEXT)) >= (10.6 if medium is A4 else 11.9)


def test_on_a_phone_a_wide_table_is_stacked_and_only_a_wide_map_scrolls(show, report):
    page = show(report, PHONE)
    assert page.locator("table[aria-label=Counts] thead").is_visible()
    assert not page.locator("table[aria-label=Changes] thead").is_visible()
    verdict = page.get_by_text("worse, beyond noise").first
    assert "Verdict" in verdict.evaluate("cell => getComputedStyle(cell, '::before').content")
    assert page.locator("svg[aria-label=Forest]:visible").bounding_box()["width"] < PHONE[0]
    assert page.get_by_text("Scroll sideways").is_visible()

    page = show(report, DESK)
    assert page.locator("table[aria-label=Changes] thead").is_visible()
    assert not page.get_by_text("Scroll sideways").is_visible()


@pytest.mark.parametrize("medium", [PHONE, A4])
def test_the_gates_remedies_are_in_view(show, medium):
    cause, remedy = "is not one of the levels", "correct it, or add it to the codebook's aliases"
    problems = [Problem(cause, remedy, "Subcontractor_responsible", row) for row in range(990, 999)]
    html = gate_page.render(GateReport("log.csv", 999, 9, [Problem(cause, remedy), *problems]))
    assert show(html, medium).evaluate(CUT_OFF) == 0
