"""Drivers in plain words."""

from toeboard_analysis.page.text import number, percent
from toeboard_analysis.survey.drivers import Driver
from toeboard_stats.intervals import FEWEST_CLUSTERS, Estimate

FEW_CLUSTERS = (
    f"† From fewer than {FEWEST_CLUSTERS} sites or groups, so the interval speaks for those alone."
)


def outcome(driver: Driver) -> str:
    return f"{driver.target.wording} ({driver.y.label})"


def subject(driver: Driver) -> str:
    """What `contrast` gives figures of."""
    return outcome(driver) if driver.target.is_categorical else driver.target.wording


def comparison(driver: Driver) -> str:
    return f"{driver.x.label}, against {driver.x.outside_label}"


def contrast(driver: Driver) -> str:
    """Such as: 56% where the answer is “yes”, against 23% where it is “no”."""
    if means := driver.contrast.means:
        first, second = f"an average of {number(means[0])}", number(means[1])
    else:
        first, second = map(percent, driver.contrast.shares)
    what = "answer" if driver.feature.is_categorical else "value"
    what = "score" if driver.feature.is_scale else what
    exposed, reference = (
        f"“{side}”" if side in driver.feature.labels else side
        for side in (driver.x.label, driver.x.outside_label)
    )
    return f"{first} where the {what} is {exposed}, against {second} where it is {reference}"


def ratio(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else number(value)


def ratio_with_interval(odds: Estimate) -> str:
    return f"{ratio(odds.value)} ({ratio(odds.low)}–{ratio(odds.high)})"
