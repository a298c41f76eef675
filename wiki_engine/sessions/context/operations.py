"""What an agent should have in mind, as one XML element within a token budget."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Annotated, Literal, NamedTuple, NotRequired

from ...base.errors import InvalidError
from ...base.fields import Between
from ...base.replies import Reply, TypedDict
from ...pages.frontmatter import as_list
from ...pages.transcript import storable
from ...recall.hits import tokens
from ...store.store import Store
from ...store.wikis import PROJECT
from ...text.prompt import own_words
from ..record.notes import Given, Notes
from . import layers as contents
from .brief import brief
from .items import LAST_PLACE, Item, Packing, Waiting
from .request import Request, priority

Layer = Literal[
    "rules", "profile", "brief", "project", "facts", "skills", "hints", "session", "recent_turns", "diary", "nudge",
    "warning", "reminder",
]  # fmt: skip
Event = Literal["startup", "resume", "clear", "compact", "fork", "prompt", "file", "failure", "precompact"]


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
    "brief": Source(brief, 0.45),
    "project": Source(contents.project, 0.1),
    "recent_turns": Source(contents.recent_turns, 0.15),
    "diary": Source(contents.diary, 0.08),
    "hints": Source(contents.hints, 0.05),
    "warning": Source(contents.warning, 0.05),
}
_STANDING: tuple[Layer, ...] = ("rules", "profile", "brief")  # what does not fit of these is listed by title
_AFTER_THE_BRIEF: tuple[Layer, ...] = ("project", "recent_turns", "diary")  # beside it, these have no share
_AT_THE_START: tuple[Layer, ...] = (*_STANDING, "nudge", "project", "diary")
EVENTS: dict[Event, tuple[Layer, ...]] = {
    "startup": _AT_THE_START,
    "clear": _AT_THE_START,
    "resume": _STANDING,
    "fork": _STANDING,
    "compact": (*_STANDING, "project", "session", "recent_turns"),
    "prompt": ("facts", "skills", "hints", "warning", "reminder"),
    "file": ("facts",),
    "failure": ("facts",),
    "precompact": ("session",),
}
TITLES_SHARE = 0.15  # of the budget, kept for the titles until it is known that there are none
MISFITS = 3  # a layer is full once this many of its items have not fitted
AND_MORE = Item("more", "There is more; wiki_list and wiki_recall find it.", {}, is_whole=True, place=LAST_PLACE)


class Context(Reply):
    context_xml: str
    tokens: int
    layers: dict[str, int]


class RuleInForce(TypedDict):
    path: str
    priority: int
    text: str
    project: NotRequired[str]
    wiki: NotRequired[str]


class Rules(Reply):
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
) -> Context:
    """Gather what to keep in mind for a turn: rules, the profile, the project, relevant facts, and recent work.

    Args:
        query: What the user just said.
        session: The conversation's id.
        project: The active project; the last one worked on if left out.
        max_tokens: Budget for the whole context.
        layers: Only these layers, such as rules,facts.
        files: Files of the project whose facts are wanted. A session is given each fact once.
        event: What just happened in the host. It chooses the layers, and leaves out what the session already has.
    """
    session, text, files = " ".join((session or "").split()), storable(query or ""), as_list(files)
    event = event or ("file" if files and not text and not layers else None)
    notes, is_followed = Notes(store), bool(session and (event or files))
    given = notes.given(session) if is_followed and event not in ("clear", "compact", "precompact") else Given()
    wanted = _wanted(as_list(layers), event, bool(text), given.is_compacted)
    text = text if event == "failure" else own_words(text)
    request = Request(store, text, event, session, project or "", files, set(given.standing))
    packing = _pack(request, wanted, max_tokens, given)
    if is_followed and event == "precompact":
        notes.set_given(session, Given(is_compacted=True))
    elif is_followed and (now_given := _after(given, packing)) != notes.given(session):
        notes.set_given(session, now_given)
    xml = packing.xml()
    counts = {layer: len(chosen) for layer, chosen in packing.chosen.items() if chosen}
    return {"context_xml": xml, "tokens": tokens(xml), "layers": counts}


def _wanted(named: list[str], event: Event | None, has_query: bool, is_compacted: bool) -> list[Layer]:
    if unknown := set(named) - LAYERS.keys():
        raise InvalidError(f"There is no layer {', '.join(sorted(unknown))}. The layers are: {', '.join(LAYERS)}.")
    if named:
        return [layer for layer in LAYERS if layer in named]
    if event is None:
        return [layer for layer in LAYERS if layer != "brief" or not has_query]
    # Some hosts say that they will compact, but start no session afterwards.
    owed = EVENTS["compact"] if is_compacted and event == "prompt" else ()
    return [layer for layer in LAYERS if layer in EVENTS[event] or layer in owed]


def _pack(request: Request, wanted: list[Layer], budget: int, given: Given) -> Packing:
    """Each layer gets its share, then each in turn what is left."""
    packing = Packing(wanted, budget, given.items)
    waiting = {layer: Waiting(LAYERS[layer].items(request)) for layer in wanted}
    kept_back = int(TITLES_SHARE * budget) if "brief" in wanted else 0
    for layer in wanted:
        if "brief" in wanted and layer in _AFTER_THE_BRIEF:
            continue
        packing.fill(layer, waiting[layer], min(int(LAYERS[layer].share * budget), packing.left - kept_back))
    for layer in wanted:
        packing.fill(layer, waiting[layer], packing.left - kept_back, MISFITS)
    if "brief" in wanted:
        _list_titles(packing, [waiting[layer] for layer in _STANDING if layer in wanted])
    return packing


def _list_titles(packing: Packing, waiting: list[Waiting]) -> None:
    closing = tokens(AND_MORE.xml(packing.left))
    for one_of_each in zip_longest(*(filter(packing.is_new, items) for items in waiting)):
        for title in (item.as_title() for item in one_of_each if item and item.attributes.get("page")):
            if packing.is_new(title) and not packing.add("brief", title, packing.left - closing):
                if packing.is_new(AND_MORE):
                    packing.add("brief", AND_MORE, packing.left)
                return


def _after(before: Given, packing: Packing) -> Given:
    """A reminder is about the prompt that it came with, so it can come again."""
    given = Given(list(before.items), list(before.standing), before.is_compacted and "rules" not in packing.chosen)
    for layer, chosen in packing.chosen.items():
        for item, _ in chosen:
            if layer != "reminder":
                given.items += [
                    item.digest,
                    *(Item("", new["text"], {"page": new["path"]}).digest for new in item.later),
                ]
            if layer in _STANDING and item.tag in ("rule", "fact", "how_to", "decision"):
                given.standing.append(item.attributes["page"])
    return given


def rules(store: Store, *, project: str | None = None) -> Rules:
    """List the rules in force, highest priority first. `remember` with type rule adds one; `forget` deactivates it.

    Args:
        project: Only those that apply to this project.
    """
    request = Request(store, named_project=project or "")
    listed = []
    for wiki, page, text in contents.rules_in_force(request, request.known_project):
        rule = RuleInForce(path=page.path, priority=priority(page), text=text)
        if page.project:
            rule["project"] = page.project
        if wiki != PROJECT:
            rule["wiki"] = wiki
        listed.append(rule)
    return {"rules": listed}
