"""The one word that the web page uses for each action, state and kind of thing."""

import re
import unicodedata
from datetime import datetime
from typing import Any, NamedTuple

from ...api.operations import OPERATIONS
from ...base.settings import YES
from ...pages.frontmatter import as_text
from ...pages.links import plain
from ...pages.merge import conflict_sides


class Verb(NamedTuple):
    button: str
    done: str


class Term(NamedTuple):
    name: str
    meaning: str


VERBS = {
    "accept": Verb("Accept", "Accepted"),
    "reject": Verb("Reject", "Rejected"),
    "confirm": Verb("Confirm", "Confirmed"),
    "forget": Verb("Forget", "Forgot"),
    "restore": Verb("Restore", "Restored"),
    "keep": Verb("Keep this", "Kept"),
    "keep_mine": Verb("Keep mine", "Kept"),
    "take_theirs": Verb("Take theirs", "Kept"),
    "keep_both": Verb("Keep both", "Kept both"),
    "share": Verb("Share", "Shared"),
    "merge": Verb("Merge", "Merged"),
    "fix": Verb("Fix", "Fixed"),
    "delete": Verb("Delete", "Deleted"),
    "undo": Verb("Undo", "Undid"),
}

# The operations that a form may run, each with its verb where the form names none.
OPERATION_VERBS = {
    "promote": "accept",
    "reject": "reject",
    "confirm": "confirm",
    "forget": "forget",
    "share": "share",
    "settle": "keep",
    "relate": "accept",
    "rollback": "restore",
    "undo": "undo",
    "lint": "fix",
    "move": "merge",
    "delete": "delete",
}

STATES = {
    "canonical": Term("current", "Agents are given this page."),
    "pending": Term("pending", "Agents are not given this page until it is accepted."),
    "superseded": Term("replaced", "No longer believed."),
    "deprecated": Term("forgotten", "No longer believed: this page was forgotten."),
    "rolled_back": Term("rejected", "Not believed: this page was rejected."),
    "not valid": Term("out of date range", "Not believed today: today is outside the dates that this page holds for."),
}

TRUST = {"user": "a person's word", "agent": "an agent's word", "external": "outside text"}

# The ranks of authority, as verdicts name them.
RANKS = {
    "direct instruction": "a person's own word",
    "policy": "a rule",
    "recent decision": "a recent decision",
    "sourced": "a statement with a source",
    "vague": "a statement without a source",
    "compressed": "a summary",
}
_RANK = re.compile("(?<=outranks )(?:{0})|(?:{0})(?= outranks)".format("|".join(RANKS)))

RELATIONS = {"link": "links to", "supersedes": "replaces", "replaces": "would replace", "conflict_of": "is a copy of"}

# Frontmatter keys that are shown under another name.
PROPERTIES = RELATIONS | {"status_reason": "why", "tradeoffs": "trade-offs"}

# The parts of Review, by their keys in the reply of `review`.
WAITING = {
    "pending": Term("Pending", "Agents are not given these until they are accepted."),
    "conflicts": Term("Conflicts", "These disagree, and agents are given both until one is kept."),
    "related": Term(
        "Maybe replaced", "A newer fact tells of a change, or rewrites an older one. Both stand until you choose."
    ),
    "stale_code": Term("Code changed", "A file or name that these facts cite has changed or is gone."),
    "expired": Term("Still true?", "Nobody has confirmed these for some time."),
    "edges": Term("Proposed links", "Accepting one writes the link into the first page."),
}

# A check that is not here is shown under its own name.
CHECKS = {
    "contradiction": "conflict",
    "stale": "still true?",
    "stale-code": "code changed",
    "stale-pattern": "outdated wording",
    "stale-skill": "outdated skill",
    "stale-list": "outdated list",
    "old": "old page",
    "orphan": "not linked",
}

# What the wiki notes in a fact for its own use, or what is said of it in other words.
_BOOKKEEPING = {
    *"type status status_reason created by reported_by source scope branch project pinned".split(),
    *"inferred said_by sequence replaces replaces_hash sources_hash".split(),
}
_CLAUSE_END = re.compile(r"(?<=[.;]) +")
_COMMAND = re.compile(
    rf"`(?:nexus-wiki|{'|'.join(OPERATIONS).replace('_', '[_-]')})\b|\bwiki_[a-z]|\bremember (?:it|the)\b"
    r"|^(?:Roll|Read the whole|Call|Pass)\b"
)

READ_ONLY = "You can read this wiki, but not change it."
FOR_A_PERSON = "Only a person can decide this, and you are signed in with an agent's token."


def state(name: str) -> str:
    return STATES[name].name if name in STATES else name


def relation(name: str) -> str:
    return RELATIONS.get(name, name.replace("_", " "))


def check(name: str) -> str:
    return CHECKS.get(name, name.replace("-", " "))


def plainly(reason: str) -> str:
    return _RANK.sub(lambda rank: RANKS[rank[0]], reason)


def without_commands(message: str) -> str:
    """What a message says, without its advice for the command line. The screen has buttons for that."""
    first, *rest = _CLAUSE_END.split(message)
    said = " ".join([first, *(clause for clause in rest if not _COMMAND.search(clause))])
    return re.sub(";$", ".", said).replace("superseded by", "replaced by")


def sides(copy: dict[str, Any]) -> list[str]:
    """Who wrote each side of a sync conflict and when, by the properties of its copy."""
    return [f"{author}, {local_time(time)}" for author, time in conflict_sides(copy)]


def scope(properties: dict[str, Any], is_private: bool) -> list[str]:
    """Whom a page is for, and where it applies."""
    said = ["private" if is_private else "shared"]
    said += [f"{name} {as_text(properties[name])}" for name in ("project", "branch") if properties.get(name)]
    return [*said, "pinned"] if as_text(properties.get("pinned")).lower() in YES else said


def details(properties: dict[str, Any]) -> dict[str, str]:
    """What else a fact tells an agent that reads it."""
    return {
        PROPERTIES.get(name, name.replace("_", " ")): ", ".join(
            map(as_text, value if isinstance(value, list) else [value])
        )
        for name, value in properties.items()
        if name not in _BOOKKEEPING and value not in (None, "", [])
    }


def visibly(text: str) -> str:
    """Text with the characters that take no room spelled out. Joiners stay, since scripts and emoji need them."""
    return "".join(
        f"⟨U+{ord(char):04X}⟩"
        if unicodedata.category(char) in ("Cf", "Cc") and char not in "\t\r\n\u200c\u200d"
        else char
        for char in text
    )


def bare(title: str) -> str:
    """A title without the marks of its links, bold and code."""
    return re.sub(r"\*\*|`", "", plain(title))


def local_time(stamp: str) -> str:
    try:
        return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):  # it only looks like a time
        return stamp
