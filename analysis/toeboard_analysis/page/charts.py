"""The charts that several reports share. Each takes numbers and plain labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Literal

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from numpy.typing import ArrayLike

from toeboard_analysis.page.blocks import Drawing
from toeboard_analysis.page.drawing import (
    BLUE,
    COLOURS,
    DIVERGING,
    FAINT,
    GREY,
    INK,
    LETTERS_PER_INCH,
    LINE_HEIGHT,
    NARROW,
    SEQUENTIAL,
    WIDE,
    Canvas,
    canvas,
    drawn,
)
from toeboard_analysis.page.text import breadth, wrap
from toeboard_core.arrays import Floats

_MARGIN = 0.05
_AXIS_HEIGHT = 0.5
# A heat map with more would be illegible at a phone's width, so it scrolls there.
_MOST_NARROW_COLUMNS = 4


@dataclass(frozen=True)
class Row:
    """One line of a forest plot or a bar chart."""

    label: str
    value: float
    low: float = np.nan
    high: float = np.nan
    text: str = ""
    """Written beside the mark, such as the value."""
    detail: str = ""
    """A quieter line under the label."""
    firm: bool = True
    """If not, the mark is hollow and grey."""
    reference: float = np.nan
    """In a forest plot, a tick for what this row alone is compared with."""


@dataclass(frozen=True, eq=False)
class Line:
    label: str
    x: ArrayLike
    y: ArrayLike
    style: Literal["line", "points", "both"] = "line"


@drawn
def forest(
    rows: Sequence[Row],
    axis: str,
    *,
    reference: float | None = None,
    log: bool = False,
    ticks: str = "{x:g}",
    width: float = NARROW,
) -> Canvas:
    """A point and its interval per row, each under its label."""
    figure, axes, heights = _labelled_rows(rows, axis, ticks, width)
    values, firm = np.array([row.value for row in rows]), np.array([row.firm for row in rows])
    colours = np.where(firm, BLUE, GREY).tolist()
    if log:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_locator(ticker.LogLocator(base=2, numticks=6))
        axes.xaxis.set_minor_locator(ticker.NullLocator())
        axes.xaxis.set_major_formatter(lambda x, _: f"{x:,.0f}" if x >= 1 else f"1/{1 / x:,.0f}")
    # In pieces, so that a shared one runs through no label.
    references = [row.reference if reference is None else reference for row in rows]
    axes.vlines(references, heights - 0.08, heights + 0.08, color=INK, lw=1)
    axes.hlines(heights, [r.low for r in rows], [r.high for r in rows], colors=colours, lw=2)
    fills = np.where(firm, BLUE, "white").tolist()
    axes.scatter(values, heights, facecolors=fills, edgecolors=colours, zorder=3)
    return figure


@drawn
def bars(rows: Sequence[Row], axis: str, *, ticks: str = "{x:g}", width: float = NARROW) -> Canvas:
    """A bar per row, each under its label, with its interval if it has one."""
    figure, axes, heights = _labelled_rows(rows, axis, ticks, width)
    colours = [BLUE if row.firm else GREY for row in rows]
    axes.barh(heights, [row.value for row in rows], height=0.12, color=colours, zorder=2)
    axes.hlines(heights, [r.low for r in rows], [r.high for r in rows], colors=INK, lw=1)
    return figure


def _labelled_rows(
    rows: Sequence[Row], axis: str, ticks: str, width: float
) -> tuple[Canvas, Axes, Floats]:
    """Axes whose y is inches from the top. Labels go above the marks, to leave them the width."""
    letters = int((width - 2 * _MARGIN) * LETTERS_PER_INCH)
    labels = [wrap(row.label, letters) for row in rows]
    details = [wrap(row.detail, letters, 2) for row in rows]
    text_lines = [_lines(a) + _lines(b) for a, b in zip(labels, details, strict=True)]
    ends = np.cumsum(np.array(text_lines) * LINE_HEIGHT + 0.27)
    body, heights = ends[-1], ends - 0.16
    right = 0.2 + max(len(row.text) for row in rows) / LETTERS_PER_INCH

    figure = canvas(width, body + _AXIS_HEIGHT, fitted=False)
    axes = _axes_at(figure, 0.2, _AXIS_HEIGHT, width - 0.2 - right, body)
    for row, label, detail, count, y in zip(
        rows, labels, details, text_lines, heights, strict=True
    ):
        top = y - 0.1 - count * LINE_HEIGHT
        _write(figure, _MARGIN, top, label)
        _write(figure, _MARGIN, top + _lines(label) * LINE_HEIGHT, detail, colour="#5b6470")
        _write(figure, width - _MARGIN, y - LINE_HEIGHT / 2, row.text, align="right")
    axes.hlines(heights, 0, 1, transform=axes.get_yaxis_transform(), color=FAINT, lw=1, zorder=0)
    axes.set_ylim(body, 0)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(ticks)
    _write(figure, _MARGIN, body + 0.28, wrap(axis, letters, 1))
    return figure, axes, heights


def heat_map(
    values: ArrayLike,
    rows: Sequence[str],
    columns: Sequence[str],
    texts: Sequence[Sequence[str]],
    *,
    limits: tuple[float, float],
    diverging: bool = False,
    width: float = WIDE,
) -> Drawing:
    """A grid shaded by value and blank at NaN. `texts` go in the cells, in place of a key."""
    paint = partial(_heat_map, values, rows, columns, texts, limits, diverging)
    if len(columns) <= _MOST_NARROW_COLUMNS:
        return drawn(paint)(width)
    return drawn(partial(paint, width))()


def _heat_map(
    values: ArrayLike,
    rows: Sequence[str],
    columns: Sequence[str],
    texts: Sequence[Sequence[str]],
    limits: tuple[float, float],
    diverging: bool,
    width: float,
) -> Canvas:
    cell_width = min(1.1, 0.66 * width / len(columns))
    left = width - _MARGIN - cell_width * len(columns)
    labels = [wrap(row, int((left - 0.15) * LETTERS_PER_INCH)) for row in rows]
    # Short labels stay near their cells, with slack for wide letters.
    left = min(left, 0.4 + 1.3 * max(map(breadth, labels)) / LETTERS_PER_INCH)
    width = max(left + cell_width * len(columns) + _MARGIN, min(width, NARROW))
    letters = max(int(cell_width * LETTERS_PER_INCH) - 1, 2)
    upright = cell_width >= 0.75 or max(map(breadth, columns)) <= letters
    heads = [wrap(c, letters, 5) if upright else wrap(c, 24, 2 - (letters < 4)) for c in columns]
    longest = max(map(breadth, heads)) / LETTERS_PER_INCH
    top = 0.12 + (max(map(_lines, heads)) * LINE_HEIGHT if upright else longest + 0.1)
    edges = np.cumsum([0, *(max(_lines(label), 1) * LINE_HEIGHT + 0.07 for label in labels)])

    figure = canvas(width, top + edges[-1] + _MARGIN, fitted=False)
    axes = _axes_at(figure, left, _MARGIN, cell_width * len(columns), edges[-1])
    shades, scale = DIVERGING if diverging else SEQUENTIAL, Normalize(*limits)
    grid = np.ma.masked_invalid(np.asarray(values, dtype=np.float64))
    across = np.arange(len(columns) + 1)
    axes.pcolormesh(across, edges, grid, cmap=shades, norm=scale, edgecolors=FAINT, lw=0.5)
    axes.set_ylim(edges[-1], 0)
    axes.set_axis_off()

    centres = left + cell_width * (across[:-1] + 0.5)
    for x, head in zip(centres, heads, strict=True):
        if upright:
            _write(figure, x, top - 0.06 - _lines(head) * LINE_HEIGHT, head, align="center")
            continue
        y = figure.get_figheight() - top + 0.06
        figure.text(x, y, head, transform=figure.dpi_scale_trans, rotation=90, ha="center")
    dark = shades(scale(grid.filled(np.nan)))[..., :3] @ [0.3, 0.6, 0.1] < 0.52
    for index, label in enumerate(labels):
        _write(figure, _MARGIN, top + edges[index] + 0.035, label)
        y = top + (edges[index] + edges[index + 1] - LINE_HEIGHT) / 2
        for x, text, on_dark, shade in zip(
            centres, texts[index], dark[index], grid[index], strict=True
        ):
            white = on_dark and shade is not np.ma.masked
            _write(figure, x, y, text, align="center", colour="white" if white else INK)
    return figure


@drawn
def curves(
    lines: Sequence[Line],
    x_axis: str,
    y_axis: str,
    *,
    diagonal: bool = False,
    limits: tuple[float, float] | None = None,
    width: float = NARROW,
) -> Canvas:
    """Lines or points on one pair of axes, told apart by dash and marker as well as colour."""
    letters = int((width - 0.8) * LETTERS_PER_INCH)
    labels = [wrap(line.label, letters, 2) for line in lines]
    key_height = sum(_lines(label) * LINE_HEIGHT + 0.04 for label in labels if label) + 0.1
    figure = canvas(width, 2.9 + _AXIS_HEIGHT + key_height, fitted=False)
    axes = _axes_at(figure, 0.7, _AXIS_HEIGHT + key_height, width - 0.9, 2.8)
    looks = zip(cycle(COLOURS), cycle(["-", "--", "-.", ":", (0, (6, 1))]), cycle("os^Dv<>"))
    handles = []
    for line, (colour, dashes, marker) in zip(lines, looks, strict=False):
        handles += axes.plot(
            line.x,
            line.y,
            color=colour,
            linestyle="none" if line.style == "points" else dashes,
            marker="none" if line.style == "line" else marker,
            markersize=4,
        )
    if limits:
        axes.set(xlim=limits, ylim=limits)
    if diagonal:
        start = max(axes.get_xlim()[0], axes.get_ylim()[0])
        axes.axline((start, start), slope=1, color=GREY, lw=0.8, zorder=1)
    axes.set(xlabel=wrap(x_axis, letters, 1), ylabel=wrap(y_axis, 40, 1))
    axes.xaxis.set_label_coords(0.5, -0.1)
    axes.yaxis.set_label_coords(-0.53 / (width - 0.9), 0.5)
    axes.locator_params(nbins=5)
    if named := [pair for pair in zip(handles, labels, strict=True) if pair[1]]:
        figure.legend(*zip(*named, strict=True), loc="lower left", borderpad=0, labelspacing=0.4)
    return figure


def _lines(text: str) -> int:
    return len(text.splitlines())


def _axes_at(figure: Canvas, left: float, bottom: float, width: float, height: float) -> Axes:
    across, up = figure.get_size_inches()
    axes = figure.add_axes((left / across, bottom / up, width / across, height / up))
    # A fixed place for the title spares Matplotlib from measuring every label to find one.
    axes.set_title("", y=1)
    return axes


def _write(
    figure: Canvas, x: float, top: float, text: str, *, align: str = "left", colour: str = INK
) -> None:
    """At inches from the top left. Line by line, so that each is aligned in the reader's font."""
    for index, line in enumerate(text.splitlines()):
        y = figure.get_figheight() - top - (index + 0.78) * LINE_HEIGHT
        figure.text(x, y, line, transform=figure.dpi_scale_trans, ha=align, color=colour)
