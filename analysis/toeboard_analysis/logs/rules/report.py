"""The rules report: findings first, then the rules, their reliability and the data."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from toeboard_analysis.logs.rules.analysis import RuleAnalysis
from toeboard_analysis.logs.rules.cases import Cases
from toeboard_analysis.logs.rules.findings import Finding
from toeboard_analysis.logs.rules.items import Item
from toeboard_analysis.logs.rules.rule import Rule
from toeboard_analysis.logs.rules.wording import confined, finding_card, harm_lines, peers, words
from toeboard_analysis.logs.subjects import ABOUT_THE_RECORD, Subject
from toeboard_analysis.page import (
    Block,
    Bullets,
    Cards,
    DataTable,
    Details,
    Figure,
    Figures,
    Prose,
    Report,
    Section,
    charts,
)
from toeboard_analysis.page.drawing import WIDE
from toeboard_analysis.page.text import counted, percent
from toeboard_analysis.suppression import SMALLEST_GROUP, withheld
from toeboard_stats.factor import Factor

LEADING_RULES, LISTED_RULES = 6, 40
WORKBOOK_RULES = 20_000
PLOTTED_FIELDS, PLOTTED_LEVELS = 6, 8
_RULE_FORMATS = {"Support": ".1%", "Confidence": ".1%", "Corrected p": "p"}


def build(analysis: RuleAnalysis, gate_notes: Sequence[str]) -> Report:
    cases = analysis.cases
    sections = [Section("Findings", list(_findings(analysis)))]
    if analysis.rules:
        sections.append(Section("The rules", list(_rules(analysis))))
        sections.append(Section("Reliability", list(_reliability(analysis))))
    sections.append(Section("The data", list(_data(analysis, gate_notes))))
    return Report(f"Rules in {cases.name}", _subtitle(cases), cases.simulated, sections)


def _subtitle(cases: Cases) -> str:
    design, total = cases.design, counted(len(cases.design), cases.noun)
    if design.groups is not None:
        groups = counted(len(design.groups.dropna().unique()), "group")
        return f"{total} in {groups}" + (f" by {cases.site}" if cases.site else "")
    if cases.are_counted and design.is_clustered:
        return f"{total} from {counted(len(np.unique(design.people)), 'respondent')}"
    return total


def _merged_groups(cases: Cases) -> list[str]:
    groups, clusters = cases.design.groups, cases.design.clusters
    if groups is None:
        return []
    named, tested = len(groups.dropna().unique()), len(np.unique(clusters[groups.codes >= 0]))
    if tested >= named:
        return []
    return [
        f"The tests count the {named:,} groups as {tested:,}: those that share an id or a "
        "repeated record are merged."
    ]


def _findings(analysis: RuleAnalysis) -> Iterator[Block]:
    cases, leading = analysis.cases, analysis.findings[:LEADING_RULES]
    if cases.cleaning:
        yield Prose(cases.cleaning.summary, "caution")
    if lines := harm_lines(cases):
        yield Prose(" ".join(lines))
    if not leading:
        yield Prose(analysis.why_no_finding(), "caution")
        return
    if analysis.cautions:
        yield Prose(" ".join(analysis.cautions), "caution")
    yield Cards([finding_card(finding, cases) for finding in leading])
    yield Prose(
        "Rules that end in an outcome come first, then those from who or where to what happened. "
        "A rule says what is recorded together. It does not say that one thing causes the other, "
        "nor how often it happens for the hours worked.",
        "quiet",
    )
    yield from _figure(analysis.findings, cases)


def _figure(findings: Sequence[Finding], cases: Cases) -> Iterator[Block]:
    """Shares, since one rare rule's lift would stretch the axis for all the rest."""
    rows = [
        charts.Row(
            f"{words(each.rule.given)} → "
            + (words(each.rule.then) if each.leading is each else "serious"),
            **vars(each.leading.share),
            text=percent(each.leading.share.value),
            detail="".join(confined(each, cases)),
            reference=each.leading.usual,
        )
        for each in findings
    ]
    yield Figure(
        "The leading rules",
        charts.forest(rows, "Share that have the “then”", ticks="{x:.0%}", width=WIDE),
        f"The dot is the share among {cases.noun}s with the “if”, with its 95% interval. The tick "
        "is the share among all that are comparable.",
    )
    frame = pd.DataFrame(
        {
            "If": words(each.rule.given),
            "Then": words(each.rule.then),
            "With both": each.count,
            "With the if": each.cases,
            "Share": each.share.value,
            "95% from": each.share.low,
            "to": each.share.high,
            "Usual share": each.usual,
            "Compared with": peers(each, cases),
        }
        | _serious_cells(each)
        for each in findings
    )
    yield DataTable("Findings", frame, page_rows=0)


def _serious_cells(finding: Finding) -> dict[str, float | None]:
    if (serious := finding.serious) is None:
        return {}
    return {
        "Serious": serious.count,
        "Serious share": serious.share.value,
        "Usual serious share": serious.usual,
        "Deaths": serious.deaths,
    }


def _verdict(rule: Rule) -> str:
    reasons = {
        "true by definition": rule.by_definition,
        "uses a repeated column": rule.repeats_column,
        "could be chance": not rule.significant,
        "a simpler rule does as well": rule.redundant,
    }
    return next((reason for reason, applies in reasons.items() if applies), "stands")


def _rule_frame(rules: Sequence[Rule]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "If": words(rule.given),
            "Then": words(rule.then),
            "Cases": rule.count,
            "Support": rule.support,
            "Confidence": rule.confidence,
            "Lift": rule.lift,
            "Corrected p": rule.p_corrected,
            "Accuracy": rule.accuracy,
            "Verdict": _verdict(rule),
        }
        for rule in rules
    )


def _rules(analysis: RuleAnalysis) -> Iterator[Block]:
    limits, shown = analysis.thresholds, analysis.shown
    length = f", with at most {limits.max_length} items" if limits.max_length else ""
    yield Prose(
        f"The search found {counted(len(analysis.rules), 'rule')} at support {limits.support:g} "
        f"(the share with both sides), confidence {limits.confidence:g} (the share of those with "
        f"the “if” that have the “then”) and lift above {limits.lift:g} (confidence over the "
        f"overall share){length}. The p-values are corrected for every rule that could be formed."
    )
    verdicts = Counter(map(_verdict, analysis.rules)).most_common()
    yield DataTable(
        "What became of them",
        pd.DataFrame(verdicts, columns=["Verdict", "Rules"]),
        note="A rule that stands is not yet a finding. It may repeat one, add little, or only "
        "reflect how the log is kept.",
    )
    if plain := [rule for rule in shown if rule.is_plain]:
        kept_back = set(analysis.subjects.columns(*ABOUT_THE_RECORD))
        alike = [set(analysis.subjects.columns(each)) for each in (Subject.WHERE, Subject.HARM)]

        def is_dull(rule: Rule) -> bool:
            given, then = ({item.column for item in side} for side in (rule.given, rule.then))
            return bool(kept_back & (given | then)) or any(given & s and then & s for s in alike)

        plain.sort(key=is_dull)
        yield _consolidated("The plainest rules that stand, by consequent", plain)
    defined = [rule for rule in shown if rule.by_definition and rule.confidence == 1]
    if defined := [rule for rule in defined if not rule.redundant and not rule.repeats_column]:
        table = _consolidated("Rules that hold by definition, by consequent", defined)
        yield Details("True by definition", [table])
    if shown:
        note = f"Those that stand come first. The JSON result lists all {len(analysis.rules):,}."
        frame = _rule_frame(shown[:WORKBOOK_RULES])
        yield Details(
            "Rule by rule", [DataTable("Rules", frame, _RULE_FORMATS, note, LISTED_RULES)]
        )


def _consolidated(title: str, rules: Sequence[Rule], most: int = 3) -> DataTable:
    by_then: dict[tuple[Item, ...], list[Rule]] = {}
    for rule in rules:
        by_then.setdefault(rule.then, []).append(rule)
    frame = pd.DataFrame(
        {
            "Then": words(then),
            "Overall": group[0].base_rate,
            "Rules": len(group),
            "If (confidence)": "; or ".join(
                f"{words(rule.given)} ({percent(rule.confidence)})" for rule in group[:most]
            ),
        }
        for then, group in by_then.items()
    )
    note = f"The {most} strongest conditions for each."
    return DataTable(title, frame, {"Overall": ".0%"}, note, page_rows=15)


def _reliability(analysis: RuleAnalysis) -> Iterator[Block]:
    found = analysis.reliability
    if not found:
        yield Prose("The two halves of the data could not both be mined at these thresholds.")
        return
    yield Prose(
        "The data was split at random, keeping each site or person whole, and each half was "
        f"mined alone. They gave {found.study_rules:,} and {found.verification_rules:,} rules, "
        f"{found.common_rules:,} of them in common. Rules that are true by definition count too."
    )
    measures = [
        ("Overlap (Jaccard)", found.jaccard, "Rules in both halves, out of those in either"),
        ("Accuracy", found.accuracy, "A weighted mean of support, confidence and lift"),
        ("Completeness", found.completeness, "0.5 at best, when the halves give as many rules"),
        ("Result consistency", found.result_consistency, "Common rules, out of the smaller set"),
        ("Data consistency", found.data_consistency, "How alike the common rules' supports are"),
        ("Consistency", found.consistency, "The mean of the two above"),
    ]
    yield DataTable("Split halves", pd.DataFrame(measures, columns=["Measure", "Value", "Meaning"]))


def _data(analysis: RuleAnalysis, gate_notes: Sequence[str]) -> Iterator[Block]:
    cases, redundancy = analysis.cases, analysis.redundancy
    notes = [*gate_notes, *_merged_groups(cases), *analysis.data_notes]
    notes += [f'"{repeat}" repeats "{kept}".' for repeat, kept in redundancy.repeats.items()]
    notes += [
        f'"{source}" fixes "{fixed}", so rules between them are true by definition.'
        for source, fixed in sorted(redundancy.fixes)
        if source not in redundancy.repeats and fixed not in redundancy.repeats
    ]
    yield Bullets([*notes, f"Rules and levels with under {SMALLEST_GROUP} people are not shown."])
    if cases.cleaning and cases.cleaning.can_be_itemised:
        yield Prose(f"Cleaning removed counts from: {', '.join(cases.cleaning.removed)}.")
    used = [
        item.column for rule in analysis.leading(LEADING_RULES) for item in rule.given + rule.then
    ]
    fields = [each for each in cases.fields if each.name not in redundancy.repeats]
    joined = {name for pair in cases.joined for name in pair}
    fields.sort(key=lambda each: (each.name not in joined, each.name not in used))
    tallies = {each.name: _tally(each, cases) for each in fields[:PLOTTED_FIELDS]}
    for item, rows in cases.ticks:
        if not item.is_private and len(np.unique(cases.design.people[rows])) >= SMALLEST_GROUP:
            tallies.setdefault(item.column, {})[item.label] = len(rows)
    plots = []
    for name, tally in list(tallies.items())[:PLOTTED_FIELDS]:
        commonest = Counter(tally).most_common(PLOTTED_LEVELS)
        if bars := [charts.Row(label, n, text=f"{n:,}") for label, n in commonest]:
            plots.append(
                Figure(
                    f"Commonest: {name}",
                    charts.bars(bars, f"{cases.noun.title()}s", ticks="{x:,.0f}"),
                )
            )
    yield Figures(plots)
    counts = [(name, *entry) for name, tally in tallies.items() for entry in tally.items()]
    yield DataTable(
        "Cases", pd.DataFrame(counts, columns=["Column", "Level", "Cases"]), page_rows=0
    )


def _tally(column: Factor, cases: Cases) -> dict[str, int]:
    answers = pd.Index(cases.design.people * (len(column.levels) + 1) + column.codes)
    people = column.take(~answers.duplicated()).counts
    shown = np.flatnonzero((people > 0) & ~withheld(people))
    return {column.labels[level]: int(column.counts[level]) for level in shown}
