"""The personality study as a page."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from toeboard_analysis.page import (
    Block,
    Bullets,
    Cards,
    DataTable,
    Details,
    Figure,
    Figures,
    Heading,
    Prose,
    Report,
    Section,
    charts,
)
from toeboard_analysis.page.drawing import NARROW
from toeboard_analysis.studies import equations_page, wording
from toeboard_analysis.studies.inputs import rating_scores
from toeboard_analysis.studies.measures import THRESHOLDS, Errors
from toeboard_analysis.studies.personality import (
    FamilyResult,
    PersonalityStudy,
    TargetResult,
    Tried,
    family_of,
)
from toeboard_analysis.studies.wording import FAMILY_NAMES, family_name, score_name
from toeboard_core.codebook import Codebook, Variable
from toeboard_training.comparison import Strategy
from toeboard_validation.dataset import Dataset
from toeboard_validation.quality import assess

_CHARTED_FEATURES = 10
_ERRORS = {"mse": "MSE", "nrmse": "NRMSE", "mse_over_range": "MSE / range", "mape": "MAPE"}
_ERROR_FORMATS = dict.fromkeys([*_ERRORS.values(), "Brier"], ".3f")
_BRIER_NOTE = "An exact SVM's probabilities are not calibrated, which raises its Brier score."
_ERRORS_NOTE = (
    "NRMSE is √MSE divided by the target's range; the paper's takes no root, and is the next "
    "column. MAPE is not defined where an answer is 0. The thresholds ("
    + ", ".join(f"{_ERRORS[name]} {most}" for name, most in THRESHOLDS.items())
    + ") were set for scores from 1 to 5, and mean little on another scale."
)


def build(study: PersonalityStudy, dataset: Dataset, notes: Sequence[str] = ()) -> Report:
    cards = [
        wording.score_card(each.target, each.choice, each.beats_baseline, _best(each))
        for each in study.targets
    ]
    findings: list[Block] = [Bullets(in_brief(study)), Cards(cards)]
    findings += [Prose(wording.CORRECTION, "quiet"), *wording.gate_notes(notes)]
    sections = [Section("Findings", findings)]
    if dataset.codebook.scales:
        sections.append(Section("Scale scores", [_scales(dataset)]))
    for result in study.targets:
        blocks = [
            *_scoring(result.target, dataset.codebook),
            *_families(result),
            *_weights(result, study.data.features),
            *equations_page.blocks(result),
            *_split(result, study.split_sizes),
            *_grids(result),
        ]
        sections.append(Section(result.target.wording, blocks))
    subtitle, codebook = wording.subtitle(study.data, study.validation), dataset.codebook
    return Report(f"Personality study: {codebook.name}", subtitle, codebook.simulated, sections)


def in_brief(study: PersonalityStudy) -> list[str]:
    return [f"{each.target.wording}: {_finding(each, study)}" for each in study.targets]


def _best(result: TargetResult) -> str:
    settings = wording.settings_text(result.best) * (result.best.family != "linear")
    return f"Best model: {family_name(result.best)}{f' ({settings})' * bool(settings)}."


def _finding(result: TargetResult, study: PersonalityStudy) -> str:
    score = f"{score_name([result.target])} {result.choice.corrected.value:z.2f}"
    winner = f"{family_name(result.best)} came first, with a corrected {score}."
    if not result.beats_baseline:
        why = wording.doubt(result.target, result.choice, beats=False)
        said = f"{winner} It is not shown to beat the baseline, so its place may be chance."
        # A win among models that may all be guessing is no finding, but the lack of one is.
        level = None if _winners(result) else _against_regression(result)
        return " ".join(filter(None, [said, why, level]))
    text = f"{winner} {_against_regression(result)}"
    if result.weights:
        first = study.data.features[result.weights.permutation.mean(axis=0).argmax()]
        text += f" The network leans most on “{first.wording}”."
    return text


def _challengers(result: TargetResult) -> list[FamilyResult]:
    return [each for each in result.families if each.best.family != "linear"]


def _winners(result: TargetResult) -> list[str]:
    return [family_name(each.best) for each in _challengers(result) if each.lead.low > 0]


def _yardstick(result: TargetResult) -> str:
    return family_name(result.yardstick).lower() if result.yardstick else "guessing"


def _against_regression(result: TargetResult) -> str:
    name = _yardstick(result)
    text = f"No other family does better than {name} by more than noise."
    if better := _winners(result):
        text = f"Better than {name} by more than noise: {', '.join(better)}."
    return text if result.yardstick else f"Regression does no better than guessing. {text}"


def _scoring(target: Variable, codebook: Codebook) -> list[Block]:
    if (given := codebook.variables[target.name]).kind != "ordinal":
        return []
    scores = rating_scores(given, codebook)
    ends = " to ".join(
        f"{scores[at]:g}" + f" for “{given.labels[at]}”" * (given.labels[at] != f"{scores[at]:g}")
        for at in (0, -1)
    )
    return [Prose(f"Its ordered answers are studied as a number, from {ends}.", "quiet")]


def _scales(dataset: Dataset) -> DataTable:
    variables = dataset.codebook.variables
    frame = pd.DataFrame(
        {
            "Scale": variables[scale.name].wording,
            "Role": variables[scale.name].role,
            "Items": len(dataset.codebook.scales[scale.name].items),
            "Reversed": len(dataset.codebook.scales[scale.name].reverse),
            "Mean": dataset.values[scale.name].mean(),
            "SD": dataset.values[scale.name].std(),
            "Cronbach's alpha": scale.alpha,
        }
        for scale in assess(dataset).scales
    )
    note = "A score is the mean of the items answered. The models get it in place of its items."
    return DataTable("Scales", frame, note=note)


def _error_columns(errors: Errors) -> dict[str, object]:
    if errors.thresholds_met is None:
        return {"Brier": errors.mse}
    met = ", ".join(_ERRORS[name] for name in errors.thresholds_met) or "none"
    return {head: getattr(errors, name) for name, head in _ERRORS.items()} | {"Thresholds met": met}


def _baseline(result: TargetResult) -> str:
    return "Always the class shares" if result.target.is_categorical else "Always the mean"


def _predicted(target: Variable, family: FamilyResult) -> Figure:
    lines = [charts.Line(c.label, c.predicted, c.actual, "points") for c in family.calibration]
    what = "share" if target.is_categorical else "mean"
    return Figure(
        f"Predicted against actual, {family_name(family.best)}: {target.wording}",
        charts.curves(lines, f"Predicted {what}", f"Actual {what}", diagonal=True),
        "Each point is a group of held-out rows with similar predictions. On the diagonal, they "
        "came true. Individuals scatter far more widely.",
    )


def _families(result: TargetResult) -> list[Block]:
    target, name = result.target, score_name([result.target])
    rows = [
        charts.Row(
            family_name(each.best), score.value, score.low, score.high, f"{score.value:z.3f}"
        )
        for each in result.families
        for score in [each.choice.corrected]
    ]
    chance = 0.5 * target.is_categorical
    forest = charts.forest(rows, f"Corrected {name}, with its 95% interval", reference=chance)
    note = (
        "The tick is the baseline. The winner has the best naive score, and may not lead here. "
        f"Quote {result.choice.corrected.value:z.2f} for it, which also allows for the choice of "
        "family."
    )
    figures = [Figure(f"Families: {target.wording}", forest, note)]
    drawn = [each for each in result.families if each.calibration]
    first = [each for each in drawn if family_of(each.best) == family_of(result.best)]
    figures += [_predicted(target, each) for each in first]
    others = [_predicted(target, each) for each in drawn if each not in first]
    dataset = [
        {"Model": family_name(each.best)}
        | {f"Naive {name}": each.choice.naive, name: each.choice.corrected.value}
        | _error_columns(each.errors)
        for each in result.families
    ]
    dataset.append({"Model": _baseline(result), **_error_columns(result.baseline)})
    gains = pd.DataFrame(
        {"Model": family_name(each.best), "Settings": wording.settings_text(each.best)}
        | {"Gain": each.lead.value, "Low": each.lead.low, "High": each.lead.high}
        for each in _challengers(result)
    )
    return [
        Figures(figures),
        *[Details("Predicted against actual, for the others", [Figures(others)])] * bool(others),
        DataTable(
            f"Cross-validated: {target.wording}",
            pd.DataFrame(dataset),
            _ERROR_FORMATS | dict.fromkeys((name, f"Naive {name}"), ".3f"),
            "All but the naive score are corrected for the choice of settings. "
            + (_BRIER_NOTE if target.is_categorical else _ERRORS_NOTE),
        ),
        DataTable(
            f"Against {_yardstick(result)}: {target.wording}",
            gains,
            dict.fromkeys(gains, "+z.3f"),
            "The comparison is with the best of linear regression, penalised regression and "
            "guessing. The gain is how much lower the squared error is, on the same rows. The 95% "
            "intervals "
            "hold for the four together; one that includes 0 is within noise.",
        ),
    ]


def _weights(result: TargetResult, features: Sequence[Variable]) -> list[Block]:
    if result.weights is None:
        return []
    garson, permutation = result.weights.garson, result.weights.permutation
    order = np.argsort(-permutation.mean(axis=0), kind="stable")

    def chart(title: str, by_fold: np.ndarray, axis: str, note: str) -> Figure:
        rows = [
            charts.Row(features[place].wording, each.mean(), each.min(), each.max(), text)
            for place in np.argsort(-by_fold.mean(axis=0), kind="stable")[:_CHARTED_FEATURES]
            for each in [100 * by_fold[:, place]]
            for text in [f"{each.mean():z.1f}%"]
        ]
        drawing = charts.bars(rows, axis, ticks="{x:g}%")
        cut = f"The largest {len(rows)} of {len(features)}. " * (len(rows) < len(features))
        return Figure(f"{title}: {result.target.wording}", drawing, cut + note)

    frame = pd.DataFrame(
        {
            "Feature": [feature.wording for feature in features],
            "Garson": garson.mean(axis=0),
            "Permutation": permutation.mean(axis=0),
        }
    )
    formats = {"Garson": ".1%", "Permutation": "z.1%"}
    note = "Means over the folds. They show association, not cause."
    return [
        Heading("What the network leans on"),
        Figures(
            [
                chart(
                    "Garson's weights",
                    garson,
                    "Share of the connection weights",
                    "They have no sign, and give a share even to a useless feature. The line "
                    "spans the folds, each with a network of its own.",
                ),
                chart(
                    "Permutation importance",
                    permutation,
                    "Rise in error, as a share of the baseline's",
                    "On held-out rows, when the feature is shuffled. The line spans the folds.",
                ),
            ]
        ),
        DataTable(f"Weights: {result.target.wording}", frame.iloc[order], formats, note, 15),
    ]


def _split(result: TargetResult, sizes: dict[str, int]) -> list[Block]:
    heading = Heading("The 70/15/15 split")
    if not result.split:
        return [heading, Prose("There are too few rows or groups to fill its three parts.")]
    frame = pd.DataFrame(
        {"Rows": part, "Model": family_name(each.best) if each.best else _baseline(result)}
        | _error_columns(each.errors[part])
        for part in reversed(sizes)
        for each in result.split
    )
    tested, title = frame["Rows"] == "test", result.target.wording
    return [
        heading,
        Prose(
            f"Fitted on {sizes['training']:,} rows, with settings chosen on {sizes['validation']:,}"
            f" and tested on {sizes['test']:,}. One split is noisier than the cross-validation."
        ),
        DataTable(f"Test rows: {title}", frame[tested].drop(columns="Rows"), _ERROR_FORMATS),
        Details(
            "Training and validation rows, which flatter",
            [DataTable(f"Rows seen: {title}", frame[~tested], _ERROR_FORMATS)],
        ),
    ]


def _grids(result: TargetResult) -> list[Block]:
    measure, title = "Brier" if result.target.is_categorical else "MSE", result.target.wording
    errors = [each.errors.mse for each in result.tried]
    limits = min(errors), max(result.baseline.mse, 1.1 * min(errors))
    grids: dict[tuple[str, ...], list[Tried]] = {}
    for each in result.tried:
        grids.setdefault((each.strategy.family, *each.strategy.settings), []).append(each)

    figures = []
    for (family, *names), own in grids.items():
        label = f"{FAMILY_NAMES[family]}, {' by '.join(names).replace('_', ' ')}: {title}"
        if len(names) == 1:
            values = [each.strategy.settings[names[0]] for each in own]
            line = charts.Line("", values, [each.errors.mse for each in own], "both")
            figures.append(Figure(label, charts.curves([line], names[0].capitalize(), measure)))
        elif len(own) > 1:
            grid = _grid(result.tried, family, names)
            texts = [[f"{error:#.3g}" for error in row] for row in grid.to_numpy()]
            rows = [f"{names[0]} {value}" for value in grid.index]
            columns = [str(value) for value in grid.columns]
            drawing = charts.heat_map(grid, rows, columns, texts, limits=limits, width=NARROW)
            figures.append(Figure(label, drawing, f"Across: {names[1].replace('_', ' ')}."))
    frame = pd.DataFrame(
        {"Model": family_name(each.strategy)}
        | {"Settings": wording.settings_text(each.strategy)}
        | _error_columns(each.errors)
        for each in result.tried
    )
    return [
        Heading("The grids"),
        Prose(
            f"Cross-validated {measure} of every setting; paler is better. The lowest of each "
            "grid is flattered by being the lowest."
        ),
        Figures(figures),
        Details("Every setting", [DataTable(f"Settings: {title}", frame, _ERROR_FORMATS)]),
    ]


def _grid(tried: Sequence[Tried], family: str, names: Sequence[str]) -> pd.DataFrame:
    """The errors as two settings vary and the others keep their defaults."""
    others = {k: v for k, v in Strategy(family).full_settings.items() if k not in names}
    cells = [
        [*(each.strategy.full_settings[name] for name in names), each.errors.mse]
        for each in tried
        if each.strategy.family == family and others.items() <= each.strategy.full_settings.items()
    ]
    return pd.DataFrame(cells).pivot(index=0, columns=1, values=2)
