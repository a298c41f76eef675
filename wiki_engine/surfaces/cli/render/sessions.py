"""What an agent's session is told."""

from .text import Fields, Lines, Renderer


def _rules(reply: Fields, request: Fields) -> Lines:
    for rule in reply["rules"]:
        yield f"{rule['priority']:2}  {rule['text']}  ({rule['path']})"


RENDERERS: dict[str, Renderer] = {"rules": _rules}
