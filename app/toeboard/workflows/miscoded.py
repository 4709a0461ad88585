"""Lists the training records whose existing code is probably wrong."""

from pathlib import Path

import numpy as np
import pandas as pd

from toeboard_stats.selective import probably_mislabelled
from toeboard_training.fitting import Fitted
from toeboard_validation.dataset import Dataset
from toeboard_validation.pool import Pool
from toeboard_validation.writing import write_csv


def write_miscoded(dataset: Dataset, fitted: Fitted, path: Path) -> Path | None:
    """The surest first. It points to rows and holds no description. None if there is none."""
    cards = fitted.model.manifest.targets
    useful = [name for name in fitted.cross_fitted if cards[name].beats_baseline]
    if not useful or dataset.cells is None:
        return None
    pool, positions = (
        Pool(dataset.cells.sheets, dataset.codebook),
        dataset.cells.accepted.nonzero()[0],
    )
    frames = []
    for name in useful:
        predicted, given = fitted.cross_fitted[name], dataset.values[name].to_numpy()
        known = np.flatnonzero(~np.isnan(given + predicted[:, 0]))
        shares = np.array(cards[name].baseline)
        rows = known[probably_mislabelled(predicted[known], given[known].astype(np.intp), shares)]
        codes, labels = (
            given[rows].astype(np.intp),
            np.array(dataset.codebook.variables[name].labels),
        )
        places = pd.DataFrame(pool.places(positions[rows]), columns=["file", "row"])
        frames.append(
            places.assign(
                target=name,
                code=labels[codes],
                code_probability=predicted[rows, codes].round(5),
                suggested=labels[predicted[rows].argmax(axis=1)],
                suggested_probability=predicted[rows].max(axis=1).round(5),
            )
        )
    listed = pd.concat(frames).sort_values("suggested_probability", ascending=False, kind="stable")
    if listed.empty:
        return None
    write_csv(path, listed, for_excel=True)
    return path
