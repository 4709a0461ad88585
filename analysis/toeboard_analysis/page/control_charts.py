"""Charts for watching a log: a control chart, a funnel plot and a Kaplan-Meier curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from numpy.typing import NDArray

from toeboard_analysis.page.drawing import (
    BLUE,
    FAINT,
    GREY,
    LETTERS_PER_INCH,
    NARROW,
    ORANGE,
    WIDE,
    Canvas,
    canvas,
    drawn,
)
from toeboard_analysis.page.text import breadth, wrap
from toeboard_core.arrays import Floats, Mask

_BAND = "#dcecf6"
# As shares of the funnel plot: the gap beside a point, and the height of a label.
_GAP, _LINE = 0.01, 0.06
_NUMBERS = "{x:,.6g}"
_TICK_STEPS = (1, 2, 3, 4, 6, 12, 24, 60, 120, 600)


@dataclass(frozen=True, eq=False)
class Series:
    starts: NDArray[np.datetime64]
    values: Floats
    is_complete: Mask
    is_signal: Mask


@dataclass(frozen=True, eq=False)
class Band:
    sizes: Floats
    low: Floats
    high: Floats


def _frame(width: float, height: float, x_axis: str = "", y_axis: str = "") -> tuple[Canvas, Axes]:
    figure = canvas(width, height, fitted=False)
    left, bottom = 0.55 + 0.18 * bool(y_axis), 0.3 + 0.2 * bool(x_axis)
    axes = figure.add_axes(
        (left / width, bottom / height, 1 - (left + 0.25) / width, 1 - (bottom + 0.1) / height)
    )
    axes.set(xlabel=wrap(x_axis, int((width - 1) * LETTERS_PER_INCH), 1), ylabel=y_axis)
    axes.locator_params(axis="y", nbins=5)
    axes.grid(axis="y", color=FAINT)
    return figure, axes


@drawn
def control_chart(
    series: Series, centre: Floats, low: Floats, high: Floats, width: float = WIDE
) -> Canvas:
    figure, axes = _frame(width, 2.0)
    x, y, whole = series.starts, series.values, series.is_complete
    size = 4 if len(x) < 12 * width else 2
    axes.fill_between(x, low, high, color=_BAND, lw=0)
    axes.plot(x, centre, color=GREY, lw=1, linestyle="--")
    axes.plot(x, np.where(whole, y, np.nan), color=BLUE, lw=1.2, marker="o", markersize=size)
    axes.plot(x[~whole], y[~whole], "o", color=GREY, markerfacecolor="white", clip_on=False)
    axes.plot(
        x[series.is_signal], y[series.is_signal], "D", color=ORANGE, markersize=6, clip_on=False
    )
    # Limits from a few periods can be so wide that they would flatten the counts.
    axes.set_ylim(0, min(axes.get_ylim()[1], 3.2 * max(np.nan_to_num(y).max(), 1e-3)))
    axes.yaxis.set_major_formatter(_NUMBERS)
    is_weekly = len(x) > 1 and x[1] - x[0] == np.timedelta64(7, "D")
    step = next(each for each in _TICK_STEPS if len(x) / each <= width)
    axes.set_xticks(
        x[::step], pd.DatetimeIndex(x[::step]).strftime("%d %b %y" if is_weekly else "%b %Y")
    )
    return figure


@drawn
def funnel_plot(
    sizes: Floats,
    values: Floats,
    labels: Sequence[str],
    is_outlier: Mask,
    bands: tuple[Band, Band],
    centre: float,
    axes_names: tuple[str, str],
    ticks: str,
    width: float = WIDE,
) -> Canvas:
    """`bands` are the inner and the outer limits. A point with an empty label has none."""
    figure, axes = _frame(width, 3.2, *axes_names)
    for band, colour in zip(bands[::-1], ("#eef5fa", _BAND), strict=True):
        axes.fill_between(band.sizes, band.low, band.high, color=colour, lw=0)
    for edge in (bands[1].low, bands[1].high):
        axes.plot(bands[1].sizes, edge, color=GREY, lw=0.8)
    axes.axhline(centre, color=GREY, lw=1, linestyle="--")
    axes.plot(sizes[~is_outlier], values[~is_outlier], "o", color=BLUE, markersize=4, clip_on=False)
    axes.plot(sizes[is_outlier], values[is_outlier], "D", color=ORANGE, markersize=6, clip_on=False)
    top = max(values.max() * 1.15, min(bands[1].high[-1] * 1.1, 3 * centre))
    top = min(top, 1) if "%" in ticks else top
    axes.set(xscale="log", xlim=bands[1].sizes[[0, -1]], ylim=(0, top))
    axes.xaxis.set_major_locator(
        ticker.LogLocator(subs=(1, 2, 5) if np.ptp(np.log10(sizes)) < width / 4 else (1,))
    )
    axes.xaxis.set_major_formatter(_NUMBERS)
    axes.yaxis.set_major_formatter(ticks)
    across = np.log(sizes / bands[1].sizes[0]) / np.log(bands[1].sizes[-1] / bands[1].sizes[0])
    points = np.column_stack([across, values / top])
    taken: list[tuple[float, float, float]] = []
    for size, value, label, (x, y) in zip(sizes, values, labels, points, strict=True):
        text = wrap(label, int(width * 5), 1)
        length = (breadth(text) + 2) / LETTERS_PER_INCH / (width - 1)
        sides = (-1, 1) if x > 0.5 else (1, -1)
        # A label that would cover a point or another label is left to the table.
        for lift, side in product((0, 1, -1, 2, -2), sides) if text else ():
            (start, end), level = sorted((x + side * _GAP, x + side * length)), y + lift * _LINE
            is_covered = (points[:, 0] > start - _GAP / 2) & (points[:, 0] < end + _GAP / 2)
            is_covered &= np.abs(points[:, 1] - level) < 0.7 * _LINE
            is_taken = any(abs(at - level) < _LINE and a < end and start < b for a, b, at in taken)
            is_inside = start > 0 and end < 1.03 and level > -_GAP and level < 1.02
            if is_inside and not (is_covered.any() or is_taken):
                taken.append((start, end, level))
                leader = {"arrowstyle": "-", "color": GREY, "lw": 0.6, "shrinkA": 0}
                axes.annotate(
                    text,
                    (size, value),
                    (6 * side, 11 * lift),
                    textcoords="offset points",
                    ha="left" if side > 0 else "right",
                    va="center",
                    arrowprops=leader | {"relpos": (float(side < 0), 0.5)} if lift else None,
                )
                break
    return figure


@drawn
def survival_curve(times: Floats, shares: Floats, x_axis: str, width: float = NARROW) -> Canvas:
    figure, axes = _frame(width, 2.6, x_axis)
    axes.step(np.append(0, times), np.append(1, shares), where="post", color=BLUE)
    axes.set(xlim=(0, None), ylim=(0, 1.02))
    axes.locator_params(axis="x", nbins=5)
    axes.yaxis.set_major_formatter("{x:.0%}")
    return figure
