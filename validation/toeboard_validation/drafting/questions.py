"""The type, levels and missing codes that one question's answers suggest."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from toeboard_core.codebook import Column
from toeboard_core.codebook.answers import LARGEST_FRACTION, has_bands, is_mangled_band, percentage
from toeboard_core.codebook.column import MAX_LEVELS, MAX_OPTIONS, NO_YES, OTHER
from toeboard_core.codebook.spelling import answer_key, spelling_key
from toeboard_core.reading.sheet import Facts
from toeboard_validation.drafting import private
from toeboard_validation.drafting.choices import find_options
from toeboard_validation.drafting.names import could_be_names
from toeboard_validation.drafting.ordering import (
    in_order,
    is_no_opinion,
    is_scale_word,
    negative_first,
)
from toeboard_validation.drafting.tally import RARE_BELOW, Tally

_NO_ANSWER = {"?", "??", "[]", ".", "-", "--", "-99", "-999", "-9999"}
_NO_ANSWER |= {"#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!"}
_NO_NUMBER = {"na", "n/a", "n.a.", "nan", "null", "none", "nil", "missing", "unknown"}
_CODES = {-9999, -999, -99, -98, -88, -77, -9, -8, -7, -1}
_CODES |= {77, 88, 97, 98, 99, 888, 998, 999, 9999, 99999}
_INITIALS = {"y": "yes", "n": "no"}
_TICKS = {"x", "✓", "✔", "1", "y", "yes", "true", "checked", "selected", "on"}
_COUNTED = re.compile(
    r"\b(?:how many|number of|count|years|months|days|hours|age|stories|storeys)\b"
)
_CODED = re.compile(r"\b(?:code|type|cause|category|trade|occupation|region|nature|department)s?\b")
_BARE_OPTION = re.compile(r"\S+(?: [^\sA-Z]+)?")
_NUMBER_LIKE = re.compile(r"[-+$€£ ]*\d[\d., ]*[a-z ]{0,8}$")
_UNCLEAR_NUMBERS = (
    'numbers with words among them, or written like 1,234; declare type = "numeric" to see which'
)
_STRAY_SHARE = 0.02
_LONGEST_CLOSED_LIST = 30
_FEW_ROWS = 50


@dataclass(frozen=True)
class Guess:
    column: Column
    reason: str = ""
    """Why it is set aside, or what the user should check."""


def set_aside(reason: str) -> Guess:
    return Guess(Column(role="ignore"), reason)


def _guess(reason: str = "", **keys: Any) -> Guess:
    return Guess(Column(**keys), reason)


def guess_question(
    header: str, tally: Tally, facts: Facts, *, is_target: bool, is_log: bool
) -> Guess:
    missing = _missing_codes(tally) if not facts.labels else []
    guess = _guess_answers(header, _without(tally, missing), facts, is_target, is_log)
    if not guess.column.holds_answers:
        return guess
    taken = {answer_key(spelling) for _, spelling, _ in guess.column.spellings()}
    codes = [
        tally.level(code) for code in (*facts.missing, *missing) if answer_key(code) not in taken
    ]
    changes = {
        "role": "target" if is_target else "feature",
        "missing": (*guess.column.missing, *dict.fromkeys(codes)),
        "wording": facts.wording if facts.wording != header else None,
    }
    return replace(guess, column=guess.column.model_copy(update=changes))


def _without(tally: Tally, answers: Collection[str]) -> Tally:
    if not answers:
        return tally
    return replace(
        tally,
        counts={answer: n for answer, n in tally.counts.items() if answer not in answers},
        answered=tally.answered - sum(tally.counts[answer] for answer in answers),
        distinct=tally.distinct - len(answers),
    )


def _missing_codes(tally: Tally) -> list[str]:
    """Marks that mean nothing else, and codes such as 999 that lie far from the real answers."""
    numbers, texts = tally.numbers, [a for a in tally.counts if a not in tally.numbers]
    missing = [answer for answer in texts if spelling_key(answer) in _NO_ANSWER]
    words = [a for a in texts if spelling_key(a) in _NO_NUMBER or is_no_opinion(a)]
    real = [number for number in numbers.values() if number not in _CODES]
    others = [answer for answer in texts if answer not in missing and answer not in words]
    if len(real) > 1 and tally.share(others) <= _STRAY_SHARE:
        # Among numbers, "None" may well mean nought, so it is left to stand as a level.
        missing += [answer for answer in words if spelling_key(answer) not in ("none", "nil")]
    low, high = min(real, default=1), max(real, default=1)
    for answer, code in numbers.items():
        is_far = code > 3 * max(high, 1) or code > max(high * 1.5, 900) or code < min(4 * low, -6)
        is_below = code < 0 and len(real) > 1 and low >= (1 if code == -1 else 0)
        if code in _CODES and (is_far or is_below):
            missing.append(answer)
    if sorted(set(real)) in ([1, 2, 9], [1, 2, 3, 4, 9], [1, 2, 3, 4, 5, 9]):
        missing += [answer for answer, code in numbers.items() if code == 9]
    return missing


def _guess_answers(header: str, tally: Tally, facts: Facts, is_target: bool, is_log: bool) -> Guess:
    if not tally.counts:
        return set_aside("no answers")
    bands = has_bands(list(tally.counts)[:50])
    mangled = [a for a in tally.counts if is_mangled_band(a, bands)] if tally.distinct <= 15 else []
    if mangled and len(mangled) > tally.distinct - 2:
        return set_aside("dates, or bands such as 1-2 that Excel turned into dates")
    tally = _without(tally, mangled)
    about = f"{header} {facts.wording}" if facts.wording else header
    if shares := _percentages(tally):
        return shares
    worded = _worded_scale(tally, is_log)
    if worded and all(map(is_scale_word, map(str, worded.column.levels))):
        return worded
    labelled_counts = {facts.labels.get(answer, answer): n for answer, n in tally.counts.items()}
    in_words = replace(tally, counts=labelled_counts) if facts.labels else tally
    kind = private.private_kind(header, in_words)
    if facts.wording and not kind:
        kind = private.private_kind(facts.wording, in_words)
    if not kind and could_be_names(private.header_words(facts.wording or header), in_words.counts):
        kind = private.NAME
    is_graded = worded or (facts.labels and in_order(list(labelled_counts)))
    if kind and not (is_graded and kind in (private.FREE_TEXT, private.NAME)):
        return set_aside(kind)
    if facts.labels and (labelled := _labelled(tally, facts)):
        return labelled
    if tally.distinct == 1:
        return _single_answer(header, tally, is_log)
    options = find_options(about, tally) if not _are_decimals(tally) else None
    if options:
        return multi_select(options, tally)
    has_lettered_codes = sum(bool(re.fullmatch(r"[A-Z]+\d+", a)) for a in tally.counts) > 1
    if _are_numbers(tally) and not has_lettered_codes:
        return _numbers(private.header_words(about), tally, is_target)
    if worded:
        return worded
    if (
        tally.unique_share > 0.2
        and tally.share(list(filter(_NUMBER_LIKE.match, tally.counts))) > 0.8
    ):
        return set_aside(_UNCLEAR_NUMBERS)
    if private.is_free_text(about, tally):
        return set_aside(private.FREE_TEXT if tally.answered >= 5 else "too few answers to tell")
    return _categories(tally, is_target)


def _are_numbers(tally: Tally) -> bool:
    """All but a few slips, to which the gate will point. In a small file one slip is over 2%."""
    share = tally.share(list(tally.numbers))
    return share >= 1 - _STRAY_SHARE or (share >= 0.95 and round((1 - share) * tally.answered) <= 2)


def _percentages(tally: Tally) -> Guess | None:
    """Out of 1, as a workbook holds them, unless some are typed without their sign."""
    points = {a: p for a in tally.counts if "%" in a and (p := percentage(a)) is not None}
    if not points or len(points) < 0.5 * len(tally.numbers):
        return None
    words = list(tally.counts.keys() - points.keys() - tally.numbers.keys())
    if tally.share([a for a in words if spelling_key(a) not in _NO_NUMBER]) > _STRAY_SHARE:
        return None
    whole = 100 if any(abs(number) > 1 for number in tally.numbers.values()) else 1
    is_share = all(0 <= one <= 100 for one in points.values())
    widest = LARGEST_FRACTION * whole
    return _guess(
        f"By its range, 12% is read as {0.12 * whole:g}.",
        type="numeric",
        range=(0, whole) if is_share else (-widest, widest),
        missing=sorted(a for a in words if spelling_key(a) in _NO_NUMBER - {"none", "nil"}),
    )


def _are_decimals(tally: Tally) -> bool:
    """Qualtrics joins the codes of chosen options as 1,3, which could also be a number."""
    if not tally.numbers or tally.share(list(tally.numbers)) < 1 - _STRAY_SHARE:
        return False
    pairs = [answer.split(",") for answer in tally.counts if "," in answer]
    return tally.delimiter == ";" or not all(
        len(p) == 2 and "0" < p[0] < p[1] and len(p[0] + p[1]) == 2 for p in pairs
    )


def _worded_scale(tally: Tally, is_log: bool) -> Guess | None:
    if tally.distinct > _LONGEST_CLOSED_LIST or len(tally.numbers) == tally.distinct:
        return None
    # "Agree." is "Agree" and "Y" is "Yes". The commoner spelling comes first.
    spellings: dict[str, list[str]] = {}
    for answer in tally.counts:
        key = spelling_key(answer)
        key = key if is_no_opinion(answer) else key.rstrip(".")
        spellings.setdefault(_INITIALS.get(key, key), []).append(answer)
    answers = [first for first, *_ in spellings.values()]
    aside = [a for a in answers if is_no_opinion(a) or spelling_key(a) in ("n/a", "na")]
    on_scale = [answer for answer in answers if answer not in aside]
    # An answer off the scale is a slip if it is rare enough; the gate will point to its row.
    slips = [a for a in on_scale if tally.counts[a] < 3 and not is_scale_word(a)]
    levels = in_order(on_scale)
    if not levels and tally.share(slips) <= _STRAY_SHARE:
        levels = in_order([answer for answer in on_scale if answer not in slips])
    if not levels:
        return None
    aside.sort()
    spelt = [tally.level(answer) for answer in levels]
    aliases = {first: rest for first, *rest in spellings.values() if rest and first in levels}
    if aside and (is_log or len(levels) == 2):
        hint = f'If "{aside[0]}" means no answer, move it to missing and make the type ordinal.'
        hint = hint if len(levels) > 2 else ""
        return _guess(hint, type="nominal", levels=spelt + aside, aliases=aliases)
    kind = "binary" if len(levels) == 2 else "ordinal"
    return _guess(type=kind, levels=spelt, missing=aside, aliases=aliases)


def _labelled(tally: Tally, facts: Facts) -> Guess | None:
    """None where labels mark only a few special values of a quantity."""
    unlabelled = [answer for answer in tally.counts if answer not in facts.labels]
    codes = [*facts.labels, *unlabelled]
    if len(unlabelled) > 9 or not 2 <= len(codes) <= MAX_LEVELS:
        return None
    if unlabelled and all(isinstance(answer_key(code), float) for code in codes):
        codes.sort(key=float)
    missing = [code for code in codes if is_no_opinion(facts.labels.get(code, ""))]
    missing = missing if len(codes) - len(missing) > 2 else []
    codes = [code for code in codes if code not in missing]
    labels = [facts.labels.get(code, code) for code in codes]
    is_ordered = facts.is_ordered or unlabelled or in_order(labels) in (labels, labels[::-1])
    keys: dict[str, Any] = {
        "type": "binary" if len(codes) == 2 else "ordinal" if is_ordered else "nominal",
        "levels": [tally.level(code) for code in codes],
        "missing": [tally.level(code) for code in missing],
    }
    if len(codes) == 2 and in_order(labels) == labels[::-1]:
        keys["positive"] = keys["levels"][0]
    try:
        return _guess(**keys, labels=labels if labels != codes else ())
    except ValueError:
        return _guess("Its labels are left out: they repeat, or could be taken for codes.", **keys)


def _single_answer(header: str, tally: Tally, is_log: bool) -> Guess:
    (answer,) = tally.counts
    key = spelling_key(answer)
    is_tick = key in _TICKS or key in spelling_key(header)
    if tally.numbers and tally.rows < RARE_BELOW:
        return _guess(type="numeric")
    if not is_tick and tally.answered < RARE_BELOW:
        return set_aside("too few answers to tell")
    if is_log:
        return _guess(type="nominal", levels=[tally.level(answer)])
    if not is_tick or tally.answered == tally.rows or key == "no":
        return set_aside("the same answer from everyone")
    aliases = {} if key == "yes" else {"yes": [tally.level(answer)]}
    reason = "Read as a tick box, so an empty cell is no."
    return _guess(reason, type="binary", levels=NO_YES, aliases=aliases, blank="no")


def multi_select(options: Mapping[str, int], tally: Tally) -> Guess:
    least = RARE_BELOW if min(options.values()) < 2 and tally.rows >= _FEW_ROWS else 2
    common = sorted(options, key=lambda option: (-options[option], option))
    listed = [o for o in common if options[o] >= least and _can_be_listed(o)][:MAX_OPTIONS]
    levels = [tally.level(option) for option in sorted(listed, key=spelling_key)]
    return _guess(type="multi", levels=levels, open=len(listed) < len(options))


def _can_be_listed(answer: str) -> bool:
    return spelling_key(answer) != OTHER and not private.could_identify(answer)


def _numbers(words: str, tally: Tally, is_target: bool) -> Guess:
    values = sorted(set(tally.numbers.values()))
    if not all(value.is_integer() for value in values) or len(values) < 2:
        return _guess(type="numeric")
    codes = [int(value) for value in values]
    if _COUNTED.search(words) and (len(codes) > 2 or codes != [0, 1]):
        return _guess(type="numeric")
    if len(codes) == 2 and codes[0] >= -1 and codes[1] <= 10:
        return _guess(type="binary", levels=codes)
    if _CODED.search(words) and len(words.split()) <= 4 and tally.unique_share < 0.2:
        return replace(_categories(tally, is_target), reason="Read as codes with no order.")
    if codes[0] < -5 or codes[-1] > 10:
        return _guess(type="numeric")
    # A lone gap, or an unused 1, is a point on the scale that nobody happened to choose.
    gaps = [code + 1 for code in codes if code + 2 in codes] + [1] * (codes[0] == 2)
    return _guess(type="ordinal", levels=sorted({*codes, *gaps}))


def _categories(tally: Tally, is_target: bool) -> Guess:
    if is_target:
        tally = _without(tally, _remarks(tally))
    answers = [answer for answer in tally.counts if _can_be_listed(answer)]
    once = [answer for answer, count in tally.counts.items() if count == 1]
    is_short = len(answers) == tally.distinct <= _LONGEST_CLOSED_LIST
    # An answer given once was probably typed into an "Other" box, unless the file is tiny.
    are_options = tally.rows < _FEW_ROWS and all(map(_BARE_OPTION.fullmatch, once))
    if is_short and (is_target or not once or are_options):
        kind = "binary" if len(answers) == 2 else "nominal"
        ordered = negative_first(answers) if kind == "binary" else sorted_levels(answers)
        return _guess(type=kind, levels=[tally.level(answer) for answer in ordered])
    levels = common_levels(tally)
    if not levels:
        return set_aside("no answer that is common enough to list")
    return _guess(type="nominal", levels=[tally.level(answer) for answer in levels], open=True)


def _remarks(tally: Tally) -> list[str]:
    """Words of one's own in place of an outcome. Not being levels, the gate points to them."""
    longest = max((len(one.split()) for one, n in tally.counts.items() if n > 1), default=0)
    remarks = [one for one, n in tally.counts.items() if n == 1 and len(one.split()) > longest + 1]
    return remarks if tally.share(remarks) <= _STRAY_SHARE else []


def common_levels(tally: Tally, room: int = MAX_LEVELS) -> list[str]:
    """The answers that an open list may spell out."""
    common = [a for a, n in tally.counts.items() if n >= RARE_BELOW and _can_be_listed(a)]
    return sorted_levels([a for a in common if not is_mangled_band(a, False)][:room])


def sorted_levels(answers: Sequence[str]) -> list[str]:
    """Numbers by size, then text by the alphabet, so that the rows' order never matters."""
    return sorted(answers, key=lambda one: (isinstance(key := answer_key(one), str), key))
