import numpy as np
import pandas as pd
import pytest

from toeboard.workflows import intake
from toeboard_analysis.survey.findings import analyse
from toeboard_analysis.survey.performance import measure
from toeboard_analysis.survey.subgroups import subgroupings
from toeboard_core.codebook import Codebook, Variable
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import factor_from
from toeboard_stats.intervals import Estimate
from toeboard_stats.score_intervals import scored_classes

LEVELS = ("none", "cut", "fall")
HARM = Variable("harm", "nominal", "target", "harm", ("harm",), LEVELS, LEVELS)


def scores(corrected=None):
    """The model is as good in both halves, and blind to falls, which are rare in the second."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=2000)
    truth[:40] = truth[-2:] = 2
    predicted = rng.normal(size=(2000, 3)) + np.eye(3)[truth] * [2, 2, 0]
    halves = factor_from("half", pd.Categorical(np.repeat(["a", "b"], 1000)))
    design = SamplingDesign.independent(2000)
    return measure(HARM, None, truth * 1.0, predicted, design, [halves], None, corrected).subgroups


def test_a_group_gains_nothing_from_lacking_the_hardest_class():
    everyone, first, second = scores()
    assert (everyone.classes, first.classes, second.classes) == (3, 3, 2)
    assert second.estimate.value == pytest.approx(everyone.estimate.value, abs=0.02)


def test_groups_share_the_correction_and_the_doubt_of_the_models_score():
    corrected = Estimate(0.6, 0.5, 0.7)
    everyone, *groups = scores(corrected)
    assert everyone.estimate == corrected
    for group in groups:
        assert (group.estimate.low, group.estimate.high) == pytest.approx((0.5, 0.7), abs=0.02)


def test_a_class_is_scored_by_its_effective_size():
    truth, weights = np.repeat([0.0, 1, 2], [50, 50, 5]), np.full(105, 0.7)
    assert scored_classes(truth, 3, 5, weights).tolist() == [0, 1, 2]
    weights[-1] = 3
    assert scored_classes(truth, 3, 5, weights).tolist() == [0, 1]


@pytest.mark.parametrize("facts", [0, 8])
def test_the_groups_are_the_background_and_never_an_opinion(facts):
    rng, yes_no = np.random.default_rng(0), {"type": "binary", "levels": ["no", "yes"]}
    columns = {"agrees": yes_no, "hurt": yes_no | {"role": "target"}}
    columns |= {f"fact{n}": yes_no | {"role": "background"} for n in range(facts)}
    columns["sex"] = yes_no | {"role": "background"}
    frame = pd.DataFrame({name: rng.choice(["no", "yes"], 200) for name in columns})
    frame["age"], columns["age"] = rng.integers(18, 66, 200), {"type": "numeric"}
    codebook = Codebook.from_document({"name": "survey", "columns": columns})
    dataset = intake.gate(frame, codebook).for_analysis()
    found = subgroupings(analyse(dataset, dataset.report))
    assert [each.name for each in found] == ["sex", "age", *list(columns)[2 : 2 + min(facts, 4)]]
    assert len(found[1].labels) == 4
