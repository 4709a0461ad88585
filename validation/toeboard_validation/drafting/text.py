"""A drafted codebook as a file to be edited, and as a few lines for the terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import tomlkit

from toeboard_core.codebook import Codebook, Column
from toeboard_validation.drafting.doubts import doubt_lines, doubts, explain, quoted
from toeboard_validation.drafting.guess import Reason
from toeboard_validation.drafting.tally import RARE_BELOW

_KEYS = """\
# Each [columns...] section is one column. A line that starts with # is only a comment.
#
#   role     "target" (to be predicted), "background" (cannot be changed, as age), "consequence"
#            (known only afterwards), "ignore", "id", "group" (site or crew), "time" or "weight".
#            Left out, the column is used to predict.
#   type     "binary", "ordinal" (in order), "nominal" (no order), "numeric", "multi" (select all)
#            or "text" (a written description)
#   levels   the allowed answers, lowest first
#   missing  answers that mean "no answer"
#   cut      makes a scale yes/no: cut = "Agree" is yes from Agree upwards
#   grows    for a log: grows = true adds a later export's new answers to the levels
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
_NOT_FEATURES = {"consequence": "A consequence, so never a predictor", "ignore": "Set aside"}
_SINGLE_ROLES = ("id", "group", "time", "weight")


def codebook_text(codebook: Codebook, reasons: Mapping[str, Reason]) -> str:
    checks = doubt_lines(doubts(explain(codebook, reasons)))
    opening = ["# This codebook was drafted from your file." + " Check these first:" * bool(checks)]
    opening += [_comment(line, "#   - ", "#     ") for line in checks]
    heading = tomlkit.dumps({"format": codebook.format, "name": codebook.name})
    sections = ["\n".join([*opening, "#", _KEYS + heading])]
    for name, column in codebook.columns.items():
        # The gate fills a private list again, so that deleting one line shows its answers.
        keys = column.model_dump(
            exclude_defaults=True, exclude={"levels", "digests"} if column.private else None
        )
        if column.type == "binary" and column.role == "target":
            keys.setdefault("positive", column.levels[1])
        sections.append(_section("columns", name, _remarks(column, reasons[name]), keys))
    for name, scale in codebook.scales.items():
        remark = "CHECK: Do these items measure one thing? If not, delete this section."
        sections.append(_section("scales", name, [remark], scale.model_dump(exclude_defaults=True)))
    return "\n".join(sections) + _CLOSING


def _remarks(column: Column, reason: Reason) -> list[str]:
    remarks = [_OPEN_LIST] if column.open else []
    if column.role in _NOT_FEATURES:
        remarks = [f"{_NOT_FEATURES[column.role]}: {reason.text}."]
    elif column.role in _SINGLE_ROLES:
        remarks = [reason.text]
    elif reason.code in ("percentages", "tick_box", "codes", "description"):
        remarks.append(f"Read as {reason.text}.")
    return remarks if reason.sure else [*remarks, f"CHECK: {reason.check}"]


def _section(table: str, name: str, remarks: list[str], keys: Mapping[str, Any]) -> str:
    lines = [f"[{table}.{tomlkit.key(name).as_string()}]", *map(_comment, remarks)]
    return "\n".join([*lines, *(f"{key} = {_value(value)}" for key, value in keys.items())]) + "\n"


def _comment(text: str, first: str = "# ", later: str = "# ") -> str:
    printable = "".join(c if c.isprintable() else " " for c in text)
    return textwrap.fill(printable, 100, initial_indent=first, subsequent_indent=later)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table.as_string()
    if isinstance(value, tuple):
        return _array(*value)
    return str(tomlkit.item(value).as_string())


@lru_cache(typed=True)
def _array(*values: Any) -> str:
    """Most of a survey's items have the same levels."""
    array = tomlkit.array()
    array.extend(int(x) if isinstance(x, float) and x.is_integer() else x for x in values)
    return array.multiline(len(array.as_string()) > 88).as_string()


def assumptions(codebook: Codebook, reasons: Mapping[str, Reason]) -> Iterator[str]:
    columns = codebook.columns
    types = Counter(one.type for one in columns.values() if one.role in ("feature", "background"))
    kinds = ", ".join(f"{count} {kind}" for kind, count in types.most_common())
    yield f"Drafted a codebook. Features: {kinds or 'none'}."
    for name, column in columns.items():
        if column.role == "target":
            yield f"Target {quoted([name])}: {_described(column)}."
        elif column.role in _SINGLE_ROLES:
            yield f"{quoted([name])} is the {column.role}. {reasons[name].text}"
    if facts := [name for name, column in columns.items() if column.role == "background"]:
        yield f"Background, so adjusted for and never a priority: {quoted(facts)}."
    for role, title in _NOT_FEATURES.items():
        texts = {name: reasons[name].text for name, one in columns.items() if one.role == role}
        for text in dict.fromkeys(texts.values()):
            yield f"{title} ({text}): {quoted([name for name in texts if texts[name] == text])}."
    if coded := [name for name, column in columns.items() if column.missing]:
        codes = dict.fromkeys(str(code) for name in coded for code in columns[name].missing)
        yield f"Read as no answer: {quoted(list(codes))}; in {quoted(coded)}."


def _described(column: Column) -> str:
    labels = column.all_labels
    if column.type == "binary":
        positive = 1 if column.positive is None else column.position(column.positive) or 0
        return f'binary, "{labels[positive]}" against "{labels[1 - positive]}"'
    joined = " < ".join(labels) if column.type == "ordinal" else quoted(labels)
    joined += f"; answers given fewer than {RARE_BELOW} times are pooled" if column.open else ""
    return f"{column.type}, {joined}" if labels else str(column.type)
