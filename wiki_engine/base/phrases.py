"""Counts, lists and long texts, as messages word them."""

import re
from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """'1 page', '2,000 pages'."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def first_few(names: Sequence[str], shown: int, total: int = 0) -> str:
    """'a, b and 3 more'. `total` is for names that are already only the first of more."""
    more = (total or len(names)) - shown
    return ", ".join(names[:shown]) + (f" and {more:,} more" if more > 0 else "")


def shortened(text: str, longest: int) -> str:
    """One line, cut at a word's end if it is too long. A long run without spaces, as in Chinese, is cut anywhere."""
    line = " ".join(text.split())
    return line if len(line) <= longest else re.sub(r" \S{0,30}$", "", line[:longest]) + "…"
