"""The things that a statement names, found by their spelling."""

import re

from .links import plain
from .terms import STOP_WORDS

_TOKEN = re.compile(r"https?://[^\s)>\]]+(?<![.,])|\w(?:[\w+#'’/-]|\.(?=\w))*|[^\w\s]")
_JOINERS = {"of", "the", "de", "von", "van", "da", "du", "la"}


def entities(text: str, loosely: bool = False) -> list[str]:
    """Proper names, acronyms, versions, identifiers and URLs, in order.

    A capital at the start of a sentence proves nothing, so one such word counts only `loosely`. So do
    the last words of the text, which in a short statement are usually its value.
    """
    tokens = _TOKEN.findall(plain(text[:2000]))
    found: list[str] = []
    run: list[str] = []
    opens_sentence = False
    for before, token in zip([".", *tokens], [*tokens, "."], strict=True):
        token = re.sub(r"['’]s$", "", token)
        is_coded = bool(re.search(r"\d\.\d|[a-z][A-Z]|[A-Z]{2}|[^\W\d]-?\d|\w[_/]\w|\w\+\+|\w#", token))
        is_stop = token.lower() in STOP_WORDS or "'" in token.replace("’", "'")[:3]
        if is_coded or (token[0].isupper() and (bool(run) or not is_stop)) or (run and token in _JOINERS):
            opens_sentence = not run and not is_coded and before in ".!?:"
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


def _last_words(tokens: list[str]) -> str:
    tail: list[str] = []
    for token in reversed([token for token in tokens if token != "."][-3:]):
        if token in STOP_WORDS or not token[0].islower():
            break
        tail.insert(0, token)
    return " ".join(tail)
