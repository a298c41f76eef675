"""Counts and lists, as messages word them."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """'1 page', '2,000 pages'."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def first_few(names: Sequence[str], shown: int, total: int = 0) -> str:
    """'a, b and 3 more'. `total` is for names that are already only the first of more."""
    more = (total or len(names)) - shown
    return ", ".join(names[:shown]) + (f" and {more:,} more" if more > 0 else "")
