"""A column whose file gives its codes labels, as SPSS and Stata do. The codes give the order."""

import re
from collections.abc import Sequence
from typing import Any

from toeboard_core.codebook.column import MAX_LEVELS
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.languages import mentions, plain, words
from toeboard_core.reading.sheet import Facts
from toeboard_validation.drafting.categories import WHICH_IS_YES, looks_graded
from toeboard_validation.drafting.guess import Guess, Reason, guess
from toeboard_validation.drafting.lexicon import Lexicon
from toeboard_validation.drafting.looks import Look, look
from toeboard_validation.drafting.ordering import (
    has_a_grade,
    in_order,
    is_no_opinion,
    is_scale_word,
    negative_first,
)
from toeboard_validation.drafting.tally import Tally

_IN_CODE_ORDER = Reason("labelled_order", "labelled codes, in their order")
_NO_ORDER = Reason("labelled_categories", "labelled codes with no order")
_CONVENTIONAL = ("8", "9", "88", "98", "99")
_MOST_UNLABELLED, _LONGEST_SCALE = 9, 11


def missing_labels(facts: Facts) -> list[str]:
    """ "Don't know" is no step of a scale, unless its code puts it in the middle of one."""
    real = [at for at, label in enumerate(facts.labels.values()) if not is_no_opinion(label)]
    first, last = (real[0], real[-1]) if len(real) > 1 else (0, -1)
    middles = words("grading.middle")
    return _detached(facts) + [
        code
        for at, (code, label) in enumerate(facts.labels.items())
        if is_no_opinion(label) and not (first < at < last and plain(label) in middles)
    ]


def _detached(facts: Facts) -> list[str]:
    """In a language that we have no list for, "don't know" is the 8 or 9 after a run from 1."""
    codes = [code for code, label in facts.labels.items() if not is_no_opinion(label)]
    run = [code for code in codes if code not in _CONVENTIONAL]
    if not 2 <= len(run) <= 5 or run != [str(at + 1) for at in range(len(run))]:
        return []
    lexicon = Lexicon.of(list(facts.labels.values()))
    unread = (code for code in codes if look(facts.labels[code], lexicon) is not Look.WORDS)
    return [code for code in unread if code in _CONVENTIONAL]


def labelled(header: str, tally: Tally, facts: Facts, is_target: bool) -> Guess | None:
    """None where labels mark only a few special values of a quantity."""
    missing = missing_labels(facts)
    unlabelled = [answer for answer in tally.counts if answer not in facts.labels]
    codes = [code for code in (*facts.labels, *unlabelled) if code not in missing]
    if len(unlabelled) > _MOST_UNLABELLED or not 2 <= len(codes) <= MAX_LEVELS:
        return None
    if unlabelled and all(isinstance(answer_key(code), float) for code in codes):
        codes.sort(key=float)
    labels = [facts.labels.get(code, code) for code in codes]
    reason = _IN_CODE_ORDER if facts.is_ordered or unlabelled else _order(header, labels)
    kind = "nominal" if reason.code == _NO_ORDER.code else "ordinal"
    keys: dict[str, Any] = {"type": kind, "levels": [tally.level(code) for code in codes]}
    if len(codes) == 2:
        keys["type"], order = "binary", in_order(labels) or negative_first(labels)
        if order == labels[::-1] != labels:
            keys["positive"] = keys["levels"][0]
        is_unclear = is_target and not order and keys["levels"] != [0, 1]
        reason = _IN_CODE_ORDER.doubted(WHICH_IS_YES if is_unclear else "")
    # A label such as "6" on the code 7 would give one answer two meanings.
    clashes = any(
        answer_key(label) in {*map(answer_key, codes)} - {answer_key(code)}
        for code, label in zip(codes, labels, strict=True)
        if label[:1].isdigit()
    )
    if clashes or len({*map(answer_key, labels), ""}) <= len(labels):
        labels = [f"{label} [{code}]" for code, label in zip(codes, labels, strict=True)]
    return guess(reason, **keys, labels=labels if labels != codes else ())


def _order(header: str, labels: Sequence[str]) -> Reason:
    """Tools mark every variable as nominal by default, so that mark says nothing."""
    if ranked := in_order(labels):
        return _IN_CODE_ORDER if ranked in (labels, labels[::-1]) else _NO_ORDER.doubted(_SCRAMBLED)
    has_other = any(plain(label) in words("answers.other") for label in labels)
    if has_other or mentions(header, "headers.occupation", "headers.territory"):
        return _NO_ORDER
    if sum(bool(re.search(r"\d", label)) for label in labels) >= 0.7 * len(labels):
        return _IN_CODE_ORDER
    if len(labels) > _LONGEST_SCALE:
        return _NO_ORDER
    if sum(map(is_scale_word, labels)) >= len(labels) / 2 or looks_graded(header, labels):
        return _IN_CODE_ORDER
    lexicon = Lexicon.of(labels)
    unread = sum(look(label, lexicon) is not Look.WORDS for label in labels)
    is_likely = max(unread, sum(map(has_a_grade, labels))) >= len(labels) / 2
    if is_likely or mentions(header, "headers.graded"):
        check = 'Its codes are taken as an order. If it has none, give type = "nominal".'
        return _IN_CODE_ORDER.doubted(check)
    return _NO_ORDER


_SCRAMBLED = (
    "Its labels are a scale, but its codes run in another order, so it counts as having none. "
    'Put its levels and labels in order, and give type = "ordinal".'
)
