"""Mask a text on its way into the wiki, or out to a model: its secrets, and on request its personal details."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..base import caller
from ..base.settings import Settings
from .private_tags import without_private
from .secret_rules import Suspect, suspects
from .secret_values import Certainty, compiled


class Screened(NamedTuple):
    text: str
    kinds: list[str]  # of what was masked
    doubts: list[str]  # values that were kept, since they may as well be ids, hashes or examples


def masked(settings: Settings, text: str, *, held: str = "", strict: bool = False) -> str:
    """The text without its private parts, its secrets and, if the settings ask, its personal details.

    Args:
        held: The page's text so far. Whatever also stands there is left as it is.
        strict: Mask what may be a secret too. That is for a transcript, where nobody would read a warning.
    """
    public = without_private(text, held=held)
    if public != text:
        caller.notify("What stood in <private> tags was not saved.")
    text, secrets, doubts = screen(public, held, strict)
    details: list[str] = []
    if settings.mask_personal:
        text, details = mask_personal(text, settings.mask_names, held)
    if secrets or details:
        advice = " Secrets do not belong in the wiki." if secrets else ""
        caller.notify(f"Masked before saving: {', '.join(dict.fromkeys(secrets + details))}.{advice}")
    if doubts:
        caller.notify(
            f"The value that begins '{doubts[0][:3]}…' may be a secret, but was kept. "
            "If it is one, `purge` removes its page from the history."
        )
    return text


def _apart(spans: Iterable[Suspect]) -> Iterator[Suspect]:
    """The spans in order, with those that overlap joined. The earlier one names the kind."""
    joined: list[Suspect] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        else:
            joined.append(span)
    return iter(joined)


def _judged(found: Iterable[Suspect], *certainties: Certainty) -> Iterator[Suspect]:
    return _apart(each for each in found if each.certainty in certainties)


def find_secrets(text: str) -> Iterator[Suspect]:
    """What is surely a secret, in order."""
    return _judged(suspects(text), Certainty.SURE)


def secret_values(text: str) -> list[str]:
    """What is or may be a secret, but for a password such as `postgres`, which is also an everyday word."""
    values = (text[start:end] for start, end, *_ in _judged(suspects(text), Certainty.SURE, Certainty.MAYBE))
    return [value for value in values if not re.fullmatch(r"[A-Za-z][a-z]{0,11}", value)]


def screen(text: str, held: str = "", strict: bool = False) -> Screened:
    """Mask what is surely a secret, and list what may be one. Whatever also stands in `held` is left alone."""
    found = list(suspects(text))
    safe, kinds = _mask(text, _judged(found, Certainty.SURE, Certainty.MAYBE if strict else Certainty.SURE), held)
    doubtful = [text[start:end] for start, end, *_ in _judged(found, Certainty.MAYBE)]
    return Screened(safe, kinds, [value for value in doubtful if value in safe and not _is_held(value, held)])


def mask_secrets(text: str) -> tuple[str, list[str]]:
    """The text with its secrets masked, and their kinds."""
    return _mask(text, find_secrets(text), held="")


def _mask(text: str, spans: Iterable[Suspect], held: str) -> tuple[str, list[str]]:
    pieces, kinds, cursor = [], [], 0
    for start, end, kind, _ in spans:
        if not _is_held(text[start:end], held):
            pieces += [text[cursor:start], f"(masked {kind})"]
            kinds.append(kind)
            cursor = end
    return "".join(pieces) + text[cursor:], kinds


def _is_held(value: str, held: str) -> bool:
    """A model sends a page back with its own line ends, so each line of the value is looked for by itself."""
    return bool(held) and all(line in held for line in value.splitlines())


_GIVEN_NAMES = """
    Aaron Adam Ahmed Aisha Alex Ali Alice Amanda Amy Ana Andrea Andrew Anna Anne Anthony Barbara Ben Bob Brian
    Carlos Carol Charles Chris Christopher Daniel David Deborah Diego Elena Elizabeth Emily Emma Eric Fatima
    Francesca George Hannah Hans Helen Hiroshi Ivan Jack James Jane Jason Jean Jennifer Jessica Joe John Jonathan
    Jose Joseph Juan Julia Karen Kate Kevin Laura Linda Lisa Luca Lucas Luis Maria Marie Mary Matthew Michael
    Michelle Mike Mohammed Nancy Nicole Olga Olivia Omar Patricia Paul Pedro Peter Pierre Priya Rachel Raj Rebecca
    Richard Robert Ryan Sam Sandra Sara Sarah Sofia Sophie Stephen Steven Susan Thomas Tom Wei William Yuki
""".split()
_FULL_NAME = r"[A-ZÀ-Þ][a-zß-ÿ]+(?:[ -][A-ZÀ-Þ][a-zß-ÿ]+){0,2}"
_INTRODUCED = "my name is|call me|wife|husband|partner|son|daughter|friend|colleague|boss|manager|sister|brother"
_EMAIL = r"(?<![\w.+-])([\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+)"
_PHONE = r"(?<![\w+.-])(\+\d[\d ().-]{7,16}\d|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|0\d{2,4}[ /]\d{3,4} ?\d{3,5})\b"
_INTRODUCED_NAME = rf"\b(?:(?i:{_INTRODUCED}),? |(?:Mrs?|Ms|Dr|Prof)\.? )({_FULL_NAME})"
_COMMON_NAME = rf"\b((?:{'|'.join(_GIVEN_NAMES)})(?: {_FULL_NAME})?)\b"
_LINK_TARGET = r"(\[\[[^\[\]|\n]{1,300})"


def mask_personal(text: str, names: tuple[str, ...], held: str = "") -> tuple[str, list[str]]:
    """Mask emails, phone numbers and names: those listed, those introduced as names, and common given names.

    A link's target is a path, and stays.
    """
    patterns = [("email", _EMAIL), ("phone", _PHONE), ("name", _INTRODUCED_NAME), ("name", _COMMON_NAME)]
    patterns += [("name", rf"(?i)\b({re.escape(name)})\b") for name in names]
    outside_links = compiled(_LINK_TARGET).sub(lambda link: "[" * len(link[0]), text)
    spans = [
        Suspect(*found.span(1), kind)
        for kind, pattern in patterns
        for found in compiled(pattern).finditer(outside_links)
    ]
    text, kinds = _mask(text, _apart(spans), held)
    return text, list(dict.fromkeys(kinds))
