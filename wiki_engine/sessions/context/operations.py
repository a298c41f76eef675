"""What an agent should have in mind, as one XML element within a token budget."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Annotated, Literal, NamedTuple, NotRequired

from ...base import caller, dates
from ...base.errors import InvalidError
from ...base.fields import Between
from ...base.replies import Reply, TypedDict
from ...index.session_state import Given
from ...pages.frontmatter import as_list
from ...pages.transcript import storable
from ...recall.hits import tokens
from ...store.past import as_it_was
from ...store.store import Store
from ...store.wikis import PROJECT
from ...text.prompt import own_words
from ..record.notes import BRIEFED, COMPACTED, Notes
from . import layers as contents
from . import talk
from .brief import brief
from .explain import Explained, explained
from .items import Item, Packing
from .request import Event, Request, priority

Layer = Literal[
    "rules", "profile", "brief", "project", "facts", "skills", "hints", "session", "recent_turns", "diary", "nudge",
    "warning", "reminder",
]  # fmt: skip


class Source(NamedTuple):
    items: Callable[[Request], Iterator[Item]]
    share: float  # of the budget, which the layer gets before any gets more


# In the order in which they are filled and shown.
LAYERS: dict[Layer, Source] = {
    "rules": Source(contents.rules, 0.2),
    "profile": Source(contents.profile, 0.12),
    "facts": Source(contents.facts, 0.4),
    "reminder": Source(contents.reminder, 0),
    "skills": Source(contents.skills, 0.1),
    "session": Source(contents.session, 0.1),
    "nudge": Source(contents.nudge, 0.12),
    "brief": Source(brief, 0.3),
    "project": Source(contents.project, 0.15),
    "recent_turns": Source(talk.recent_turns, 0.15),
    "diary": Source(talk.diary, 0.25),
    "hints": Source(contents.hints, 0.05),
    "warning": Source(contents.warning, 0.05),
}
_STANDING: tuple[Layer, ...] = ("rules", "profile", "brief")  # what does not fit of these is listed by title
_AT_THE_START: tuple[Layer, ...] = (*_STANDING, "nudge", "project", "diary", "warning", "reminder")
EVENTS: dict[Event, tuple[Layer, ...]] = {
    "startup": _AT_THE_START,
    "clear": _AT_THE_START,
    "resume": _STANDING,
    "fork": _STANDING,
    "compact": (*_STANDING, "project", "session", "recent_turns", "reminder"),
    "subagent": ("rules",),
    "prompt": ("facts", "skills", "hints", "diary", "warning", "reminder"),
    "file": ("facts",),
    "failure": ("facts",),
    "precompact": ("session",),
}
_STARTS = ("startup", "clear", "resume", "fork", "compact", "subagent")
_OF_TOOLS = ("file", "failure")
_FORGETTING = ("clear", "compact", "precompact", "subagent")  # after these a reader has nothing
TITLES_SHARE = 0.15  # of the budget, kept for the titles until it is known that there are none
MISFITS = 3  # a layer is full once this many of its items have not fitted


class Context(Reply):
    context_xml: str
    tokens: int
    layers: dict[str, int]
    items: NotRequired[list[Explained]]


class RuleInForce(TypedDict):
    path: str
    priority: int
    text: str
    project: NotRequired[str]
    wiki: NotRequired[str]


class RulesInForce(Reply):
    rules: list[RuleInForce]


def context(
    store: Store,
    query: str | None = None,
    *,
    session: str | None = None,
    project: str | None = None,
    max_tokens: Annotated[int, Between(20, 100_000)] = 2000,
    layers: list[str] | str | None = None,
    files: list[str] | str | None = None,
    event: Event | None = None,
    explain: bool = False,
    as_of: str | None = None,
) -> Context:
    """Gather what to keep in mind for a turn: rules, the profile, the project, relevant facts, and recent work.

    Args:
        query: What the user just said; after a `failure` its error, and with a `file` what was written there.
        session: The conversation's id.
        project: The active project; the last one worked on if left out.
        max_tokens: Budget for the whole context.
        layers: Only these layers, such as rules,facts.
        files: Files of the project whose facts are wanted. A session is given each fact once.
        event: What just happened in the host. It chooses the layers, and leaves out what the session already has.
        explain: Also list each item with the reason why it is there. Nothing then counts as given.
        as_of: As the wiki was at this time. It is given whole, whatever the session already has.
    """
    session, text, files = "" if as_of else " ".join((session or "").split()), storable(query or ""), as_list(files)
    event = event or ("file" if files and not text and not layers else None)
    with as_it_was(store, as_of) if as_of else nullcontext(store) as asked:
        request = Request(asked, text if event in _OF_TOOLS else own_words(text), event, session, project or "", files)
        packing = _gather(request, as_list(layers), max_tokens, is_a_preview=explain)
    xml = packing.xml()
    counts = {layer: len(chosen) for layer, chosen in packing.chosen.items() if chosen}
    reply: Context = {"context_xml": xml, "tokens": tokens(xml), "layers": counts}
    if explain:
        reply["items"] = list(explained(packing))
    return reply


def _gather(request: Request, layers: list[str], budget: int, is_a_preview: bool) -> Packing:
    """A reader that is followed from call to call is given nothing twice."""
    who, notes, session, event = caller.current.get(), Notes(request.store), request.session, request.event
    reader = who.reader or ("subagent" if event == "subagent" else "")
    is_followed = bool(session and (event or request.files))
    is_noted = is_followed and not is_a_preview
    if event not in _FORGETTING:
        request.given = notes.given(session, reader) if is_followed else []
    elif is_noted:
        notes.start_over(session, reader, *([Given(session, reader, COMPACTED)] if "compact" in event else []))
    packing = _pack(request, _wanted(layers, request, is_followed), budget)
    if is_noted and event != "precompact":
        caller.once_delivered(partial(notes.give, session, list(_now_given(request, packing, reader))))
    if is_noted and event == "startup" and who.is_host and who.speaker == "person":
        from ..learn.waiting import waiting_notice

        if notice := waiting_notice(request.store):
            caller.notify(notice)
    return packing


def _wanted(named: list[str], request: Request, is_followed: bool) -> list[Layer]:
    """The layers to fill. It also settles whether this is the reader's start."""
    if unknown := set(named) - LAYERS.keys():
        raise InvalidError(f"There is no layer {', '.join(sorted(unknown))}. The layers are: {', '.join(LAYERS)}.")
    event = request.event
    request.is_start = event is None or event in _STARTS
    if named:
        return [layer for layer in LAYERS if layer in named]
    if event is None:
        return [layer for layer in LAYERS if layer != "brief" or not request.text]
    wanted, noted = set(EVENTS[event]), {row.digest for row in request.given}
    if is_followed and not request.is_start and (event == "prompt" or request.is_subagents):
        if BRIEFED in noted:
            wanted.add("rules")
        elif COMPACTED in noted or caller.current.get().is_host:
            # Its start timed out, or its host has none, or says that it will compact and nothing afterwards.
            wanted.update(EVENTS["compact"] if COMPACTED in noted else _AT_THE_START)
            request.is_start = True
    if request.is_subagents:
        wanted &= {"rules", "facts", "skills"}
    return [layer for layer in LAYERS if layer in wanted]


def _pack(request: Request, wanted: list[Layer], budget: int) -> Packing:
    """Each layer gets its share, then each in turn what is left."""
    waiting = {str(layer): filter(request.may_give, LAYERS[layer].items(request)) for layer in wanted}
    packing = Packing(waiting, budget, (row.digest for row in request.given))
    kept_back = int(TITLES_SHARE * budget) if "brief" in wanted else 0
    for layer in wanted:
        packing.fill(layer, min(int(LAYERS[layer].share * budget), packing.left - kept_back))
    for layer in wanted:
        packing.fill(layer, packing.left - kept_back, MISFITS)
    if "brief" in wanted:
        packing.list_titles("brief", _STANDING)
    return packing


def _now_given(request: Request, packing: Packing, reader: str) -> Iterator[Given]:
    """A reminder is about the prompt that it came with, so it can come again."""
    given = partial(Given, request.session, reader)
    if "rules" in packing.chosen:
        if all(row.digest != BRIEFED for row in request.given):
            yield given(BRIEFED, dates.stamp(request.store.clock()))
        for rule in request.rules:
            if request.is_start or request.was_said_here(rule):
                yield given(contents.in_force_digest(rule), contents.IN_FORCE, rule.page.path)
    for layer, chosen in packing.chosen.items():
        for item, _ in chosen:
            is_standing = layer in _STANDING and item.tag in ("rule", "fact", "how_to", "decision")
            if item.text != contents.REMINDER:
                yield given(item.digest, item.tag, item.attributes.get("page") or "", is_standing)
            for newer in item.later:
                yield given(Item("", newer["text"], "", {"page": newer["path"]}).digest, "later", newer["path"])


def rules(store: Store, *, project: str | None = None) -> RulesInForce:
    """List the rules in force, highest priority first. `remember` with type rule adds one; `forget` deactivates it.

    Args:
        project: Only those that apply to this project.
    """
    request = Request(store, named_project=project or "")
    listed = []
    for wiki, page, text in request.rules_of(request.known_project):
        rule = RuleInForce(path=page.path, priority=priority(page), text=text)
        if page.project:
            rule["project"] = page.project
        if wiki != PROJECT:
            rule["wiki"] = wiki
        listed.append(rule)
    return {"rules": listed}
