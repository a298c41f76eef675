"""The marks of markdown in loose text, such as a prompt, a property or a converted document.

A page's own links, tasks and code come from `Page`, which knows their places in the file.
"""

import re
from collections.abc import Callable

WIKILINK = re.compile(
    r"(?P<embed>!)?\[\[(?P<target>(?:[^\[\]|#\n\\]++|\\(?!\|))*+)"
    r"(?:#(?P<anchor>[^\[\]|\n]*?))?(?:\\?\|(?P<label>[^\n]{0,500}?))?\]\]"
)
LINK = re.compile(r"(?P<image>!)?\[(?P<label>[^\[\]]{0,1000})\]\((?P<url>[^()]*)\)")
# It may stand in a quote or a list item, and one that is never closed runs to the end.
FENCED = re.compile(
    r"^[ \t>]*+(?:[-+*] +|\d{1,9}[.)] +)?(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?P<language>[^\n]*+)\n?"
    r"(?P<code>.*?)(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*+(?=\r?$)|\Z)",
    re.S | re.M,
)
CODE = re.compile(rf"{FENCED.pattern}|(?<!`)(?P<ticks>`++)(?P<span>[^\n]{{1,2000}}?)(?<!`)(?P=ticks)(?!`)", re.S | re.M)
_TABLE_HEAD = re.compile(r"^(?=.*\|).*\n[ \t>]*+(?=.*\|)(?=.*-)[-:| \t]++\r?\n", re.M)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def printable(text: str) -> str:
    """The text without control characters, tabs and line ends aside, and without halves of characters."""
    return _SURROGATE.sub("\ufffd", _CONTROL.sub("", text))


def fenced(code: str, language: str = "") -> str:
    """A code block, whose fence is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"


def table_head(above: str) -> str:
    """The header of the table that a text ends in, with its line of dashes; empty if it ends in none."""
    heads = list(_TABLE_HEAD.finditer(f"{above.rstrip()}\n"))
    is_open = heads and all("|" in line for line in above[heads[-1].end() :].splitlines())
    return heads[-1][0] if is_open else ""


def outside_code(text: str, change: Callable[[str], str]) -> str:
    """Change a printable text, while each piece of code in it is hidden behind its number."""
    pieces: list[str] = []

    def hide(code: re.Match[str]) -> str:
        pieces.append(code[0])
        return f"\0{len(pieces) - 1}\0"

    changed = change(CODE.sub(hide, printable(text)))
    return re.sub("\0([0-9]+)\0", lambda mark: pieces[int(mark[1])], changed)
