"""The one training path: folds, search, ensemble, estimate, refit and export."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from toeboard_core.arrays import Floats, Rows
from toeboard_core.errors import DataError, ToeboardError
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.stored_model import Manifest, StoredModel, TargetCard
from toeboard_core.progress import Progress, silent
from toeboard_core.software import FITTING_LIBRARIES, installed_versions
from toeboard_core.text import TEXT_FILE
from toeboard_training.corpus import Corpus
from toeboard_training.data import TrainingData, check_learnable
from toeboard_training.evaluation import ablation
from toeboard_training.evaluation.accuracy import HeldOutLabels
from toeboard_training.evaluation.cross_validation import CrossValidation, read_texts
from toeboard_training.evaluation.estimate import Chooser, Estimate, verdicts
from toeboard_training.evaluation.folds import make_folds, sample_rows
from toeboard_training.evaluation.scoring import Scorer
from toeboard_training.export.cards import target_card, text_card
from toeboard_training.export.intervals import HeldOut, fit_intervals
from toeboard_training.export.method import describe_method
from toeboard_training.export.onnx_model import WeightedMember, check_export, export_graph
from toeboard_training.member import fit_member
from toeboard_training.options import Options
from toeboard_training.preprocessing.link import choose_transforms, with_transforms
from toeboard_training.preprocessing.prepared import FOR_NEW_ROWS, PreparedData
from toeboard_training.preprocessing.ranges import answer_ranges
from toeboard_training.search.checkpoint import Checkpoint
from toeboard_training.search.plan import Trial, ensembles_of
from toeboard_training.search.study import search
from toeboard_training.strategy import Strategy
from toeboard_training.text.features import with_text_features
from toeboard_training.workers import Workers, open_workers
from toeboard_validation.dataset import Dataset
from toeboard_validation.descriptions import copy_codes, surplus_copies

MAX_FITTED_ROWS, MAX_SEARCHED_ROWS = 300_000, 30_000
# With descriptions, these bound the memory: rows, rows times classes, and characters in all.
MAX_TEXT_ROWS, _MOST_TEXT_CELLS, _MOST_CHARACTERS = 100_000, 8_000_000, 75_000_000


@dataclass(frozen=True, eq=False)
class Fitted:
    model: StoredModel
    held_out: dict[str, Floats]
    """Per target, each table row's prediction from fits and choices made without it, or NaN."""
    periods: Rows
    """Each table row's, if they were predicted in time order; otherwise all 0."""
    trials: Sequence[Trial]
    weights: Floats
    """Trials by targets."""
    checkpoint: Checkpoint | None
    cross_fitted: dict[str, Floats]
    """With descriptions: `held_out`, with its gaps filled by the text model's own folds."""


def fit_model(
    dataset: Dataset, options: Options | None = None, progress: Progress = silent
) -> Fitted:
    options = options or Options()
    everything = TrainingData.from_dataset(dataset)
    check_learnable(everything)
    fitted_rows = _fitted_rows(everything, options.seed)
    given = _with_corpus(everything.take(fitted_rows), options)
    searched_rows = sample_rows(given, MAX_SEARCHED_ROWS, options.seed)
    transforms = choose_transforms(given.take(searched_rows), options.seed)
    data = with_transforms(given, transforms)
    validation = _cross_validation(data.take(searched_rows), options.seed)
    scorer = Scorer(validation, given.take(searched_rows), transforms, options.seed)
    root = options.checkpoints
    checkpoint = Checkpoint.under(root, validation, options.seed) if root else None

    with open_workers(options.scheduler) as workers:
        finishing = partial(_seconds_to_finish, validation, len(data), workers)
        validation.prepare(workers)
        trials, ending = search(
            validation,
            options,
            workers,
            checkpoint,
            finishing,
            lambda s: progress("Searching", 0.85 * s),
        )
        progress("Estimating the error", 0.85)
        ensembles = ensembles_of(validation, trials)
        weights = ensembles.weights()
        choosers = [ensembles.chooser(target) for target in range(len(data.targets))]
        counts = [validation.scored_weights(target) for target in range(len(data.targets))]
        links = {at: scorer.link(at, choosers[at](counts[at]), counts[at]) for at in transforms}
        if options.nested:
            timed = options.deadline is not None
            inner = replace(options, trials=len(trials)) if timed else options
            choosers = _nested_choosers(validation, inner, workers)
        estimates = [scorer.estimate(*each) for each in enumerate(choosers)]

        progress("Fitting the final model", 0.9)
        stacked, text = with_text_features(data, options.seed) if data.corpus else (data, None)
        training = PreparedData(stacked, options.seed, FOR_NEW_ROWS)
        members = _refit(training, trials, weights, workers)
        strategies = [trial.evaluation.strategy for trial in trials]
        cards, predictions = _cards(given, scorer.validation, estimates, strategies, weights)
        manifest = Manifest(
            rows=len(data),
            seed=options.seed,
            validation=describe_method(
                dataset, given, validation, training.level_shifts, options.nested
            ),
            targets=cards,
            encoding=text.encoding if text else training.encoding,
            text=text_card(dataset.codebook, data, options.encoder),
            answer_ranges=answer_ranges(data),
            trials=len(trials),
            search=ending,
            software=installed_versions(FITTING_LIBRARIES),
        )
        graph = export_graph(data, members, links, len(training.encoding.terms))
        files = {TEXT_FILE: text.model.to_bytes()} if text else {}
        files |= options.encoder.files if options.encoder else {}
        predictor = Predictor(StoredModel(manifest, dataset.codebook, graph, files))
        check_export(predictor, data, members, links, text)
        leading = ablation.leading_strategies(strategies, weights)
        dominant = ablation.dominant_columns(predictor, validation, scorer, leading, workers)

    described = ablation.carried_by_text(predictor, data)
    held_out, cross_fitted, intervals = {}, {}, {}
    for target, (variable, predicted) in enumerate(zip(data.targets, predictions, strict=True)):
        name, rows = variable.name, searched_rows[validation.scored_rows(target)]
        cards[name] = cards[name].model_copy(update={"dominant": dominant.get(name)})
        held_out[name] = np.full((len(dataset), variable.width), np.nan)
        held_out[name][fitted_rows[rows]] = predicted
        if variable.is_categorical:
            labels = HeldOutLabels(scorer.validation, target, predicted, cards[name])
            triage = labels.triage(options.precision) if name in described else None
            measured = {"accuracy": labels.accuracy(), "triage": triage}
            cards[name] = cards[name].model_copy(update=measured)
        if cards[name].triage:
            own = stacked.answers[:, len(data.features) :][:, data.spans[target]]
            own[rows] = predicted
            cross_fitted[name] = np.full_like(held_out[name], np.nan)
            cross_fitted[name][fitted_rows] = own
        if not variable.is_categorical:
            errors = given.outcomes[rows, target] - predicted[:, 0]
            intervals[name] = HeldOut(predicted[:, 0], errors, counts[target], target in transforms)
    fitted_intervals = fit_intervals(predictor, given, intervals)
    reads = manifest.text and manifest.text.model_copy(update={"carries_model": bool(described)})
    manifest = manifest.model_copy(
        update={"targets": cards, "intervals": fitted_intervals, "text": reads}
    )
    periods = np.zeros(len(dataset), dtype=np.intp)
    periods[fitted_rows[searched_rows]] = validation.periods
    model = replace(predictor.model, manifest=manifest)
    return Fitted(model, held_out, periods, trials, weights, checkpoint, cross_fitted)


def _fitted_rows(data: TrainingData, seed: int) -> Rows:
    if data.texts is None:
        return sample_rows(data, MAX_FITTED_ROWS, seed)
    kept = np.flatnonzero(~surplus_copies(copy_codes(data.texts)))
    check_learnable(data := data.take(kept))
    return kept[sample_rows(data, _most_rows(data), seed)]


def _most_rows(data: TrainingData) -> int:
    assert data.texts is not None
    length = max(sum(map(len, data.texts.ravel().tolist())) // len(data), 1)
    width = sum(target.width for target in data.targets)
    return min(MAX_TEXT_ROWS, _MOST_TEXT_CELLS // width, _MOST_CHARACTERS // length)


def _with_corpus(data: TrainingData, options: Options) -> TrainingData:
    if data.texts is not None:
        encoder = options.encoder.encoder if options.encoder else None
        return replace(data, corpus=Corpus.of(data.texts, data.targets, encoder))
    if options.encoder or "text" in options.families:
        wanted = "An encoder" if options.encoder else 'The family "text"'
        raise ToeboardError(
            f'{wanted} needs a column of descriptions. Give one type = "text" in the codebook.'
        )
    return data


def _cards(
    data: TrainingData,
    validation: CrossValidation,
    estimates: Sequence[Estimate],
    strategies: Sequence[Strategy],
    weights: Floats,
) -> tuple[dict[str, TargetCard], list[Floats]]:
    """With each target's held-out predictions of its scored rows."""
    cards, predictions = {}, []
    for target, (estimate, beats) in enumerate(zip(estimates, verdicts(estimates), strict=True)):
        rows = validation.scored_rows(target)
        predictions.append(validation.predictions(target, rows, estimate.deviations))
        shares = list(zip(strategies, weights[:, target].tolist(), strict=True))
        card = target_card(data, target, estimate, beats, shares)
        cards[data.targets[target].name] = card
    return cards, predictions


def _cross_validation(data: TrainingData, seed: int) -> CrossValidation:
    # Holding out a fifth costs a small survey accuracy; a large one does not need five fits.
    count = 8 if len(data) <= 1000 else 5 if len(data) <= 10_000 else 3
    validation = CrossValidation(data, make_folds(data, count, seed), seed, FOR_NEW_ROWS)
    for position, target in enumerate(data.targets):
        if len(validation.scored_rows(position)) < 2:
            raise DataError(
                f'"{target.name}" is not answered in the rows that a model could be scored on, '
                "such as the later periods. Train without it, or add rows that answer it."
            )
    return validation


def _refit(
    training: PreparedData, trials: Sequence[Trial], weights: Floats, workers: Workers
) -> list[WeightedMember]:
    used = np.flatnonzero(weights.any(axis=1)).tolist()
    strategies = [trials[index].evaluation.strategy for index in used]
    wanted = [np.flatnonzero(weights[index]).tolist() for index in used]
    tasks = [(training, *task) for task in zip(strategies, wanted, strict=True)]
    widths = [target.width for target in training.data.targets]
    return [
        WeightedMember(strategy, member, weights[index].repeat(widths))
        for index, strategy, member in zip(
            used, strategies, workers.map(fit_member, tasks), strict=True
        )
    ]


def _nested_choosers(outer: CrossValidation, options: Options, workers: Workers) -> list[Chooser]:
    """Repeats the search, its stopping, the weighting and the refit inside each fold."""
    data, deviations = outer.data, np.zeros(outer.baselines.shape)
    for fold in outer.folds:
        inner = _cross_validation(data.take(fold.train), options.seed)
        trials, _ = search(inner, options, workers, None, lambda _: 0, lambda _: None)
        training = PreparedData(inner.data, options.seed, FOR_NEW_ROWS)
        answers = data.answers[fold.test]
        if data.corpus:
            training, answers = read_texts(training, data.take(fold.test))
        encoded = training.encoding.apply(answers)
        for each in _refit(training, trials, ensembles_of(inner, trials).weights(), workers):
            predicted = each.member.deviations(encoded, each.strategy.full_settings)
            deviations[fold.test] += each.weights * predicted

    def fixed(target: int, counts: Floats) -> Floats:
        return deviations[outer.scored_rows(target), data.spans[target]]

    return [partial(fixed, target) for target in range(len(data.targets))]


def _seconds_to_finish(
    validation: CrossValidation, fitted_rows: int, workers: Workers, trials: Sequence[Trial]
) -> float:
    """A forecast of the estimate, the refit and the export, were the search to stop now."""
    if not trials:
        return 0.0
    data = validation.data
    growth = fitted_rows / sum(len(fold.train) for fold in validation.folds)
    members = min(len(trials), 8 + 3 * len(data.targets))
    fits = members * growth + min(len(trials), ablation.STRATEGIES) / 2
    refit = fits * np.mean([trial.evaluation.seconds for trial in trials])
    estimate = len(data.targets) * (0.3 + 3e-5 * len(data))
    text = growth * validation.text_seconds
    return float(1.5 * refit / min(workers.count, members) + text + estimate + 0.02 * len(trials))
