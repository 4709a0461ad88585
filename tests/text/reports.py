"""Simulated incident reports, and a tiny sentence encoder."""

import json

import numpy as np
import pandas as pd
from onnx import TensorProto, helper, numpy_helper

from toeboard_core.inference.predictor import Predictor
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_validation.loading import load

CUES = {
    "fall": "ladder scaffold edge slipped",
    "fire": "flame smoke welding burning",
    "shock": "cable voltage wire live",
    "struck": "crane load swung dropped",
    "vehicle": "truck reversing driver traffic",
}
FILLER = """the worker was near a morning shift when crew moved some material across site after
lunch while others checked tools and then left area before rain began with his her supervisor nearby
during inspection of new building floor level north corner door window wall yard gate store"""
RECURRING, RARE = "Zbigniew Quorthwaite", "leukaemia"


def reports(rows, seed=0, noise=0.2):
    """With `noise`, a report's cue is that of any cause."""
    rng = np.random.default_rng(seed)
    causes = rng.choice(list(CUES), rows)
    told = np.where(rng.random(rows) < noise, rng.choice(list(CUES), rows), causes)
    texts = [
        rng.permutation([*rng.choice(FILLER.split(), 12), *rng.choice(CUES[one].split(), 2)])
        for one in told
    ]
    sentences = [f"{' '.join(words).capitalize()}." for words in texts]
    return pd.DataFrame({"what happened": sentences, "cause": causes})


def with_secrets(frame, name=RECURRING):
    """The name gives a cause away, so a model would gain from learning it."""
    texts = frame["what happened"].copy()
    texts[frame.cause == "fire"] += f" Then {name} left."
    texts.iloc[:2] += f" He has {RARE}."
    return frame.assign(**{"what happened": texts})


def fitted(frame, targets=("cause",), **options):
    return fit_model(load(frame, targets=targets).for_training(), Options(**options))


def trained(frame, **options):
    return Predictor(fitted(frame, **options).model)


def write_encoder(folder, synonyms):
    """Words of one cause lie together, and so do their `synonyms`, which no report uses."""
    groups = [[cause, *cues.split(), *synonyms.get(cause, ())] for cause, cues in CUES.items()]
    groups.append(RECURRING.lower().split())
    words = ["[UNK]", *(word for group in groups for word in group)]
    table = np.eye(len(groups) + 1, dtype=np.float32).repeat([1, *map(len, groups)], axis=0)
    table[0] *= 0.1
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "encoder",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [None, None])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    vocabulary = {word: at for at, word in enumerate(words)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    folder.mkdir(parents=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer), encoding="utf-8")
    return folder
