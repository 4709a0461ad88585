"""From scikit-learn's `X`, `y`, `groups` and `sample_weight` to a `Dataset`, through the gate."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, check_consistent_length

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook, Column
from toeboard_core.codebook.headers import match_headers
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.errors import DataError
from toeboard_validation.dataset import Dataset
from toeboard_validation.drafting import draft_codebook
from toeboard_validation.drafting.guess import Reason
from toeboard_validation.drafting.roles import GROUP
from toeboard_validation.loading import read_files, run_gate
from toeboard_validation.targets import with_targets

Retype = Callable[[Column, pd.Series], dict[str, Any]]
"""From a target's drafted entry and its answers to the keys that the estimator changes."""
_Role = Literal["group", "weight"]
_ARGUMENTS: dict[_Role, str] = {"group": "groups", "weight": "sample_weight"}


def feature_frame(X: Any, codebook: Codebook | None) -> pd.DataFrame:
    """Unnamed columns are the codebook's features in order, or else `x0`, `x1`..."""
    if not isinstance(X, pd.DataFrame):
        names = getattr(X, "columns", None)
        X = pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False), columns=names)
    if any(isinstance(name, str) for name in X.columns):
        return X.rename(columns=str)
    if codebook is None:
        return X.set_axis([f"x{place}" for place in range(X.shape[1])], axis=1)
    sources = {name for feature in codebook.features for name in feature.sources}
    if len(sources) != X.shape[1]:
        raise DataError(
            f"X has {X.shape[1]} unnamed columns and the codebook has {len(sources)} features. "
            "Give X as a DataFrame with the codebook's names."
        )
    return X.set_axis([name for name in codebook.columns if name in sources], axis=1)


def target_frame(y: Any, taken: Collection[str]) -> pd.DataFrame:
    """Unnamed columns are called `y`, or `y0`, `y1`..., unless those names are `taken`."""
    if not isinstance(y, pd.Series | pd.DataFrame):
        y = check_array(y, dtype=None, ensure_2d=False, ensure_all_finite=False, input_name="y")
    frame = pd.DataFrame(y)
    if all(isinstance(name, str) for name in frame.columns):
        return frame
    names = [f"y{place}" for place in range(frame.shape[1])] if frame.shape[1] > 1 else ["y"]
    return frame.set_axis([_unused(name, taken) for name in names], axis=1)


def gate_frames(
    features: pd.DataFrame,
    targets: pd.DataFrame,
    groups: Any,
    sample_weight: Any,
    codebook: Codebook | None,
    retype: Retype,
    max_bad_share: float,
) -> Dataset:
    """Rows are matched by position, as everywhere in scikit-learn."""
    check_consistent_length(features, targets, groups)
    if shared := [name for name in targets if name in features]:
        raise DataError(f'"{shared[0]}" is in both X and y. Drop it from X.')
    table = pd.concat([features, targets.set_axis(features.index)], axis=1)

    draft = None
    if codebook is None:
        draft = draft_codebook(read_files(table), list(targets))
        codebook = draft.codebook.with_columns(_retyped(draft.codebook, targets, retype))
    else:
        codebook = _with_targets_of(codebook, targets, retype)
    if sample_weight is not None:
        sample_weight = _checked_weights(sample_weight, len(table))
    for role, values in zip(_ARGUMENTS, (groups, sample_weight), strict=True):
        if values is not None:
            table, codebook, reasons = _with_role(table, codebook, role, values, list(features))
            draft = draft and replace(draft, reasons={**draft.reasons, **reasons})

    accepted = run_gate(read_files(table, codebook), codebook, max_bad_share=max_bad_share)
    # Under a draft, the gate sets a leaking column aside. Under the user's codebook, it refuses.
    return replace(accepted, draft=draft).for_training()


def _retyped(drafted: Codebook, targets: pd.DataFrame, retype: Retype) -> dict[str, dict[str, Any]]:
    """The drafted entries of the targets, made to suit a classifier or a regressor."""
    headers = match_headers(list(targets), drafted)
    return {
        name: column.model_dump() | retype(column, targets[headers[name]])
        for name, column in drafted.columns.items()
        if column.role == "target"
    }


def _with_targets_of(codebook: Codebook, targets: pd.DataFrame, retype: Retype) -> Codebook:
    """`y` decides the targets. Those that the codebook does not describe are drafted."""
    declared = {
        name: header
        for name, header in match_headers(list(targets), codebook).items()
        if codebook.columns[name].holds_answers
    }
    scales = [t for t in codebook.targets if t.is_scale and declared.keys() >= {*t.sources}]
    items = {item for scale in scales for item in scale.sources}
    chosen = [scale.name for scale in scales] + [name for name in declared if name not in items]
    codebook = with_targets(codebook, chosen)
    rest = targets.drop(columns=list(declared.values()))
    if rest.columns.empty:
        return codebook
    drafted = draft_codebook(read_files(rest.reset_index(drop=True)), list(rest)).codebook
    return codebook.with_columns(_retyped(drafted, rest, retype))


def _checked_weights(sample_weight: Any, rows: int) -> Floats:
    """A mistaken argument is refused whole, where the gate would set a file's bad rows aside."""
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, and X has {rows} rows.")
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, and the weights not all zero.")
    return np.asarray(weights)


def _with_role(
    table: pd.DataFrame, codebook: Codebook, role: _Role, values: Any, features: list[str]
) -> tuple[pd.DataFrame, Codebook, dict[str, Reason]]:
    """Makes `values` the codebook's group or weight, and gives the reason for each new role."""
    labels = pd.Series(np.ravel(values), index=table.index)
    name = _column_holding(table[features], labels, str(getattr(values, "name", None)), role)
    if name is None:
        name = _unused(_ARGUMENTS[role], [*table, *codebook.columns])
        table = table.assign(**{name: labels})
    (column,) = match_headers([name], codebook) or [name]
    changes: dict[str, dict[str, Any]] = {column: {"role": role, "trusted": True}}
    reasons = {
        column: GROUP if role == "group" else Reason("weight", "it was given as sample_weight")
    }
    if (displaced := codebook.column_with_role(role)) and displaced != column:
        # The gate brings a group back as a further one if its rows are alike.
        changes[displaced] = {"role": "ignore", "trusted": role == "weight"}
        reasons[displaced] = Reason(f"other_{role}", f"other {role}s were given")
    return table, codebook.with_columns(changes), reasons


def _column_holding(table: pd.DataFrame, labels: pd.Series, name: str, role: _Role) -> str | None:
    """A weight is known by its values, so that it is no feature even if it came as an array."""
    if role == "weight":
        numbers = table.select_dtypes("number").astype(float)
        return next((str(one) for one, column in numbers.items() if column.equals(labels)), None)
    return name if name in table and table[name].astype(str).equals(labels.astype(str)) else None


def _unused(name: str, taken: Collection[str]) -> str:
    keys = set(map(spelling_key, taken))
    while spelling_key(name) in keys:
        name += "_"
    return name
