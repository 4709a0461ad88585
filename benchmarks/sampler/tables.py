"""The results as Markdown."""

import math
from collections.abc import Iterable, Sequence

from .rivals import GP, NSGA, OURS, TPE
from .studies import Curves
from .summary import mean_hypervolume, median, regret_ratios, relative_regret

Rows = Iterable[Sequence[str | float]]


def markdown(header: Sequence[str], rows: Rows) -> str:
    lines = [header, ["---"] * len(header), *([_cell(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def targets(one: list[Curves], several: list[Curves]) -> str:
    ratios = regret_ratios(one, OURS, 50)
    rows: list[list[str | float]] = [
        [
            "Regret after 50 trials over TPE's after 100",
            "at most 1",
            relative_regret(one, OURS, 50),
            f"{(ratios <= 1).sum()} of {len(one)}",
        ]
    ]
    for name, trials in [(NSGA, 200), (TPE, 100)]:
        met = sum(median(c, OURS, 100) >= median(c, name, trials) for c in several)
        rows.append(
            [
                f"Hypervolume after 100 trials over {name}'s after {trials}",
                "at least 1",
                mean_hypervolume(several, OURS, 100) / mean_hypervolume(several, name, trials),
                f"{met} of {len(several)}",
            ]
        )
    return markdown(["Measure", "Target", "Measured", "Problems that meet it"], rows)


def overview(one: list[Curves], several: list[Curves]) -> str:
    header = ["Sampler", "Regret, 50", "Regret, 100", "Hypervolume, 50", "Hypervolume, 100"]
    rows: Rows = (
        [
            name,
            *(relative_regret(one, name, trials) for trials in (50, 100)),
            *(mean_hypervolume(several, name, trials) for trials in (50, 100)),
        ]
        for name in one[0]
    )
    return markdown(header, rows)


def by_problem(results: dict[str, Curves], *, several: bool) -> str:
    controls = ["Screened steps", "Screened random"]
    columns = [(OURS, 50), (OURS, 100), (TPE, 100), (GP, 50)]
    if several:
        columns += [(NSGA, 200), *((name, 100) for name in controls)]
    else:
        columns += [("CMA-ES", 100), *((name, 50) for name in controls)]
    header = ["Problem", *(f"{name}, {trials}" for name, trials in columns)]
    rows: Rows = (
        [title, *(median(c, *column) for column in columns)] for title, c in results.items()
    )
    return markdown(header, rows)


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return value
    return "–" if math.isnan(value) else f"{round(value, 9):.3g}"
