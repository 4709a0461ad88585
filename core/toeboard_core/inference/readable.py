"""Predictions as a table for people: questions as headings, rounded, and with every warning."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from toeboard_core.codebook import Variable
from toeboard_core.codebook.answers import LARGEST
from toeboard_core.inference.predictor import Predictor, model_warnings, probability_columns
from toeboard_core.inference.stored_model import Interval, TargetCard
from toeboard_core.inference.triage import NEEDS_REVIEW, SHORTLIST

if TYPE_CHECKING:
    import pandas as pd

PROBLEM = "Problem"
INTENDED_USE = "Use it to direct training and support, never to hire, discipline or dismiss anyone."
# With more levels, only the likeliest few are given.
_MOST_LEVELS = 6

_Columns = Iterator[tuple[str, list[str]]]


def readable_table(
    predictor: Predictor, predicted: "pd.DataFrame", reference: str, ids: "pd.Series | None" = None
) -> "pd.DataFrame":
    """From `Predictor.predict`, indexed by row number, by the model `reference`, such as `NAME/3`.

    The last two columns are the row's problem, and the model with its warnings. Those are on every
    row, and in short in the headings, so that no sorting or copying leaves them behind. Whoever
    writes the table to a file must keep its text from being read as formulas.
    """
    import pandas as pd

    scored = predicted[predicted.iloc[:, 0].notna()]
    columns = [pd.Series(predicted.index, predicted.index, name="Row")]
    columns += [] if ids is None else [ids]
    for question, parts in readable_columns(predictor, scored):
        for heading, cells in parts:
            columns.append(pd.Series(cells, scored.index, object, f"{question} – {heading}"))
    about = " ".join([f"{reference}.", *prediction_warnings(predictor), INTENDED_USE])
    columns += [
        predicted["problem"].rename(PROBLEM),
        pd.Series(about, predicted.index, name="Model"),
    ]
    table = pd.concat(columns, axis=1).fillna("")
    return table.set_axis(_distinct(list(map(str, table.columns))), axis=1)


def readable_columns(
    predictor: Predictor, scored: "pd.DataFrame"
) -> Iterator[tuple[str, _Columns]]:
    """For each target, its question, and the heading and cells of each of its columns."""
    manifest = predictor.model.manifest
    for target in predictor.targets:
        card = manifest.targets[target.name]
        if target.is_categorical:
            parts = _class_columns(target, card, scored)
        else:
            parts = _number_columns(target, card, manifest.intervals[target.name], scored)
        flags = "SIMULATED. " * predictor.model.codebook.simulated
        flags += "DO NOT ACT ON THIS. " * (not card.beats_baseline)
        yield flags + target.wording, parts


def prediction_warnings(predictor: Predictor) -> list[str]:
    """The model's warnings, and those about its labels."""
    cards = predictor.model.manifest.targets
    labels = (label_warning(target, cards[target.name]) for target in predictor.targets)
    return [*model_warnings(predictor), *filter(None, labels)]


def label_warning(target: Variable, card: TargetCard) -> str | None:
    if not card.has_weak_label:
        return None
    return (
        f'For "{target.wording}", use the chances to compare risks, and do not rely on a single '
        f"predicted answer, which is not shown to beat guessing. {accuracy_of(card)}"
    )


def accuracy_of(card: TargetCard) -> str | None:
    """A triage states its own."""
    if card.accuracy is None or card.triage:
        return None
    return (
        f"Its likeliest answer is right {percent(card.accuracy.accuracy)} of the time, where "
        f"always guessing the commonest gets {percent(card.accuracy.guess_accuracy)}."
    )


def percent(share: float) -> str:
    """Never 0% or 100%, which are certainties, and never "<1%", which Excel sorts above 99%."""
    if 0.0095 <= share < 0.9905:
        return f"{int(100 * share + 0.5)}%"
    return f"{min(max(share, 0.001), 0.999):.1%}"


def decimals(interval: Interval) -> int:
    """Enough for two significant digits of the prediction interval's width."""
    width = float(np.median(np.add(interval.below, interval.above)))
    return max(0, 1 - math.floor(math.log10(max(width, 1e-9))))


def scale_of(target: Variable, card: TargetCard) -> str | None:
    """The card's bounds, where the codebook has none, are inferred from the training data."""
    low, high = target.bounds or card.bounds or (-LARGEST, LARGEST)
    if max(-low, high) >= LARGEST:
        return None
    return f"on a scale {'of' if target.bounds else 'that seems to run from'} {low:g} to {high:g}"


def _class_columns(target: Variable, card: TargetCard, scored: "pd.DataFrame") -> _Columns:
    chances = scored[probability_columns(target)].to_numpy(np.float64)
    if target.kind == "binary":
        own, usual = chances[:, target.positive], card.baseline[target.positive]
        yield f"chance of “{target.labels[target.positive]}”", list(map(percent, own))
        against = [
            "the same" if percent(one) == percent(usual) else "higher" if one > usual else "lower"
            for one in own
        ]
        yield f"compared with the usual {percent(usual)}", against
    else:
        ranked = np.argsort(-chances, axis=1, kind="stable")
        caveat = " (do not rely on it)" * card.has_weak_label
        yield f"likeliest answer{caveat}", [target.labels[at] for at in ranked[:, 0]]
        if target.width <= _MOST_LEVELS:
            for label, own in zip(target.labels, chances.T, strict=True):
                yield f"chance of “{label}”", list(map(percent, own))
        else:
            yield "its chance", list(map(percent, chances.max(axis=1)))
            runners_up = [
                "; ".join(f"{target.labels[at]} ({percent(own[at])})" for at in order[1:SHORTLIST])
                for own, order in zip(chances, ranked, strict=True)
            ]
            yield "next likeliest", runners_up
    if card.triage:
        flags = scored[f"{target.name}{NEEDS_REVIEW}"]
        yield "needs review", ["yes" if flag else "no" for flag in flags]


def _number_columns(
    target: Variable, card: TargetCard, interval: Interval, scored: "pd.DataFrame"
) -> _Columns:
    headings = {
        "": " ".join(filter(None, ["estimate", scale_of(target, card)])),
        ":low": "9 in 10 lie from",
        ":high": "up to",
    }
    places = decimals(interval)
    for suffix, heading in headings.items():
        yield heading, [f"{value:z.{places}f}" for value in scored[target.name + suffix]]


def _distinct(headings: list[str]) -> list[str]:
    """Two questions may be worded alike."""
    repeats = [headings[:at].count(heading) for at, heading in enumerate(headings)]
    return [f"{h} ({n + 1})" if n else h for h, n in zip(headings, repeats, strict=True)]
