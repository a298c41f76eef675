"""Whether words give an order, and whether it outlasts the task at hand."""

import re

# Verbs that an order begins with. A bug report says "always returns", "never gets" or "always see" instead.
_VERB = (
    "(?:add|address|answer|apply|ask|assume|avoid|back up|branch|build|bump|call|change|check|cite|comment|commit"
    "|confirm|create|default|delete|deploy|disable|document|drop|edit|end(?! up)|ensure|explain|export|expose|follow"
    "|force|format|give|guess|handle|hard-?code|ignore|import|include|indent|install|keep(?! \\w+ing)|leave|lint|list"
    "|log|make|mention|merge|mock|modify|name|open|overwrite|pass|pin|prefer|prefix|print|push|put|read|rebase|refer"
    "|release|remove|rename|reply|respond|restart|review|rewrite|run(?! into| out)|say|send|set|share|show|sign|skip"
    "|sort|speak|squash|start|stop|store|suggest|tag|talk|tell|test|touch|treat|update|use|validate|verify|wait|wrap"
    "|choose|click|clone|configure|connect|copy|customize|download|enable|enter|fix|manage|migrate|move|paste|press"
    "|publish|pull|recover|reset|restore|save|select|switch|sync|troubleshoot|turn|type|upgrade|upload"
    r"|write|be (?!my)|reformat|rollback|shout)\b"
)
# Words that bind a sentence to the task at hand.
_FOR_NOW = re.compile(
    r"\b(?:for now|for the (?:moment|time being)|at the moment|right now|temporar(?:y|ily)|this time|this once|today"
    r"|tonight|just to (?:see|check|test)|(?:for|in|on|during) this (?:one|task|fix|change|pr|step|file|function|test"
    r"|run|commit|ticket|bug|case|page|session|chat|conversation|refactor|round|part)|yet)\b",
    re.I,
)
_HENCEFORTH = r"(?:from now on|from here on(?: out)?|going forward|in (?:the )?future)"
_ORDER = re.compile(
    rf"(?:please |you should |you must |I want you to )?(?:always|never|(?:don't|do not) ever) {_VERB} ?\S"
    rf"|{_HENCEFORTH},? (?:please |we (?=use))?(?:always |never |only |don't |do not )?{_VERB} \S"
    rf"|(?:please )?{_VERB} .{{4,}} from now on$",
    re.I,
)
_WORDED_AS_A_RULE = re.compile(
    rf"^(?:please )?(?:always|never|do not|don't|{_HENCEFORTH})\b(?!-)|^(?:rule|policy):"
    r"|\b(?:must(?! have)|should (?:always|never))\b",
    re.I,
)
_CUES = (
    rf"{_HENCEFORTH}(?! (?:we|i|it)\b)|for future reference|keep in mind|as a rule|ever again|for the record|fyi",
    rf"(?:^|[,:;-] |(?:and|but|so|also|you|we|should|must|please) )(?:always|never|don'?t ever) {_VERB}",
    r"^(?:please )?(?:remember(?::|,| to| that| my| our| we)|don'?t forget)|(?:whenever|every ?time) you",
    r"you keep \w+ing|i (?:already )?told you|stop (?!\w*thing)\w+ing|(?:i|we) (?:really )?prefer(?! the| option)",
    r"we (?:don'?t|do not|only|no longer) use|(?:in|for) this (?:repo|repository|codebase|project),? we|our convention",
    r"ab (?:jetzt|sofort)|in zukunft|merk dir|a partir de a[hg]ora|de ahora en adelante|recuerda que|désormais",
    r"dorénavant|à partir de maintenant|d'ora in poi|daqui (?:pra|para) frente|lembre-se|запомни|впредь|отныне",
    r"\w*(?:以后|今后|从现在|记住|今後|これからは|覚えて|앞으로|기억해)\w*",
)
_CUE = re.compile(rf"(?<!\w)(?:{'|'.join(_CUES)})(?!\w)", re.I)
_OPENS_AN_OBJECT = frozenset("the a an it them your all each every any up out off down some".split())
_OPENS_A_SUBJECT = frozenset("the a an this that these those it its our my we they he she there in on at for".split())
_STATE = re.compile(r"(?:[^\s,]+ ){1,4}(?:is|are|was|were|has|have|runs|uses|lives|takes)\b")


def is_imperative(text: str) -> bool:
    """Whether a sentence or a list's item tells its reader to do something, once or always."""
    text = re.sub(r"^(?:to|before|after|when|if) [^,]+, |^always ", "", text.lower())
    first, second = [*re.findall(r"[\w`'-]+", text[:200]), "", ""][:2]
    if first in _OPENS_A_SUBJECT or re.search(r"(?:[^s]s|ing|ed)$", first):
        return False
    return second in _OPENS_AN_OBJECT or bool(re.match(_VERB, f"{first} {second}") and not _STATE.match(text))


def is_for_now(sentence: str) -> bool:
    return bool(_FOR_NOW.search(sentence))


def is_standing_order(statement: str) -> bool:
    """Beyond doubt, so that it can become a rule with nobody asked."""
    return bool(_ORDER.match(statement))


def is_worded_as_a_rule(statement: str) -> bool:
    """For a statement that someone has already chosen to keep."""
    return is_standing_order(statement) or bool(_WORDED_AS_A_RULE.search(statement))


def has_lasting_cue(sentence: str) -> bool:
    """Whether a sentence says outright that it is meant to last, which is enough to have a model look at it."""
    return bool(_CUE.search(sentence)) and not is_for_now(sentence)
