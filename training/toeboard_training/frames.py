"""From scikit-learn's `X`, `y` and `groups` to a `Dataset`, through the gate."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, check_consistent_length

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
    if groups is not None:
        table, codebook, reasons = _with_groups(table, codebook, groups)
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


def _with_groups(
    table: pd.DataFrame, codebook: Codebook, groups: Any
) -> tuple[pd.DataFrame, Codebook, dict[str, Reason]]:
    """Makes `groups` the codebook's group, and gives the reason for each change of role."""
    labels = pd.Series(np.ravel(groups), index=table.index)
    name = str(getattr(groups, "name", None))
    if name not in table or not table[name].astype(str).equals(labels.astype(str)):
        name = _unused("groups", [*table, *codebook.columns])
        table = table.assign(**{name: labels})
    (column,) = match_headers([name], codebook) or [name]
    changes: dict[str, dict[str, Any]] = {column: {"role": "group", "trusted": True}}
    reasons = {column: GROUP}
    if (displaced := codebook.column_with_role("group")) and displaced != column:
        # The gate brings it back as a further group if its rows are alike.
        changes[displaced] = {"role": "ignore", "trusted": False}
        reasons[displaced] = Reason("other_group", "other groups were given")
    return table, codebook.with_columns(changes), reasons


def _unused(name: str, taken: Collection[str]) -> str:
    keys = set(map(spelling_key, taken))
    while spelling_key(name) in keys:
        name += "_"
    return name
