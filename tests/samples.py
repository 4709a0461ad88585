"""A small simulated survey, and a model for it that needs no training."""

from dataclasses import replace

import numpy as np
import pandas as pd
from onnx import TensorProto, helper, numpy_helper

from toeboard_core.codebook import parse_codebook
from toeboard_core.inference.accuracy import Accuracy
from toeboard_core.inference.encoding import EncodedFeature, Encoding
from toeboard_core.inference.stored_model import (
    GRAPH_INPUT,
    GRAPH_OUTPUT,
    Interval,
    Manifest,
    StoredModel,
    TargetCard,
)

CODEBOOK_TEXT = """
name = "site-survey"
simulated = true

[columns.trust]
type = "ordinal"
levels = [1, 2, 3, 4]
labels = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]

[columns.trade]
type = "nominal"
levels = ["mason", "roofer", "welder"]

[columns.hours]
type = "numeric"

[columns.hurt]
role = "target"
type = "binary"
levels = ["no", "yes"]
positive = "yes"

[columns.strain]
role = "target"
type = "numeric"
"""
CODEBOOK = parse_codebook(CODEBOOK_TEXT)


def survey(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    trust = rng.integers(1, 5, rows)
    hours = rng.normal(42, 6, rows).round(1)
    risk = 1 / (1 + np.exp(1.2 * (trust - 1) - 1.5))
    return pd.DataFrame(
        {
            "trust": trust,
            "trade": rng.choice(["mason", "roofer", "welder"], rows),
            "hours": hours,
            "hurt": np.where(rng.random(rows) < risk, "yes", "no"),
            "strain": (0.1 * hours - 1 + rng.normal(0, 0.5, rows)).round(2),
        }
    )


def stored_model(strength=1.0):
    """At strength 1 it is the truth behind `survey`; at 0 it knows nothing."""
    terms = (
        EncodedFeature(feature=0, mean=1.5, low=0, high=3),
        EncodedFeature(feature=1, mean=1 / 3, level=1),
        EncodedFeature(feature=2, mean=42, low=20, high=70),
    )
    constants = {
        "risk_weights": [[0, -1.2 * strength], [0, 0], [0, 0]],
        "risk_bias": [0, 1.5 * strength],
        "strain_weights": [[0], [0], [0.1 * strength]],
        "strain_bias": [3.2 - 4.2 * strength],
    }
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", [GRAPH_INPUT, "risk_weights", "risk_bias"], ["logits"]),
            helper.make_node("Softmax", ["logits"], ["hurt"]),
            helper.make_node("Gemm", [GRAPH_INPUT, "strain_weights", "strain_bias"], ["strain"]),
            helper.make_node("Concat", ["hurt", "strain"], [GRAPH_OUTPUT], axis=1),
        ],
        "sample",
        [helper.make_tensor_value_info(GRAPH_INPUT, TensorProto.FLOAT, [None, 3])],
        [helper.make_tensor_value_info(GRAPH_OUTPUT, TensorProto.FLOAT, [None, 3])],
        [numpy_helper.from_array(np.float32(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    shared = {"low": 0.5, "high": 0.9, "beats_baseline": True, "skill": 0.3, "rows": 200}
    shared["members"] = {"0011L": 1.0}
    manifest = Manifest(
        rows=200,
        seed=0,
        validation="Made up for a test.",
        targets={
            "hurt": TargetCard(
                metric="auc", estimate=0.8, baseline=(0.55, 0.45), threshold=0.45, **shared
            ),
            "strain": TargetCard(metric="r2", estimate=0.6, baseline=(3.2,), **shared),
        },
        encoding=Encoding(features=("trust", "trade", "hours"), terms=terms),
        intervals={
            "strain": Interval(
                knots=(0,), below=(0.8,), above=(0.8,), widening=(0, 0, 0), usual_widening=0
            )
        },
    )
    return StoredModel(manifest, CODEBOOK, model.SerializeToString())


def with_design(dataset, **parts):
    return replace(dataset, design=replace(dataset.design, **parts))


def with_weak_label(model):
    accuracy = Accuracy(
        rows=200, accuracy=0.82, low=0.76, high=0.87, guess_accuracy=0.8, beats_guessing=False
    )
    cards = model.manifest.targets
    cards["hurt"] = cards["hurt"].model_copy(update={"accuracy": accuracy})
    return model
