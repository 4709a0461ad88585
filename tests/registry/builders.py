"""Models of known quality, published without a training."""

import numpy as np
import pandas as pd

from tests.samples import CODEBOOK_TEXT, stored_model, survey
from toeboard_core.codebook import parse_codebook
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.stored_model import StoredModel
from toeboard_registry.promotion import publish
from toeboard_validation.loading import load

EXTRA = [f"q{number}" for number in range(12)]
WIDE_TEXT = CODEBOOK_TEXT + "".join(
    f'\n[columns.{name}]\ntype = "ordinal"\nlevels = [1, 2, 3, 4, 5]\n' for name in EXTRA
)
WIDE = parse_codebook(WIDE_TEXT)


def wide_survey(rows=300, seed=0):
    """With enough questions that no two respondents give the same answers."""
    noise = np.random.default_rng([seed, 1]).integers(1, 6, (rows, len(EXTRA)))
    return survey(rows, seed).join(pd.DataFrame(noise, columns=EXTRA))


def model_for(codebook=WIDE, strength=1.0, **card):
    model = stored_model(strength)
    features = tuple(variable.name for variable in codebook.features)
    manifest = model.manifest.model_copy(
        update={
            "encoding": model.manifest.encoding.model_copy(update={"features": features}),
            "intervals": {
                name: own.model_copy(update={"widening": (0,) * len(features)})
                for name, own in model.manifest.intervals.items()
            },
            "targets": {
                name: own.model_copy(update=card)
                for name, own in model.manifest.targets.items()
                if name in codebook.variables
            },
        }
    )
    return StoredModel(manifest, codebook, model.graph)


def held_out(model, dataset):
    """The sample models were fitted on nothing, so all their predictions are held out."""
    return Predictor(model).score(dataset.values[list(model.manifest.encoding.features)].to_numpy())


def enter(store, frame, strength=1.0, codebook=WIDE, predictions=None, **card):
    model, dataset = model_for(codebook, strength, **card), load(frame, codebook).for_training()
    with store.run(codebook.name, "training") as run:
        return publish(store, run, model, dataset, predictions or held_out(model, dataset))
