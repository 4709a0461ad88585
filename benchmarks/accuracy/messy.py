"""Simulated files in which no answer predicts "hurt", but a careless split would say otherwise."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

Rng = np.random.Generator

_FIRST_NAMES = ("Anna", "Carlos", "David", "Elena", "Hassan", "Maria", "Omar", "Priya")
_SURNAMES = ("Brook", "Castro", "Dunne", "Eze")


def _answers(latent: np.ndarray) -> pd.DataFrame:
    codes = np.digitize(latent, [-0.84, -0.25, 0.25, 0.84]) + 1
    return pd.DataFrame(codes).add_prefix("q")


def _hurt(rng: Rng, chances: np.ndarray) -> np.ndarray:
    return np.where(rng.random(len(chances)) < chances, "yes", "no")


def noise(rng: Rng, rows: int, items: int = 12, share: float = 0.35) -> pd.DataFrame:
    hurt = np.where(rng.permutation(rows) < share * rows, "yes", "no")
    return _answers(rng.normal(size=(rows, items))).assign(hurt=hurt)


def few_rows(rng: Rng) -> pd.DataFrame:
    return noise(rng, int(rng.integers(20, 41)), 3, rng.uniform(0.25, 0.5))


def resubmitted(rng: Rng) -> pd.DataFrame:
    """Everyone twice, with one or two answers changed and another duration."""
    items = int(rng.integers(12, 31))
    first = noise(rng, 150, items)
    second = first.copy()
    for row in range(len(second)):
        changed = rng.choice(items, rng.integers(1, 3), replace=False)
        second.iloc[row, changed] = second.iloc[row, changed] % 5 + 1
    both = pd.concat([first, second]).assign(Minutes=rng.integers(5, 40, 2 * len(first)))
    return both.sample(frac=1, random_state=rng).reset_index(drop=True)


def clustered(header: str, label: Callable[[int], str], sites: int, rng: Rng) -> pd.DataFrame:
    """Sites differ in their answers and, quite apart from those, in their risk."""
    site = rng.integers(sites, size=300)
    frame = _answers(rng.normal(size=(sites, 12))[site] * 0.8 + rng.normal(size=(300, 12)) * 0.6)
    hurt = _hurt(rng, expit(rng.normal(0, 2, sites))[site])
    return frame.assign(**{header: list(map(label, site))}, hurt=hurt)


def drifting(rng: Rng, *, is_amount: bool = False) -> pd.DataFrame:
    """Three answers and the outcome all rise over a period of a month to three years."""
    when = rng.random(400)
    latent = rng.normal(size=(400, 12))
    latent[:, :3] = latent[:, :3] * 0.5 + 3 * (when[:, None] - 0.5)
    dates = pd.Timestamp("2022-01-01") + pd.to_timedelta(when * rng.uniform(30, 1100), unit="D")
    risk = 6 * (when - 0.6)
    hurt = (risk + rng.normal(size=400)).round(2) if is_amount else _hurt(rng, expit(risk))
    return _answers(latent).assign(**{"Marca temporal": dates.floor("min"), "hurt": hurt})


def follow_up(rng: Rng) -> pd.DataFrame:
    """Only the injured are asked, and not all of them answer."""
    frame = noise(rng, 300)
    answers = (frame["hurt"] == "yes") & (rng.random(300) < rng.uniform(0.4, 0.95))
    return frame.assign(q12=np.where(answers, rng.choice(["back", "eye", "hand"], 300), ""))


def days_lost(rng: Rng) -> pd.DataFrame:
    """Under a header that no word list knows."""
    frame = noise(rng, 300)
    lost = (frame["hurt"] == "yes") & (rng.random(300) < rng.uniform(0.3, 0.9))
    return frame.assign(Ausfalltage=lost * rng.geometric(0.05, 300))


def _foreman(site: int) -> str:
    return f"{_FIRST_NAMES[site % 8]} {_SURNAMES[site // 8]}"


KINDS: dict[str, Callable[[Rng], pd.DataFrame]] = {
    "20 to 40 rows": few_rows,
    "Five declared sites": partial(clustered, "Site", "S{}".format, 5),
    "Resubmissions": resubmitted,
    "Sites as addresses": partial(clustered, "Address", "{} Mill Road".format, 20),
    "Sites as foremen": partial(clustered, "Foreman", _foreman, 20),
    "Sites under a Polish header": partial(clustered, "Budowa", lambda n: f"b{n * n}x", 15),
    "Drift in a share": drifting,
    "Drift in a number": partial(drifting, is_amount=True),
    "A question for the injured only": follow_up,
    "Days lost": days_lost,
}
