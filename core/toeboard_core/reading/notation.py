"""Numbers as people write them: 1,5 and 1.234,5 and $1,234.50 and 1,23,456 and ١٢٫٥."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from toeboard_core.codebook.column import DateOrder

_GAPS = " '’\N{ARABIC THOUSANDS SEPARATOR}"
_ARABIC_POINT = "\N{ARABIC DECIMAL SEPARATOR}"
_NEEDS_REWRITING = re.compile(rf"[,$]|\d[{_GAPS}]\d|\.\d{{3}}\b|[^\x00-\x7f]")
_HUNDREDS = re.compile(r"(?!(\d)\1)[1-9]\d\d")  # Not a missing code such as 999.
_CURRENCY = re.compile(r"^[A-Z]{0,2}¤\s*|\s*¤$")
_YEAR_LAST = r"^\s*(?P<a>\d\d?)[-/.] ?(?P<b>\d\d?)[-/.] ?(?:\d\d)?\d\d(?:[ ,T]|$)"
_LONGEST_NUMBER = 40
_DISTINCT_READ = 2000
_ENOUGH_GROUPED = 10


class _Notation:
    def __init__(self, decimal: str, thousands: str) -> None:
        by = f"[{thousands}{_GAPS}]"
        western, indian = rf"[1-9]\d{{0,2}}(?:{by}\d{{3}})+", rf"[1-9]\d?(?:{by}\d\d)+{by}\d{{3}}"
        fraction = rf"(?:[{decimal}{_ARABIC_POINT}]\d+)?(?:[eE][+-]?\d+)?"
        self.fits = re.compile(rf"(?=.*\d)[+-]?(?:{western}|{indian}|\d*){fraction}").fullmatch
        self._plain = str.maketrans(decimal + _ARABIC_POINT, "..", thousands + _GAPS)

    def rewritten(self, number: str) -> str:
        return number.translate(self._plain)


_POINT, _COMMA = _Notation(".", ","), _Notation(",", ".")


@dataclass(frozen=True, eq=False)
class Conventions:
    """How a file writes numbers and dates, for a column whose own answers do not show it.

    The evidence is the file's first block, so that reading it whole and in blocks agree.
    """

    delimiter: str | None = None
    cells: pa.Table = field(default_factory=lambda: pa.table({}), repr=False)
    is_text: bool = True
    """Otherwise the format stores numbers as such, and the reader wrote their points."""

    @cached_property
    def decimal_mark(self) -> str | None:
        shown, grouped = set(), 0
        for distinct in self._distinct():
            texts = [_bare(one) for one in distinct.to_pylist() if one.strip()]
            by_point, by_comma = set(filter(_POINT.fits, texts)), set(filter(_COMMA.fits, texts))
            if len(by_point | by_comma) < 0.8 * len(texts):
                continue
            commas = by_comma - by_point
            if self.delimiter != ";" and all(map(_could_be_codes, commas)):
                commas = set()
            shown |= {mark for mark, seen in ((".", by_point - by_comma), (",", commas)) if seen}
            grouped += sum("," in text for text in by_point & by_comma)
        # Where the comma marks decimals, spreadsheets put semicolons between cells.
        if self.delimiter == ";" and shown != {"."}:
            return ","
        if self.delimiter == "," and not shown and grouped >= _ENOUGH_GROUPED:
            return "."
        return shown.pop() if shown == {"."} or (shown == {","} and self.is_text) else None

    @cached_property
    def date_order(self) -> DateOrder | None:
        """None unless every column that shows an order shows the same."""
        shown: set[DateOrder] = set()
        for distinct in self._distinct():
            parts = pc.extract_regex(distinct, _YEAR_LAST).drop_null()
            first, second = (part.cast(pa.int8()).to_numpy() for part in parts.flatten())
            is_date = ((first <= 12) | (second <= 12)) & (first <= 31) & (second <= 31)
            if is_date.sum() < 0.8 * (len(distinct) - 1):
                continue
            if (first[is_date] > 12).any():
                shown.add("day-first")
            if (second[is_date] > 12).any():
                shown.add("month-first")
        return shown.pop() if len(shown) == 1 else None

    def _distinct(self) -> Iterator[pa.Array]:
        return (pc.unique(column)[:_DISTINCT_READ] for column in self.cells.columns)


NO_CONVENTIONS = Conventions()


def _could_be_codes(text: str) -> bool:
    """Qualtrics joins the codes of chosen options as 1,3."""
    return len(text) == 3 and "0" < text[0] < text[2]


def latin_digits(text: str) -> str:
    """Also with full-width signs narrowed, and without marks of writing direction."""
    if text.isascii():
        return text
    narrow = unicodedata.normalize("NFKC", text)
    return "".join(
        str(unicodedata.decimal(c, c)) for c in narrow if unicodedata.category(c) != "Cf"
    )


def _signed(answer: str) -> str:
    """With ¤ for the sign of any currency."""
    if answer.isascii() or len(answer) > _LONGEST_NUMBER:
        return answer.strip().replace("$", "¤")
    text = latin_digits(answer).strip().replace("−", "-")
    return "".join("¤" if unicodedata.category(c) == "Sc" else c for c in text)


def _bare(answer: str) -> str:
    return _CURRENCY.sub("", _signed(answer))


def plain_numbers(answers: list[str], conventions: Conventions = NO_CONVENTIONS) -> list[str]:
    """Rewrites one column's distinct answers in Latin digits, with a point and no grouping.

    The column's own answers settle what 1,234 means, or else the rest of the file does. Failing
    both, it is left for the parser to question.
    """
    if not _NEEDS_REWRITING.search("\n".join(answers)):
        return answers
    texts = list(map(_bare, answers))
    by_point, by_comma = set(filter(_POINT.fits, texts)), set(filter(_COMMA.fits, texts))
    points, commas, either = by_point - by_comma, by_comma - by_point, by_point & by_comma
    unclear = {text for text in either if "," in text or "." in text}
    if not unclear or (points and (commas or conventions.delimiter == ";")):
        mark = None
    elif points or commas:
        mark = "." if points else ","
    else:
        # Beside 950, or after a currency's sign, three digits are thousands.
        is_grouped = any(map(_HUNDREDS.fullmatch, either)) or any(
            "¤" in _signed(answer) for answer in answers
        )
        if is_grouped and conventions.delimiter == ";":
            mark = conventions.decimal_mark if any("," in text for text in unclear) else ","
        else:
            mark = conventions.decimal_mark or ("." if is_grouped else None)
    plain = {text: _COMMA.rewritten(text) for text in by_comma}
    plain |= {text: _POINT.rewritten(text) for text in (points if mark == "," else by_point)}
    if mark is None:
        plain |= {text: text for text in unclear}
    return list(map(plain.get, texts, answers))
