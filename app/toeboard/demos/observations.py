"""A simulation of a published survey of unsafe behaviours seen on site. No real person is in it."""

import numpy as np
import pandas as pd

from toeboard.demos import definition
from toeboard_core.codebook import Codebook

COUNT_COLUMNS = ("UB*",)


def demo(seed: int = 0) -> tuple[pd.DataFrame, Codebook]:
    """A row per respondent. Every seed gives exactly the published cases of each behaviour."""
    codebook, figures = definition("observations")
    rng = np.random.default_rng(seed)
    answers = {
        name: rng.permutation(np.repeat(codebook.columns[name].levels, counts))
        for name, counts in figures["projects"].items()
    }
    watchfulness = rng.gamma(figures["evenness"], size=figures["respondents"])
    for code, behaviour in figures["behaviours"].items():
        hazards = (figures["planted"][sector] for sector in answers["sector"])
        weights = watchfulness * [each.get(behaviour["accident"], 1) for each in hazards]
        answers[code] = rng.multinomial(behaviour["cases"], weights / weights.sum())
    return pd.DataFrame(answers), codebook


def lookup() -> pd.DataFrame:
    """The accident type and the law that the paper gives each behaviour."""
    behaviours = pd.DataFrame.from_dict(definition("observations")[1]["behaviours"], orient="index")
    return behaviours.drop(columns="cases").rename_axis("behaviour").reset_index()
