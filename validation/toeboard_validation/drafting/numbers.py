"""A column of numbers: a rating, a set of codes or a quantity, and the values that it can take."""

import math
import re
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_core.codebook.answers import LARGEST_FRACTION, percentage
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.languages import asks_for, entries, header_words, mentions
from toeboard_validation.drafting import private
from toeboard_validation.drafting.guess import Guess, Reason, guess, set_aside
from toeboard_validation.drafting.missing import is_no_number
from toeboard_validation.drafting.tally import STRAY_SHARE, Tally

QUANTITY = Reason("quantity", "numbers")
RATING = Reason("rating", "a few small whole numbers")
CODES = Reason("codes", "codes with no order")

_WITH_UNIT = re.compile(r"([-+]?\d(?:[\d.,' ]*\d)?) ?([^\d\s.,:;+\-–~/()%<>=][^\d\s]{0,11})")
_LETTERED_CODE = re.compile(r"(?![IO]\d)[A-Z]{1,2}\d{2,}")  # I and O get typed for 1 and 0.
_FEWEST_TO_JUDGE = 30
_TIGHT = 2.0
"""The ratio of the quartiles, under which a quantity has no long tail: a height, not a cost."""
_VERY_TIGHT = 1.3
_AGES = (10, 110)
_SLIP_ABOVE, _SLIP_BELOW, _SURELY_A_SLIP = 2.5, 5, 7
_ROOM, _ROOM_FOR_A_TAIL = 5, 100


def are_numbers(tally: Tally) -> bool:
    """All but a few slips, to which the gate will point. In a small file one slip is over 2%."""
    share = tally.share(list(tally.numbers))
    return share >= 1 - STRAY_SHARE or (share >= 0.95 and round((1 - share) * tally.answered) <= 2)


def percentages(tally: Tally) -> Guess | None:
    """Out of 1, as a workbook holds them, unless some are typed without their sign."""
    points = {a: p for a in tally.counts if "%" in a and (p := percentage(a)) is not None}
    if not points or len(points) < 0.5 * len(tally.numbers):
        return None
    texts = list(tally.counts.keys() - points.keys() - tally.numbers.keys())
    if tally.share([answer for answer in texts if not is_no_number(answer)]) > STRAY_SHARE:
        return None
    whole = 100 if any(abs(number) > 1 for number in tally.numbers.values()) else 1
    is_share = all(0 <= one <= 100 for one in points.values())
    widest = LARGEST_FRACTION * whole
    return guess(
        Reason("percentages", f"percentages, where 12% is read as {0.12 * whole:g}"),
        type="numeric",
        range=(0, whole) if is_share else (-widest, widest),
        missing=sorted(filter(is_no_number, texts)),
    )


def _unit_last(answer: str) -> str:
    """Only money has its unit first. "Site 3" is no number."""
    found = re.fullmatch(r"(\D{1,4}?) ?(\d.*)", answer)
    is_money = found and spelling_key(found[1]).rstrip(".") in _currencies()
    return f"{found[2]} {found[1]}" if found and is_money else answer


@cache
def _currencies() -> frozenset[str]:
    from babel import Locale

    locales = [Locale.parse(place) for entry in entries("locales") for place in entry.split("|")]
    signs = {sign for one in locales for sign in one.currency_symbols.values()}
    return frozenset(spelling_key(sign) for sign in signs if len(sign) > 1)


def without_units(tally: Tally) -> tuple[Tally, tuple[str, ...]] | None:
    """The numbers of "16 ft" and "22 years", with the spellings of their one unit."""
    if len(tally.numbers) == len(tally.counts):
        return None
    parts = {a: found for a in tally.counts if (found := _WITH_UNIT.fullmatch(_unit_last(a)))}
    seen: Counter[str] = Counter()
    for answer, found in parts.items():
        seen[spelling_key(found[2])] += tally.counts[answer]
    if len(parts) < 3 or len({found[1] for found in parts.values()}) < 3:
        return None
    usual = seen.most_common(1)[0][0].rstrip(".")
    units = sorted(one for one in seen if one.rstrip("s.") == usual.rstrip("s") or one == usual)
    counts: Counter[str] = Counter()
    for answer, count in tally.counts.items():
        has_unit = answer in parts and spelling_key(parts[answer][2]) in units
        counts[parts[answer][1] if has_unit else answer] += count
    bare = replace(
        tally, counts=dict(counts), distinct=tally.distinct - len(tally.counts) + len(counts)
    )
    return (
        (bare, tuple(units))
        if are_numbers(bare.without(list(filter(is_no_number, counts))))
        else None
    )


def are_codes(header: str, tally: Tally) -> Reason | None:
    """Whole numbers that stand for industries, districts or items, and have no size."""
    values = sorted(set(tally.numbers.values()))
    if len(values) < 3 or not all(value.is_integer() for value in values):
        return None
    if mentions(header, "headers.count", "headers.measure"):
        return None
    is_short = len(header_words(header).split()) <= 5
    is_rating = values[-1] <= 10 and mentions(header, "headers.graded")
    kinds = ("headers.category", "headers.occupation", "headers.territory", "headers.code")
    is_named = mentions(header, *kinds) or mentions(header, "headers.only_id")
    if is_short and is_named and not is_rating:
        return CODES
    is_year = values[0] >= 1900 and values[-1] <= 2100
    has_one_length = values[0] >= 1000 and len(f"{values[0]:.0f}") == len(f"{values[-1]:.0f}")
    are_round = all(value % 50 == 0 for value in values)
    are_padded = any(re.fullmatch(r"0\d+", answer) for answer in tally.numbers) and values[-1] > 99
    # A quantity whose values recur fills its range, so there a letter is only a slip.
    is_scattered = len(values) < 0.1 * (values[-1] - values[0])
    are_lettered = is_scattered and any(map(_LETTERED_CODE.fullmatch, tally.counts))
    look_coded = are_padded or has_one_length or are_lettered
    if look_coded and tally.unique_share < 0.05 and not (is_year or are_round):
        return CODES.doubted(
            'Read as codes with no order. If they are amounts, give type = "numeric".'
        )
    return None


def guess_numbers(header: str, tally: Tally, is_target: bool, is_log: bool) -> Guess:
    values = sorted(set(tally.numbers.values()))
    codes = [int(value) for value in values if value.is_integer()]
    if len(codes) < len(values) or len(values) < 2:
        return quantity(header, tally, is_target, is_log)
    if mentions(header, "headers.count") and codes != [0, 1]:
        return quantity(header, tally, is_target, is_log)
    codes = codes if is_log else _without_slips(codes, tally)
    if len(codes) == 2 and (is_target or (codes[0] >= -1 and codes[1] <= 10)):
        return guess(RATING, type="binary", levels=codes)
    if codes[0] < -5 or codes[-1] > 10:
        if private.is_id_header(header) and not is_target and "index" not in header.lower():
            return set_aside(private.IDENTIFIER)
        return quantity(header, tally, is_target, is_log)
    # A lone gap, or an unused 1, is a point on the scale that nobody happened to choose.
    gaps = [code + 1 for code in codes if code + 2 in codes] + [1] * (codes[0] == 2)
    return guess(RATING, type="ordinal", levels=sorted({*codes, *gaps}))


def _without_slips(codes: list[int], tally: Tally) -> list[int]:
    """A 44 among 1 to 5. A scale ends on a step that people use, while a count tails off."""
    given = Counter(tally.values.astype(int).tolist())
    for size in range(min(len(codes) - 1, 11), 1, -1):
        scale, slips = codes[:size], sum(given[code] for code in codes[size:])
        are_doubled = all(_is_two_keys(code, scale) for code in codes[size:])
        is_apart = are_doubled and scale[-1] - scale[0] == size - 1
        is_rare = slips <= max(1, STRAY_SHARE * tally.answered)
        is_used = given[scale[-1]] >= max(3, 0.02 * tally.answered, slips)
        if is_apart and is_rare and is_used and 0 <= scale[0] <= 2 and scale[-1] <= 10:
            return scale
    return codes


def _is_two_keys(code: int, scale: list[int]) -> bool:
    """Where the values may be counts, as they do not start at 1, only one key pressed twice."""
    keys = set(str(code))
    return code > 10 and keys <= set(map(str, scale)) and (scale[0] == 1 or len(keys) == 1)


def quantity(header: str, tally: Tally, is_target: bool, is_log: bool) -> Guess:
    """The range leaves room for next year's answers, and none for a slipped decimal point."""
    values = tally.values
    if len(values) < _FEWEST_TO_JUDGE or values[0] == values[-1]:
        return guess(QUANTITY, type="numeric")
    is_age = ((values >= _AGES[0]) & (values <= _AGES[1])).mean() >= 1 - STRAY_SHARE
    if is_age and asks_for(header, "headers.age", "headers.person") and not is_log:
        return guess(QUANTITY, type="numeric", range=_AGES)
    usual = _usual_values(values)
    has_slips = usual is not None and len(usual) < len(values)
    if usual is not None and has_slips and (is_log or _could_be_true(values, usual)):
        far = values[-1] if values[-1] > usual[-1] else values[0]
        check = f"{far:g} is far from its other values, and is kept. Check that it is no typo."
        return guess(Reason("far_value", QUANTITY.text, check), type="numeric")
    # A target's range bounds its predictions, which the data's own limits do better.
    if is_log or (is_target and not has_slips):
        return guess(QUANTITY, type="numeric")
    if usual is not None and has_slips:
        low = -_round_up(-usual[0] / _SLIP_BELOW) if values[0] < usual[0] else 0
        high = _round_up(_SLIP_ABOVE * usual[-1] / 1.1)
    else:
        middle = float(np.median(values))
        has_tail = values[-1] > _TIGHT**2 * middle
        high = _round_up((_ROOM_FOR_A_TAIL if has_tail else _ROOM) * float(np.abs(values).max()))
        # Such as temperatures, which come close to nought and may pass it.
        is_near_nought = values[0] < middle / _TIGHT**2 and not has_tail
        is_amount = mentions(header, "headers.count", "headers.measure")
        low = -high if values[0] < 0 or (is_near_nought and not is_amount) else 0
    if high <= LARGEST_FRACTION < values[-1] * LARGEST_FRACTION and not has_slips:
        high = LARGEST_FRACTION + 1  # A narrower range would read 12% as 0.12.
    return guess(QUANTITY, type="numeric", range=(low, high))


def _usual_values(values: Floats) -> Floats | None:
    """Less the few that a wide gap parts from the rest. None for a quantity with a long tail."""
    few = max(1, int(STRAY_SHARE * len(values)))
    lower, upper = np.quantile(values, [0.25, 0.75])
    if values[few] <= 0 or upper > _TIGHT * lower or values[-few - 1] > _TIGHT**2 * upper:
        return None
    start, end = few, len(values) - few
    while end < len(values) and values[end] <= _SLIP_ABOVE * values[end - 1]:
        end += 1
    while start:
        below, above = values[start - 1 : start + 1]
        # Nought is a true answer to much that is otherwise tight, such as hours worked.
        if below and _SLIP_BELOW * below < above and above - below > 2 * (upper - lower):
            break
        start -= 1
    return values[start:end]


def _could_be_true(values: Floats, usual: Floats) -> bool:
    """The worst fall may be four times the next. Only a body's measures are tighter than that."""
    lower, upper = np.quantile(usual, [0.25, 0.75])
    is_near = values[-1] < _SURELY_A_SLIP * usual[-1] and _SURELY_A_SLIP * values[0] > usual[0]
    return bool(is_near and upper > _VERY_TIGHT * lower)


def _round_up(number: float) -> float:
    """To two significant figures."""
    if number == 0:
        return 0
    step = 10.0 ** (math.floor(math.log10(abs(number))) - 1)
    return float(f"{math.ceil(number / step) * step:.2g}")
