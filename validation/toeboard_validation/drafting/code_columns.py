"""Redundant columns that come twice, once as a code and once as its label."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from toeboard_stats.redundancy import determines
from toeboard_validation.drafting.tally import Tally

_ROWS_COMPARED = 20_000
_FEWEST_ERRORS = 10
_NEIGHBOURS = 3  # Exports put a code beside its label.


def find_code_columns(
    answers: Mapping[str, pd.Categorical], tallies: Mapping[str, Tally]
) -> dict[str, str]:
    """From each column of codes to the column of labels that says the same."""
    label_of = {}
    names = list(answers)
    for at, name in enumerate(names):
        for neighbour in names[at + 1 : at + 1 + _NEIGHBOURS]:
            code, label = sorted((name, neighbour), key=lambda one: _spelling_length(tallies[one]))
            if _could_code(tallies[code], tallies[label]) and _codes_for(
                answers[code], answers[label]
            ):
                label_of[code] = label
    return label_of


def _spelling_length(tally: Tally) -> tuple[float, int]:
    """On a tie the fuller column is the code, as it writes 0 where the label is blank."""
    words = [answer for answer in tally.counts if answer not in tally.numbers]
    return sum(map(len, words)) / max(len(tally.counts), 1), -tally.answered


def _could_code(code: Tally, label: Tally) -> bool:
    is_code = _spelling_length(code)[0] <= 2
    is_label = _spelling_length(label)[0] > 2 or label.answered < code.answered
    is_as_fine = (
        2
        <= label.distinct
        <= code.distinct
        <= 1.15 * label.distinct + (label.answered < code.answered)
    )
    return is_code and is_label and is_as_fine and code.answered >= 20 and code.unique_share < 0.2


def _codes_for(code: pd.Categorical, label: pd.Categorical) -> bool:
    pairs = code.codes[:_ROWS_COMPARED], label.codes[:_ROWS_COMPARED]
    # Both columns may have thousands of levels.
    table = sparse.csr_array((np.ones(len(pairs[0])), pairs))
    return determines(table, least_lambda=1, fewest_errors=_FEWEST_ERRORS)
