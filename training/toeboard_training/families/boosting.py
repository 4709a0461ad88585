"""CatBoost."""

import json
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from catboost import CatBoost
from numpy.typing import NDArray
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from toeboard_core.arrays import Floats
from toeboard_training.families.family import EncodedData, Family
from toeboard_training.families.linear import LinearModel
from toeboard_training.onnx_graph import Graph, Tree
from toeboard_training.ridge import Inputs

# Concurrent fits in one process, as on a threaded Dask worker, can crash the interpreter.
_ONE_FIT_AT_A_TIME = threading.Lock()
_MOST_UNPACKED_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Boosted:
    booster: CatBoost
    head: LinearModel
    """From the sum of the trees to outputs or probabilities."""
    lengthening: float
    """Trees grown for each one that the settings ask for."""

    @property
    def classifies(self) -> bool:
        return self.head.classifies

    def predict(self, inputs: Inputs, settings: Mapping[str, Any]) -> Floats:
        length = round(settings["trees"] * self.lengthening)
        sums = self.booster.predict(inputs, "RawFormulaVal", ntree_end=length, thread_count=1)
        return self.head.predict(sums.reshape(len(inputs), -1), settings)

    def export(self, graph: Graph, inputs: str) -> str:
        # CatBoost's own ONNX export cannot write a regression with several outputs.
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "trees.json")
            self.booster.save_model(str(path), format="json")
            described = json.loads(path.read_bytes())
        trees = [
            _unfolded(tree["splits"] or [], tree["leaf_values"])
            for tree in described["oblivious_trees"]
        ]
        return self.head.export(graph, graph.sum_of_trees(inputs, trees))


def _unfolded(splits: list[dict[str, Any]], leaf_values: list[float]) -> Tree:
    """An oblivious tree asks one question per level; its last split is a leaf's highest bit."""
    leaves = np.reshape(leaf_values, (2 ** len(splits), -1))
    branches = [split for level, split in enumerate(reversed(splits)) for _ in range(2**level)]
    at_leaves = [-1] * len(leaves)
    return Tree(
        inputs=np.array([split["float_feature_index"] for split in branches] + at_leaves),
        thresholds=np.array([split["border"] for split in branches] + at_leaves, dtype=np.float32),
        left=np.array([2 * node + 1 for node in range(len(branches))] + at_leaves),
        right=np.array([2 * node + 2 for node in range(len(branches))] + at_leaves),
        values=np.vstack([np.zeros((len(branches), leaves.shape[1])), leaves]),
    )


def _doubled_borders(inputs: Inputs) -> str:
    """The one cut of each two-valued input, twice, which keeps CatBoost from packing them.

    It scores a pack of eight over 256 buckets a leaf: on a survey, up to ten times the work.
    """
    if len(inputs) > _MOST_UNPACKED_ROWS:
        return ""
    low, high = inputs.min(axis=0), inputs.max(axis=0)
    columns = np.flatnonzero((low < high) & ((inputs == low) | (inputs == high)).all(axis=0))
    cuts = [low + (high - low) * share for share in (0.49, 0.51)]
    return "".join(f"{column}\t{cut[column]}\n" for column in columns for cut in cuts)


def _fit(data: EncodedData, settings: Mapping[str, Any]) -> Boosted:
    width = data.outputs.shape[1]
    head = LinearModel(np.eye(width), np.zeros(width))
    labels: NDArray[Any]
    loss, labels, start = "MultiRMSE", data.outputs, None
    if width == 1:
        loss, labels = "RMSE", data.outputs[:, 0]
    if settings["loss"] == "log" and data.classes is not None:
        counts = np.bincount(data.classes, data.weights)
        log_shares = np.log(counts / counts.sum())
        labels = data.classes
        if len(counts) == 2:
            loss, mixing = "Logloss", np.array([[0.0, 1.0]])
            start = np.full(len(labels), log_shares[1] - log_shares[0])
        else:
            loss, mixing = "MultiClass", np.eye(len(counts))
            start = np.tile(log_shares, (len(labels), 1))
        head = LinearModel(mixing, log_shares, classifies=True)

    # More rows bear more, deeper and bolder trees.
    growth = min(max(data.size, 0.3), 100)
    lengthening = growth**0.15
    sampling: dict[str, Any] = {"bootstrap_type": "No"}
    if settings["subsample"]:
        sampling = {"rsm": max(0.3, min(2 / data.inputs.shape[1], 1))}
    booster = CatBoost(
        {
            **sampling,
            "depth": settings["depth"] + int(np.log10(max(growth, 1)) * 1.2),
            "loss_function": loss,
            "iterations": round(settings["trees"] * lengthening),
            "learning_rate": min(settings["rate"] * growth**0.15, 0.3),
            "border_count": round(16 * max(growth, 1) ** 0.45),
            "l2_leaf_reg": settings["penalty"],
            "boost_from_average": False,
            "leaf_estimation_iterations": 1,
            "random_seed": data.seed,
            "thread_count": 1,
            "logging_level": "Silent",
            "allow_writing_files": False,
        }
    )
    with _ONE_FIT_AT_A_TIME, tempfile.TemporaryDirectory() as folder:
        if borders := _doubled_borders(data.inputs):
            path = Path(folder, "borders.tsv")
            path.write_text(borders, encoding="utf-8")
            booster.set_params(input_borders=str(path))
        booster.fit(data.inputs, labels, sample_weight=data.weights, baseline=start)
    return Boosted(booster, head, lengthening)


CATBOOST = Family(
    letter="C",
    fit=_fit,
    space={
        "loss": CategoricalDistribution(["squared", "log"]),
        "subsample": CategoricalDistribution([True, False]),
        "depth": IntDistribution(1, 5),
        "trees": IntDistribution(50, 500, log=True),
        "rate": FloatDistribution(0.015, 0.15, log=True),
        "penalty": FloatDistribution(0.5, 20, log=True),
    },
    defaults={
        "loss": "log",
        "subsample": True,
        "depth": 3,
        "trees": 150,
        "rate": 0.04,
        "penalty": 10.0,
    },
    is_tree=True,
    length="trees",
)
