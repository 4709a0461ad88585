"""The incident report's sections on selection, merging and prediction."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from toeboard_analysis.logs.incidents import figures
from toeboard_analysis.logs.incidents.comparison import Prediction
from toeboard_analysis.logs.incidents.components import components
from toeboard_analysis.logs.incidents.log import Log
from toeboard_analysis.logs.incidents.paths import paths_through
from toeboard_analysis.logs.incidents.selection import TOP_RANKS
from toeboard_analysis.logs.incidents.study import Study
from toeboard_analysis.page import Block, DataTable, Figure, Prose, Section, charts
from toeboard_analysis.page.text import counted, percent
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_stats.intervals import ALPHA

DIAGRAMS = 3
SMALLEST_ARROW = 0.01


def study_sections(log: Log, study: Study) -> Iterator[Section]:
    if study.candidates:
        yield Section("Selection and merging", [*_selection(log, study), *_merging(study)])
    if study.predictions:
        yield Section("Each variable from the rest", list(_predictions(study)))
    if blocks := [*_flows(study), *_components(study)]:
        yield Section("Combinations", blocks)


def _selection(log: Log, study: Study) -> Iterator[Block]:
    yield DataTable(
        "Selection by four methods",
        pd.DataFrame(
            {
                "Variable": each.column,
                "Importance": each.importance,
                "Chi-square": each.test.chi2,
                "p": each.test.p,
                "Corrected p": each.p_corrected,
                "Sparse": each.test.sparse,
                "Cramér's V": each.test.cramers_v,
                "V with class": np.nan if each.separation is None else each.separation,
                "Selected": each.selected,
            }
            for each in study.candidates
        ),
        {"Importance": "z.3f", "Chi-square": ",.1f", "p": "p", "Corrected p": "p"},
        f"A variable is selected when it is in the top {TOP_RANKS} on importance, p and V, has p "
        f"of {ALPHA} or less, and separates any latent classes fitted to it. Importance is how "
        "much boosting's held-out error grows when the variable is shuffled. In a sparse table, p "
        "is only rough. Where records share a site or an id, the selection and the corrected p "
        "allow for that.",
    )


def _merging(study: Study) -> Iterator[Block]:
    if not study.chosen_merge:
        yield Prose("No variable was selected, so there was nothing to merge or to predict from.")
        return
    scores = ["On fitted rows", "Cross-validated", "Nested"]
    baseline = next(iter(study.chosen_merge.accuracy.values())).baseline
    yield DataTable(
        "Accuracy as levels are merged",
        pd.DataFrame(
            [
                (
                    ", ".join(trial.merged) or "none",
                    learner,
                    *(each.fitted_rows, each.unnested, each.nested.accuracy),
                    "chosen" if trial is study.chosen_merge else "",
                )
                for trial in study.merge_trials
                for learner, each in trial.accuracy.items()
            ],
            columns=["Merged", "Learner", *scores, "Note"],
        ),
        dict.fromkeys(scores, ".1%"),
        f"On {counted(study.cases, 'record')} in shuffled folds; always guessing the commonest "
        f"class scores {baseline:.1%}. Believe the nested figure, for which selection, merging and "
        "tuning were all redone without the records being scored.",
    )
    if study.merged_levels:
        groups = [(column, "; ".join(labels)) for column, labels in study.merged_levels]
        yield DataTable(
            "Merged levels",
            pd.DataFrame(groups, columns=["Variable", "Levels merged into one"]),
            note="Levels are merged for a like mix of severities, not for a like meaning.",
        )


def _predictions(study: Study) -> Iterator[Block]:
    yield DataTable(
        "Nested scores",
        pd.DataFrame(
            {
                "Variable": prediction.column,
                "Learner": learner,
                "Baseline": each.baseline,
                "Accuracy": each.nested.accuracy,
                "Precision": each.nested.precision,
                "Recall": each.nested.recall,
                "Paper's F1": each.nested.f1_of_means,
                "Macro F1": each.nested.f1,
            }
            for prediction in study.predictions
            for learner, each in prediction.accuracy.items()
        ),
        dict.fromkeys(
            ["Baseline", "Accuracy", "Precision", "Recall", "Paper's F1", "Macro F1"], ".1%"
        ),
        f"On up to {counted(study.cases, 'record')}, with rarer levels pooled. The baseline always "
        "guesses the commonest level. The paper's F1 is the harmonic mean of precision and recall. "
        "Any severity is predicted from variables that each fold selected afresh.",
    )
    names = [each.name for each in study.main_fields]
    grid = [[each.contributions.get(name, np.nan) for name in names] for each in study.predictions]
    if not np.nanmax(grid):
        yield Prose("No variable helps to predict another more than chance allows.")
        return
    texts = [[f"{value:.2f}" if value >= 0.005 else "" for value in row] for row in grid]
    rows = [each.column for each in study.predictions]
    yield Figure(
        "Contributions",
        charts.heat_map(grid, rows, names, texts, limits=(0, np.nanmax(grid))),
        "How much the error in predicting the row grows when the column is shuffled, as a share "
        "of the baseline's error. Blank where that is slight or could be chance.",
    )
    arrows = {
        (source, each.column): strength
        for each in study.predictions
        for source, strength in each.contributions.items()
        if strength >= SMALLEST_ARROW
    }
    if arrows:
        yield Figure(
            "Which variable helps to predict which",
            figures.network(names, arrows),
            "A thicker arrow is a larger contribution. An arrow is not a cause.",
        )


def _flows(study: Study) -> Iterator[Block]:
    by_name = {each.name: each for each in study.main_fields}
    explained = [each for each in study.predictions if any(each.contributions.values())]
    # The first is the severity, where the log has one.
    explained[1:] = sorted(explained[1:], key=lambda each: -sum(each.contributions.values()))
    by_fields: dict[frozenset[str], Prediction] = {}
    for each in explained:
        by_fields.setdefault(frozenset([each.column, *each.strongest(2)]), each)
    for prediction in list(by_fields.values())[:DIAGRAMS]:
        names = [*reversed(prediction.strongest(2)), prediction.column]
        paths = paths_through([by_name[name] for name in names])
        if len(paths.cases):
            yield Figure(
                f"Flows to {prediction.column}",
                figures.alluvial(paths),
                f"Each band is a combination that {SMALLEST_GROUP} or more records share; together "
                f"they hold {percent(paths.share_shown)} of the log. Rare levels may look rarer "
                "than they are.",
            )


def _components(study: Study) -> Iterator[Block]:
    first = next((each for each in study.predictions if any(each.contributions.values())), None)
    if first is None:
        return
    by_name = {each.name: each for each in study.main_fields}
    names = first.strongest(3)
    plot = components([by_name[name] for name in names], by_name[first.column])
    if plot:
        yield Figure(
            f"Principal components, coloured by {first.column}",
            figures.component_plot(plot),
            f"Records that are alike in {', '.join(names)} lie close together, and a name marks "
            f"the centre of a level's records. Each circle is {SMALLEST_GROUP} or more neighbours; "
            f"together they hold {percent(plot.circles.share_shown)} of the log.",
        )
