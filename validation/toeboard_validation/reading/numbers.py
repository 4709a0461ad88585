"""Numbers as spreadsheets write them: 1,5 and 1.234,5 and $1,234.50."""

import re

import pandas as pd

_CURRENCY = r"^(?:[A-Z]{0,2}\$|[€£¥])\s*|\s*[€£¥$]$"
_GAP = "[ '’\u00a0\u202f]"
_GROUPED = r"[+-]?[1-9]\d{0,2}(?:SEPARATOR\d{3})+"


def _written_with(decimal: str, thousands: str) -> str:
    whole = _GROUPED.replace("SEPARATOR", f"(?:{re.escape(thousands)}|{_GAP})")
    return rf"(?:{whole}|[+-]?\d*)(?:{re.escape(decimal)}\d+)?(?:[eE][+-]?\d+)?"


def plain_numbers(answers: pd.Index, delimiter: str | None) -> pd.Index:
    """Rewrites one column's distinct answers with a decimal point and no grouping.

    The column's own answers settle what 1,234 means. Failing that, a semicolon between cells
    shows a decimal comma. Failing that too, it is left for the gate to question.
    """
    if not answers.str.contains(rf"[,$€£¥]|\d{_GAP}\d|\.\d{{3}}\.").any():
        return answers
    text = answers.str.strip().str.replace(_CURRENCY, "", regex=True).str.replace("−", "-")
    by_point = text.str.fullmatch(_written_with(".", ",")) & (text != "")
    by_comma = text.str.fullmatch(_written_with(",", ".")) & (text != "")
    points, commas = (by_point & ~by_comma).any(), (by_comma & ~by_point).any()
    undecided = by_point & by_comma
    if commas != points:
        by_point, by_comma = by_point & points, by_comma & commas
    elif not commas and delimiter == ";":
        by_point = by_point & ~undecided
    else:
        by_point = by_point & ~(undecided & text.str.contains(","))
        by_comma = by_comma & ~undecided
    as_point = text.str.replace(f",|{_GAP}", "", regex=True)
    as_comma = text.str.replace(rf"\.|{_GAP}", "", regex=True).str.replace(",", ".")
    return answers.where(~by_point, as_point).where(~by_comma, as_comma)
