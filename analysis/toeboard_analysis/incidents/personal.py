"""The gate's judgement of names and contact details, for text that does not pass through it."""

import numpy as np
import pandas as pd

from toeboard_analysis.incidents.fields import Field, field_from
from toeboard_validation.drafting import private
from toeboard_validation.drafting.names import could_be_names
from toeboard_validation.drafting.tally import Tally
from toeboard_validation.table import Table


def personal_kind(header: str, answers: pd.Categorical) -> str | None:
    """Why a column is to be set aside. Here a code or a date is a site's or a law's, so stays."""
    tally = Tally.of(answers.dropna().remove_unused_categories())
    if not tally.counts:
        return None
    if could_be_names(private.header_words(header), tally.counts):
        return private.NAME
    kind = private.private_kind(header, tally)
    return None if kind in (private.IDENTIFIER, private.DATE) else kind


def impersonal(column: Field) -> Field:
    """An answer that could identify somebody becomes a missing one."""
    return column.keep(~np.array(list(map(private.could_identify, column.levels)), bool))


def site_field(table: Table, left_out: set[str]) -> Field | None:
    """The group column, unless it is left out or its groups are named after people."""
    name = table.codebook.column_with_role("group")
    if not name or name in left_out or table.groups is None or personal_kind(name, table.groups):
        return None
    return impersonal(field_from(name, table.groups))
