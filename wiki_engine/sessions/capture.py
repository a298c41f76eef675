"""Pick the user's own lasting statements out of what they type. Junk costs more than a miss, so doubt means no."""

import re
from collections.abc import Iterator

from ..beliefs.infer import infer_type

LONGEST_TURN, LONGEST_STATEMENT = 1200, 200

# What hosts and we ourselves put into a turn. None of it is the user's.
_INJECTED = re.compile(
    r"<(memory[_-]context|system-reminder|system|command-\w+|local-command-\w+|ide_\w+|tool_result)\b[^<>]*>.*?(?:</\1>|\Z)",
    re.S,
)
# A turn that hands over a text, or sets up a fiction, speaks for someone else.
_NOT_THEIR_OWN = re.compile(
    r"```|Traceback|\b(?:act as|pretend|role-?play|imagine|you are an?|translate"
    r"|rewrite|rephrase|proofread|summari[sz]e|"
    r"paraphrase|the following|this (?:text|email|message|letter|essay)|(?:wrote|says"
    r"|said|reads):|dear \w+,|write (?:a|an|me)\b)",
    re.I,
)
_LEAD_IN = re.compile(
    r"^(?:(?:by the way|btw|also|and|oh|ok|okay|well|actually|anyway|fyi|hi|hello"
    r"|hey|yes|no|so|for the record|for context|"
    r"just so you know|personally)\b[,!:]? +)+", re.I,
)  # fmt: skip
# Where a statement ends, and a request or a remark on the conversation begins.
_ASIDE = re.compile(
    r",? (?:so|but|and) (?:I|can|could|please|it|maybe|now|what|do)\b|, (?:so|can|could|would|do|any|what|please)\b"
    r"|, and the | and would |(?<!,) which \w+ (?:shall|should|do)\b| - |;",
    re.I,
)
_PASSING = re.compile(
    r"\b(?:this|that|these|those|it|its|them|they|he|she|him|her|there|here|you|your"
    r"|today|tonight|tomorrow|yesterday|right now|"
    r"for now|at the moment|maybe|might|perhaps|probably|if|idea|ideas|suggestions?"
    r"|the sound|the way|how|options?|one|ones|too|their|afterwards|following|above|an AI"
    r"|trip|more|sounds?|though|give me|tell me)\b", re.I,
)  # fmt: skip
_I, _ADVERB = r"I(?: am|'m)", r"(?: (?:really|also|actually|just|still|absolutely|generally|much|strongly|now|do))*"
_RULE = re.compile(
    r"(?:please |you should |you must |I want you to )?(?:always|never) (?!mind|been|had|heard|thought"
    r"|knew|seen|a |the |good|happy|\w+(?:ed|ing)\b)\w+ \w"
    r"|(?:from now on|going forward|in (?:the )?future)\b,? (?!I\b)\w"
    r"|(?:please )?(?:don't|do not) ever \w|(?![^.]*\b(?:I|you can)\b).{8,} from now on$",
    re.I,
)
_TOLD = re.compile(r"(?:please )?remember(?: that|:) +(?!I will|you|it)(?=\S+ \S+ \S)", re.I)
_LASTING = re.compile(
    "|".join(
        [
            r"my (?:name|birthday|time ?zone|job|role|pronouns|native language|\w+'s name) (?:is|are)\b",
            r"my (?:all-time )?favou?rite (?:\w+ ){1,3}(?:is|are)\b",
            rf"{_I}{_ADVERB} (?:an? (?!bit|little|lot|tad|few|complete|total|beginner\b)\w|allergic|vegan|vegetarian"
            r"|\d\d years old|based in|originally from|married|left-handed|colou?r-?blind|lactose)",
            rf"I{_ADVERB} (?:live in|work (?:as|at|for|from|remotely|in)|was born|grew up|speak|own an?|drive an?"
            r"|graduated|use|no longer (?:use|live|work|like|eat|drink))\b",
            r"I have (?:an?|two|three|\d) (?:[\w-]+ ){0,2}(?:dogs?|cats?|sons?|daughters?|kids"
            r"|children|brothers?|sisters?|degree|allergy)\b",
            rf"I{_ADVERB} (?:(?:don't|do not) (?:like|eat|drink|use)|prefer|love|hate|like|enjoy|dislike"
            r"|can't stand) (?!the\b|to (?:know|ask|see|hear|think|get)|what|all|both)\w",
            r"(?:I|we) (?:usually|typically|normally) (?!just)(?:\S+ ){3}\w",
            r"(?:I|we) (?:always|never) (?:use|eat|drink|work|deploy|write|run|commit|test)\b",
            rf"we(?:'ve| have)?{_ADVERB} (?:decided|chose|agreed|use|deploy|switched"
            r"|migrated|moved|no longer|don't use|do not use)\b",
            r"our (?:\w+ ){1,3}(?:runs? on|uses?|lives? in|is (?:called|named|hosted|written in))\b",
        ]
    ),
    re.I,
)


def without_injections(text: str) -> str:
    return _INJECTED.sub("", text).strip()


def lasting_statements(turn: str) -> Iterator[tuple[str, str]]:
    """Each statement worth keeping in a user's turn, with its type."""
    turn = without_injections(turn).replace("’", "'")
    if len(turn) > LONGEST_TURN or turn.count("\n") > 6 or _NOT_THEIR_OWN.search(turn):
        return
    # Whatever follows a line that ends in a colon was pasted, and so was whatever is quoted at length.
    own = re.sub(r'^\s*>.*|["“][^"“”]{40,}["”]', "?", re.split(r":\s*\n", turn)[0], flags=re.M)
    for sentence in re.split(r"(?<=[.!?])(?<!\b[A-Z][a-z]\.)(?<!\b[A-Z]\.)\s+|\n|,? and (?=I )", own):
        sentence = _LEAD_IN.sub("", sentence.strip())
        told = (
            _TOLD.match(sentence) if len(own) < 2 * LONGEST_STATEMENT else None
        )  # in a long brief it is part of the task
        statement = _ASIDE.split(sentence[told.end() if told else 0 :])[0].strip().rstrip(".!,")
        if "?" in statement or not 10 <= len(statement) <= LONGEST_STATEMENT:
            continue
        statement = statement[0].upper() + statement[1:] if statement.split()[0].isalpha() else statement
        if _RULE.match(statement) and "?" not in sentence:
            yield f"{statement}.", "rule"
        elif told or (_LASTING.match(statement) and not _PASSING.search(statement)):
            kind = infer_type(statement)
            is_about_them = re.match(r"I\b|My\b", statement) and kind not in ("preference", "pattern", "decision")
            yield (
                f"{statement}.",
                "profile" if is_about_them and not told else "fact" if kind in ("rule", "request") else kind,
            )
