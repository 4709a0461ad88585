"""The figures that the targets are stated in."""

import numpy as np

from .problem import Floats
from .rivals import RANDOM, TPE
from .studies import EVERY, Curves


def median(curves: Curves, name: str, trials: int) -> float:
    """NaN if that sampler did not run so far."""
    if name not in curves or curves[name].shape[1] * EVERY < trials:
        return np.nan
    return float(np.median(curves[name][:, trials // EVERY - 1]))


def regret_ratios(problems: list[Curves], name: str, trials: int) -> Floats:
    """Median regret over TPE's after 100 trials.

    Both count as at least 1% of random search's, so one solved problem cannot carry the mean.
    """
    floors = np.array([median(curves, RANDOM, 100) / 100 for curves in problems])
    own = np.maximum([median(curves, name, trials) for curves in problems], floors)
    ratios: Floats = own / np.maximum([median(curves, TPE, 100) for curves in problems], floors)
    return ratios


def relative_regret(problems: list[Curves], name: str, trials: int) -> float:
    return float(np.exp(np.log(regret_ratios(problems, name, trials)).mean()))


def mean_hypervolume(problems: list[Curves], name: str, trials: int) -> float:
    return float(np.mean([median(curves, name, trials) for curves in problems]))
