"""Which columns are the id, the group and the time."""

import re
from collections.abc import Mapping

import numpy as np

from toeboard_core.codebook import Column
from toeboard_core.errors import AnswerError
from toeboard_validation.drafting import private
from toeboard_validation.drafting.ordering import in_order
from toeboard_validation.drafting.questions import Guess, set_aside
from toeboard_validation.drafting.tally import Tally
from toeboard_validation.times import date_order, parse_times

_SITE = re.compile(
    r"(?:(?:which|what|your|work|job|construction|is|the|name|of) )*"
    r"(?:site|worksite|jobsite|crew|gang|team|project|company|employer|\w*contractor|plant)"
    r"(?: id| name| code| no| nr| number| (?:do|are) you .*)?"
)
_FOREIGN_SITE = re.compile(
    r"baustelle|kolonne|projekt|chantier|[ée]quipe|projet|obra|cuadrilla|proyecto|canteiro|projeto"
    r"|cantiere|squadra|progetto|bouwplaats|budowa|brygada|[sş]antiye|工地|项目|班组|現場|현장"
)
_ATTRIBUTE = re.compile(
    r"\b(?:trade|craft|occupation|profession|role|title|position|grade|rank|level|band|class|type"
    r"|category|education|qualification|nationality|language|age|experience|task|activity)s?\b|^job$"
    r"|\b(?:beruf|gewerk|m[ée]tier|oficio|of[ií]cio|cargo|puesto|mansione|beroep|zaw[oó]d)\b"
    r"|工种|職種|직종"
)
_EVENT_DATE = re.compile(
    r"date|.*\b(?:event|incident|accident|injury|occurr\w+|observation|inspection)\b.*"
)
FEWEST_GROUPS = 5
_SHORTEST_LOG = np.timedelta64(180, "D")
GROUP_REASON = "Rows that share one are not taken to be independent of each other."
FROM_TOOL = "added by the survey tool"


def special_roles(guesses: Mapping[str, Guess], tallies: Mapping[str, Tally]) -> dict[str, Guess]:
    found: dict[str, tuple[str, Guess]] = {}

    # An id that repeats comes first, as it shows who is the same person.
    for header in sorted(tallies, key=lambda one: tallies[one].distinct == tallies[one].answered):
        guess, tally, words = guesses.get(header), tallies[header], private.header_words(header)
        if guess is None or guess.column.role == "target" or not tally.counts:
            continue
        is_id = guess.reason in (private.IDENTIFIER, FROM_TOOL) and private.is_id_header(header)
        if is_site_header(header, tally) and FEWEST_GROUPS <= tally.distinct <= tally.answered / 2:
            found.setdefault("group", (header, Guess(Column(role="group"), GROUP_REASON)))
        elif is_id and tally.distinct >= max(0.2 * tally.rows, min(tally.rows, 5)):
            reason = "It is never a feature, and is copied to prediction files."
            found.setdefault("id", (header, Guess(Column(role="id"), reason)))
        elif guess.reason == private.DATE and _EVENT_DATE.fullmatch(words):
            found.setdefault("time", (header, _event_date(tally)))
    return dict(found.values())


def few_sites(guesses: Mapping[str, Guess], tallies: Mapping[str, Tally]) -> str | None:
    if any(guess.column.role == "group" for guess in guesses.values()):
        return None
    for header, tally in tallies.items():
        is_free = header in guesses and guesses[header].column.role in ("feature", "ignore")
        is_named = re.search("site|crew", private.header_words(header))
        is_few = 2 <= tally.distinct <= tally.answered / 2
        if is_free and is_named and is_few and is_site_header(header, tally):
            return header
    return None


def is_site_header(header: str, tally: Tally) -> bool:
    words = private.header_words(header)
    return bool(_SITE.fullmatch(words)) and not _could_be_a_rating(words, tally)


def could_name_sites(header: str, tally: Tally) -> bool:
    """A foreign header counts only beside evidence that the target clusters."""
    is_foreign = _FOREIGN_SITE.fullmatch(header.strip().lower())
    words = private.header_words(header)
    return is_site_header(header, tally) or bool(
        is_foreign and not _could_be_a_rating(words, tally)
    )


def names_an_attribute(text: str) -> bool:
    """A trade or a grade. New rows will have the same ones, so it is a fair predictor."""
    return bool(_ATTRIBUTE.search(private.header_words(text)))


def _could_be_a_rating(words: str, tally: Tally) -> bool:
    """A short header such as "team" may as well name an item on a five-point scale."""
    if not tally.numbers:
        return in_order(tally.counts) is not None
    return tally.distinct <= 7 and not re.search(r"site|crew|\b(?:id|code|no|nr|number)$", words)


def _event_date(tally: Tally) -> Guess:
    try:
        order = date_order(tally.index)
    except AnswerError as error:
        return set_aside(str(error))
    times = parse_times(tally.index, order)
    known = times[~np.isnat(times)]
    if len(known) < max(20, 0.99 * len(times)) or np.ptp(known) < _SHORTEST_LOG:
        return set_aside(private.DATE)
    reason = (
        "It is never a feature. A registered model is tested on later rows than it learnt from."
    )
    return Guess(Column(role="time", dates=order), reason)
