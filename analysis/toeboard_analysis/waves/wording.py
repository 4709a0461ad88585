"""A comparison in words, for the page and the terminal alike."""

import math
from collections.abc import Sequence

from toeboard_analysis.page.text import cell, counted, number
from toeboard_analysis.waves.changes import Change
from toeboard_analysis.waves.checkup import Checkup
from toeboard_analysis.waves.comparison import Comparison, by_reason
from toeboard_core.listing import shortened
from toeboard_stats.intervals import ALPHA, Estimate

FOR_LOGS = (
    "These files look like two periods of a log. This compares only their mix of records, not how "
    "many there were, and recent records are more often open just for being recent. To see whether "
    "things are getting worse, where, and what is left open, run the monitor on the whole log."
)
_MOST_NAMED = 3
_UNSCORED = {
    "seen": (
        "that match the fingerprint of its training rows (unless the old file is what it was "
        "trained on, about 12% of new rows match by chance, which makes the test smaller but no "
        "less fair)"
    ),
    "unsure": "that it may have been fitted on",
    "unreadable": "with an answer that it does not know",
    "zero_weight": "with a weight of zero",
}


def headline(comparison: Comparison) -> str:
    """Whether the outcomes changed."""
    outcomes = comparison.outcomes
    if not outcomes:
        return "No outcome was compared. Choose a question that both files have as the target."
    moved = [change for change in outcomes if change.changed]
    total, count = (len({change.name for change in some}) for some in (outcomes, moved))
    if not moved:
        subject = "The outcome did not change" if total == 1 else "No outcome changed"
        hints = [f"“{label(c)}” {_direction(c)}" for c in outcomes if c.shift.p < ALPHA]
        unclear = f" Unclear, as it may be chance: {shortened(hints, _MOST_NAMED, '; ')}."
        return f"{subject} beyond noise.{unclear * bool(hints)}"
    subject = "The outcome" if total == 1 else f"{count} of the {total} outcomes"
    said = [f"“{label(change)}” {_direction(change)}" for change in moved]
    return f"{subject} changed: {shortened(said, _MOST_NAMED, '; ')}."


def other_changes(comparison: Comparison) -> str:
    others = [change for change in comparison.changes if change.section != "target"]
    tested = counted(len(others), "other measure" if comparison.outcomes else "measure")
    found = sum(change.changed for change in others)
    lines = [f"{found or 'None'} of {tested} changed beyond noise."] * bool(others)
    if mix := [c.wording for c in others if c.changed and c.section == "background"]:
        names = shortened([f"“{name}”" for name in dict.fromkeys(mix)], _MOST_NAMED)
        lines.append(f"Those who answered differ in {names}, which may explain other changes.")
    if sites := sorted({str(change.site) for change in comparison.sites if change.changed}):
        lines.append(f"Sites where something changed: {', '.join(sites)}.")
    return " ".join(lines)


def verdict(change: Change) -> str:
    """Unclear is for a change that would count alone, but not as one of so many."""
    if not change.changed:
        return "Unclear" if change.shift.p < ALPHA else "Within noise"
    if change.is_improvement is None:
        return "Up" if change.shift.change > 0 else "Down"
    return "Better" if change.is_improvement else "Worse"


def _direction(change: Change) -> str:
    way = "rose" if change.shift.change > 0 else "fell"
    if change.is_improvement is None:
        return way
    return f"{way}, which is {'better' if change.is_improvement else 'worse'}"


def label(change: Change) -> str:
    return change.wording if change.answer is None else f"{change.wording}: {change.answer}"


def figure(value: float, answer: str | None) -> str:
    return number(value) if answer is None else f"{value:.1%}"


def at_a_glance(change: Change) -> tuple[str, str, str]:
    """A label, and each wave's figure. A bare mean of bands would pass for a count."""
    upper = change.upper
    # A share that moved against a real change in the mean would belie the verdict.
    if upper and not (change.changed and (upper.new - upper.old) * change.shift.change <= 0):
        return f"{change.wording}: {upper.answers}", f"{upper.old:.1%}", f"{upper.new:.1%}"
    unit = "score " if change.scale else ""
    old, new = (unit + figure(value, change.answer) for value in (change.old, change.new))
    return label(change), old, new


def scale_note(change: Change) -> str:
    return f"Answers are scored from {change.scale}."


def supported_decimals(change: Change) -> int:
    moved = change.shift
    width = max(moved.high - moved.low, 1e-3 * abs(moved.change), 1e-6)
    return 1 - math.floor(math.log10(2 * width))


def shared_decimals(changes: Sequence[Change]) -> int:
    """For a column: the fewest of any row's, unless that costs another row more than one."""
    each = [supported_decimals(change) for change in changes]
    return max(min(each), max(each) - 1)


def rounded(change: Change, decimals: int) -> list[float]:
    """The change and its interval, to no more digits than the interval supports.

    Sites that are not shown count towards the overall change, and further digits would tell how.
    """
    moved, decimals = change.shift, min(decimals, supported_decimals(change))
    return [round(value, decimals) + 0.0 for value in (moved.change, moved.low, moved.high)]


def difference_format(change: Change, decimals: int) -> str:
    if change.unit == "share":
        return f"points.{max(decimals - 2, 0)}"
    return f"+.{max(decimals, 0)}f"


def movement(change: Change) -> str:
    decimals = supported_decimals(change)
    spec = difference_format(change, decimals)
    moved, low, high = (cell(value, spec) for value in rounded(change, decimals))
    unit = " points" if change.unit == "share" else " in mean score" * bool(change.scale)
    return f"{moved}{unit} ({low} to {high})"


def score(metric: str, estimate: Estimate | None) -> str:
    if estimate is None:
        return "too few cases"
    return f"{metric.upper()} {estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f})"


def unscored(checkup: Checkup) -> str:
    """Which rows of the new file the champion's scores leave out."""
    if not (total := sum(checkup.left_out.values())):
        return ""
    reasons = by_reason(checkup.left_out, _UNSCORED)
    return f"The model's scores leave out {total:,} of {checkup.rows:,} rows: {reasons}."


def caveats(comparison: Comparison) -> list[str]:
    uncompared = {
        "Only in the new file": comparison.added,
        "Only in the old file": comparison.dropped,
        "Not compared, as their answers or items differ": comparison.redefined,
    }
    lines = [f"{why}: {', '.join(names)}." for why, names in uncompared.items() if names]
    return lines + comparison.notes
