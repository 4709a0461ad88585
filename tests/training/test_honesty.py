"""Noise in messy files must not look like skill. The honesty benchmark runs 50 seeds of each."""

import numpy as np
import pytest

from benchmarks.accuracy.messy import KINDS, noise
from toeboard_analysis.studies import inputs
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_training.strategy import Strategy
from toeboard_training.workers import in_this_process
from toeboard_validation.loading import load


@pytest.mark.parametrize("kind", KINDS)
def test_messy_noise_makes_no_champion(kind):
    cards = []
    for seed in range(3):
        dataset = load(KINDS[kind](np.random.default_rng(seed)), targets=["hurt"]).for_training()
        cards.append(
            fit_model(dataset, Options(seed=seed, trials=2)).model.manifest.targets["hurt"]
        )
    # The test is at 1%, so over this many files one false alarm is no surprise.
    assert sum(card.beats_baseline for card in cards) <= 1
    ceiling = 0.62 if cards[0].metric == "auc" else 0.02
    assert np.mean([card.estimate for card in cards]) < ceiling


def test_leave_one_out_scores_noise_at_chance():
    """These two move most with the class counts. Unbalanced folds gave them about 0.68."""
    strategies = [Strategy("exact_svm", {"cost": 0.3}, smote=smote) for smote in (False, True)]
    aucs = []
    for seed in range(12):
        dataset = load(
            noise(np.random.default_rng(seed), 30, 3, 0.35), targets=["hurt"]
        ).for_training()
        data = inputs.study_data(dataset, seed, scale_scores=False)
        validation = inputs.cross_validation(data, None, seed)
        with in_this_process() as workers:
            results = validation.evaluate(strategies, workers)
        aucs += [validation.score(0, each.deviations).value for each in results]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.08)


def test_a_real_effect_survives_drift():
    rng = np.random.default_rng(0)
    frame = KINDS["Drift in a share"](rng)
    frame["q5"] = np.where((frame["hurt"] == "yes") & (rng.random(400) < 0.7), 5, frame["q5"])
    card = fit_model(load(frame, targets=["hurt"]).for_training(), Options(trials=2)).model.manifest
    assert "time order" in card.validation
    assert card.targets["hurt"].beats_baseline
