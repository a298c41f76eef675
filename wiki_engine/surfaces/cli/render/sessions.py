"""What an agent's session is told."""

from .text import Fields, Lines, Renderer


def _rules(reply: Fields, request: Fields) -> Lines:
    for rule in reply["rules"]:
        yield f"{rule['priority']:2}  {rule['text']}  ({rule['path']})"


def _context(reply: Fields, request: Fields) -> Lines:
    yield reply["context_xml"]
    for item in reply.get("items", []):
        yield f"{item['tokens']:4} tokens  {item['page'] or item['tag']}: {item['why']}"


RENDERERS: dict[str, Renderer] = {"rules": _rules, "context": _context}
