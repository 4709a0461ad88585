"""The one training path: folds, search, ensemble, estimate, refit and export."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from toeboard_core.errors import DataError
from toeboard_core.parsing import Floats
from toeboard_core.predictor import Predictor
from toeboard_core.stored_model import Manifest, StoredModel
from toeboard_training.cards import target_card
from toeboard_training.checkpoint import Checkpoint
from toeboard_training.cross_validation import CrossValidation
from toeboard_training.ensemble import Candidates, fit_weights
from toeboard_training.estimate import Estimate, estimate_score, verdicts
from toeboard_training.export import WeightedMember, check_export, export_graph
from toeboard_training.folds import make_folds, sample_rows
from toeboard_training.intervals import fit_intervals
from toeboard_training.member import fit_member
from toeboard_training.options import Options, Progress, silent
from toeboard_training.problem import Problem, check_learnable
from toeboard_training.search import Trial, search
from toeboard_training.training_set import TrainingSet
from toeboard_training.workers import Workers, open_workers
from toeboard_validation.table import Table

MAX_FITTED_ROWS, MAX_SEARCHED_ROWS = 300_000, 30_000


@dataclass(frozen=True, eq=False)
class Fitted:
    model: StoredModel
    held_out: dict[str, Floats]
    """Per target, each table row's prediction from fits and choices made without it, or NaN."""
    trials: Sequence[Trial]
    weights: Floats
    """Trials by targets."""
    checkpoint: Checkpoint | None


def fit_model(table: Table, options: Options | None = None, progress: Progress = silent) -> Fitted:
    options = options or Options()
    everything = Problem.from_table(table)
    check_learnable(everything)
    fitted_rows = sample_rows(everything, MAX_FITTED_ROWS, options.seed)
    problem = everything.take(fitted_rows)
    searched_rows = sample_rows(problem, MAX_SEARCHED_ROWS, options.seed)
    validation = _cross_validation(problem.take(searched_rows), options.seed)
    root = options.checkpoints
    checkpoint = Checkpoint.under(root, validation, options.seed) if root else None

    with open_workers(options.scheduler) as workers:
        finishing = partial(_seconds_to_finish, validation, len(problem), workers)
        trials = search(
            validation,
            options,
            workers,
            checkpoint,
            finishing,
            lambda s: progress("Searching", 0.85 * s),
        )
        progress("Estimating the error", 0.85)
        candidates = _candidates(validation, trials)
        weights = _weights(candidates)
        if options.nested:
            estimates = _nested_estimates(validation, replace(options, trials=len(trials)), workers)
        else:
            estimates = [
                estimate_score(validation, target, partial(_ensemble, each), options.seed)
                for target, each in enumerate(candidates)
            ]
        progress("Fitting the final model", 0.9)
        training = TrainingSet(problem, options.seed)
        members = _refit(training, trials, weights, workers)

    cards, held_out, numeric = {}, {}, {}
    strategies = [trial.evaluation.strategy for trial in trials]
    for target, (estimate, beats) in enumerate(zip(estimates, verdicts(estimates), strict=True)):
        variable, rows = problem.targets[target], validation.scored_rows(target)
        predicted = validation.predictions(target, rows, estimate.deviations)
        errors = validation.problem.truth[rows, problem.spans[target]] - predicted
        shares = list(zip(strategies, weights[:, target].tolist(), strict=True))
        cards[variable.name] = target_card(problem, target, estimate, beats, errors, shares)
        held_out[variable.name] = np.full((len(table), variable.width), np.nan)
        held_out[variable.name][fitted_rows[searched_rows[rows]]] = predicted
        if not variable.is_categorical:
            numeric[variable.name] = predicted[:, 0], errors[:, 0]
    manifest = Manifest(
        rows=len(problem),
        seed=options.seed,
        validation=_describe(validation, len(problem), options.nested),
        targets=cards,
        encoding=training.encoding,
    )
    graph = export_graph(problem, members, len(training.encoding.terms))
    predictor = Predictor(StoredModel(manifest, table.codebook, graph))
    check_export(predictor, problem, members)
    intervals = fit_intervals(predictor, problem.answers, numeric)
    model = replace(predictor.model, manifest=manifest.model_copy(update={"intervals": intervals}))
    return Fitted(model, held_out, trials, weights, checkpoint)


def _cross_validation(problem: Problem, seed: int) -> CrossValidation:
    # Holding out a fifth costs a small survey accuracy; a large one does not need five fits.
    count = 8 if len(problem) <= 1000 else 5 if len(problem) <= 10_000 else 3
    validation = CrossValidation(problem, make_folds(problem, count, seed), seed)
    for position, target in enumerate(problem.targets):
        if len(validation.scored_rows(position)) < 2:
            raise DataError(
                f'"{target.name}" is not answered in the rows that a model could be scored on, '
                "such as the later periods. Train without it, or add rows that answer it."
            )
    return validation


def _candidates(validation: CrossValidation, trials: Sequence[Trial]) -> list[Candidates]:
    from_portfolio, candidates = np.array([trial.from_portfolio for trial in trials]), []
    for target, span in enumerate(validation.problem.spans):
        rows = validation.scored_rows(target)
        deviations = np.stack([trial.evaluation.deviations[rows, span] for trial in trials])
        truth = validation.problem.truth[rows, span] - validation.baselines[rows, span]
        errors = ((deviations - truth) ** 2).sum(axis=2)
        candidates.append(Candidates(deviations, truth, errors, from_portfolio))
    return candidates


def _weights(candidates: Sequence[Candidates]) -> Floats:
    return np.column_stack([fit_weights(each, np.ones(len(each.truth))) for each in candidates])


def _ensemble(candidates: Candidates, counts: Floats) -> Floats:
    weights = fit_weights(candidates, counts)
    used = np.flatnonzero(weights)
    return np.tensordot(weights[used], candidates.deviations[used], axes=1)


def _refit(
    training: TrainingSet, trials: Sequence[Trial], weights: Floats, workers: Workers
) -> list[WeightedMember]:
    used = np.flatnonzero(weights.any(axis=1)).tolist()
    strategies = [trials[index].evaluation.strategy for index in used]
    wanted = [np.flatnonzero(weights[index]).tolist() for index in used]
    tasks = [(training, *task) for task in zip(strategies, wanted, strict=True)]
    widths = [target.width for target in training.problem.targets]
    return [
        WeightedMember(strategy, member, weights[index].repeat(widths))
        for index, strategy, member in zip(
            used, strategies, workers.map(fit_member, tasks), strict=True
        )
    ]


def _nested_estimates(outer: CrossValidation, options: Options, workers: Workers) -> list[Estimate]:
    """Repeats the search, the weighting and the refit inside each fold."""
    problem, deviations = outer.problem, np.zeros(outer.baselines.shape)
    for fold in outer.folds:
        inner = _cross_validation(problem.take(fold.train), options.seed)
        trials = search(inner, options, workers, None, lambda _: 0, lambda _: None)
        training = TrainingSet(inner.problem, options.seed)
        terms = training.encoding.apply(problem.answers[fold.test])
        for each in _refit(training, trials, _weights(_candidates(inner, trials)), workers):
            predicted = each.member.deviations(terms, each.strategy.full_settings)
            deviations[fold.test] += each.weights * predicted

    def fixed(target: int, counts: Floats) -> Floats:
        return deviations[outer.scored_rows(target), problem.spans[target]]

    targets = range(len(problem.targets))
    return [estimate_score(outer, t, partial(fixed, t), options.seed) for t in targets]


def _seconds_to_finish(
    validation: CrossValidation, fitted_rows: int, workers: Workers, trials: Sequence[Trial]
) -> float:
    """A forecast of the estimate, the refit and the export, were the search to stop now."""
    if not trials:
        return 0.0
    problem = validation.problem
    growth = fitted_rows / sum(len(fold.train) for fold in validation.folds)
    members = min(len(trials), 8 + 3 * len(problem.targets))
    refit = members * np.mean([trial.evaluation.seconds for trial in trials]) * growth
    estimate = len(problem.targets) * (0.3 + 3e-5 * len(problem))
    return float(1.5 * refit / min(workers.count, members) + estimate + 0.02 * len(trials))


def _describe(validation: CrossValidation, fitted_rows: int, nested: bool) -> str:
    problem = validation.problem
    words = f"{len(validation.folds)}-fold {'nested ' if nested else ''}cross-validation"
    if problem.times is not None:
        words += " in time order, each period predicted from earlier ones"
    if len(problem) < fitted_rows:
        words += f", on a random {len(problem):,} rows"
    if len(np.unique(problem.units)) < len(problem):
        words += ", with each group or repeated respondent kept on one side"
    return words + ("." if nested else ", corrected by bootstrap for the choice of models.")
