"""The real tuning jobs against TPE. Their optimum is unknown, so there is no regret."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .problem import Problem
from .rivals import OURS, TPE, rivals
from .studies import EVERY, curves_of
from .tables import markdown


def against_tpe(jobs: Sequence[Problem], seeds: int, folder: Path | None) -> str:
    rows: list[list[str | float]] = []
    for job in jobs:
        field = {rival.name: rival for rival in rivals(job)}
        ours, tpe = (curves_of(job, field[name], seeds, folder) for name in (OURS, TPE))
        half, sign = 50 // EVERY - 1, -1 if job.reference else 1
        leads = sign * (tpe[:, -1:] - ours)
        level = np.flatnonzero(leads.mean(axis=0) >= 0)
        rows.append(
            [
                job.name,
                *(float(curve[:, at].mean()) for curve in (ours, tpe) for at in (half, -1)),
                f"{(leads[:, half] >= 0).sum()} of {seeds}",
                str(EVERY * (level[0] + 1)) if len(level) else "over 100",
            ]
        )
    means = [f"{name}, {trials}" for name in (OURS, TPE) for trials in (50, 100)]
    header = [
        "Mean error, or hypervolume",
        *means,
        "Seeds where 50 match TPE's 100",
        "Trials to match",
    ]
    return markdown(header, rows)
