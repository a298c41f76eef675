"""Apply a model's answer to the job `learn`: its items become facts, and its sessions are named and marked."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any, NotRequired

from ...base import caller, dates, paths
from ...base.errors import InvalidError, WikiError
from ...base.replies import TypedDict
from ...code.checkout import Checkout
from ...code.citations import Citation
from ...compare.proof import proof
from ...editing.topics import DROPPED, topics_in
from ...facts.edits import linked
from ...facts.remember import home_of
from ...facts.scope import speaker
from ...facts.statements import Details, Statement, prepare
from ...git.run import NoAnswerError
from ...index.queries.records import record
from ...pages.audience import is_about_a_person
from ...pages.links import wikilink
from ...store.change import Change
from ...store.project_git.ignore_files import is_tracked
from ...store.store import Store
from .items import Lesson, is_borne_out, lesson_in, line_of, topic_in
from .prompt import fact_id, known_facts, session_id
from .renames import note_renames
from .waiting import Part

MOST_ITEMS = 80
TITLE_CHARS, SUMMARY_CHARS, SHOWN_CHARS = 80, 800, 120
SOURCE = "agent:learn"
MOST_NAMES = 6  # that are looked up in the code for one item
# In backticks, a name that can only be code: it has an underscore or a hump, or is called.
_CODE_NAME = re.compile(r"`(?:\w+\.)*(\w*(?:[^\W_]_[^\W_]|[a-z][A-Z])\w*|\w+(?=\())(?:\([^`]*\))?`")


class ItemOutcome(TypedDict):
    text: str
    outcome: str  # "created", "duplicate", "pending", "known", "outdated" or "refused"
    path: NotRequired[str]
    replaced: NotRequired[list[str]]
    why: NotRequired[str]


class _NotKeptError(Exception):
    """An item that is sound, but adds nothing. Its arguments are the outcome and the reason."""


def apply_answer(
    home: Store, project: Store, parts: list[Part], answer: dict[str, Any], instructions: list[str]
) -> list[ItemOutcome]:
    """Returns what became of each item. `home` is the wiki that holds the sessions."""
    items = answer.get("items")
    if not isinstance(items, list) or len(items) > MOST_ITEMS:
        raise InvalidError(f"The answer needs 'items': a list of at most {MOST_ITEMS}, which may be empty.")
    learner = _Learner(home, project, parts, instructions)
    outcomes = [learner.take(item) for item in items]
    if outcomes and all(outcome["outcome"] == "refused" for outcome in outcomes):
        reasons = " ".join(dict.fromkeys(outcome["why"] for outcome in outcomes))
        raise InvalidError(f"Every item was refused, so the sessions still wait. {reasons}")
    # The sessions' wiki comes last, so that none is marked as learned before its facts are kept.
    for wiki in [*({project, *learner.statements} - {home}), home]:
        with wiki.change(f"Learn from {'a session' if len(parts) == 1 else f'{len(parts)} sessions'}") as change:
            if wiki is project:
                note_renames(wiki, change, answer.get("renamed"), parts)
                learner.file(change, answer.get("filed"))
            learner.keep(wiki, change)
            for place, part in enumerate(parts if wiki is home else ()):
                _mark(change, part, _account(answer, session_id(place)))
    return outcomes


class _Learner:
    def __init__(self, home: Store, project: Store, parts: list[Part], instructions: list[str]) -> None:
        self.statements: dict[Store, list[tuple[Statement, ItemOutcome]]] = defaultdict(list)
        self._home, self._project, self._parts, self._instructions = home, project, parts, instructions
        known = list(known_facts(project))
        self._known = {fact_id(page.path): page for page, _ in known if page.state != "pending"}
        self._texts = {fact_id(page.path): text for page, text in known if page.state != "pending"}
        self._topics = {paths.slug(name): name for name in topics_in(project)}
        self._checkout = Checkout(project.settings)

    def take(self, item: Any) -> ItemOutcome:
        """The outcome of an item that is to be kept is filled in by `keep`."""
        text = line_of(item.get("text") if isinstance(item, dict) else item)
        outcome = ItemOutcome(text=text[:SHOWN_CHARS], outcome="refused")
        try:
            wiki, statement = self._statement(lesson_in(item, self._parts, self._texts))
        except WikiError as error:
            outcome["why"] = str(error)
        except _NotKeptError as error:
            outcome["outcome"], outcome["why"] = error.args
        else:
            outcome["outcome"] = "created"
            self.statements[wiki].append((statement, outcome))
        return outcome

    def _statement(self, lesson: Lesson) -> tuple[Store, Statement]:
        session = lesson.part.session
        if any(proof(line, lesson.text) == "same" for line in self._instructions):
            raise _NotKeptError("known", "An instruction file says so.")
        # Two facts that replaced the same one would be taken to disagree, so only the first item does.
        replaced = [self._known.pop(name) for name in dict.fromkeys(lesson.replaces) if name in self._known]
        if later := [page.path for page in replaced if page.recorded > session.ended + 1]:
            self._known |= {fact_id(page.path): page for page in replaced}
            raise _NotKeptError("outdated", f"{later[0]} was said after this session.")
        is_personal = lesson.scope == "personal" or is_about_a_person(lesson.type, lesson.text)
        branch = session.first.text("branch") if lesson.scope == "branch" else ""
        # Only the user's own words can overrule a rule, or what the user said before.
        overrules = lesson.is_the_users and any(page.trust == "user" or page.type == "rule" for page in replaced)
        files = self._files(lesson)
        missing = [] if DROPPED in lesson.tags else self._missing_names(lesson.text)
        details = Details(
            type="profile" if is_personal and lesson.type == "fact" and not files else lesson.type,
            source="user" if overrules else SOURCE,
            scope="personal" if is_personal else "branch" if branch else "project",
            branch=branch or None,
            project=session.first.project or None,
            reason=lesson.reason,
            tags=lesson.tags,
            files=files,
            supersedes=[page.path for page in replaced],
            expiry="static",
        )
        wiki = home_of(self._project, lesson.text, details)
        if wiki is not self._project:
            details["files"] = files = []
        text = lesson.text
        is_apart = self._project.branches.is_apart(session.first.text("branch"), lesson.said_at)
        if missing and not (files or is_apart):  # the session's own branch may well have them
            text += f" (When this was learned, the code had no {', '.join(f'`{name}`' for name in missing)}.)"
        (statement,) = prepare(wiki, [(text, details)], lesson.said_at)
        may_quote = is_personal or not is_tracked(wiki.settings)  # a session's name, too, is made of its words
        properties = statement.properties | {
            "created": dates.stamp(dates.zoned(dates.local(lesson.said_at))),
            "date": None,
            "within": None,
            "topic": self._as_known(lesson.topic),
            "quote": lesson.quote if may_quote else None,
            "said_by": speaker(wiki) if lesson.is_the_users and not is_personal else None,
        }
        if wiki is self._home and may_quote:
            properties["derived_from"] = [wikilink(session.first.path)]
        else:  # no link leads into another wiki
            properties["session"] = session.first.text("session")
        if missing and files:  # so that the fact is marked as stale until the code has them
            cited = (str(Citation(statement.properties["files"][0], name)) for name in missing)
            properties["code"] = [*(properties["code"] or []), *cited]
        return wiki, replace(statement, properties=properties)

    def _as_known(self, topic: str) -> str:
        return topic and self._topics.setdefault(paths.slug(topic), topic)

    def file(self, change: Change, topics: Any) -> None:
        """What was remembered during a session is not learned again, yet belongs on its topic's page."""
        for name, topic in topics.items() if isinstance(topics, dict) else ():
            fact = self._known.get(name)
            if fact and topic_in(topic) and record(self._project.db, fact.path) == fact:
                _file_under_topic(change, fact.path, {"topic": self._as_known(topic_in(topic))})

    def _files(self, lesson: Lesson) -> list[str]:
        """Those inside the project. What was dropped is expected to be gone, which must not mark it as stale."""
        checkout = self._checkout
        files = list(filter(None, map(checkout.inside, lesson.files)))
        for at, file in enumerate(files):
            with suppress(NoAnswerError):
                if checkout.is_present and not checkout.exists(file) and len(found := checkout.ending_in(file)) == 1:
                    files[at] = found[0]
        return [file for file in files if DROPPED not in lesson.tags or checkout.exists(file)]

    def _missing_names(self, text: str) -> list[str]:
        with suppress(NoAnswerError):
            names = list(dict.fromkeys(_CODE_NAME.findall(text)))[:MOST_NAMES] if self._checkout.is_present else []
            return [name for name in names if not self._checkout.holding(name)]
        return []

    def keep(self, wiki: Store, change: Change) -> None:
        """In the order in which they were said, so that the later of two wins."""
        from ...facts.apply import Keeper

        keeper = Keeper(wiki, change)
        for statement, outcome in sorted(self.statements[wiki], key=lambda pair: pair[0].said_at or 0):

            def keep_one(change: Change, statement: Statement = statement, outcome: ItemOutcome = outcome) -> None:
                kept = keeper.keep(statement)
                outcome["outcome"], outcome["path"] = kept["outcome"], kept["path"]
                if replaced := kept.get("superseded"):
                    outcome["outcome"], outcome["replaced"] = "created", replaced

            try:
                if not change.attempt(keep_one):
                    raise InvalidError("The wiki's policy does not let an agent make this change.")
            except WikiError as error:
                outcome.pop("path", None)
                outcome.pop("replaced", None)
                outcome["outcome"], outcome["why"] = "refused", str(error)
            if outcome["outcome"] == "duplicate":
                _file_under_topic(change, outcome["path"], statement.properties)
            elif outcome["outcome"] == "retired":
                outcome["outcome"], outcome["why"] = "outdated", "That page was retired, or was said later."


def _file_under_topic(change: Change, path: str, learned: dict[str, Any]) -> None:
    """A fact that was known already gains its topic, and a link to the session if that does not make it private."""
    page = change.page(path)
    updates = {"topic": page.prop("topic") or learned["topic"] or None}
    if page.prop("scope") and learned.get("derived_from"):
        updates["derived_from"] = list(dict.fromkeys([*linked(page, "derived_from"), *learned["derived_from"]]))
    if page.can_set_properties:
        change.attempt(lambda attempt: attempt.set(path, **updates))


def _account(answer: dict[str, Any], name: str) -> dict[str, Any]:
    accounts = answer.get("sessions")
    named = [each for each in accounts if isinstance(each, dict)] if isinstance(accounts, list) else []
    return next((each for each in named if each.get("id") == name), {})


def _mark(change: Change, part: Part, account: dict[str, Any]) -> None:
    page = part.session.first
    # Writing to a session that went quiet must not make it look live again.
    ended = page.text("ended") or dates.stamp(dates.zoned(dates.local(part.session.ended)))
    updates: dict[str, Any] = {"learned": part.end, "ended": ended}
    for name, longest in (("title", TITLE_CHARS), ("summary", SUMMARY_CHARS)):
        if is_borne_out(text := line_of(account.get(name))[:longest], [part], page.text("summary")):
            updates[name] = text
        elif text:
            caller.notify(f"The {name} of {page.path} was left out, since it is not drawn from that session.")
    change.set(page.path, **updates)
