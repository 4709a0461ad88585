"""A column of words: a graded scale, a closed list, or an open one that pools its rare answers."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import pairwise
from typing import Any

from toeboard_core.codebook import Column
from toeboard_core.codebook.answers import has_bands, is_mangled_band
from toeboard_core.codebook.column import MAX_LEVELS, MAX_OPTIONS, OTHER
from toeboard_core.codebook.spelling import answer_key, digest, spelling_key
from toeboard_core.languages import mentions, plain, words
from toeboard_core.text.words import WORD
from toeboard_validation.drafting import names, private
from toeboard_validation.drafting.guess import Guess, Reason, guess, set_aside
from toeboard_validation.drafting.lexicon import Lexicon
from toeboard_validation.drafting.ordering import (
    are_nested,
    has_a_grade,
    in_order,
    is_no_opinion,
    is_scale_word,
    negative_first,
    share_a_stem,
    yes_or_no,
)
from toeboard_validation.drafting.tally import RARE_BELOW, STRAY_SHARE, Tally

GRADED = Reason("graded", "a graded scale")
CATEGORIES = Reason("categories", "answers with no order")
UNORDERED = Reason(
    "unordered_scale",
    "a scale whose order is not known",
    "It looks like a scale, but its order could not be worked out, so it counts as having none. "
    'List its levels from lowest to highest, and give type = "ordinal".',
)
NUMBERED = Reason(
    "could_be_names",
    "answers that could be people's names",
    "Its answers could be people's names, so they are numbered. To show them, delete the line "
    "private = true.",
)
WHICH_IS_YES = "Scores are about the second of its two answers. To change that, set positive."
LONGEST_CLOSED_LIST = 30
_FEW_ROWS = 50
_BARE_OPTION = re.compile(r"\S+(?: [^\sA-Z]+)?")
_TYPO_LIKENESS = 0.85
_SENTENCE_WORDS = 8


def merge_spellings(tally: Tally) -> tuple[Tally, dict[str, list[str]]]:
    """ "Some times" and "Sometimes." are one answer, and so are "Y" and "Yes"."""
    spellings: dict[object, list[str]] = {}
    for answer in tally.counts:
        has_digits = re.search(r"\d", answer)
        key: object = re.sub(r"[\s_-]|\.$", "", spelling_key(answer))
        stated = yes_or_no(answer)
        key = answer if has_digits or len(answer) < 3 or not key else key
        spellings.setdefault(key if stated is None else stated, []).append(answer)
    groups = [
        sorted(group, key=lambda a: not is_scale_word(a) or len(a) < 2)
        for group in spellings.values()
    ]
    counts = {group[0]: sum(map(tally.counts.__getitem__, group)) for group in groups}
    merged = replace(
        tally, counts=counts, distinct=tally.distinct - len(tally.counts) + len(counts)
    )
    return merged, {first: rest for first, *rest in groups if rest}


def graded(tally: Tally, is_target: bool, is_log: bool) -> Guess | None:
    if tally.distinct > LONGEST_CLOSED_LIST or len(tally.numbers) == tally.distinct:
        return None
    answers = list(tally.counts)
    aside = [answer for answer in answers if is_no_opinion(answer)]
    on_scale = [answer for answer in answers if answer not in aside]
    levels, typos = _steps(on_scale, tally), {}
    near = {} if levels else _near_misses(tally)
    # The dictionaries are slow to open, so they are asked only about what could be a scale.
    if near and _steps([answer for answer in on_scale if answer not in near], tally):
        lexicon = Lexicon.of(answers)
        typos = {typo: step for typo, step in near.items() if _is_slip_for(typo, step, lexicon)}
        levels = _steps([answer for answer in on_scale if answer not in typos], tally)
    if not levels:
        return None
    spelt, aside = [tally.level(answer) for answer in levels], sorted(aside)
    is_third_answer = len(levels) == 2 and tally.share(aside) > STRAY_SHARE and not is_target
    if aside and (is_log or is_third_answer):
        check = f'"{aside[0]}" counts as an answer. If it means none, move it to missing.'
        found = guess(
            CATEGORIES.doubted("" if is_log else check), type="nominal", levels=spelt + aside
        )
    else:
        kind = "binary" if len(levels) == 2 else "ordinal"
        found = guess(GRADED, type=kind, levels=spelt, missing=aside)
    typos = {typo: meant for typo, meant in typos.items() if meant in found.column.levels}
    if not typos:
        return found
    said = "; ".join(f'"{typo}" as "{meant}"' for typo, meant in typos.items())
    check = f"Taken for typos, and read so: {said}. If one is an answer, make it a level."
    return found.changed(found.reason.doubted(check), aliases=_aliases(typos))


def _steps(answers: Sequence[str], tally: Tally) -> list[str] | None:
    """An answer off the scale is a slip if it is rare enough; the gate will point to its row."""
    slips = [a for a in answers if tally.counts[a] < 3 and not is_scale_word(a)]
    levels = in_order(answers)
    if not levels and sum(map(tally.counts.__getitem__, slips)) <= _few(tally):
        return in_order([answer for answer in answers if answer not in slips])
    return levels


def _near_misses(tally: Tally) -> dict[str, str]:
    """From each answer on no scale to the step or commoner answer that it nearly spells."""
    found = {}
    for answer, count in tally.counts.items():
        if not is_scale_word(answer) and not re.search(r"\d", answer):
            others = {plain(a): a for a, n in tally.counts.items() if n > count or is_scale_word(a)}
            if meant := _nearest(answer, others):
                found[answer] = others[meant]
    return found


def _nearest(answer: str, spellings: Collection[str]) -> str | None:
    likeness = _TYPO_LIKENESS - 0.1 * (len(answer) < 7)
    found = get_close_matches(plain(answer), spellings, 1, likeness) if len(answer) > 3 else []
    return found[0] if found else None


def _is_slip_for(answer: str, step: str, lexicon: Lexicon) -> bool:
    """ "Sometime" is a word, but beside "Sometimes" it has only lost its last letter."""
    return plain(answer) == plain(step)[:-1] or _is_misspelt(answer, plain(step), lexicon)


def _is_misspelt(answer: str, meant: str, lexicon: Lexicon) -> bool:
    """Austria is no slip for Australia, nor "unskilled" for "skilled"."""
    changed = [word for word in re.findall(r"\w+", answer) if plain(word) not in meant.split()]
    is_word = (lexicon.is_listed(plain(w)) or lexicon.is_word(w) or len(w) < 3 for w in changed)
    return plain(answer) == meant or not all(is_word)


def _few(tally: Tally) -> float:
    return max(STRAY_SHARE * tally.answered, tally.answered >= 20)


def categories(header: str, tally: Tally, is_target: bool, is_log: bool) -> Guess:
    misspelt = typos(tally)
    slips = [*misspelt, *_slips(tally, is_target)]
    rest = tally.without(slips)
    answers = [answer for answer in rest.counts if can_be_listed(answer)]
    once = [answer for answer, count in rest.counts.items() if count == 1]
    # An answer given once was probably typed into an "Other" box, unless the file is tiny.
    are_options = tally.rows < _FEW_ROWS and all(map(_BARE_OPTION.fullmatch, once))
    is_short = len(answers) == rest.distinct <= LONGEST_CLOSED_LIST
    is_closed = is_short and (not remarks(rest) if is_target else not once or are_options)
    # A log loses no record to a slip, since every one of them is counted.
    if is_closed and not (is_log and len(slips) > len(misspelt)):
        keys: dict[str, Any] = _closed(answers, tally)
        found = guess(CATEGORIES, **keys)
        if keys["type"] == "binary" and is_target and not negative_first(answers):
            found = found.changed(CATEGORIES.doubted(WHICH_IS_YES))
        elif not is_log and looks_graded(header, answers):
            found = found.changed(UNORDERED)
        return _with_typos(found, misspelt) if is_log else found
    if not (levels := common_levels(rest)):
        return set_aside(Reason("all_rare", "no answer that is common enough to list"))
    found = guess(CATEGORIES, type="nominal", levels=list(map(tally.level, levels)), open=True)
    return _with_typos(found, {typo: meant for typo, meant in misspelt.items() if meant in levels})


def _closed(answers: Sequence[str], tally: Tally) -> dict[str, Any]:
    is_binary = len(answers) == 2
    ordered = (negative_first(answers) if is_binary else None) or sorted_levels(answers)
    return {"type": "binary" if is_binary else "nominal", "levels": list(map(tally.level, ordered))}


def looks_graded(header: str, answers: Collection[str]) -> bool:
    steps = [answer for answer in answers if not is_no_opinion(answer)]
    if not 3 <= len(steps) <= 11 or mentions(
        header, "headers.occupation", "headers.category", "headers.place"
    ):
        return False
    is_terse = max(len(answer.split()) for answer in steps) <= 5
    is_worded = share_a_stem(steps) and are_nested(steps)
    is_graded = sum(has_a_grade(one) or has_bands([one]) for one in steps) >= 0.6 * len(steps)
    return is_terse and (is_graded or is_worded)


def typos(tally: Tally) -> dict[str, str]:
    """From each rare non-word to the common answer that it nearly spells."""
    common = {plain(a): a for a, count in tally.counts.items() if count >= RARE_BELOW}
    rare = [a for a, count in tally.counts.items() if count < 3 and not re.search(r"\d", a)]
    if not common or len(rare) * len(common) > 20_000:
        return {}
    near = {answer: meant for answer in rare if (meant := _nearest(answer, common))}
    lexicon = Lexicon.of(common) if near else Lexicon()
    return {a: common[meant] for a, meant in near.items() if _is_misspelt(a, meant, lexicon)}


def _aliases(typos: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    return {meant: tuple(a for a in typos if typos[a] == meant) for meant in typos.values()}


def _with_typos(found: Guess, typos: Mapping[str, str]) -> Guess:
    if not typos:
        return found
    check = "Rare near-spellings count as the common answer; see its aliases."
    return found.changed(Reason("typos", "answers with typos", check), aliases=_aliases(typos))


def _slips(tally: Tally, is_target: bool) -> list[str]:
    """A lone number among words, or a remark in place of an outcome. The gate points to them."""
    once = [answer for answer, count in tally.counts.items() if count == 1]
    slips = [answer for answer in once if answer in tally.numbers] if len(tally.numbers) < 3 else []
    slips = slips if len(slips) == len(tally.numbers) else []
    if is_target:
        longest = max((len(one.split()) for one, n in tally.counts.items() if n > 1), default=0)
        slips += [answer for answer in once if len(answer.split()) > longest + 1]
        slips += [answer for answer in remarks(tally) if answer not in slips]
    return slips if are_few(slips, tally) else []


def are_few(slips: Collection[str], tally: Tally) -> bool:
    return len(slips) <= _few(tally)


def remarks(tally: Tally) -> list[str]:
    """The answers given once that are prose or could identify someone, unlike those that recur."""
    once = [answer for answer, count in tally.counts.items() if count == 1]
    recurring = [answer for answer, count in tally.counts.items() if count > 1]
    if not once or not recurring:
        return []
    lexicon = Lexicon.of(recurring)
    longest = max(len(WORD.findall(answer)) for answer in recurring)
    known = {word for answer in recurring for word in WORD.findall(answer.lower())}

    def is_long(answer: str) -> bool:
        return len(WORD.findall(answer)) > max(2 * longest, _SENTENCE_WORDS)

    def is_sentence(answer: str) -> bool:
        count = len(answer.split())
        ends = count > 2 and answer.endswith((".", "!")) and "." not in answer.split()[-1][:-1]
        return ends or answer.endswith("。") or count > max(longest + 1, _SENTENCE_WORDS)

    def has_a_name(answer: str) -> bool:
        """A person's, or capitalised words that are in no dictionary."""
        said = WORD.findall(answer)
        pairs = (
            " ".join(pair) for pair in pairwise(said) if known.isdisjoint(map(str.lower, pair))
        )
        odd = [
            w for w in said if w.istitle() and w.isalpha() and len(w) > 2 and not lexicon.is_word(w)
        ]
        return any(map(private.could_identify, [answer, *pairs])) or len(odd) >= (
            1 if len(said) > 2 else 2
        )

    tests = [test for test in (is_long, is_sentence, has_a_name) if not any(map(test, recurring))]
    return [answer for answer in once if any(test(answer) for test in tests)]


def multi_select(options: Mapping[str, int], tally: Tally) -> Guess:
    least = RARE_BELOW if min(options.values()) < 2 and tally.rows >= _FEW_ROWS else 2
    common = sorted(options, key=lambda option: (-options[option], option))
    listed = [o for o in common if options[o] >= least and can_be_listed(o)][:MAX_OPTIONS]
    levels = [tally.level(option) for option in sorted(listed, key=spelling_key)]
    reason = Reason("multi_select", "several choices to an answer")
    return guess(reason, type="multi", levels=levels, open=len(listed) < len(options))


def made_private(header: str, found: Guess, counts: Mapping[str, int], *, vouched: bool) -> Guess:
    """The same guess if its answers are no people's names. Else they are numbered, or set aside."""
    shown = set(map(answer_key, (*found.column.levels, *found.column.labels)))
    listed = [a for a, n in counts.items() if n >= RARE_BELOW or answer_key(a) in shown]
    others = [answer for answer in counts if counts[answer] < RARE_BELOW]
    verdict = names.judge(header, listed or others[:100], others, vouched=vouched)
    if verdict is names.Verdict.WORDS and not any(map(private.is_contact, listed)):
        return found
    if verdict is names.Verdict.PEOPLE:
        return set_aside(private.NAME)
    kind = "multi" if found.column.type == "multi" else "nominal"
    column = Column(type=kind, open=True, private=True)
    column = column.model_copy(update=numbered_levels(column, counts))
    return Guess(column, NUMBERED) if column.levels else set_aside(private.NAME)


def numbered_levels(column: Column, counts: Mapping[str, int]) -> dict[str, tuple[str, ...]]:
    """The commonest answer is No. 1. Alphabetical order would tell who is who."""
    common = [(-n, digest(answer_key(answer))) for answer, n in counts.items() if n >= RARE_BELOW]
    room = MAX_OPTIONS if column.type == "multi" else MAX_LEVELS
    digests = tuple(dict.fromkeys([*column.digests, *(one for _, one in sorted(common))]))[:room]
    return {"levels": tuple(f"No. {at + 1}" for at in range(len(digests))), "digests": digests}


def can_be_listed(answer: str) -> bool:
    return spelling_key(answer) != OTHER and not private.is_contact(answer)


def common_levels(tally: Tally, room: int = MAX_LEVELS) -> list[str]:
    """The answers that an open list may spell out. A form's own "Prefer not to say" is one."""
    offered = words("answers.declined")
    common = [a for a, n in tally.counts.items() if n >= RARE_BELOW or plain(a) in offered]
    return sorted_levels(
        [a for a in common if can_be_listed(a) and not is_mangled_band(a, False)][:room]
    )


def sorted_levels(answers: Sequence[str]) -> list[str]:
    """Numbers by size, then text by the alphabet, so that the rows' order never matters."""
    return sorted(answers, key=lambda one: (isinstance(key := answer_key(one), str), key))
