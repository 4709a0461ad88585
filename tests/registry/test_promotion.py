import threading
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pandas as pd
import pytest

from tests.registry.builders import WIDE, WIDE_TEXT, enter, held_out, model_for, wide_survey
from tests.samples import CODEBOOK, survey
from toeboard_core.codebook import parse_codebook
from toeboard_registry import promotion, versions
from toeboard_registry.decision import compare_with_champion
from toeboard_registry.lineage import trace
from toeboard_registry.rescoring import rescore
from toeboard_registry.store import Store
from toeboard_validation.dataset import Dataset
from toeboard_validation.loading import load

FIRST, SECOND = wide_survey(300, seed=1), wide_survey(300, seed=2)
BY_HAND = "toeboard models promote site-survey/2"


def champion(store):
    return versions.resolve(store, "site-survey").number


def decision(store, number=2):
    return trace(store, versions.find(store, f"site-survey/{number}")).decision


def edited(old, new):
    assert old in WIDE_TEXT
    return parse_codebook(WIDE_TEXT.replace(old, new))


def test_a_model_that_beats_no_baseline_is_registered_but_never_champion(store):
    published = enter(store, FIRST, beats_baseline=False)
    assert (published.version, published.champion) == (1, False)
    assert versions.champions(store) == []
    first = enter(store, FIRST)
    assert first.champion
    assert "became the champion" in first.reason


def test_a_worse_model_stays_out_and_a_clearly_better_one_comes_in(store):
    enter(store, FIRST, strength=0.5)
    worse = enter(store, SECOND, strength=0.1)
    assert (worse.champion, champion(store)) == (False, 1)
    assert "is worse than site-survey/1" in worse.reason
    assert BY_HAND in worse.reason
    better = enter(store, SECOND, strength=1.0)
    assert (better.champion, champion(store)) == (True, 3)
    stored = decision(store, 3)
    assert stored["reason"] == better.reason
    assert 0 < stored["gain"]["low"] < stored["gain"]["estimate"] < stored["gain"]["high"]
    assert set(stored["targets"]) == {"hurt", "strain"}


def test_a_rerun_on_the_same_rows_keeps_the_champion(store):
    enter(store, FIRST, strength=0.3)
    rerun = enter(store, FIRST.sample(frac=1, random_state=0), strength=1.0)
    assert (rerun.champion, champion(store)) == (False, 1)
    assert "same rows" in rerun.reason
    assert BY_HAND in rerun.reason


def test_a_few_new_rows_are_not_enough(store):
    enter(store, FIRST, strength=0.3)
    topped_up = enter(store, pd.concat([FIRST, SECOND[:12]]))
    assert not topped_up.champion
    assert "only 12 rows" in topped_up.reason


@pytest.mark.parametrize("shuffled", [False, True])
def test_pooled_waves_are_compared_on_the_new_wave_alone(store, shuffled):
    enter(store, FIRST, strength=0.6)
    pooled = pd.concat([FIRST, SECOND], ignore_index=True)
    pooled = pooled.sample(frac=1, random_state=0) if shuffled else pooled
    dataset, is_old = Dataset.from_frame(pooled, WIDE), (pooled.index < 300)[:, None]
    good, bad = (held_out(model_for(strength=s), dataset) for s in (1, -3))
    # Were any of the champion's own rows counted, these predictions would lose.
    mixed = {name: np.where(is_old, bad[name], good[name]) for name in good}
    assert enter(store, pooled, predictions=mixed).champion
    assert (240 if shuffled else 300) <= decision(store)["gain"]["rows"] <= 300


def test_a_gain_on_one_target_does_not_buy_a_loss_on_another(store):
    enter(store, FIRST, strength=0.5)
    dataset = Dataset.from_frame(SECOND, WIDE)
    mixed = held_out(model_for(strength=0.1), dataset) | {
        "strain": dataset.values[["strain"]].values
    }
    published = enter(store, SECOND, predictions=mixed)
    assert decision(store)["gain"]["low"] > 0
    assert not published.champion
    assert 'at "hurt"' in published.reason


def test_rows_without_a_held_out_prediction_are_left_out(store):
    enter(store, FIRST, strength=0.3)
    late = held_out(model_for(), Dataset.from_frame(SECOND, WIDE))
    for predicted in late.values():
        predicted[:200] = np.nan
    assert enter(store, SECOND, predictions=late).champion
    assert decision(store)["gain"]["rows"] <= 100


def test_a_log_of_few_patterns_can_still_change_its_champion(store):
    first, second = (survey(600, seed).assign(hours=lambda f: f.hours.round(-1)) for seed in (1, 2))
    enter(store, first, 0.3, CODEBOOK)
    assert not enter(store, second, 0.1, CODEBOOK).champion
    assert "same rows" in enter(store, first, 1.0, CODEBOOK).reason
    better = enter(store, second, 1.0, CODEBOOK)
    assert better.champion
    assert "can only have favoured the champion" in better.reason


def test_no_score_is_given_where_old_rows_may_hide_among_the_new(store):
    first, second = survey(300, 1), survey(300, 2)
    enter(store, first, 1.0, CODEBOOK)
    pooled = pd.concat([first, second])
    hidden = enter(store, pooled.sample(frac=1, random_state=0), 0.2, CODEBOOK)
    assert not hidden.champion
    assert "gain" not in hidden.reason
    assert (decision(store)["gain"], decision(store)["targets"]) == (None, {})
    assert "is worse than site-survey/1: on 300 rows" in enter(store, pooled, 0.2, CODEBOOK).reason


def test_concurrent_promotions_are_serialised(store, tmp_path, monkeypatch):
    enter(store, FIRST, strength=0.2)
    first, second = (Store(tmp_path / name, store.uri) for name in "ab")
    set_champion, racing = promotion.set_champion, []

    def set_slowly(*arguments):
        if not racing:
            racing.append(pool.submit(enter, second, wide_survey(300, seed=3), 0.5))
            decided.wait(60)
            wait(racing, timeout=0.5)
        set_champion(*arguments)

    def decide(*arguments, real=promotion.compare_with_champion):
        result = real(*arguments)
        if racing:
            decided.set()
        return result

    monkeypatch.setattr(promotion, "set_champion", set_slowly)
    monkeypatch.setattr(promotion, "compare_with_champion", decide)
    decided = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        assert enter(first, SECOND, strength=1.0).champion
    assert not racing[0].result().champion
    assert (champion(store), decision(store, 3)["against"]) == (2, "site-survey/2")


def test_an_added_question_and_reordered_levels_do_not_hide_the_old_rows(store):
    enter(store, FIRST, strength=0.3)
    text = WIDE_TEXT.replace('["no", "yes"]', '["yes", "no"]')
    codebook = parse_codebook(text + '\n[columns.age]\ntype = "numeric"\n')
    pooled = pd.concat([FIRST, SECOND.assign(age=np.arange(300) % 40)], ignore_index=True)
    predictions = held_out(model_for(), Dataset.from_frame(pooled, WIDE))
    predictions["hurt"] = predictions["hurt"][:, ::-1]
    assert enter(store, pooled, codebook=codebook, predictions=predictions).champion
    assert decision(store)["gain"]["rows"] == 300
    assert decision(store)["targets"]["hurt"]["low"] > 0


def test_a_champion_that_cannot_answer_the_new_questionnaire_is_not_beaten_by_default(store):
    enter(store, FIRST)
    dropped = enter(
        store, SECOND.rename(columns={"q3": "other"}), 0.3, edited("columns.q3", "columns.other")
    )
    assert '"q3"' in dropped.reason
    renamed = SECOND.assign(trade=SECOND.trade + "s")
    plural = edited('"mason", "roofer", "welder"', '"masons", "roofers", "welders"')
    assert "does not know" in enter(store, renamed, 0.3, plural).reason
    assert champion(store) == 1


def test_a_dropped_or_redefined_target_needs_a_person_to_decide(store):
    enter(store, FIRST, strength=0.3)
    strain = '[columns.strain]\nrole = "target"\ntype = "numeric"\n'
    assert 'does not predict "strain"' in enter(store, SECOND, codebook=edited(strain, "")).reason
    bands = edited(strain, strain.replace("numeric", "ordinal") + "levels = [1, 2]\n")
    banded = SECOND.assign(strain=1 + (SECOND.strain > 3))
    halves = {name: np.full((300, 2), 0.5) for name in ("hurt", "strain")}
    dataset, model = load(banded, bands).for_training(), model_for(bands)
    rescored = rescore(store, versions.find(store, "site-survey"), dataset)
    assert "differently" in compare_with_champion(model, dataset, halves, rescored, "1").reason
    assert champion(store) == 1


def test_a_damaged_champion_does_not_stop_a_training(store):
    enter(store, FIRST)
    (versions.resolve(store, "site-survey").folder / "graph.onnx").write_bytes(b"")
    published = enter(store, SECOND)
    assert (published.version, published.champion) == (2, False)
    assert "damaged" in published.reason
    assert BY_HAND in published.reason


def test_a_wave_with_a_renamed_header_is_compared_with_the_champion(store):
    enter(store, FIRST, strength=0.3)
    renamed = WIDE.with_columns({"q0": {"headers": ["Question zero"]}})
    assert enter(store, SECOND.rename(columns={"q0": "Question zero"}), codebook=renamed).champion
