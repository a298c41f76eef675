"""In a conversation, the words of a query stand in the question, and what is wanted stands in the next turn."""

import time
from dataclasses import replace

from ...base import caller
from ...index.database import Database
from ...index.queries.passages import PassageRow, next_turn
from ...text.orders import is_imperative
from ...text.overlap import share_held
from ...text.prompt import has_subject
from ...text.sentences import split_sentences
from ...text.terms import content_stems
from ..hits import Hit
from .query import Query
from .request import FLOOR

CLOSING_CHARS = 200  # a question earlier in a turn is seldom the one that is answered
WORKING_SECONDS = 3600  # a prompt that has waited longer for its answer was abandoned


def is_question(turn: PassageRow) -> bool:
    return has_question_mark(turn["text"][-CLOSING_CHARS:])


def has_question_mark(text: str) -> bool:
    return any(mark in text for mark in "?？؟吗")  # the last is how Chinese asks


def _asks_something_else(turn: PassageRow, query: Query) -> bool:
    """Whether the turn was found for what it tells, as is "I moved to Oslo. How is your dog?" for "Oslo"."""
    sentences = split_sentences(turn["text"])
    asked = " ".join(sentence for sentence in sentences if has_question_mark(sentence))
    told = " ".join(sentence for sentence in sentences if not has_question_mark(sentence))
    if not has_subject(asked):  # "Any idea why?" asks about what was told
        return False
    in_asked, in_told = (len(set(query.stems).intersection(content_stems(part))) for part in (asked, told))
    return in_told >= max(in_asked, 1)


def is_being_asked(hit: Hit, query: Query) -> bool:
    """Whether the hit is the prompt that an agent is working on, which hooks record before it searches."""
    turn = hit.passage
    if turn["speaker"] != "user" or turn["position"] < hit.page.passages - 1 or not hit.page.text("session"):
        return False
    if hit.page.text("ended") or hit.page.text("source") == "import" or hit.page.text("by") == "user":
        return False
    if hit.page.text("by") == caller.current.get().name and time.time() - hit.page.modified < WORKING_SECONDS:
        return True  # a tool's call names its host, but not its session
    asked = turn["text"].removeprefix("**user**: ")
    return is_question(turn) or is_imperative(asked) or share_held(asked, query.text) == 1


def answer_to(db: Database, query: Query, hit: Hit, scored: dict[int, Hit]) -> Hit | None:
    """The reply to a relevant turn that asks for one. `scored` has the hits so far, by passage id."""
    turn = hit.passage
    if not turn["speaker"] or hit.relevance < FLOOR:
        return None
    # Whatever a user tells an assistant is a request, with a question mark or without: a pasted error, say.
    is_request = turn["speaker"].lower() == "user" or (is_question(turn) and not _asks_something_else(turn, query))
    if not is_request or not (reply := next_turn(db, turn)):
        return None
    answer = scored.get(reply["id"]) or replace(hit, passage=reply, parts={}, relevance=0, coverage=0, marks={})
    answer.answers = hit
    answer.via = f"answers line {turn['first_line']}"
    return answer
