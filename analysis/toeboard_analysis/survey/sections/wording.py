"""Effects in plain words."""

from collections.abc import Sequence
from dataclasses import astuple

from toeboard_analysis.page.text import number, percent
from toeboard_analysis.survey.effects import Effect
from toeboard_analysis.survey.groups import Measure
from toeboard_analysis.survey.splits import Side
from toeboard_core.codebook import Variable
from toeboard_core.listing import shortened
from toeboard_stats.intervals import FEWEST_CLUSTERS

FEW_CLUSTERS = (
    f"† From fewer than {FEWEST_CLUSTERS} sites or groups, so the interval speaks for those alone."
)


def subject(measure: Measure) -> str:
    """What a share or an average is of."""
    wording = measure.bands.variable.wording
    return wording if measure.outcome is None else f"{wording} ({measure.outcome})"


def level(measure: Measure, value: float) -> str:
    return number(value) if measure.outcome is None else f"{value:.1%}"


def answer(side: Side) -> str:
    is_as_written = side.label in side.bands.variable.labels and not side.label.isdigit()
    return f"“{side.label}”" if is_as_written else side.label


def finding(effect: Effect) -> str:
    """A change for the better if the good end is known; otherwise only what goes with what."""
    if effect.withheld:
        return f"{direction(effect)} The figures are left out, to protect a small group."
    is_advice = effect.outcome.better is not None and not effect.is_hump
    return _what_if(effect) if is_advice else _contrast(effect)


def direction(effect: Effect) -> str:
    measure, variable = effect.outcome.measure, effect.term.variable
    more = "higher" if measure.outcome is None else f"more often {answer(measure.split.exposed)}"
    where = effect.higher_where
    where = f"“{where}”" if where in variable.labels and not where.isdigit() else where
    return f"“{effect.outcome.target.wording}” is {more} where “{variable.wording}” is {where}."


def _who(side: Side) -> str:
    if side.label.startswith("“") and side.inside.sum() > 2 and (~side.inside).sum() == 1:
        other = Side(side.bands, ~side.inside, side.bands.labels[int(side.inside.argmin())])
        return f"who answered anything but {answer(other)}"
    return f"who {'score' if side.bands.variable.is_scale else 'answered'} {answer(side)}"


def _in_100(shares: Sequence[float], is_fine: bool) -> list[str]:
    """Never rounded to nobody or everybody, which no model can promise."""
    is_fine = is_fine or any(min(share, 1 - share) < 0.01 for share in shares)
    texts = (f"{100 * share:.{int(is_fine)}f}" for share in shares)
    return [{"0.0": "under 0.1", "100.0": "over 99.9"}.get(text, text) for text in texts]


def _target(measure: Measure) -> str:
    wording = measure.bands.variable.wording
    return "the answer to " * wording.endswith("?") + f"“{wording}”"


def _what_if(effect: Effect) -> str:
    """Such as: If the 40% who answered “no” were like those who answered “yes”, ..."""
    scenario, measure = effect.scenario, effect.outcome.measure
    moved, rest = _who(scenario.split.exposed), _who(scenario.split.reference)
    figures = scenario.then.value, scenario.now, scenario.then.low, scenario.then.high
    if measure.outcome is None:
        then, now, low, high = map(number, figures)
        result = f"the average of “{subject(measure)}” might be {then}"
    else:
        is_fine = min(scenario.now, 1 - scenario.now) < 0.1 or abs(scenario.change.value) < 0.02
        then, now, low, high = _in_100(figures, is_fine)
        result = f"{_target(measure)} might be {answer(measure.split.exposed)} for {then} in 100"
    interval = f" ({low} to {high})" * (low != high)
    return (
        f"If the {percent(scenario.moved)} {moved} were like those {rest}, "
        f"{result}{interval} rather than {now}."
    )


def _contrast(effect: Effect) -> str:
    """The scenario's change, among those whom it moves."""
    scenario, measure = effect.scenario, effect.outcome.measure
    sides = [_who(scenario.split.exposed), _who(scenario.split.reference)]
    sign = -1 if scenario.change.value < 0 else 1
    # "Strongly agree" is easier to read than "agree" to "strongly disagree".
    outcome = min(measure.split.exposed, measure.split.reference, key=lambda one: one.inside.sum())
    is_turned = measure.outcome is not None and outcome is not measure.split.exposed
    higher, lower = sides[:: sign if is_turned else -sign]
    gap, *ends = (sign * each / scenario.moved for each in astuple(scenario.change))
    if measure.outcome is None:
        size, low, high = map(number, (gap, *sorted(ends)))
        result = f"“{subject(measure)}” averages {size} higher"
    else:
        size, low, high = (f"{100 * each:.{int(gap < 0.1)}f}" for each in (gap, *sorted(ends)))
        result = f"{_target(measure)} is {answer(outcome)} for {size} more in 100"
    return (
        f"All else equal, {result} ({low} to {high}) among those {higher} than among those {lower}."
    )


def listed(variables: list[Variable], most: int = 3) -> str:
    return shortened([f"“{variable.wording}”" for variable in dict.fromkeys(variables)], most)


def ratio(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else number(value)
