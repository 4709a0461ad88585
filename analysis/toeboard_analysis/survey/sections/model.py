"""The model card."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from toeboard_analysis.page import (
    Block,
    Bullets,
    DataTable,
    Details,
    Figure,
    Figures,
    Heading,
    Prose,
    Section,
)
from toeboard_analysis.page.charts import Line, curves, heat_map
from toeboard_analysis.page.drawing import NARROW, WIDE
from toeboard_analysis.page.text import counted
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.sections import triage
from toeboard_core.inference.stored_model import label_caution, verdict_notes
from toeboard_stats.intervals import FEWEST_CLUSTERS

if TYPE_CHECKING:
    from toeboard_analysis.survey.model_card import ModelCard
    from toeboard_analysis.survey.performance import Curve, Performance

_LINES_PER_FIGURE, _MOST_CURVE_SETS, _IMPORTANCE_ROWS = 5, 10, 15
_USE = (
    "It estimates the outcomes below from a person's other answers, to help decide where training "
    "and supervision should go. It is not for hiring, discipline, pay or any other decision about "
    "one person."
)
_LIMITS = (
    "It has learnt associations: changing an answer may change the prediction and nothing else.",
    "The scores hold for people like those it was fitted on. Check them on a new site or wave.",
    "It can be no better than the answers, which people may shade when they feel watched.",
    "A prediction for an outcome that is not shown to beat the baseline should not be used.",
)
_NO_ROWS = (
    "There are no curves, confusion matrix or subgroup scores here: this file has too few rows "
    "with a known outcome that the model was surely not fitted on, and its own rows would flatter "
    "it. The report saved with its training run has them, from cross-validation."
)


def section(findings: Findings) -> Section:
    card = findings.card
    if card is None:
        return Section("Model card", [])
    model = card.model
    origin = "simulated " * model.codebook.simulated
    variables = model.codebook.variables
    columns = {c for name in model.manifest.encoding.features for c in variables[name].sources}
    columns.update(model.manifest.text_columns)
    is_coder = model.manifest.text and model.manifest.text.carries_model
    use, limits = (triage.USE, triage.LIMITS) if is_coder else (_USE, _LIMITS)
    data = (
        f"Fitted on {model.manifest.rows:,} {origin}responses to “{model.codebook.name}”, with "
        f"{counted(len(columns), 'question')}."
    )
    if findings.quality.is_log:
        data = (
            f"Fitted on {model.manifest.rows:,} {origin}records of “{model.codebook.name}”, with "
            f"{counted(len(columns), 'column')}."
        )
    blocks: list[Block] = [Heading("Intended use"), Prose(use), Heading("Data"), Prose(data)]
    blocks += [*triage.details(model), *triage.verdicts(model)]
    blocks += [_scores(card), *_accuracies(card), *reliances(card), _members(card)]
    blocks += [Heading("On rows it had not seen"), *_held_out(card)]
    blocks += [*_importance(card), Heading("Limits"), Bullets(limits)]
    return Section(f"Model card: {card.name}", blocks)


def reliances(card: "ModelCard") -> list[Prose]:
    targets, variables = card.model.manifest.targets, card.model.codebook.variables
    worded = {variables[name].wording: target for name, target in targets.items()}
    said = [target.reliance(variables[name].wording) for name, target in targets.items()]
    said.append(label_caution(worded))
    return [Prose(text, "caution") for text in said if text]


def _scores(card: "ModelCard") -> DataTable:
    frame = pd.DataFrame(
        {
            "Outcome": card.model.codebook.variables[name].wording,
            "Measure": "AUC" if target.metric == "auc" else "R²",
            "Score": target.estimate,
            "Low": target.low,
            "High": target.high,
            "Verdict": "Beats the baseline" if target.beats_baseline else "Not shown to beat it",
        }
        for name, target in card.model.manifest.targets.items()
    )
    note = (
        "The baseline guesses the same for everyone, which scores AUC 0.5 or R² 0; a perfect model "
        f"scores 1. Low and high bound the 95% interval. {card.model.manifest.validation}"
    )
    variables, targets = card.model.codebook.variables, card.model.manifest.targets
    worded = {variables[name].wording: target for name, target in targets.items()}
    note = " ".join([*verdict_notes(worded), note])
    return DataTable("Model scores", frame, dict.fromkeys(["Score", "Low", "High"], ".2f"), note)


def _accuracies(card: "ModelCard") -> list[DataTable]:
    rows = [
        {
            "Outcome": card.model.codebook.variables[name].wording,
            "Accuracy": found.accuracy,
            "Low": found.low,
            "High": found.high,
            "Guessing": found.guess_accuracy,
            "Label": found.accuracy if found.label_accuracy is None else found.label_accuracy,
            "Verdict": "Beats guessing" if found.beats_guessing else "Not shown to beat it",
        }
        for name, target in card.model.manifest.targets.items()
        if (found := target.accuracy)
    ]
    note = (
        "How often the likeliest answer was right on held-out rows, with its 95% interval. "
        "Guessing always names the commonest answer. Label is the accuracy of the predicted "
        "label, which for two answers flags whoever is likelier than usual, to catch more cases."
    )
    formats = dict.fromkeys(["Accuracy", "Low", "High", "Guessing", "Label"], ".0%")
    return [DataTable("Accuracy", pd.DataFrame(rows), formats, note)] if rows else []


def _members(card: "ModelCard") -> DataTable:
    model = card.model
    rows = [
        (
            model.codebook.variables[member.target].wording,
            member.family,
            ", ".join(member.steps) or "none",
            member.code,
            member.weight,
        )
        for member in card.members
    ]
    frame = pd.DataFrame(rows, columns=["Outcome", "Family", "Preprocessing", "Code", "Weight"])
    note = (
        "A prediction is the baseline, plus each member's departure from it times its weight, so "
        "the weights need not add up to 1. Fits of one family with the same preprocessing share a "
        f"row. The random seed was {model.manifest.seed}."
    )
    note += f" {model.manifest.search}" if model.manifest.search else ""
    return DataTable("Ensemble members", frame, {"Weight": ".3f"}, note, grouped=True)


def _held_out(card: "ModelCard") -> list[Block]:
    if not card.performances:
        return [Prose(_NO_ROWS if not card.cross_validated else "Too few rows to show.", "caution")]
    source = (
        "Each row was predicted in cross-validation, by fits and weights chosen without it."
        if card.cross_validated
        else "Only this file's rows that the model was not fitted on are used here."
    )
    if any(each.is_weighted for each in card.performances):
        source += " The curves, counts and subgroup scores are weighted."
    classified = [each for each in card.performances if each.confusion]
    wide = [each for each in classified if card.model.manifest.text and triage.is_wide(each)]
    confusions = [_confusion(each, card) for each in classified if each not in wide]
    blocks: list[Block] = [Prose(source), Figures(_curves(card.performances))]
    if confusions:
        blocks.append(Figures([figure for figure, _ in confusions[:_MOST_CURVE_SETS]]))
        blocks += [table for _, table in confusions]
    blocks += [table for each in wide for table in triage.commonest_mistakes(each)]
    return [*blocks, Details("Scores by subgroup", [_subgroups(card.performances)])]


def _curves(performances: Sequence["Performance"]) -> list[Figure]:
    """Binary targets share a figure; any other has its own."""
    binary = [each for each in performances if each.target.kind == "binary"]
    sets = [binary[at : at + _LINES_PER_FIGURE] for at in range(0, len(binary), _LINES_PER_FIGURE)]
    sets += [[each] for each in performances if each.target.kind != "binary"]
    figures = []
    for together in sets[:_MOST_CURVE_SETS]:
        first = together[0].target
        suffix = f": {first.wording}" if len(together) == 1 else ""
        roc = [Line(_label(p, c), c.x, c.y) for p in together for c in p.roc]
        fit = [Line(_label(p, c), c.x, c.y, "both") for p in together for c in p.calibration]
        if roc:
            axes = "Share of the others wrongly flagged", "Share of the cases caught"
            note = "The further a curve rises above the diagonal, the better."
            drawing = curves(roc, *axes, diagonal=True, limits=(0, 1))
            figures.append(Figure(f"ROC curves{suffix}", drawing, note))
        if fit:
            what = "share" if first.is_categorical else "average"
            drawing = curves(fit, f"Predicted {what}", f"Actual {what}", diagonal=True)
            note = (
                "Each point is a group with similar predictions. On the diagonal, they came true."
            )
            figures.append(Figure(f"Calibration{suffix}", drawing, note))
    return figures


def _label(performance: "Performance", curve: "Curve") -> str:
    target = performance.target
    return f"{target.wording} ({curve.label})" if target.kind == "binary" else curve.label


def _confusion(performance: "Performance", card: "ModelCard") -> tuple[Figure, DataTable]:
    target, confusion = performance.target, performance.confusion
    assert confusion
    counts, title = confusion.counts, f"Confusion matrix: {target.wording}"
    actual = [f"Actually {label}" for label in confusion.actual]
    predicted = [f"Predicted {label}" for label in confusion.predicted]
    drawing = heat_map(
        counts / counts.sum(axis=1, keepdims=True),
        actual,
        predicted,
        [[f"{count:,.0f}" for count in row] for row in counts],
        limits=(0, 1),
        width=NARROW if len(predicted) <= 3 else WIDE,
    )
    threshold = card.model.manifest.targets[target.name].threshold
    note = "The likeliest answer is predicted."
    if threshold is not None:
        positive = target.labels[target.positive]
        note = f"“{positive}” is predicted if its chance is {threshold:.0%} or more."
    frame = pd.DataFrame(counts.round().astype(int), pd.Index(actual, name="Answer"), predicted)
    return Figure(title, drawing, note), DataTable(title, frame.reset_index(), page_rows=0)


def _subgroups(performances: Sequence["Performance"]) -> DataTable:
    rows = [
        (each.target.wording, score.grouping, score.group)
        + (astuple(score.estimate) if score.estimate else (np.nan,) * 3)
        + (f"{score.classes} of {total}" if score.classes and total > 1 else "",)
        for each in performances
        for total in [each.subgroups[0].classes]
        for score in each.subgroups
    ]
    columns = ["Outcome", "Question", "Group", "Score", "Low", "High", "Answers compared"]
    frame = pd.DataFrame(rows, columns=columns)
    note = (
        "A group's AUC or R² is everyone's, plus the gap between the group and everyone on these "
        "rows. The 95% intervals are approximate, and widened where sites differ; from fewer than "
        f"{FEWEST_CLUSTERS} sites, they speak for those alone. A dash means too few rows, or too "
        "few of one answer. The groups are those of the columns with the role “group” or "
        "“background”; of many, age, sex and the like come first."
    )
    if frame[columns[-1]].any():
        note += " The gap is measured on the answers that enough of the group gave."
    else:
        frame = frame[columns[:-1]]
    if all(len(each.subgroups) == 1 for each in performances):
        note = "No group was checked. Give columns the role “group” or “background” to check them."
    formats = dict.fromkeys(["Score", "Low", "High"], "z.2f")
    return DataTable("Scores by subgroup", frame, formats, note, page_rows=400, grouped=True)


def _importance(card: "ModelCard") -> list[Block]:
    """What a model that has learnt nothing leans on is noise, so it is not shown."""
    useful = [name for name, each in card.model.manifest.targets.items() if each.beats_baseline]
    if not useful or not card.model.manifest.encoding.features:
        return []
    shares = card.importance[useful]
    shares = shares.iloc[np.argsort(-shares.max(axis=1).to_numpy(), kind="stable")]
    shares.columns = [card.model.codebook.variables[name].wording for name in useful]
    top = shares.head(_IMPORTANCE_ROWS)
    drawing = heat_map(
        top,
        list(top.index),
        list(top.columns),
        [[f"{share:.0%}" for share in row] for row in top.to_numpy()],
        limits=(0, max(float(top.max(axis=None)), 0.3)),
    )
    note = (
        "Each question's share of how far the predictions move when its answers are shuffled; a "
        "scale is shuffled with its items. It shows what the model leans on, not what causes what."
    )
    table = shares.reset_index(names="Question or scale", allow_duplicates=True)
    return [
        Figure("Importance", drawing, note),
        DataTable("Importance", table, note=note, page_rows=0),
    ]
