"""A log's lists grow: its first crane collapse, or its first double death, is no typing error."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from toeboard_core.codebook import Codebook, Column
from toeboard_core.codebook.answers import AnswerParser
from toeboard_core.codebook.column import MAX_LEVELS, NO_YES
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.codebook.variable import Level
from toeboard_core.languages import entries, mentions, phrases, plain
from toeboard_validation.drafting import categories, names, private
from toeboard_validation.drafting.missing import is_no_number, missing_codes
from toeboard_validation.drafting.ordering import in_order, yes_or_no
from toeboard_validation.drafting.tally import Tally

_LONGEST_TERM = 6
"""In words. More is a description."""


def left_to_grow(codebook: Codebook) -> Codebook:
    """A log's draft as it is saved, to be used on later exports."""
    changes: dict[str, Mapping[str, object]] = {}
    for name, column in codebook.columns.items():
        if column.holds_answers and column.levels and not column.private:
            changes[name] = {"grows": True}
        elif column.range and mentions(name, "headers.count", "logs.injured", "logs.days_lost"):
            changes[name] = {"range": None}
    return codebook.with_columns(changes)


def is_term(header: str, answer: str, beside: Collection[str] = ()) -> bool:
    """Whether an answer may be shown however rare it is: it is short, and names nobody."""
    return (
        len(answer.split()) <= _LONGEST_TERM
        and categories.can_be_listed(answer)
        and not private.could_identify(answer)
        and names.judge(header, [*beside, answer]) is names.Verdict.WORDS
    )


def grown(header: str, column: Column, tally: Tally) -> Column:
    """With a level for each new answer that has a place. The gate points to the rest."""
    parser = AnswerParser(column)
    unlisted = {answer_key(a): a for a in reversed(tally.counts) if not parser.lists(a)}
    codes = missing_codes(tally)  # A first 99 is likelier to mean "unknown" than 99 deaths.
    new = [one for one in unlisted.values() if one not in codes and not parser.is_mangled(one)]
    if not new or column.private or len(column.levels) + len(new) > MAX_LEVELS:
        return column
    if column.type == "multi":
        return column.model_copy(update={"open": True})
    if column.open:
        # Its rare answers are pooled, but a grade of harm matters most when it is rare.
        grades = [a for a in new if _is_grade(a) and is_term(header, a, column.all_labels[:-1])]
        return column.model_copy(update=_with_levels(column, [*column.levels, *grades]))
    column = _with_respellings(column, new, tally)
    parser = AnswerParser(column)
    new = categories.sorted_levels([answer for answer in new if not parser.lists(answer)])
    return column.model_copy(update=_placed(header, column, new, tally)) if new else column


def _with_respellings(column: Column, new: Sequence[str], tally: Tally) -> Column:
    """ "Y" for "Yes", and a typo of a common answer, are not new."""
    meant = categories.typos(tally)
    stated = {yes_or_no(label): label for label in column.all_labels}
    meant |= {a: stated[said] for a in new if (said := yes_or_no(a)) is not None and said in stated}
    aliases = dict(column.aliases)
    for answer in filter(meant.__contains__, new):
        if (at := column.position(meant[answer])) is not None:
            level = str(column.levels[at])
            aliases[level] = (*aliases.get(level, ()), answer)
    return column.model_copy(update={"aliases": aliases})


def _placed(header: str, column: Column, new: Sequence[str], tally: Tally) -> dict[str, Any]:
    keys = [answer_key(level) for level in column.levels]
    numbers = [key for key in keys if isinstance(key, float)]
    if len(numbers) == len(keys) and numbers == sorted(numbers):
        counts = [tally.level(a) for a in new if tally.numbers.get(a, -1) >= min(numbers[0], 0)]
        levels = sorted([*column.levels, *counts], key=answer_key)
        terms = list(filter(_is_grade, new))
        if not terms:
            return _in_order(column, levels) if counts else {}
        return _unordered(column, [*levels, *terms])
    terms = [one for one in new if is_term(header, one, column.all_labels)]
    if column.type != "nominal":
        steps = [one for one in terms if not is_no_number(one)]
        old = list(map(str, column.levels))
        order = in_order([*old, *steps]) or []
        if steps and [one for one in order if one in old] == old:
            return _in_order(column, order)
        if column.type == "ordinal" or any(yes_or_no(one) is not None for one in old):
            # A scale gives up its order only for a grade of harm, which its words then rank.
            grades = list(filter(_is_grade, steps))
            return _unordered(column, [*column.levels, *grades]) if grades else {}
    return _unordered(column, [*column.levels, *terms], is_open=len(terms) < len(new))


def _in_order(column: Column, levels: Sequence[Level]) -> dict[str, Any]:
    keys = _with_levels(column, levels)
    if column.type != "binary":
        return keys
    keys |= {"type": "ordinal", "positive": None}
    if column.role == "target" and list(levels[:2]) == list(column.levels):
        # A model of whether anyone died stays one when two have.
        positive = column.position(column.levels[1] if column.positive is None else column.positive)
        keys |= {"cut": levels[1], "positive": NO_YES[positive or 0]}
    return keys


def _unordered(column: Column, levels: Sequence[Level], is_open: bool = False) -> dict[str, Any]:
    if column.cut is not None or column.boolean:
        return {}
    return _with_levels(column, levels) | {"type": "nominal", "positive": None, "open": is_open}


def _with_levels(column: Column, levels: Sequence[Level]) -> dict[str, Any]:
    known = dict(zip(map(str, column.levels), column.labels, strict=False))
    labels = tuple(known.get(level, level) for level in map(str, levels)) if known else ()
    return {"levels": tuple(levels), "labels": labels}


def _is_grade(answer: str) -> bool:
    """Such as "Fatal" or "Lost time injury"."""
    listed = (
        one for grades in entries("logs.grades") for grade in grades for one in phrases(grade)
    )
    return len(answer.split()) <= 3 and any(f" {one} " in f" {plain(answer)} " for one in listed)
