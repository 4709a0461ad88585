"""What a careful reader needs to know about how the report was made."""

from toeboard_analysis.page import Bullets, Section
from toeboard_analysis.survey.drivers import SOME, STRONG
from toeboard_analysis.survey.findings import Findings

_DRIVERS = (
    f"“Strong evidence” means that if nothing were associated with anything, under {STRONG:.0%} of "
    f"surveys would show even one result like it; “some evidence”, under {SOME:.0%} (Holm's "
    "correction of a permutation test that allows for rare answers and for clustering).",
    "Answers with an order, and numbers, are compared as upper half against lower half, unless "
    "one band departs from the trend. Where answers have no order, the one that stands out most "
    "is compared with the rest.",
    "Each question is looked at alone. A third thing, such as trade or site, may lie behind an "
    "association, and the strongest few tend to look a little stronger than they are.",
    "Priorities need strong evidence. Questions of one scale, or that are answered much alike, "
    "count as one. A priority may be something that cannot be changed, such as age: it then says "
    "whom to help.",
)
_PRIVACY = (
    "Nothing is shown for a group of under five, or for one of under twenty whose figure would "
    "give each member's answer. Such groups are pooled with others, as are groups whose figures, "
    "less those of another breakdown, would give that of under five people. No figure is altered."
)


def section(findings: Findings) -> Section:
    return Section(
        "How to read this", [Bullets([*(_DRIVERS if findings.drivers else ()), _PRIVACY])]
    )
