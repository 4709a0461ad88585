"""The behaviours study as a page."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from toeboard_analysis.page import (
    Block,
    Bullets,
    Cards,
    DataTable,
    Details,
    Drawing,
    Figure,
    Figures,
    Prose,
    Report,
    Section,
    charts,
)
from toeboard_analysis.page.drawing import NARROW
from toeboard_analysis.page.text import cell, counted
from toeboard_analysis.studies import wording
from toeboard_analysis.studies.behaviours import BehavioursStudy
from toeboard_analysis.studies.sample import SampleChecks
from toeboard_analysis.studies.strategies import MOST_EXACT_ROWS, SWITCHES, Comparison, Tried
from toeboard_analysis.studies.tuning import ALL_FAMILIES, REFERENCE, Tuning
from toeboard_analysis.studies.wording import score_name
from toeboard_core.codebook import Codebook
from toeboard_training.comparison import COMMON_STARTS, INNER_FOLDS, Strategy, best_round

_FAMILIES = wording.FAMILY_NAMES | {"linear": "Logistic or ridge", ALL_FAMILIES: "All four"}
_SWITCHES = dict(zip(SWITCHES, ("Selection", "SMOTE", "One-hot", "Scaling"), strict=True))
_TUNERS = {
    "untuned": "No tuning",
    "grid": "Grid search",
    "random": "Random search",
    "tpe": "TPE",
    "mosma": "MOSMA",
    "screened": "Screened slime mould",
}
_MEASURES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}
_CLOSE = 0.02
_MAPPED_FEATURES, _MAPPED_TARGETS = 30, 12


def build(study: BehavioursStudy, codebook: Codebook, notes: Sequence[str] = ()) -> Report:
    model = f"Best model: {_described(study.comparison.best)}."
    cards = [
        wording.score_card(each.target, each.choice, each.beats_baseline, model)
        for each in study.comparison.winners
    ]
    sections = [
        Section("Findings", [Bullets(in_brief(study)), Cards(cards), *wording.gate_notes(notes)]),
        Section("The best strategy", _best(study)),
        Section("All 64 strategies", _strategies(study)),
        Section("The vote on features", _vote(study)),
    ]
    if study.tuning:
        sections.append(Section("Tuners", _tuners(study.tuning, score_name(study.data.targets))))
    sections.append(Section("The sample", [_sample(study.sample)]))
    subtitle = wording.subtitle(study.data, study.validation)
    title = f"Behaviours study{', as published' * study.plan.as_published}: {codebook.name}"
    return Report(title, subtitle, codebook.simulated, sections)


def _described(strategy: Strategy) -> str:
    used = [label for switch, label in _SWITCHES.items() if getattr(strategy, switch)]
    return f"{strategy.code} ({', '.join([_FAMILIES[strategy.family], *used])})"


def in_brief(study: BehavioursStudy) -> list[str]:
    comparison, vote, targets = study.comparison, study.vote, study.data.targets
    close = sum(each.mean > comparison.naive - _CLOSE for each in comparison.tried) - 1
    lines = [
        f"{_described(comparison.best)} came first. "
        f"Its mean {score_name(targets)} is {comparison.corrected:.2f}, corrected for having been "
        f"chosen; the naive figure is {comparison.naive:.2f}. Of the other strategies, {close} "
        f"came within {_CLOSE} of it.",
        f"The vote keeps {study.selected.sum()} of {counted(len(vote.kept), 'feature')}"
        + (f"; the targets have {vote.in_common.sum()} in common." if len(targets) > 1 else "."),
    ]
    if any(target.is_categorical for target in targets):
        lines.append(_smote_verdict(study))
    if not any(each.beats_baseline for each in comparison.winners):
        ranks = any(wording.only_ranks(each.target, each.choice) for each in comparison.winners)
        doubt = "its probabilities are no closer" if ranks else "rankings may be chance"
        lines.insert(0, f"The winner is not shown to beat any baseline: {doubt}.")
    lines += [
        f"{each.target.wording} is not shown to beat the baseline. {why}"
        for each in comparison.winners
        if (why := wording.doubt(each.target, each.choice, each.beats_baseline))
    ]
    if study.tuning:
        lines.append(_tuning_verdict(study.tuning))
    return lines


def _smote_verdict(study: BehavioursStudy) -> str:
    with_it, without = (study.comparison.mean_f1(smote=each) for each in (True, False))
    effect = f"Mean F1 is {with_it:.2f} with SMOTE and {without:.2f} without"
    if study.plan.as_published:
        return (
            f"{effect}. Its rows count in full, as in the paper, so a rare class is named more "
            "often, and its probability is overstated."
        )
    return (
        f"{effect}. Its rows are weighted back to keep the probabilities true; for the paper's "
        "comparison of F1, use --as-published."
    )


def _sample(sample: SampleChecks) -> DataTable:
    rows = [
        (f"Responses wanted at {level:.0%} confidence (Cochran)", f"{each.needed:,}")
        for level, each in sample.cochran.items()
    ]
    rows += [
        ("Responses to the least answered target", f"{sample.rows:,}"),
        ("Inputs with an order, or with two answers", f"{sample.inputs:,}"),
        ("Cronbach's alpha over those inputs", cell(sample.alpha)),
        ("The same, with each input standardised", cell(sample.standardised_alpha)),
    ]
    note = (
        "Cochran's size gives a share to within 5 points in a simple random sample. Alpha is from "
        "the pairs of inputs that were answered together, with reversed items turned round. It "
        "rises with their number, and does not show that they measure one thing."
    )
    return DataTable(
        "The paper's checks", pd.DataFrame(rows, columns=["Check", "Result"]), note=note
    )


def _tuning_verdict(tuning: Tuning) -> str:
    differing = [
        f"{_TUNERS[each.tuner]} did {'better' if each.lead.value > 0 else 'worse'} "
        f"({_FAMILIES[each.family]}, {each.lead.value:+z.3f})"
        for each in tuning.results
        if each.differs
    ]
    if not differing:
        return "Every difference between MOSMA and another tuner, or no tuning, is within noise."
    return f"Against MOSMA: {'; '.join(differing)}. The other differences are within noise."


def _best(study: BehavioursStudy) -> list[Block]:
    comparison, name = study.comparison, score_name(study.data.targets)
    rows = [
        charts.Row(
            each.target.wording,
            score.value,
            score.low,
            score.high,
            text=f"{score.value:.3f}",
            detail=f"naive {each.choice.naive:.3f}",
            firm=each.beats_baseline,
        )
        for each in comparison.winners
        for score in [each.choice.corrected]
    ]
    chance = {"AUC": 0.5, "R²": 0.0}.get(name)
    scores = pd.DataFrame(
        {
            "Target": each.target.wording,
            "Score": score_name([each.target]),
            "Naive": each.choice.naive,
            "Corrected": each.choice.corrected.value,
            "Low": each.choice.corrected.low,
            "High": each.choice.corrected.high,
            "Verdict": wording.verdict(each.beats_baseline),
        }
        for each in comparison.winners
    )
    return [
        Prose(
            f"The best of {comparison.candidates} candidates by mean {name} is "
            f"{comparison.best.code}, with {wording.settings_text(comparison.best)}. "
            + wording.CORRECTION
        ),
        Figure(
            "Corrected scores",
            charts.forest(rows, f"{name}, with its 95% interval", reference=chance),
            "Hollow: not shown to beat the baseline."
            + " The tick is chance." * (chance is not None),
        ),
        DataTable("Naive and corrected", scores, dict.fromkeys(scores, ".3f")),
        *_classifications(comparison),
    ]


def _classifications(comparison: Comparison) -> list[Block]:
    rows = [
        {"Target": each.target.wording, "Class named": rule}
        | {_MEASURES[key]: value for key, value in asdict(measured).items()}
        | {"Accuracy of the commonest class": each.commonest}
        for each in comparison.winners
        if each.target.is_categorical
        for rule, measured in (("likeliest", each.likeliest), ("above usual", each.above_usual))
    ]
    note = (
        "Corrected like the scores. The likeliest class is seldom a rare one; naming the class "
        "that is furthest above its usual share finds more cases, with more false alarms. "
        "Precision, recall and F1 are of the positive level, or the mean over several classes."
    )
    formats = dict.fromkeys(_MEASURES.values(), ".2f")
    return [DataTable("Naming a class", pd.DataFrame(rows), formats, note)] if rows else []


def _strategies(study: BehavioursStudy) -> list[Block]:
    tried, targets = study.comparison.tried, study.data.targets
    name = score_name(targets)
    means = pd.DataFrame(_strategy_row(each, name) for each in tried)
    means = means.dropna(axis=1, how="all")
    families = list(dict.fromkeys(each.strategy.family for each in tried))
    maps = [
        _strategy_map(column, means[column], tried, families)
        for column in (name, "Accuracy", "F1")
        if column in means
    ]
    per_target = pd.DataFrame(
        {"Code": each.strategy.code, "Target": target.wording, name: score}
        | {_MEASURES[key]: value for key, value in asdict(measured).items()}
        for each in tried
        for target, score, measured in zip(targets, each.scores, each.classifications, strict=True)
    )
    ranked = means.sort_values(name, ascending=False, kind="stable")
    stand_in = (
        f" Above {MOST_EXACT_ROWS:,} rows the SVM works on random features, not an exact kernel."
    )
    return [
        Prose(
            "A code gives four switches (selection, SMOTE, one-hot, scaling; 1 is on) and the "
            "family. Each switch is fitted inside the training fold. These scores are naive: each "
            "strategy is at the best of its settings. Read them against each other, remembering "
            "the width of the intervals above." + stand_in * ("svm" in families)
        ),
        Figures(maps),
        *(_switch_effects(means[m], tried, families) for m in (name, "F1") if m in means),
        Details(
            "Every strategy",
            [
                DataTable("Strategies", ranked, dict.fromkeys(ranked, ".3f"), "Means of targets."),
                DataTable("Strategies by target", per_target, page_rows=0),
            ],
        ),
    ]


def _strategy_row(tried: Tried, name: str) -> dict[str, object]:
    measured = pd.DataFrame(map(asdict, tried.classifications)).mean().rename(_MEASURES)
    row = {"Code": tried.strategy.code, "Setting": wording.settings_text(tried.strategy)}
    return {**row, name: tried.mean, **measured.to_dict()}


def _strategy_map(
    title: str, values: pd.Series, tried: Sequence[Tried], families: Sequence[str]
) -> Figure:
    grid = values.to_numpy().reshape(-1, len(families))
    codes = [each.strategy.code for each in tried]
    switches = [code[:-1] for code in codes[:: len(families)]]
    letters = [code[-1] for code in codes[: len(families)]]
    texts = [[f"{value:.3f}" for value in row] for row in grid]
    # A scale of at least a tenth, so that a trifling gap does not look like a wide one.
    limits = min(grid.min(), grid.max() - 0.1), grid.max() + 0.02
    key = ", ".join(
        f"{k}: {_FAMILIES[family]}" for k, family in zip(letters, families, strict=True)
    )
    drawing = charts.heat_map(grid, switches, letters, texts, limits=limits, width=NARROW)
    return Figure(f"{title}: naive mean of the targets", drawing, key + ".")


def _switch_effects(
    values: pd.Series, tried: Sequence[Tried], families: Sequence[str]
) -> DataTable:
    name = values.name

    def effect(switch: str, family: str) -> float:
        signs = [1 if getattr(each.strategy, switch) else -1 for each in tried]
        return 2 * float((values * signs)[[e.strategy.family == family for e in tried]].mean())

    frame = pd.DataFrame(
        {"Switch": label} | {_FAMILIES[family]: effect(switch, family) for family in families}
        for switch, label in _SWITCHES.items()
    )
    note = f"Mean {name} with the switch on, less the mean with it off. Trees ignore scaling."
    return DataTable(f"What each switch does to {name}", frame, dict.fromkeys(frame, "+z.3f"), note)


def _vote(study: BehavioursStudy) -> list[Block]:
    vote, features, targets = study.vote, study.data.features, study.data.targets
    order = np.lexsort([-vote.importance.mean(axis=1), -vote.votes])
    labels = np.array([feature.wording for feature in features])
    heads = [target.wording for target in targets]
    shown = (
        order[: np.clip(np.count_nonzero(vote.votes), 1, _MAPPED_FEATURES)],
        slice(_MAPPED_TARGETS),
    )
    ballots = [["".join(np.array(list("ICB"))[each]) for each in row] for row in vote.ballots]

    def mapped(values: np.ndarray, texts: np.ndarray, top: float) -> Drawing:
        rows, columns = labels[shown[0]].tolist(), heads[shown[1]]
        return charts.heat_map(values[shown], rows, columns, texts[shown].tolist(), limits=(0, top))

    def listed(kept: np.ndarray) -> dict[str, object]:
        names = [features[place].name for place in order if kept[place]]
        return {"Features": len(names), "Columns": "; ".join(f"“{x}”" for x in names) or "none"}

    kept = [
        {"Kept for": head} | listed(each)
        for head, each in zip(heads, vote.kept_per_target.T, strict=True)
    ]
    if len(targets) > 1:
        kept.append({"Kept for": "Every target"} | listed(vote.in_common))
    if len(targets) > 1 or study.rounds:
        kept.append({"Kept for": "The selection switch"} | listed(study.selected))
    table = pd.DataFrame(
        {"Column": [each.name for each in features], "Votes": vote.votes, "Kept": study.selected}
        | {f"{t.name}: ballots": cast for t, cast in zip(targets, np.array(ballots).T, strict=True)}
    )
    shares = pd.DataFrame(vote.importance, columns=[f"{t.name}: importance" for t in targets])
    first = f"The {counted(len(shown[0]), 'feature')} with most votes."
    return [
        Prose(
            "Importance (I), chi-square (C) and Boruta (B) each cast a ballot per target. A target "
            f"keeps a feature with two of its three; the selection switch needs more than half of "
            f"all {vote.ballots[0].size}, and keeps every feature if none has that. This vote is "
            "on all rows; the scores above use each fold's own. A vote is a screen and lets some "
            "features through by chance: for tested associations and odds ratios, use "
            "toeboard report."
        ),
        DataTable("Features kept", pd.DataFrame(kept)),
        *_rounds(study),
        Figure("Ballots", mapped(vote.ballots.sum(axis=2), np.array(ballots), 3.5), first),
        Figure(
            "Importance",
            mapped(
                vote.importance, np.char.mod("%.2f", vote.importance), vote.importance.max() or 1
            ),
            f"{first} Each target's shares sum to one over all features. They have no direction.",
        ),
        Details(
            "Every feature",
            [
                DataTable("Votes", table.iloc[order]),
                DataTable("Importances", table[["Column"]].join(shares).iloc[order], page_rows=0),
            ],
        ),
    ]


def _rounds(study: BehavioursStudy) -> list[Block]:
    if not study.rounds:
        return []
    name, best = score_name(study.data.targets), best_round(study.rounds)
    frame = pd.DataFrame(
        {"Round": number, "Features": each.kept.sum(), name: each.score, "Used": each is best}
        for number, each in enumerate(study.rounds, start=1)
    )
    note = (
        "Each round votes on what the last one kept, for as long as that raises the mean score of "
        f"a linear model in {INNER_FOLDS}-fold cross-validation. The features were chosen on these "
        "same rows, so the scores serve only to pick a round."
    )
    return [DataTable("The vote, repeated", frame, {name: ".3f"}, note)]


def _tuners(tuning: Tuning, name: str) -> list[Block]:
    figures = []
    for family in dict.fromkeys(each.family for each in reversed(tuning.results)):
        own = [each for each in tuning.results if each.family == family]
        rows = [
            charts.Row(
                _TUNERS[each.tuner],
                each.lead.value,
                each.lead.low,
                each.lead.high,
                f"{each.lead.value:+z.3f}",
                firm=each.differs,
            )
            for each in own
            if each.tuner != REFERENCE
        ]
        reference = next(each.score for each in own if each.tuner == REFERENCE)
        axis = f"Mean {name} less MOSMA's {reference:.3f}"
        figures.append(Figure(_FAMILIES[family], charts.forest(rows, axis, reference=0)))
    frame = pd.DataFrame(
        {
            "Family": _FAMILIES[each.family],
            "Tuner": _TUNERS[each.tuner],
            name: each.score,
            "Accuracy": each.accuracy,
            "F1": each.f1,
            "Less MOSMA": each.lead.value,
            "Low": each.lead.low,
            "High": each.lead.high,
            "Corrected p": each.p,
        }
        for each in tuning.results
    ).dropna(axis=1, how="all")
    formats = dict.fromkeys(frame, ".3f") | {"Corrected p": "p"}
    return [
        Prose(_tuning_verdict(tuning)),
        Prose(
            f"{tuning.rows:,} rows were split {tuning.splits} times. A tuner had {tuning.trials} "
            f"trials, judged by {INNER_FOLDS}-fold cross-validation within the training rows, and "
            "its pick was scored on the test rows, which it never saw. All but the grid begin with "
            f"the same {COMMON_STARTS} random trials. MOSMA is the slime mould as published; the "
            "screened variant is the one that toeboard train uses. The 95% intervals allow for "
            "splits sharing rows. A hollow point is within noise after Holm's correction.",
            "quiet",
        ),
        Figures(figures),
        Details("Every tuner and family", [DataTable("Tuners", frame, formats)]),
    ]
