"""The shapes of requests and replies."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from toeboard_core.codebook.variable import Level
from toeboard_core.inference.explanation import Influence, TextInfluence
from toeboard_core.inference.triage import Triage

Row = dict[str, Any]
Prediction = dict[str, Level | bool | None]


class Verdict(BaseModel):
    """A target's score on rows the model had not seen, with its interval."""

    metric: Literal["auc", "r2"]
    estimate: float
    low: float
    high: float
    beats_baseline: bool = Field(description="When false, do not act on its predictions.")


class ModelSummary(BaseModel):
    model: str
    version: int
    simulated: bool = Field(description="When true, the model learnt from simulated data.")
    targets: dict[str, Verdict]


class Predictions(ModelSummary):
    predictions: list[Prediction] = Field(description="One per row, in order.")
    explanations: list[dict[str, list[TextInfluence | Influence]]] | None = Field(
        default=None, description="On request: per row and target, the answers that moved it most."
    )


class Table(BaseModel):
    headings: list[str]
    rows: list[list[str]]


class FilePredictions(ModelSummary):
    rows: list[int] = Field(description="Each prediction's row, as a spreadsheet numbers it.")
    ids: list[str] | None = Field(description="The id column, if the file has one.")
    notes: list[str] = Field(description="Which sheet was read, and rows such as totals left out.")
    predictions: list[Prediction] = Field(
        description="A row that cannot be scored has nulls, and the reason in `problem`."
    )
    readable: Table | None = Field(
        default=None, description="On request: the predictions for people. Its wording may change."
    )


class RefusedModel(BaseModel):
    model: str
    version: int


class ModelList(BaseModel):
    models: list[ModelSummary]
    refused: list[RefusedModel] = Field(description="Champions that are damaged and not served.")


class Question(BaseModel):
    column: str
    wording: str
    type: str
    levels: list[Level]
    labels: list[str]
    open: bool = Field(description="Whether answers outside the levels are accepted.")
    range: tuple[float, float] | None


class Outcome(BaseModel):
    target: str
    wording: str
    type: str
    levels: list[Level]
    labels: list[str]
    columns: list[str] = Field(description="The keys of the levels' probabilities.")
    positive: Level | None
    threshold: float | None = Field(description="The probability from which the label is positive.")
    baseline: list[float] = Field(description="The training data's class shares, or its mean.")
    scale: str | None = Field(description="Numeric: the values that it can take, in words.")
    decimals: int | None = Field(description="Numeric: how many are worth showing.")
    rows: int
    triage: Triage | None = Field(description="If the model reads descriptions.")
    accuracy: str | None = Field(description="Classes: the accuracy beside guessing, in words.")
    label_warning: str | None = Field(description="If the label is not shown to beat guessing.")


class Card(ModelSummary):
    rows: int
    validation: str
    limits: list[str]
    outcomes: list[Outcome]
    questions: list[Question]


class Problem(BaseModel):
    row: int = Field(description="Counted from 1.")
    index: int = Field(description="The same row's place in `rows`, from 0.")
    column: str
    message: str


class Error(BaseModel):
    error: str
    problems: list[Problem]


class WrongFile(Error):
    fits: list[str] = Field(description="The served models that have every column they need in it.")


class Refusal(Exception):
    """A request that will not be answered. Its message goes to the caller, never to a log."""

    def __init__(
        self,
        status: int,
        message: str,
        problems: Sequence[Problem] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.error: Error = Error(error=message, problems=list(problems))
        self.headers = headers
