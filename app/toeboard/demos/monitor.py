"""A simulation of three years of a contractor's log, and its hours. No real site is in it.

Planted in it: a falling rate, one site at twice the rate, and one slow owner.
"""

import numpy as np
import pandas as pd

from toeboard_core.codebook import Codebook
from toeboard_core.reading.sources import FRAME_NAME

WORST_SITE, RATIO_PER_YEAR = "Quay Street", 0.8
_SITES = {
    "Airport Link": 60_000,
    "Canal Wharf": 25_000,
    "East Depot": 12_000,
    "Harbour Tunnel": 80_000,
    "Mill Lane": 18_000,
    "North Viaduct": 45_000,
    WORST_SITE: 30_000,
    "Ring Road": 35_000,
}
# Each kind's share of the records, and the share of it that costs working time.
_KINDS = {
    "Slip or trip": (0.3, 0.1),
    "Manual handling": (0.25, 0.15),
    "Struck by an object": (0.2, 0.15),
    "Fall from height": (0.15, 0.45),
    "Electric shock": (0.1, 0.2),
}
_SEVERITIES = ("Near miss", "First aid", "Lost time")
_DAYS_TO_CLOSE = {"Civils": 12, "Electrical": 9, "Logistics": 7, "Scaffolding": 70}
_MONTHS = pd.period_range("2023-01", "2026-01", freq="M")
_EXPORTED = pd.Timestamp("2026-01-14")
_PER_HOUR = 25 / 200_000


def hours() -> pd.DataFrame:
    frame = pd.MultiIndex.from_product([_SITES, _MONTHS[:-1]], names=["Site", "Month"]).to_frame(
        False
    )
    spread = np.random.default_rng(0).uniform(0.85, 1.15, len(frame))
    frame = frame.assign(
        Hours=(frame["Site"].map(_SITES) * spread).round(), Month=frame["Month"].astype(str)
    )
    frame.attrs[FRAME_NAME] = "the simulated hours"
    return frame


def demo(seed: int = 0) -> tuple[pd.DataFrame, Codebook]:
    rng = np.random.default_rng(seed)
    days = pd.date_range(_MONTHS[0].start_time, _EXPORTED)
    by_day = RATIO_PER_YEAR ** (np.arange(len(days)) / 365.25) * _PER_HOUR * 12 / 365.25
    by_site = [worked * (1 + (site == WORST_SITE)) for site, worked in _SITES.items()]
    counts = rng.poisson(np.outer(by_day, by_site))
    day, site = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(_SITES))
    shares, lost_time = np.array(list(_KINDS.values())).T
    kind = rng.choice(len(_KINDS), len(day), p=shares)
    severity = np.where(rng.random(len(day)) < lost_time[kind], 2, rng.integers(2, size=len(day)))
    owner = pd.Series(rng.choice(list(_DAYS_TO_CLOSE), len(day)))
    closed = days[day] + pd.to_timedelta(
        rng.exponential(owner.map(_DAYS_TO_CLOSE)).round(), unit="D"
    )
    frame = pd.DataFrame(
        {
            "Date": days[day],
            "Site": np.array(list(_SITES))[site],
            "Kind": np.array(list(_KINDS))[kind],
            "Severity": np.array(_SEVERITIES)[severity],
            "Package": owner,
            "Status": np.where(closed <= _EXPORTED, "Closed", "Open"),
            "Due": days[day] + pd.Timedelta(days=28),
            "Closed": closed.where(closed <= _EXPORTED),
        }
    )
    columns = {
        "Date": {"role": "time"},
        "Site": {"role": "group"},
        "Kind": {"type": "nominal", "levels": list(_KINDS)},
        "Severity": {"type": "ordinal", "levels": _SEVERITIES},
        "Package": {"type": "nominal", "levels": list(_DAYS_TO_CLOSE)},
        "Status": {"role": "consequence", "type": "binary", "levels": ["Closed", "Open"]},
        "Due": {"role": "ignore"},
        "Closed": {"role": "ignore"},
    }
    return frame, Codebook.from_document(
        {"name": "demo-log", "simulated": True, "columns": columns}
    )
