"""What was taken in from outside."""

from .text import Fields, Lines, Renderer, cyan, red


def _ingested(reply: Fields, request: Fields) -> Lines:
    for page in reply["pages"]:
        yield f"{page['outcome']:9} {cyan(page['path'])}"
    for failed in reply["errors"]:
        yield f"{red('failed')}    {failed['source']}: {failed['error']}"


RENDERERS: dict[str, Renderer] = {"ingest": _ingested}
