"""Numbers and users' wordings as a reader sees them."""

import re
import textwrap
import unicodedata
from decimal import ROUND_CEILING, Context
from numbers import Integral, Real

import pandas as pd

# XML cannot hold these at all, even escaped.
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SECOND_CELL = "\x00"


def printable(text: str) -> str:
    return _NOT_TEXT.sub(" ", text)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_at_most(p: float) -> float:
    """Rounded up to one digit, where further ones would tell of rows that are not shown."""
    return float(Context(prec=1, rounding=ROUND_CEILING).create_decimal(f"{p:.6g}"))


def number(value: float) -> str:
    """Two decimals, or as many digits as a very large or very small value calls for."""
    size = abs(value)
    return format(value, ",.0f" if size >= 1000 else ".2g" if 0 < size < 0.01 else ".2f")


def percent(share: float) -> str:
    """Never rounded to all or none, since the exception may be a death."""
    gap = min(share, 1 - share)
    if 0 < gap < 0.001:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.{1 if 0 < gap < 0.05 else 0}%}"


def cell(value: object, spec: str = "") -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return str(value)
    if spec == "p":
        return p_value(float(value))
    if spec.startswith("points"):
        return cell(100 * float(value), f"+{spec.removeprefix('points')}f")
    if spec == "short p":
        return p_value(float(value)).rstrip("0").rstrip(".")
    if spec:
        text = format(value, ".0%" if spec == "bar" else spec)
        # "+0" as a lower limit would claim a rise, where the limit may be just under zero.
        return text if text.strip("+-0.%") else text.lstrip("+-")
    return f"{value:,}" if isinstance(value, Integral) else number(float(value))


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def _cells(text: str) -> str:
    if text.isascii():
        return text
    return "".join(c + _SECOND_CELL * (unicodedata.east_asian_width(c) in "WF") for c in text)


def breadth(text: str) -> int:
    """Of the longest line, in Latin letters."""
    return max(len(_cells(line)) for line in text.split("\n"))


def wrap(text: str, width: int, lines: int = 3) -> str:
    """Fits a label into `lines` of `width` Latin letters, of which a Chinese sign takes two.

    What is cut is cut from the middle, since a grid's questions differ only at their ends.
    """
    cells = _cells(" ".join(printable(text).split()))
    wrapped = textwrap.wrap(cells, width)
    if len(wrapped) > lines > 1:
        ending = cells[-width:].partition(" ")[2] or cells[1 - width :]
        wrapped = [*wrapped[: lines - 1], "…" + ending]
    elif len(wrapped) > lines:
        wrapped = [cells[: width // 2] + "…" + cells[1 - width // 2 :]]
    return "\n".join(wrapped).replace(_SECOND_CELL, "")
