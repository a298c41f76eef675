"""Text on its way into the wiki, or out to a model."""

import re

from ..base import caller
from ..base.settings import Settings
from .private_tags import without_private
from .secrets import mask_personal, screen

_PRIVATE_PART = re.compile(r"(<private\s*>(?:(?!<private).)*?(?:</private\s*>|\Z))", re.I | re.S)


def masked(settings: Settings, text: str, *, held: str = "") -> str:
    """The text without its private parts, its secrets and, if the settings ask, its personal details.

    Whatever also stands in `held`, the page's text so far, is left as it is. The caller is told what was done.
    """
    public = _without_new_private_parts(text, held)
    if public != text:
        caller.notify("What stood in <private> tags was not saved.")
    text, secrets, doubts = screen(public, held)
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


def _without_new_private_parts(text: str, held: str) -> str:
    """The parts that the page already holds are set aside behind a NUL, which no text on its way in has."""
    if "<private" not in held.lower():
        return without_private(text)
    held, kept = held.replace("\r\n", "\n"), []

    def set_aside(part: re.Match[str]) -> str:
        if part[0].replace("\r\n", "\n").rstrip() not in held:
            return part[0]
        kept.append(part[0])
        return f"\0{len(kept) - 1}\0"

    public = without_private(_PRIVATE_PART.sub(set_aside, text))
    return re.sub(r"\x00(\d+)\x00", lambda mark: kept[int(mark[1])], public) if kept else public
