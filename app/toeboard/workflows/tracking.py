"""What a workflow records in MLflow."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from toeboard.workflows.models import open_store
from toeboard.workflows.trial_names import trial_names
from toeboard_core.inference.stored_model import Manifest, TargetCard
from toeboard_core.listing import shortened
from toeboard_registry.datasets import log_dataset
from toeboard_registry.labels import as_markdown
from toeboard_registry.lineage import library_versions
from toeboard_registry.runs import ChildRun, Run
from toeboard_registry.views import DESCRIPTION_TAG, FAMILIES_TAG, SCORE_TAG
from toeboard_validation.dataset import Dataset

if TYPE_CHECKING:
    from toeboard_training.fitting import Fitted

_METRICS = {"auc": "AUC", "r2": "R²"}
_MOST_TARGETS_DESCRIBED = 10
_TRIAL_NOTE = (
    "One strategy, scored by plain cross-validation. The best of many such scores is optimistic, "
    "so quote the parent run's, which is corrected for that choice."
)


@contextmanager
def logged_run(
    experiment: str, name: str, params: Mapping[str, object], dataset: Dataset | None
) -> Iterator[Run]:
    """Open it before the work, so that an unreachable server is found at once."""
    tags = {f"version.{library}": number for library, number in library_versions().items()}
    is_simulated = bool(dataset and dataset.codebook.simulated)
    tags["data"] = "simulated" if is_simulated else "real"
    source = f" on {len(dataset):,} rows of {dataset.report.source}" if dataset else ""
    tags[DESCRIPTION_TAG] = "**Simulated data.** " * is_simulated + as_markdown(
        f"{name.capitalize()}{source}. Its findings are on the HTML page under Artifacts."
    )
    facts = {"rows": len(dataset), "data_digest": dataset.digest} if dataset else {}
    with open_store().run(experiment, name, params={**facts, **params}, tags=tags) as run:
        if dataset:
            log_dataset(run, dataset)
            run.log_texts({"codebook.toml": dataset.codebook.to_toml(), **dataset.report.artifacts})
        yield run


def log_training(run: Run, fitted: "Fitted") -> None:
    run.log_params({"trials": len(fitted.trials), "validation": fitted.model.manifest.validation})
    if encoder := fitted.model.manifest.text and fitted.model.manifest.text.encoder:
        run.log_params({"encoder": encoder.name, "encoder_sha256": encoder.sha256})
    _log_trials(run, list(_trial_runs(fitted)))
    metrics = _final_metrics(fitted)
    run.log_metrics(metrics)
    run.set_tags({SCORE_TAG: _score(fitted.model.manifest, metrics)})
    run.describe(_scores_in_words(fitted.model.manifest))


def log_study(run: Run, trials: Sequence[ChildRun], metrics: Mapping[str, float]) -> None:
    _log_trials(run, trials)
    run.log_metrics(metrics)
    run.set_tags({SCORE_TAG: _mean_scores(metrics, 2)})


def _log_trials(run: Run, trials: Sequence[ChildRun]) -> None:
    """Each one's own name, such as `1011L`, becomes its `code`."""
    named = []
    for trial, name in zip(trials, trial_names([trial.params for trial in trials]), strict=True):
        tags = {
            FAMILIES_TAG: str(trial.params["family"]),
            SCORE_TAG: f"{_mean_scores(trial.metrics, 3)}, uncorrected",
            DESCRIPTION_TAG: _TRIAL_NOTE,
        }
        named.append(ChildRun(name, {**trial.params, "code": trial.name}, trial.metrics, tags))
    run.log_children(named)
    run.set_tags({FAMILIES_TAG: ", ".join(sorted({trial.tags[FAMILIES_TAG] for trial in named}))})


def _mean_scores(metrics: Mapping[str, float], places: int) -> str:
    means = {label: metrics.get(f"{key}.mean") for key, label in _METRICS.items()}
    return ", ".join(f"{label} {x:z.{places}f}" for label, x in means.items() if x is not None)


def _interval(card: TargetCard) -> str:
    return f"{_METRICS[card.metric]} {card.estimate:z.2f} ({card.low:z.2f} to {card.high:z.2f})"


def _score(manifest: Manifest, metrics: Mapping[str, float]) -> str:
    """Short enough for a table's cell."""
    cards = list(manifest.targets.values())
    good = sum(card.beats_baseline for card in cards)
    if len(cards) == 1:
        return "Weak: " * (not good) + _interval(cards[0])
    return f"Mean {_mean_scores(metrics, 2)}, {good}/{len(cards)} beat baseline"


def _scores_in_words(manifest: Manifest) -> str:
    lines = [
        f"- {as_markdown(name[:200])}: {_interval(card)}, which "
        + ("beats the baseline" if card.beats_baseline else "is **not** shown to beat the baseline")
        for name, card in manifest.targets.items()
    ]
    listed = shortened(lines, _MOST_TARGETS_DESCRIBED, "\n")
    return f"Scores, with 95% intervals. {as_markdown(manifest.validation)}\n\n{listed}"


def _with_means(metrics: dict[tuple[str, str], float]) -> dict[str, float]:
    """Keys like `auc.hurt`, and `auc.mean` over the targets that have that metric."""
    named = {f"{metric}.{target}": value for (metric, target), value in metrics.items()}
    for wanted in ("auc", "r2", "skill"):
        values = [value for (metric, _), value in metrics.items() if metric == wanted]
        if values:
            named.setdefault(f"{wanted}.mean", float(np.mean(values)))
    return named


def _final_metrics(fitted: "Fitted") -> dict[str, float]:
    metrics: dict[tuple[str, str], float] = {}
    for name, card in fitted.model.manifest.targets.items():
        metrics[card.metric, name] = card.estimate
        metrics[f"{card.metric}_low", name] = card.low
        metrics[f"{card.metric}_high", name] = card.high
        metrics["skill", name] = card.skill
        if card.accuracy:
            metrics["accuracy", name] = card.accuracy.accuracy
            metrics["guess_accuracy", name] = card.accuracy.guess_accuracy
        if card.triage:
            metrics["automatic_share", name] = card.triage.automatic_share
    return _with_means(metrics)


def _trial_runs(fitted: "Fitted") -> Iterator[ChildRun]:
    """Every family logs the same names, so that MLflow's table and plots can compare them."""
    cards = fitted.model.manifest.targets
    for number, (trial, weights) in enumerate(zip(fitted.trials, fitted.weights, strict=True), 1):
        metrics: dict[tuple[str, str], float] = {}
        for (name, card), score in zip(cards.items(), trial.scores, strict=True):
            metrics[card.metric, name] = score.value
            metrics["brier" if card.metric == "auc" else "mse", name] = score.squared_error
            metrics["skill", name] = score.skill
        strategy = trial.evaluation.strategy
        params = vars(strategy) | {
            "settings": json.dumps(strategy.full_settings),
            "trial": number,
            "origin": "portfolio" if trial.from_portfolio else "sampler",
        }
        extras = {"weight": float(weights.mean()), "cpu_seconds": trial.evaluation.seconds}
        yield ChildRun(strategy.code, params, _with_means(metrics) | extras)
