"""Made-up surveys for the report's tests."""

import numpy as np
import pandas as pd

from toeboard_analysis.survey.findings import analyse
from toeboard_core.codebook import Codebook
from toeboard_stats.design import SamplingDesign
from toeboard_validation.dataset import Dataset
from toeboard_validation.gate.report import GateReport

FLAG = {"type": "binary", "levels": [0, 1]}
LIKERT = {"type": "ordinal", "levels": [0, 1, 2, 3, 4]}
NUMBER = {"type": "numeric"}


def nominal(*levels):
    return {"type": "nominal", "levels": levels}


def target(column):
    return column | {"role": "target"}


def table_of(columns, *, scales=None, sites=None, clusters=None):
    """`columns` maps a name to its declaration and its values, as level positions or numbers."""
    declared = {name: column for name, (column, _) in columns.items()}
    answers = {
        name: [None if np.isnan(v) else column["levels"][int(v)] for v in values]
        if "levels" in column
        else values
        for name, (column, values) in columns.items()
    }
    plain = Codebook(name="made-up", columns=declared, scales=scales or {})
    values = Dataset.from_frame(pd.DataFrame(answers), plain).values
    if sites is None:
        return Dataset(
            plain,
            values,
            SamplingDesign(
                np.arange(len(values)) if clusters is None else clusters, np.arange(len(values))
            ),
        )
    groups = pd.Categorical(sites)
    declared["site"] = {"role": "group"}
    codebook = Codebook(name="made-up", columns=declared, scales=scales or {})
    return Dataset(
        codebook,
        values,
        SamplingDesign(groups.codes.astype(np.intp), np.arange(len(groups)), groups),
    )


def findings_of(dataset, by=None):
    return analyse(dataset, GateReport("made-up", read=len(dataset)), by)


def coin(rng, log_odds):
    return (rng.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds))).astype(float)


def from_cells(cells):
    """Rows of (feature, target) from the counts of 11, 10, 01 and 00."""
    x, y = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], cells, axis=0).T
    return {"x": (FLAG, x), "y": (target(FLAG), y)}
