"""The gate's judgement of names and contact details, for text that does not pass through it."""

from collections.abc import Sequence

import pandas as pd

from toeboard_validation.drafting import private
from toeboard_validation.drafting.names import are_names, could_be_names, is_about_things
from toeboard_validation.drafting.tally import Tally

BY_ALPHABET = "by alphabet"


def personal_kind(header: str, answers: pd.Categorical) -> str | None:
    """Why a column is to be set aside. Here a code or a date is a site's or a law's, so stays."""
    tally = Tally.of(answers.dropna().remove_unused_categories())
    if not tally.counts:
        return None
    if could_be_names(private.header_words(header), tally.counts):
        return private.NAME
    kind = private.private_kind(header, tally)
    return None if kind in (private.IDENTIFIER, private.DATE) else kind


def group_labels(header: str, labels: Sequence[str], is_private: bool) -> list[str]:
    """Crews are often known by their foreman. Whoever knows the names can undo the numbering."""
    words = private.header_words(header)
    if not labels or (is_about_things(words) and not is_private):
        return list(labels)
    are_people = is_private or are_names(words, labels) or could_be_names(words, labels)
    places = {label: place for place, label in enumerate(sorted(labels, key=str.casefold), 1)}
    return [
        f"No. {places[label]} {BY_ALPHABET}"
        if are_people or private.could_identify(label)
        else label
        for label in labels
    ]
