"""A comparison in words, for the page and the terminal alike."""

import math

from toeboard_analysis.page.text import counted, number
from toeboard_analysis.waves.changes import Change
from toeboard_analysis.waves.comparison import Comparison
from toeboard_stats.intervals import Estimate


def headline(comparison: Comparison) -> str:
    found, tested = len(comparison.findings), counted(len(comparison.changes), "measure")
    overall = f"{found or 'None'} of {tested} changed beyond noise."
    sites = sorted({str(change.site) for change in comparison.sites if change.changed})
    return overall + f" Sites where something did: {', '.join(sites)}." * bool(sites)


def label(change: Change) -> str:
    return change.wording if change.answer is None else f"{change.wording}: {change.answer}"


def figure(value: float, answer: str | None) -> str:
    return number(value) if answer is None else f"{value:.1%}"


def rounded(change: Change) -> list[float]:
    """The change and its interval, to the digits that the interval supports.

    Sites that are not shown count towards the overall change, and further digits would tell how.
    """
    moved = change.shift
    width = max(moved.high - moved.low, 1e-3 * abs(moved.change), 1e-6)
    decimals = 1 - math.floor(math.log10(2 * width))
    return [round(value, decimals) + 0.0 for value in (moved.change, moved.low, moved.high)]


def movement(change: Change) -> str:
    scale, unit = (1, "") if change.answer is None else (100, " points")
    moved, low, high = (f"{scale * value:+g}" for value in rounded(change))
    return f"{moved}{unit} ({low} to {high})"


def score(metric: str, estimate: Estimate | None) -> str:
    if estimate is None:
        return "too few cases"
    return f"{metric.upper()} {estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f})"


def caveats(comparison: Comparison) -> list[str]:
    uncompared = {
        "Only in the new wave": comparison.added,
        "Only in the old wave": comparison.dropped,
        "Not compared, as their answers or items differ": comparison.redefined,
    }
    lines = [f"{why}: {', '.join(names)}." for why, names in uncompared.items() if names]
    return lines + comparison.notes
