"""Replies as text for a terminal. click drops the colours where there is none."""

from .dispatch import render
from .finding import warnings
from .text import harmless, highlighted

__all__ = ["harmless", "highlighted", "render", "warnings"]
