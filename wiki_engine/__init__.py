"""nexus-wiki: long-term memory for AI agents that a person can read, edit and trust."""

from .base.errors import ConflictError, InvalidError, NotFoundError, TooLargeError, WikiError

__all__ = ["ConflictError", "Embedder", "InvalidError", "NotFoundError", "TooLargeError", "Wiki", "WikiError"]

# `typing` takes too long to import for a hook. Without the annotation, an editor takes the first branch for dead code.
TYPE_CHECKING: bool = False
if TYPE_CHECKING:
    from .api.wiki import Wiki
    from .models.embedders import Embedder
else:
    # These two bring the whole engine with them, which a hook that hands its work on does without.
    _MODULES = {"Wiki": ".api.wiki", "Embedder": ".models.embedders"}

    def __getattr__(name: str) -> type:
        from importlib import import_module

        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
