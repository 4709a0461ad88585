"""The workbench in a real browser, 360 pixels wide."""

import io
import re
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.serving.processes import client_for
from tests.workbench.hosting import AGREEMENT, MARKUP, as_csv, export
from toeboard_core.codebook import load_codebook


@pytest.fixture(scope="module")
def project(bench):
    return bench.project(as_csv(export(2, 300)), "spring.csv")


def visit(page, bench, place=""):
    page.goto(bench.server.url)
    page.wait_for_url("**/#/")
    page.goto(f"{bench.origin}/#{place or '/'}")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def choose(page, label, name, content):
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "", "buffer": content})


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_from_a_file_with_a_bad_row_to_its_report(page, bench):
    visit(page, bench)
    choose(page, "Choose a file", "scan.pdf", b"%PDF-1.7")
    expect(page.get_by_text("scan.pdf is really a PDF")).to_be_visible()
    frame = export(3)
    frame.loc[5, "trust"] = "Ask Monday"
    choose(page, "Choose a file", "autumn.csv", as_csv(frame))
    first = page.get_by_role("table", name="Columns").locator("tbody tr").first
    expect(first).to_contain_text("Row 7: “Ask Monday” is not one of its answers")
    expect(page.get_by_role("rowheader", name=MARKUP)).to_be_visible()
    assert "example.com" not in page.content()
    assert fits(page)
    button(first, "Mark as missing").click()
    expect(page.get_by_text("All 150 rows passed")).to_be_visible()
    target = page.get_by_label("Choose a target")
    target.press("ArrowDown")
    target.press("Tab")
    expect(target).to_have_value("")
    target.select_option("hurt")
    expect(page.get_by_label("Which end is better")).to_contain_text("Assumed: “no” is better")
    button(page, "Run report").dblclick()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.reload()
    expect(page.frame_locator("iframe").get_by_text("Priority 1").first).to_be_visible()
    assert fits(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Excel workbook").click()
    assert "Contents" in pd.read_excel(download.value.path(), None, engine="openpyxl")
    page.get_by_role("link", name="All results").click()
    expect(page.get_by_role("table", name="Results").locator("tbody tr")).to_have_count(1)
    button(page, "Options for report").click()
    expect(page.get_by_label("Break scores down by")).to_contain_text("trade")
    expect(page.get_by_label("Break scores down by")).not_to_contain_text("Email")
    page.keyboard.press("Escape")
    button(page, "Delete project").click()
    button(page.get_by_role("dialog"), "Delete project").click()
    expect(page.get_by_role("heading", name="Your projects")).to_be_visible()
    assert not bench.holding("Ask Monday")


def test_levels_are_ordered_by_keyboard_and_a_failed_save_loses_nothing(page, bench, project):
    visit(page, bench, f"{project}/columns")
    button(page, "Edit trust").press("Enter")
    button(page, "Move Strongly agree up").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("rowheader").nth(1)).to_have_text(AGREEMENT[3])
    expect(button(page, "Move Strongly agree up")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_contain_text("not saved")
    page.route("**/columns?*", lambda route: route.fulfill(status=500), times=1)
    button(page, "Save").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("failed (status 500)")
    button(page, "Save").press("Enter")
    expect(button(page, "Edit trust")).to_be_focused()
    saved = load_codebook(Path(bench.ask("GET", project)["codebook"]))
    assert saved.columns["trust"].levels == tuple(AGREEMENT[at] for at in (0, 3, 1, 2))
    bench.edit(project, "trust", order=AGREEMENT)


def test_edits_wait_for_a_slow_reply_and_a_lost_one_is_taken_back(page, bench, project):
    visit(page, bench, f"{project}/columns")
    hours, trade = page.get_by_label("Role of hours"), page.get_by_label("Role of trade")
    expect(page.get_by_text("rows passed")).to_be_visible()
    page.route("**/columns?*", lambda route: route.abort(), times=1)
    hours.select_option("ignore")
    expect(page.get_by_text("Not saved")).to_be_visible()
    expect(hours).to_have_value("feature")
    held = []
    page.route("**/columns?*", lambda route: held.append(route), times=1)
    hours.select_option("background")
    trade.select_option("ignore")
    expect(page.get_by_text("Saving…")).to_be_visible()
    held[0].continue_()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    columns = bench.columns(project)
    assert (columns["hours"]["role"], columns["trade"]["role"]) == ("background", "ignore")
    button(page, "Edit trade").click()
    page.get_by_label("Question wording").fill("From a stale dialog")
    bench.edit(project, "trade", keys={"role": "feature", "wording": "From elsewhere"})
    expect(trade).to_have_value("feature")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("changed in another tab")
    assert bench.columns(project)["trade"]["wording"] == "From elsewhere"


def test_versions_are_promoted_rolled_back_and_used(page, bench, project):
    bench.edit(project, "hurt", keys={"role": "target"})
    for seed in (0, 1):
        bench.run(project, "train", trials=1, seed=seed)
    bench.ask("POST", f"{project}/versions/1/promote")
    visit(page, bench, f"{project}/models")
    champion = page.get_by_role("columnheader", name="Champion")
    for action, number in (("Promote", 2), ("Roll back", 1)):
        button(page, f"{action}: version 2").click()
        button(page.get_by_role("dialog"), action).click()
        expect(champion).to_contain_text(f"Version {number}")
    expect(page.get_by_text("Rolled back, in favour of version 1")).to_be_visible()
    expect(button(page, "Roll back: version 1")).to_have_count(0)
    assert fits(page)
    button(page, "Predict a file: version 1").click()
    choose(page, "Choose a file to predict", "same.csv", as_csv(export(2, 300)))
    expect(page.get_by_text("learnt from all 300 of these rows")).to_be_visible()
    expect(page.get_by_text("never to hire, discipline")).to_be_visible()
    assert fits(page)
    button(page, "Delete result").click()
    button(page.get_by_role("dialog"), "Delete result").click()
    expect(page.get_by_text("Results so far")).to_be_visible()
    assert not list(bench.home.rglob("same.csv"))
    page.get_by_role("link", name="Models").click()
    button(page, "Predict a file: version 1").click()
    choose(page, "Choose a file to predict", "other.csv", as_csv(export().drop(columns="trust")))
    expect(page.get_by_text("other.csv lacks 1 of the")).to_be_visible()
    expect(button(page, "Run again")).to_have_count(0)
    button(page, "Choose another file").click()
    choose(page, "Choose a file to predict", "new.csv", as_csv(export(4, 20).drop(columns="hurt")))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download predictions").click()
    assert list(pd.read_csv(download.value.path())["Row"]) == list(range(2, 22))
    expect(page.get_by_text("look more accurate")).to_have_count(0)
    url = bench.ask("POST", f"{project}/versions/1/run")["url"]
    origin, experiment, run = re.fullmatch(r"(.*)/#/experiments/(\d+)/runs/(\w+)", url).groups()
    with client_for(origin) as mlflow:
        found = mlflow.get("/api/2.0/mlflow/runs/get", params={"run_id": run}).json()
    assert found["run"]["info"]["experiment_id"] == experiment


def test_after_a_crash_all_is_there_and_a_dead_job_says_so(page, bench):
    visit(page, bench)
    button(page, "Try the demo log").click()
    expect(page.get_by_text("Simulated data.")).to_be_visible()
    project = re.search(r"/projects/\w+", page.url)[0]
    button(page, "Run monitor").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    bench.server.process.kill()
    expect(page.get_by_text("What you saved is safe")).to_be_visible()
    expect(page.get_by_text("The job carries on")).to_be_hidden()
    bench.stop()
    bench.start()
    page.get_by_label("Token").fill(bench.token)
    button(page, "Unlock").click()
    page.get_by_role("link", name="Demo log").click()
    page.get_by_role("link", name="Results").click()
    page.get_by_role("link", name="Monitor").click()
    expect(page.get_by_text("The workbench stopped before")).to_be_visible()
    button(page, "Run again").click()
    expect(page.frame_locator("iframe").get_by_text("Simulated data").first).to_be_visible()
    assert "--hours" in bench.ask("GET", project)["jobs"][0]["command"]


def test_like_sheets_are_asked_about_and_unread_ones_are_a_doubt(page, bench):
    north, south = export(5, 60), export(6, 80)
    south.loc[5, "trust"] = "Ask Friday"
    with pd.ExcelWriter(content := io.BytesIO()) as workbook:
        pd.DataFrame({"Read me": ["Simulated"]}).to_excel(workbook, sheet_name="Notes")
        north.to_excel(workbook, sheet_name="North", index=False)
        south.to_excel(workbook, sheet_name="South", index=False)
    visit(page, bench)
    choose(page, "Choose a file", "sites.xlsx", content.getvalue())
    button(page, "Read them all").click()
    expect(page.get_by_text("139 of 140 rows passed")).to_be_visible()
    expect(page.get_by_text("South, row 7: “Ask Friday”")).to_be_visible()
    sheet = page.get_by_label("Sheet", exact=True)
    expect(sheet.locator(":checked")).to_have_text("All alike: North, South")
    assert fits(page)
    button(page, "That is right").click()
    expect(page.get_by_text("and not “Notes”")).to_have_count(0)
    sheet.select_option("North")
    button(page, "Read").click()
    expect(page.get_by_text("“North” was read, and not “Notes”, “South”")).to_be_visible()
