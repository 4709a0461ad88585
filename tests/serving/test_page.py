import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.samples import stored_model
from tests.serving.hosting import TOKEN, edited_model, hosting
from tests.text.reports import fitted, reports

MARKUP = "<img src=x onerror=alert(1)>"


def predict(page):
    page.get_by_role("button", name="Predict", exact=True).click()
    return page.locator("#result")


def test_a_questionnaire_can_be_filled_in_and_read_by_keyboard(page, host):
    page.goto(host.url)
    expect(page.locator("#simulated")).to_be_visible()
    for key in ("Tab", "Tab", "ArrowRight", "Tab", "Space", "Tab", "5", "0", "Enter"):
        page.keyboard.press(key)
    result = page.locator("#result")
    expect(result).to_be_focused()
    expect(result).to_contain_text("57% chance of “yes”")
    expect(result).to_contain_text("90% prediction interval: 3.2 to 4.8")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(result.get_by_text("trust: Disagree")).to_be_visible()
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
        expect(page.locator("aside")).to_contain_text("version 2")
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
        expect(result).to_contain_text("where guessing gets")
        expect(page.get_by_text("AUC")).to_be_hidden()
