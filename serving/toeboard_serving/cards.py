"""What the service says about a model: its summary, its card and the schema of its rows."""

from typing import Any

from toeboard_core.codebook import Column, Variable
from toeboard_core.codebook.answers import LARGEST
from toeboard_core.codebook.descriptions import MAX_DESCRIPTION
from toeboard_core.inference.predictor import Predictor, probability_columns
from toeboard_core.inference.readable import (
    INTENDED_USE,
    accuracy_of,
    decimals,
    label_warning,
    prediction_warnings,
    scale_of,
)
from toeboard_core.inference.stored_model import StoredModel
from toeboard_serving.listing import ListedModel
from toeboard_serving.messages import Card, ModelSummary, Outcome, Question, Verdict


def model_summary(listed: ListedModel, model: StoredModel) -> ModelSummary:
    return ModelSummary(
        model=listed.name,
        version=listed.version,
        simulated=model.codebook.simulated,
        targets={
            name: Verdict.model_validate(card, from_attributes=True)
            for name, card in model.manifest.targets.items()
        },
    )


def model_card(listed: ListedModel, predictor: Predictor) -> Card:
    manifest = predictor.model.manifest
    return Card(
        **dict(model_summary(listed, predictor.model)),
        rows=manifest.rows,
        validation=manifest.validation,
        limits=_limits(predictor),
        outcomes=[_outcome(target, predictor.model) for target in predictor.targets],
        questions=[_question(name, column) for name, column in _asked(predictor).items()],
    )


def row_schema(predictor: Predictor) -> dict[str, Any]:
    """JSON Schema of a row. The parser also forgives case, spacing and numbers sent as text."""
    columns = _asked(predictor)
    value = {"type": ["string", "number", "boolean", "null"]}
    return {
        "type": "object",
        "required": list(columns),
        "properties": {
            name: {"title": column.wording or name} | _answer_schema(column)
            for name, column in columns.items()
        },
        "additionalProperties": {
            "description": "Other columns are ignored.",
            "anyOf": [value, {"type": "array", "items": value}],
        },
    }


def _asked(predictor: Predictor) -> dict[str, Column]:
    """The columns that the model reads, in the questionnaire's order."""
    read = set(predictor.parser.columns)
    return {name: c for name, c in predictor.model.codebook.columns.items() if name in read}


def _answer_schema(column: Column) -> dict[str, Any]:
    if column.type == "text":
        return {"type": ["string", "null"], "maxLength": MAX_DESCRIPTION}
    if column.type == "numeric":
        low, high = column.range or (-LARGEST, LARGEST)
        return {"type": ["number", "null"], "minimum": low, "maximum": high}
    answers = list(dict.fromkeys([*column.levels, *column.labels]))
    if column.type == "multi":
        option = {"type": "string"} if column.open else {"enum": answers}
        return {"type": ["array", "null"], "items": option}
    if column.open:
        return {"type": ["string", "number", "null"], "examples": answers}
    return {"enum": [*answers, None]}


def _question(name: str, column: Column) -> Question:
    return Question(
        column=name,
        wording=column.wording or name,
        type=str(column.type),
        levels=list(column.levels),
        labels=list(column.labels or map(str, column.levels)),
        open=column.open,
        range=column.range,
    )


def _outcome(target: Variable, model: StoredModel) -> Outcome:
    card = model.manifest.targets[target.name]
    return Outcome(
        target=target.name,
        wording=target.wording,
        type=target.kind,
        levels=list(target.levels),
        labels=list(target.labels),
        columns=probability_columns(target),
        positive=target.levels[target.positive] if target.kind == "binary" else None,
        threshold=card.threshold,
        baseline=list(card.baseline),
        scale=scale_of(target, card),
        decimals=None if target.is_categorical else decimals(model.manifest.intervals[target.name]),
        rows=card.rows,
        triage=card.triage,
        accuracy=accuracy_of(card),
        label_warning=label_warning(target, card),
    )


def _limits(predictor: Predictor) -> list[str]:
    rows, cards = predictor.model.manifest.rows, predictor.model.manifest.targets
    return [
        *prediction_warnings(predictor),
        *filter(None, (cards[one.name].reliance(one.wording) for one in predictor.targets)),
        *([predictor.text.caution] if predictor.text else ()),
        *(
            f"{triage.scores(one.wording)} {triage.advice()}"
            for one in predictor.targets
            if (triage := cards[one.name].triage)
        ),
        f"It learnt from {rows:,} rows, and may not hold for other sites, trades or years.",
        "It finds associations, not causes: changing an answer need not change the outcome.",
        INTENDED_USE,
    ]
