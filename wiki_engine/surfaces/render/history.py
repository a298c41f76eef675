"""Versions, and what maintenance changed."""

from click import style

from .text import Fields, Lines, Renderer, cyan, dim, marked

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _versions(reply: Fields, request: Fields) -> Lines:
    for version in reply["versions"]:
        yield f"{marked(version['id'])}  {dim(version['time'])}  {cyan(version['actor'])}  {version['reason']}"
        for line in version.get("diff", "").splitlines():
            yield "  " + style(line, fg=_DIFF_COLOURS.get(line[:1]))


def _maintained(reply: Fields, request: Fields) -> Lines:
    for action in reply["actions"]:
        yield f"{action['action']}: {cyan(action['path'])}: {action['message']}"
    yield f"`nexus-wiki undo {reply['version']}` takes it back." if reply["version"] else "Nothing was changed."


RENDERERS: dict[str, Renderer] = {"history": _versions, "maintain": _maintained}
