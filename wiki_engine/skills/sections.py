"""What a heading or a sentence says about its place in a skill."""

import re
from typing import Literal

Section = Literal["Prerequisites", "Steps", "Pitfalls", "Verification", "Notes"]
SECTIONS: tuple[Section, ...] = ("Prerequisites", "Steps", "Pitfalls", "Verification", "Notes")

# A heading must be nothing but the name of a section: "Check out the tag" is a step.
_HEADINGS: dict[Section, str] = {
    "Prerequisites": r"(?:\w+ )?(?:pre-?requisites?|requirements|ingredients|materials|equipment|supplies)(?: .*)?"
    r"|before (?:you|we) (?:begin|start|get started)|(?:what )?you(?:['’]ll| will)? need",
    "Pitfalls": r"(?:\w+ )?(?:pitfalls|gotchas|troubleshoot\w*|warnings|caveats|limitations)(?: .*)?"
    r"|(?:known|common) (?:issues|problems|errors|mistakes)",
    "Verification": r"verif\w+|validation|checks|(?:verify|check|confirm) (?:it|that|the result).*",
    "Steps": r"steps|procedure|instructions|directions|method",
    "Notes": r"notes|tips",
}
_ONWARD = r"next steps?|learn more|see also|related(?: \w+)?|further reading|where to go.*|(?:table of )?contents"
_CUES: dict[Section, str] = {  # the first match wins
    "Steps": r"^(?:step \d+|\d+[.)]|(?:to [^,]+, )?(?:first|second|third|then|next|after that|finally|lastly)\b)",
    "Verification": r"\b(?:verify|verified|check that|confirm that|to check|should (?:return|show|print|see)"
    r"|succeeded|smoke test)\b",
    "Pitfalls": r"\b(?:never|avoid|don't|do not|beware|careful|fails?|breaks?|pitfall|gotcha|warning|otherwise"
    r"|must not)\b",
    "Prerequisites": r"\b(?:requires?|required|needs?|prerequisites?|before (?:you|\w+ing)|must (?:be|have))\b",
}
_VERBS = frozenset(
    """add apply back build bump call change check choose click clone commit configure connect copy create delete deploy
    disable download edit enable enter export format get import install keep log make merge migrate move open paste
    press publish pull push put read remove rename restart restore run save select send set sign start stop switch
    sync tag test customize fix manage recover reset troubleshoot
    turn type update upgrade upload use wait write""".split()
)
_OPENS_AN_OBJECT = frozenset("the a an it them your all each every any up out off down some".split())
_OPENS_A_SUBJECT = frozenset("the a an this that these those it its our my we they he she there in on at for".split())
_STATE = re.compile(r"(?:[^\s,]+ ){1,4}(?:is|are|was|were|has|have|runs|uses|lives|takes)\b", re.I)
_ORDINALS = {"first": 1, "second": 2, "third": 3}
LAST = 999


def _bare(heading: str) -> str:
    return re.sub(r"^\W+|\W+$", "", heading).lower()


def section_named(heading: str) -> Section | None:
    return next((name for name, pattern in _HEADINGS.items() if re.fullmatch(pattern, _bare(heading))), None)


def leads_elsewhere(heading: str) -> bool:
    return bool(re.fullmatch(_ONWARD, _bare(heading)))


def is_numbered_step(heading: str) -> bool:
    return bool(re.match(r"step \d|\d{1,2}[.)] ", _bare(heading)))


def is_order(text: str) -> bool:
    """Whether a sentence tells its reader to do something."""
    text = re.sub(r"^(?:to|before|after|when|if) [^,]+, |^always ", "", text.lower())
    first, second = [*re.findall(r"[\w`'-]+", text[:200]), "", ""][:2]
    if first in _OPENS_A_SUBJECT or re.search(r"(?:[^s]s|ing|ed)$", first):
        return False
    return second in _OPENS_AN_OBJECT or (first in _VERBS and not _STATE.match(text))


def is_description(item: str) -> bool:
    """Whether a list's item only names a thing or says how it is, as in a ranking or a list of reasons."""
    opening = re.sub(r"[*_]", "", item.partition("\n")[0])
    is_a_name = re.fullmatch(r"\[\[[^\]]*\]\]|\[[^\]]*\]\([^)]*\)", opening) or (
        opening.isascii() and len(opening.split()) < 3 and not opening.endswith((".", ":", "`"))
    )
    return not is_order(opening) and bool(is_a_name or _STATE.match(opening))


def section_for(statement: str, type: str) -> Section:
    """Where a fact belongs, by its own words or else by its type."""
    for name, cue in _CUES.items():
        if re.search(cue, statement, re.I):
            return name
    if type in ("issue", "learning"):
        return "Pitfalls"
    if is_order(statement) or re.search(r"\bthen\b|\border is\b", statement):
        return "Steps"
    return "Prerequisites" if _STATE.match(statement) else "Notes"


def place_of(step: str) -> int | None:
    """Which step a fact says that it is."""
    if numbered := re.search(r"\bstep (\d{1,3})\b|^(\d{1,3})[.)] ", step, re.I):
        return int(numbered[1] or numbered[2])
    opening = re.sub(r"^to [^,]+, ", "", step.lower()).partition(" ")[0].strip(",:")
    return LAST if opening in ("finally", "lastly") else _ORDINALS.get(opening)
