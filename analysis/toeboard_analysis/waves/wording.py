"""A comparison in words, for the page and the terminal alike."""

from toeboard_analysis.association import Estimate
from toeboard_analysis.page.text import counted, number
from toeboard_analysis.waves.changes import Change
from toeboard_analysis.waves.comparison import Comparison


def headline(comparison: Comparison) -> str:
    found, tested = len(comparison.findings), counted(len(comparison.changes), "measure")
    overall = f"{found or 'None'} of {tested} changed beyond noise."
    sites = sorted({str(change.site) for change in comparison.sites if change.changed})
    return overall + f" Sites where something did: {', '.join(sites)}." * bool(sites)


def label(change: Change) -> str:
    return change.wording if change.answer is None else f"{change.wording}: {change.answer}"


def figure(value: float, answer: str | None) -> str:
    return number(value) if answer is None else f"{value:.1%}"


def movement(change: Change) -> str:
    moved = change.shift
    if change.answer is None:
        return f"{moved.change:+.2f} ({moved.low:+.2f} to {moved.high:+.2f})"
    return f"{100 * moved.change:+.1f} points ({100 * moved.low:+.1f} to {100 * moved.high:+.1f})"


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
