"""The gate's judgement of names and contact details, for text that does not pass through it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from toeboard_stats.factor import Factor
from toeboard_validation.drafting import names, private
from toeboard_validation.drafting.tally import Tally


def personal_kind(header: str, answers: pd.Categorical) -> str | None:
    """Why a column is to be set aside. Here a code or a date is a site's or a law's, so stays."""
    tally = Tally.of(answers.dropna().remove_unused_categories())
    if not tally.counts:
        return None
    kind = private.private_kind(header, tally)
    if kind and kind.code not in (private.IDENTIFIER.code, private.DATE.code):
        return kind.text
    return None if names.judge(header, tally.counts) is names.Verdict.WORDS else private.NAME.text


def relabelled(column: Factor, labels: Sequence[str]) -> Factor:
    """Pseudonyms are put in their own order, since that of the names would give them away."""
    if tuple(labels) == column.labels:
        return column
    order = np.argsort(labels)
    ordered = column.regroup(np.argsort(order), [column.levels[at] for at in order])
    return replace(ordered, labels=tuple(sorted(labels)), is_ordered=False)
