"""What `mlflow.pyfunc.load_model` imports. A copy travels in each MLflow model, beside core."""

from pathlib import Path

from toeboard_core.predictor import Predictor


def _load_pyfunc(path: str) -> Predictor:
    return Predictor.open(Path(path))
