"""Each response's scale scores, for use in another program."""

import numpy as np
import pandas as pd

from toeboard_core.errors import DataError
from toeboard_validation.dataset import Dataset
from toeboard_validation.pool import Pool


def scale_scores(dataset: Dataset) -> pd.DataFrame:
    """A row per accepted response, with its row in the file and its id, to join them by."""
    codebook, cells = dataset.codebook, dataset.cells
    if not codebook.scales:
        raise DataError(
            "There are no scales to score. Add them in the workbench's Columns, or in the "
            'codebook, as [scales.climate] with items = ["q1", "q2", "q3"].'
        )
    assert cells is not None
    pool, accepted = Pool(cells.sheets, codebook), np.flatnonzero(cells.accepted)
    keys = pd.DataFrame(pool.places(accepted), columns=["source_file", "source_row"])
    if len(cells.sheets) == 1:
        keys = keys.drop(columns="source_file")
    if (name := codebook.column_with_role("id")) and pool.has(name):
        keys[name] = pool.written(name, accepted)
    frame = pd.concat([keys, dataset.values[list(codebook.scales)]], axis=1)
    return frame.assign(Data="simulated") if codebook.simulated else frame
