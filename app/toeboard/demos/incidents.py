"""A simulation of a published log of accidents. No real accident is in it."""

import numpy as np
import pandas as pd

from toeboard.demos import definition
from toeboard_core.codebook import Codebook


def demo(seed: int = 0) -> tuple[pd.DataFrame, Codebook]:
    """Five planted kinds of accident; within a kind, the columns are independent."""
    codebook, figures = definition("incidents")
    rng = np.random.default_rng(seed)
    answers = {}
    for name, column in codebook.columns.items():
        usual = np.array([figures["usual"].get(name, {}).get(str(v), 1) for v in column.levels])
        parts = []
        for kind in figures["kinds"]:
            stated = np.array([kind.get(name, {}).get(str(level), 0) for level in column.levels])
            weights = usual * (stated == 0)
            drawn = rng.multinomial(kind["cases"] - stated.sum(), weights / weights.sum())
            parts.append(rng.permutation(np.repeat(column.levels, stated + drawn)))
        answers[name] = np.concatenate(parts)
    frame = pd.DataFrame(answers)
    return frame.iloc[rng.permutation(len(frame))].reset_index(drop=True), codebook
