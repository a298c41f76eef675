"""Who may change what. Every change passes through `Policy.apply`, whatever operation made it.

The policy sees the caller, and each page before and after. It lets the page pass, stamps it with its true author,
holds it for a person's review, or refuses the whole change. An operation may ask beforehand what will pass, so that
it can plan well and reply truly; but nothing is guarded by its asking.
"""

import math
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ..base import caller, paths
from ..base.errors import InvalidError
from ..base.settings import Settings
from ..hosts.table import is_instructions
from ..index import where
from ..index.current import Current, is_exception
from ..index.database import Database
from ..index.queries import links
from ..index.queries.files import resolve
from ..index.queries.records import Record, first_passages, record, records
from ..pages.frontmatter import as_list
from ..pages.kinds import KINDS
from ..pages.links import link_name, plain, wikilink, without_destinations
from ..pages.page import PROFILE, Page, claims_hash
from ..pages.trust import TRUST_LEVELS, gives_way, trust_of
from .authority import Claim, claim, weigh_against
from .plan import Plan
from .unreviewed import UNREVIEWED

HELD_FOR_REVIEW = "held for review"
MOST_AGREEING = 20  # sources that a page lists
_HARMLESS = ("confirmed", "corroborated_by")  # properties that change no fact
_STAMPS = ("source", "by", "reported_by", "accepted_by", "rejected_by")
_GROUNDS = ("reason", "tradeoffs")  # prose that is shown with a fact, under the name of its source
_FOR_A_PERSON = "That is for a person to settle; ask the user to run `nexus-wiki review`."
_ADVICE = "Call remember to propose the change, or ask the user to run `nexus-wiki review`."


class RefusedError(InvalidError):
    """The caller may not make this change."""


def is_under_review(settings: Settings, who: caller.Caller) -> bool:
    """Whether what this caller does to facts waits for a person."""
    return settings.review and who.is_agent


class Policy:
    def __init__(self, db: Database, settings: Settings, now: float) -> None:
        self._db = db
        self._settings = settings
        self._now = now
        self._caller = caller.current.get()
        self._is_under_review = is_under_review(settings, self._caller)

    def apply(self, change: Plan, changed: Iterable[str]) -> None:
        """Pass, stamp or hold each of the files that a change has planned, or raise `RefusedError`."""
        changed = [path for path in changed if change.differs(path)]
        if changed and self._caller.read_only:
            raise RefusedError("This connection is read-only, so it cannot change the wiki.")
        if self._is_under_review:
            self._keep_disputes_pointing(change, changed)
        moves = change.moves()
        for path in filter(paths.is_page, changed):
            if not change.merged:  # a merge brings other people's pages, which their own wikis have judged
                self._judge(change, change.original(moves.get(path, path)), path, moves)
            if self._is_under_review:
                self._review(change, path)
        if self._is_under_review and not change.merged:
            for path in filter(paths.is_indexed, changed):
                self._withhold(change, path)

    def _judge(self, change: Plan, before: Page | None, path: str, moves: dict[str, str]) -> None:
        if self._caller.is_agent and path not in moves.values():
            _respect_rejection(before, change.get(path))
        if (after := change.get(path)) is None:
            return
        if self._caller.is_agent:
            after = self._stamp(change, before, after)
        if before is None and after.type != (kind := self.type_allowed(after.type, after.prop("source"))):
            after = change.set(path, type=kind)
        if _is_inert(after):
            return
        if "supersedes" in after.props:
            self._weigh_supersessions(change, before, after, moves)
        if after.type in KINDS and change.page(path).state == "canonical":
            self._admit(change, before, after)

    def _admit(self, change: Plan, before: Page | None, after: Page) -> None:
        """What may keep a fact from becoming current, besides what it supersedes."""
        if not self._caller.is_agent:
            is_relayed = after.prop("by") == self._caller.name and after.trust != "user"
            if self._settings.review and before is None and is_relayed and not after.prop("accepted_by"):
                self._hold(change, after, HELD_FOR_REVIEW)
            return
        if before and before.state == "pending":
            for old in records(self._db, where.at_paths(links.targets(self._db, before.path, "replaces"))):
                if Current(self._db, self._now).holds(old):
                    self.check_may_overrule(claim(Record.of(after, self._now)), old)
        is_new = before is None or before.state != "canonical" or before.words != after.words
        if is_new and self._ruled_out and (old_page := self._ruled_out.get(_gist(after.project, after.statement))):
            reason = f"{old_page.text('rejected_by')} ruled out {old_page.path}, which says the same"
            if before or not self._hold(change, after, reason):
                raise RefusedError(f"{reason}. {_FOR_A_PERSON}")

    @cached_property
    def _ruled_out(self) -> dict[tuple[str, ...], Record]:
        """The facts that a person has ruled out, by what they say."""
        pages = records(self._db, where.FACTS & where.has_property("rejected_by") & ~where.CANONICAL)
        texts = first_passages(self._db, (page.id for page in pages))
        return {_gist(page.project, plain(texts[page.id])): page for page in pages}

    # What an operation may ask beforehand

    def reason_to_hold(self, new: Claim, replaced: Iterable[Record]) -> str:
        """Why a new statement must wait for a person; empty if it need not."""
        if reason := self._outranked(new, replaced):
            return reason
        is_the_owners = not self._caller.is_agent and trust_of(new.source) == "user"
        return HELD_FOR_REVIEW if self._settings.review and not is_the_owners else ""

    def type_allowed(self, kind: str, source: str) -> str:
        if kind == "rule" and trust_of(source) == "external":
            caller.notify("Text from outside cannot become a rule, so it is kept as a fact.")
            return "fact"
        return kind

    def restated(self, page: Record, source: str, updates: dict[str, Any]) -> dict[str, Any]:
        """Of the properties that a restatement from this source would give a fact, those that it may."""
        own = claim(page).source or "user"
        level, own_level = TRUST_LEVELS.index(trust_of(source)), TRUST_LEVELS.index(trust_of(own))
        if self._is_under_review and page.state == "canonical":
            allowed = {name: value for name, value in updates.items() if name in _HARMLESS}
        elif level > own_level:
            allowed = updates | {"source": source, "by": self._caller.name}
        elif level < own_level:  # a weaker voice may not end a fact, nor speak in its source's name
            allowed = {name: value for name, value in updates.items() if name not in ("valid_until", *_GROUNDS)}
            if left_out := [f"`{name}`" for name in updates if name not in allowed]:
                caller.notify(f"{page.path} has a stronger source, so it did not take your {' or '.join(left_out)}.")
        else:
            allowed = dict(updates)
        if trust_of(source) == "external" and level < own_level:
            allowed = {}  # text from outside cannot even keep the wiki's own facts fresh
        if not self._caller.is_agent and trust_of(source) == "user" and page.agent:
            allowed |= {"source": source, "by": self._caller.name, "reported_by": None}
        agreeing = dict.fromkeys([*as_list(page.props.get("corroborated_by")), own, source])
        del agreeing[allowed.get("source", own)]
        return allowed | {"corroborated_by": list(agreeing)[:MOST_AGREEING] or None}

    def check_may_overrule(self, new: Claim, old: Record) -> None:
        """Also for a winner that is in another wiki, and so in no change of this one."""
        if self._caller.is_agent and (reason := self._outranked(new._replace(begun=math.inf), [old])):
            raise RefusedError(f"That would overrule {old.path}: {reason}. {_FOR_A_PERSON}")

    def must_respect(self, page: Record) -> bool:
        """Whether a person ruled this page out, and the caller is not one."""
        return self._caller.is_agent and bool(page.text("rejected_by"))

    # Credit

    def _stamp(self, change: Plan, before: Page | None, after: Page) -> Page:
        """A fact's page says which agent wrote it. Other pages keep their bytes; `attribution.py` credits them."""
        if after.type not in KINDS and after.props.keys().isdisjoint(("accepted_by", "rejected_by")):
            return after
        says_the_same = before is not None and before.words == after.words
        if (before and says_the_same and _attributed(before) == _attributed(after)) or not after.can_set_properties:
            return after
        source = after.prop("source")
        is_inherited = before is not None and not says_the_same and source == before.prop("source")
        if not source or (is_inherited and trust_of(source) == "user"):
            source = "agent"
        name = self._caller.name
        accepted_by = before.props.get("accepted_by") if before and says_the_same else None
        reported_by = name if trust_of(source) == "user" else None
        rulings = {"accepted_by": accepted_by, "rejected_by": before and before.props.get("rejected_by")}
        stamps = {"source": source, "by": name, "reported_by": reported_by} | rulings
        stamped = change.set(after.path, **stamps)
        if any(stamped.props.get(name) != value for name, value in rulings.items()):
            raise RefusedError(f"Only a person can say that {after.path} was accepted or rejected. Leave that out.")
        return stamped

    # Authority

    def _outranked(self, new: Claim, replaced: Iterable[Record]) -> str:
        for old in replaced:
            wins, reason = weigh_against(new, old, self._now)
            if not wins:
                return reason
        return ""

    def _weigh_supersessions(self, change: Plan, before: Page | None, after: Page, moves: dict[str, str]) -> None:
        """An agent's page cannot take the place of a stronger one, nor can text from outside retire the wiki's own."""
        current = Current(self._db, self._now, planned=change.pages)
        already = [] if before is None or _is_inert(before) else links.targets(self._db, before.path, "supersedes")
        replaced = []
        for path in current.replaced_by(after):
            was_at = moves.get(path, path)
            old = record(self._db, was_at) or current.record(path)
            if old and was_at not in already:
                replaced.append(old)
        page = current.record(after.path)
        if page is None or not replaced:
            return
        new = claim(page)._replace(begun=math.inf)
        if before and any(gives_way(new, old) and _retires(change, page, old) for old in replaced):
            raise RefusedError("Text from outside cannot supersede the wiki's own pages. Remember the fact instead.")
        reason = self._outranked(new, replaced) if self._caller.is_agent else ""
        if reason and (before or not self._hold(change, after, reason)):
            raise RefusedError(f"{after.path} cannot take the place of {replaced[0].path}: {reason}. {_FOR_A_PERSON}")

    # Review

    def _review(self, change: Plan, path: str) -> None:
        """Under review, a new fact waits for a person, and no other fact changes."""
        before, after = change.original(path), change.get(path)
        if _bearing(before) == _bearing(after):
            return
        if before is None and after and not change.merged and self._hold(change, after, HELD_FOR_REVIEW):
            return
        advice = "Ask the user to run `nexus-wiki sync`." if change.merged else _ADVICE
        raise RefusedError(f"This wiki holds facts for review, so an agent cannot change {path}. {advice}")

    def _withhold(self, change: Plan, path: str) -> None:
        """Any other page is saved, with a stamp that keeps it out of context."""
        if is_instructions(path):
            raise RefusedError(f"Hosts read {path} by themselves, so under review only a person can change it.")
        before, after = change.original(path), change.get(path)
        if after is None or after.type in KINDS or (before and _said(before) == _said(after)):
            return
        if not after.can_set_properties:
            if before and not paths.is_page(path):
                return  # a canvas whose links were mended
            raise RefusedError(f"Under review, an agent can only save a page with valid frontmatter, unlike {path}.")
        if UNREVIEWED not in after.props:
            change.set(path, **{UNREVIEWED: self._caller.name})
            if not self._caller.is_host:
                caller.notify(f"{path} is saved, but is not given to other sessions until a person has accepted it.")

    def _keep_disputes_pointing(self, change: Plan, changed: list[str]) -> None:
        """A namesake of a superseded fact could draw the link away from it, and so bring it back."""
        for link in links.links_named(self._db, {link_name(path) for path in changed}):
            if link.relation not in links.DISPUTES or _bearing(change.original(link.source)) is None:
                continue
            if resolve(self._db, link.written, link.source, change.files) != link.target:
                raise RefusedError(
                    f"This wiki holds facts for review, and {link.source} would then point at another page. {_ADVICE}"
                )

    def _hold(self, change: Plan, page: Page, reason: str) -> bool:
        """Make a new page a draft. Returns whether it can be one."""
        if page.type not in KINDS or not page.can_set_properties:
            return False
        replaced = Current(self._db, self._now, planned=change.pages).replaced_by(page)
        old_pages = [old for old in map(change.get, filter(paths.is_page, replaced)) if old]
        draft: dict[str, Any] = {"status": "pending", "status_reason": reason}
        if old_pages:
            draft |= {
                "supersedes": None,
                "replaces": [wikilink(old.path) for old in old_pages],
                "replaces_hash": claims_hash(old_pages),
            }
        if change.set(page.path, **draft).state != "pending":
            return False
        caller.notify(f"{page.path} is pending until a person has reviewed it ({reason}).")
        return True


def _attributed(page: Page) -> list[str]:
    """Whose word a fact is, and what else it says in their name. A link that is mended says nothing new."""
    grounds = [without_destinations(str(page.props.get(name) or "")) for name in _GROUNDS]
    return [*map(page.prop, _STAMPS), *grounds]


def _is_inert(page: Page) -> bool:
    return page.state in ("pending", "rolled_back")


def _retires(change: Plan, new: Record, old: Record) -> bool:
    planned = change.pages.get(old.path)
    is_ended = planned is not None and planned.state != old.state
    return is_ended or is_exception(new, old)


def _gist(project: str, statement: str) -> tuple[str, ...]:
    return project, *re.findall(r"\w+", statement.casefold())


def _respect_rejection(before: Page | None, after: Page | None) -> None:
    if before is None or not before.prop("rejected_by") or before.state == "canonical":
        return
    is_kept = after and (after.prop("rejected_by"), after.words) == (before.prop("rejected_by"), before.words)
    if not is_kept or (after and after.state in ("canonical", "pending")):
        raise RefusedError(
            f"{before.prop('rejected_by')} ruled that {before.path} is not to be believed, "
            "so only a person can bring it back, or remove that ruling."
        )


def _bearing(page: Page | None) -> object:
    """All about a page that bears on the rules, the facts or the profile; None if nothing does."""
    if page is None or (_is_inert(page) and page.type in KINDS):
        return None
    disputes = any(name in page.props for name in (*links.DISPUTES, "conflict of", "conflict-of"))
    if not (page.type in KINDS or disputes or paths.key(page.path) == PROFILE):
        return None
    return _said(page)


def _said(page: Page) -> object:
    properties = {name: value for name, value in page.header.values.items() if name.lower() not in _HARMLESS}
    return properties, page.header.problem, page.typed_body if paths.is_listing(page.path) else page.body.strip()
