"""The finding about sites, firms or packages."""

from collections.abc import Iterator, Sequence

from toeboard_analysis.logs.factors import shown_count
from toeboard_analysis.logs.monitor.groups import Comparison, Group
from toeboard_analysis.logs.monitor.review import SERIOUS, Review
from toeboard_analysis.logs.trend_card import rate_words
from toeboard_analysis.page import Card
from toeboard_analysis.page.text import percent
from toeboard_core.listing import shortened

_NAMED, _OUTLIERS_NAMED = 3, 10


def measure(review: Review, comparison: Comparison) -> str:
    """It names the levels, since "serious" may take in an amber notice."""
    share, severity = comparison.counted, review.log.severity
    if share == SERIOUS and severity:
        return f"the share where {severity.clause}"
    return f"the share that is {share}" if share else "the rate for the hours worked"


def where_card(review: Review) -> Card | None:
    if not review.now.comparisons:
        return None
    lead, *others = sorted(
        review.now.comparisons,
        key=lambda each: (not any(g.outlier == "high" for g in each.groups), -len(each.notable)),
    )
    by, what, per = f"“{lead.column}”", measure(review, lead), review.choices.per
    ending = [
        f"By “{each.column}”{f', for {measure(review, each)}' * (each.counted != lead.counted)}. "
        + " ".join(_listed(each, each.notable, per))
        for each in others
        if each.notable
    ] + [_caveat(lead, per)]
    if not lead.notable:
        if lead.counted not in (None, SERIOUS):
            headline = f"With no hours and no severity, risk cannot be compared by {by}."
            return Card("Where", headline, [f"None stands out in {what}."], "quiet")
        if lately := [f"“{each.site}”" for each in review.changes if each.site]:
            ending.insert(0, f"But see what is new about {shortened(lately, _NAMED)}.")
        return Card("Where", f"Over the whole log, no {by} stands out in {what}.", ending, "quiet")
    lines = list(_listed(lead, lead.notable, per))
    if not lead.outliers:
        lines.append("None is far enough from the rest to be an outlier.")
        return Card("Where", f"By {by}, {what} differs by more than chance.", [*lines, *ending])
    side = "high" if any(each.outlier == "high" for each in lead.outliers) else "low"
    names = [f"“{each.name}”" for each in lead.outliers if each.outlier == side]
    subject = f"{names[0]} stands"
    if len(names) > 1:
        subject = f"{shortened(names, _NAMED, ' and ' if len(names) == 2 else ', ')} stand"
    if not lead.counted and any(each.outlier == "low" for each in lead.outliers):
        lines.append("A low count may be under-reporting.")
    lines[0] = f"By {by}. {lines[0]}"
    headline = f"{subject} out as {side} in {what}."
    return Card("Where", headline, [*lines, *ending], "caution" if side == "high" else "plain")


def _listed(comparison: Comparison, groups: Sequence[Group], per: int) -> Iterator[str]:
    for side in ("high", "low"):
        if some := [each for each in groups if each.beyond_chance == side]:
            most = max(min(sum(bool(each.outlier) for each in some), _OUTLIERS_NAMED), _NAMED)
            named = [f"“{each.name}”, {_figures(comparison, each, per)}" for each in some]
            yield f"{side.capitalize()}: {shortened(named, most, '; ')}."


def _figures(comparison: Comparison, group: Group, per: int) -> str:
    if comparison.counted:
        site = comparison.sole_sites.get(group.name)
        share = f"{percent((group.observed or 0) / group.size)} of {group.size:,.0f} records"
        return share + f" (all or nearly all on “{site}”)" * bool(site)
    words = f"{shown_count(group.observed)} records against {group.expected:,.0f} expected"
    if rate := group.rate(per):
        words += f", or {rate_words(rate)} per {per:,} hours"
    return words


def _caveat(comparison: Comparison, per: int) -> str:
    if comparison.counted:
        usual = percent(comparison.expected.sum() / comparison.sizes.sum())
        return "For those on one site, the site may be the reason. " * bool(
            comparison.sole_sites
        ) + (
            f"Overall it is {usual}. Without hours, this cannot show where work is more dangerous."
        )
    rest = comparison.funnel.ordinary
    rate = rate_words(comparison.funnel.observed[rest].sum() * per / comparison.sizes[rest].sum())
    mix = f", and for the mix of {' and '.join(comparison.mix)}" * bool(comparison.mix)
    return (
        f"{'Overall' if rest.all() else 'Without the outliers'}, the rate is {rate} per {per:,} "
        f"hours. Expected counts allow for hours and months{mix}."
    )
