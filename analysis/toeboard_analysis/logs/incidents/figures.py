"""Paper 003's own figures: the network, alluvial diagrams and the component plot."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Polygon, Rectangle

from toeboard_analysis.logs.incidents.components import Components
from toeboard_analysis.logs.incidents.paths import Paths
from toeboard_analysis.page.drawing import (
    AMBER,
    BLUE,
    COLOURS,
    GREY,
    INK,
    LETTERS_PER_INCH,
    LINE_HEIGHT,
    WIDE,
    Canvas,
    canvas,
    drawn,
)
from toeboard_analysis.page.text import wrap

_PALETTE = (*COLOURS, "#6a4c93", GREY)
_GRADES = LinearSegmentedColormap.from_list("grades", [BLUE, AMBER, "#a01010"])
_BACKING = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.7}
_LABELLED_LEVELS = 12


def _colour(paths: Paths, level: int) -> str:
    """Ordered levels run from cool to hot, so that a fatality is never green."""
    if paths.is_graded:
        return to_hex(_GRADES(level / (len(paths.labels[-1]) - 1)))
    return _PALETTE[level % len(_PALETTE)]


def _bare_axes(height: float) -> tuple[Canvas, Axes]:
    """Axes that fill the figure, measured in inches."""
    figure = canvas(WIDE, height, fitted=False)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDE), ylim=(0, height))
    axes.set_axis_off()
    return figure, axes


@drawn
def network(names: Sequence[str], arrows: Mapping[tuple[str, str], float]) -> Canvas:
    """An arrow runs from a field to one that it helps to predict, as thick as the help."""
    figure, axes = _bare_axes(4.6)
    turns = 2 * np.pi * np.arange(len(names)) / len(names)
    outwards = dict(zip(names, np.column_stack([np.sin(turns), np.cos(turns)]), strict=True))
    places = {name: (WIDE / 2, 2.25) + way * (2.3, 1.75) for name, way in outwards.items()}
    for (source, target), strength in arrows.items():
        weight = strength / max(arrows.values())
        arrow = FancyArrowPatch(
            places[source],
            places[target],
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.1",
            mutation_scale=10 + 10 * weight,
            linewidth=0.6 + 5 * weight,
            joinstyle="miter",
            shrinkA=12,
            shrinkB=14,
            color=BLUE,
            alpha=0.45 + 0.5 * weight,
        )
        axes.add_patch(arrow)
    for name, (x, y) in places.items():
        across, up = outwards[name]
        side = "center" if abs(across) < 0.2 else "left" if across > 0 else "right"
        axes.plot(x, y, "o", color=INK, markersize=11)
        label = wrap(name, 18 if side != "center" else 40, 3 if side != "center" else 1)
        axes.text(x + 0.2 * across, y + 0.25 * up, label, ha=side, va="center", weight="bold")
    return figure


@drawn
def alluvial(paths: Paths) -> Canvas:
    """A band per combination, whole from end to end, in the colour of its last level."""
    height, bar, gap = 4.8, 0.1, 0.17
    figure, axes = _bare_axes(height)
    steps = len(paths.columns)
    xs = np.linspace(1.9, WIDE - 1.9, steps)
    most_levels = max(len(np.unique(levels)) for levels in paths.levels.T)
    thickness = paths.cases / paths.cases.sum() * (height - 0.7 - gap * (most_levels - 1))
    tops = np.empty(paths.levels.shape)
    for step, x in enumerate(xs):
        levels = paths.levels[:, step]
        order = np.lexsort((*paths.levels.T, levels))
        shown, rank = np.unique(levels, return_inverse=True)
        spacing = gap * (most_levels - 1) / max(len(shown) - 1, 1)
        tops[order, step] = height - 0.55 - (thickness[order].cumsum() - thickness[order])
        tops[:, step] -= spacing * rank
        title = wrap(paths.columns[step], 24, 2)
        axes.text(x, height - 0.45, title, ha="center", va="bottom", weight="bold")
        for level in shown:
            top, size = tops[levels == level, step].max(), thickness[levels == level].sum()
            colour = _colour(paths, level) if step == steps - 1 else INK
            corner = x - bar / 2, top - size
            axes.add_patch(Rectangle(corner, bar, size, color=colour, linewidth=0, zorder=3))
            axes.text(
                x + (bar if step else -bar),
                top - size / 2,
                wrap(paths.labels[step][level], 24, 1 + (size > LINE_HEIGHT)),
                ha="left" if step else "right",
                va="center",
                bbox=_BACKING if 0 < step < steps - 1 else None,
            )
    along = np.linspace(0, steps - 1, 16 * (steps - 1) + 1)
    eased = along // 1 + (1 - np.cos(np.pi * (along % 1))) / 2
    for top, size, level in zip(tops, thickness, paths.levels[:, -1], strict=True):
        upper = np.interp(eased, range(steps), top)
        outline = np.interp(np.append(along, along[::-1]), range(steps), xs)
        corners = np.column_stack([outline, np.append(upper, upper[::-1] - size)])
        # Unlike `fill`, this does not measure each band to widen limits that are fixed anyway.
        axes.add_artist(Polygon(corners, color=_colour(paths, level), alpha=0.5, lw=0))
    return figure


@drawn
def component_plot(plot: Components) -> Canvas:
    """Each circle is as large as its cases, and a name marks the centre of a level's cases."""
    figure = canvas(WIDE, 5.4, fitted=False)
    axes = figure.add_axes((0.06, 0.17, 0.92, 0.81), xticks=[], yticks=[])
    paths = plot.circles
    order = np.argsort(-paths.cases, kind="stable")
    outcomes = paths.levels[order, -1]
    colours = [_colour(paths, level) for level in outcomes]
    areas = 900 * paths.cases[order] / paths.cases.max()
    circles = axes.scatter(
        plot.points[order, 0], plot.points[order, 1], s=areas, c=colours, edgecolors="white"
    )
    axes.margins(0.2, 0.12)
    axes.set_xlabel(f"First component ({plot.explained[0]:.0%} of the variance)")
    axes.set_ylabel(f"Second component ({plot.explained[1]:.0%})")

    axes.autoscale_view()
    # Each outcome steps aside by its radius, or circles in one place would hide each other.
    shown, turns = np.unique(outcomes, return_inverse=True)
    angles = np.pi + 2 * np.pi * turns / len(shown)
    radii = np.sqrt(areas) / 2 * figure.dpi / 72
    steps = radii[:, np.newaxis] * np.column_stack([np.cos(angles), np.sin(angles)])
    pixels = axes.transData.transform(plot.points[order]) + steps
    circles.set_offsets(axes.transData.inverted().transform(pixels))
    taken: list[tuple[float, float, float]] = []
    outermost = sorted(plot.levels.items(), key=lambda level: -np.hypot(*level[1]))
    for name, place in outermost[:_LABELLED_LEVELS]:
        label = wrap(name, 26, 2)
        x, y = axes.transData.transform(place) / figure.dpi
        width = min(len(name), 26) / LETTERS_PER_INCH
        if all(abs(x - a) > (width + w) / 2 or abs(y - b) > 2.2 * LINE_HEIGHT for a, b, w in taken):
            taken.append((x, y, width))
            axes.text(*place, label, ha="center", va="center", bbox=_BACKING)
    key = [
        Line2D([], [], marker="o", linestyle="none", color=_colour(paths, level)) for level in shown
    ]
    labels = [wrap(paths.labels[-1][level], 22, 2) for level in shown]
    figure.legend(key, labels, loc="lower center", ncols=4, title=wrap(paths.columns[-1], 60, 1))
    return figure
