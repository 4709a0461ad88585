"""The gate's judgement of names and contact details, for text that does not pass through it."""

from collections.abc import Sequence

import pandas as pd

from toeboard_validation.drafting import names, private
from toeboard_validation.drafting.tally import Tally

BY_ALPHABET = "by alphabet"


def personal_kind(header: str, answers: pd.Categorical) -> str | None:
    """Why a column is to be set aside. Here a code or a date is a site's or a law's, so stays."""
    tally = Tally.of(answers.dropna().remove_unused_categories())
    if not tally.counts:
        return None
    kind = private.private_kind(header, tally)
    if kind and kind.code not in (private.IDENTIFIER.code, private.DATE.code):
        return kind.text
    return None if names.judge(header, tally.counts) is names.Verdict.WORDS else private.NAME.text


def group_labels(
    header: str, labels: Sequence[str], is_private: bool, is_trusted: bool = False
) -> list[str]:
    """Crews are often known by their foreman. Whoever knows the names can undo the numbering."""
    is_private = is_private or any(map(private.is_contact, labels))
    if not is_private and (is_trusted or names.judge(header, labels) is names.Verdict.WORDS):
        return list(labels)
    places = {label: place for place, label in enumerate(sorted(labels, key=str.casefold), 1)}
    return [f"No. {places[label]} {BY_ALPHABET}" for label in labels]
