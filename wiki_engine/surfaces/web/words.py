"""The one word that the web page uses for each action, state and kind of thing."""

import re
from datetime import datetime
from typing import NamedTuple

from ...pages.links import plain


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
    "related": Term("Maybe replaced", "A newer fact is close to an older one. Both stand until you choose."),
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


def bare(title: str) -> str:
    """A title without the marks of its links, bold and code."""
    return re.sub(r"\*\*|`", "", plain(title))


def local_time(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M}"
