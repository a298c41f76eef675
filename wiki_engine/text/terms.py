"""Text to search terms, in any script.

Words are folded and stemmed by their script, since a page does not say its language. Longer words
also yield their first letters, which stands in for the stemmers that the script cannot choose
between. Scripts without spaces yield overlapping pairs of letters.
"""

import math
import re
import struct
import threading
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from operator import add, itemgetter
from zlib import crc32

import Stemmer

PREFIX = 5  # letters
HASH_BYTES = 4
TERM_CHARS = 64  # a longer word is cut to this
COMPOUND_CHARS, CAMEL_CHARS = 500, 100  # how far into a chunk identifiers are looked for
PAIR, CHINESE_PAIR = 0.3, 0.6  # so much of a word is a pair of letters
CACHED_BYTES, CACHED_CHUNKS = 48, 100_000  # longer chunks seldom come again

# English function words alone. Stopwords ISO, which serves the other languages, also lists "name", "test" and "not".
STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could d did do does for from had has have he her
    hers him his how i if in into is it its ll m me my of on or our ours re s shall she should so some t than that
    the their theirs them then there these they this those to us ve was we were what when where which who whom
    whose why will with would you your yours""".split()
)

_FIRST_UNSPACED = "\u0e00"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0900-\u0963\u0966-\u0dff\u0f40-\u0fbc"
_WORD = rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_MARKS}])+(?:\+\+|#(?!\w))?|[\u2600-\u27bf\U0001f300-\U0001faff])"
_ASCII_WORD = r"()([a-z0-9]+(?:\+\+|#(?!\w))?)"
_compiled = cache(re.compile)  # the wide classes take milliseconds, which a command in English need not pay
_COMPOUND = re.compile(r"[a-z0-9]+(?:[._][a-z0-9]+)+")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\u0670\u0640\u00ad\u200b-\u200f\ufeff]")
_STROKES = str.maketrans("ıøłđ", "iold")  # Unicode does not take these apart
# The last letter of each range of scripts, and the stemmer for it.
_SCRIPTS = (
    ("\u036f", "english"), ("\u03ff", "greek"), ("\u052f", "russian"), ("\u058f", "armenian"), ("\u05ff", ""),
    ("\u06ff", "arabic"), ("\u08ff", ""), ("\u097f", "hindi"), ("\u0b7f", ""), ("\u0bff", "tamil"),
    ("\U0010ffff", ""),
)  # fmt: skip
# Turns ASCII punctuation into spaces, but for what identifiers hold.
_BREAKS = bytes(32 if byte < 128 and not (chr(byte).isalnum() or chr(byte) in "+#._") else byte for byte in range(256))
_stemmers = threading.local()


def fold(text: str) -> str:
    """Lower case, without accents or vowel points."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).lower().translate(_STROKES)


def stem(word: str) -> str:
    language = _SCRIPTS[bisect_left(_SCRIPTS, (word[0],))][1]
    if not language:
        return word
    stemmer = getattr(_stemmers, language, None)
    if stemmer is None:
        stemmer = Stemmer.Stemmer(language, 0)
        setattr(_stemmers, language, stemmer)
    return stemmer.stemWord(word) or word


def _runs(folded: str) -> list[tuple[str, str]]:
    """Each is a run of a script without spaces, or else a word."""
    return _compiled(_ASCII_WORD if folded.isascii() else _WORD).findall(folded)


def is_unspaced(text: str) -> bool:
    """Whether it begins in a script that puts no spaces between words."""
    return text >= _FIRST_UNSPACED and bool(_compiled(f"[{_UNSPACED}]").match(text))


def name_key(name: str) -> str:
    """The form in which names are compared: folded words, or letters where a script has no spaces."""
    return " ".join(word or " ".join(run) for run, word in _runs(fold(name)))


def is_chinese(letter: str) -> bool:
    return "\u3400" <= letter <= "\u9fff"


def share_of_a_word(term: str) -> float:
    """A pair of letters, from a script without spaces, says less than a word."""
    return (CHINESE_PAIR if is_chinese(term[0]) else PAIR) if is_unspaced(term) else 1


def _pairs(run: str) -> list[str]:
    """The overlapping pairs of letters. The last Chinese character stands alone too, so that each begins some term."""
    pairs = list(map(add, run, run[1:]))
    if len(run) == 1 or is_chinese(run[-1]):
        pairs.append(run[-1])
    return pairs


def words(text: str) -> list[str]:
    """The folded words of a text, in order; pairs of letters where a script has no spaces."""
    found: list[str] = []
    for run, word in _runs(fold(text)):
        found += [word] if word else _pairs(run)
    return found


def prefixes(stems: Iterable[str]) -> list[str]:
    """The beginnings that also count as terms, marked with `*`: one Chinese character, or five letters."""
    found = []
    for root in stems:
        size = 1 if is_chinese(root[:1]) else PREFIX
        if len(root) >= size:
            found.append(root[:size] + "*")
    return found


def term_hash(term: str) -> bytes:
    return crc32(term.encode()).to_bytes(HASH_BYTES, "little")


def _chunk(chunk: str) -> tuple[bytes, bytes]:
    """The stems and the hashes of a stretch of text without spaces."""
    folded = fold(chunk)
    is_one_word = folded.isalpha() and (folded.isascii() or max(folded) < _FIRST_UNSPACED)
    if is_one_word and folded[1:] == chunk[1:] and len(folded) <= TERM_CHARS:  # as most are
        root = stem(folded)
        start = term_hash(f"{root[:PREFIX]}*") if len(root) >= PREFIX else b""
        return root.encode(), term_hash(root) + start
    stems: list[str] = []
    starts: list[str] = []
    for run, word in [("", folded)] if is_one_word else _runs(folded):
        if word:
            stems.append(root := stem(word[:TERM_CHARS]))
            if len(root) >= PREFIX:
                starts.append(root[:PREFIX])
        else:
            stems += _pairs(run)
            starts += _compiled("[\u3400-\u9fff]").findall(run)
    identifiers = _identifier_terms(chunk, folded)
    written = " ".join(stems + identifiers).encode()
    terms = written.split() + "* ".join([*starts, " ".join(prefixes(identifiers))]).encode().split()
    return written, struct.pack(f"<{len(terms)}I", *map(crc32, terms))


def _identifier_terms(chunk: str, folded: str) -> list[str]:
    """`os.path` and `max_size` count whole as well as in parts, and `maxSize` in parts as well as whole."""
    found = []
    if "." in folded or "_" in folded:
        found += [name[:TERM_CHARS] for name in _COMPOUND.findall(folded[:COMPOUND_CHARS])]
    if chunk.isascii() and not chunk[1:].islower() and len(parts := _CAMEL.split(chunk[:CAMEL_CHARS])) > 1:
        found += map(stem, words(" ".join(parts)))
    return found


class _Chunks(dict[bytes, tuple[bytes, bytes]]):
    """Most words come again and again, so each is analysed once."""

    def __missing__(self, chunk: bytes) -> tuple[bytes, bytes]:
        analysed = _chunk(chunk.decode())
        if len(chunk) < CACHED_BYTES:
            if len(self) > CACHED_CHUNKS:
                self.clear()
            self[chunk] = analysed
        return analysed


_chunks = _Chunks()


def analyse(text: str) -> tuple[bytes, bytes]:
    """A text's stems in order, as UTF-8, and a 32-bit hash of each stem and prefix."""
    chunks = f"{text} ".encode(errors="replace").translate(_BREAKS).replace(b". ", b" ").split()
    analysed = list(map(_chunks.__getitem__, chunks))
    return b" ".join(map(itemgetter(0), analysed)), b"".join(map(itemgetter(1), analysed))


def stems_of(text: str) -> list[str]:
    """All of them, in order, as the index holds them."""
    return analyse(text)[0].decode().split()


def content_stems(text: str) -> list[str]:
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


def rarity(holders: float, total: int, unseen: float = 1, unseen_holders: float = 0.5) -> float:
    """How much a term says, if it stands in `holders` of `total` texts. By default this is BM25's weight.

    It is reckoned as if there were `unseen` more texts, or among a few no term would be rare.
    """
    return math.log((max(total, holders) + unseen) / (holders + unseen_holders))
