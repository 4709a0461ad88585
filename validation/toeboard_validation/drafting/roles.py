"""Which columns are the id, the group, the time and the weight, and which are background."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from toeboard_core.codebook import Column
from toeboard_core.codebook.answers import has_bands
from toeboard_core.errors import AnswerError
from toeboard_core.languages import asks_for, header_words, mentions, pattern, plain, scale_words
from toeboard_validation.drafting import names, private
from toeboard_validation.drafting.guess import Guess, Guesses, Reason, guess, set_aside
from toeboard_validation.drafting.ordering import in_order, is_scale_word
from toeboard_validation.drafting.tally import Tally
from toeboard_validation.times import date_order, parse_times

Tallies = Mapping[str, Tally]

FEWEST_GROUPS = 5
GROUP = Reason("site", "Rows that share one are not taken to be independent of each other.")
FROM_TOOL = Reason("survey_tool", "added by the survey tool")
_ID = Reason("id", "It is never a feature, and is copied to prediction files.")
_TIME = Reason(
    "event_date",
    "It is never a feature. A registered model is tested on later rows than it learnt from.",
)
_WEIGHT = Reason("weight", "Shares, effects and scores are weighted by it.")
_BACKGROUND = Reason("background", "a fact that management cannot change")
_DESIGN = Reason("sampling_design", "part of the sampling design")
_SHORTEST_SURVEY = np.timedelta64(180, "D")
_LONGEST_FACT = 6
"""Words in a header, filler aside. A longer one is more likely an opinion."""


def special_roles(guesses: Guesses, tallies: Tallies, is_log: bool) -> dict[str, Guess]:
    free = {h: one for h, one in guesses.items() if one.column.role != "target"}
    tallies = {
        header: tallies[header] for header in free if header in tallies and tallies[header].counts
    }
    free = {header: free[header] for header in tallies}
    found = _backgrounds(free) | _time(free, tallies, is_log) | _id(free, tallies)
    return found | _weight(free, tallies) | _group(free, tallies)


def _group(guesses: Guesses, tallies: Tallies) -> dict[str, Guess]:
    sites = [
        header
        for header, tally in tallies.items()
        if FEWEST_GROUPS <= tally.distinct <= tally.answered / 2 and is_site_header(header, tally)
    ]
    return {
        header: guess(_why_group(header, tallies[header]), role="group") for header in sites[:1]
    }


def _why_group(header: str, tally: Tally) -> Reason:
    if names.judge(header, list(tally.counts)[:400]) is names.Verdict.WORDS:
        return GROUP
    return GROUP.doubted(
        "Its values could be people's names, so pages number them. To show them, add "
        "trusted = true."
    )


def _id(guesses: Guesses, tallies: Tallies) -> dict[str, Guess]:
    """A person's id comes first, as its repeats show who is the same. Any other must not repeat."""
    ranks = {}
    for header, tally in tallies.items():
        if guesses[header].reason in (private.IDENTIFIER, FROM_TOOL) and private.is_id_header(
            header
        ):
            is_unique = tally.distinct >= 0.9 * tally.rows
            is_own = asks_for(header, "headers.id", "headers.record", "headers.person")
            may_repeat = is_own or private.numbers_people(header)
            if is_unique or (may_repeat and tally.distinct >= min(tally.rows, 5)):
                ranks[header] = (may_repeat and tally.distinct < tally.answered, may_repeat)
    return {max(ranks, key=ranks.__getitem__): guess(_ID, role="id")} if ranks else {}


def _time(guesses: Guesses, tallies: Tallies, is_log: bool) -> dict[str, Guess]:
    """A log is a run of events, so its fullest date serves if no header names the event's."""
    ranks = {
        header: (
            mentions(header, "headers.event"),
            asks_for(header, "headers.date"),
            tally.answered,
        )
        for header, tally in tallies.items()
        if guesses[header].reason.code == private.DATE.code
        and not private.is_personal_date(header)
        and not mentions(header, "headers.deadline")
    }
    found = {}
    for header in sorted(ranks, key=ranks.__getitem__, reverse=True):
        # When a form was sent is a survey's time only if the target drifts along it.
        is_named = any(ranks[header][:2]) and not mentions(header, "headers.submitted")
        tally = tallies[header]
        if not (is_named or (is_log and tally.answered > tally.rows / 2)):
            continue
        try:
            order = date_order(tally.index, tally.conventions)
        except AnswerError as error:
            check = f'It is set aside, as {error.cause}. Give role = "time", and {error.remedy}.'
            found[header] = set_aside(private.DATE.doubted(check))
            continue
        times = parse_times(tally.index, order)
        known = times[~np.isnat(times)]
        is_long = len(known) >= 20 and np.ptp(known) >= _SHORTEST_SURVEY
        if tally.share(tally.index[np.isnat(times)]) <= 0.01 and (
            is_long or (is_log and len(known) > 1)
        ):
            check = "" if is_named else "It is taken as the date of each event."
            return found | {header: guess(_TIME.doubted(check), role="time", dates=order)}
    return found


def _weight(guesses: Guesses, tallies: Tallies) -> dict[str, Guess]:
    """Of several, the last: a survey's final weight is worked out from the others."""
    about = {h: f"{h} {one.column.wording or ''}" for h, one in guesses.items()}
    found = {h: set_aside(_DESIGN) for h in guesses if mentions(about[h], "headers.design")}
    weights = [
        header
        for header, one in guesses.items()
        if one.column.holds_answers and _is_weight(about[header], tallies[header])
    ]
    whole = [header for header in weights if len(tallies[header].values) == tallies[header].rows]
    found |= dict.fromkeys(weights, set_aside(replace(_DESIGN, text="another sampling weight")))
    if whole:
        check = "It is taken as the sampling weight" + f", of {len(weights)} that could be" * (
            len(weights) > 1
        )
        is_sure = len(weights) == 1 and mentions(about[whole[-1]], "headers.weight")
        found[whole[-1]] = guess(_WEIGHT.doubted("" if is_sure else f"{check}."), role="weight")
    elif weights:
        check = "It looks like a sampling weight, but some rows have none, so nothing is weighted."
        found[weights[-1]] = set_aside(_DESIGN.doubted(check))
    return found


def _is_weight(header: str, tally: Tally) -> bool:
    """A body's weight or a load's does not average about one."""
    is_named = mentions(header, "headers.weight")
    if not (
        is_named or mentions(header, "headers.any_weight") or "wt" in header.split()[0].lower()
    ):
        return False
    values = tally.values
    if len(tally.numbers) < max(tally.distinct, 2) or values[0] < 0:
        return False
    return is_named or bool(0.8 < values.mean() < 1.25 and (values % 1).any())


def _backgrounds(guesses: Guesses) -> dict[str, Guess]:
    return {
        header: one.changed(_BACKGROUND, role="background")
        for header, one in guesses.items()
        if one.column.role == "feature" and _is_background(header, one.column)
    }


def _is_background(header: str, column: Column) -> bool:
    """A longer header must be answered in numbers or schooling: "Sex education" asks an opinion."""
    keys = ("headers.background", "headers.occupation", "headers.any_weight", "headers.territory")
    about = (
        "headers.filler",
        "headers.person",
        "headers.category",
        "headers.graded",
        "headers.code",
        "headers.locality",
    )
    is_schooling = bool(set(map(plain, column.all_labels)) & scale_words("education"))
    is_banded = column.type == "ordinal" and has_bands(column.all_labels)
    is_measured = column.type == "numeric" or is_banded or is_schooling
    for text in filter(None, (header, column.wording)):
        if mentions(text, *keys) and not mentions(text, "headers.harm"):
            rest = re.sub(r"\d", "", pattern(*keys, *about).sub(" ", header_words(text))).split()
            is_fact = is_measured and mentions(text, *keys[:2]) and len(rest) <= _LONGEST_FACT
            if is_fact or (len("".join(rest)) <= 2 and (is_schooling or not _is_rated(column))):
                return True
    return False


def _is_rated(column: Column) -> bool:
    return sum(map(is_scale_word, column.all_labels)) > len(column.levels) / 2


def few_sites(guesses: Guesses, tallies: Tallies, is_log: bool) -> str | None:
    if any(one.column.role == "group" for one in guesses.values()):
        return None
    for header, tally in tallies.items():
        is_free = header in guesses and guesses[header].column.role in ("feature", "ignore")
        is_few = 2 <= tally.distinct <= tally.answered / 2
        if (
            is_free
            and is_few
            and mentions(header, "headers.site" if is_log else "headers.workplace")
            and is_site_header(header, tally)
        ):
            return header
    return None


def is_site_header(header: str, tally: Tally) -> bool:
    beside = ("headers.id", "headers.name", "headers.code")
    is_named = any(asks_for(header, key, *beside) for key in ("headers.site", "headers.employer"))
    return is_named and not names.asks_for_people(header) and not _could_be_a_rating(header, tally)


def names_an_attribute(text: str) -> bool:
    """A trade or a grade. New rows will have the same ones, so it is a fair predictor."""
    return mentions(
        text, "headers.trade", "headers.background", "headers.graded", "headers.category"
    )


def _could_be_a_rating(header: str, tally: Tally) -> bool:
    """A short header such as "team" may as well name an item on a five-point scale."""
    if not tally.numbers:
        return in_order(tally.counts) is not None
    is_small = tally.distinct <= 7 and tally.values[-1] <= 10
    return is_small and not mentions(header, "headers.workplace", "headers.id", "headers.code")
