"""From trials to each target's weights and corrected score, on the target's own scale."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.cross_validation import CrossValidation, Evaluation
from toeboard_training.evaluation.ensemble import Candidates, fit_weights
from toeboard_training.evaluation.estimate import Chooser, Estimate, estimate_score
from toeboard_training.preprocessing.link import InverseLink, Transforms


class Ensembles:
    """Every target's candidates."""

    def __init__(
        self,
        validation: CrossValidation,
        trials: Sequence[Evaluation],
        is_portfolio: Sequence[bool],
    ) -> None:
        self._candidates, self._counts = [], []
        for target, span in enumerate(validation.data.spans):
            rows = validation.scored_rows(target)
            deviations = np.stack([trial.deviations[rows, span] for trial in trials])
            truth = validation.data.truth[rows, span] - validation.baselines[rows, span]
            errors = ((deviations - truth) ** 2).sum(axis=2)
            self._candidates.append(Candidates(deviations, truth, errors, np.array(is_portfolio)))
            self._counts.append(validation.scored_weights(target))

    def weights(self) -> Floats:
        """Trials by targets."""
        return np.column_stack(list(map(fit_weights, self._candidates, self._counts)))

    def chooser(self, target: int) -> Chooser:
        return partial(_deviations, self._candidates[target])


def _deviations(candidates: Candidates, counts: Floats) -> Floats:
    weights = fit_weights(candidates, counts)
    used = np.flatnonzero(weights)
    return np.tensordot(weights[used], candidates.deviations[used], axes=1)


class Scorer:
    """`validation` has the targets transformed; `data` has them as they were given."""

    def __init__(
        self, validation: CrossValidation, data: TrainingData, transforms: Transforms, seed: int
    ) -> None:
        self._fitted, self._transforms, self._seed = validation, transforms, seed
        self.validation = (
            CrossValidation(data, validation.folds, seed) if transforms else validation
        )

    def estimate(self, target: int, choose: Chooser) -> Estimate:
        if target in self._transforms:
            choose = partial(self._untransformed, target, choose)
        return estimate_score(self.validation, target, choose, self._seed)

    def plain_skill(self, target: int, deviations: Floats) -> float:
        """Of one trial, with no correction."""
        rows, span = self.validation.scored_rows(target), self.validation.data.spans[target]
        if target in self._transforms:
            own, deviations = deviations[rows, span], deviations.copy()
            counts = self.validation.scored_weights(target)
            deviations[rows, span] = self._untransformed(target, lambda _: own, counts)
        return self.validation.score(target, deviations).skill

    def link(self, target: int, deviations: Floats, counts: Floats) -> InverseLink:
        outcomes = self.validation.data.outcomes[self.validation.scored_rows(target), target]
        predicted = self._fitted.rankings(target, deviations)[:, 0]
        return InverseLink.fit(self._transforms[target], predicted, outcomes, counts)

    def _untransformed(self, target: int, choose: Chooser, counts: Floats) -> Floats:
        """The link is one more choice, so each resample fits its own."""
        deviations = choose(counts)
        link = self.link(target, deviations, counts)
        rows, span = self.validation.scored_rows(target), self.validation.data.spans[target]
        predicted = link.apply(self._fitted.rankings(target, deviations))
        return np.asarray(predicted - self.validation.baselines[rows, span])
