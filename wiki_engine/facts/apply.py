"""A statement becomes a small page: compare it, decide, and apply the decision to a change."""

from dataclasses import replace
from typing import Any

from ..base import caller, dates, paths
from ..base.errors import ConflictError
from ..code.citations import cited_files
from ..compare.relation import NEWS, Fact
from ..compare.statement import Compared, Comparer
from ..graph.mentions import mentioned
from ..index.current import is_exception
from ..index.queries.facts import last_sequence
from ..index.queries.records import Record
from ..pages.audience import branch_of, is_only_overheard, is_private
from ..pages.entities import entities
from ..pages.frontmatter import as_list, new_header
from ..pages.kinds import KINDS
from ..pages.links import plain, wikilink
from ..pages.page import Page, claims_hash
from ..pages.trust import trust_of
from ..store.authority import weigh_against
from ..store.change import Change
from ..store.plan import missing_page
from ..store.store import Store
from . import infer
from .decide import Decision, claim_of, decide
from .edits import end_at, give_way, link, stays_beside, unnameable
from .scope import widen
from .statements import LABELS, MOST_RELATED, SHOWN_CHARS, Conflict, Kept, Outcome, Related, Statement, named_paths

MOST_ENRICHMENTS = 8  # entities, and pages referred to
LARGE_BATCH = 20  # past this many statements, only the likelier of the related facts are listed
FAR_BEHIND = 0.15  # in nearness; a fact that is so far behind the nearest is not listed
_NOT_YET_NAMED = "facts/.md"


class Keeper:
    """Keeps statements within one change, so that each is also compared with those before it.

    With `only_named`, a statement ends and disputes nothing but what its `supersedes` names.
    """

    def __init__(self, store: Store, change: Change, *, only_named: bool = False) -> None:
        self._store, self._change, self._only_named = store, change, only_named
        self._comparer = Comparer(store, change)
        self._sequences: dict[str, int] = {}

    def keep_all(self, statements: list[Statement]) -> list[Kept]:
        return [self.keep(statement, is_brief=len(statements) > LARGE_BATCH) for statement in statements]

    def keep(self, statement: Statement, is_brief: bool = False) -> Kept:
        found = self._compare(statement)
        decision = decide(statement, self._named(statement), found, self._change.policy, self._store.now)
        related = self._related(statement, decision, found, is_brief)
        path = self.apply(statement, decision)
        if decision.action == "create" and statement.said_at is None and not statement.properties["valid_from"]:
            self._follow(path, [*found.conflicting, *(pair.older for pair in found.related)])
        return {**self._reply(statement, decision, path, found), "related": related}

    def _follow(self, path: str, near: list[Fact]) -> None:
        """A fact comes after those that were recorded before it, even if a fast clock dated them later."""
        stamps = [fact.page.text(name) for fact in near for name in ("created", "restated")]
        if ahead := [(time, stamp) for stamp in stamps if (time := dates.seconds(stamp) or 0) > self._store.now]:
            stamp = max(ahead)[1]
            self._change.set(path, restated=stamp, sequence=self._next_sequence(stamp))

    def _related(self, statement: Statement, decision: Decision, found: Compared, is_brief: bool) -> list[Related]:
        if decision.action != "create":
            return []
        near = [pair for pair in found.related if pair.older.page not in decision.replaces]
        nearest = max((pair.likeness.nearness for pair in near), default=0)
        near = [pair for pair in near if pair.likeness.nearness >= max(nearest - FAR_BEHIND, NEWS if is_brief else 0)]
        if len(near) > MOST_RELATED and not is_brief:
            near = self._comparer.likeliest_first(statement.text, statement.meaning, near)
        return [{"path": pair.older.path, "text": plain(pair.older.text)[:SHOWN_CHARS]} for pair in near[:MOST_RELATED]]

    def _compare(self, statement: Statement) -> Compared:
        draft = Page(_NOT_YET_NAMED, _page_text(statement.properties, statement.text).encode())
        new = Fact(Record.of(draft, self._store.now), statement.text)
        found = self._comparer.compare(new, statement.meaning)
        if statement.said_at is not None or caller.current.get().is_agent:
            self._comparer.add_retired(new, found)
        if self._only_named:
            return replace(found, updated=[], conflicting=[], related=[], rival_drafts=[], history=[])
        for twin in found.twins[:1]:
            for rivals in (found.conflicting, found.updated):  # saying a fact again undoes no verdict on it
                rivals[:] = [fact for fact in rivals if not self._comparer.are_both_true(twin, fact)]
        return found

    def _named(self, statement: Statement) -> list[Record]:
        current, pages = self._store.current(self._change), []
        for name in named_paths(statement.details):
            path = paths.page_path(name)
            page = current.record(path if path in self._change.pages else self._store.locate(name))
            if page is None:
                raise missing_page(path)
            if later := self._store.current().successors(page):
                raise ConflictError(
                    f"{page.path} was already superseded by {later[0].path}. Read that, and supersede it instead."
                )
            pages.append(page)
        return pages

    def apply(self, statement: Statement, decision: Decision) -> str:
        """Plan what was decided. Returns the path of the page that holds the statement."""
        if decision.page and decision.action == "leave":
            return decision.page.path
        replaced = (self._change.page(old.path) for old in decision.replaces)
        is_personal = any(is_private(old) and not is_only_overheard(old) for old in replaced)
        if is_personal and not statement.details.get("scope"):
            statement = replace(statement, properties=statement.properties | {"scope": "personal", "said_by": None})
        page = self._confirm(statement, decision, decision.page) if decision.page else self._create(statement, decision)
        begins = statement.properties["valid_from"] or statement.properties["created"]
        for old in [] if decision.hold else decision.replaces:
            give_way(self._change, old.path, page, begins, self._store.now)
        for old in decision.shortens:
            end_at(self._change, old.path, begins)
        for draft in decision.withdraws:
            self._change.set(draft.path, status="rolled_back", status_reason="remembered anew")
        return page.path

    def _create(self, statement: Statement, decision: Decision) -> Page:
        properties = statement.properties | {"type": decision.type, "valid_until": decision.valid_until}
        properties["sequence"] = self._next_sequence(statement.properties["created"])
        properties["contradicts"] = _links(decision.rivals)
        if decision.hold:
            replaced = [self._change.page(old.path) for old in decision.replaces]
            properties |= {"status": "pending", "status_reason": decision.hold, "replaces": _links(decision.replaces)}
            properties["replaces_hash"] = claims_hash(replaced)
        else:
            properties["supersedes"] = _links([*decision.replaces, *decision.shortens])
        properties["inferred"] = not statement.details.get("type") and not decision.replaces
        properties |= self._enrichments(statement, decision.type)
        path = self._change.free_path(KINDS[decision.type].folder, plain(statement.text))
        page = self._change.write(path, _page_text(properties, statement.text))
        self._comparer.add(Fact(Record.of(page, self._store.now), statement.text), statement.meaning)
        return page

    def _next_sequence(self, stamp: str) -> int | None:
        """Stamps count whole seconds, so facts of one second are numbered, from the second on."""
        if stamp not in self._sequences:
            self._sequences[stamp] = last_sequence(self._store.db, stamp)
        self._sequences[stamp] += 1
        return self._sequences[stamp] or None

    def _enrichments(self, statement: Statement, kind: str) -> dict[str, Any]:
        """What is inferred from the words. Values that are the type's own are left out."""
        text, usual = statement.text, KINDS[kind]
        importance, expiry = statement.details.get("importance"), statement.details.get("expiry")
        if importance is None:
            importance = infer.infer_importance(text, kind)
        added: dict[str, Any] = {
            "importance": None if importance == usual.importance else importance,
            "expiry": None if expiry == usual.expiry else expiry,
        }
        enrichment = statement.details.get("enrichment") or infer.infer_enrichment(text, kind, importance)
        if enrichment != "store":
            added |= {"keywords": infer.keywords(text), "entities": entities(text)[:MOST_ENRICHMENTS]}
        if enrichment == "links":
            hidden, named = unnameable(self._store, self._change), mentioned(self._store.db, text)
            unlinked = [path for path in named if path not in hidden and wikilink(path)[:-2] not in text]
            added["references"] = [wikilink(path) for path in unlinked[:MOST_ENRICHMENTS]]
        return added

    def _confirm(self, statement: Statement, decision: Decision, twin: Record) -> Page:
        page, given = self._change.page(twin.path), statement.properties
        updates = {"confirmed": given["created"], "archived": None}
        if given["scope"] != "personal" or is_private(page):
            updates |= _new_labels(page, given)
        if page.can_set_properties and not decision.hold and _widens(statement, page):
            self._change.attempt(lambda change: widen(self._store, change, page.path))
        if page.type == "preference":
            repeats = page.prop("repeats")
            updates["repeats"] = int(repeats) + 1 if repeats.isdecimal() else 1
        if decision.takes_the_lead:
            updates |= {"restated": given["created"], "sequence": self._next_sequence(given["created"])}
        updates = self._change.policy.restated(twin, statement.source, updates)
        if not page.can_set_properties:
            return page
        self._change.set(page.path, **updates)
        if not decision.hold:
            link(self._store, self._change, page.path, "supersedes", *(old.path for old in decision.replaces))
        return self._change.page(page.path)

    def _reply(self, statement: Statement, decision: Decision, path: str, found: Compared) -> Kept:
        kept: Kept = {"path": path, "outcome": "created", "type": decision.type, "conflicts": [], "related": []}
        if decision.page and decision.action == "leave":
            kept["outcome"] = _outcome_of_leaving(decision.page, found)
            if statement.said_at is None:
                kept["advice"] = (
                    f"Not stored: {decision.page.text('rejected_by')} ruled that {path} is not to be believed. "
                    "If that has changed, ask the user to promote it."
                )
            return kept
        conflicts = [self._conflict(statement, decision, path, rival) for rival in decision.rivals]
        replaced = [old.path for old in decision.replaces]
        if decision.hold:
            others = [*decision.replaces, *(draft.page for draft in found.rival_drafts)]
            weighed = [self._conflict(statement, decision, path, other) for other in others]
            conflicts = [one for one in weighed if one["winner"] != path or one["path"] not in replaced] + conflicts
            kept["outcome"] = "pending"
            if replaced:
                kept["replaces"] = replaced
        else:
            self._tell_what_ended(kept, decision)
        kept["conflicts"] = conflicts
        page = self._change.page(path)
        if is_private(page):
            kept["private"] = True
        if branch := branch_of(page.props):
            kept["branch"] = branch
        if files := cited_files(page.props):
            kept["files"] = files
        return kept

    def _tell_what_ended(self, kept: Kept, decision: Decision) -> None:
        page = self._change.page(kept["path"])
        if overridden := [old.path for old in decision.replaces if is_exception(page, old)]:
            kept["overrides"] = overridden
        if ended := [old.path for old in decision.replaces if old.path not in overridden]:
            kept["outcome"], kept["superseded"] = "superseded", ended
            if not branch_of(page.props) and any(stays_beside(self._change, old, page) for old in ended):
                caller.notify(f"{page.path} is private, so others keep what it replaces until the user runs `share`.")
        elif decision.action == "confirm":
            kept["outcome"] = "duplicate"

    def _conflict(self, statement: Statement, decision: Decision, path: str, rival: Record) -> Conflict:
        now = self._store.now
        claim = claim_of(statement, decision.type, now)
        wins, reason = weigh_against(claim, rival, now)
        winner, runner_up = (path, rival.path) if wins else (rival.path, path)
        text = self._change.page(rival.path).statement[:SHOWN_CHARS]
        return {"path": rival.path, "text": text, "winner": winner, "runner_up": runner_up, "reason": reason}


def _outcome_of_leaving(page: Record, found: Compared) -> Outcome:
    if any(fact.path == page.path for fact in found.twins):
        return "duplicate"
    return "pending" if page.state == "pending" else "retired"


def _widens(statement: Statement, twin: Page) -> bool:
    """Whether saying a fact again makes it the project's. What was only overheard becomes so once a tool keeps it."""
    scope = statement.properties["scope"]
    if scope not in (None, "project") or statement.said_at is not None or trust_of(statement.source) == "external":
        return False
    if not is_private(twin):
        return bool(scope and branch_of(twin.props))
    return (is_only_overheard(twin) and not branch_of(twin.props)) or (
        bool(scope) and not caller.current.get().is_agent
    )


def _new_labels(page: Page, given: dict[str, Any]) -> dict[str, Any]:
    """What a restatement says of a fact that its page does not say yet."""
    labels = {
        name: given[name] for name in (*LABELS, "valid_until", "said_by") if given.get(name) and not page.prop(name)
    }
    if set(given["tags"]) - set(page.tags):
        labels["tags"] = list(dict.fromkeys([*as_list(page.props.get("tags")), *given["tags"]]))
    if files := [file for file in given["files"] or [] if file not in cited_files(page.props)]:
        code = [entry for entry in given["code"] or [] if entry.startswith(tuple(files))]
        labels["files"] = [*as_list(page.props.get("files")), *files]
        labels["code"] = [*as_list(page.props.get("code")), *code] or None
    if page.prop("within") not in ("", given.get("within")):
        labels["within"] = None  # it holds elsewhere too
    return labels


def _links(pages: list[Record]) -> list[str]:
    return [wikilink(page.path) for page in pages]


def _page_text(properties: dict[str, Any], text: str) -> str:
    said = {name: value for name, value in properties.items() if value or (name, value) == ("importance", 0)}
    return f"{new_header(said)}{text}\n"
