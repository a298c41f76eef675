"""Which function shows which operation's reply. One that has none is shown as an outline."""

from . import facts, graph, health, history, hits, sources, status
from .text import Fields, Renderer, harmless, outline

RENDERERS: dict[str, Renderer] = {
    **facts.RENDERERS,
    **hits.RENDERERS,
    **graph.RENDERERS,
    **health.RENDERERS,
    **history.RENDERERS,
    **sources.RENDERERS,
    **status.RENDERERS,
}


def render(action: str, reply: Fields, request: Fields) -> str:
    """The text for the reply that `action` gave to `request`."""
    if finished_text := reply.get("text"):
        return str(harmless(finished_text))
    renderer = RENDERERS.get(action, outline)
    return "\n".join(renderer(harmless(reply), request)).rstrip() or "Nothing to show."
