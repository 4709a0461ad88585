"""Everything that is learnt from a set of training rows before any model is fitted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Floats
from toeboard_core.inference.encoding import Encoding
from toeboard_training.families import FAMILIES
from toeboard_training.preprocessing.resampling import oversample
from toeboard_training.preprocessing.selection import Selector, associated_features
from toeboard_training.preprocessing.terms import fit_encoding
from toeboard_training.preprocessing.view import View, fit_view
from toeboard_training.problem import Problem
from toeboard_training.ridge import Inputs, fit_ridge
from toeboard_training.strategy import Strategy

T = TypeVar("T")


@dataclass(frozen=True)
class Preparation:
    """What the selection and one-hot switches mean, where a study differs from the search."""

    selector: Selector = associated_features
    one_hot_ordinals: bool = False


@dataclass(frozen=True, eq=False)
class TargetRows:
    terms: Inputs
    deviations: Floats
    """The truth less the baseline, for one target or all."""
    outcomes: Floats | None = None
    weights: Floats | None = None


class TrainingSet:
    """Sees its training rows only, and does each piece of preparation once."""

    def __init__(self, problem: Problem, seed: int, preparation: Preparation | None = None) -> None:
        self.problem = problem
        self.seed = seed
        self.preparation = preparation or Preparation()
        self._results: dict[object, Any] = {}

    def _once(self, key: object, compute: Callable[[], T]) -> T:
        if key not in self._results:
            self._results[key] = compute()
        result: T = self._results[key]
        return result

    @property
    def encoding(self) -> Encoding:
        ordinals = self.preparation.one_hot_ordinals
        return self._once("encoding", lambda: fit_encoding(self.problem, ordinals))

    @property
    def terms(self) -> Inputs:
        def encode() -> Inputs:
            # In blocks, as encoding takes several times the memory of its result.
            blocks = np.array_split(self.problem.answers, len(self.problem) // 4096 + 1)
            return np.vstack([self.encoding.apply(block) for block in blocks])

        return self._once("terms", encode)

    def kept_features(self, selection: bool) -> NDArray[np.bool_]:
        if selection:
            kept = self._once("kept", lambda: self.preparation.selector(self.problem, self.seed))
            if kept.any():
                return kept
        return np.ones(len(self.problem.features), dtype=bool)

    def view(self, strategy: Strategy) -> View:
        switches = {
            "one_hot": strategy.one_hot,
            "scaling": strategy.scaling or FAMILIES[strategy.family].is_tree,
        }
        kept = self.kept_features(strategy.selection)
        return self._once(
            ("view", kept.tobytes(), *switches.values()),
            lambda: fit_view(self.encoding, self.terms, kept, **switches),
        )

    def rows_for(self, target: int, smote: bool) -> TargetRows:
        """The rows that answer one target."""
        problem, span = self.problem, self.problem.spans[target]
        if smote and problem.targets[target].is_categorical:
            return self._once(("smote", target), lambda: self._oversampled(target))
        answered = ~np.isnan(problem.outcomes[:, target])
        rows = slice(None) if answered.all() else answered
        deviations = problem.truth[rows, span] - problem.baseline[span]
        return TargetRows(self.terms[rows], deviations, problem.outcomes[rows, target])

    def pooled_rows(self) -> TargetRows:
        """All rows and targets. A ridge regression on the other rows fills an unanswered one."""
        return self._once("pooled", lambda: TargetRows(self.terms, self._filled_deviations()))

    def _filled_deviations(self) -> Floats:
        deviations = self.problem.truth - self.problem.baseline
        for span in self.problem.spans:
            absent = np.isnan(deviations[:, span.start])
            if absent.all():
                deviations[:, span] = 0
            elif absent.any():
                inputs = self.view(Strategy("linear")).apply(self.terms)
                ridge = fit_ridge(inputs[~absent], deviations[~absent, span])
                deviations[absent, span] = inputs[absent] @ ridge.coefficients + ridge.intercept
        return deviations

    def _oversampled(self, target: int) -> TargetRows:
        answers, outcomes, weights = oversample(self.problem, target, self.seed)
        truth = outcomes[:, None] == np.arange(self.problem.targets[target].width)
        deviations = truth - self.problem.baseline[self.problem.spans[target]]
        return TargetRows(self.encoding.apply(answers), deviations, outcomes, weights)
