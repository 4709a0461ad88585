"""A simulated survey of personality and safety intentions. No real person is in it."""

import math

import numpy as np
import pandas as pd

from toeboard.demos import definition
from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook


def demo(seed: int = 0) -> tuple[pd.DataFrame, Codebook]:
    """The intentions follow the traits in a straight line, so no family has a curve to find."""
    codebook, figures = definition("personality")
    rng = np.random.default_rng(seed)

    def blurred(signal: Floats, loading: float) -> Floats:
        noise: Floats = rng.standard_normal(len(signal))
        return loading * signal + math.sqrt(1 - loading**2) * noise

    hidden = {name: rng.standard_normal(figures["rows"]) for name in codebook.scales}
    for intention, slopes in figures["slopes"].items():
        signal = np.sum([slope * hidden[trait] for trait, slope in slopes.items()], axis=0)
        signal /= math.hypot(*slopes.values())
        hidden[intention] = blurred(signal, math.sqrt(figures["explained"]))

    answers = {}
    for name, scale in codebook.scales.items():
        for item in scale.items:
            steps = np.searchsorted(figures["cuts"], blurred(hidden[name], figures["item_loading"]))
            levels = np.array(codebook.columns[item].levels)
            answers[item] = (levels[::-1] if item in scale.reverse else levels)[steps]
    return pd.DataFrame(answers), codebook
