"""Which words of some descriptions could name or identify someone, however often they recur."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from toeboard_core.languages import unaccented, words
from toeboard_core.text.words import UNSPACED_SCRIPTS, WORD, folded
from toeboard_validation.drafting.lexicon import Lexicon, commonest_surnames, names
from toeboard_validation.drafting.tally import RARE_BELOW

_TEXTS_FOR_LANGUAGE = 200
# Of the words that recur. Real logs are above nine tenths, and other languages far below.
_IN_THE_DICTIONARY, _OF_A_LANGUAGE = 0.7, 0.05
# Of a description's words. Beyond, it is in capitals or title case, and its case says nothing.
_SHOUTED = 0.7
# Of the words that recur. Beyond, nouns take a capital, as in German.
_CAPITALISED_NOUNS = 0.3
# Of the descriptions. A script that fewer are written in is there for names, which it hides well.
_WRITTEN_IN = 0.05
_TEXTS_FOR_SCRIPT = 2000
_SCRIPT_OF = {"HIRAGANA": "CJK", "KATAKANA": "CJK", "IDEOGRAPHIC": "CJK", "HALFWIDTH": "CJK"}
_CONTACT = re.compile(r"(?<!\S)\S*(?:@|://|www\.)\S*")
_SENTENCE = re.compile(r"[.!?:\n]")
_NUMBER = re.compile(r"^\d+$|\d{4}")
_UNSPACED = re.compile(f"[{UNSPACED_SCRIPTS}]")
_HANGUL = "[\uac00-\ud7af]"
_HAN = "[\u3400-\u9fff]"


class NameScreen:
    """The evidence is the dictionaries, the lists of names, and how these writers use capitals."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._uses, self._lower, self._upper, self._inside = (Counter[str]() for _ in range(4))
        pairs = Counter[tuple[str, str]]()
        for text in texts:
            pairs.update(pairwise(self._count(text)))
        recurring = [w for w, n in self._uses.items() if n >= RARE_BELOW and len(w) > 1]
        common = [word for word in recurring if self._inside[word] <= self._lower[word]]
        self._capitals_name = len(common) >= (1 - _CAPITALISED_NOUNS) * len(recurring)
        plain = [w for w in common if not _NUMBER.search(w) and self._upper[w] <= self._lower[w]]
        self._lexicon = _lexicon(texts, plain)
        known = sum(map(self._lexicon.is_word, plain))
        self._has_dictionary = known > _IN_THE_DICTIONARY * len(plain)
        self._in_full_names = self._full_names(pairs)
        self._scripts = _usual_scripts(texts[:_TEXTS_FOR_SCRIPT])
        self.is_name = cache(self._is_name)

    def masked(self, text: str) -> str:
        """Without its names, numbers and contact details."""
        text = _CONTACT.sub(" ", text)
        if _UNSPACED.search(text):
            text = _unspaced_names().sub(" ", text)
        return WORD.sub(lambda word: " " if self.is_name(word[0]) else word[0], text)

    def _count(self, text: str) -> list[str]:
        """Returns its words."""
        sentences = [WORD.findall(sentence) for sentence in _SENTENCE.split(text)]
        written = [word for sentence in sentences for word in sentence]
        said = list(map(folded, written))
        self._uses.update(said)
        if 0 < sum(word[0].isupper() for word in written) <= _SHOUTED * len(written):
            self._lower.update(folded(word) for word in written if word[0].islower())
            self._upper.update(folded(word) for word in written if word[0].isupper())
            inside = (word for sentence in sentences for word in sentence[1:])
            self._inside.update(folded(word) for word in inside if word[0].isupper())
        return said

    def _full_names(self, pairs: Counter[tuple[str, str]]) -> Counter[str]:
        """How often each word is in a given name or title and a surname, whatever its case."""
        keys = {word: unaccented(word) for word in self._uses if len(word) > 1}
        is_title, lexicon = words("answers.title").__contains__, self._lexicon
        firsts = {w for w, key in keys.items() if lexicon.is_given_name(key) or is_title(key)}
        found = Counter[str]()
        for (first, second), count in pairs.items():
            if first in firsts and second in keys:
                is_unknown = self._has_dictionary and not lexicon.is_word(second)
                if is_unknown or lexicon.is_family_name(keys[second]):
                    found.update({first: count, second: count})
        return found

    def _is_name(self, written: str) -> bool:
        word = folded(written)
        if _NUMBER.search(word) or _script(word[0]) not in self._scripts:
            return True
        if len(word) == 1:
            return False
        key, lower = unaccented(word), self._lower[word]
        is_listed, is_capitalised = key in names(), self._upper[word] > lower
        if not self._lexicon.is_word(word):
            # Without a dictionary, a short word is spelt like some name in some language.
            return self._has_dictionary or is_capitalised or (is_listed and len(key) > 3)
        return (
            (self._capitals_name and self._inside[word] > lower)
            or (is_listed and is_capitalised)
            or 2 * self._in_full_names[word] > self._uses[word]
            or (self._lexicon.is_given_name(key) and 2 * lower <= self._uses[word])
        )


@cache
def _script(character: str) -> str:
    """The first word of its Unicode name, or nothing for a digit. Japanese counts as one script."""
    script = re.split("[ -]", unicodedata.name(character, ""))[0]
    return "" if character.isdigit() else _SCRIPT_OF.get(script, script)


def _usual_scripts(texts: Sequence[str]) -> set[str]:
    counts = (Counter(_script(folded(word)[0]) for word in WORD.findall(text)) for text in texts)
    main = Counter(one.most_common(1)[0][0] for one in counts if one)
    return {"", *(script for script, n in main.items() if n >= _WRITTEN_IN * main.total())}


def _lexicon(texts: Sequence[str], common: Sequence[str]) -> Lexicon:
    """In any long text a few words suggest another language, whose names and words would count."""
    english, *others = Lexicon.of(texts[:_TEXTS_FOR_LANGUAGE]).spoken
    foreign = [word for word in common if not Lexicon().is_word(word)]
    least = _OF_A_LANGUAGE * len(common)
    spoken = (one for one in others if sum(map(Lexicon((one,)).is_word, foreign)) > least)
    return Lexicon((english, *spoken))


@cache
def _unspaced_names() -> re.Pattern[str]:
    """A listed name, or a common or compound Chinese or Korean surname with what follows it."""
    listed = [n for n in names().given | names().family if len(n) > 1 and _UNSPACED.match(n)]
    initials = "".join(sorted({name[0] for name in listed}))
    surname = f"[{''.join(sorted(one for one in commonest_surnames() if len(one) == 1))}]"
    longest_first = "|".join(map(re.escape, sorted(listed, key=lambda one: (-len(one), one))))
    compound = "|".join(sorted(one for one in names().family if re.fullmatch(f"{_HAN}{{2}}", one)))
    return re.compile(
        f"(?={_HAN})(?:{compound}|{surname}){_HAN}{{1,2}}|"
        f"(?<!{_HANGUL})(?={_HANGUL}){surname}{_HANGUL}{{2}}"
        f"|(?=[{initials}])(?:{longest_first})"
    )
