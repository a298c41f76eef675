"""The things that a statement names, found by their spelling."""

import re

from ..text.terms import STOP_WORDS
from .links import plain

_TOKEN = re.compile(r"https?://[^\s)>\]]+(?<![.,])|\w(?:[\w+#'’/-]|\.(?=\w))*|[^\w\s]")
_CODED = re.compile(r"\d\.\d|[a-z][A-Z]|[A-Z]{2}|[^\W\d]-?\d|\w[_/]\w|\w\+\+|\w#")  # 3.11, iOS, API, S3, a_b, C++
_JOINERS = {"of", "the", "de", "von", "van", "da", "du", "la"}
SEARCHED_CHARS = 2000
LAST_WORDS = 3


def entities(text: str, loosely: bool = False) -> list[str]:
    """Proper names, acronyms, versions, identifiers and URLs, in order.

    A capital at the start of a sentence proves nothing, so one such word counts only `loosely`. So do
    the last words of the text, which in a short statement are usually its value.
    """
    tokens = _TOKEN.findall(plain(text[:SEARCHED_CHARS]))
    found: list[str] = []
    run: list[str] = []
    opens_sentence = False
    for before, token in zip([".", *tokens], [*tokens, "."], strict=True):
        token = re.sub(r"['’]s$", "", token)
        if _is_part_of_a_name(token, continues=bool(run)):
            if token not in _JOINERS:  # "Search the" is still one word with a capital
                opens_sentence = not run and not _CODED.search(token) and before in ".!?:"
            run.append(token)
            continue
        while run and run[-1] in _JOINERS:
            run.pop()
        if run and (loosely or not opens_sentence):
            found.append(" ".join(run))
        run = []
    if loosely and (tail := _last_words(tokens)):
        found.append(tail)
    return list(dict.fromkeys(found))


def _is_part_of_a_name(token: str, continues: bool) -> bool:
    if _CODED.search(token):
        return True
    if continues:
        return token[0].isupper() or token in _JOINERS
    is_contraction = re.match(r".{0,2}['’]", token)  # We'll, I'm
    return token[0].isupper() and token.lower() not in STOP_WORDS and not is_contraction


def _last_words(tokens: list[str]) -> str:
    tail: list[str] = []
    for token in reversed([token for token in tokens if token != "."][-LAST_WORDS:]):
        if token in STOP_WORDS or not token[0].islower():
            break
        tail.insert(0, token)
    return " ".join(tail)
