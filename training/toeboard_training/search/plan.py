"""What the search tries next, and when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from toeboard_training.evaluation.cross_validation import CrossValidation, Evaluation, Score
from toeboard_training.evaluation.scoring import Ensembles
from toeboard_training.options import MAX_TRIALS, Options
from toeboard_training.portfolio import (
    DEEP_BOOSTING,
    DEFAULT_FAMILIES,
    MANY_ROWS,
    STRATEGIES_ON_MANY_ROWS,
    VERY_MANY_ROWS,
)
from toeboard_training.search.evidence import ensemble_improved, is_nonlinear
from toeboard_training.search.space import Space
from toeboard_training.strategy import Strategy

# Fixed, so that the same seed gives the same study on any number of cores.
TRIALS_AT_ONCE = 4
# By default the sampler's trials come in rounds, and each round must earn the next.
ROUND, _MOST_ROUNDS = 2, 8
# The first round always runs, so it is kept cheap. SMOTE is slow to load.
_FIRST_ROUND = {"smote": False, "catboost.trees": 150, "histogram.trees": 60}
_WHERE_LINES_FIT = {"constructed": False, "histogram.leaves": 2}
# Every trial's out-of-fold predictions stay in memory: 800 MB at most.
_MOST_NUMBERS_KEPT = 100_000_000


@dataclass(frozen=True, eq=False)
class Trial:
    evaluation: Evaluation
    scores: Sequence[Score]
    """One per target."""
    from_portfolio: bool
    resumed: bool
    conditional: bool = False
    """It joined the portfolio for these data, so it must earn its weight as a searched one does."""


def ensembles_of(validation: CrossValidation, trials: Sequence[Trial]) -> Ensembles:
    evaluations = [trial.evaluation for trial in trials]
    in_prior = [trial.from_portfolio and not trial.conditional for trial in trials]
    return Ensembles(validation, evaluations, in_prior)


class Plan:
    """It depends on the trials' results and never on their times, so a seed repeats it."""

    def __init__(self, validation: CrossValidation, options: Options) -> None:
        data = validation.data
        self._validation, self._options = validation, options
        self.space = Space.for_data(data, options.families)
        portfolio = options.portfolio[: STRATEGIES_ON_MANY_ROWS if len(data) > MANY_ROWS else None]
        if len(data) > VERY_MANY_ROWS and "catboost" in self.space.families:
            portfolio = [strategy for strategy in portfolio if strategy.family != "forest"]
        named = () if tuple(options.families) == DEFAULT_FAMILIES else options.families
        self._stops_early = options.trials is None and options.deadline is None
        # With so many classes, a second model of the other columns is too slow for what it adds.
        self._is_frugal = bool(self._stops_early and data.corpus and data.has_many_classes)
        self.starts = self.space.starts(portfolio, named)[: 2 if self._is_frugal else None]
        self.unconditional = len(self.starts)
        self.most = self._most_trials()

    @property
    def went_deep(self) -> bool:
        return len(self.starts) > self.unconditional

    def _most_trials(self) -> int:
        data = self._validation.data
        most = self._options.trials or MAX_TRIALS
        if self._stops_early:
            most = len(self.starts) + ROUND * _MOST_ROUNDS
        return min(most, max(len(self.starts), _MOST_NUMBERS_KEPT // data.truth.size))

    def next_batch(self, trials: Sequence[Trial]) -> list[Strategy | None]:
        """The strategies to try next, with None for the sampler's choice. Empty at the end."""
        done = len(trials)
        if done == self.unconditional:
            self.starts += self._deep_boosting(trials)
        batch: list[Strategy | None] = [*self.starts[done:][:TRIALS_AT_ONCE]]
        if not batch and not self._has_stalled(trials):
            batch = [None] * (ROUND if self._stops_early else TRIALS_AT_ONCE)
        return batch[: self.most - done]

    def fixed_parameters(self, number: int) -> dict[str, Any]:
        """What the sampler is not free to choose in this trial."""
        if self._is_frugal:
            return {"family": "text"}
        if number >= len(self.starts) + ROUND:
            return {}
        return _FIRST_ROUND | ({} if self.went_deep else _WHERE_LINES_FIT)

    def expected(self, done: int) -> int:
        """How many trials there will be in all, if no more rounds are earned."""
        if not self._stops_early:
            return self.most
        return min(max(done, len(self.starts)) + ROUND, self.most)

    def summary(self, trials: Sequence[Trial], out_of_time: bool) -> str:
        sampled = sum(not trial.from_portfolio for trial in trials)
        why = "it reached its limit"
        if out_of_time:
            why = "its time budget was spent"
        elif len(trials) == self._options.trials:
            why = "that many were asked for"
        elif len(trials) < self.most:
            why = f"the last {ROUND} did not clearly improve on the earlier ones"
        count = f"{len(trials)} trial{'s' * (len(trials) > 1)}"
        return f"The search ended after {count} ({sampled} from the sampler), as {why}."

    def _deep_boosting(self, trials: Sequence[Trial]) -> list[Strategy]:
        data = self._validation.data
        deep = [strategy for strategy in DEEP_BOOSTING if strategy.family in self.space.families]
        evaluations = [trial.evaluation for trial in trials]
        if not deep or data.has_many_classes or not is_nonlinear(self._validation, evaluations):
            return []
        return deep[:1] if len(data) > VERY_MANY_ROWS else deep

    def _has_stalled(self, trials: Sequence[Trial]) -> bool:
        if not self._stops_early or len(trials) < len(self.starts) + ROUND:
            return False
        before, after = (ensembles_of(self._validation, part) for part in (trials[:-ROUND], trials))
        return not ensemble_improved(self._validation, before, after)
