"""Gather the current facts on a topic into an Agent Skill."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from textwrap import dedent
from typing import Literal, NamedTuple

from ..beliefs.compare import compare
from ..beliefs.edits import sources_hash
from ..graph.mentions import is_standing_page
from ..index import where
from ..index.records import Record, common_labels, titles_with_steps
from ..pages import caller, dates, templates
from ..pages.errors import ConflictError, InvalidError, NotFoundError
from ..pages.frontmatter import new_header
from ..pages.kinds import KINDS
from ..pages.links import plain, wikilink
from ..pages.page import Page, content_hash
from ..pages.terms import content_stems, fold
from ..recall.query import parse_query
from ..sessions.hosts import claude_home, hermes_home
from ..store.store import Reply, Store

SECTIONS = ("Prerequisites", "Steps", "Pitfalls", "Verification")
MOST_ITEMS = 15
# A heading, or else the item's own words, choose its section. The first match wins.
_HEADINGS = {
    "Prerequisites": r"prereq|requirement|before you",
    "Pitfalls": r"pitfall|gotcha|troubleshoot|warning|caveat|limitation",
    "Verification": r"verif|check|confirm",
    "Steps": r"step|how to|procedure|instruction",
}
_CUES = {
    "Steps": r"^(?:step \d+|\d+[.)]|(?:to [^,]+, )?(?:first|second|third|then|next|after that|finally|lastly)\b)",
    "Verification": r"\b(?:verify|verified|check that|confirm that|to check|should (?:return"
    r"|show|print|see)|succeeded|smoke test)\b",
    "Pitfalls": r"\b(?:never|avoid|don't|do not|beware|careful|fails?|breaks?|pitfall"
    r"|gotcha|warning|otherwise|must not)\b",
    "Prerequisites": r"\b(?:requires?|required|needs?|prerequisites?|before (?:you|\w+ing)|must (?:be|have))\b",
}
# How things stand is something to know beforehand, not something to do.
_STATE = re.compile(r"(?!.*\b(?:step|order)\b)(?:[^\s,]+ ){1,4}(?:is|are|has|have|runs|uses|lives|takes)\b", re.I)
_ORDINALS = {"first": 1, "second": 2, "third": 3, "finally": 999, "lastly": 999}
_CHECKSUM = re.compile(r'^  checksum: "(\w*)"\r?\n', re.M)


class Item(NamedTuple):
    section: str
    text: str
    path: str


def export_skill(
    store: Store,
    topic: str | None = None,
    *,
    name: str | None = None,
    out: str | None = None,
    deploy: Literal["hermes", "claude-code"] | None = None,
) -> Reply:
    """Turn the current facts on a topic into a SKILL.md, also kept under skills/. Without a topic, list good topics.

    Args:
        topic: What the skill is about.
        name: The skill's name; made from the topic if left out.
        out: The folder to put NAME/SKILL.md in; .nexus/skills if left out.
        deploy: Put it in this host's skills folder.
    """
    if not topic or not topic.strip():
        return {"topics": _topics(store)}
    topic = " ".join(topic.split())
    name = "-".join(re.findall(r"[a-z0-9]+", fold(name or topic)))[:64].strip("-")
    if not name:
        raise InvalidError("A skill's name needs Latin letters or digits. Give `name`.")
    file, path = _destination(store, out, deploy) / name / "SKILL.md", f"skills/{name}.md"
    items = _gather(store, topic)
    if not items:
        raise NotFoundError(f"The wiki has no current facts on '{topic}'. Leave the topic out to see what it has.")
    if file.exists() and not _is_untouched(file.read_bytes().decode(errors="replace")):
        raise ConflictError(f"{file} was written or edited by hand. Move it aside, or choose another name.")
    sources, title = list(dict.fromkeys(item.path for item in items)), topic[0].upper() + topic[1:]

    def body(trace: str) -> str:
        sections = {
            section: [
                (i.text, wikilink(i.path, "source") if trace == "link" else f"source: `{i.path}`")
                for i in items
                if i.section == section
            ]
            for section in SECTIONS
        }
        return templates.render(store.settings.home, "skill.md", title=title, sections=sections)

    with store.change(f"Export skill {name}") as change:
        old, text = change.get(path), body("link")
        if old and old.prop("text_hash") != content_hash(old.body.replace("\r\n", "\n").encode()):
            raise ConflictError(f"{path} was written or edited by hand. Move it aside, or choose another name.")
        made = {
            "derived_from": [wikilink(source) for source in sources],
            "sources_hash": sources_hash(store, sources),
            "text_hash": content_hash(text.encode()),
        }
        header = {
            "type": "skill",
            "created": dates.stamp(store.clock()),
            "source": "export",
            "by": caller.current.get().name,
        }
        change.write(path, (old.editable[: old.header.body] if old else new_header(header)) + text)
        change.set(path, **made)
    description = json.dumps(
        re.sub("-{3,}", "-", f"{title[:300]}: steps, pitfalls and checks. Use when a task involves {topic[:300]}."),
        ensure_ascii=False,
    )
    skill = f'---\nname: "{name}"\ndescription: {description}\nmetadata:\n  page: "{path}"\n{{}}---\n'
    checksum = content_hash((skill.replace("{}---", "---") + body("path")).encode())
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".tmp")
    draft.write_bytes((skill.replace("{}---", f'  checksum: "{checksum}"\n---') + body("path")).encode())
    draft.replace(file)
    return {"file": str(file), "path": path, "items": dict(Counter(item.section for item in items))}


def _is_untouched(text: str) -> bool:
    found = _CHECKSUM.search(text)
    return bool(found and found[1] == content_hash(_CHECKSUM.sub("", text, 1).replace("\r\n", "\n").encode()))


def _destination(store: Store, out: str | None, deploy: str | None) -> Path:
    if out and deploy:
        raise InvalidError("Give `out` or `deploy`, not both.")
    if deploy == "hermes":
        return hermes_home() / "skills"
    if deploy:
        return claude_home() / "skills"
    if not out:
        return store.settings.home / "skills"
    is_agent, root = caller.current.get().is_agent, store.settings.root
    folder = ((root if is_agent else Path.cwd()) / os.path.expanduser(out)).resolve()
    if is_agent and not folder.is_relative_to(root):
        raise InvalidError("An agent can export only inside the project, or with `deploy`.")
    is_hidden = folder.is_relative_to(store.folder) and "/." in f"/{folder.relative_to(store.folder).as_posix()}/"
    if is_agent and folder.is_relative_to(store.folder) and (folder == store.folder or not is_hidden):
        raise InvalidError("An agent cannot export into the pages folder. Leave `out` out, or choose another folder.")
    return folder


def _topics(store: Store) -> list[Reply]:
    """Tags and projects with enough trusted facts behind them, then the pages that hold numbered steps."""
    trusted = where.CANONICAL & ~where.FROM_OUTSIDE
    guides = titles_with_steps(store.db, trusted & ~where.of_type("session", "skill"), limit=20)
    found = common_labels(store.db, trusted & where.FACTS, fewest=3, limit=20) + [(title, 1) for title in guides]
    return [{"topic": topic, "facts": count} for topic, count in found[:20]]


def _gather(store: Store, topic: str) -> list[Item]:
    from ..recall.ranking import FLOOR, Search, rank

    usable = ~where.FROM_OUTSIDE & ~where.of_type("session", "diary", "event", "request", "profile")
    usable &= ~where.has_property("text_hash")  # no export feeds another
    hits = rank(store, Search(parse_query(topic, store.now), usable, limit=80, follow_links=False))
    hits = [hit for hit in hits if hit.relevance >= FLOOR and hit.coverage >= 0.5 and not hit.is_outranked]
    asked, items = set(content_stems(topic)), list[Item]()
    pages: list[Record] = list(
        {hit.page.path: hit.page for hit in hits if not is_standing_page(hit.page.path)}.values()
    )
    # Within one second, the index's ids keep the order in which facts were remembered.
    for page in sorted(
        pages,
        key=lambda page: (
            page.type in KINDS,
            page.recorded if page.type in KINDS else 0,
            page.id * (page.type in KINDS),
        ),
    ):
        file = store.page(page.path)
        if page.type in KINDS and len(file.passages) == 1:
            # Being near the topic is not enough: a fact must hold most of its words.
            held = asked & {*content_stems(" ".join([file.statement, *file.tags, file.project]))}
            statement = " ".join(file.statement.split())
            found = [Item(_section(statement, page.type), statement, page.path)] if len(held) > len(asked) / 2 else []
        else:
            is_about = asked <= {*content_stems(" ".join([page.title, *file.tags]))}
            found = [item for item, heading in _listed(file) if is_about or asked <= {*content_stems(heading)}]
        items += [item for item in found if not any(compare(old.text, item.text) == "same" for old in items[-200:])]
    steps = _in_order([item for item in items if item.section == "Steps"])
    grouped = {
        section: steps if section == "Steps" else [i for i in items if i.section == section] for section in SECTIONS
    }
    if any(len(group) > MOST_ITEMS for group in grouped.values()):
        caller.notify(f"A section holds at most {MOST_ITEMS} items, so some were left out. A narrower topic would fit.")
    return [item for group in grouped.values() for item in group[:MOST_ITEMS]]


def _section(text: str, kind: str) -> str:
    usual = {"issue": "Pitfalls", "learning": "Pitfalls", "decision": "Prerequisites", "entity": "Prerequisites"}
    uncued = usual.get(kind, "Prerequisites" if _STATE.match(text) else "Steps")
    return next((name for name, cue in _CUES.items() if re.search(cue, text, re.I)), uncued)


def _listed(page: Page) -> Iterator[tuple[Item, str]]:
    """A longer page's numbered items, and the bullets under a heading that names a section."""
    from markdown_it import MarkdownIt

    body, headings = page.body.replace("\r\n", "\n"), dict[str, str]()
    lines = body.split("\n")
    for token, after in pairwise(MarkdownIt().parse(body)):
        if token.type == "heading_open":
            headings = {tag: text for tag, text in headings.items() if tag < token.tag} | {token.tag: after.content}
        elif token.type == "list_item_open" and token.level == 1 and token.map:
            last = next(reversed(headings.values()), "")
            section = next((name for name, cue in _HEADINGS.items() if re.search(cue, last, re.I)), None)
            first, *rest = lines[slice(*token.map)]
            # An item keeps its own code blocks and inner lists.
            text = re.sub(r"^\s*\S+ *(?:\[.\] )?", "", first) + "\n" + dedent("\n".join(rest))
            if (section or token.info) and text.strip():
                yield Item(section or "Steps", _unlinked(text.strip()), page.path), " ".join(headings.values())


def _unlinked(text: str) -> str:
    """Links and embeds mean nothing outside the wiki, but code may hold brackets of its own."""
    parts = re.split(r"(```.*?```|`[^`\n]+`)", text, flags=re.S)
    return "".join(part if at % 2 else plain(re.sub(r" ?!\[\[[^\]\n]*\]\]", "", part)) for at, part in enumerate(parts))


def _in_order(steps: list[Item]) -> list[Item]:
    """A fact that says which step it is goes there; any other follows the one recorded before it."""
    places, place = [], 0
    for step in steps:
        numbered = re.search(r"\bstep (\d{1,3})\b|^(\d{1,3})[.)] ", step.text, re.I)
        opening = re.sub(r"^to [^,]+, ", "", step.text.lower()).partition(" ")[0].strip(",:")
        places.append(int(numbered[1] or numbered[2]) if numbered else _ORDINALS.get(opening, place))
        place = places[-1] if opening not in ("finally", "lastly") else place
    return [step for _, step in sorted(zip(places, steps, strict=True), key=lambda pair: pair[0])]
