"""Export what the wiki knows about how to do something as an Agent Skill."""

import re
from pathlib import Path
from typing import NotRequired

from ..base import caller, dates
from ..base.errors import ConflictError, InvalidError, NotFoundError
from ..base.replies import Reply, TypedDict
from ..facts.edits import sources_hash
from ..graph.mentions import is_dated
from ..hosts.table import HOSTS, SkillHost
from ..index import where
from ..index.queries.records import common_labels, pages_with_steps
from ..pages.frontmatter import new_header
from ..pages.links import wikilink
from ..sources import readable
from ..sources.outline import outline
from ..store.change import Change
from ..store.store import Store
from ..text.markdown import printable
from ..text.orders import is_imperative
from ..text.terms import fold
from . import files as skill_files
from . import page as skill_page
from .draft import USABLE, Skill, gather
from .procedure import STEP_NUMBER, steps_in
from .standalone import standalone

NAME_CHARS = 64  # the limit of Agent Skills
MOST_TOPICS = 20
FEWEST_FACTS = 3  # with one tag, for that tag to be worth a skill


class Topic(TypedDict):
    topic: str
    facts: int


class ExportedSkill(Reply):
    topics: NotRequired[list[Topic]]  # alone, if no topic was given
    file: NotRequired[str]
    path: NotRequired[str]
    items: NotRequired[dict[str, int]]
    references: NotRequired[list[str]]


def export_skill(
    store: Store,
    topic: str | None = None,
    *,
    name: str | None = None,
    out: str | None = None,
    deploy: SkillHost | None = None,
) -> ExportedSkill:
    """Turn a procedure and the facts on it into a SKILL.md, also kept under skills/. Without a topic, list good topics.

    Args:
        topic: What the skill is about.
        name: The skill's name; made from the topic if left out.
        out: The folder to put NAME/SKILL.md in; .nexus/skills if left out.
        deploy: Put it in this host's skills folder.
    """
    topic = " ".join(printable(topic or "").split())
    if not topic:
        return {"topics": _topics(store)}
    name = "-".join(re.findall(r"[a-z0-9]+", fold(name or topic)))[:NAME_CHARS].strip("-")
    if not name:
        raise InvalidError("A skill's name needs Latin letters or digits. Give `name`.")
    folder, path = _folder(store, name, out, deploy), f"skills/{name}.md"
    skill = gather(store, topic)
    if not _says_what_to_do(skill):
        advice = "Write the steps down in a page, or leave the topic out to see which topics have some."
        if skill.near:
            advice = f"The nearest pages with steps are {', '.join(map(repr, skill.near))}; make one of them the topic."
        raise NotFoundError(f"The wiki has nothing procedural on '{topic}', so there is no skill to make. {advice}")
    if skill.facts_left_out:
        caller.notify(f"{skill.facts_left_out} older facts did not fit, and were left out. A narrower topic would fit.")
    with store.change(f"Export skill {name}") as change:
        description, body = _keep_page(store, change, path, skill, topic)
        files = skill_files.skill_files(store, name, description, path, body)
        skill_files.check_free(folder, files)
    skill_files.write(folder, files)
    store.usage.set_note(f"skill folder {path}", str(folder))
    counts = {"Steps": len(steps_in(skill.procedure.blocks)) if skill.procedure else 0, "Facts": len(skill.facts)}
    references = [str(folder / file) for file in files if file != "SKILL.md"]
    items = {part: count for part, count in counts.items() if count}
    return {"file": str(folder / "SKILL.md"), "path": path, "items": items, "references": references}


def _says_what_to_do(skill: Skill) -> bool:
    return bool(skill.procedure) or any(map(is_imperative, skill.facts.values()))


def _keep_page(store: Store, change: Change, path: str, skill: Skill, topic: str) -> tuple[str, str]:
    """Write the skill's page, and return its description and its body."""
    old, made_from = change.get(path), sources_hash(store, skill.pages)
    description, body = skill_page.description_of(skill), skill_page.body_of(store, skill)
    if path in skill.pages:  # someone wrote this very page as the procedure, so it needs no copy
        return description, body
    if old and not skill_page.is_untouched(old):
        raise ConflictError(f"{path} was written or edited by hand. Move it aside, or choose another name.")
    if old and old.prop("prose_by") and (old.prop("sources_hash"), old.prop("topic")) == (made_from, topic):
        return old.prop("description"), old.body.replace("\r\n", "\n")  # a model's prose holds while its sources do
    who = caller.current.get().name
    header = new_header({"type": "skill", "created": dates.stamp(store.clock()), "source": "export", "by": who})
    change.write(path, (old.editable[: old.header.body] if old else header) + body)
    change.set(
        path,
        topic=topic,
        description=description,
        prose_by=None,
        derived_from=[wikilink(source) for source in skill.pages],
        sources_hash=made_from,
        text_hash=skill_page.text_hash(body),
    )
    return description, body


def _folder(store: Store, name: str, out: str | None, deploy: str | None) -> Path:
    if out and deploy:
        raise InvalidError("Give `out` or `deploy`, not both.")
    if (out or deploy) and caller.current.get().is_guest:
        raise InvalidError("A guest cannot put files on the server. Leave `out` and `deploy` out, and read the page.")
    if deploy and (skills := HOSTS[deploy].skills):
        return skills() / name
    if not out:
        return store.settings.home / "skills" / name
    folder = readable.resolved(store.settings, f"{out}/{name}")
    if caller.current.get().is_agent:
        if not folder.is_relative_to(store.settings.root):
            raise InvalidError("An agent can export only inside the project, or with `deploy`.")
        if folder.is_relative_to(store.folder) and not readable.is_hidden(folder, store.folder):
            raise InvalidError("An agent cannot export into the pages folder. Leave `out` out, or choose another.")
    return folder


def _topics(store: Store) -> list[Topic]:
    """Tags and projects with enough facts behind them, then the pages whose steps tell their reader to act."""
    usable = where.CANONICAL & USABLE
    labels = common_labels(store.db, usable & where.FACTS, FEWEST_FACTS, MOST_TOPICS // 2)
    topics = [(label, facts) for label, facts in labels if _says_what_to_do(gather(store, label))]
    undated = [path for path in pages_with_steps(store.db, usable, MOST_TOPICS * 10) if not is_dated(path)]
    for page in filter(None, map(store.get_if_readable, undated)):
        steps = [STEP_NUMBER.sub("", standalone(step)) for step in steps_in(outline(page.body))]
        if sum(map(is_imperative, steps)) > len(steps) / 2:
            topics.append((page.title, 1))
    return [Topic(topic=topic, facts=facts) for topic, facts in dict(topics).items()][:MOST_TOPICS]
