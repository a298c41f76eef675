"""How well the wiki supports an answer."""

import re
from itertools import pairwise

from ..index.where import EVERY_PAGE
from ..pages import limits
from ..pages.entities import entities
from ..pages.errors import InvalidError
from ..pages.links import plain
from ..pages.terms import STOP_WORDS, content_stems, stem, words
from ..store.store import Reply, Store
from .query import parse_query

WEIGHTS = {"similarity": 0.08, "dominance": 0.02, "grounding": 0.45, "factual": 0.4, "coverage": 0.05}
LABELS = ((0.8, "high"), (0.6, "good"), (0.4, "partial"), (0.2, "low"), (0, "none"))
_YES_OR_NO = re.compile(r"(?:^|, )\W*(?:is|are|was|were|do|does|did|has|have|can|will|should)\b|\bboth\b", re.I)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.I)


def _label(score: float) -> str:
    return next(label for low, label in LABELS if score >= low)


def ground(store: Store, query: str, answer: str) -> Reply:
    """Score from 0 to 1 how well the wiki supports an answer, on five signals. Call it before relying on one.

    It compares words and meaning; it does not reason.

    Args:
        query: The question.
        answer: The answer to check.
    """
    from .ranking import Search, rank

    limits.refuse_past(limits.QUERY_CHARS, len(answer), "The answer")
    if not words(answer):
        raise InvalidError("The answer has no words. Give the text to check.")
    asked = parse_query(query, store.now)
    hits = [hit for hit in rank(store, Search(asked, EVERY_PAGE, limit=5)) if not hit.is_outranked]
    # A passage is evidence only as far as it is about the question.
    evidence = [hit for hit in hits if hit.score >= 0.7 * hits[0].score]
    texts = [plain(f"{hit.page.title}. {hit.passage['text']} {hit.page.text('reason')}") for hit in evidence]
    held = {stem(word) for text in texts for word in words(text)}
    # A bare yes or no claims what the question says.
    is_verdict = set(words(answer)) <= {"yes", "no"} and bool(_YES_OR_NO.search(query))
    claim = query if is_verdict else answer
    similarity = max((hit.relevance for hit in evidence), default=0)
    dominance = 1 - hits[1].score / max(hits[0].score, 1e-9) / 2 if len(hits) > 1 else len(hits)
    grounding = _wording(claim, texts) if not is_verdict else _share(asked.stems, held) ** 0.5
    claimed = (
        entities(claim)
        + re.findall(r"\b\d[\d.,]*\d|\b\d\b", claim)
        + [w for w in words(claim) if w not in STOP_WORDS and not is_verdict]
    )
    missing = [item for item in dict.fromkeys(claimed) if not held.issuperset(map(stem, words(item)))]
    factual = (1 - len(missing) / len(set(claimed))) * 0.7 ** bool(missing) if claimed else grounding
    coverage = _share(asked.stems, held)
    measured = {
        "similarity": (similarity, "how relevant the best passage is to the question"),
        "dominance": (dominance, "how clearly one passage leads the others"),
        "grounding": (grounding, "how much of the answer's wording stands, in its order, in those passages"),
        "factual": (
            factual,
            f"not found in them: {', '.join(missing[:8])}" if missing else "every name, number and term is in them",
        ),
        "coverage": (coverage, f"they hold {coverage:.0%} of the question's terms"),
    }
    score = sum(WEIGHTS[name] * value for name, (value, _) in measured.items()) * min(1, 0.4 + similarity * 1.2)
    signals = {
        name: {"score": round(value, 3), "label": _label(value), "reason": why}
        for name, (value, why) in measured.items()
    }
    return {
        "score": round(score, 3),
        "label": _label(score),
        "signals": signals,
        "pages": list(dict.fromkeys(h.page.path for h in evidence)),
    }


def _share(stems: list[str], held: set[str]) -> float:
    return sum(term in held for term in stems) / max(len(stems), 1)


def _wording(answer: str, texts: list[str]) -> float:
    """For each sentence of the answer, the share of its words and word pairs in one sentence of evidence."""

    def sentences(text: str) -> list[str]:
        return [part for part in re.split(r"(?<=[a-z)]{2}[.!?])\s*(?=[A-Z])|\n", text) if words(part)]

    def pieces(sentence: str) -> set[object]:
        stems = content_stems(sentence) or words(sentence)
        return {*stems, *pairwise(map(stem, words(sentence)))}

    sources = [(pieces(s) | {*words(s)}, bool(_NEGATION.search(s))) for text in texts for s in sentences(text)]
    scores = []
    for sentence in sentences(answer):
        own, is_negated = pieces(sentence), bool(_NEGATION.search(sentence))
        is_clause = len(words(sentence)) > 3  # a bare name or number has no polarity
        shares = (
            len(own & held) / len(own) * (0.3 if is_clause and negated != is_negated else 1)
            for held, negated in sources
        )
        scores.append(max(shares, default=0))
    return sum(scores) / len(scores)
