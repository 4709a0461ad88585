"""The simulated files that the commands are timed on."""

from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

_AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
_TRADES = [f"trade {n}" for n in range(12)]
_OUTCOMES = ("hurt", "near miss")
_LOG_LEVELS = {"Event": 12, "Body part": 16, "Activity": 10, "Equipment": 8, "Trade": 6, "Shift": 3}


def write_inputs(folder: Path, rows: int, items: int) -> None:
    folder.mkdir(parents=True)
    _survey(rows, items, seed=rows).to_csv(folder / "survey.csv", index=False)
    _survey(rows, items, seed=rows + 1).to_csv(folder / "later.csv", index=False)
    _log(rows).to_csv(folder / "log.csv", index=False)
    (folder / "survey.toml").write_text(_codebook(items), encoding="utf-8")


def _survey(rows: int, items: int, seed: int) -> pd.DataFrame:
    """Ten Likert items for each attitude, a trade, hours and two outcomes."""
    rng = np.random.default_rng(seed)
    attitudes, trade = rng.normal(size=(rows, max(-(-items // 10), 3))), rng.integers(0, 12, rows)
    scores = attitudes.repeat(10, axis=1)[:, :items] * 0.7 + rng.normal(2, 0.8, (rows, items))
    answers = np.array(_AGREEMENT)[scores.round().clip(0, 4).astype(int)]
    others = {"trade": np.array(_TRADES)[trade], "hours": rng.integers(20, 60, rows)}
    risk = 0.8 * attitudes[:, 0] + 0.5 * attitudes[:, 1] * attitudes[:, 2] + (trade < 3)
    for name, bar in zip(_OUTCOMES, (2, 0.5), strict=True):
        others[name] = np.where(risk + rng.logistic(size=rows) > bar, "yes", "no")
    return pd.concat([pd.DataFrame(answers).add_prefix("item "), pd.DataFrame(others)], axis=1)


def _codebook(items: int) -> str:
    """Written here, so that both commits get the same one."""
    columns: dict[str, dict[str, object]] = {
        **{f"item {n}": {"type": "ordinal", "levels": _AGREEMENT} for n in range(items)},
        "trade": {"type": "nominal", "levels": _TRADES},
        "hours": {"type": "numeric"},
        **{one: {"role": "target", "type": "binary", "levels": ["no", "yes"]} for one in _OUTCOMES},
    }
    return tomlkit.dumps({"name": "survey", "simulated": True, "columns": columns})


def _log(rows: int) -> pd.DataFrame:
    """Five kinds of incident, each with its own usual answers and chance of lost time."""
    rng = np.random.default_rng(rows)
    kind, days = rng.integers(5, size=rows), np.sort(rng.integers(3 * 365, size=rows))
    frame = pd.DataFrame({"Date": np.datetime64("2022-01-01") + days})
    for name, levels in _LOG_LEVELS.items():
        shares = rng.dirichlet(np.full(levels, 0.5), size=5)[kind]
        chosen = (rng.random((rows, 1)) > shares.cumsum(axis=1)[:, :-1]).sum(axis=1)
        frame[name] = [f"{name.lower()} {level}" for level in chosen]
    frame["Severity"] = np.where(rng.random(rows) < 0.1 + 0.12 * kind, "Lost time", "First aid")
    return frame
