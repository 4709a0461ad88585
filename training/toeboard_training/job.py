"""A training from start to finish: fit, record in MLflow, register."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from toeboard_registry.lineage import library_versions
from toeboard_registry.promotion import Published, publish
from toeboard_registry.runs import ChildRun
from toeboard_registry.store import Store
from toeboard_training.fitting import Fitted, fit_model
from toeboard_training.options import Options, Progress, silent
from toeboard_validation.intake import Checked


@dataclass(frozen=True, eq=False)
class Trained:
    fitted: Fitted
    published: Published
    run_id: str


def train(checked: Checked, store: Store, options: Options, progress: Progress = silent) -> Trained:
    table = checked.table
    params = {"seed": options.seed, "rows": len(table), "data_digest": table.digest}
    tags = {f"version.{name}": number for name, number in library_versions().items()}
    tags["data"] = "simulated" if table.codebook.simulated else "real"
    # Opened first, so that an unreachable server is found before the search and not after.
    with store.run(table.codebook.name, "training", params=params, tags=tags) as run:
        run.log_texts({"codebook.toml": table.codebook.to_toml(), **checked.artifacts})
        fitted = fit_model(table, options, progress)
        progress("Registering", 0.95)
        run.log_params(
            {"trials": len(fitted.trials), "validation": fitted.model.manifest.validation}
        )
        run.log_children(list(_trial_runs(fitted)))
        run.log_metrics(_final_metrics(fitted))
        published = publish(store, run, fitted.model, checked, fitted.held_out)
    if fitted.checkpoint:
        fitted.checkpoint.discard()
    return Trained(fitted, published, run.id)


def _with_means(metrics: dict[tuple[str, str], float]) -> dict[str, float]:
    """Keys like `auc.hurt`, and `auc.mean` over the targets that have that metric."""
    named = {f"{metric}.{target}": value for (metric, target), value in metrics.items()}
    for wanted in ("auc", "r2", "skill"):
        values = [value for (metric, _), value in metrics.items() if metric == wanted]
        if values:
            named.setdefault(f"{wanted}.mean", float(np.mean(values)))
    return named


def _final_metrics(fitted: Fitted) -> dict[str, float]:
    metrics: dict[tuple[str, str], float] = {}
    for name, card in fitted.model.manifest.targets.items():
        metrics[card.metric, name] = card.estimate
        metrics[f"{card.metric}_low", name] = card.low
        metrics[f"{card.metric}_high", name] = card.high
        metrics["skill", name] = card.skill
    return _with_means(metrics)


def _trial_runs(fitted: Fitted) -> Iterator[ChildRun]:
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
