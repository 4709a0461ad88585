"""Findings in plain sentences, for the page and the terminal."""

from collections.abc import Sequence

import numpy as np

from toeboard_analysis.logs.rules.cases import Cases
from toeboard_analysis.logs.rules.findings import Finding
from toeboard_analysis.logs.rules.items import Item
from toeboard_analysis.page import Card
from toeboard_analysis.page.text import counted, percent


def words(items: Sequence[Item]) -> str:
    return " and ".join(f"{item.column} “{item.label}”" for item in items)


def peers(finding: Finding, cases: Cases) -> str:
    """What a finding is compared with."""
    columns = dict.fromkeys(item.column for item in finding.rule.given + finding.rule.then)
    asked = " and ".join(f"“{column}”" for column in columns if column in cases.answered)
    alike = (
        f"{cases.noun}s with {words([finding.within])}" if finding.within else f"all {cases.noun}s"
    )
    return f"{alike} that give {asked}" if asked else alike


def confined(finding: Finding, cases: Cases) -> list[str]:
    site = finding.sole_site
    line = f"It is wholly or nearly confined to {cases.site} “{site}”, which may be the reason."
    return [line] if site else []


def harm_lines(cases: Cases) -> list[str]:
    if (harm := cases.harm) is None:
        return []
    count, graded = int((harm.flags == 1).sum()), int((~np.isnan(harm.flags)).sum())
    among = f"{'graded ' * (graded < len(harm.flags))}{cases.noun}s"
    lines = [f"{count:,} of {graded:,} {among} count as serious: {harm.definition}."]
    if deaths := int(harm.died.sum()):
        lines.append(f"{counted(deaths, cases.noun)} involved a death.")
    return lines


def finding_card(finding: Finding, cases: Cases) -> Card:
    rule, leading, serious = finding.rule, finding.leading, finding.serious
    share = leading.share
    lines = [
        f"That is {leading.count:,} of {leading.cases:,}; 95% interval {percent(share.low)} to "
        f"{percent(share.high)}.",
        f"Counting {peers(finding, cases)}, the usual share is {percent(leading.usual)}.",
    ]
    lines += serious.by_period if serious else ()
    outcome = f"{percent(share.value)} have {words(rule.then)}"
    if serious and serious.leads and cases.harm:
        outcome = f"{cases.harm.definition} in {percent(share.value)}"
        lines.append(f"Of the {serious.count:,}, {finding.count:,} have {words(rule.then)}.")
    elif serious and serious.count > finding.count:
        lines.append(
            f"{serious.count:,} of {serious.cases:,} ({percent(serious.share.value)}) are serious, "
            f"in that way or another, against a usual {percent(serious.usual)}."
        )
    if serious and serious.deaths:
        lines.append(f"{serious.deaths:,} of the {serious.cases:,} involved a death.")
    return Card(
        f"{', '.join(item.column for item in rule.given)} → {rule.then[0].column}",
        f"With {words(rule.given)}, {outcome}",
        [*lines, *confined(finding, cases)],
    )
