import numpy as np
import pytest

from toeboard_core.codebook import Variable
from toeboard_training.comparison.vote import METHODS, Vote, vote_on, voted_features
from toeboard_training.data import TrainingData


def variable(name, role, levels=0):
    kind = {0: "numeric", 2: "binary"}.get(levels, "nominal")
    return Variable(name, kind, role, name, (name,), tuple(range(levels)))


def problem_with(outcome_of, levels=2, rows=400):
    """Features 0 to 7 are yes/no, 8 to 11 numbers; a tenth of the answers are missing."""
    rng = np.random.default_rng(0)
    answers = np.hstack([rng.integers(2, size=(rows, 8)), rng.normal(size=(rows, 4))])
    outcomes = outcome_of(answers, rng.normal(size=rows)).astype(np.float64)[:, None]
    answers[rng.random(answers.shape) < 0.1] = np.nan
    outcomes[:10] = np.nan
    features = tuple(variable(f"x{i}", "feature", 2 * (i < 8)) for i in range(12))
    targets = (variable("y", "target", levels),)
    return TrainingData(features, targets, answers, outcomes, np.arange(rows))


def test_the_published_votes():
    cast = {
        "NatClit": {"importance": [1, 2, 3, 4, 5], "boruta": [3, 4], "chi_square": [2, 4]},
        "DeptRsp": {"importance": [1, 2, 3, 4, 5], "boruta": [1, 2, 3, 4], "chi_square": [5]},
        "TMX1": {"importance": [1], "boruta": [], "chi_square": [5]},
    }
    ballots = [[[t in each[m] for m in METHODS] for t in range(1, 6)] for each in cast.values()]
    vote = Vote(np.array(ballots), np.zeros((3, 5)))
    assert vote.votes.tolist() == [9, 10, 2]
    assert vote.kept.tolist() == [True, True, False]
    assert vote.kept_per_target[0].tolist() == [False, True, True, True, False]
    assert vote.in_common.tolist() == [False, True, False]


def test_exactly_half_of_the_ballots_is_not_enough():
    assert not Vote(np.array([[[True] * 3, [False] * 3]]), np.zeros((1, 2))).kept[0]


@pytest.mark.parametrize(("levels", "cuts"), [(2, [1]), (3, [0, 2]), (0, None)])
def test_planted_features_win_every_ballot(levels, cuts):
    def outcome(answers, noise):
        value = 2 * answers[:, 0] + answers[:, 8] + noise
        return np.searchsorted(cuts, value) if cuts else value

    vote = vote_on(problem_with(outcome, levels), 0, seed=0)
    assert vote.ballots[[0, 8]].all()
    # In this sample, feature 2 passes the chi-square test by chance.
    assert set(np.flatnonzero(vote.kept)) - {2} == {0, 8}
    assert vote.importance.sum() == pytest.approx(1)


def test_noise_keeps_next_to_nothing():
    assert voted_features(problem_with(lambda _, noise: noise > 0), seed=0).sum() <= 1


def test_a_target_with_one_value_casts_no_ballot():
    assert not vote_on(problem_with(lambda _, noise: 0 * noise), 0, seed=0).ballots.any()
