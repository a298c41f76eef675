"""Which language a text is in, and which of its words carry no meaning there. The lists are Stopwords ISO's."""

import re
from functools import cache

from .terms import STOP_WORDS, fold, is_unspaced

ENGLISH, UNLISTED = "en", ""
SAMPLE_CHARS = 600
_WITHOUT_SPACES = ("zh", "ja", "th")
_LAST_LATIN = "\u036f"
_BREAK = re.compile(r"[\s,.;:!?¿¡()\"'’«»„“”،؟।]+")


@cache
def _lists() -> dict[str, set[str]]:
    import stopwordsiso

    return {language: stopwordsiso.stopwords(language) for language in sorted(stopwordsiso.langs())}


@cache
def _all_listed() -> set[str]:
    return set().union(*_lists().values())


@cache
def _within_words(language: str, shortest: int) -> re.Pattern[str]:
    listed = [word for word in _lists()[language] if len(word) >= shortest and is_unspaced(word)]
    return re.compile("|".join(map(re.escape, sorted(listed, key=lambda word: (-len(word), word)))))


def language_of(text: str) -> str:
    """The code of the language that has most of its stop words. English needs none, and wins a tie."""
    first, *others = _BREAK.split(text[:SAMPLE_CHARS].strip('¿¡"«„“ '))
    chunks = {first.lower(), *(chunk for chunk in others if not chunk[:1].isupper())}  # not those of a name
    chunks = {chunk if chunk.isascii() else _as_listed(chunk) for chunk in chunks}
    found = {language: listed & chunks for language, listed in _lists().items()}
    if not text.isascii() and any(map(is_unspaced, text[:SAMPLE_CHARS])):
        found |= {name: set(_within_words(name, 1).findall(text[:SAMPLE_CHARS])) for name in _WITHOUT_SPACES}
    best = max(found, key=lambda language: (len(found[language]), language == ENGLISH))
    telling = found[best] - STOP_WORDS
    if best != ENGLISH and (len(telling) > 1 or not all(map(str.isascii, telling))):  # "die casting" is English
        return best
    letters = [letter for letter in text[:SAMPLE_CHARS] if letter.isalpha()]
    return UNLISTED if sum(letter > _LAST_LATIN for letter in letters) > len(letters) / 2 else ENGLISH


def _as_listed(chunk: str) -> str:
    """Greek is listed without its accents."""
    return chunk if chunk in _all_listed() else fold(chunk)


def without_stop_words(text: str, language: str, shortest: int = 2) -> str:
    """Where there are no spaces, a stop word of one letter may be part of a word, so by default it stays."""
    if language in _WITHOUT_SPACES:
        return _within_words(language, shortest).sub(" ", text)
    listed = _lists().get(language, set())
    chunks = text.split()
    return " ".join(c for c in chunks if not listed.issuperset(map(_as_listed, filter(None, _BREAK.split(c.lower())))))
