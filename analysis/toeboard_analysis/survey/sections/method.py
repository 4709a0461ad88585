"""What was run to make this report. Only the steps that this data called for are named."""

from collections.abc import Callable, Iterator

from toeboard_analysis.page import Bullets, Section
from toeboard_analysis.page.text import counted
from toeboard_analysis.survey import adjustment
from toeboard_analysis.survey.effects import Effect
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.sections.wording import listed
from toeboard_analysis.survey.shapes import LINE_SHARE
from toeboard_analysis.survey.terms import ITEMS_WEIGHT
from toeboard_stats.coefficients import ErrorKind
from toeboard_stats.intervals import ALPHA
from toeboard_stats.item_clusters import LEAST_ALPHA
from toeboard_stats.regression import Family

_FAMILIES: dict[Family, str] = {
    "linear": "linear regression",
    "logistic": "logistic regression",
    "ordinal": "proportional-odds regression (McCullagh, 1980)",
    "poisson": "quasi-Poisson regression",
}
_ERRORS: dict[ErrorKind, str] = {
    "model": "from the likelihood",
    "sandwich": "design-based sandwich errors (Binder, 1983)",
    "corrected sandwich": (
        "sandwich errors corrected for leverage (HC2, or HC3 for counts; MacKinnon and White, "
        "1985) and never below the model's own"
    ),
    "jackknife": (
        "from leaving out one cluster at a time (CR3; Bell and McCaffrey, 2002) and never below "
        "the model's own"
    ),
}
_PRIORITIES = (
    f"A priority is something that can be changed and has a corrected p under {ALPHA} (“strong”: "
    "under 0.01). Priorities are ranked by how far the outcome would move in the fitted model if "
    "the worse side gave the other side's average answer, as a part of the present share or count, "
    "or of the standard deviation. Its interval puts the coefficient's limits in its place, with "
    "today's figure taken as given (Daly, 1998). The first few tend to look a little larger "
    "than they are."
)
_PRIVACY = (
    "Nothing is shown for a group of under five people, or for one of under twenty whose figure "
    "would give each member's answer. Such groups are pooled with others, as are groups whose "
    "figures, less those of another breakdown, would give that of under five. No figure is altered."
)


def section(findings: Findings) -> Section:
    lines = []
    if findings.effects.each:
        lines = [*_models(findings), *_steps(findings), *_inference(findings), _PRIORITIES]
    if name := findings.codebook.column_with_role("weight"):
        lines.append(
            f"Shares, averages, effects, alpha and factor models are weighted by “{name}”, and "
            "intervals allow for it (Korn and Graubard, 1998). Counts and plain associations are "
            "not weighted."
        )
    return Section("Method", [Bullets([*lines, _PRIVACY])])


def _models(findings: Findings) -> Iterator[str]:
    effects, terms = findings.effects.each, findings.terms.each
    for family, name in _FAMILIES.items():
        if targets := [e.outcome.target for e in effects if e.outcome.family == family]:
            yield f"Effects on {listed(targets, 12)} come from {name}."
    if nominal := [one.target for one in findings.outcomes if one.target.kind == "nominal"]:
        yield f"Each class of {listed(nominal)}, up to eight, is compared with the rest."
    background = [term.variable for term in terms if term.is_background]
    yield (
        "Scale scores and lone questions are adjusted for each other"
        + (f" and for the background: {listed(background, 12)}. " if background else ". ")
        + "Ordered answers count one point a step, and the others are compared with the commonest."
    )
    if groups := [term for term in terms if term.is_group]:
        members = "; ".join(", ".join(item.variable.name for item in g.items) for g in groups)
        yield (
            "Questions that are in no scale but move together were averaged, without regard to the "
            f"outcome (average-linkage clustering, alpha {LEAST_ALPHA} or more; Revelle, 1979): "
            f"{members}."
        )
    if apart := list(findings.terms.taken_apart):
        yield (
            "Each question of a group or a proposed scale was tested beside the score. These were "
            f"taken out, and the rest grouped afresh: {listed(apart, 12)}. Only the corrected p "
            "allows for that choice."
        )
    if findings.design.times is not None:
        yield "Drift is allowed for by a linear spline in the order of time."


def _steps(findings: Findings) -> Iterator[str]:
    steps: dict[str, Callable[[Effect], bool]] = {
        "each site had its own intercept, so people are compared with others at their site, and "
        "the intervals speak for these sites": lambda e: e.method.is_within_sites,
        "a site's people answer alike, so sites were compared, with errors clustered by site": (
            lambda e: e.method.is_between_sites
        ),
        "the model held the site's mean of each question that differs between sites, so people are "
        "compared on it with others at their site (Mundlak, 1978)": lambda e: (
            e.method.has_site_means
        ),
        "there were too many questions for the rows, so the adjusters were those that predict the "
        "outcome or the question, by forward selection, with other background only if there was "
        "room (post-double-selection; Belloni, Chernozhukov and Hansen, 2014)": lambda e: (
            e.method.is_selected
        ),
        "missing answers were filled in by regression on related questions, without the outcome "
        f"(Little, 1992); a question that under {adjustment.WIDELY_ANSWERED:.0%} answered was "
        "judged on those rows alone": lambda e: e.method.is_imputed,
        "only rows with every answer were used": lambda e: not e.method.is_imputed,
        f"there was separation, or under {adjustment.EVENTS_FOR_LIKELIHOOD} events or "
        f"{adjustment.ROWS_FOR_LIKELIHOOD} rows per parameter, so bias reduction was used (Firth, "
        "1993; Kosmidis, 2014)": lambda e: e.method.is_firth,
        "a threshold or a hump fitted better than a straight line, and the findings use it; only "
        "the corrected p allows for that choice": lambda e: e.method.is_reshaped,
        "the test is of a straight line, but the cards and charts compare the two sides of the cut "
        "that fits best, in a model of their own": lambda e: e.is_stepped,
    }
    for text, applies in steps.items():
        if which := _which(findings, applies):
            yield f"For {which}, {text}."


def _inference(findings: Findings) -> Iterator[str]:
    effects = findings.effects.each
    kinds = [
        f"{text}, for {which}"
        for kind, text in _ERRORS.items()
        if (which := _share(sum(e.adjusted.kind == kind for e in effects), len(effects)))
    ]
    text = (
        "The models were fitted by toeboard's own Fisher scoring, which is tested against "
        f"statsmodels. Tests and intervals are Wald's. Standard errors are {'; '.join(kinds)}."
    )
    if any(effect.adjusted.kind != "model" for effect in effects):
        text += (
            " Design-based errors take Student's t on the design's degrees of freedom; other "
            "robust errors, and the corrected p, take Satterthwaite's."
        )
    if findings.design.shared_cluster_count:
        text += " Rows that share a site or a respondent are not taken as independent."
    yield text
    text = (
        "The corrected p is Holm's (1979), over all that can be changed, and apart from that over "
        "the background. A score weighs the square root of its number of items, and a difference "
        f"between the questions of a group weighs {ITEMS_WEIGHT}. Of an ordered "
        f"question's part, {LINE_SHARE:.0%} goes to its line and the rest to thresholds. A hump is "
        "never a priority."
    )
    if len({outcome.target for outcome in findings.outcomes}) > 1:
        text += (
            " Each outcome is a family, and outcomes without a finding make the test of the others "
            f"stricter (Benjamini and Bogomolov, 2014): the {ALPHA:.0%} risk is for each outcome "
            "that has one."
        )
    yield text


def _which(findings: Findings, applies: Callable[[Effect], bool]) -> str:
    return _share(sum(map(applies, findings.effects.each)), len(findings.effects.each))


def _share(count: int, total: int) -> str:
    return {0: "", total: "every effect"}.get(count, f"{count:,} of {counted(total, 'effect')}")
