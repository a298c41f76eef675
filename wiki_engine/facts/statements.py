"""A statement on its way into the wiki: how it is prepared before the lock is taken, and what its caller is told."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired

from ..base import caller, dates, limits, paths
from ..base.errors import InvalidError
from ..base.fields import Between
from ..base.replies import Reply, TypedDict
from ..code.checkout import Checkout
from ..code.ties import ties
from ..git.branches import Branches
from ..pages.audience import Scope, in_the_name_of, is_about_a_person
from ..pages.frontmatter import as_list, as_tags
from ..pages.kinds import Enrichment, Expiry, FactType
from ..store.store import Store
from . import infer
from .scope import scope_of

if TYPE_CHECKING:
    from ..compare.neighbours import Meaning

# The details that go onto a fact's page as they are given.
LABELS = ("subject", "attribute", "reason", "tradeoffs", "priority", "pinned")
MOST_RELATED = 5
SHOWN_CHARS = 300  # of another fact's text

Outcome = Literal["created", "duplicate", "superseded", "pending", "retired"]


class Details(TypedDict, total=False):
    """What can be said of a fact besides its text.

    Args:
        type: Inferred if left out.
        source: "user" if the user said it, else "agent", a file or a URL.
        scope: Whom it is for: the team, this git branch, or the user alone.
        branch: The git branch that it holds on, if not the one checked out.
        supersedes: Path of the page that this replaces.
        subject: With attribute: replaces the fact that has the same two.
        attribute: Which property of the subject this states.
        project: The project it belongs to.
        files: Project files or folders that it is about.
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
    scope: Scope | None
    branch: str | None
    supersedes: str | list[str] | None
    subject: str | None
    attribute: str | None
    project: str | None
    files: list[str] | str | None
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


Item = tuple[str, Details]


@dataclass(frozen=True)
class Statement:
    """
    Args:
        properties: What its page will say of it, whatever else is current.
        said_at: When it was said, if it comes from a transcript or file that is read afterwards; 0 if unknown.
    """

    text: str
    details: Details
    properties: dict[str, Any]
    meaning: "Meaning | None"
    said_at: float | None

    @property
    def source(self) -> str:
        return str(self.properties["source"])

    @property
    def type(self) -> str:
        return str(self.properties["type"])

    @property
    def begins(self) -> float | None:
        return dates.seconds(self.properties["valid_from"])


def checked_text(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InvalidError("A fact needs `text`: one statement.")
    limits.refuse_past(limits.FACT_CHARS, len(text.strip()), "The fact", "characters (use `write` for a document)")
    return text.strip()


def named_paths(details: Details) -> list[str]:
    """The pages that a statement says it supersedes."""
    given = details.get("supersedes") or []
    return [given] if isinstance(given, str) else given


def prepare(store: Store, items: list[Item], said_at: float | None = None) -> list[Statement]:
    from ..compare.neighbours import meanings

    checkout, branches = Checkout(store.settings), Branches(store.settings.root)
    stamp = dates.stamp(store.clock())
    texts, labelled = [], []
    for text, details in items:
        properties = _properties(text := checked_text(text), details, stamp)
        kind, source = properties["type"], properties["source"]
        properties |= scope_of(store, branches, kind, source, text, details.get("scope"), details.get("branch"))
        if properties["scope"] == "project" and is_about_a_person(kind, text):
            text = in_the_name_of(properties["said_by"], text)
        texts.append(text)
        properties |= ties(checkout, text, as_list(details.get("files")), source)
        if not details.get("files"):
            properties["within"] = checkout.subfolder(caller.current.get().folder)
        if said_at and dates.day(said_at) < dates.day(store.now):
            properties["date"] = dates.day(said_at)
        labelled.append(properties)
    parts = zip(texts, items, labelled, meanings(store, texts), strict=True)
    return [Statement(text, item[1], properties, meaning, said_at) for text, item, properties, meaning in parts]


def _properties(text: str, details: Details, stamp: str) -> dict[str, Any]:
    who = caller.current.get()
    begins, ends = details.get("valid_from"), details.get("valid_until")
    if begins and ends and dates.parse_time(ends) <= dates.parse_time(begins):
        raise InvalidError("valid_until must come after valid_from.")
    project = details.get("project")
    kind = details.get("type") or infer.infer_type(text)
    source = " ".join((details.get("source") or "").split()) or ("agent" if who.is_agent else "user")
    return {
        "type": kind,
        "created": stamp,
        "source": source,
        "by": who.name,
        "project": paths.slug(project) if project else None,
        "tags": as_tags(details.get("tags")),
        **{name: details.get(name) for name in LABELS},
        "valid_from": dates.as_stored(begins) if begins else None,
        "valid_until": dates.as_stored(ends) if ends else None,
    }


class Related(TypedDict):
    """A current fact that the new one may replace."""

    path: str
    text: str
    wiki: NotRequired[str]


class Conflict(TypedDict):
    path: str
    text: str
    winner: str
    runner_up: str
    reason: str


class Kept(Reply):
    path: str
    outcome: Outcome
    type: str
    conflicts: list[Conflict]
    related: list[Related]
    superseded: NotRequired[list[str]]
    replaces: NotRequired[list[str]]
    overrides: NotRequired[list[str]]
    private: NotRequired[bool]
    branch: NotRequired[str]  # on which alone it holds
    files: NotRequired[list[str]]
    advice: NotRequired[str]


class KeptSeveral(Reply):
    results: list[Kept]
    advice: NotRequired[str]
