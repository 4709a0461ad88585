import os

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.samples import stored_model, with_weak_label
from tests.serving.hosting import TOKEN, edited_model, hosting
from tests.text.reports import fitted, reports

MARKUP = "<img src=x onerror=alert(1)>"


def predict(page):
    page.get_by_role("button", name="Predict", exact=True).click()
    return page.locator("#result")


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    """The second model asks for other trades, and calls "hours" by another header."""
    other = edited_model(
        ('"site-survey"', '"yard"'),
        ('"mason"', '"driver"'),
        ("[columns.hours]", '[columns.hours]\nwording = "Shift length"'),
    )
    with hosting(tmp_path_factory.mktemp("two"), stored_model(), other) as started:
        yield started


def hold(page, pattern):
    """The requests that match wait in this list, for the test to answer them."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def arrived(page, held):
    while not held:
        page.wait_for_timeout(10)
    return held.pop()


def choose(page, file):
    page.get_by_role("radio", name="A file").check()
    page.get_by_label("Stata file").set_input_files(file)


def test_a_questionnaire_can_be_filled_in_and_read_by_keyboard(page, host):
    page.goto(host.url)
    expect(page.locator("#simulated")).to_be_visible()
    for key in ("Tab", "Tab", "ArrowRight", "Tab", "Space", "Tab", "5", "0", "Enter"):
        page.keyboard.press(key)
    result = page.locator("#result")
    expect(result).to_be_focused()
    expect(result).to_contain_text("57% chance of “yes”")
    expect(result).to_contain_text("9 in 10 lie from 3.2 to 4.8")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(result.get_by_text("trust: Disagree")).to_be_visible()
    expect(result).to_contain_text("“yes” more likely, by")
    expect(page.locator("body")).to_have_css("color", "rgb(28, 36, 48)")
    expect(page.locator("aside")).to_contain_text("AUC 0.80 (0.50 to 0.90)")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_gaps_are_pointed_out_and_a_result_goes_when_an_answer_changes(page, host):
    page.goto(host.url)
    expect(predict(page)).to_contain_text("Answer at least one question")
    page.get_by_label("roofer").check()
    expect(predict(page)).to_contain_text("2 of 3 questions are unanswered")
    page.get_by_label("welder").check()
    expect(page.locator("#result")).to_be_hidden()


def test_clearing_the_answers_needs_confirming(page, host):
    page.goto(host.url)
    page.get_by_label("roofer").check()
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Clear").click()
    expect(page.get_by_label("roofer")).to_be_checked()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#answered")).to_have_text("0 of 3 answered")


def test_a_file_can_be_uploaded_and_its_predictions_downloaded(page, host, tmp_path):
    file = tmp_path / "crew.csv"
    file.write_text("id,trust,trade,hours\n=1+1,2,mason,40\nb,9,mason,40\n", encoding="utf-8")
    page.goto(host.url)
    page.get_by_role("radio", name="A file").check()
    page.get_by_label("Stata file").set_input_files(file)
    expect(predict(page)).to_contain_text("Scored 1 of 2 rows")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the predictions").click()
    readable = pd.read_csv(download.value.path())
    assert readable["id"].tolist() == ["'=1+1", "b"]
    assert readable.filter(like="chance of “yes”").iloc[0].tolist() == ["57%"]
    assert "simulated data" in readable["Model"][0]
    expect(page.get_by_role("cell", name="57%")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download unrounded").click()
    saved = pd.read_csv(download.value.path())
    assert saved["id"].tolist() == ["'=1+1", "b"]
    assert saved["hurt:yes"][0] == pytest.approx(0.5744, abs=1e-4)
    assert "trust" in saved["problem"][1]


def test_the_token_is_asked_for_and_a_codebooks_text_stays_text(page, tmp_path):
    model = edited_model(("[columns.hours]", f'[columns.hours]\nwording = "{MARKUP}"'))
    with hosting(tmp_path, model, token=TOKEN) as host:
        page.goto(host.url)
        page.get_by_label("token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not the service's token")
        page.get_by_label("token").fill(TOKEN)
        page.keyboard.press("Enter")
        page.get_by_label(MARKUP).fill("50")
        expect(predict(page)).to_contain_text(f"{MARKUP}: 50")
        assert page.locator("img").count() == 0


def test_a_promotion_updates_the_limits_beside_the_result_and_keeps_the_answers(page, tmp_path):
    with hosting(tmp_path, stored_model()) as host:
        page.goto(host.url)
        page.get_by_label("hours").fill("50")
        host.switch_to(host.save(edited_model(beats_baseline=False), 2))
        expect(predict(page).get_by_text("Do not act on this").first).to_be_visible()
        expect(page.locator("header")).to_contain_text("version 2")
        expect(page.locator("aside")).to_contain_text("Not shown to be better than guessing")
        expect(page.get_by_label("hours")).to_have_value("50")


def test_a_page_on_another_origin_cannot_post(page, host, tmp_path):
    def refusals():
        return [line for line in host.client.get("/metrics").text.splitlines() if '"403"' in line]

    assert not refusals()
    with hosting(tmp_path) as other:
        page.goto(f"{other.url}/readyz")
        page.evaluate(
            """url => fetch(url, {method: "POST", mode: "no-cors", body: '{"rows": []}'})
                .catch(() => null)""",
            f"{host.url}/predict",
        )
    assert refusals()


def test_a_coder_shows_its_accuracy_and_explains_its_marked_words(page, tmp_path):
    with hosting(tmp_path, fitted(reports(150, noise=0)).model) as host:
        page.goto(host.url)
        page.get_by_label("what happened").fill("He fell from the ladder")
        result = predict(page)
        expect(result.locator("mark").get_by_text("ladder")).to_be_visible()
        expect(result.get_by_text("The marked words")).to_be_visible()
        expect(page.locator("#scores")).to_contain_text("where guessing gets")
        expect(page.get_by_text("AUC")).to_be_hidden()


def test_answers_outlive_a_change_of_model_and_a_reload_until_they_are_cleared(page, two):
    page.goto(two.url)
    page.get_by_label("roofer").check()
    page.get_by_label("Model", exact=True).select_option("yard")
    page.get_by_label("Shift length").fill("50")
    expect(page.get_by_label("roofer")).not_to_be_checked()
    page.reload()
    expect(page.get_by_label("Shift length")).to_have_value("50")
    page.get_by_label("Model", exact=True).select_option("site-survey")
    expect(page.get_by_label("roofer")).to_be_checked()
    assert page.evaluate("localStorage.length") == 0
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Clear").click()
    assert not any(
        answer in page.evaluate("JSON.stringify(sessionStorage)") for answer in ("roofer", "50")
    )


def test_the_box_the_form_and_the_result_agree_when_replies_are_slow_or_fail(page, two):
    page.goto(two.url)
    box, result = page.get_by_label("Model", exact=True), page.locator("#result")
    page.get_by_label("roofer").check()
    predictions, cards = hold(page, "**/predict"), hold(page, "**/models/yard")
    predict(page)
    late = arrived(page, predictions)
    box.select_option("yard")
    expect(page.get_by_text("Opening yard")).to_be_visible()
    expect(page.locator("#workspace")).to_be_hidden()
    arrived(page, cards).fulfill(status=502, body="<h1>Bad gateway</h1>")
    expect(page.get_by_role("alert")).to_contain_text("This is still site-survey")
    expect(box).to_have_value("site-survey")
    expect(page.get_by_label("roofer")).to_be_checked()

    box.select_option("yard")
    arrived(page, cards).continue_()
    late.continue_()
    expect(page.get_by_label("Shift length")).to_be_visible()
    page.unroute("**/models/yard")
    page.get_by_label("Shift length").fill("9" * 30)
    expect(result).to_be_hidden()
    predict(page)
    arrived(page, predictions).abort()
    expect(result).to_contain_text("did not answer")
    predict(page)
    arrived(page, predictions).continue_()
    expect(result).to_contain_text("“Shift length”: the answer")


def test_the_wrong_file_gets_the_model_that_fits_or_how_to_export(page, two, tmp_path):
    (tmp_path / "scan.pdf").write_bytes(b"%PDF-1.7")
    (tmp_path / "yard.csv").write_text("trust,trade,Shift length\n2,driver,40\n", "utf-8")
    page.goto(two.url)
    choose(page, tmp_path / "scan.pdf")
    expect(predict(page)).to_contain_text("export the answers as CSV or Excel")
    choose(page, tmp_path / "yard.csv")
    expect(predict(page)).to_contain_text("It fits the model yard.")
    page.get_by_role("button", name="Predict with yard").click()
    expect(page.locator("#result")).to_contain_text("Scored 1 of 1 row")
    expect(page.get_by_label("Model", exact=True)).to_have_value("yard")


def test_a_slow_upload_is_sent_once_and_a_mended_file_is_asked_for_again(page, host, tmp_path):
    file, lines = tmp_path / "crew.csv", ["trust,trade,hours", *["2,mason,40"] * 250]
    file.write_text("\n".join([*lines, "9,mason,40", "9,mason,40"]), "utf-8")
    page.goto(host.url)
    choose(page, file)
    uploads = hold(page, "**/predict-file?*")
    result = predict(page)
    upload = arrived(page, uploads)
    page.get_by_role("button", name="Predict", exact=True).click(force=True)
    expect(page.get_by_role("progressbar")).to_be_visible()
    upload.continue_()
    expect(result).to_contain_text('Rows 252\N{EN DASH}253. Column "trust"')
    assert not uploads
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

    page.unroute("**/predict-file?*")
    file.write_text("\n".join(lines), "utf-8")
    os.utime(file, (0, 0))
    expect(predict(page)).to_contain_text("Choose the file again")
    choose(page, file)
    expect(predict(page)).to_contain_text("Scored 250 of 250 rows")


def test_a_label_no_better_than_guessing_comes_with_both_accuracies(page, tmp_path):
    (file := tmp_path / "crew.csv").write_text("trust,trade,hours\n2,roofer,50\n")
    with hosting(tmp_path, with_weak_label(stored_model())) as host:
        page.goto(host.url)
        expect(page.locator("#scores")).to_contain_text("not for naming an answer")
        choose(page, file)
        expect(predict(page)).to_contain_text("right 82% of the time, where always guessing")
