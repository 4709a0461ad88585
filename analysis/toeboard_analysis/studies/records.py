"""A study's results as JSON, and as MLflow runs."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from toeboard_analysis.studies.behaviours import BehavioursStudy
from toeboard_analysis.studies.measures import THRESHOLDS, Errors
from toeboard_analysis.studies.personality import PersonalityStudy, TargetResult, family_of
from toeboard_analysis.studies.strategies import SWITCHES, Tried
from toeboard_analysis.studies.wording import metric
from toeboard_core.codebook import Variable
from toeboard_registry.runs import ChildRun
from toeboard_training.comparison import METHODS, Choice, Strategy, TrainingData

Json = dict[str, Any]


@dataclass(frozen=True)
class Record:
    document: Json
    """A number that is not defined is None."""
    metrics: Mapping[str, float]
    children: list[ChildRun]


def of_behaviours(study: BehavioursStudy) -> Record:
    comparison, data = study.comparison, study.data
    targets = {
        each.target.name: _scores(each.target, each.choice, each.beats_baseline)
        | asdict(each.likeliest)
        | {"above_usual": asdict(each.above_usual), "commonest_class_accuracy": each.commonest}
        for each in comparison.winners
    }
    measured = [(each, _measures(each, data)) for each in comparison.tried]
    best = {"naive": comparison.naive, "corrected": comparison.corrected}
    document = _about(data, study.validation) | {
        "best": _strategy(comparison.best) | best,
        "targets": targets,
        "strategies": [
            _strategy(each.strategy) | {"naive": each.mean, "targets": measures}
            for each, measures in measured
        ],
        "as_published": study.plan.as_published,
        "sample": study.sample.to_json(),
        "vote": _vote(study),
        "tuning": study.tuning and asdict(study.tuning),
    }
    children = [
        _child(each.strategy.code, each.strategy, measures, cpu_seconds=each.seconds)
        for each, measures in measured
    ]
    return Record(_defined(document), _final_metrics(targets), children)


def of_personality(study: PersonalityStudy) -> Record:
    targets = {each.target.name: _target(each, study.data) for each in study.targets}
    document = _about(study.data, study.validation) | {
        "split": study.split_sizes,
        "thresholds": THRESHOLDS,
        "targets": targets,
    }
    children = []
    for results in zip(*(each.tried for each in study.targets), strict=True):
        strategy = results[0].strategy
        measures = {
            target.name: {metric(target): each.score}
            | ({"brier": each.errors.mse} if target.is_categorical else asdict(each.errors))
            for target, each in zip(study.data.targets, results, strict=True)
        }
        children.append(_child(strategy.code, strategy, measures))
    return Record(_defined(document), _final_metrics(targets), children)


def _about(data: TrainingData, validation: str) -> Json:
    names = [feature.name for feature in data.features]
    return {"rows": len(data), "features": names, "validation": validation}


def _scores(target: Variable, choice: Choice, beats_baseline: bool) -> Json:
    return {"metric": metric(target), **_estimate(choice), "beats_baseline": beats_baseline}


def _estimate(choice: Choice) -> Json:
    score = choice.corrected
    return {"estimate": score.value, "low": score.low, "high": score.high, "naive": choice.naive}


def _strategy(strategy: Strategy) -> Json:
    switches = {switch: getattr(strategy, switch) for switch in SWITCHES}
    names = {"code": strategy.code, "family": strategy.family}
    return names | switches | {"settings": strategy.full_settings}


def _measures(tried: Tried, data: TrainingData) -> dict[str, dict[str, float]]:
    results = zip(data.targets, tried.scores, tried.classifications, strict=True)
    return {target.name: {metric(target): score} | asdict(each) for target, score, each in results}


def _vote(study: BehavioursStudy) -> Json:
    vote, names = study.vote, np.array([feature.name for feature in study.data.features])
    return {
        "kept": names[study.selected].tolist(),
        "rounds": [{"kept": names[r.kept].tolist(), "score": r.score} for r in study.rounds],
        "in_common": names[vote.in_common].tolist(),
        "votes": dict(zip(names.tolist(), vote.votes.tolist(), strict=True)),
        "targets": {
            target.name: {
                "kept": names[vote.kept_per_target[:, place]].tolist(),
                "ballots": {
                    method: names[cast].tolist()
                    for method, cast in zip(METHODS, vote.ballots[:, place].T, strict=True)
                },
                "importance": _by_feature(study.data, vote.importance[:, place]),
            }
            for place, target in enumerate(study.data.targets)
        },
    }


def _by_feature(data: TrainingData, values: np.ndarray) -> dict[str, float]:
    return dict(zip((each.name for each in data.features), values.tolist(), strict=True))


def _errors(errors: Errors) -> Json:
    return asdict(errors) | {"thresholds_met": errors.thresholds_met}


def _target(result: TargetResult, data: TrainingData) -> Json:
    weights, regression = result.weights, result.regression
    return _scores(result.target, result.choice, result.beats_baseline) | {
        "best": _strategy(result.best),
        "baseline": _errors(result.baseline),
        "yardstick": family_of(result.yardstick) if result.yardstick else "baseline",
        "families": {
            family_of(each.best): {"settings": each.best.full_settings}
            | _estimate(each.choice)
            | _errors(each.errors)
            | {"gain_over_linear": asdict(each.gain), "gain_over_yardstick": asdict(each.lead)}
            for each in result.families
        },
        "split": {
            family_of(each.best) if each.best else "baseline": {
                "settings": each.best and each.best.full_settings
            }
            | {part: _errors(errors) for part, errors in each.errors.items()}
            for each in result.split
        },
        "garson": weights and _by_feature(data, weights.garson.mean(axis=0)),
        "permutation": weights and _by_feature(data, weights.permutation.mean(axis=0)),
        "coefficients": regression.slopes if regression else {},
        "regression": regression and regression.to_json(),
        "network": result.network and result.network.to_json(),
    }


def _child(
    name: str, strategy: Strategy, measures: Mapping[str, Mapping[str, float]], **extras: float
) -> ChildRun:
    params = _strategy(strategy) | {"settings": json.dumps(strategy.full_settings)}
    return ChildRun(name, params, _keyed(measures.items()) | extras)


def _final_metrics(targets: Mapping[str, Json]) -> dict[str, float]:
    endings = {"estimate": "", "low": "_low", "high": "_high", "naive": "_naive"}
    return _keyed(
        (name, {each["metric"] + ending: each[key] for key, ending in endings.items()})
        for name, each in targets.items()
    )


def _keyed(by_target: Iterable[tuple[str, Mapping[str, float]]]) -> dict[str, float]:
    """Keys like `auc.hurt` and `auc.mean`, as a training logs them."""
    frame = pd.DataFrame(dict(by_target))
    if "mean" not in frame:
        frame["mean"] = frame.mean(axis=1)
    return {f"{key}.{target}": value for (key, target), value in frame.stack().dropna().items()}


def _defined(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _defined(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_defined(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
