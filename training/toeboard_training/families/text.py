"""The text model as a member of the ensemble: its predictions, passed on as they are."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from toeboard_training.families.family import EncodedData, Family
from toeboard_training.families.linear import LinearModel


def _fit(data: EncodedData, settings: Mapping[str, Any]) -> LinearModel:
    width = data.inputs.shape[1]
    return LinearModel(np.eye(width), np.zeros(width))


TEXT = Family(letter="W", fit=_fit, space={}, defaults={})
