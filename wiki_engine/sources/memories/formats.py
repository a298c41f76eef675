"""Other tools' memories, each read into the same entries."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...base import caller
from ...base.errors import InvalidError
from ...facts.infer import infer_type
from ...pages.kinds import FactType
from ..ingest.convert import parsed_json
from .instructions import LONGEST, RULES_HEADING, Instruction, statements

_WHOLE_NOTE = 1_500  # characters; a shorter note of Claude Code's is one memory, with its reasons
_LONGEST_CONTEXT = 400
_ORDER = re.compile(
    r"(?:^|[.:;] )[^\w`]*(?:always|never|do not|don['’]t|avoid|prefer|favou?r|only|ensure)\b(?!-)"
    r"|^[^\w`]*(?:important|critical|forbidden)\W{0,2}[: ]"
    r"|\b(?:must|should(?:n't)?)\b|^[^\w`]*run\b.*\b(?:before|after|whenever|every)\b"
    r"|^[^\w`]*(?:use|keep|write|follow|add|put|name|no|be|ask|check|include|commit|update|place|treat|make"
    r"|remember|handle|create|format|document|test|answer|reply|respond|explain|remove|stop|read)\b(?![-:*/.])",
    re.I,
)
_INDEX_LINE = re.compile(r"^[-*] \[[^\]]*\]\(([^)]+\.md)\).*$", re.M)


class Entry(NamedTuple):
    context: tuple[str, ...]  # what it needs to stand alone: its headings, its subject, the files that it is about
    said: str
    type: FactType
    key: str = ""  # the other tool's own id, which outlasts a change of the text
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # patterns of those that it is about

    @property
    def text(self) -> str:
        lead = " / ".join(dict.fromkeys(filter(None, self.context)))[:_LONGEST_CONTEXT]
        gap = "\n" if re.match(r"```|\d+[.)] ", self.said) else " "
        return f"{lead}:{gap}{self.said}" if lead else self.said


def with_frontmatter(text: str) -> tuple[dict[str, Any], str]:
    """Another tool's frontmatter, and the text after it. Each plain value is text, as it was typed."""
    import frontmatter
    import yaml

    class Lenient(frontmatter.YAMLHandler):  # type: ignore[misc]
        """Cursor writes `globs: *.ts`, and models write a colon in a description. Neither is valid YAML."""

        def load(self, source: str) -> Any:
            plain_value = re.compile(r"^([\w-]+:) +([^\s\"'|>].*?) *$", re.M)
            return super().load(plain_value.sub(lambda line: f"{line[1]} {json.dumps(line[2])}", source))

    try:
        values, body = frontmatter.parse(text, handler=Lenient()) if frontmatter.checks(text) else ({}, text)
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}, text
    return (values, body) if values else ({}, text)  # without any value, the dashes were rules around prose


def _type(statement: Instruction) -> FactType:
    """Only types that last: what someone keeps in a memory is no passing event or request."""
    opening = statement.text.partition("\n")[0]
    is_command = re.fullmatch(r"(?:[^`]*: )?`.*[`)]", opening)
    if _ORDER.search(opening) or (not is_command and any(map(RULES_HEADING.search, statement.context))):
        return "rule"
    inferred = infer_type(opening)
    if inferred == "decision":
        return "decision"
    return "setup" if inferred == "setup" or "`" in statement.text else "fact"


def _type_about_user(text: str) -> FactType:
    return "preference" if infer_type(text) in ("preference", "rule") else "profile"


def instructions(text: str, file: Path) -> Iterator[Entry]:
    """CLAUDE.md, AGENTS.md, Cursor's rules and their like. A rule that holds for some files says which."""
    values, body = with_frontmatter(text)
    is_always = str(values.get("alwaysApply")).lower() == "true"
    globs = "" if is_always else str(values.get("globs") or values.get("paths") or "")
    listed = globs[1:-1] if globs.startswith("[") and globs.endswith("]") else globs
    patterns = tuple(re.findall(r"(?:[^\s,'\"{]|\{[^}]*\})+", listed))
    files = tuple(expanded for pattern in patterns for expanded in _without_braces(pattern))
    scope = ", ".join(f"`{pattern}`" for pattern in patterns)
    occasion = "" if is_always or patterns else str(values.get("description") or "")
    for statement in statements(body):
        yield Entry((scope, occasion, *statement.context), statement.text, _type(statement), files=files)


def _without_braces(pattern: str) -> list[str]:
    """`*.{ts,vue}` is `*.ts` and `*.vue`."""
    found = re.fullmatch(r"([^{}]*)\{([^{}]*)\}([^{}]*)", pattern)
    return [found[1] + choice.strip() + found[3] for choice in found[2].split(",")] if found else [pattern]


def auto_memory(text: str, file: Path) -> Iterator[Entry]:
    """A note in Claude Code's memory folder. MEMORY.md is mostly an index of the others, which says nothing new."""
    values, body = with_frontmatter(text)
    body = _INDEX_LINE.sub(lambda line: "" if (file.parent / line[1]).is_file() else line[0], body).strip()
    nested = values.get("metadata")
    kind = (nested if isinstance(nested, dict) and "type" in nested else values).get("type")
    name = re.sub(r"[-_]", " ", str(values.get("name") or ""))
    body = body or str(values.get("description") or "")
    is_one_memory = bool(name) and 0 < len(body) <= _WHOLE_NOTE and not re.search(r"^#", body, re.M)
    whole = Instruction((), re.sub(r"\n\s*\n", "\n", body))
    for statement in [whole] if is_one_memory else statements(body):
        type = _type_about_user(statement.text) if kind == "user" else _type(statement)
        key = file.name if is_one_memory else ""
        yield Entry((name, *statement.context), statement.text, "rule" if kind == "feedback" else type, key)


def hermes(text: str, file: Path) -> Iterator[Entry]:
    """Hermes divides its entries with a line that holds only §."""
    is_about_user = file.name.upper() == "USER.MD"
    for entry in map(str.strip, re.split(r"^\s*§\s*$", text, flags=re.M)):
        is_markdown = len(entry) > LONGEST or re.match(r"#+ |[-*] ", entry)  # as when a person has written the file
        for statement in statements(entry) if is_markdown else [Instruction((), entry)]:
            if statement.text:
                type = _type_about_user(statement.text) if is_about_user else _type(statement)
                yield Entry(statement.context, statement.text, type)


def knowledge_graph(text: str, file: Path) -> Iterator[Entry]:
    """The MCP reference server's file: an entity with its observations, or a relation, on each line."""
    for number, line in enumerate(text.split("\n"), 1):
        try:
            yield from _graph_entries(json.loads(line)) if line.strip() else ()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InvalidError(f"Line {number} is not an entity or a relation of the MCP memory server.") from None


def _graph_entries(item: dict[str, Any]) -> Iterator[Entry]:
    def spelled(key: str) -> str:
        return str(item[key].replace("_", " "))

    if item["type"] == "relation":
        yield Entry((), f"{spelled('from')} {spelled('relationType')} {spelled('to')}.", "entity")
        return
    subject = f"{spelled('name')} ({spelled('entityType')})" if item.get("entityType") else spelled("name")
    for observation in item.get("observations") or []:
        yield Entry((subject,), str(observation), "entity")
    if not item.get("observations"):
        yield Entry((), subject, "entity")


def mem0(text: str, file: Path) -> Iterator[Entry]:
    """What mem0's get_all returns, or OpenMemory exports. Its memories leave out whom they are about."""
    parsed = parsed_json(text)
    memories = parsed.get("results", parsed.get("memories")) if isinstance(parsed, dict) else parsed
    if not isinstance(memories, list) or not all(isinstance(each, dict) and _mem0_text(each) for each in memories):
        raise InvalidError("It is not a mem0 export: a list of objects that each have a `memory`.")
    if isinstance(parsed, dict) and parsed.get("next"):
        caller.notify(f"{file.name} is only one page of the export. Save the pages after it, and import those too.")
    for memory in memories:
        if memory.get("state", "active") == "active":
            said, tags = _mem0_text(memory), memory.get("categories")
            type: FactType = "preference" if infer_type(said) == "preference" else "fact"
            yield Entry(
                (str(memory.get("user_id") or ""),),
                said,
                type,
                str(memory.get("id") or ""),
                tuple(map(str, tags)) if isinstance(tags, list) else (),
            )


def _mem0_text(memory: dict[str, Any]) -> str:
    return str(memory.get("memory") or memory.get("content") or memory.get("text") or "").strip()
