"""The champion as scikit-learn pipelines, saved as an MLflow model."""

from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pandas as pd
from catboost import CatBoostClassifier
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from toeboard_core.inference.stored_model import StoredModel


def _estimator(family_letter: str) -> Any:
    """At the size that the family has by default in training."""
    return {
        "L": LogisticRegression(max_iter=500),
        "S": make_pipeline(RBFSampler(gamma="scale", n_components=256), LogisticRegression()),
        "R": RandomForestClassifier(64, min_samples_leaf=5, max_features=0.2),
        "C": CatBoostClassifier(150, depth=3, verbose=False, allow_writing_files=False),
    }[family_letter]


class Pipelines(mlflow.pyfunc.PythonModel):
    """Per target, one estimator of each family in its ensemble, which often has several of each.

    With `{"heaviest": true}` as parameters, only the family with the most weight predicts.
    """

    def __init__(self, model: StoredModel, survey: pd.DataFrame, columns: list[str]) -> None:
        self.ensembles, self.heaviest = {}, {}
        for target, card in model.manifest.targets.items():
            weights: dict[str, float] = {}
            for code, weight in card.members.items():
                weights[code[-1]] = weights.get(code[-1], 0) + weight
            estimators = [(letter, _estimator(letter)) for letter in weights]
            vote = VotingClassifier(estimators, voting="soft", weights=list(weights.values()))
            alone = _estimator(max(weights, key=weights.__getitem__))
            for pipelines, estimator in ((self.ensembles, vote), (self.heaviest, alone)):
                encode = make_pipeline(
                    SimpleImputer(strategy="most_frequent"),
                    OneHotEncoder(drop="if_binary", sparse_output=False),
                )
                pipeline = make_pipeline(ColumnTransformer([("all", encode, columns)]), estimator)
                pipelines[target] = pipeline.fit(survey[columns], survey[target].astype(str))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        pipelines = self.heaviest if params["heaviest"] else self.ensembles
        return pd.DataFrame(
            {name: one.predict_proba(model_input)[:, 1] for name, one in pipelines.items()}
        )


def save_pipelines(
    model: StoredModel, survey: pd.DataFrame, columns: list[str], folder: Path
) -> None:
    mlflow.pyfunc.save_model(
        folder,
        python_model=Pipelines(model, survey, columns),
        signature=mlflow.models.infer_signature(survey[columns], params={"heaviest": False}),
        pip_requirements=[],
    )
