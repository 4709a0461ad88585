"""The one predictor behind batch files, Python, the MLflow pyfunc and HTTP."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from toeboard_core.errors import DataError, ModelError
from toeboard_core.headers import match_headers
from toeboard_core.parsing import BadAnswer, Floats, TableParser
from toeboard_core.stored_model import GRAPH_INPUT, GRAPH_OUTPUT, StoredModel, TargetCard
from toeboard_core.variable import Variable

if TYPE_CHECKING:
    import pandas as pd

# Bounds the memory that encoding and the graph's hidden layers take.
_MOST_ROWS_PER_RUN = 4096
# Fewer take less time than starting a thread does.
_FEWEST_ROWS_PER_RUN = 200
_THREADS = min(os.cpu_count() or 1, 8)


class Predictor:
    def __init__(self, model: StoredModel) -> None:
        self.model = model
        self.targets = [model.codebook.variables[name] for name in model.manifest.targets]
        self.parser = TableParser(model.codebook, model.manifest.encoding.features)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            model.graph, options, providers=["CPUExecutionProvider"]
        )

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Checksums show only that the files are as saved, so the model is also tried out."""
        model = StoredModel.open(folder)
        try:
            predictor = cls(model)
            scores = predictor.score(np.full((1, len(model.manifest.encoding.features)), np.nan))
            for target in predictor.targets:
                if np.isfinite(scores[target.name]).sum() != target.width:
                    raise ValueError(f'it gives no prediction for "{target.name}"')
        # ONNX Runtime's errors have no closer base class.
        except Exception as error:
            raise ModelError(
                f"The model in {folder} does not run ({error}). Restore it or train again."
            ) from error
        return predictor

    def run_graph(self, terms: NDArray[np.float32]) -> dict[str, Floats]:
        """Per target, a column per level's probability, or one column of values."""
        (output,) = self._session.run([GRAPH_OUTPUT], {GRAPH_INPUT: terms})
        numbers, start, scores = output.astype(np.float64), 0, {}
        for target in self.targets:
            scores[target.name] = numbers[:, start : start + target.width]
            start += target.width
        return scores

    def score(self, values: Floats) -> dict[str, Floats]:
        """Like `run_graph`, from parsed values with a column per feature of the encoding."""
        encode = self.model.manifest.encoding.apply
        shares = min(len(values) // _FEWEST_ROWS_PER_RUN, _THREADS)
        runs = max(shares, -(-len(values) // _MOST_ROWS_PER_RUN))
        if runs <= 1:
            return self.run_graph(encode(values))
        # Not ONNX Runtime's own threads: they spin between calls, and slow a single row down.
        with ThreadPoolExecutor(_THREADS) as pool:
            parts = list(
                pool.map(lambda v: self.run_graph(encode(v)), np.array_split(values, runs))
            )
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def predict_values(self, values: Floats) -> dict[str, NDArray[Any]]:
        """The prediction columns, by name."""
        scores = self.score(values)
        columns: dict[str, NDArray[Any]] = {}
        for target in self.targets:
            card = self.model.manifest.targets[target.name]
            columns |= _prediction_columns(target, card, scores[target.name])
        return columns

    def predict(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        """A row per input row. One that cannot be scored is empty but for its `problem`."""
        import pandas as pd

        if not isinstance(frame, pd.DataFrame):
            raise DataError("Give a pandas DataFrame; `toeboard.predict` takes a file.")
        if not all(name in frame for name in self.parser.columns):
            frame = frame.rename(columns=str)
            headers = match_headers(list(frame), self.model.codebook)
            frame = frame.rename(columns={header: name for name, header in headers.items()})
        parsed = self.parser.parse_frame(frame)
        problems = np.full(len(frame), "", dtype=object)
        for position, problem in problems_by_row(parsed.bad_answers).items():
            problems[position] = problem
        predictions = pd.DataFrame(self.predict_values(parsed.values), index=frame.index)
        predictions.loc[problems != ""] = None
        return predictions.assign(problem=problems)


def model_warnings(predictor: Predictor) -> list[str]:
    """What anyone who reads this model's predictions must be told."""
    weak = [
        f'The model was not shown to beat the baseline on "{target.wording}". '
        "Do not act on those predictions."
        for target in predictor.targets
        if not predictor.model.manifest.targets[target.name].beats_baseline
    ]
    simulated = "The model learnt from simulated data, so it says nothing about real workers."
    return [simulated, *weak] if predictor.model.codebook.simulated else weak


def describe_problem(bad: BadAnswer) -> str:
    return f'Column "{bad.column}": the answer {bad.error}'


def problems_by_row(bad_answers: Iterable[BadAnswer]) -> dict[int, str]:
    """Why each row cannot be scored, by its position."""
    found: dict[int, list[str]] = {}
    for bad in bad_answers:
        found.setdefault(bad.position, []).append(describe_problem(bad))
    return {position: ". ".join(problems) for position, problems in found.items()}


def label_positions(target: Variable, threshold: float | None, scores: Floats) -> NDArray[np.intp]:
    """The predicted level's position: by the threshold if there is one, else the likeliest."""
    if threshold is None:
        return np.asarray(scores.argmax(axis=1))
    return np.where(scores[:, target.positive] >= threshold, target.positive, 1 - target.positive)


def probability_columns(target: Variable) -> list[str]:
    return [f"{target.name}:{level}" for level in target.levels]


def _prediction_columns(
    target: Variable, card: TargetCard, scores: Floats
) -> dict[str, NDArray[Any]]:
    if card.margins is not None:
        low, high = card.bounds or (-np.inf, np.inf)
        shifts = {"": 0.0, ":low": card.margins[0], ":high": card.margins[1]}
        return {
            target.name + suffix: np.clip(scores[:, 0] + shift, low, high)
            for suffix, shift in shifts.items()
        }
    labels = np.array(target.levels, dtype=object)[label_positions(target, card.threshold, scores)]
    return {target.name: labels} | dict(zip(probability_columns(target), scores.T, strict=True))
