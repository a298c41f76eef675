"""How well the wiki supports an answer."""

import re
from itertools import pairwise

from ..base import limits
from ..base.errors import InvalidError
from ..base.replies import Reply, TypedDict
from ..index.where import EVERY_PAGE
from ..pages.entities import entities
from ..pages.links import plain
from ..store.store import Store
from ..text.sentences import split_sentences
from ..text.terms import STOP_WORDS, content_stems, stem, words
from .hits import Hit
from .ranking.query import parse_query
from .ranking.request import FLOOR, Search

# From tools/fit/grounding.py.
WEIGHTS = {"similarity": 0.08, "dominance": 0.02, "grounding": 0.51, "factual": 0.34, "coverage": 0.05}
LABELS = ((0.8, "high"), (0.6, "good"), (0.4, "partial"), (0.2, "low"), (0, "none"))
PASSAGES = 5
NEAR_THE_BEST = 0.7  # a passage is evidence only as far as it is about the question
ANY_MISSING = 0.7  # what is left of `factual` once a single name, number or term is not found
OFF_THE_SUBJECT = 0.4  # what is left of the score when no passage is relevant at all
OPPOSITE = 0.3  # what is left of a sentence's support when only one side is negated
SHORTEST_CLAUSE = 4  # words; a bare name or number has no polarity
MISSING_SHOWN = 8
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.I)
_NUMBER = re.compile(r"\b\d[\d.,]*\d|\b\d\b")


class GroundingSignal(TypedDict):
    score: float
    label: str
    reason: str


class Grounded(Reply):
    score: float
    label: str
    signals: dict[str, GroundingSignal]
    pages: list[str]


def ground(store: Store, query: str, answer: str) -> Grounded:
    """Score from 0 to 1 how well the wiki supports an answer, on five signals. Call it before relying on one.

    It compares words and meaning; it does not reason.

    Args:
        query: The question.
        answer: The answer to check.
    """
    from .ranking.rank import rank

    limits.refuse_past(limits.QUERY_CHARS, len(answer), "The answer")
    if not words(answer):
        raise InvalidError("The answer has no words. Give the text to check.")
    asked = parse_query(query, store.now)
    hits = [hit for hit in rank(store, Search(asked, EVERY_PAGE, PASSAGES, per_page=PASSAGES)) if not hit.is_outranked]
    evidence = [hit for hit in hits if hit.score >= NEAR_THE_BEST * hits[0].score]
    texts = [plain(f"{hit.page.title}. {hit.passage['text']} {hit.page.text('reason')}") for hit in evidence]
    held = {stem(word) for text in texts for word in words(text)}
    similarity = max((hit.relevance for hit in evidence), default=0)
    coverage = sum(term in held for term in asked.stems) / max(len(asked.stems), 1)
    grounding = _wording(answer, texts)
    claimed = [*entities(answer), *_NUMBER.findall(answer), *(word for word in words(answer) if word not in STOP_WORDS)]
    measured = {
        "similarity": (similarity, "how relevant the best passage is to the question"),
        "dominance": (_dominance(hits), "how clearly one passage leads the others"),
        "grounding": (grounding, "how much of the answer's wording stands, in its order, in those passages"),
        "factual": _factual(claimed, held, otherwise=grounding),
        "coverage": (coverage, f"they hold {coverage:.0%} of the question's terms"),
    }
    on_the_subject = OFF_THE_SUBJECT + (1 - OFF_THE_SUBJECT) * min(similarity / FLOOR, 1)
    score = on_the_subject * sum(WEIGHTS[name] * value for name, (value, _) in measured.items())
    return Grounded(
        score=round(score, 3),
        label=_label(score),
        signals={
            name: GroundingSignal(score=round(value, 3), label=_label(value), reason=reason)
            for name, (value, reason) in measured.items()
        },
        pages=list(dict.fromkeys(hit.page.path for hit in evidence)),
    )


def _label(score: float) -> str:
    return next(label for low, label in LABELS if score >= low)


def _dominance(hits: list[Hit]) -> float:
    """1 for a lone hit, down to a half when the second is as good."""
    if len(hits) < 2:
        return len(hits)
    return 1 - hits[1].score / hits[0].score / 2 if hits[0].score > 0 else 0


def _factual(claimed: list[str], held: set[str], otherwise: float) -> tuple[float, str]:
    """The share of the names, numbers and terms that the evidence holds, and the reason to give."""
    claimed = list(dict.fromkeys(claimed))
    missing = [item for item in claimed if not held.issuperset(map(stem, words(item)))]
    if missing:
        share = 1 - len(missing) / len(claimed)
        return ANY_MISSING * share, f"not found in them: {', '.join(missing[:MISSING_SHOWN])}"
    return 1 if claimed else otherwise, "every name, number and term is in them"


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in split_sentences(text) if words(sentence)]


def _pieces(sentence: str) -> set[str | tuple[str, str]]:
    """Its stems, and each pair of neighbouring words."""
    stems = content_stems(sentence) or words(sentence)
    return {*stems, *pairwise(map(stem, words(sentence)))}


def _wording(answer: str, texts: list[str]) -> float:
    """For each sentence of the answer, the share of its words and word pairs in one sentence of evidence."""
    evidence = [sentence for text in texts for sentence in _sentences(text)]
    sources = [(_pieces(sentence) | set(words(sentence)), bool(_NEGATION.search(sentence))) for sentence in evidence]
    scores = []
    for sentence in _sentences(answer):
        own, is_negated = _pieces(sentence), bool(_NEGATION.search(sentence))
        has_polarity = len(words(sentence)) >= SHORTEST_CLAUSE
        best = 0.0
        for held, is_source_negated in sources:
            is_opposite = has_polarity and is_source_negated != is_negated
            best = max(best, len(own & held) / len(own) * (OPPOSITE if is_opposite else 1))
        scores.append(best)
    return sum(scores) / len(scores)
