"""A statement becomes a small page, after it is compared with what is already believed."""

from dataclasses import dataclass, field
from typing import Annotated, Any, TypedDict

from ..graph.mentions import mentioned
from ..index import where
from ..index.current import is_exception
from ..index.passages import any_of, frequencies, matching, opening_texts
from ..index.records import Record, page_paths
from ..index.where import property_value
from ..pages import caller, dates, limits, paths
from ..pages.entities import entities
from ..pages.errors import ConflictError, InvalidError
from ..pages.fields import Between
from ..pages.frontmatter import as_list, as_tags, new_header
from ..pages.kinds import KINDS, Enrichment, Expiry, FactType
from ..pages.links import plain, wikilink
from ..pages.page import Page, beliefs_hash, tier_of
from ..pages.terms import analyse
from ..store.authority import Claim, weigh_against
from ..store.change import Change
from ..store.store import Reply, Store
from . import infer
from .compare import analyse as statement_of
from .compare import compare
from .edits import give_way, linked


class Details(TypedDict, total=False):
    """What can be said of a fact besides its text.

    Args:
        type: Inferred if left out.
        source: "user" if the user said it, else "agent", a file or a URL.
        supersedes: Path of the page that this replaces.
        subject: With attribute: replaces the fact that has the same two.
        attribute: Which property of the subject this states.
        project: The project it belongs to.
        tags: Tags.
        reason: A decision's rationale, or why the belief changed.
        tradeoffs: What a decision gives up.
        valid_from: When it became true, if not now.
        valid_until: When it stops being true.
        expiry: Needs confirming never, after 90 days, or after 7.
        importance: From 0 to 1; inferred if left out.
        enrichment: Store only, add keywords and entities, or also link the pages it names.
        priority: A rule's rank, from 1 to 10.
        pinned: Never decays or expires.
        stage: Hold it as pending until someone promotes it.
    """

    type: FactType | None
    source: str | None
    supersedes: str | list[str] | None
    subject: str | None
    attribute: str | None
    project: str | None
    tags: list[str] | str | None
    reason: str | None
    tradeoffs: str | None
    valid_from: str | None
    valid_until: str | None
    expiry: Expiry | None
    importance: Annotated[float, Between(0, 1)] | None
    enrichment: Enrichment | None
    priority: Annotated[int, Between(1, 10)] | None
    pinned: bool | None
    stage: bool | None


@dataclass
class Keeper:
    """Keeps statements within one change, so that each is also compared with those before it."""

    store: Store
    change: Change
    _new: dict[str, list[str]] = field(default_factory=dict)  # paths made in this change, by each word that opens them

    def keep(self, text: object, details: Details) -> Reply:
        if not isinstance(text, str) or not (text := text.strip()):
            raise InvalidError("A fact needs `text`: one statement.")
        limits.refuse_past(limits.FACT_CHARS, len(text), "The fact", "characters (use `write` for a document)")
        header = self._header(text, details)
        policy, source = self.change.policy, header["source"]
        found = self._compare(text, header)
        self._place_in_time(header, found)
        replaced = {page.path: page for page in [*self._named(details), *found["updates"]]}
        if header["type"] == "fact" and not details.get("type"):
            header["type"] = next((page.type for page in replaced.values() if page.type in KINDS), "fact")
        header["type"] = policy.type_allowed(header["type"], source)
        reason_to_hold = policy.reason_to_hold(self._claim(header), map(self._record, replaced.values()))
        is_held = bool(reason_to_hold or details.get("stage"))
        twins = [page for page in found["same"] if not details.get("supersedes") or page.path not in replaced]
        twin = next((page for page in twins if page.state == "canonical"), None)
        stronger = [page for page in replaced.values() if self._weigh(header, page)[0]]
        if twin and not (replaced and is_held):
            return self._confirm(twin, header, [page for page in replaced.values() if page is not twin])
        for draft in (page for page in twins if page.state == "pending"):
            if is_held:
                return self._confirm(draft, header, []) | {"outcome": "pending"}
            if tier_of(source) != "external":
                self.change.set(draft.path, status="rolled_back", status_reason="remembered anew")
        rivals = [page for page in found["conflicts"] if page.path not in replaced]
        header["contradicts"] = [wikilink(page.path) for page in rivals[:5]]
        targets = [wikilink(path) for path in replaced]
        if is_held:
            header |= {"status": "pending", "status_reason": reason_to_hold or "held for review", "replaces": targets}
            header["replaces_hash"] = beliefs_hash(replaced.values())
        else:
            header["supersedes"] = targets
        page = self._create(text, header, details)
        for old in () if is_held else replaced:
            self._supersede(old, page, header)
        conflicts = [self._conflict(page, header, rival) for rival in [*stronger, *rivals[:5]]]
        overridden = [] if is_held else [path for path, old in replaced.items() if is_exception(page, old)]
        ended = [path for path in replaced if path not in overridden]
        outcome = "pending" if is_held else "superseded" if ended else "created"
        reply = {"path": page.path, "outcome": outcome, "type": header["type"], "conflicts": conflicts}
        if ended:
            reply["replaces" if is_held else "superseded"] = ended
        if overridden:
            reply["overrides"] = overridden
        return reply

    def _header(self, text: str, details: Details) -> dict[str, Any]:
        who = caller.current.get()
        for name in ("valid_from", "valid_until"):
            if written := details.get(name):
                details[name] = dates.stamp(dates.parse_time(written)).removesuffix("T00:00:00Z")
        if (details.get("valid_until") or "9") <= (details.get("valid_from") or "0"):
            raise InvalidError("valid_until must come after valid_from.")
        return {
            "type": details.get("type") or infer.infer_type(text),
            "created": dates.stamp(self.store.clock()),
            "source": " ".join((details.get("source") or "").split()) or ("agent" if who.is_agent else "user"),
            "by": who.name,
            "project": (project := details.get("project")) and paths.slug(project),
            "tags": as_tags(details.get("tags")),
        } | {
            name: details.get(name)
            for name in (
                "subject",
                "attribute",
                "reason",
                "tradeoffs",
                "valid_from",
                "valid_until",
                "priority",
                "pinned",
            )
        }

    def _named(self, details: Details) -> list[Page]:
        given = details.get("supersedes")
        pages = []
        for name in [given] if isinstance(given, str) and given else given or []:
            path = paths.page_path(name)
            path = path if path in self.change.files else self.store.locate(path)
            if later := self.store.current().successors(self._record(self.change.page(path))):
                raise ConflictError(
                    f"{path} was already superseded by {later[0].path}. Read that, and supersede it instead."
                )
            pages.append(self.change.page(path))
        return pages

    def _compare(self, text: str, header: dict[str, Any]) -> dict[str, list[Page]]:
        """The believed facts that the statement repeats, updates or conflicts with."""
        db, found = self.store.db, {name: list[Page]() for name in ("same", "updates", "conflicts")}
        counts = frequencies(db, analyse(text)[0].decode().split()[:64])
        scope = where.FACTS & where.in_state("canonical", "pending")
        near = matching(db, any_of(counts, 400), scope, 40)
        slot = tuple(property_value(header[name] or "") for name in ("subject", "attribute"))
        texts = opening_texts(db, near)
        in_slot = where.with_property("subject", slot[0]) & where.with_property("attribute", slot[1])
        slotted = page_paths(db, in_slot) if all(slot) else []
        own = [path for word in {*self._openers(text), str(slot)} for path in self._new.get(word, [])[-40:]]
        likely = [path for path, other in texts.items() if compare(other, text) in found]
        for path in dict.fromkeys([*likely, *slotted, *own]):
            page = self.change.get(path)
            if not page or not self._is_believed(page) or len({page.project, header["project"]} - {"", None}) > 1:
                continue
            relation: str = compare(page.body, text)
            theirs = tuple(property_value(page.prop(name)) for name in ("subject", "attribute"))
            if all(slot) and all(theirs) and (relation != "same" or slot != theirs):
                relation = "updates" if slot == theirs else "related"
            if page.project and not header["project"] and self._is_local(page, relation):
                continue
            if relation in found and (page.state == "canonical" or relation == "same"):
                found[relation].append(page)
        return found

    def _place_in_time(self, header: dict[str, Any], found: dict[str, list[Page]]) -> None:
        """A statement about another time disputes nothing: it ends where a later belief begins."""
        begins = dates.seconds(header["valid_from"]) or self.store.now
        later = [page for page in found["updates"] if (dates.seconds(page.prop("valid_from")) or 0) > begins]
        if later:
            ends = [page.prop("valid_from") for page in later] + [header["valid_until"]]
            header["valid_until"] = min(filter(None, ends), key=dates.parse_time)
        if (end := dates.seconds(header["valid_until"])) is not None:
            for relation, pages in found.items():
                is_over = end <= self.store.now and relation != "same"
                pages[:] = [p for p in pages if not is_over and (dates.seconds(p.prop("valid_from")) or 0) < end]

    def _record(self, page: Page) -> Record:
        return self.store.current(self.change).record(page.path) or Record.of(page, self.store.now)

    def _is_believed(self, page: Page) -> bool:
        if page.state != "canonical" or page.path in self.change.files:
            return page.state in ("canonical", "pending")
        return self.store.current().holds_or_will(self._record(page))

    def _is_local(self, page: Page, relation: str) -> bool:
        """Whether a project's fact stands apart from a general statement: as an exception, or as a rule of its own."""
        if page.type == "rule" and relation == "same":
            return True
        replaced = self.store.current(self.change).replaced_by(page)
        return any(is_exception(page, old) for old in map(self.change.get, replaced) if old)

    @staticmethod
    def _openers(text: str) -> list[str]:
        statement = statement_of(text)
        return [" ".join(statement.core[:2]), " ".join(statement.core[:4]), " ".join(statement.key)]

    def _claim(self, header: dict[str, Any]) -> Claim:
        now, source = self.store.now, header["source"]
        begins = dates.seconds(header["valid_from"]) or now
        return Claim(header["type"], source, tier_of(source) == "external", now, begins)

    def _weigh(self, header: dict[str, Any], old: Page) -> tuple[bool, str]:
        """Whether the old page is stronger than the new statement, and why one of them wins."""
        new_wins, reason = weigh_against(self._claim(header), self._record(old), self.store.now)
        return not new_wins, reason

    def _conflict(self, page: Page, header: dict[str, Any], rival: Page) -> Reply:
        loses, reason = self._weigh(header, rival)
        winner, runner_up = (rival.path, page.path) if loses else (page.path, rival.path)
        return {
            "path": rival.path,
            "text": rival.statement[:300],
            "winner": winner,
            "runner_up": runner_up,
            "reason": reason,
        }

    def _supersede(self, path: str, successor: Page, header: dict[str, Any]) -> None:
        give_way(self.change, path, successor, header["valid_from"] or header["created"], self.store.now)

    def _confirm(self, page: Page, header: dict[str, Any], replaced: list[Page]) -> Reply:
        updates: dict[str, Any] = {"confirmed": header["created"], "archived": None}
        if page.type == "preference":
            updates["repeats"] = (repeats if isinstance(repeats := page.props.get("repeats"), int) else 0) + 1
        for name in ("subject", "attribute", "reason", "tradeoffs", "valid_until", "priority", "pinned"):
            if header[name] and not page.prop(name):
                updates[name] = header[name]
        if set(header["tags"]) - set(page.tags):
            updates["tags"] = list(dict.fromkeys([*as_list(page.props.get("tags")), *header["tags"]]))
        updates = self.change.policy.restated(self._record(page), header["source"], updates)
        if replaced:
            updates["supersedes"] = linked(page, "supersedes", *(old.path for old in replaced))
        if page.can_set_properties:
            self.change.set(page.path, **updates)
        for old in replaced:
            self._supersede(old.path, page, header)
        outcome = "superseded" if replaced else "duplicate"
        reply = {"path": page.path, "outcome": outcome, "type": page.type, "conflicts": []}
        return reply | ({"superseded": [old.path for old in replaced]} if replaced else {})

    def _create(self, text: str, header: dict[str, Any], details: Details) -> Page:
        kind = KINDS[header["type"]]
        importance = (
            infer.infer_importance(text, header["type"]) if (given := details.get("importance")) is None else given
        )
        enrichment = details.get("enrichment") or infer.infer_enrichment(text, header["type"], importance)
        header |= {
            "importance": importance if importance != kind.importance else None,
            "expiry": details.get("expiry") if details.get("expiry") != kind.expiry else None,
            "inferred": not details.get("type") and not header.get("supersedes") and not header.get("replaces"),
        }
        if enrichment != "store":
            header |= {"keywords": infer.keywords(text), "entities": entities(text)[:8]}
        if enrichment == "links":
            header["references"] = [wikilink(path) for path in mentioned(self.store.db, text) if path[:-3] not in text][
                :8
            ]
        values = {name: value for name, value in header.items() if value or (name, value) == ("importance", 0)}
        path = self.change.free_path(kind.folder, plain(text))
        slot = tuple(property_value(header[name] or "") for name in ("subject", "attribute"))
        for word in [*self._openers(text), *([str(slot)] if all(slot) else [])]:
            self._new.setdefault(word, []).append(path)
        return self.change.write(path, new_header(values) + text + "\n")
