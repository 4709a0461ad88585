"""Whether answers are people's names."""

import pkgutil
import re
from collections.abc import Collection
from functools import cache
from importlib import import_module
from string import ascii_uppercase

ASKS = r"(?:(?:please )?(?:what is|what s|enter|write|type|give|provide|record) )?(?:your |the )?"
PERSON = (
    "worker|employee|respondent|participant|supervisor|foreman|manager|inspector|observer|"
    "operator|witness|reporter|interviewer|enumerator|auditor|assessor|victim|person|driver|"
    "superintendent|investigator|colleague|staff|officer|engineer|"
    "chargehand|ganger|leader|mentor|buddy|boss|trainer|instructor|owner|author|approver"
)

_ABOUT_A_PERSON = re.compile(rf"\b(?:{PERSON}|who|whom|names?|assigned to|\w+ed by)\b")
_ROLE = re.compile(
    rf"(?i)\b(?:{PERSON}|safety|site|team|crew|rep|union|nobody|none|other|self|myself|yes|no|"
    r"not|\w*contractor|client|management|office|full|part|time|shift|senior|junior|"
    r"skilled|labou?rer)s?\b"
)
_COMMON_NAMES = frozenset(
    """aaron adam ahmed alan alex ali alice amy ana andrew ann anna anne anthony ben bob brian
    carlos carol charles chris daniel dave david elena elizabeth emily emma eric fatima frank gary
    george hannah hassan ian ivan james jane jason jennifer jessica jim joe john jorge jose
    joseph juan karen kate kevin laura li linda lisa luis maria mary matthew michael miguel mike
    mohammed muhammad nancy olga omar patrick paul pedro peter priya rachel raj richard robert sam
    sara sarah scott sean sofia stephen steve steven susan thomas tim tom tony wei william
    anderson chan chen davis garcia gonzalez hernandez johnson jones khan kim kumar lee liu lopez
    martinez murphy nguyen patel rodriguez silva singh smith taylor wang williams wilson wong
    zhang""".split()  # noqa: SIM905
)
_SAYS_NOTHING = re.compile(
    r"(?:q|question|v|var|x|c|col|column|field|item|unnamed(?: column)?|[a-z])?[ \d]*[a-z]?"
)
# Words of categories, and endings that such words have and names seldom do.
_ORDINARY = re.compile(
    r"(?i)\w{3}(?:ing|tion|sion|ment|ness|ity|ical|ial|ive|ous|ure|ance|ence|ist|ian|ator|ed|ly)s?\b"
    r"|\b(?:a|of|by|in|on|or|and|the|to|at|new|north|south|east|west|steel|crane|plant|hard|high|"
    r"low|lost|near|first|day|night|fall|heavy|light|civil|road|general|very|work|school|tower)s?\b"
)
_WRITTEN_AS_A_NAME = re.compile(
    r"(?:[A-Z]\. ?)+[^\W\d][\w'’-]{2,}|[^\W\d][\w'’-]{2,}, (?:[A-Z]\.? ?)+"
    r"|.+['’]s (?i:crew|gang|team)"
)
_NAME_SHAPE = re.compile(r"(?:[^\W\d][\w'’-]*\.?,? ){0,3}[^\W\d][\w'’-]*\.?")
_ALSO_A_WORD = frozenset(
    """january april may june july august sunday monday friday spring summer autumn winter red
    amber green blue sunny storm male man wood stone clay mason young adult elder alpha bravo
    charlie delta echo""".split()  # noqa: SIM905
)
_NAMED_AFTER_PEOPLE = re.compile(
    r"\b(?:state|country|county|province|region|city|town|location|where|office|depot|\w*site|"
    r"project|plant|vessel|rig|building|company|employer|\w*contractor|make|brand|nationality)\b"
)
_NO_PERSON = re.compile(
    r"(?i)\b(?:st|saint|ltd|limited|inc|llc|plc|co|group|construction|street|road|park|bridge|"
    r"tower|hospital|school|station|battery|lift)\b"
)


def are_names(words: str, answers: Collection[str]) -> bool:
    """`words` are the header's, and `answers` a column's distinct ones."""
    # "A. Toolbox" and "B. Classroom" are lettered options, not initials.
    starts = sorted(one[:2] for one in answers)
    is_lettered = starts == [f"{letter}." for letter in ascii_uppercase[: len(starts)]]
    written = () if is_lettered else filter(_WRITTEN_AS_A_NAME.fullmatch, answers)
    known = len({*written, *filter(has_common_name, answers)})
    shaped = [one for one in answers if _NAME_SHAPE.fullmatch(one) and not _ROLE.search(one)]
    return (
        known >= len(answers) / 4
        or _are_first_names(words, shaped, len(answers))
        or _are_asked_for(words, [one for one in shaped if one.istitle()], len(answers))
    )


def could_be_names(words: str, answers: Collection[str]) -> bool:
    """Under a header such as Q3, capitalised words with no ordinary word among them."""
    if not _SAYS_NOTHING.fullmatch(words):
        return False
    shaped = [
        answer
        for answer in answers
        if _NAME_SHAPE.fullmatch(answer)
        and sum(word[0].isupper() and len(word) > 1 for word in answer.split()) > 1
    ]
    ordinary = [answer for answer in shaped if _ORDINARY.search(answer) or _ROLE.search(answer)]
    return len(shaped) >= 0.6 * len(answers) and len(ordinary) <= 0.25 * len(shaped)


def is_about_things(words: str) -> bool:
    """Whether a header asks for places or firms, which are often named after people."""
    asks_who = re.search(rf"\bwho\b|(?:{PERSON})(?: name)?$", words)
    return bool(_NAMED_AFTER_PEOPLE.search(words)) and not asks_who


def has_common_name(answer: str) -> bool:
    words = re.findall(r"\w+", answer.casefold())
    is_titled = len(words) > 1 and words[0] in ("mr", "mrs", "ms", "dr")
    is_known = is_titled or not _COMMON_NAMES.isdisjoint(words)
    return is_known and bool(_NAME_SHAPE.fullmatch(answer)) and not _NO_PERSON.search(answer)


def _are_first_names(words: str, shaped: Collection[str], answers: int) -> bool:
    """Somewhere almost any word is a name, so it takes several to show that a column holds them."""
    needed = max(2, 0.4 * answers) if _ABOUT_A_PERSON.search(words) else max(3, 0.5 * answers)
    starts = {one.split()[0].casefold() for one in shaped if not _ORDINARY.search(one)}
    if len(starts) < needed or is_about_things(words):
        return False
    return len(starts & _first_names()) >= needed


@cache
def _first_names() -> frozenset[str]:
    """Some 30,000, from every language that Faker knows."""
    from faker.providers import person

    names: set[str] = set()
    for language in pkgutil.iter_modules(person.__path__):
        provider = import_module(f"{person.__name__}.{language.name}").Provider
        for kind in ("names", "names_female", "names_male", "romanized_names"):
            if isinstance(listed := getattr(provider, f"first_{kind}", ()), Collection):
                names.update(name.casefold() for name in listed if len(name) > 2)
    return frozenset(names - _ALSO_A_WORD)


def _are_asked_for(words: str, titled: Collection[str], answers: int) -> bool:
    if not _ABOUT_A_PERSON.search(words) or len(titled) < 0.8 * answers:
        return False
    # One capitalised word is as likely a trade, unless the header asks for nothing but a person.
    asks = rf"(?:who .*|{ASKS}(?:\w+ )?)(?:{PERSON})"
    asks += "|(?:reported|completed|signed|observed|inspected) by"
    if re.fullmatch(asks, words):
        return True
    is_attribute = re.search(
        r"\b(?:trade|role|type|title|job|occupation|status|best|caused)\b", words
    )
    return not is_attribute and all(" " in answer for answer in titled)
