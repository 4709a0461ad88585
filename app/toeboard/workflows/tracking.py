"""What a workflow records in MLflow."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from toeboard.workflows.models import open_store
from toeboard_registry.lineage import library_versions
from toeboard_registry.runs import ChildRun, Run
from toeboard_validation.dataset import Dataset

if TYPE_CHECKING:
    from toeboard_training.fitting import Fitted


@contextmanager
def logged_run(
    experiment: str, name: str, params: Mapping[str, object], dataset: Dataset | None
) -> Iterator[Run]:
    """Open it before the work, so that an unreachable server is found at once."""
    tags = {f"version.{library}": number for library, number in library_versions().items()}
    tags["data"] = "simulated" if dataset and dataset.codebook.simulated else "real"
    facts = {"rows": len(dataset), "data_digest": dataset.digest} if dataset else {}
    with open_store().run(experiment, name, params={**facts, **params}, tags=tags) as run:
        if dataset:
            run.log_texts({"codebook.toml": dataset.codebook.to_toml(), **dataset.report.artifacts})
        yield run


def log_training(run: Run, fitted: "Fitted") -> None:
    run.log_params({"trials": len(fitted.trials), "validation": fitted.model.manifest.validation})
    if encoder := fitted.model.manifest.text and fitted.model.manifest.text.encoder:
        run.log_params({"encoder": encoder.name, "encoder_sha256": encoder.sha256})
    run.log_children(list(_trial_runs(fitted)))
    run.log_metrics(_final_metrics(fitted))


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
    for number, (trial, weights) in enumerate(zip(fitted.trials, fitted.weights, strict=True)):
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
