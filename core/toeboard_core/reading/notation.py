"""Numbers as spreadsheets write them: 1,5 and 1.234,5 and $1,234.50."""

import re

import pandas as pd

_GAPS = " '’\u00a0\u202f"
_NEEDS_REWRITING = rf"[,$€£¥]|\d[{_GAPS}]\d|\.\d{{3}}\."
_HUNDREDS = re.compile(r"(?!(\d)\1)[1-9]\d\d")  # Not a missing code such as 999.
_CURRENCY = re.compile(r"^(?:[A-Z]{0,2}\$|[€£¥])\s*|\s*[€£¥$]$")


class _Notation:
    def __init__(self, decimal: str, thousands: str) -> None:
        whole = rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{thousands}{_GAPS}]\d{{3}})+|\d*)"
        self.fits = re.compile(rf"(?=.){whole}(?:[{decimal}]\d+)?(?:[eE][+-]?\d+)?").fullmatch
        self._plain = str.maketrans(decimal, ".", thousands + _GAPS)

    def rewritten(self, number: str) -> str:
        return number.translate(self._plain)


_POINT, _COMMA = _Notation(".", ","), _Notation(",", ".")


def plain_numbers(written: pd.Index, separator: str | None) -> pd.Index:
    """Rewrites one column's distinct answers with a decimal point and no grouping.

    The column's own answers settle what 1,234 means. Failing that, a semicolon between cells
    shows a decimal comma. Failing that too, it is left for the parser to question.
    """
    if not written.str.contains(_NEEDS_REWRITING + (r"|\.\d{3}" if separator == ";" else "")).any():
        return written
    answers = written.tolist()
    texts = [_CURRENCY.sub("", answer.strip()).replace("−", "-") for answer in answers]
    by_point, by_comma = set(filter(_POINT.fits, texts)), set(filter(_COMMA.fits, texts))
    points, commas, either = by_point - by_comma, by_comma - by_point, by_point & by_comma
    with_comma = {text for text in either if "," in text}
    # Beside 950, or after a currency's sign, three digits are thousands.
    is_grouped = any(map(_HUNDREDS.fullmatch, either)) or any(map(_CURRENCY.search, answers))
    if not points and (commas or (separator == ";" and (with_comma or is_grouped))):
        by_point = set()
    elif commas or separator == ";" or not (points or is_grouped):
        by_point, by_comma = by_point - with_comma, by_comma - with_comma
    plain = {text: _COMMA.rewritten(text) for text in by_comma - by_point}
    plain |= {text: _POINT.rewritten(text) for text in by_point}
    return pd.Index(list(map(plain.get, texts, answers)), dtype="str")
