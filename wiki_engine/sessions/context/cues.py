"""Turns of phrase that speak for or against a sentence holding something lasting. The reminder weighs them."""

import re

from ..record.capture import FOR_NOW


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(rf"(?<!\w)(?:{pattern})(?!\w)" for pattern in patterns))


# The patterns read lower-case text without apostrophes, since people type "don't" and "dont" alike.
_OPENS = r"(?:^|(?<=[,:;)-] )|(?<=and )|(?<=but )|(?<=so )|(?<=also ))(?:(?:please|pls|plz|just|no) )?"
_BASE_VERB = r"(?!\w+(?:[^su\W]s|ed|ing)\b|mind|been|got|gets?|had|said|saw|seen?|end up|(?:the|an?)\b|\d)\w+"
_PROJECT = r"(?:repo|repository|codebase|code base|project|monorepo|team|company)"
_DOES_NOT = r"(?:dont|do not)"

# Each of these says by itself that the sentence reaches past the task at hand.
_SIGNS = _any_of(
    # for all time
    r"from (?:now|here|this point) on\w*|(?:going|moving) forwards?|in (?:the )?future(?! we| i)|for (?:the )?future"
    r"|next time|henceforth|for good|once and for all|as a rule|in general|ever again|as (?:ever|always|usual)",
    rf"{_OPENS}(?:always|never) {_BASE_VERB}|(?:you|we|should|must|to|can) (?:always|never) {_BASE_VERB}",
    rf"i (?:always|never) (?:want|use|run|work|commit|push|do)|{_DOES_NOT} ever|under no circumstances",
    r"(?:whenever|every ?time|each time|any ?time) (?:you|u|we)|(?:after|before) (?:every|each|any)",
    r"before (?:you )?(?:commit|push|merg|deploy|open|say|tell|call|mark|finish)\w*",
    r"without (?:asking|my \w+|checking)",
    # for all places
    rf"(?:in|for|on|across|throughout) (?:this|our|my|the whole|the entire|all my|every) {_PROJECT}s?",
    rf"{_PROJECT}[- ]wide|across the board|(?:every|all|any) (?:new|future) \w+|no exceptions|around here",
    # to be remembered
    rf"{_OPENS}(?:remember|{_DOES_NOT} forget)|(?:keep|bear) (?:\w+ )?in mind|(?:make a|take) note"
    r"|note (?:that|for|this)|fyi|heads[- ]up|for (?:the record|reference|context|your information)|be aware"
    r"|(?:just )?so (?:you|u) know"
    r"|write (?:this|that) down|memori[sz]e|(?:for|to) (?:your )?memory",
    # a norm
    r"conventions?|house (?:style|rules?)|rules?:|source of truth|(?:how|the way) we \w+",
    r"(?:our|my|team|company|project|ground|hard|general|new|golden) (?:rules?|policy|standards?|style|preference)",
    r"(?:is|are|thats|its) (?:not allowed|banned|forbidden|off[- ]limits|mandatory|non-negotiable"
    r"|the (?:rule|standard|authority|norm|policy))",
    # the assistant's habit, corrected
    rf"{_OPENS}(?:stop|quit) (?!\w*thing)\w+ing|(?:you|u) keep \w+|i (?:already |just )?(?:told|keep telling) you"
    r"|(?:ive|i have) told you|how many times|like last time|(?:second|third|last) time (?:you|i)",
    # a taste
    r"(?:i|we)(?:d| would| much| really| generally| strongly)* (?:prefer|rather)(?! the| option)"
    r"|(?:i|we) (?:hate|cant stand|dislike)(?! this| that| it| how)|call me",
    # a decision
    r"(?:we|weve|we have|team|ive|i have) (?:\w+ )?(?:decided|agreed|settled|standardi[sz]ed|switched|migrated|dropped"
    r"|moved (?:to|off|away|from)|chosen?|adopted|ditched|retired)|decision(?::| is)|final answer|lets settle"
    r"|(?:were|we are|well|we will|im) (?:going with|sticking|staying|switching|moving (?:to|off)|dropping)",
)
# These need no weighing: "from now on" and "remember", also in languages that the weights were not fitted on.
EXPLICIT = _any_of(
    r"from (?:now|here) on|going forward|for future reference|keep in mind|^(?:please )?remember(?::|,| to)",
    r"ab (?:jetzt|sofort)|in zukunft|merk dir|a partir de a[hg]ora|de ahora en adelante|recuerda que|désormais"
    r"|dorénavant|à partir de maintenant|dora in poi|daqui (?:pra|para) frente|lembre-se|запомни|впредь|отныне",
    r"\w*(?:以后|今后|从现在|记住|今後|これからは|覚えて|앞으로|기억해)\w*",
)
# Each of these is common in what lasts, but also in the orders for one task.
_HINTS = {
    # a prohibition
    "prohibition": _any_of(
        rf"{_OPENS}(?:{_DOES_NOT}|avoid) (?!know|think|see|understand|worry|care|get|like|remember|have|need|mind)\w+"
        r"(?! (?:it|this|that|these|those|them|anything)\b)",
        r"^no (?!i|it|its|that|thats|the|this|not|need|luck|change|errors?|wait|still|idea|thanks)\w+(?: \w+)?s",
        r"no more \w+|no \w+ (?:please|pls|ever|anywhere|allowed)",
    ),
    # one thing in place of another
    "choice": _any_of(
        r"(?<!try )(?:use|using|its|we say|write|spelled) (?!\d|it\b|the\b|an?\b|that\b|this\b)\S+(?: \S+){0,4}?,? "
        r"(?:not|never|instead of|rather than) (?!\d)\S+",
        r"only (?:ever )?use|stick (?:to|with)|lets (?:go with|use|keep|standardi[sz]e)(?! option| that| this| it)",
    ),
    # how the team works
    "team": _any_of(
        rf"we (?:only |also |now |still |all |usually )?(?:{_DOES_NOT} |cant |no longer )?(?:use|run|deploy|support"
        r"|target|host|ship|release|keep|store|follow|call|name|write|work|squash|merge|test|pay|own|allow|do|bill)",
        r"(?:were|we are) (?:on|an?|using|stuck|pinned|not)",
        r"our \w+(?: \w+)? (?:is|are|has|have|uses?|runs?|only|needs?)",
        rf"(?:this|the) {_PROJECT} (?:is|uses|has|runs|targets|only|doesnt)",
    ),
    # who the user is, and what they work on
    "person": _any_of(
        r"(?:im|i am) (?:an? (?!bit|little|moron|idiot)|not an? |on (?!it|the)|new to|colou?r ?blind|dyslexic|based"
        r"|the only|using (?!the)|running (?!the|it|into))\w*",
        r"my (?:machine|laptop|mac|pc|computer|setup|shell|editor|os|team|boss|manager|client|name|time ?zone|english)",
        r"i (?:only |usually |normally )?(?:use|work|handle|review|deploy|do (?:that|those|the)) (?!an?\b)\w+",
        r"i (?:like|want|need) (?:my|all|every|you to always|things|\w+s (?:to be|short|small|kept|in))",
        r"myself|yourself|by hand",
    ),
    # how things are set up
    "setup": _any_of(
        r"(?:lives?|belongs?|goes|go|sits?|stays?) (?:in|under|next to|through|thru|beside|alongside|behind)",
        r"(?:is|are|gets?) (?:\w+ )?(?:(?:auto-?)?generated|produced|hosted|deployed|stored|kept|managed|owned"
        r"|maintained|vendored|pinned|shared|called|named|deprecated|frozen|read[- ]only|reserved|used by|limited)",
        r"(?:runs?|listens?) on|stands for|refers to|is short for|we mean|i mean by|the way to",
        r"the command (?:to|for|is)",
        r"on purpose|intentional(?:ly)?|deliberate(?:ly)?|by design|rate[- ]limit(?:s|ed)?|permanently|separate repo",
        r"only (?:works|supports?|accepts?|allows?|runs|has)|(?:bumped|upgraded|renamed) (?:\w+ ){1,3}to",
    ),
    # a general duty
    "duty": _any_of(
        r"(?:all|every|each|any|everything|anything|\w+[^s\W]s) (?:\S+ ){0,4}?(?:must|(?:has|have|needs?) to"
        r"|should (?:all|always|never|only))",
        r"(?:everywhere|anywhere|throughout)|(?:for|on|in) (?:all|every|any) \w+|(?:is|are) (?:always|never)",
        r"when (?:you|u) \w+|when (?:writing|adding|creating|making|committing|editing)|by default",
        r"keep (?:your |the )?(?:answers|replies|responses|commits?|comments|messages|functions|prs|explanations)",
        r"(?:answer|reply|respond|talk|speak|write) (?:to me )?in \w+(?:ish|an|ese|ch)|be (?:more )?(?:brief|concise)",
    ),
    # a standing state of affairs, given as the reason for an order
    "reason": _any_of(
        r"(?:is|are|has|have|uses?|cant|doesnt|wont) .{5,120} so (?:dont|do not|never|always|use|keep|we|you|no)"
    ),
}
_QUESTION = re.compile(
    r"^(?:(?:so|and|but|ok|also|hey),? )?(?:why|whats?|how(?! many times)|which|where|who|is|are|does|did|should"
    r"|do (?:we|you|i))\b|^i thought\b"
)
_FAULT = _any_of(
    r"broken|crash\w*|blank|undefined|null|wrong|fail(?:s|ed|ing)|throws?|(?:not|isnt|stopped) working|stuck on"
    r"|(?:i get|getting|seeing)|overlap\w*|cut off"
)
CUES = {"sign": _SIGNS, **_HINTS, "for now": re.compile(FOR_NOW), "question": _QUESTION, "fault": _FAULT}
