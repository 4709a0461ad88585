"""Every stored MLflow model imports this name when it loads, so it must stay where it is."""

from toeboard_core.inference.predictor import Predictor

__all__ = ["Predictor"]
