"""Which words of some descriptions could name or identify someone, however often they recur."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from toeboard_core.languages import unaccented, words
from toeboard_core.text.words import UNSPACED_SCRIPTS, WORD, folded
from toeboard_validation.drafting.lexicon import Lexicon, commonest_surnames, names
from toeboard_validation.drafting.tally import RARE_BELOW

_TEXTS_FOR_LANGUAGE = 200
# Of the words that recur. Real logs are above nine tenths, and other languages far below.
_IN_THE_DICTIONARY = 0.7
# Of a description's words. Beyond, it is in capitals or title case, and its case says nothing.
_SHOUTED = 0.7
# Of the words that recur. Beyond, nouns take a capital, as in German.
_CAPITALISED_NOUNS = 0.3
_CONTACT = re.compile(r"(?<!\S)\S*(?:@|://|www\.)\S*")
_SENTENCE = re.compile(r"[.!?:\n]")
_NUMBER = re.compile(r"^\d+$|\d{4}")
_UNSPACED = re.compile(f"[{UNSPACED_SCRIPTS}]")
_HANGUL = "[\uac00-\ud7af]"
_HAN = "[\u3400-\u9fff]"


class NameScreen:
    """The evidence is the dictionaries, the lists of names, and how these writers use capitals."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._lexicon = Lexicon.of(texts[:_TEXTS_FOR_LANGUAGE])
        self._uses, self._lower, self._upper, self._inside, self._introduced = (
            Counter[str]() for _ in range(5)
        )
        self._introduces = cache(self._introduces_a_surname)
        self.is_name = cache(self._is_name)
        for text in texts:
            self._count(text)
        recurring = [w for w, n in self._uses.items() if n >= RARE_BELOW and len(w) > 1]
        common = [w for w in recurring if self._inside[w] <= self._lower[w]]
        self._capitals_name = len(common) >= (1 - _CAPITALISED_NOUNS) * len(recurring)
        doubted = [w for w in common if not _NUMBER.search(w) and self._upper[w] <= self._lower[w]]
        known = sum(map(self._lexicon.is_word, doubted))
        self._has_dictionary = known > _IN_THE_DICTIONARY * len(doubted)

    def masked(self, text: str) -> str:
        """Without its names, numbers and contact details."""
        text = _CONTACT.sub(" ", text)
        if _UNSPACED.search(text):
            text = _unspaced_names().sub(" ", text)
        return WORD.sub(lambda word: " " if self.is_name(word[0]) else word[0], text)

    def _count(self, text: str) -> None:
        sentences = [WORD.findall(sentence) for sentence in _SENTENCE.split(text)]
        written = [word for sentence in sentences for word in sentence]
        said = list(map(folded, written))
        self._uses.update(said)
        self._introduced.update(b for a, b in zip(said, said[1:], strict=False) if self._introduces(a))
        if sum(word[0].isupper() for word in written) <= _SHOUTED * len(written):
            self._lower.update(folded(word) for word in written if word[0].islower())
            self._upper.update(folded(word) for word in written if word[0].isupper())
            inside = (word for sentence in sentences for word in sentence[1:])
            self._inside.update(folded(word) for word in inside if word[0].isupper())

    def _introduces_a_surname(self, word: str) -> bool:
        key = unaccented(word)
        return len(key) > 1 and (self._lexicon.is_given_name(key) or key in words("answers.title"))

    def _is_name(self, written: str) -> bool:
        word = folded(written)
        key, lower = unaccented(word), self._lower[word]
        if _NUMBER.search(word):
            return True
        if len(word) == 1:
            return False
        is_listed, is_capitalised = key in names(), self._upper[word] > lower
        if not self._lexicon.is_word(word):
            # Without a dictionary, short words are spelt like some name in some language.
            is_known_name = is_listed and (len(key) > 3 or not lower)
            return self._has_dictionary or is_known_name or is_capitalised
        return (
            (self._capitals_name and self._inside[word] > lower)
            or (is_listed and (is_capitalised or 2 * self._introduced[word] > self._uses[word]))
            or self._lexicon.is_given_name(key)
        )


@cache
def _unspaced_names() -> re.Pattern[str]:
    """A listed name, or one of the commonest Chinese and Korean surnames with what follows it."""
    listed = [n for n in names().given | names().family if len(n) > 1 and _UNSPACED.match(n)]
    initials = "".join(sorted({name[0] for name in listed}))
    surname = f"[{''.join(sorted(one for one in commonest_surnames() if len(one) == 1))}]"
    longest_first = "|".join(map(re.escape, sorted(listed, key=lambda one: (-len(one), one))))
    return re.compile(
        f"(?={_HAN}){surname}{_HAN}{{1,2}}|(?<!{_HANGUL})(?={_HANGUL}){surname}{_HANGUL}{{2}}"
        f"|(?=[{initials}])(?:{longest_first})"
    )
