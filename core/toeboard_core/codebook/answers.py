"""The one answer parser, shared by training, batch prediction and HTTP."""

import math
import re
from collections.abc import Iterable
from functools import cached_property

from toeboard_core.codebook.column import Column
from toeboard_core.codebook.schema import suggestion
from toeboard_core.codebook.spelling import answer_key, digest, spelling_key
from toeboard_core.errors import AnswerError
from toeboard_core.listing import shortened

UNREADABLE = math.inf
LARGEST = 1e18  # Its square still fits the 32-bit floats that models work in.
LARGEST_FRACTION = 10  # In a range that ends here or below, 12% is 0.12.
SEPARATORS = ";|┋,、"
"""Between the options of a multi-select answer."""
_LONGEST_ANSWER = 20_000
_LEVELS_SHOWN = 12

_MONTH = r"(jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])\.?"
_DAY_AND_MONTH = re.compile(rf"\d\d?(-|\. ?){_MONTH}(-\d\d)?|{_MONTH}-\d\d?")
_FULL_DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{2,4})([ t]00?:00[:.0]*)?")
_PERCENTAGE = re.compile(r"([+-]?\d+(?:\.\d+|,\d\d?)?) ?%")
_BAND = re.compile(r"\d ?[-/] ?\d|\d\+|^[<>]|(over|than|under) \d|\d or ")


def is_mangled_band(answer: object, among_bands: bool) -> bool:
    """Excel reads 1-2 as a date. "2-Jan" gives that away; a full date does only beside bands."""
    text = spelling_key(answer)
    return bool(_DAY_AND_MONTH.fullmatch(text) or (among_bands and _FULL_DATE.fullmatch(text)))


def has_bands(answers: Iterable[object]) -> bool:
    """Whether any of these answers is a band such as 3-10, 11+ or "over 20"."""
    texts = map(spelling_key, answers)
    return any(_BAND.search(text) and not _FULL_DATE.fullmatch(text) for text in texts)


def percentage(answer: object) -> float | None:
    """12 for "12%", and for the Turkish "%12"."""
    written = _PERCENTAGE.fullmatch(re.sub(r"^% ?(.*)", r"\1%", spelling_key(answer)))
    return float(written[1].replace(",", ".")) if written else None


def split_options(answer: str) -> list[str]:
    return [option for option in re.split(f" ?[{SEPARATORS}] ?", spelling_key(answer)) if option]


class AnswerParser:
    """Turns one column's answers into numbers.

    The number is the level's position, the value itself for a numeric column, a bit per chosen
    option for a multi-select one, and NaN for a missing answer.
    """

    def __init__(self, column: Column) -> None:
        self.column = column
        self.low, self.high = column.range or (-LARGEST, LARGEST)
        self._is_multi = column.type == "multi"
        self._values = {
            answer_key(spelling): self._value(position)
            for _, spelling, position in column.spellings()
        }
        self._digests = {one: self._value(at) for at, one in enumerate(column.digests)}
        blank = None if column.blank is None else column.position(column.blank)
        self._values[""] = self._value(blank)
        self._unlisted = self._value(len(column.all_levels) - 1) if column.open else UNREADABLE
        self.missing_numbers = [
            key for key in map(answer_key, column.missing) if isinstance(key, float)
        ]

    def parse(self, answer: object) -> float:
        value = self.read(answer)
        if value > self.high or value < self.low:
            raise self.explain(answer)
        return value

    def read(self, answer: object) -> float:
        """Like `parse`, but passes no judgement: a stray answer is `UNREADABLE`."""
        key: str | float
        if answer is None:
            key = ""
        elif isinstance(answer, float):
            key = answer if answer == answer else ""
        elif isinstance(answer, list | tuple):
            return self._read_list(answer)
        elif isinstance(answer, dict | AnswerError) or _is_too_long(answer):
            return UNREADABLE
        else:
            key = answer_key(answer)
        if (value := self._values.get(key)) is not None:
            return value
        if self.column.type == "numeric":
            key = answer_key(self.without_unit(key)) if isinstance(key, str) else key
            return self._read_percentage(key) if isinstance(key, str) else key
        if self.column.private:
            return self._read_private(key)
        if self.is_mangled(key):
            return UNREADABLE
        return (
            self._read_choices(key) if self._is_multi and isinstance(key, str) else self._unlisted
        )

    def lists(self, answer: object) -> bool:
        """Whether the codebook spells this answer out, as a level or as a missing code."""
        return answer_key(answer) in self._values

    def without_unit(self, answer: str) -> str:
        key = spelling_key(answer)
        units = (spelling_key(unit) for unit in self.column.units)
        bare = (key.removesuffix(unit).removeprefix(unit).strip() for unit in units)
        is_number = re.compile(r"[-+]?\d(.*\d)?").fullmatch
        return next(filter(is_number, bare), answer)

    def is_mangled(self, answer: object) -> bool:
        return is_mangled_band(answer, self._has_bands)

    def explain(self, answer: object) -> AnswerError:
        """Why `parse` refuses this answer."""
        if isinstance(answer, AnswerError):  # A reader's verdict on a cell it could not make out.
            return answer.with_traceback(None)
        text = "" if isinstance(answer, list | dict) or _is_too_long(answer) else str(answer)
        if self.column.type == "numeric":
            return self._explain_number(text)
        if self.is_mangled(text):
            return AnswerError(
                "looks like a band that Excel turned into a date",
                f"format the column as text and enter it again; {self._expected}",
            )
        if isinstance(answer, bool):
            return AnswerError("is true or false, which is not a code", self._expected)
        cause = "has an option that is" if self._is_multi else "is"
        hint = "" if self._is_multi else suggestion(text[:100], self.column.all_labels[:100])
        return AnswerError(f"{cause} not in the codebook{hint}", self._expected)

    def _read_private(self, key: str | float) -> float:
        options = split_options(key) if self._is_multi and isinstance(key, str) else [key]
        values = [
            self._values.get(one, self._digests.get(digest(one), self._unlisted))
            for one in map(answer_key, options)
        ]
        return self._combine(values) if self._is_multi else values[0]

    def _read_percentage(self, text: str) -> float:
        """A workbook holds 12% as 0.12 and people type it as 12, so the range must say which."""
        if self.column.range is None or (points := percentage(text)) is None:
            return UNREADABLE
        return points if self.high > LARGEST_FRACTION else points / 100

    def _explain_number(self, text: str) -> AnswerError:
        is_percentage = percentage(text) is not None
        if is_percentage and self.column.range is None:
            return AnswerError(
                "is a percentage, which could count out of 1 or out of 100",
                "write it as a plain number, or declare range = [0, 1] or [0, 100] in the codebook",
            )
        if is_percentage or isinstance(answer_key(text), float):
            return AnswerError(
                f"is outside the range {self.low:g} to {self.high:g}",
                "correct it, or in the codebook widen the range or list it under missing",
            )
        if re.fullmatch(r"[-+ ]*\d+[.,][\d., ]+", text):
            return AnswerError(
                "has a comma or point that could mark decimals or thousands",
                "write it like 1234.5",
            )
        return AnswerError(
            "is not a number",
            "enter a number, leave it empty, or list it under missing in the codebook",
        )

    def _value(self, position: int | None) -> float:
        if position is None:
            return math.nan
        return float(1 << position if self._is_multi else position)

    def _read_list(self, answers: list[object] | tuple[object, ...]) -> float:
        if not self._is_multi or any(isinstance(one, list | tuple) for one in answers):
            return UNREADABLE
        return self._combine([self.read(one) for one in answers])

    def _read_choices(self, text: str) -> float:
        """Options are found whole, longest first, since they may hold the separator themselves."""
        for pattern in self._option_patterns:
            if not pattern.sub("", text).strip(f"{SEPARATORS} "):
                return self._combine([self._values[answer_key(o)] for o in pattern.findall(text)])
        found = self._option_patterns[0].findall(text)
        return self._combine([self._unlisted, *(self._values[answer_key(o)] for o in found)])

    def _combine(self, values: list[float]) -> float:
        if UNREADABLE in values:
            return UNREADABLE
        bits = 0
        for value in values:
            bits |= 0 if math.isnan(value) else int(value)
        return float(bits) or self._values[""]

    @cached_property
    def _option_patterns(self) -> list[re.Pattern[str]]:
        """Options between punctuation, then between mere spaces as KoboToolbox joins them."""
        options = {spelling_key(spelling) for _, spelling, _ in self.column.spellings()} - {""}
        option = "|".join(map(re.escape, sorted(options, key=len, reverse=True)))
        return [
            re.compile(rf"(?<![^{by}]) ?({option}) ??(?![^{by}])")
            for by in (SEPARATORS, f"{SEPARATORS} ")
        ]

    @cached_property
    def _has_bands(self) -> bool:
        return has_bands(self.column.all_labels)

    @cached_property
    def _expected(self) -> str:
        levels = [f'"{x}"' if "," in str(x) else str(x) for x in self.column.levels]
        amount = "any" if self._is_multi else "one"
        expected = f"expected {amount} of {shortened(levels, _LEVELS_SHOWN)}"
        labels = [f'"{label}"' for label in self.column.labels]
        return f"{expected}, or of {shortened(labels, _LEVELS_SHOWN)}" if labels else expected


def _is_too_long(answer: object) -> bool:
    if isinstance(answer, str):
        return len(answer) > _LONGEST_ANSWER
    return isinstance(answer, int) and answer.bit_length() > 256
