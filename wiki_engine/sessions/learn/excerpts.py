"""What a model is shown of a session: what its card distilled, and every prompt with how it was answered.

The sizes were chosen on the fitting part of the sessions in docs/benchmarks.md, by `tools/bench/learning.py`.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ...pages.page import Page
from ...pages.transcript import Exchange, section
from ...text.markdown import FENCED

PROMPT_CHARS, ANSWER_CHARS = 1200, 800
SESSION_CHARS, LEAST_SHARE = 6000, 0.5  # the answers in a longer session get only a share of their room
REMARK_CHARS, MOST_REMARKS = 250, 2
SHORT_REMARK_CHARS = 120  # a shorter one only announces the next step
SHORT_CODE_CHARS = 100  # a longer block of code is left out of an answer
# The sections of a card that say more than the turns do, and how much of each is shown.
CARD_CHARS = {"Summary": 1000, "Decisions": 600, "Plan": 1000, "Commits": 900, "Findings": 500, "Files": 400}
USER, ASSISTANT = "USER", "ASSISTANT"
GAP = " […] "
_DECORATION = re.compile(r"\*\*|^[ \t]*(?:#{1,6} |>|[-=|: ]{4,}$)|[─━═]{3,}", re.M)


class Line(NamedTuple):
    """It holds no line break, so no text can pass for another speaker's."""

    label: str
    text: str
    whole: str = ""  # the prompt as it was sent

    def __str__(self) -> str:
        return f"{self.label}: {self.text}"


def size_of(lines: Iterable[Line]) -> int:
    return sum(len(str(line).encode()) + 1 for line in lines)


def excerpt(card: Page | None, exchanges: list[Exchange]) -> list[list[Line]]:
    """The lines of each exchange. Those of the card go with the first."""
    whole = size_of(line for exchange in exchanges for line in _exchange_lines(exchange, ANSWER_CHARS))
    room = int(ANSWER_CHARS * max(SESSION_CHARS / max(whole, SESSION_CHARS), LEAST_SHARE))
    first, *rest = (_exchange_lines(exchange, room) for exchange in exchanges)
    distilled = [
        Line(name.upper(), both_ends(_prose(section(card, name)), CARD_CHARS[name])) for name in CARD_CHARS if card
    ]
    return [[line for line in lines if line.text] for lines in (distilled + first, *rest)]


def _exchange_lines(exchange: Exchange, room: int) -> list[Line]:
    """The last answer tells how it ended. A cause is often told on the way, in the longest of the others."""
    *remarks, last = [_prose(answer) for answer in exchange.answers] or [""]
    longest = sorted(remarks, key=len)[-MOST_REMARKS:]
    told = [remark for remark in dict.fromkeys(remarks) if remark in longest and len(remark) > SHORT_REMARK_CHARS]
    answers = [*(both_ends(remark, REMARK_CHARS) for remark in told), both_ends(last, room)]
    prompt = exchange.prompt if len(exchange.prompt) <= PROMPT_CHARS else _prose(exchange.prompt)
    return [
        Line(USER, both_ends(" ".join(prompt.split()), PROMPT_CHARS), exchange.prompt),
        Line(ASSISTANT, " ".join(answers).strip()),
    ]


def _prose(text: str) -> str:
    text = FENCED.sub(lambda it: f"`{it['code'].strip()}`" if len(it["code"]) <= SHORT_CODE_CHARS else "[code]", text)
    return " ".join(_DECORATION.sub("", text).split())


def both_ends(text: str, most: int) -> str:
    """The head and the tail of a long text, cut between words where it has any."""
    if len(text) <= most:
        return text
    # The next turn may only say "B", so a text that ends in a question keeps more of its end.
    at_the_end = most * 3 // 4 if "?" in text[-most // 3 :] else most // 3
    head, tail = text[: most - at_the_end], text[-at_the_end:]
    return head.rsplit(" ", 1)[0] + GAP + tail.split(" ", 1)[-1]
