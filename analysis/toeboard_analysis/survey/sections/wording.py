"""Drivers in plain words."""

from toeboard_analysis.association import Estimate
from toeboard_analysis.page.text import number, percent
from toeboard_analysis.survey.drivers import Driver


def outcome(driver: Driver) -> str:
    return f"{driver.target.wording} ({driver.outcome})"


def comparison(driver: Driver) -> str:
    return f"{driver.exposed}, against {driver.reference}"


def contrast(driver: Driver) -> str:
    """Such as: 56% where the answer is “yes”, against 23% where it is “no”."""
    if driver.means:
        first, second = f"an average of {number(driver.means[0])}", number(driver.means[1])
    else:
        first, second = map(percent, driver.shares)
    what = "answer" if driver.feature.is_categorical else "value"
    what = "score" if driver.feature.is_scale else what
    exposed, reference = (
        f"“{side}”" if side in driver.feature.labels else side
        for side in (driver.exposed, driver.reference)
    )
    return f"{first} where the {what} is {exposed}, against {second} where it is {reference}"


def sentence(driver: Driver) -> str:
    return f"{driver.target.wording if driver.means else outcome(driver)}: {contrast(driver)}."


def ratio(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else number(value)


def ratio_with_interval(odds: Estimate) -> str:
    return f"{ratio(odds.value)} ({ratio(odds.low)}–{ratio(odds.high)})"
