"""Why each item stands in a context, for an owner who wants to see what agents are told."""

from collections.abc import Iterator

from ...base.replies import TypedDict
from ...pages.links import plain
from ...recall.hits import Later, tokens
from .items import Packing

# By layer and tag, or else by layer.
_REASONS = {
    "rules": "It is a rule in force.",
    "rules withdrawn": "The session knew this rule, and it has been retired since.",
    "profile": "It is about you.",
    "facts": "It bears on the prompt, or on a file that was opened.",
    "facts fix": "An earlier session met the same error.",
    "skills": "It is a procedure that bears on the prompt.",
    "reminder": "It tells the agent what is worth remembering.",
    "session": "It was said in this session.",
    "nudge": "The project has not been worked on for some days.",
    "brief no_longer_true": "It was retired, and a file that the host loads still says it.",
    "brief fact": "It is pinned.",
    "brief how_to": "It says how to build, test or check the project.",
    "brief command": "It worked in a recent session.",
    "brief decision": "It is among the latest decisions.",
    "brief open_item": "It is an open to-do.",
    "brief more": "There was no room for it, so it is only named.",
    "brief": "It is where the work was left.",
    "project": "It says what the project is.",
    "recent_turns": "It is among the latest turns.",
    "diary": "The session is recent, is on this branch, or bears on the prompt.",
    "hints": "Research found it, and it bears on the prompt.",
    "warning hidden": "The project's git has lately hidden these pages.",
    "warning": "The talk has drifted from its goal.",
}


class Explained(TypedDict):
    layer: str
    tag: str
    text: str
    page: str | None  # None for a fixed text of the wiki's own
    attributes: dict[str, str]
    later: list[Later]
    tokens: int
    why: str


def explained(packing: Packing) -> Iterator[Explained]:
    for layer, chosen in packing.chosen.items():
        for item, element in chosen:
            yield Explained(
                layer=layer,
                tag=item.tag,
                text=plain(item.text).strip(),
                page=item.attributes.get("page") or item.origin or None,
                attributes={name: str(value) for name, value in item.attributes.items() if value and name != "page"},
                later=list(item.later),
                tokens=tokens(element),
                why=_REASONS.get(f"{layer} {item.tag}") or _REASONS[layer],
            )
