"""A drafted codebook as a file to be edited, and as a few lines for the terminal."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tomlkit

from toeboard_core.codebook import Codebook, Column
from toeboard_core.listing import shortened
from toeboard_validation.drafting.tally import RARE_BELOW

_OPENING = """\
# This codebook was drafted from your file. Read it through, and correct what it got wrong.
# Each [columns...] section is one column. A line that starts with # is only a comment.
#
#   role     "target" (to be predicted), "consequence" (known only afterwards), "ignore", "id",
#            "group" (site or crew) or "time". Left out, the column is used to predict.
#   type     "binary", "ordinal" (in order), "nominal" (no order), "numeric" or "multi" (select all)
#   levels   the allowed answers, lowest first
#   missing  answers that mean "no answer"
#   cut      makes a scale yes/no: cut = "Agree" is yes from Agree upwards
#
# Check your changes with: toeboard validate YOUR-FILE --codebook THIS-FILE

"""
_CLOSING = """
# To average several questions into one score, remove the # marks below and name the columns.
# [scales.safety_climate]
# items = ["first question", "second question", "third question"]
# reverse = ["second question"]   # worded the other way round
"""
_OPEN_LIST = f'An open list: answers given fewer than {RARE_BELOW} times count as "(other)".'
_NAMES_SHOWN = 5
_NOT_FEATURES = {"consequence": "A consequence, so never a predictor", "ignore": "Set aside"}


def codebook_text(codebook: Codebook, reasons: Mapping[str, str]) -> str:
    sections = [_OPENING + tomlkit.dumps({"format": codebook.format, "name": codebook.name})]
    for name, column in codebook.columns.items():
        keys = column.model_dump(exclude_defaults=True)
        if column.type == "binary" and column.role == "target":
            keys.setdefault("positive", column.levels[1])
        lines = [f"[columns.{tomlkit.key(name).as_string()}]"]
        reason = reasons.get(name) or (_OPEN_LIST if column.open else "")
        if reason:
            title = _NOT_FEATURES.get(column.role)
            comment = f"{title}: {reason}." if title else reason
            lines.append("# " + "".join(c if c.isprintable() else " " for c in comment))
        lines += [f"{key} = {_value(value)}" for key, value in keys.items()]
        sections.append("\n".join(lines) + "\n")
    return "\n".join(sections) + _CLOSING


def _value(value: Any) -> str:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table.as_string()
    if isinstance(value, tuple):
        array = tomlkit.array()
        array.extend(value)
        return array.multiline(len(array.as_string()) > 88).as_string()
    return str(tomlkit.item(value).as_string())


def assumptions(codebook: Codebook, reasons: Mapping[str, str]) -> Iterator[str]:
    columns = codebook.columns
    types = Counter(column.type for column in columns.values() if column.role == "feature")
    kinds = ", ".join(f"{count} {kind}" for kind, count in types.most_common())
    yield f"Drafted a codebook. Features: {kinds or 'none'}."
    for name, column in columns.items():
        if column.role == "target":
            yield f"Target {quoted([name])}: {_described(column)}."
        elif column.role in ("id", "group", "time"):
            yield f"{quoted([name])} is the {column.role}. {reasons[name]}"
    for role, title in _NOT_FEATURES.items():
        names = [name for name, column in columns.items() if column.role == role]
        for reason in dict.fromkeys(reasons[name] for name in names):
            yield f"{title} ({reason}): {quoted([n for n in names if reasons[n] == reason])}."
    if codes := [str(code) for column in columns.values() for code in column.missing]:
        yield f"Read as no answer: {quoted(list(dict.fromkeys(codes)))}."


def _described(column: Column) -> str:
    labels = column.all_labels
    if column.type == "binary":
        positive = 1 if column.positive is None else column.position(column.positive) or 0
        return f'binary, "{labels[positive]}" against "{labels[1 - positive]}"'
    joined = " < ".join(labels) if column.type == "ordinal" else quoted(labels)
    joined += f"; answers given fewer than {RARE_BELOW} times are pooled" if column.open else ""
    return f"{column.type}, {joined}" if labels else str(column.type)


def quoted(names: Sequence[str]) -> str:
    """A few names, each cut to a length that suits a line."""
    short = [" ".join(name.split()) for name in names]
    return shortened([f'"{x}"' if len(x) <= 60 else f'"{x[:57]}..."' for x in short], _NAMES_SHOWN)
