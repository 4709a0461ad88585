"""Answers that stand for no answer."""

from collections.abc import Collection

from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.languages import plain, words
from toeboard_validation.drafting.guess import Reason
from toeboard_validation.drafting.ordering import is_no_opinion
from toeboard_validation.drafting.tally import STRAY_SHARE, Tally

_MARKS = {"?", "??", "[]", ".", "-", "--", "-99", "-999", "-9999"}
_MARKS |= {"#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!"}
_CODES = {-9999, -999, -99, -98, -88, -77, -9, -8, -7, -3, -2, -1}
_CODES |= {77, 88, 97, 98, 99, 888, 998, 999, 9999, 99999}
_LONG_TAIL = 4


def is_no_number(answer: str) -> bool:
    """Among numbers, "None" may well mean nought, so it is not one of these."""
    return plain(answer) in words("answers.no_number") or is_no_opinion(answer)


def missing_codes(tally: Tally) -> list[str]:
    """Marks that mean nothing else, and codes such as 999 that lie far from the real answers."""
    texts = [answer for answer in tally.counts if answer not in tally.numbers]
    missing = [
        a for a in texts if spelling_key(a) in _MARKS or plain(a) in words("answers.skipped")
    ]
    worded = [answer for answer in texts if answer not in missing and is_no_number(answer)]
    others = (
        [a for a in texts if a not in (*missing, *worded) and plain(a) not in words("answers.zero")]
        if len(texts) < 100
        else texts
    )
    if len(tally.numbers) > 1 and tally.share(others) <= STRAY_SHARE:
        missing += worded
    possible = possible_values(tally)
    return missing + [answer for answer in _far_codes(tally) if answer not in possible]


def possible_values(tally: Tally) -> list[str]:
    """A lone 99 at the end of a long tail, as of days lost, is more likely the worst case."""
    if not (codes := _far_codes(tally)):
        return []
    real = tally.without(codes).values
    has_tail = len(set(real)) > 7 and real[-1] > _LONG_TAIL * max(real[len(real) // 2], 1)
    return [a for a in codes if has_tail and 0 < tally.numbers[a] < 100 and tally.counts[a] < 3]


def _far_codes(tally: Tally) -> list[str]:
    numbers = tally.numbers
    real = sorted({number for number in numbers.values() if number not in _CODES})
    if len(real) == 1 and tally.distinct == 2 == len(numbers):
        return []  # Yes and no, as 0 and 99.
    low, high = min(real, default=1), max(real, default=1)
    is_symmetric = {-number for number in numbers.values()} == set(numbers.values())
    found = []
    for answer, code in numbers.items():
        is_far = code > 3 * max(high, 1) or code > max(high * 1.5, 900) or code < min(4 * low, -6)
        # -1 or -2 is a code beside a scale or an age, and a true value among temperatures.
        is_clear = low >= 1 and (high <= 11 or low > high / 5) if code > -4 else low >= 0
        is_below = code < 0 and len(real) > 1 and is_clear
        if code in _CODES and (is_far or is_below) and not is_symmetric:
            found.append(answer)
    if real in ([1, 2, 9], [1, 2, 3, 4, 9], [1, 2, 3, 4, 5, 9]):
        found += [answer for answer, code in numbers.items() if code == 9]
    return found


def code_doubt(tally: Tally, missing: Collection[str]) -> Reason | None:
    """A positive number may be a code or a true value, and the data cannot settle which."""
    if kept := possible_values(tally):
        check = f"{kept[0]} is kept as a true value. If it means no answer, list it under missing."
        return Reason("possible_code", "a long tail", check)
    codes = [a for a in missing if 0 < tally.numbers.get(a, 0) < 900]
    if codes:
        check = (
            f"{', '.join(codes)} is read as no answer. If it is a value, take it out of missing."
        )
        return Reason("missing_code", "a code far from the other answers", check)
    return None
