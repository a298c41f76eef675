"""An operation's reply is shown by `show_OPERATION(reply, request)`, as a sentence, or else as an outline."""

from . import changes, found, upkeep
from .text import Fields, harmless, outline


def render(action: str, reply: Fields, request: Fields) -> str:
    """The text for the reply that `action` gave to `request`."""
    reply = harmless(reply)
    if finished_text := reply.get("text"):
        return str(finished_text)
    if action in changes.SENTENCES:
        lines = changes.told(changes.SENTENCES[action], reply)
    else:
        lines = (vars(found) | vars(changes) | vars(upkeep)).get(f"show_{action}", outline)(reply, request)
    return "\n".join(lines).rstrip() or "Nothing to show."
