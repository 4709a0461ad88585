"""Whether the survey can be trusted."""

from collections.abc import Iterator

import pandas as pd

from toeboard_analysis.page import Block, Bullets, DataTable, Details, Section
from toeboard_analysis.page.text import number, p_value
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_analysis.survey.findings import Findings

USUAL_ALPHA = 0.7


def section(findings: Findings) -> Section:
    quality = findings.quality
    checks = pd.DataFrame(_checks(findings), columns=["Check", "Result", "What is wanted"])
    blocks: list[Block] = [Bullets(quality.flags)] if quality.flags else []
    blocks.append(DataTable("Checks", checks))
    details: list[Block] = []
    if quality.scales:
        blocks.append(_scales(findings))
    if any(scale.items and scale.rows >= SMALLEST_GROUP for scale in quality.scales):
        details.append(_items(findings))
    if quality.events:
        details.append(_events(findings))
    if quality.vif:
        details.append(_inflation(findings))
    if details:
        blocks.append(Details("Question by question", details))
    return Section(f"{quality.kind.capitalize()} quality", blocks)


def _people(count: int) -> str:
    return f"fewer than {SMALLEST_GROUP}" if 0 < count < SMALLEST_GROUP else f"{count:,}"


def _checks(findings: Findings) -> Iterator[tuple[str, str, str]]:
    gate, quality = findings.gate, findings.quality
    yield f"{quality.unit.capitalize()}s read", f"{gate.read:,}", ""
    yield "Set aside by the gate", f"{gate.quarantined:,}", "None; the data's checks list them"
    if gate.repeated:
        yield "Already in another file", f"{gate.repeated:,}", "Each response counts once"
    # A log is no sample, so it has no margin of error.
    if quality.is_log:
        yield "Records used", f"{gate.accepted:,}", ""
        yield "Duplicates", _people(quality.duplicates), "None"
        return
    wanted = f"{quality.cochran.needed:,} or more (Cochran)" * quality.has_shares
    yield "Responses used", f"{gate.accepted:,}", wanted
    means = {each.variable.name: each.everyone.estimate for each in findings.breakdowns}
    for each in quality.precision:
        if each.rows >= SMALLEST_GROUP:
            basis = f"{each.rows:,} answers"
            basis += f", design effect {each.design_effect:.2f}" * (each.design_effect > 1)
            check = f"Margin of error: {_wording(each.target, findings)}"
            if findings.codebook.variables[each.target].is_categorical:
                yield check, f"±{each.margin:.1%} ({basis})", "±5% or less"
            elif mean := means.get(each.target):
                yield check, f"±{number((mean.high - mean.low) / 2)} on the average ({basis})", ""
    if not quality.precision:
        yield "Margin of error of a share", f"±{quality.cochran.margin:.1%}", "±5% or less"
    yield "Same answer all the way down", _people(quality.straight_lining), "Few"
    yield "Duplicates", _people(quality.duplicates), "None"
    if factors := quality.factorability:
        yield "Questions share factors (KMO)", f"{factors.kmo:.2f}", "0.60 or more"
        result = f"χ²({factors.df:,}) = {factors.chi2:,.0f}, p {p_value(factors.p)}"
        yield "Questions are correlated (Bartlett)", result, "p under 0.05"


def _wording(name: str, findings: Findings) -> str:
    variable = findings.codebook.variables.get(name)
    return variable.wording if variable else name


def _scales(findings: Findings) -> DataTable:
    rows = [
        (
            _wording(scale.name, findings),
            len(findings.codebook.scales[scale.name].items),
            scale.alpha if scale.rows >= SMALLEST_GROUP else None,
        )
        for scale in findings.quality.scales
    ]
    frame = pd.DataFrame(rows, columns=["Scale", "Items", "Alpha"]).astype({"Alpha": float})
    note = f"Cronbach's alpha says how well a scale's items agree; {USUAL_ALPHA} or more is wanted."
    return DataTable("Reliability of the scales", frame, note=note)


def _items(findings: Findings) -> DataTable:
    frame = pd.DataFrame(
        {
            "Scale": _wording(scale.name, findings),
            "Item": _wording(item.name, findings),
            "Correlation with the rest": item.item_total,
            "Alpha without it": item.alpha_without,
            "Looks reversed": item.looks_reversed,
        }
        for scale in findings.quality.scales
        for item in scale.items
        if scale.rows >= SMALLEST_GROUP
    )
    numbers = {"Correlation with the rest": float, "Alpha without it": float}
    return DataTable("Items of the scales", frame.astype(numbers), grouped=True)


def _events(findings: Findings) -> DataTable:
    rows = [
        (_wording(each.target, findings), each.parameters)
        + ((each.events, each.per_parameter) if each.events >= SMALLEST_GROUP else (None, None))
        for each in findings.quality.events
    ]
    frame = pd.DataFrame(rows, columns=["Outcome", "Parameters", "Events", "Per parameter"])
    frame = frame.astype({"Events": float, "Per parameter": float})
    note = (
        "Events are the responses in the rarest class or, where classes have an order, outside "
        "the commonest. With under ten each, a model learns little."
    )
    return DataTable("Events per parameter", frame, {"Events": ",.0f"}, note)


def _inflation(findings: Findings) -> DataTable:
    rows = [(_wording(name, findings), value) for name, value in findings.quality.vif.items()]
    frame = pd.DataFrame(rows, columns=["Question", "VIF"]).astype({"VIF": float})
    note = "Above 10, a question is nearly a repeat of the others (variance inflation factor)."
    if len(rows) < findings.quality.vif_out_of:
        note += (
            f" It covers {len(rows):,} of {findings.quality.vif_out_of:,} questions: not those "
            "whose answers have no order or never differ, or that under half answered."
        )
    return DataTable(
        "Overlap between questions", frame.sort_values("VIF", ascending=False), note=note
    )
