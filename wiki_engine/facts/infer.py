"""What a statement's words say about its type, importance and keywords."""

import re

from ..pages.kinds import KINDS
from ..text.orders import is_worded_as_a_rule
from ..text.terms import STOP_WORDS, words

WEIGHTY_BONUS = 0.2
WORTH_LINKING = 0.7  # importance
WORTH_KEYWORDS = 300  # characters
SHORTEST_KEYWORD = 4

_USER = r"(?:i|(?:the )?user)"
# The first that matches wins.
_TYPES = {
    "decision": r"\b(?<!not )(?<!n't )(?<!yet )(?:decided|chose|settled on|agreed (?:to|on|that)|opted|(?:go|going"
    r"|went) with|we will use|we'll use)\b"
    r"|^decision:|\b(?:we|i) (?:switched|migrated|picked|dropped)\b",
    "preference": r"\b(?:prefers?|favou?rite|dislikes?|hates?|loves?|likes|enjoys?|would rather)\b"
    rf"|\b(?:{_USER}|we) (?:really |don't |do not |doesn't |does not )?like\b",
    "goal": r"\b(?:goal|aims? to|plans? to|planning to|wants? to|intends? to|deadline|milestone)\b",
    "profile": rf"^{_USER}(?:'m| am| is) (?:an? |from |allergic|vegan|vegetarian|\d+ years|based in)"
    r"|^(?:my|(?:the )?user's) (?:name|birthday|job|"
    rf"role|wife|husband|partner|time ?zone)\b|^{_USER} (?:lives? in|works? (?:as|at|for)|was born|speaks?)\b",
    "request": r"^(?:please|can you|could you|remind me|todo\b)|\b(?:asked (?:for|me to|us to)|requested)\b",
    "issue": r"\b(?:bugs?|fails?|failing|crash(?:es|ed)?|broken|leaks?|flaky|times out|outage|regression)\b",
    "learning": r"\b(?:learn(?:ed|t)|turns out|turned out|lesson|reali[sz]ed"
    r"|discovered|root cause|the fix (?:is|was))\b",
    "pattern": r"\b(?:usually|typically|tends? to|often|every (?:day|morning|evening|week|month|time|\w+day)|habit)\b",
    "event": r"\b(?:yesterday|today|last (?:night|week|month)|happened|released|shipped|launched|met with|attended)\b",
    "setup": r"\b(?:runs? on|running on|installed|configured|listens? on|hosted"
    r"|deploy(?:s|ed)? (?:to|on|with)|port \d+|"
    r"environment variable|enabled|disabled|version \d)",
    "project": r"\b(?:project|repo|repository|codebase|working on|roadmap)\b",
    "entity": r"^(?-i:[A-Z]\w+(?: [A-Z]\w+){0,2}) (?:is (?:our|my|an?|the)|works (?:at|for|as)|leads|owns|manages)\b",
}
_WEIGHTY = r"\b(?:critical|crucial|required|important|security|allergic|data loss)\b"


def infer_type(text: str) -> str:
    text = text.strip().replace("’", "'")
    if is_worded_as_a_rule(text):
        return "rule"
    return next((name for name, cue in _TYPES.items() if re.search(cue, text, re.I)), "fact")


def infer_importance(text: str, kind: str) -> float:
    usual = KINDS[kind].importance
    return round(min(usual + WEIGHTY_BONUS, 1), 2) if re.search(_WEIGHTY, text, re.I) else usual


def infer_enrichment(text: str, kind: str, importance: float) -> str:
    """The type's level of enrichment, raised for what is weighty or long."""
    if importance > KINDS[kind].importance and importance >= WORTH_LINKING:
        return "links"
    if KINDS[kind].enrichment == "store" and len(text) > WORTH_KEYWORDS:
        return "keywords"
    return KINDS[kind].enrichment


def keywords(text: str, count: int = 5) -> list[str]:
    """Its longest content words, in their order."""
    found = list(
        dict.fromkeys(word for word in words(text) if word not in STOP_WORDS and len(word) >= SHORTEST_KEYWORD)
    )
    longest = sorted(found, key=len, reverse=True)[:count]
    return [word for word in found if word in longest]
