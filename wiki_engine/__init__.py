"""nexus-wiki: long-term memory for AI agents that a person can read, edit and trust."""

from .api.wiki import Wiki
from .models.embedders import Embedder
from .pages.errors import ConflictError, InvalidError, NotFoundError, TooLargeError, WikiError

__all__ = ["ConflictError", "Embedder", "InvalidError", "NotFoundError", "TooLargeError", "Wiki", "WikiError"]
