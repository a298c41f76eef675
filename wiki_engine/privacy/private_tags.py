"""What a user puts between <private> tags is stored nowhere."""

import re

# A tag in backticks is only being talked about. One that is never closed hides all that follows it.
_TAG = re.compile(r"(?<!`)<(/?)private\s*>|<(/?)private\s*>(?!`)", re.I)


def without_private(text: str) -> str:
    """The text without its private parts, which may nest."""
    kept, depth, start = [], 0, 0
    for tag in _TAG.finditer(text):
        is_closing = bool(tag[1] or tag[2])
        if not is_closing:
            if depth == 0:
                kept.append(text[start : tag.start()])
            depth += 1
        elif depth:
            depth -= 1
            start = tag.end()
    if depth == 0:
        kept.append(text[start:])
    return "".join(kept)
