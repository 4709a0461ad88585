"""The one figure style, and the step from a Matplotlib figure to SVG."""

import inspect
import io
import logging
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, ParamSpec

import matplotlib.style
from matplotlib import rcsetup, ticker
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from toeboard_analysis.page.blocks import Drawing
from toeboard_analysis.page.text import printable

# Okabe and Ito's colours, which stay apart under every common colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, AMBER = COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#e69f00",
)
INK, GREY, FAINT = "#1c2430", "#77808c", "#e3e6ea"
SEQUENTIAL = LinearSegmentedColormap.from_list("sequential", ["#ffffff", SKY, "#004a75"])
DIVERGING = LinearSegmentedColormap.from_list("diverging", [ORANGE, "#ffffff", BLUE])

# Widths in inches. A narrow figure fills a phone's screen with text of 12 px.
NARROW, WIDE = 3.7, 8.0
LETTERS_PER_INCH = 14
LINE_HEIGHT = 0.16

_STYLE: dict[Any, Any] = {
    # Text stays text, so the reader's browser finds a font for any script; "$" is not maths.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "text.color": INK,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
    "grid.color": FAINT,
    "legend.frameon": False,
    "lines.markersize": 5,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
}
_GROUP_IDS = re.compile(r'(?<=<g) id="[^"]*"')

logging.getLogger("matplotlib").setLevel(logging.ERROR)

Canvas = Figure
Arguments = ParamSpec("Arguments")


def canvas(width: float, height: float, *, fitted: bool = True) -> Canvas:
    """An empty figure, in inches. Fitting the margins to the labels doubles the drawing time."""
    return Canvas(figsize=(width, height), layout="constrained" if fitted else None)


def drawn(paint: Callable[Arguments, Canvas]) -> Callable[Arguments, Drawing]:
    """Makes a function that returns a `canvas` run in our style and return a `Drawing`.

    If it takes a `width` and is drawn wide, it is drawn `NARROW` too, and phones show that.
    Any other wide figure scrolls sideways there.
    """
    signature = inspect.signature(paint)

    @wraps(paint)
    def draw(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawing:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        if call.arguments.get("width", NARROW) <= NARROW:
            return _as_svg(paint, call, "always")
        wide = _as_svg(paint, call, "wide")
        call.arguments["width"] = NARROW
        return replace(wide, narrow=_as_svg(paint, call, "narrow"))

    return draw


def _as_svg(paint: Callable[..., Canvas], call: inspect.BoundArguments, shown: str) -> Drawing:
    # Ids are salted by when the figure is shown, since a hidden figure's clip paths do not work.
    style = _STYLE | {"svg.hashsalt": shown}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = paint(*call.args, **call.kwargs)
        _spell_out_log_ticks(figure)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            figure.set_layout_engine("none")
        svg = io.StringIO()
        width, height = figure.get_size_inches() * 72
        FigureCanvasSVG(figure).print_svg(svg)  # type: ignore[no-untyped-call]
    inside = svg.getvalue().partition("</metadata>")[2].rpartition("</svg>")[0]
    # Every figure numbers its groups from 1, and a page must not repeat an id.
    return Drawing(round(width, 1), round(height, 1), printable(_GROUP_IDS.sub("", inside)))


def _spell_out_log_ticks(figure: Canvas) -> None:
    """Matplotlib writes them as maths, which is switched off."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(axis.get_major_formatter(), ticker.LogFormatter):
                axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(ticker.NullFormatter())
