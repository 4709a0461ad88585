"""The convergence plot."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullFormatter

from .rivals import GP, NSGA, OURS, RANDOM, TPE
from .studies import EVERY, Curves
from .summary import mean_hypervolume, median, regret_ratios, relative_regret

# Colour and line. Dashed lines are the controls.
STYLES = {
    OURS: ("#d55e00", "-"),
    TPE: ("#0072b2", "-"),
    GP: ("#009e73", "-"),
    "CMA-ES": ("#cc79a7", "-"),
    NSGA: ("#56b4e9", "-"),
    RANDOM: ("#999999", "-"),
    "Screened steps": ("#e69f00", "--"),
    "Screened random": ("#7a5195", "--"),
    "As published": ("#222222", "--"),
}


def plot(one: dict[str, Curves], several: list[Curves], path: Path) -> None:
    problems = list(one.values())
    worst = list(one)[regret_ratios(problems, OURS, 100).argmax()]
    figure = Figure(figsize=(12, 4.4), layout="constrained")
    overall, fronts, loss = figure.subplots(1, 3)

    _draw(overall, lambda name, trials: relative_regret(problems, name, trials))
    overall.axhline(1, color=STYLES[TPE][0], linewidth=0.8, linestyle=":")
    overall.set_title(f"One objective, {len(one)} problems")
    overall.set_ylabel("Regret over TPE's after 100 (lower is better)")
    _draw(fronts, lambda name, trials: mean_hypervolume(several, name, trials))
    fronts.set_title(f"Several objectives, {len(several)} problems")
    fronts.set_ylabel("Hypervolume (higher is better)")
    _draw(loss, lambda name, trials: median(one[worst], name, trials))
    loss.set_title(f"Its worst against TPE: {worst}")
    loss.set_ylabel("Median regret (lower is better)")
    for axes in (overall, loss):
        axes.set_yscale("log", base=2)
        axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.yaxis.set_minor_formatter(NullFormatter())

    figure.legend(*overall.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig(path, dpi=110)


def _draw(axes: Axes, score: Callable[[str, int], float]) -> None:
    trials = range(EVERY, 201, EVERY)
    for name, (colour, line) in STYLES.items():
        scores = [score(name, count) for count in trials]
        width = 2.8 if name == OURS else 1.4
        axes.plot(trials, scores, line, color=colour, linewidth=width, label=name)
    axes.set_xlabel("Trials")
    axes.grid(alpha=0.2)
    axes.spines[["top", "right"]].set_visible(False)
