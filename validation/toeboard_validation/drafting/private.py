"""Columns that say who answered, or when and where, and so must never be features."""

import re
from collections.abc import Collection

from toeboard_core.languages import asks_for, header_words, mentions, pattern
from toeboard_validation.drafting import names
from toeboard_validation.drafting.guess import Reason
from toeboard_validation.drafting.tally import Tally
from toeboard_validation.times import look_like_dates

IDENTIFIER = Reason("identifier", "an identifier")
NAME = Reason("names", "names")
CONTACT = Reason("contact", "contact details")
PLACE = Reason("location", "a precise location")
DATE = Reason("date", "dates or times")
FREE_TEXT = Reason("free_text", "free text")

_WHOSE = ("headers.person", "headers.site", "headers.id")
_EXCEL_DAYS = (32_874, 51_136)  # 1990 to 2040.
_VALUES = {
    CONTACT: re.compile(
        r"[^\s@]@[\w-]+(?:\.\w|$)|https?://|\bwww\.|\+\d[\d ()-]{8,}\d"
        r"|(?<![\d.])(?!\d+(?:\.\d{3}){3}$)\d{1,3}(?:\.[\d*x]{1,3}){3}(?![\d.])"
        r"|^(?:1\d\d|2[0-5]\d)(?:\.(?:1\d\d|2[0-5]\d)){3}$"
        r"|(?i:\b(?:[0-9a-f]{1,4}:){3,}[0-9a-f:]+|\b[0-9a-f]{1,4}::[0-9a-f])"
        r"|\(?\b\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b|\b0\d{2,4}[ -]?\d{3,4}[ -]?\d{3,4}\b"
        r"|^(?=(?:\D*\d){9})(?=0|.*\d{3})(?!\d{1,3}(?:[ .]\d{3})+$|(?:19|20)\d\d[ -])"
        r"\(?\d{2,5}\)?(?:[ .-]\d{2,5}){2,4}$"
        r"|^[2-9]\d{3,4} \d{4,6}$|^@\w{3}|^\w+\\\w+$"
    ),
    IDENTIFIER: re.compile(
        r"(?i)^[0-9a-f]{8}-[0-9a-f]{4}-|^R_\w{15}$|^\d{3}-\d\d-\d{4}$|^\d{17}x$"
    ),
    PLACE: re.compile(
        r"^-?\d+\.\d+(?:, ?| )-?\d+\.\d+"
        r"|^\d+\w? (?:[A-Z]\w+ )+(?:St|Street|Rd|Road|Ave|Avenue|Lane)\b"
    ),
    DATE: re.compile(r"(?i)^\d\d?:\d\d(?::\d\d[.\d]*)?(?: ?[ap]m)?$"),
}


def private_kind(header: str, tally: Tally) -> Reason | None:
    """Why this column is no question, for one whose answers are not on a known scale."""
    if asks_for(header, "headers.personal_id", *_WHOSE):
        return IDENTIFIER
    is_coded = len(tally.numbers) == tally.distinct <= 11 and all(
        number.is_integer() and abs(number) <= 10 for number in tally.numbers.values()
    )
    if not is_coded and (kind := _by_header(header, tally)):
        return kind
    if tally.share(tally.index[look_like_dates(tally.index)]) > 0.5:
        return DATE
    is_numeric = tally.share(list(tally.numbers)) > 0.9
    for kind, values in _VALUES.items():
        if tally.share([answer for answer in tally.counts if values.search(answer)]) > 0.3:
            return kind
    if is_numeric:
        return _numbers_kind(header, tally)
    if is_id_header(header) and (tally.distinct > 0.2 * tally.answered or numbers_people(header)):
        return IDENTIFIER
    if asks_for(header, "headers.locality") and tally.distinct > 12:
        return PLACE
    is_remark = asks_for(header, "headers.comment", "headers.person", "answers.other")
    is_remark |= mentions(header, "headers.prompt") or bool(re.match(r"Q\d.*_TEXT$", header))
    is_remark |= mentions(header, "headers.comment") and len(header_words(header).split()) <= 3
    return FREE_TEXT if is_remark else None


def _by_header(header: str, tally: Tally) -> Reason | None:
    """Whole headers, so that a question which merely mentions a name or a place is not caught."""
    if names.asks_for_a_name(header) and not tally.numbers:
        return NAME
    if asks_for(header, "headers.contact", "headers.address", *_WHOSE):
        return CONTACT
    if asks_for(header, "headers.address", "headers.name", *_WHOSE):
        return PLACE
    is_birth = asks_for(header, "headers.birth", "headers.date", "headers.person")
    return DATE if is_birth else None


def _numbers_kind(header: str, tally: Tally) -> Reason | None:
    numbers = sorted(tally.numbers.values())
    if mentions(header, "headers.measure"):
        return None
    # Excel's count of days, 20240301, or seconds from 1970. A "target" may as well be a price.
    is_days = numbers[0] > 20_000 and numbers[len(numbers) // 2] < _EXCEL_DAYS[1]
    is_long = numbers[0] > 20_000 and not is_id_header(header)
    is_long &= is_days or numbers[0] > 1e7 or mentions(header, "headers.date")
    if is_long and mentions(header, "headers.date", "headers.deadline"):
        return DATE
    if is_record_number(header, numbers, tally.distinct, tally.answered):
        return IDENTIFIER
    is_within_years = _EXCEL_DAYS[0] < numbers[0] <= numbers[-1] < _EXCEL_DAYS[1]
    are_rounded = sum(number % 10 == 0 for number in numbers) > len(numbers) / 2
    has_one_length = len(f"{numbers[0]:.0f}") == len(f"{numbers[-1]:.0f}")
    if numbers[0] >= 1e6 and has_one_length and not are_rounded and not (tally.values % 1).any():
        return IDENTIFIER
    if (
        is_within_years
        and numbers[-1] - numbers[0] < 5_500
        and len(numbers) > 9
        and not are_rounded
    ):
        return DATE.doubted(
            "Its numbers look like dates as Excel stores them, so it is set aside. "
            'If they are amounts, give it type = "numeric".'
        )
    return None


def is_personal_date(header: str) -> bool:
    """Of someone's birth, hire or training. It measures age or experience, not the row's time."""
    return mentions(header, "headers.personal_date", "headers.birth")


def is_id_header(header: str) -> bool:
    words = re.sub(r"(?<=[a-z]{3})id$|(?<=^p)id$", " id", header_words(header))
    if mentions(header, "headers.measure", "headers.count"):
        return False
    marks = list(pattern("headers.id").finditer(words))
    is_glued = words != header_words(header)
    ends = bool(marks) and marks[-1].end() == len(words) and len(words.split()) <= 4
    return (
        (ends and not is_glued)
        or words.startswith("id ")
        or asks_for(words, "headers.id", "headers.record", "headers.person")
        or asks_for(header, "headers.record") & (not mentions(header, "headers.event"))
        or bool(re.fullmatch("unnamed(?: column 1| 0)", words))
    )


def numbers_people(header: str) -> bool:
    """An id such as `user_id`, which the same person has on every row of theirs."""
    return is_id_header(header) and mentions(header, "headers.person")


def is_record_number(header: str, numbers: Collection[float], distinct: int, rows: int) -> bool:
    """Whole numbers that label rows: by their header, by counting up, or by their long prefix."""
    if not numbers or not all(float(number).is_integer() for number in numbers):
        return False
    low, high = min(numbers), max(numbers)
    if _are_long_codes(header, numbers):
        return True
    if is_id_header(header):
        is_spelt_out = mentions(header, "headers.only_id")
        return (
            distinct > 0.8 * rows
            or (distinct > max(0.2 * rows, 15) and "index" not in header.lower())
            or (numbers_people(header) and (is_spelt_out or low > 10))
        )
    if rows < 20 or distinct < 0.9 * rows or mentions(header, "headers.measure"):
        return False
    return high - low < 1.1 * rows or low >= 1e7 or (low >= 1e5 and high < 1.2 * low)


def _are_long_codes(header: str, numbers: Collection[float]) -> bool:
    """Phone and card numbers, however often they repeat. Sums that large are round or say so."""
    long = [number for number in numbers if number >= 1e7 and number % 1000]
    return len(long) > 0.8 * len(numbers) and not mentions(header, "headers.measure")


def is_free_text(header: str, tally: Tally) -> bool:
    """Most people wrote something of their own, or many did where prose was asked for."""
    words = [max(len(answer.split()), _unspaced_length(answer)) for answer in tally.counts]
    is_prose = sum(words) > 5 * len(words)
    asks = mentions(header, "headers.description") and "best describe" not in header
    if asks and (tally.unique_share > 0.2 or (is_prose and "description" in header.lower())):
        return True
    return tally.unique_share > 0.5 or (
        is_prose and tally.distinct > 30 and tally.unique_share > 0.1
    )


def _unspaced_length(answer: str) -> int:
    """About two Chinese or Japanese characters make a word."""
    return 0 if answer.isascii() else len(re.findall("[\u3040-\u9fff]", answer)) // 2


def is_contact(answer: str) -> bool:
    return bool(_VALUES[CONTACT].search(answer))


def could_identify(answer: str) -> bool:
    """For a single answer, such as one typed into an "Other" box."""
    return is_contact(answer) or names.is_person(answer)
