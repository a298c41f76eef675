"""The statements in a user's turn that are lasting beyond doubt. Junk costs more than a miss, so doubt means no."""

import re
from collections.abc import Iterator
from typing import cast

from ...facts.infer import infer_type
from ...pages.kinds import FactType
from ...text.orders import has_lasting_cue, is_for_now, is_standing_order
from ...text.prompt import Sentence, sentences

SHORTEST_STATEMENT, LONGEST_STATEMENT = 10, 200


_LEAD_IN = re.compile(
    r"^(?:(?:by the way|btw|also|and|oh|ok|okay|well|actually|anyway|fyi|hi|hello|hey|yes|no|so|thanks"
    r"|for the record|for context|just so you know|personally)\b[,!:]? +)+",
    re.I,
)
# Where a statement ends, and a request or a remark on the conversation begins.
_ASIDE = re.compile(
    r",? (?:so|but|and) (?:I|can|could|please|it|maybe|now|what|do)\b|, (?:so|can|could|would|do|any|what|please)\b"
    r"|, and the | and would |(?<!,) which \w+ (?:shall|should|do)\b| - |;",
    re.I,
)
# A statement with one of these leans on the conversation, is tentative, or reports a fault.
_PASSING = re.compile(
    r"\b(?:this|that|these|those|it|its|them|they|he|she|him|her|there|here|you|your|tomorrow|yesterday|maybe|might"
    r"|perhaps|probably|if|ideas?|suggestions?|the way|how|options?|ones?|too|their|afterwards|following|above|an AI"
    r"|more|sounds?|though|give me|tell me|try|wrong|errors?|bugs?|broken|fails?|same|twice|but|when|still)\b",
    re.I,
)
_LEANS_ON_THE_TALK = re.compile(
    r"^(?:\S+ ){1,4}(?:this|that|it|these|those|them)\b(?! (?:repo|project|codebase))|\bagain\b|…|\bmay\b|\bmight\b",
    re.I,
)
# In "remember that bug we had", `that` points at something, so a subject or a verb must show that a statement follows.
_TOLD = re.compile(
    r"(?:please )?remember(?:: +| +(?=(?:my|our) (?:\S+ ){1,4}(?:is|are)\b)"
    r"| that +(?=(?:the|our|my|we|I|all|every|an?|no)\b|(?-i:[A-Z`])"
    r"|(?:(?!(?:we|I|you|where|when|which|that)\b)\S+ ){1,3}"
    r"(?:is|are|has|have|must|needs?|runs?|uses?|lives?|go|goes)\b))"
    r"(?!I will|you|it\b|to\b)(?=\S+ \S+ \S)",
    re.I,
)
_I_AM, _ADVERB = r"I(?: am|'m)", r"(?: (?:really|also|actually|generally|much|strongly|now|do))*"
_LASTING = re.compile(
    "|".join(
        [
            r"my (?:name|birthday|time ?zone|pronouns|native language|\w+'s name) (?:is|are)\b",
            r"my (?:all-time )?favou?rite (?:\w+ ){1,3}(?:is|are)\b",
            rf"{_I_AM}{_ADVERB} (?:allergic|vegan|vegetarian|\d\d years old|based in|originally from|married"
            r"|left-handed|colou?r-?blind|lactose)",
            rf"I{_ADVERB} (?:live in|work (?:as|at|for|remotely)|was born|grew up|speak|own an?|drive an?|graduated"
            r"|no longer (?:use|live|work|like|eat|drink))\b",
            rf"I{_ADVERB} (?:(?:don't|do not) (?:eat|drink)|prefer) (?!the\b|to (?:know|ask|see|hear|get)|what|both)\w",
            r"(?:I|we) (?:always|never) (?:use|eat|drink|deploy|commit)\b",
            rf"(?:I|we){_ADVERB} (?:don't |do not |no longer )?use (?!(?:an?|the|two|some)\b)\S+(?: \S+)?"
            r"(?: (?:for|as) |$)",
            rf"we(?:'ve| have)?{_ADVERB} (?:decided|chose|agreed|deploy (?:on|to|with)"
            r"|(?:switched|migrated) (?:to|from))\b",
            r"our (?:\w+ ){1,3}(?:runs? on|lives? in|is (?:called|named|hosted|written in))\b",
        ]
    ),
    re.I,
)
_OF_THE_PROJECT = re.compile(
    r"\b(?:we|our|here|team|repo|repository|project|codebase|staging|prod|production|main|master|migrations?"
    r"|deploy\w*|database|branch)\b|`|\w[/_]|\w\.\w",
    re.I,
)


def lasting_statements(turn: str) -> Iterator[tuple[str, FactType]]:
    """Each statement worth keeping in a user's turn, with its type."""
    for sentence in sentences(turn):
        yield from statements_in(sentence)


def statements_in(sentence: Sentence) -> Iterator[tuple[str, FactType]]:
    if not sentence.is_surely_own or is_for_now(sentence.text):
        return
    for clause in re.split(r",? and (?=I )", sentence.text):
        clause = _LEAD_IN.sub("", clause)
        told = _TOLD.match(clause)
        statement = _ASIDE.split(clause[told.end() :] if told else clause)[0].strip().rstrip(".!,")
        if "?" in statement or not SHORTEST_STATEMENT <= len(statement) <= LONGEST_STATEMENT:
            continue
        if statement.split()[0].isalpha():
            statement = statement[0].upper() + statement[1:]
        if is_standing_order(statement):
            if "?" not in clause and not _LEANS_ON_THE_TALK.search(statement):
                yield f"{statement}.", "rule"
        elif told:
            yield f"{statement}.", _type_of(statement)
        elif _LASTING.match(statement) and not _PASSING.search(statement):
            kind = _type_of(statement)
            is_about_them = re.match(r"I\b|My\b", statement) and kind not in ("preference", "pattern", "decision")
            yield f"{statement}.", "profile" if is_about_them else kind


def may_hold_more(turn: str) -> bool:
    """Whether the user plainly means something to last that is not kept anyway."""
    return any(has_lasting_cue(sentence.text) and not any(statements_in(sentence)) for sentence in sentences(turn))


def _type_of(statement: str) -> FactType:
    """Only a plain order becomes a rule."""
    kind = cast(FactType, infer_type(statement))
    return "fact" if kind in ("rule", "request") else kind


def is_users_own(rule: str) -> bool:
    """Whether a standing order goes with the user to every project, since it names nothing of this one."""
    return not _OF_THE_PROJECT.search(rule)
