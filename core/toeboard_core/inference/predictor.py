"""The one predictor behind batch files, Python, the MLflow pyfunc and HTTP."""

import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Floats, Mask, Texts
from toeboard_core.codebook import Variable
from toeboard_core.codebook.headers import match_headers
from toeboard_core.codebook.lost_answers import lost_answers
from toeboard_core.codebook.parsing import BadAnswer, Parsed, TableParser
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.errors import DataError, ModelError
from toeboard_core.inference.encoding import MISSING_LEVEL, Encoding
from toeboard_core.inference.stored_model import GRAPH_INPUT, GRAPH_OUTPUT, StoredModel
from toeboard_core.inference.triage import NEEDS_REVIEW, triage_columns
from toeboard_core.listing import shortened
from toeboard_core.runtime import open_session

if TYPE_CHECKING:
    import pandas as pd

# Bounds the memory that encoding and the graph's hidden layers take.
_MOST_ROWS_PER_RUN = 4096
# Fewer take less time than starting a thread does.
_FEWEST_ROWS_PER_RUN = 200
_THREADS = min(os.cpu_count() or 1, 8)
# A row with less than this share of a training row's answers is thin.
_THIN = 0.2
# If this share of training rows had a description, a row without one is thin.
_USUALLY_DESCRIBED = 0.8


class Predictor:
    def __init__(self, model: StoredModel) -> None:
        self.model = model
        self.targets = [model.codebook.variables[name] for name in model.manifest.targets]
        self.text = model.manifest.text
        self.parser = TableParser(
            model.codebook, model.manifest.encoding.features, model.manifest.text_columns
        )
        self._text_features = None
        if self.text:
            from toeboard_core.inference.text_features import TextFeatures

            self._text_features = TextFeatures(model)
        self._usual_answers = _usual_answers(model.manifest.encoding)
        ranges, features = model.manifest.answer_ranges, model.manifest.encoding.features
        limits = [ranges.get(name, (-np.inf, np.inf)) for name in features]
        self._lowest, self._highest = np.reshape(limits, (-1, 2)).T
        self._session = open_session(model.graph)

    def __repr__(self) -> str:
        targets = shortened([f'"{target.name}"' for target in self.targets], 5)
        origin = " (SIMULATED data)" * self.model.codebook.simulated
        return f"<Predictor{origin}: {self.model.codebook.name}, for {targets}>"

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Checksums show only that the files are as saved, so the model is also tried out."""
        model = StoredModel.open(folder)
        try:
            predictor = cls(model)
            blank = predictor.parser.parse_rows([dict.fromkeys(predictor.parser.columns)])
            scores = predictor.score(np.full_like(blank.values, np.nan), blank.texts)
            for target in predictor.targets:
                if np.isfinite(scores[target.name]).sum() != target.width:
                    raise ValueError(f'it gives no prediction for "{target.name}"')
                if not (target.is_categorical or target.name in model.manifest.intervals):
                    raise ValueError(f'it has no interval for "{target.name}"')
        # ONNX Runtime's errors have no closer base class.
        except Exception as error:
            raise ModelError(
                f"The model in {folder} does not run ({error}). Restore it or train again."
            ) from error
        return predictor

    def _run_graph(self, terms: NDArray[np.float32]) -> dict[str, Floats]:
        (output,) = self._session.run([GRAPH_OUTPUT], {GRAPH_INPUT: terms})
        numbers, start, scores = output.astype(np.float64), 0, {}
        for target in self.targets:
            scores[target.name] = numbers[:, start : start + target.width]
            start += target.width
        return scores

    def score(
        self, values: Floats, texts: Texts | None = None, embedded: Texts | None = None
    ) -> dict[str, Floats]:
        """Per target, a column per level's probability, or one column of values.

        `values` has a column per feature of the encoding, and `texts` one per text feature. An
        encoder reads `embedded` in their place, if that is given.
        """

        def run(rows: slice) -> dict[str, Floats]:
            terms = self.model.manifest.encoding.apply(values[rows])
            if self._text_features:
                assert texts is not None
                for_encoder = texts if embedded is None else embedded
                terms = self._text_features.appended(terms, texts[rows], for_encoder[rows])
            return self._run_graph(terms)

        shares = min(len(values) // _FEWEST_ROWS_PER_RUN, _THREADS)
        runs = max(shares, -(-len(values) // _MOST_ROWS_PER_RUN))
        if runs <= 1:
            return run(slice(None))
        blocks = np.array_split(np.arange(len(values)), runs)
        with ThreadPoolExecutor(_THREADS) as pool:
            parts = list(pool.map(run, (slice(rows[0], rows[-1] + 1) for rows in blocks)))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def predict_values(self, values: Floats, texts: Texts | None = None) -> dict[str, NDArray[Any]]:
        """The prediction columns, by name."""
        scores = self.score(values, texts)
        doubtful = np.zeros(len(values), dtype=bool)
        if self.text:
            doubtful[list(self.cautions(values, texts))] = True
        columns: dict[str, NDArray[Any]] = {}
        for target in self.targets:
            if target.is_categorical:
                columns |= self._class_columns(target, scores[target.name], doubtful)
            else:
                columns |= self._number_columns(target.name, scores[target.name][:, 0], values)
        return columns

    def cautions(
        self,
        values: Floats,
        texts: Texts | None = None,
        answers: Floats | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> dict[int, str]:
        """By position, why a row's prediction should not be acted on.

        The reasons count `Parsed.answers`, and call columns by their `headers`, if these are given.
        """
        known = values.shape[1] - np.isnan(values).sum(axis=1)
        thin = np.flatnonzero(known < _THIN * self._usual_answers).tolist()
        found = {row: [self._too_few(row, answers, texts)] for row in thin}
        if self._text_features and self.text and texts is not None:
            # A description can make up for missing answers, and is missed if it is usually there.
            is_described = self._text_features.has_known_word(texts)
            found = {row: why for row, why in found.items() if not is_described[row]}
            if self.text.described_share >= _USUALLY_DESCRIBED or not values.shape[1]:
                for row in np.flatnonzero(~is_described).tolist():
                    found.setdefault(row, []).append("It has no word that the model knows")
        is_far = (values < self._lowest) | (values > self._highest)
        for row, place in zip(*is_far.nonzero(), strict=True):
            name = self.model.manifest.encoding.features[place]
            header = headers.get(name, name) if headers else name
            found.setdefault(int(row), []).append(
                f'Column "{header}": the answer is far outside those that the model learnt from; '
                "correct it, or leave it empty if it means no answer"
            )
        return {
            row: ". ".join([*why, "Do not act on this prediction"]) for row, why in found.items()
        }

    def _too_few(self, row: int, answers: Floats | None, texts: Texts | None) -> str:
        """In questions, not features: tick boxes make several, and a scale's items make one."""
        if answers is None or texts is None:
            return "It has too few answers to go on"
        given = np.isfinite(answers[row]).sum() + (texts[row] != "").sum()
        return f"It has {given} of {len(self.parser.columns)} answers, too few to go on"

    def predict(
        self, frame: "pd.DataFrame", headers: Mapping[str, str] | None = None
    ) -> "pd.DataFrame":
        """A row per input row. One that cannot be scored is empty but for its `problem`.

        A row with few answers, or one far outside the training data, has predictions as well.
        A `problem` calls a column as the frame does, or by its entry in `headers`.
        """
        import pandas as pd

        if not isinstance(frame, pd.DataFrame):
            raise DataError("Give a pandas DataFrame; `toeboard.predict` takes a file.")
        if not all(name in frame for name in self.parser.columns):
            frame = frame.rename(columns=str)
            matched = match_headers(list(frame), self.model.codebook)
            frame = frame.rename(columns={header: name for name, header in matched.items()})
            headers = headers or matched
        return self.predict_parsed(frame, self.parser.parse_frame(frame), headers)

    def predict_parsed(
        self, frame: "pd.DataFrame", parsed: Parsed, headers: Mapping[str, str] | None
    ) -> "pd.DataFrame":
        """`predict`, for a caller that needs what `parser` made of the frame too."""
        import pandas as pd

        unscored = problems_by_row([*parsed.bad_answers, *self.lost_answers(frame)], headers)
        cautions = self.cautions(parsed.values, parsed.texts, parsed.answers, headers)
        problems = np.full(len(frame), "", dtype=object)
        for position, problem in (cautions | unscored).items():
            problems[position] = problem
        columns = self.predict_values(parsed.values, parsed.texts)
        predictions = pd.DataFrame(columns, index=frame.index)
        if unscored:
            predictions = predictions.astype(
                dict.fromkeys(predictions.select_dtypes(bool), "boolean")
            )
            predictions.iloc[list(unscored)] = None
            # A filter on this column must not let an unscored row through.
            cards = self.model.manifest.targets.items()
            flags = [f"{name}{NEEDS_REVIEW}" for name, card in cards if card.triage]
            predictions = predictions.fillna(dict.fromkeys(flags, True))
        return predictions.assign(problem=problems)

    def lost_answers(self, frame: "pd.DataFrame") -> Iterator[BadAnswer]:
        for name in self.parser.columns:
            if found := lost_answers(self.model.codebook.columns[name], frame[name]):
                rows, error = found
                yield from (BadAnswer(at, name, None, error) for at in rows.nonzero()[0].tolist())

    def _class_columns(
        self, target: Variable, scores: Floats, doubtful: Mask
    ) -> dict[str, NDArray[Any]]:
        card = self.model.manifest.targets[target.name]
        levels = np.array(target.levels, dtype=object)
        if self.model.codebook.columns[target.sources[0]].boolean:
            levels = np.array([answer_key(level) == "true" for level in target.levels])
        named = label_positions(target, card.threshold, scores)
        columns = {target.name: levels[named]}
        if card.triage:
            columns |= triage_columns(target.name, card.triage, levels, scores, named, doubtful)
        return columns | dict(zip(probability_columns(target), scores.T, strict=True))

    def _number_columns(self, name: str, predicted: Floats, values: Floats) -> dict[str, Floats]:
        below, above = self.model.manifest.intervals[name].margins(predicted, values)
        low, high = self.model.manifest.targets[name].bounds or (-np.inf, np.inf)
        columns = {"": predicted, ":low": predicted + below, ":high": predicted + above}
        return {name + suffix: np.clip(column, low, high) for suffix, column in columns.items()}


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


def describe_problem(bad: BadAnswer, headers: Mapping[str, str] | None = None) -> str:
    header = headers.get(bad.column, bad.column) if headers else bad.column
    return f'Column "{header}": the answer {bad.error}'


def problems_by_row(
    bad_answers: Iterable[BadAnswer], headers: Mapping[str, str] | None = None
) -> dict[int, str]:
    """Why each row cannot be scored, by its position."""
    found: dict[int, list[str]] = {}
    for bad in bad_answers:
        found.setdefault(bad.position, []).append(describe_problem(bad, headers))
    return {position: ". ".join(problems) for position, problems in found.items()}


def label_positions(target: Variable, threshold: float | None, scores: Floats) -> NDArray[np.intp]:
    """The predicted level's position: by the threshold if there is one, else the likeliest."""
    if threshold is None:
        return np.asarray(scores.argmax(axis=1))
    return np.where(scores[:, target.positive] >= threshold, target.positive, 1 - target.positive)


def probability_columns(target: Variable) -> list[str]:
    return [f"{target.name}:{level}" for level in target.levels]


def _usual_answers(encoding: Encoding) -> float:
    """How many features a training row answered, leaving out those that never varied."""
    varied = {term.feature for term in encoding.terms if term.high > term.low}
    return len(varied) - sum(term.mean for term in encoding.terms if term.level == MISSING_LEVEL)
