"""The training path as scikit-learn estimators. They write nothing to disk."""

import os
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from toeboard_core.arrays import Floats, Mask, Texts
from toeboard_core.codebook import Codebook, Column, Variable, load_codebook
from toeboard_core.codebook.headers import match_headers
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.errors import DataError, ToeboardError
from toeboard_core.inference.predictor import (
    Predictor,
    describe_problem,
    label_positions,
    model_warnings,
    probability_columns,
)
from toeboard_training.data import MAX_TEXT_CLASSES, TrainingData, check_learnable
from toeboard_training.fitting import fit_model
from toeboard_training.frames import feature_frame, gate_frames, target_frame
from toeboard_training.new_answers import with_new_answers
from toeboard_training.options import PRECISION, Options
from toeboard_training.portfolio import DEFAULT_FAMILIES
from toeboard_training.text.hub import EncoderFiles
from toeboard_validation.dataset import Dataset
from toeboard_validation.drafting.doubts import quoted
from toeboard_validation.loading import MAX_BAD_SHARE

_SCORE_COLUMNS = ["metric", "estimate", "low", "high", "skill", "beats_baseline"]


class _ToeboardEstimator(BaseEstimator, ABC):  # type: ignore[misc]
    def __init__(
        self,
        codebook: Codebook | str | os.PathLike[str] | None = None,
        *,
        trials: int | None = None,
        budget: float | None = None,
        families: str | Sequence[str] = DEFAULT_FAMILIES,
        nested: bool = False,
        max_bad_share: float = MAX_BAD_SHARE,
        scheduler: str | None = None,
        encoder: str | os.PathLike[str] | None = None,
        precision: float = PRECISION,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.codebook = codebook
        self.trials = trials
        self.budget = budget
        self.families = families
        self.nested = nested
        self.max_bad_share = max_bad_share
        self.scheduler = scheduler
        self.encoder = encoder
        self.precision = precision
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Gates the data, searches and refits. Rows of one group stay on one side of every fold.

        `sample_weight` holds sampling weights, for the fit and the scores. Only their ratios count.
        """
        options, codebook = self._options(), self.codebook
        if isinstance(codebook, str | os.PathLike):
            codebook = load_codebook(Path(codebook))
        features = feature_frame(X, codebook)
        validate_data(self, X, y, skip_check_array=True)
        targets = target_frame(y, taken=[*features, *(codebook.columns if codebook else ())])
        dataset = gate_frames(
            features, targets, groups, sample_weight, codebook, self._retype, self.max_bad_share
        )
        headers = match_headers(list(targets), dataset.codebook)
        variables = sorted(
            dataset.codebook.targets, key=lambda t: list(targets).index(headers[t.sources[0]])
        )
        for variable in variables:
            self._check_target(variable)
        try:
            rare_classes = check_learnable(TrainingData.from_dataset(dataset))
        except DataError as error:
            # The gate's notes may say why nothing is left to learn from.
            raise DataError("\n".join([str(error), *dataset.notes])) from None
        fitted = fit_model(dataset, options)

        assert dataset.cells
        accepted = dataset.cells.accepted
        self.model_, self.codebook_ = fitted.model, dataset.codebook
        self._predictor, self._targets = Predictor(fitted.model), variables
        self._columns, self._is_drafted = list(features), codebook is None
        self._had_nan = set(features.columns[features.isna().any()])
        weight = dataset.codebook.column_with_role("weight") or ""
        self._weight_column = match_headers(self._columns, dataset.codebook).get(weight)
        cards = fitted.model.manifest.targets
        self.scores_ = pd.DataFrame(
            [cards[t.name].model_dump() for t in variables],
            index=pd.Index([t.name for t in variables], name="target"),
            columns=_SCORE_COLUMNS,
        )
        reliances = filter(None, (card.reliance(name) for name, card in cards.items()))
        self.notes_ = [*dataset.notes, *rare_classes, *reliances, *model_warnings(self._predictor)]
        if text := fitted.model.manifest.text:
            self.notes_.append(text.caution)
        if any(card.effective_rows for card in cards.values()):
            self.notes_.append(fitted.model.manifest.validation)
        self.oof_status_ = pd.DataFrame(
            {t.name: _status(dataset, t, fitted.held_out[t.name], accepted) for t in variables},
            index=features.index,
        )
        given = [targets[headers[t.sources[0]]] for t in variables]
        self._set_outputs(
            [_on_all_rows(fitted.held_out[t.name], accepted) for t in variables],
            [_on_all_rows(dataset.values[t.name].to_numpy(), accepted) for t in variables],
            given,
        )
        _warn_of_unused(dataset, self._columns, self._is_drafted)
        for name, answers in zip(self.oof_status_, given, strict=True):
            is_written = answers.notna() & (answers.astype(str).str.strip() != "")
            if coded := (is_written.to_numpy() & (self.oof_status_[name] == "no target")).sum():
                message = f'Values of "{name}" that are read as no answer: {coded:,}.'
                warnings.warn(f"{message} See oof_status_ and codebook_.", stacklevel=2)
        return self

    @abstractmethod
    def _retype(self, drafted: Column, answers: pd.Series) -> dict[str, Any]:
        """The keys to change where the draft took a target for the other kind."""

    @abstractmethod
    def _check_target(self, target: Variable) -> None:
        """Refuses a target that the codebook declares to be of the other kind."""

    @abstractmethod
    def _set_outputs(
        self, out_of_fold: list[Floats], parsed: list[Floats], given: list[pd.Series]
    ) -> None:
        """Each list has an item per target, with a row per row of `X`."""

    def _options(self) -> Options:
        if self.budget is not None and self.nested:
            raise ToeboardError(
                "Nested cross-validation cannot keep to a budget. Set trials instead."
            )
        seed = self.random_state
        return Options(
            seed=int(
                seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
            ),
            trials=self.trials,
            deadline=None if self.budget is None else time.monotonic() + self.budget,
            families=(self.families,) if isinstance(self.families, str) else tuple(self.families),
            nested=self.nested,
            scheduler=self.scheduler,
            encoder=None if self.encoder is None else EncoderFiles.fetch(self.encoder),
            precision=self.precision,
        )

    def _parse(self, X: Any) -> tuple[Floats, Texts]:
        """A served model skips a row that it cannot read, but scikit-learn needs all or none."""
        check_is_fitted(self)
        weight = self._weight_column
        if (
            weight
            and isinstance(X, pd.DataFrame)
            and X.shape[1] == len(self._columns) - 1
            and weight not in X
        ):
            # Nothing reads it, but scikit-learn expects the columns that `fit` had.
            X = X.copy(deep=False)
            X.insert(self._columns.index(weight), weight, np.nan)
        frame = feature_frame(X, None)
        validate_data(self, X, reset=False, skip_check_array=True)
        frame = frame.set_axis(self._columns, axis=1)
        # The gate reads a named index as columns.
        if named := [name for name in frame.index.names if name and name not in frame]:
            frame = frame.reset_index(named).rename(columns=str)
        headers = match_headers(list(frame), self.codebook_)
        frame = frame.rename(columns={header: name for name, header in headers.items()})
        parsed = self._predictor.parser.parse_frame(frame)
        # Where training had NaN beside "None", a fold may well have only the NaN.
        lost = self._predictor.lost_answers(frame)
        lost = (one for one in lost if headers[one.column] not in self._had_nan)
        unlisted = parsed.bad_answers
        if unlisted and self._is_drafted:
            parsed = with_new_answers(self._predictor, parsed, self.max_bad_share)
        if bad := [*parsed.bad_answers, *lost]:
            raise DataError(
                f"Answers that cannot be read: {len(bad):,}. At position {bad[0].position}: "
                f"{describe_problem(bad[0])}."
            )
        if unlisted:
            columns = quoted(list(dict.fromkeys(one.column for one in unlisted)))
            message = f"Answers that no training row gave: {len(unlisted):,}, in {columns}."
            warnings.warn(f"{message} Any that cannot be read count as blank.", stacklevel=3)
        if cautions := self._predictor.cautions(parsed.values, parsed.texts):
            row = min(cautions)
            warnings.warn(
                f"Rows unlike the training data: {len(cautions):,}. "
                f"At position {row}: {cautions[row]}.",
                stacklevel=3,
            )
        return parsed.values, parsed.texts

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.multi_output = True
        tags.non_deterministic = self.budget is not None
        return tags

    def __getstate__(self) -> dict[str, Any]:
        # An ONNX Runtime session cannot be pickled.
        return {key: value for key, value in super().__getstate__().items() if key != "_predictor"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "model_" in state:
            self._predictor = Predictor(self.model_)


class ToeboardClassifier(ClassifierMixin, _ToeboardEstimator):  # type: ignore[misc]
    """`toeboard.train` for one or several categorical targets, without the registry.

    Args:
        codebook: A `Codebook` or the path of one. By default it is drafted from the data.
        trials: How many strategies the search tries. By default set by the size of the data.
        budget: Seconds for the whole of `fit`.
        families: The model families to search.
        nested: Estimate the score by nested cross-validation instead of by bootstrap.
        max_bad_share: The share of rows that the gate may set aside before it refuses the data.
        scheduler: The address of a Dask scheduler.
        encoder: A sentence encoder for descriptions: a folder, or a name on Hugging Face.
        precision: With descriptions, the share that must be right of what needs no review.
        random_state: The `seed` of `toeboard.train`.

    Attributes:
        scores_: Per target, the AUC corrected for model selection, with its 95% interval.
        classes_: The labels in `y`, sorted. With several targets, a list of such arrays.
        oof_proba_: Out-of-fold probabilities, shaped like `predict_proba(X)`. NaN if not scored.
        oof_status_: For each row and target, "scored" or why it was not.
        notes_: What was assumed, set aside or found too weak to trust.
        codebook_: The codebook that was used.
        model_: The manifest, the codebook and the ONNX graph.
    """

    def predict_proba(self, X: Any) -> Floats | list[Floats]:
        """A column per class in `classes_`. With several targets, a list of such arrays."""
        parsed = self._parse(X)
        scores = self._predictor.score(*parsed)
        return self._by_class([scores[target.name] for target in self._targets])

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class or, of two, the one that is likelier than its training share."""
        parsed = self._parse(X)
        scores, columns = self._predictor.score(*parsed), []
        for target, labels in zip(self._targets, self._labels, strict=True):
            threshold = self.model_.manifest.targets[target.name].threshold
            seen = np.isin(np.arange(target.width), labels.index)
            positions = label_positions(target, threshold, scores[target.name] * seen)
            columns.append(labels.loc[positions].to_numpy())
        if len({column.dtype for column in columns}) > 1:
            columns = [column.astype(object) for column in columns]
        return columns[0] if len(columns) == 1 else np.column_stack(columns)

    def triage(self, X: Any) -> pd.DataFrame:
        """With descriptions: the likeliest classes, the confidence and whether to review a row."""
        parsed = self._parse(X)
        columns = self._predictor.predict_values(*parsed)
        levels = [name for target in self._targets for name in probability_columns(target)]
        return pd.DataFrame(columns, index=feature_frame(X, None).index).drop(columns=levels)

    def _retype(self, drafted: Column, answers: pd.Series) -> dict[str, Any]:
        if drafted.type != "numeric":
            return {}
        numbers = pd.to_numeric(answers, errors="coerce").dropna().unique().tolist()
        levels = sorted(set(numbers) - set(drafted.missing))
        if len(levels) > MAX_TEXT_CLASSES or any(level % 1 for level in levels):
            raise DataError(f'"{answers.name}" is continuous. Use ToeboardRegressor.')
        if len(levels) < 2:
            return {}  # The gate says why.
        return {
            "type": "binary" if len(levels) == 2 else "nominal",
            "levels": levels,
            "range": None,
        }

    def _check_target(self, target: Variable) -> None:
        if not target.is_categorical:
            raise DataError(f'"{target.name}" is numeric in the codebook. Use ToeboardRegressor.')

    def _set_outputs(
        self, out_of_fold: list[Floats], parsed: list[Floats], given: list[pd.Series]
    ) -> None:
        self._labels = [
            _class_labels(self.codebook_, *each)
            for each in zip(self._targets, parsed, given, strict=True)
        ]
        classes = [labels.to_numpy() for labels in self._labels]
        self.classes_ = classes[0] if len(classes) == 1 else classes
        self.oof_proba_ = self._by_class(out_of_fold)

    def _by_class(self, by_level: list[Floats]) -> Floats | list[Floats]:
        """A level that no training row has is no class, so the others share its probability."""
        picked = [p[:, labels.index] for p, labels in zip(by_level, self._labels, strict=True)]
        scaled = [each / each.sum(axis=1, keepdims=True) for each in picked]
        return scaled[0] if len(scaled) == 1 else scaled


class ToeboardRegressor(RegressorMixin, _ToeboardEstimator):  # type: ignore[misc]
    """`toeboard.train` for one or several numeric targets, without the registry.

    It has the parameters and attributes of `ToeboardClassifier`, but `scores_` holds R2, and
    `oof_prediction_`, shaped like `predict(X)`, stands for `oof_proba_` and `classes_`.
    """

    def predict(self, X: Any) -> Floats:
        """The expected value. With several targets, a column for each."""
        parsed = self._parse(X)
        predicted = self._predictor.predict_values(*parsed)
        return _side_by_side([predicted[target.name] for target in self._targets])

    def _retype(self, drafted: Column, answers: pd.Series) -> dict[str, Any]:
        if any(isinstance(answer_key(level), str) for level in drafted.levels):
            raise DataError(f'"{answers.name}" holds words. Use ToeboardClassifier.')
        return {"type": "numeric", "levels": (), "labels": (), "positive": None, "open": False}

    def _check_target(self, target: Variable) -> None:
        if target.is_categorical:
            raise DataError(
                f'"{target.name}" is {target.kind} in the codebook. Use ToeboardClassifier, or '
                'declare it type = "numeric".'
            )

    def _set_outputs(
        self, out_of_fold: list[Floats], parsed: list[Floats], given: list[pd.Series]
    ) -> None:
        self.oof_prediction_ = _side_by_side([each[:, 0] for each in out_of_fold])


def _side_by_side(columns: list[Floats]) -> Floats:
    return columns[0] if len(columns) == 1 else np.column_stack(columns)


def _on_all_rows(values: Floats, accepted: Mask) -> Floats:
    """From a row per accepted row to a row per row of `X`."""
    spread = np.full((len(accepted), *values.shape[1:]), np.nan)
    spread[accepted] = values
    return spread


def _status(dataset: Dataset, target: Variable, held_out: Floats, accepted: Mask) -> NDArray[Any]:
    status = np.full(len(accepted), "set aside", dtype=object)
    reasons = [dataset.values[target.name].isna(), np.isnan(held_out[:, 0])]
    status[accepted] = np.select(reasons, ["no target", "not tested"], "scored")
    return status


def _class_labels(
    codebook: Codebook, target: Variable, parsed: Floats, given: pd.Series
) -> pd.Series:
    """Sorted, by the level's position: its commonest spelling in `y`, in the type that `y` has."""
    answered = ~np.isnan(parsed)
    positions, spellings = parsed[answered].astype(np.intp), np.asarray(given[answered])
    column = codebook.columns[target.sources[0]]
    if column.cut is not None or column.type == "multi" or column.blank is not None or column.open:
        # These levels are derived, and not written in `y`.
        spellings = np.array(target.levels, dtype=object)[positions]
    counts = pd.DataFrame({"position": positions, "label": spellings}).value_counts()
    commonest = counts.reset_index().drop_duplicates("position").set_index("position")["label"]
    return commonest.sort_values(key=lambda s: s.astype(str) if s.map(type).nunique() > 1 else s)


def _warn_of_unused(dataset: Dataset, columns: list[str], is_drafted: bool) -> None:
    report, codebook = dataset.report, dataset.codebook
    if report.quarantined:
        lines = "\n".join(report.problem_lines(most=3))
        warnings.warn(f"{report.counts}; see oof_status_.\n{lines}", stacklevel=3)
    if is_drafted:
        headers = match_headers(columns, codebook)
        unused = [h for name, h in headers.items() if codebook.columns[name].role == "ignore"]
        if unused:
            warnings.warn(f"Not used as features: {quoted(unused)}. See notes_.", stacklevel=3)
