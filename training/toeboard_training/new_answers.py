"""Answers that a drafted codebook lacks only because no training row gave them.

Any fold of a cross-validation may hold the one roofer, or the one "Always". An answer that has no
such place on its question is read as blank, unless most of the column is such: that is another
coding, and is left for the caller to refuse.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from toeboard_core.codebook import Column
from toeboard_core.codebook.answers import LARGEST, UNREADABLE, AnswerParser
from toeboard_core.codebook.derivation import Derivation
from toeboard_core.codebook.parsing import Parsed
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.inference.predictor import Predictor
from toeboard_core.reading.typed import cell_text
from toeboard_validation.drafting.missing import is_no_number, missing_codes
from toeboard_validation.drafting.ordering import in_order, yes_or_no
from toeboard_validation.drafting.tally import Tally

_LONGEST_SCALE, _ROOM_ABOVE = 10, 3


def with_new_answers(predictor: Predictor, parsed: Parsed, max_bad_share: float) -> Parsed:
    """Its `bad_answers` are those of the columns that cannot be read."""
    codebook, encoding = predictor.model.codebook, predictor.model.manifest.encoding
    derivation = Derivation(codebook, [codebook.variables[name] for name in encoding.features])
    places = {name: at for at, name in enumerate(derivation.columns)}
    means = {encoding.features[t.feature]: t.mean for t in encoding.terms if t.level is None}

    @cache
    def value_of(name: str, text: str) -> float | None:
        # A new level is an average answer that matches no level's indicator.
        new_level = np.nextafter(means.get(name, 0), np.inf)
        return _value(codebook.columns[name], text, new_level) if name in places else None

    answers, left = parsed.answers.copy(), []
    for bad in parsed.bad_answers:
        if (value := value_of(bad.column, cell_text(bad.answer))) is None:
            left.append(bad)
        else:
            answers[bad.position, places[bad.column]] = value
    for name, count in Counter(bad.column for bad in left if bad.column in places).items():
        column = answers[:, places[name]]
        column[[bad.position for bad in left if bad.column == name]] = np.nan
        if count <= max(max_bad_share * len(column), np.isfinite(column).sum()):
            left = [bad for bad in left if bad.column != name]
    return Parsed(derivation.apply(answers), left, parsed.texts, answers)


def _value(column: Column, text: str, new_level: float) -> float | None:
    """As `AnswerParser` would give it, but it may lie between two levels."""
    key, known = answer_key(text), [str(one) for one in column.range or column.levels]
    if text in missing_codes(Tally.of(pd.Categorical([*known, text]))):
        return np.nan
    if column.type == "multi":
        bits = AnswerParser(column.model_copy(update={"open": True})).read(text)
        return None if bits == UNREADABLE else bits % 2 ** len(known)
    if column.type != "nominal" and is_no_number(text):
        return np.nan
    if column.type == "numeric":
        number = AnswerParser(column).read(text)
        return number if abs(number) <= LARGEST else None
    codes = [one for one in map(answer_key, known) if isinstance(one, float)]
    if not (codes if isinstance(key, float) else len(codes) < len(known)):
        return None  # A code where it learnt from words, or the other way round.
    if column.type == "nominal":
        return new_level
    if isinstance(key, float) and len(codes) == len(known):
        return _among_numbers(codes, key)
    value = _among_words(known, text)
    return new_level if value is None and column.type == "binary" else value


def _among_numbers(codes: Sequence[float], number: float) -> float | None:
    """A count, which starts at nought, has no upper end. On a scale of 1 to 5, 44 is a typo."""
    highest = max(_ROOM_ABOVE * codes[-1], _LONGEST_SCALE) if codes[0] else LARGEST
    is_on_scale = min(codes[0] - 1, 0) <= number <= highest and sorted(codes) == codes
    return float(np.interp(number, codes, range(len(codes)))) if is_on_scale else None


def _among_words(steps: Sequence[str], text: str) -> float | None:
    stated = [yes_or_no(one) for one in steps]
    if (said := yes_or_no(text)) is not None and said in stated:
        return stated.index(said)
    if not (order := in_order([*steps, text])):
        return None
    ranks = np.array([order.index(one) for one in steps])
    return float(np.interp(order.index(text), np.sort(ranks), np.argsort(ranks)))
