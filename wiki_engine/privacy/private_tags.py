"""What a user puts between <private> tags is stored nowhere, and nor is an agent's repetition of it."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator

PHRASE_WORDS = 3  # so many words in a row are a repetition, however common each is
_OPENING_CHARS = 3  # of a fingerprint, which depend on the first word alone; too few to tell which it is
_TAG = re.compile(r"<\s*(?P<closes>/\s*)?private(?P<more>\s(?:\"[^\"\n]*\"|[^<>\n]){0,200})?(?<!/)>", re.I)
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)([^\n]{1,2000}?)(?<!`)\1(?!`)")
_WORD = re.compile(r"[^\W_]+")


def private_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each private part is, with its tags. Parts may nest, and one that is never closed runs to the end."""
    tags = list(_TAG.finditer(text))
    if not tags:
        return
    talked_about = {span.start(2) for span in _CODE_SPAN.finditer(text) if _TAG.fullmatch(span[2])}
    tags = [tag for tag in tags if tag.start() not in talked_about]
    last_closing = max((tag.start() for tag in tags if tag["closes"]), default=0)
    depth = start = 0
    for tag in tags:
        if tag["closes"]:
            if depth == 1:
                yield start, tag.end()
            depth = max(depth - 1, 0)
        # Without a closing tag, `ssh -i <private key>` is a blank to fill in.
        elif not (tag["more"] or "").strip() or "=" in tag["more"] or (not depth and tag.start() < last_closing):
            start = start if depth else tag.start()
            depth += 1
    if depth:
        yield start, len(text)


def has_private(text: str) -> bool:
    return any(private_spans(text))


def without_private(text: str, *, held: str = "", keeps_lines: bool = False) -> str:
    """The text without its private parts, but for those that also stand in `held`."""
    kept, cursor, held = [], 0, held.replace("\r\n", "\n")
    for start, end in private_spans(text):
        if text[start:end].replace("\r\n", "\n").rstrip() not in held:
            kept += [text[cursor:start], "\n" * text.count("\n", start, end) if keeps_lines else ""]
            cursor = end
    return "".join(kept) + text[cursor:]


def fingerprints(text: str, secrets: Iterable[str] = ()) -> set[str]:
    """Hashes by which the text's private parts are known again: their phrases, and their codes, numbers and names.

    A secret is known by its phrases alone, since a word of it gives nothing away.
    """
    phrases = [phrase for secret in secrets for phrase in _phrases(_WORD.findall(secret))]
    for start, end in private_spans(text):
        words = _WORD.findall(_TAG.sub(" ", text[start:end]))
        phrases += _phrases(words)
        phrases += [[word] for at, word in enumerate(words) if _stands_out(word, is_first=at == 0)]
    return {_fingerprint(phrase) for phrase in phrases if phrase}


def _phrases(words: list[str]) -> list[list[str]]:
    return [words[at : at + PHRASE_WORDS] for at in range(max(len(words) - PHRASE_WORDS, 0) + 1)]


def _stands_out(word: str, is_first: bool) -> bool:
    if word.isalpha():
        return len(word) > 2 and any(map(str.isupper, word[is_first:]))
    return len(word) > 2 or not word.isdigit()


def _hash(text: str) -> str:
    return hashlib.sha256(text.casefold().encode(errors="replace")).hexdigest()[:16]


def _fingerprint(words: list[str]) -> str:
    return _hash(words[0])[:_OPENING_CHARS] + _hash(" ".join(words))


def without_repeats(text: str, known: Collection[str], held: str = "") -> str:
    """The text with a note in the place of whatever has one of the known fingerprints, and does not stand in `held`."""
    words = list(_WORD.finditer(text)) if known else []
    openings = {fingerprint[:_OPENING_CHARS] for fingerprint in known}
    may_open = {word for word in {word[0] for word in words} if _hash(word)[:_OPENING_CHARS] in openings}
    kept, cursor = [], 0
    for at, first in enumerate(words):
        for size in range(PHRASE_WORDS, 0, -1) if first[0] in may_open else []:
            phrase = words[at : at + size]
            if (
                _fingerprint([word[0] for word in phrase]) in known
                and text[first.start() : phrase[-1].end()] not in held
            ):
                if first.start() >= cursor:
                    kept += [text[cursor : first.start()], "(private)"]
                cursor = max(cursor, phrase[-1].end())
                break
    return "".join(kept) + text[cursor:]
