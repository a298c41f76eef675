"""In a conversation, the words of a query stand in the question, and what is wanted stands in the next turn."""

from dataclasses import replace

from ..index.database import Database
from ..index.passages import PassageRow, next_turn
from .hits import Hit
from .search import FLOOR

CLOSING_CHARS = 200  # a question earlier in a turn is seldom the one that is answered


def is_question(turn: PassageRow) -> bool:
    closing = turn["text"][-CLOSING_CHARS:]
    return any(mark in closing for mark in "?？؟")


def answer_to(db: Database, hit: Hit, scored: dict[int, Hit]) -> Hit | None:
    """The reply to a relevant turn that asks for one. `scored` has the hits so far, by passage id."""
    turn = hit.passage
    # Whatever a user tells an assistant is a request, with a question mark or without: a pasted error, say.
    is_request = turn["speaker"].lower() == "user" or (turn["speaker"] and is_question(turn))
    if not is_request or hit.relevance < FLOOR or not (reply := next_turn(db, turn)):
        return None
    answer = scored.get(reply["id"]) or replace(hit, passage=reply, parts={}, relevance=0, coverage=0, marks={})
    answer.answers = hit
    answer.via = f"answers line {turn['first_line']}"
    return answer
