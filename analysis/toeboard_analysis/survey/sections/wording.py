"""Effects in plain words."""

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


def what_if(effect: Effect) -> str:
    """Such as: If the 40% who answered “no” were like those who answered “yes”, ..."""
    scenario, measure = effect.scenario, effect.outcome.measure
    split = scenario.split
    verb = "score" if split.bands.variable.is_scale else "answered"
    condition = (
        f"If the {percent(scenario.moved)} who {verb} {answer(split.exposed)} were like those who "
        f"{verb} {answer(split.reference)}"
    )
    figures = scenario.then.value, scenario.now, scenario.then.low, scenario.then.high
    if measure.outcome is None:
        then, now, low, high = map(number, figures)
        result = f"the average of “{subject(measure)}” might be {then}"
    else:
        is_fine = min(scenario.now, 1 - scenario.now) < 0.1 or abs(scenario.change.value) < 0.02
        then, now, low, high = (f"{100 * figure:.{int(is_fine)}f}" for figure in figures)
        result = f"“{measure.bands.variable.wording}” might be {answer(measure.split.exposed)}"
        result += f" for {then} in 100"
    return f"{condition}, {result} rather than {now} ({low} to {high})."


def listed(variables: list[Variable], most: int = 3) -> str:
    return shortened([f"“{variable.wording}”" for variable in dict.fromkeys(variables)], most)


def ratio(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else number(value)
