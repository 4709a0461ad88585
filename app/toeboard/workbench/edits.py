"""The changes that the column screen asks for, applied so that the codebook stays consistent."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from toeboard_core.codebook import Codebook, Column, Scale
from toeboard_core.codebook.answers import SEPARATORS
from toeboard_core.codebook.column import MAX_OPTIONS, Answer
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.codebook.variable import Level
from toeboard_core.errors import CodebookError
from toeboard_validation.drafting.tally import Tally

SINGLE_ROLES: tuple[Literal["id", "group", "time", "weight"], ...] = (
    "id",
    "group",
    "time",
    "weight",
)
_ANSWERED_ROLES = ("feature", "background", "target", "consequence")
_LISTED = ("binary", "ordinal", "nominal", "multi")
# The types that each key suits. Under another, it is dropped.
_KEYS_BY_TYPE = {
    **dict.fromkeys(("levels", "labels", "aliases", "blank"), _LISTED),
    **dict.fromkeys(("open", "private", "digests"), ("nominal", "multi")),
    **dict.fromkeys(("range", "units"), ("numeric",)),
    **dict.fromkeys(("positive", "boolean"), ("binary",)),
    "cut": (),
}
_LEVEL = Tally({}, 0, 0, 0).level

Entry = dict[str, Any]


class Change(BaseModel):
    """One step, for one column or for many."""

    model_config = ConfigDict(extra="forbid")

    columns: list[str] = Field(min_length=1)
    keys: Entry = Field(default_factory=dict)
    """Codebook keys to set. None removes one."""
    answer: Answer | None = None
    means: Literal["level", "missing", "alias"] = "level"
    level: Answer | None = None
    """The level of which `answer` is another spelling."""
    order: list[Answer] | None = None
    reverse: bool = False


class Answers(BaseModel):
    """What a change may need to know of a column's cells."""

    labels: dict[str, str]
    """Each distinct answer, with what the file calls it."""
    is_complete: bool
    is_numeric: bool
    is_private: bool
    is_prose: bool


def edited(
    codebook: Codebook,
    changes: Sequence[Change],
    scale_changes: Sequence[tuple[str, Scale | None]],
    answers: Mapping[str, Answers],
) -> Codebook:
    columns = dict(codebook.columns)
    for change in changes:
        role = change.keys.get("role")
        if role in SINGLE_ROLES and len(change.columns) > 1:
            raise CodebookError("Only one column can have that role.")
        for name in change.columns:
            if name not in answers:
                raise CodebookError(f'There is no column "{name}".')
            column = columns.get(name, Column(role="ignore"))
            columns[name] = changed(name, column, change, answers[name])
            if role in SINGLE_ROLES:
                former = (n for n, one in columns.items() if one.role == role and n != name)
                columns |= {n: columns[n].model_copy(update={"role": "ignore"}) for n in former}
    scales = {name: one for name, one in (codebook.scales | dict(scale_changes)).items() if one}
    return assembled(codebook, columns, scales)


def assembled(
    codebook: Codebook, columns: Mapping[str, Column], scales: Mapping[str, Scale]
) -> Codebook:
    """A column that can no longer be scored leaves its scales."""
    scored = {
        name
        for name, column in columns.items()
        if column.holds_answers and column.type not in ("nominal", "multi")
    }
    kept = {}
    for name, scale in scales.items():
        items = tuple(item for item in scale.items if item in scored)
        if items == scale.items or len(items) > 1:
            reverse = tuple(item for item in scale.reverse if item in scored)
            kept[name] = scale.model_copy(update={"items": items, "reverse": reverse})
    document = codebook.model_dump(exclude={"columns", "scales"})
    return Codebook.from_document(document | {"columns": columns, "scales": kept}, "Not saved")


def changed(name: str, column: Column, change: Change, answers: Answers) -> Column:
    entry = column.model_dump(exclude_defaults=True)
    role, kind = change.keys.get("role", column.role), change.keys.get("type", column.type)
    if kind is None and role in _ANSWERED_ROLES:
        kind = _likely_type(answers)
    if kind and kind != column.type:
        entry = _retyped(name, entry, kind, answers)
    if role != column.role:
        # Otherwise the gate, finding what the draft found, would take it for that again.
        entry["trusted"] = role == "ignore" and column.role in ("group", "time")
        if role != "target":
            entry.pop("better", None)
    if "cut" in change.keys:
        entry.pop("positive", None)
    entry = {key: value for key, value in (entry | change.keys).items() if value is not None}
    if change.answer is not None:
        _give_meaning(entry, change, change.answer)
    if change.order is not None or change.reverse:
        _reorder(name, entry, change.order)
    try:
        return Column.model_validate(entry)
    except ValidationError as error:
        mistake = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise CodebookError(f'"{name}" cannot be changed like that ({mistake}).') from None


def _likely_type(answers: Answers) -> str:
    return "numeric" if answers.is_numeric else "text" if answers.is_prose else "nominal"


def _retyped(name: str, old: Entry, kind: str, answers: Answers) -> Entry:
    entry = {key: value for key, value in old.items() if kind in _KEYS_BY_TYPE.get(key, (kind,))}
    entry["type"] = kind
    if kind not in _LISTED:
        return entry
    is_list = kind in ("nominal", "multi")
    if is_list and (answers.is_private or not answers.is_complete) and not entry.get("levels"):
        return entry | {"open": True, "private": answers.is_private}
    if not entry.get("levels") or (kind == "multi" and old.get("type") != "multi"):
        if not answers.is_complete and kind != "multi":
            raise CodebookError(
                f'"{name}" has too many different answers to put in order. Make it a number, or '
                "a list of categories."
            )
        entry = {key: value for key, value in entry.items() if key not in ("labels", "aliases")}
        entry |= _levels_from(answers, entry.get("missing", ()), is_multi=kind == "multi")
    if kind == "binary" and len(entry["levels"]) != 2:
        raise CodebookError(
            f'"{name}" has {len(entry["levels"])} answers, and this type needs two. Under Edit, '
            "first say that the others mean no answer, or the same as one of the two."
        )
    return entry


def _levels_from(answers: Answers, missing: Sequence[Level], is_multi: bool) -> Entry:
    found = dict(answers.labels)
    if is_multi:
        options = (part.strip() for one in found for part in re.split(f"[{SEPARATORS}]", one))
        found = {option: option for option in options if option}
    unwanted = set(map(answer_key, missing))
    spellings = {answer_key(one): one for one in reversed(found) if answer_key(one) not in unwanted}
    keys = list(reversed(spellings))[: MAX_OPTIONS if is_multi else None]
    keys.sort(key=lambda key: (isinstance(key, str), key))
    levels = [spellings[key] for key in keys]
    labels = [found[one] for one in levels]
    return {"levels": list(map(_LEVEL, levels)), "labels": labels if labels != levels else ()}


def _give_meaning(entry: Entry, change: Change, answer: Level) -> None:
    """An answer has one meaning, so it first loses the one that it had."""
    answer, key = _LEVEL(str(answer)), answer_key(answer)
    pairs = _pairs(entry)
    former = [pair for pair in pairs if key in map(answer_key, pair)]
    own = {key, *(answer_key(spelling) for pair in former for spelling in pair)}
    # A level is also known by its label.
    spellings = list({answer_key(one): one for one in (former[0] if former else [answer])}.values())
    aliases = {}
    for level, others in entry.get("aliases", {}).items():
        if answer_key(level) in own:
            spellings += others
        elif kept := [one for one in others if answer_key(one) != key]:
            aliases[level] = kept
    missing = [one for one in entry.get("missing", ()) if answer_key(one) != key]
    if change.means == "missing":
        missing += spellings
    elif change.means == "alias":
        aliases[str(change.level)] = [*aliases.get(str(change.level), ()), *spellings]
    elif former:
        return
    elif entry.get("type") in _LISTED:
        pairs.append((answer, str(answer)))
    for pointer in ("positive", "blank", "cut"):
        if former and answer_key(entry.get(pointer, "")) in own:
            del entry[pointer]
    entry |= {"aliases": aliases, "missing": missing}
    _set_pairs(entry, [pair for pair in pairs if pair not in former])
    if entry.get("type") == "binary" and len(entry["levels"]) != 2:
        entry |= {"type": "nominal", "positive": None, "boolean": False}


def _reorder(name: str, entry: Entry, order: Sequence[Level] | None) -> None:
    """With no order, it is reversed."""
    pairs = _pairs(entry)
    by_key = {answer_key(pair[0]): pair for pair in pairs}
    keys = list(reversed(by_key) if order is None else map(answer_key, order))
    if len(keys) != len(by_key) or set(keys) != by_key.keys():
        raise CodebookError(f'"{name}" has other answers than those that were put in order.')
    if entry.get("type") == "binary":
        entry.setdefault("positive", pairs[1][0])
    _set_pairs(entry, [by_key[key] for key in keys])


def _pairs(entry: Entry) -> list[tuple[Level, str]]:
    levels = entry.get("levels", ())
    return list(zip(levels, entry.get("labels") or map(str, levels), strict=False))


def _set_pairs(entry: Entry, pairs: Sequence[tuple[Level, str]]) -> None:
    entry["levels"] = [level for level, _ in pairs]
    entry["labels"] = [label for _, label in pairs] if entry.get("labels") else ()
