"""Names for trials in MLflow, such as `Trial 3: catboost, SMOTE (depth 4)`."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

# How a strategy differs from the plainest, by the parameter and value that say so.
_VARIATIONS = {
    ("selection", True): "selection",
    ("smote", True): "SMOTE",
    ("pooled", True): "pooled",
    ("constructed", True): "constructed features",
    ("one_hot", False): "no one-hot",
    ("scaling", False): "unscaled",
}
_MOST_SETTINGS = 3


def trial_names(params: Sequence[Mapping[str, object]]) -> list[str]:
    """Trials that would read alike also get the settings in which they differ."""
    kinds = [_kind(own) for own in params]
    settings: list[dict[str, Any]] = [json.loads(str(own["settings"])) for own in params]
    alike = defaultdict(list)
    for kind, own in zip(kinds, settings, strict=True):
        alike[kind].append(own)
    names = []
    for number, (kind, own) in enumerate(zip(kinds, settings, strict=True), 1):
        differing = [
            f"{key} {value:.3g}" if isinstance(value, float) else f"{key} {value}"
            for key, value in own.items()
            if any(other.get(key) != value for other in alike[kind])
        ]
        detail = f" ({', '.join(differing[:_MOST_SETTINGS])})" if differing else ""
        names.append(f"Trial {number}: {kind}{detail}")
    return names


def _kind(params: Mapping[str, object]) -> str:
    words = [word for (key, value), word in _VARIATIONS.items() if params.get(key) == value]
    return ", ".join([str(params["family"]), *words])
