"""What a model's predictions depend on."""

from collections import defaultdict

import numpy as np
import pandas as pd

from toeboard_analysis.survey.topics import Topic, topic_of
from toeboard_core.arrays import Floats
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.stored_model import StoredModel
from toeboard_stats.importance import permutation_importance
from toeboard_validation.dataset import Dataset

_ROWS = 200


def importance(model: StoredModel, dataset: Dataset) -> pd.DataFrame:
    """Topics by targets: each topic's share of how far predictions move when it is shuffled.

    No outcome is used, so rows that the model was fitted on cannot flatter it. A scale is shuffled
    with its items, since each would otherwise stand in for the other.
    """
    features = model.manifest.encoding.features
    topics: dict[Topic, list[int]] = defaultdict(list)
    for place, name in enumerate(features):
        topics[topic_of(model.codebook.variables[name], model.codebook)].append(place)
    rng, weights = np.random.default_rng(0), dataset.design.weights
    if weights is None:
        sample = rng.permutation(len(dataset))[:_ROWS]
    else:
        sample = rng.choice(len(dataset), _ROWS, p=weights / weights.sum())
    values = dataset.values.iloc[sample][list(features)].to_numpy(np.float64)
    columns = model.manifest.text_columns
    texts = dataset.descriptions(columns)[sample]
    predictor = Predictor(model)
    before = predictor.score(values, texts)

    def moved(shuffled: Floats) -> Floats:
        answers, rows = np.hsplit(shuffled, [len(features)])
        after = predictor.score(answers, np.take_along_axis(texts, rows.astype(np.intp), axis=0))
        return np.array([np.abs(after[name] - before[name]).mean() for name in before])

    # A description is shuffled by its row's number.
    table = np.hstack([values, np.indices(texts.shape)[0]])
    groups = [*topics.values(), *([at] for at in range(len(features), table.shape[1]))]
    moves = permutation_importance(moved, table, [np.roll(table, 1, axis=0)], groups)
    wordings = [topic.wording for topic in topics]
    wordings += [model.codebook.columns[name].wording or name for name in columns]
    frame = pd.DataFrame(moves, columns=list(before), index=wordings)
    return (frame / frame.sum()).fillna(0)
