"""Text to search terms, in any script.

Words are folded and stemmed by their script, since a page does not say its language. Longer words
also yield their first letters, which stands in for the stemmers that the script cannot choose
between. Scripts without spaces yield overlapping pairs of letters.
"""

import re
import threading
import unicodedata
from array import array
from functools import lru_cache
from zlib import crc32

import Stemmer

PREFIX = 5

STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could d did do does for from had has have he her
    hers him his how i if in into is it its ll m me my of on or our ours re s shall she should so some t than that
    the their theirs them then there these they this those to us ve was we were what when where which who whom
    whose why will with would you your yours""".split()
)

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0900-\u0963\u0966-\u0dff\u0f40-\u0fbc"
_WORD = re.compile(
    rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_MARKS}])+(?:\+\+|#(?!\w))?|[\u2600-\u27bf\U0001f300-\U0001faff])"
)
_COMPOUND = re.compile(r"[a-z0-9]+(?:[._][a-z0-9]+)+")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\u0670\u0640\u00ad\u200b-\u200f\ufeff]")
_SCRIPTS = (
    ("\u036f", "english"), ("\u03ff", "greek"), ("\u052f", "russian"), ("\u058f", "armenian"), ("\u05ff", ""),
    ("\u06ff", "arabic"), ("\u08ff", ""), ("\u097f", "hindi"), ("\u0b7f", ""), ("\u0bff", "tamil"),
)  # fmt: skip
_stemmers = threading.local()


def fold(text: str) -> str:
    """Lower case, without accents or vowel points."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).replace("ı", "i").lower()


def stem(word: str) -> str:
    language = next((name for last, name in _SCRIPTS if word[0] <= last), "")
    if not language:
        return word
    if language not in vars(_stemmers):
        vars(_stemmers)[language] = Stemmer.Stemmer(language, 0)
    return str(vars(_stemmers)[language].stemWord(word)) or word


def words(text: str) -> list[str]:
    """The folded words of a text, in order; pairs of letters where a script has no spaces."""
    found: list[str] = []
    for run, word in _WORD.findall(fold(text)):
        found += [word] if word else [run[at : at + 2] for at in range(len(run) - 1)] or [run]
    return found


def _hashes(terms: list[str]) -> bytes:
    return array("I", map(crc32, map(str.encode, terms))).tobytes()


def _chunk(chunk: str) -> tuple[str, str, bytes]:
    stems: list[str] = []
    extras: list[str] = []
    folded = fold(chunk)
    for run, word in _WORD.findall(folded):
        if run:
            stems += [run[at : at + 2] for at in range(len(run) - 1)] or [run]
            extras += ["~" + letter for letter in run if letter >= "\u3400"]
        else:
            stems.append(stem(word := word[:64]))
            if len(word) >= PREFIX:
                extras.append("~" + word[:PREFIX])
    if not chunk.isalpha():
        extras += [name[:64] for name in _COMPOUND.findall(folded[:500])]
    if len(parts := _CAMEL.split(chunk)) > 1:
        extras += map(stem, words(" ".join(parts)))
    return " ".join(stems), " ".join(extras), _hashes(stems + extras)


_short_chunk = lru_cache(maxsize=60_000)(_chunk)


def analyse(text: str) -> tuple[str, str, bytes]:
    """A text's stems in order, its other terms, and a 32-bit hash of every one of both."""
    chunks = [_short_chunk(chunk) if len(chunk) < 40 else _chunk(chunk) for chunk in text.split()]
    stems, extras, hashes = zip(*chunks, strict=True) if chunks else ((), (), ())
    return " ".join(stems), " ".join(extras), b"".join(hashes)


def content_stems(text: str) -> list[str]:
    return [stem(word) for word in words(text) if word not in STOP_WORDS]
