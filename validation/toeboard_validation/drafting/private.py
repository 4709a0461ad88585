"""Columns that say who answered, or when and where, and so must never be features."""

import re
from collections.abc import Collection

from toeboard_core.codebook.spelling import spelling_key
from toeboard_validation.drafting.names import ASKS, PERSON, are_names, has_common_name
from toeboard_validation.drafting.tally import Tally
from toeboard_validation.times import look_like_dates

IDENTIFIER, NAME, CONTACT = "an identifier", "names", "contact details"
PLACE, DATE, FREE_TEXT = "a precise location", "dates or times", "free text"

_ASIDE = r"(?: optional| if .*| \d)?"

# Whole headers, so that a question which merely mentions a name or a place is not caught.
_HEADERS = {
    CONTACT: rf"{ASKS}(?:\w+ ){{0,2}}(?:e ?mail|phone|telephone|tel|mobile|whatsapp|fax)"
    r"(?: address| number| no)?|(?:\w+ )?contact(?: number| details| info\w*| no)|ip(?: ?address)?",
    NAME: rf"{ASKS}(?:(?:first|last|full|given|family|middle|nick|user|recipient|contact|and|"
    rf"injured|site|line|{PERSON}|s) ?)*(?:name|surname|forename|initials|signature)"
    rf"|{ASKS}name (?:of|and) .*(?:{PERSON}|injured|surname)\b.*"
    "|nom|nombre|vorname|nachname|姓名",
    PLACE: rf"{ASKS}(?:(?:home|street|postal|mailing|site|work|{PERSON}) )?"
    r"(?:address|street|post ?code|postal code|zip(?: ?code)?)(?: line)?"
    r"|(?:\w+ )?(?:lat|lon|lng|latitude|longitude|gps|coordinates|easting|northing)",
    DATE: rf"{ASKS}(?:date of birth|birth ?date|birthday|dob|time ?stamp)",
    IDENTIFIER: rf"{ASKS}(?:ssn|uuid|guid|token|(?:social security|passport|national insurance|"
    rf"badge|payroll|licen[cs]e|id card|{PERSON}) ?(?:number|no|nr|id|code))",
}
_FREE_TEXT_HEADER = re.compile(
    r"(?:\w+ ){0,2}(?:comments?|remarks?|notes?|narrative|abstract|suggestions?|free text)"
    rf"{_ASIDE}|(?:(?:any|other|additional|further|your) )*feedback|q\d.* text"
    r"|.*(?:please (?:specify|explain|describe|comment|elaborate)|open ended|in your own words|"
    r"any (?:other |further |additional )?comments|anything else).*"
)
_PROSE_HEADER = re.compile(
    r"\b(?:describe|description|explain|why|details|summary|what happened)\b"
)
_ID_WORD = r"(?:id|identifier|uid|nr|no|num|number|ref|reference|serial|index|key|#)"
_ID_HEADER = re.compile(
    rf"(?:\w+ ){{0,3}}{_ID_WORD}|id .*|(?:respondent|response|case|record|user|subj|p)id"
    r"|respondent|participant|subject|record|case|row|unnamed(?: column 1| 0)"
)
_DATE_HEADER = re.compile(r"\b(?:date|datetime|day|created|submitted|occurred)\b")
_PERSONAL_DATE = re.compile(
    r"birth|\bdob\b|\bborn\b|nacim|nascim|nascita|naissance|geburt|出生|生年|생년"
    r"|\bhir(?:e|ed|ing)\b|\bjoin|employment|training|induction|certif|licen[cs]e|expir"
)
_PLACE_HEADER = re.compile(rf"{ASKS}(?:home )?(?:location|city|town|village)")
_MEASURE = re.compile(
    r"\b(?:income|salary|cost|pay|wage|amount|value|price|hours|total|score|sum|budget|revenue"
    r"|turnover|sale|size|population)s?\b"
)

_VALUES = {
    CONTACT: re.compile(
        r"[^\s@]@[\w-]+\.\w|https?://|\bwww\.|\b\d{1,3}(?:\.\d{1,3}){3}$|\+\d[\d ()-]{8,}\d"
        r"|\(?\b\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b|\b0\d{2,4}[ -]?\d{3,4}[ -]?\d{3,4}\b"
        r"|^(?=(?:\D*\d){9})(?=0|.*\d{3})(?!\d{1,3}(?:[ .]\d{3})+$|(?:19|20)\d\d[ -])"
        r"\(?\d{2,5}\)?(?:[ .-]\d{2,5}){2,4}$"
        r"|^[2-9]\d{3,4} \d{4,6}$"
    ),
    IDENTIFIER: re.compile(r"(?i)^[0-9a-f]{8}-[0-9a-f]{4}-|^R_\w{15}$|^\d{3}-\d\d-\d{4}$"),
    PLACE: re.compile(
        r"^-?\d+\.\d+(?:, ?| )-?\d+\.\d+"
        r"|^\d+\w? (?:[A-Z]\w+ )+(?:St|Street|Rd|Road|Ave|Avenue|Lane)\b"
    ),
    DATE: re.compile(r"(?i)^\d\d?:\d\d(?::\d\d[.\d]*)?(?: ?[ap]m)?$"),
}


def header_words(header: str) -> str:
    """Lower-case words, also from snake_case and camelCase."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    return " ".join(re.findall(r"[^\W_]+|#", spelling_key(spaced)))


def private_kind(header: str, tally: Tally) -> str | None:
    """Why this column is no question, for one whose answers are not on a known scale."""
    words = header_words(header)
    is_coded = len(tally.numbers) == tally.distinct <= 11 and all(
        number.is_integer() and abs(number) <= 10 for number in tally.numbers.values()
    )
    for kind, pattern in _HEADERS.items():
        if re.fullmatch(f"(?:{pattern}){_ASIDE}", words) and (kind == IDENTIFIER or not is_coded):
            return kind
    if tally.share(tally.index[look_like_dates(tally.index)]) > 0.5:
        return DATE
    for kind, values in _VALUES.items():
        if tally.share([answer for answer in tally.counts if values.search(answer)]) > 0.3:
            return kind
    if tally.share(list(tally.numbers)) > 0.9:
        if _DATE_HEADER.search(words) and min(tally.numbers.values()) > 20_000:
            return DATE  # As Excel's count of days, as 20240301, or in seconds from 1970.
        is_number = is_record_number(header, tally.numbers.values(), tally.distinct, tally.answered)
        return IDENTIFIER if is_number else None
    if is_id_header(header) and tally.distinct > 0.2 * tally.answered:
        return IDENTIFIER
    if _PLACE_HEADER.fullmatch(words) and tally.distinct > 12:
        return PLACE
    if are_names(words, tally.counts):
        return NAME
    return FREE_TEXT if _FREE_TEXT_HEADER.fullmatch(words) else None


def is_personal_date(header: str) -> bool:
    """Of someone's birth, hire or training. It measures age or experience, not the row's time."""
    return bool(_PERSONAL_DATE.search(header_words(header)))


def is_id_header(header: str) -> bool:
    words = header_words(header)
    return bool(_ID_HEADER.fullmatch(words)) and not _MEASURE.search(words)


def is_record_number(header: str, numbers: Collection[float], distinct: int, rows: int) -> bool:
    """Whole numbers that label rows: by their header, by counting up, or by their long prefix."""
    if not numbers or not all(float(number).is_integer() for number in numbers):
        return False
    low, high = min(numbers), max(numbers)
    if _are_long_codes(header, numbers):
        return True
    if is_id_header(header):
        return distinct > 0.8 * rows or (
            distinct > max(0.2 * rows, 15) and "index" not in header.lower()
        )
    if rows < 20 or distinct < 0.9 * rows or _MEASURE.search(header_words(header)):
        return False
    return high - low < 1.1 * rows or low >= 1e7 or (low >= 1e5 and high < 1.2 * low)


def _are_long_codes(header: str, numbers: Collection[float]) -> bool:
    """Phone and card numbers, however often they repeat. Sums that large are round or say so."""
    long = [number for number in numbers if number >= 1e7 and number % 1000]
    return len(long) > 0.8 * len(numbers) and not _MEASURE.search(header_words(header))


def is_free_text(header: str, tally: Tally) -> bool:
    """Most people wrote something of their own, or many did where prose was asked for."""
    words = [len(answer.split()) for answer in tally.counts]
    is_prose = sum(words) > 5 * len(words)
    asks = _PROSE_HEADER.search(header_words(header)) and "best describe" not in header
    if asks and (tally.unique_share > 0.2 or (is_prose and "description" in header.lower())):
        return True
    return tally.unique_share > 0.5 or (
        is_prose and tally.distinct > 30 and tally.unique_share > 0.1
    )


def could_identify(answer: str) -> bool:
    """For a single answer, such as one typed into an "Other" box."""
    return bool(_VALUES[CONTACT].search(answer)) or has_common_name(answer)
