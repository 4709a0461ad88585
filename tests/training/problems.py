"""Simulated problems with a known answer."""

import numpy as np
import pandas as pd

from toeboard_core.codebook import Codebook
from toeboard_validation.dataset import Dataset

NO_YES = {"type": "binary", "levels": ["no", "yes"]}
LIKERT = {"type": "ordinal", "levels": [1, 2, 3, 4, 5]}
NUMBER = {"type": "numeric"}


def table_of(features, targets):
    """From `{name: (column definition, answers)}` for the features and for the targets."""
    columns = {name: column for name, (column, _) in features.items()}
    columns |= {name: column | {"role": "target"} for name, (column, _) in targets.items()}
    frame = pd.DataFrame({name: answers for name, (_, answers) in (features | targets).items()})
    return Dataset.from_frame(frame, Codebook(name="simulated", simulated=True, columns=columns))


def no_yes(flags):
    return NO_YES, np.where(flags, "yes", "no")


def noise_features(rng, rows, count):
    return {f"q{number}": (LIKERT, rng.integers(1, 6, rows)) for number in range(count)}


def every_kind(rows=200, seed=0, gaps=0.05):
    """Features and targets of every type, with missing answers in all of them."""
    rng = np.random.default_rng(seed)

    def with_gaps(column, answers):
        return column, np.where(rng.random(rows) < gaps, None, answers.astype(object))

    trust, hours, trade = (
        rng.integers(1, 6, rows),
        rng.normal(40, 8, rows),
        rng.integers(0, 3, rows),
    )
    risk = (3 - trust) / 1.4 + (hours - 40) / 10
    trades = {"type": "nominal", "levels": ["mason", "roofer", "welder", "diver"]}
    features = {
        "trust": (LIKERT, trust),
        "hours": (NUMBER, hours),
        "trade": (trades, np.array(trades["levels"])[trade]),
        "trained": no_yes(rng.random(rows) < 0.5),
        **noise_features(rng, rows, 3),
    }
    events = {"type": "nominal", "levels": ["fall", "cut", "burn", "drowning"]}
    event = np.where(rng.random(rows) < 0.6, trade, rng.integers(0, 3, rows))
    targets = {
        "hurt": no_yes(risk + rng.logistic(size=rows) > 1),
        "event": (events, np.array(events["levels"])[event]),
        "worry": (LIKERT, np.clip(np.round(3 + risk + rng.normal(0, 0.7, rows)), 1, 5).astype(int)),
        "strain": (NUMBER, 1000 + 50 * risk + rng.normal(0, 40, rows)),
    }
    return table_of(*({k: with_gaps(*v) for k, v in part.items()} for part in (features, targets)))
