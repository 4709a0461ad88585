"""The type, levels and missing codes that one question's answers suggest."""

import re
from dataclasses import replace

from toeboard_core.codebook.answers import has_bands, is_mangled_band
from toeboard_core.codebook.column import NO_YES
from toeboard_core.codebook.spelling import answer_key, spelling_key
from toeboard_core.languages import mentions
from toeboard_core.reading.sheet import Facts
from toeboard_validation.drafting import categories, numbers, private
from toeboard_validation.drafting.choices import find_options, is_ranking
from toeboard_validation.drafting.growth import grown
from toeboard_validation.drafting.guess import Guess, Reason, guess, set_aside
from toeboard_validation.drafting.labelled import labelled, missing_labels
from toeboard_validation.drafting.missing import code_doubt, is_no_number, missing_codes
from toeboard_validation.drafting.ordering import (
    are_nested,
    has_a_grade,
    in_listed_order,
    is_scale_word,
    share_a_stem,
    yes_or_no,
)
from toeboard_validation.drafting.tally import RARE_BELOW, STRAY_SHARE, Tally

EMPTY = Reason("empty", "no answers")
CONSTANT = Reason("constant", "the same answer from everyone")
_TOO_FEW = Reason("too_few", "too few answers to tell")
_TICK_BOX = Reason("tick_box", "a tick box, so an empty cell is no")
_RANKING = Reason(
    "ranking",
    "a ranking",
    "It is a ranking, and is set aside. To use it, export each option's rank as its own column.",
)
_MANGLED = Reason(
    "mangled_bands",
    "dates, or bands such as 1-2 that Excel turned into dates",
    "It is set aside as dates. If Excel made them of bands such as 1-2, export it again as text.",
)
_UNCLEAR_NUMBERS = Reason(
    "unclear_numbers",
    "numbers with words or several units among them, or written like 1,234",
    'Its numbers cannot all be read, so it is set aside. Give type = "numeric" to see which.',
)
_UNLABELLED = Reason(
    categories.NUMBERED.code,
    categories.NUMBERED.text,
    "Its labels could be people's names, so only its codes are shown. To show them, add labels.",
)
_TICKS = {"x", "✓", "✔", "√", "1", "on"}
_NUMBER_LIKE = re.compile(r"[-+$€£ ]*\d[\d., ]*[^\d]{0,8}$")
_MOSTLY_BLANK = 0.1


def guess_question(
    header: str, tally: Tally, facts: Facts, *, is_target: bool, is_log: bool
) -> Guess:
    missing = missing_labels(facts) if facts.labels else missing_codes(tally)
    answers = tally.without(missing)
    found = _guess_answers(header, answers, facts, is_target, is_log)
    if not found.column.holds_answers:
        return found
    taken = {answer_key(spelling) for _, spelling, _ in found.column.spellings()}
    codes = [tally.level(c) for c in (*facts.missing, *missing) if answer_key(c) not in taken]
    found = found.changed(
        None if facts.labels else code_doubt(tally, missing),
        role="target" if is_target else "feature",
        missing=(*found.column.missing, *dict.fromkeys(codes)),
        wording=facts.wording if facts.wording != header else None,
    )
    if is_log and found.column.open:
        found = replace(found, column=grown(header, found.column, answers))
    if answers.answered < _MOSTLY_BLANK * tally.rows and found.column.blank is None:
        check = "Over nine in ten rows leave it blank. Check that the export is whole."
        return found.changed(Reason("mostly_blank", found.reason.text, check))
    return found


def _guess_answers(header: str, tally: Tally, facts: Facts, is_target: bool, is_log: bool) -> Guess:
    if not tally.counts:
        return set_aside(EMPTY)
    if tally.distinct == 1 and not facts.labels and _is_tick(header, tally):
        return _single_answer(header, tally, is_log)
    bands = has_bands(list(tally.counts)[:50])
    mangled = [a for a in tally.counts if is_mangled_band(a, bands)] if tally.distinct <= 15 else []
    if mangled and len(mangled) > tally.distinct - 2:
        return set_aside(_MANGLED)
    tally = tally.without(mangled)
    about = f"{header} {facts.wording}" if facts.wording else header
    if shares := numbers.percentages(tally):
        return shares
    if facts.labels and (found := labelled(about, tally, facts, is_target)):
        return _labels_made_private(about, found, tally, facts)
    merged, aliases = categories.merge_spellings(tally)
    scale = categories.graded(merged, is_target, is_log)
    measured = numbers.without_units(tally) if not facts.labels else None
    steps = [str(one) for one in scale.column.levels if not is_no_number(str(one))] if scale else []
    if scale and all(map(is_scale_word, steps)):
        return _with_aliases(scale, aliases)
    for text in filter(None, (header, facts.wording)):
        if (kind := private.private_kind(text, tally)) and not (
            scale and kind == private.FREE_TEXT
        ):
            return set_aside(kind)
    if scale and not measured and in_listed_order(steps):
        return _with_aliases(scale, aliases)
    if measured:
        bare, units = measured
        worded = tuple(filter(is_no_number, bare.counts))
        return numbers.quantity(about, bare, is_target, is_log).changed(units=units, missing=worded)
    if tally.distinct == 1 and tally.numbers:
        return _single_answer(header, tally, is_log)
    if is_ranking(tally):
        return set_aside(_RANKING)
    if not _are_decimals(tally) and (options := find_options(about, tally)):
        found = categories.multi_select(options, tally)
        return categories.made_private(about, found, options, vouched=is_target)
    if (
        numbers.are_numbers(tally)
        and sum(bool(re.fullmatch(r"[A-Z]+\d+", a)) for a in tally.counts) < 2
    ):
        if not (reason := numbers.are_codes(about, tally)):
            return numbers.guess_numbers(about, tally, is_target, is_log)
        if tally.unique_share > 0.2:
            return set_aside(private.IDENTIFIER)
        found = categories.categories(about, tally, is_target, is_log)
        return replace(found, reason=reason) if found.column.holds_answers else found
    found = _words(about, merged, scale, is_target, is_log)
    if found.reason in (private.FREE_TEXT, _UNCLEAR_NUMBERS, _TOO_FEW, CONSTANT):
        return found
    found = _with_aliases(found, aliases)
    return categories.made_private(
        about, found, tally.counts, vouched=is_target or _is_a_scale(found)
    )


def _words(header: str, tally: Tally, scale: Guess | None, is_target: bool, is_log: bool) -> Guess:
    if tally.distinct == 1:
        return _single_answer(header, tally, is_log)
    if scale:
        # "1. Carpenter" and "2. Mason" are numbered only to be listed.
        is_list = mentions(header, "headers.occupation", "headers.territory")
        is_list &= scale.column.type == "ordinal" and not mentions(header, "headers.graded")
        return scale.changed(categories.CATEGORIES, type="nominal") if is_list else scale
    numeric = tally.share(list(filter(_NUMBER_LIKE.match, tally.counts)))
    is_long = (
        tally.distinct > categories.LONGEST_CLOSED_LIST and len(tally.numbers) < tally.distinct / 2
    )
    if numeric > 0.8 and (tally.unique_share > 0.2 or is_long):
        return set_aside(_UNCLEAR_NUMBERS)
    if private.is_free_text(header, tally):
        return set_aside(private.FREE_TEXT if tally.answered >= RARE_BELOW else _TOO_FEW)
    return categories.categories(header, tally, is_target, is_log)


def _with_aliases(found: Guess, spellings: dict[str, list[str]]) -> Guess:
    column = found.column
    aliases = dict(column.aliases)
    for answer, others in spellings.items():
        if answer in column.levels:
            aliases[answer] = (*aliases.get(answer, ()), *others)
    more = [one for answer in column.missing for one in spellings.get(str(answer), ())]
    return found.changed(aliases=aliases, missing=(*column.missing, *more))


def _labels_made_private(header: str, found: Guess, tally: Tally, facts: Facts) -> Guess:
    """Every label would be written, even one that nobody chose."""
    labels = found.column.labels or tuple(map(str, found.column.levels))
    if in_listed_order(labels):
        return found
    counts = dict.fromkeys(labels, 0) | {facts.labels.get(a, a): n for a, n in tally.counts.items()}
    hidden = categories.made_private(header, found, counts, vouched=_is_a_scale(found))
    if hidden.column.private and found.column.type != "nominal" and found.column.labels:
        return found.changed(_UNLABELLED, labels=())
    return hidden


def _is_a_scale(found: Guess) -> bool:
    """Its form can vouch for unknown words, though not for "1. Ames", "2. Voss"."""
    steps = found.column.all_labels
    if found.reason.code == categories.UNORDERED.code or found.column.labels:
        is_worded = share_a_stem(steps) and are_nested(steps)
        return is_worded or sum(map(has_a_grade, steps)) >= len(steps) / 2
    return found.reason == categories.GRADED and not all(map(str.istitle, steps))


def _are_decimals(tally: Tally) -> bool:
    """Qualtrics joins the codes of chosen options as 1,3, which could also be a number."""
    if not tally.numbers or tally.share(list(tally.numbers)) < 1 - STRAY_SHARE:
        return False
    pairs = [answer.split(",") for answer in tally.counts if "," in answer]
    return tally.conventions.delimiter == ";" or not all(
        len(p) == 2 and "0" < p[0] < p[1] and len(p[0] + p[1]) == 2 for p in pairs
    )


def _is_tick(header: str, tally: Tally) -> bool:
    (answer,) = tally.counts
    key = spelling_key(answer)
    return key in _TICKS or bool(yes_or_no(answer)) or key in spelling_key(header)


def _single_answer(header: str, tally: Tally, is_log: bool) -> Guess:
    (answer,) = tally.counts
    is_tick = _is_tick(header, tally)
    if private.could_identify(answer):
        return set_aside(private.NAME)
    if tally.numbers and tally.rows < RARE_BELOW:
        return guess(numbers.QUANTITY, type="numeric")
    if not is_tick and tally.answered < RARE_BELOW:
        return set_aside(_TOO_FEW)
    if is_log:
        return guess(categories.CATEGORIES, type="nominal", levels=[tally.level(answer)])
    if not is_tick or tally.answered == tally.rows or yes_or_no(answer) is False:
        return set_aside(CONSTANT)
    aliases = {} if spelling_key(answer) == "yes" else {"yes": [tally.level(answer)]}
    return guess(_TICK_BOX, type="binary", levels=NO_YES, aliases=aliases, blank="no")
