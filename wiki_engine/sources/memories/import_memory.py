"""Take over the memory of other tools: their files as facts and rules, and their logs as sessions."""

from collections import Counter
from pathlib import Path
from typing import Literal, NotRequired

from ...base import caller
from ...base.errors import InvalidError, NotFoundError, WikiError
from ...base.phrases import counted, first_few
from ...base.replies import Reply, TypedDict
from ...facts.remember import home_of
from ...git.branches import callers_root
from ...hosts.logs import logs_of_project
from ...sessions.learn.waiting import how_to_learn
from ...sessions.record.operations import record_log
from ...store.store import Store
from .. import readable
from . import files as memory_files
from .formats import Entry
from .importer import ImportedFact, Importer, Memory, memory_in

EVERYTHING, SESSIONS = "all", "sessions"
_NAMED = 3  # files, in a commit's message or a hint


class FoundFile(TypedDict):
    source: str
    format: str
    items: int
    error: NotRequired[str]


class ImportedSession(TypedDict):
    path: str
    outcome: str


class ImportedMemory(Reply):
    found: list[FoundFile]
    facts: NotRequired[list[ImportedFact]]  # without those that an earlier run brought
    sessions: NotRequired[list[ImportedSession]]  # likewise
    counts: NotRequired[dict[str, int]]
    gone: NotRequired[list[str]]  # facts that their file no longer holds, and that are kept
    retired: NotRequired[list[str]]  # facts that went with their lines
    dry_run: NotRequired[Literal[True]]


def import_memory(
    store: Store, source: str | None = None, *, dry_run: bool = False, project: str | None = None
) -> ImportedMemory:
    """Take in another tool's memory, such as CLAUDE.md, or its past sessions. Without a source, list what there is.

    It reads CLAUDE.md, AGENTS.md, Claude Code's memory folder, Cursor's rules, Hermes's MEMORY.md and USER.md, the
    MCP reference server's memory.jsonl and a mem0 export. Run again, it brings only what has changed.

    Args:
        source: A file, a folder, "all" for every file that is listed, or "sessions" for hosts' logs of this project.
        dry_run: Only show what would be kept.
        project: The project that the facts belong to.
    """
    if source == SESSIONS:
        reply = _import_sessions(store, dry_run)
    else:
        memories, found = _read(store, _files(store, source or EVERYTHING))
        if not source:
            logs = [] if caller.current.get().is_agent else logs_of_project(store.settings.root)
            return {"found": [*found, _found_logs(logs)] if logs else found}
        if not found:
            raise NotFoundError(f"No memory of another tool was found in {source}. Name its file.")
        if not memories:
            raise InvalidError(f"{found[0]['source']} was not imported. {found[0]['error']}")
        reply = _import_files(store, memories, found, project, dry_run)
    if dry_run:
        reply["dry_run"] = True
    return reply


def _import_files(
    store: Store, memories: list[Memory], found: list[FoundFile], project: str | None, dry_run: bool
) -> ImportedMemory:
    reply: ImportedMemory = {"found": found, "facts": [], "gone": []}
    for home, own in _by_wiki(store, memories, project).items():
        importer = Importer(home, f"Import {first_few([memory.file.name for memory in own], _NAMED)}", project, dry_run)
        importer.take(own)
        reply["facts"] += importer.facts if home is store else [{**fact, "wiki": "personal"} for fact in importer.facts]
        reply["gone"] += importer.gone
        if importer.retired:
            reply.setdefault("retired", []).extend(importer.retired)
    counts = Counter(fact["outcome"] for fact in reply["facts"])
    counts["unchanged"] = sum(len(memory.entries) for memory in memories) - len(reply["facts"])
    reply["counts"] = dict(+counts)
    if reply["gone"]:
        caller.notify("The facts under `gone` have left their file, but are kept. `forget` those that are wrong.")
    return reply


def _found_logs(logs: list[Path]) -> FoundFile:
    return {"source": SESSIONS, "format": "logs", "items": len(logs)}


def _import_sessions(store: Store, dry_run: bool) -> ImportedMemory:
    """A log that cannot be read is listed with its error, and the others go on."""
    if caller.current.get().is_agent:
        raise InvalidError("Hosts keep their logs outside the project. Ask the user to run this command.")
    if not store.settings.capture:
        raise InvalidError("Capture is off, so no session is stored. Set capture = true first.")
    logs = logs_of_project(store.settings.root)
    found, sessions = [_found_logs(logs)], []
    for done, log in enumerate([] if dry_run else logs, 1):
        try:
            if imported := record_log(store, log):
                sessions.append(ImportedSession(path=imported[0], outcome=imported[1]))
        except (WikiError, OSError) as error:
            found.append({"source": str(log), "format": "", "items": 0, "error": str(error)})
        caller.progress("Importing sessions", done, len(logs))
    store.wikis.personal.commit_waiting()
    counts = dict(Counter(session["outcome"] for session in sessions))
    if new := [session for session in sessions if session["outcome"] != "unchanged"]:
        caller.notify(f"These sessions now wait to be learned. {how_to_learn(store)}")
    return {"found": found, "sessions": new, "counts": counts}


def import_hints(root: Path) -> list[str]:
    """Sentences for `init` and `setup` about what could move in."""
    hints = []
    if logs := logs_of_project(root):
        hints.append(
            f"Found the logs of {counted(len(logs), 'earlier session')} in this project. "
            "`nexus-wiki import-memory sessions` takes them in."
        )
    notes = memory_files.notes_of_hosts(root)
    places = [*memory_files.in_project(root), *(file.parent for file in notes), *memory_files.about_the_user()]
    if names := list(dict.fromkeys(memory_files.shown_name(place, root) for place in places)):
        hints.append(
            f"Found the memory of other tools: {first_few(names, _NAMED)}. "
            "`nexus-wiki import-memory all --dry-run` shows what could move in."
        )
    return hints


def _files(store: Store, source: str) -> list[Path]:
    """An agent also reaches the project's own hidden memory files, such as Cursor's, but none in the user's home."""
    settings = store.settings
    root = callers_root(settings.root)
    in_project = memory_files.in_project(root)
    if source == EVERYTHING:
        in_home = [*memory_files.notes_of_hosts(settings.root), *memory_files.about_the_user()]
        return list(dict.fromkeys([*in_project, *(file for file in in_home if readable.is_allowed(settings, file))]))
    top = readable.resolved(settings, source)
    if not readable.is_allowed(settings, top):
        if own := [file for file in in_project if file.is_relative_to(top) and top.is_relative_to(root)]:
            return own
        raise readable.out_of_reach(source)
    if not top.exists():
        raise NotFoundError(f"There is no file or folder {top}. Leave the source out to see what there is.")
    files = memory_files.with_imports(top) if top.is_file() else memory_files.in_folder(top)
    return [file for file in files if file in in_project or readable.is_allowed(settings, file)]


def _read(store: Store, files: list[Path]) -> tuple[list[Memory], list[FoundFile]]:
    """A file that cannot be read is listed with its error, and the others go on."""
    memories: list[Memory] = []
    found: list[FoundFile] = []
    here = callers_root(store.settings.root)
    for path in files:
        root = here if path.is_relative_to(here) else store.settings.root
        try:
            memory = memory_in(store, memory_files.opened(path, root))
        except (WikiError, OSError) as error:
            name = memory_files.shown_name(path, root)
            found.append({"source": name, "format": "", "items": 0, "error": str(error)})
            continue
        memories.append(memory)
        found.append({"source": memory.file.name, "format": memory.file.format.name, "items": len(memory.entries)})
    return memories, found


def _by_wiki(store: Store, memories: list[Memory], project: str | None) -> dict[Store, list[Memory]]:
    """A file that follows the user into every project goes whole to their personal wiki, if they have one."""
    about_the_user = memory_files.about_the_user()
    homes: dict[Store, list[Memory]] = {}
    for file, entries in memories:
        whole = store.wikis.personal if file.path in about_the_user else store if file.is_instructions else None
        parts: dict[Store, dict[str, Entry]] = {whole or store: {}}
        for mark, entry in entries.items():
            home = whole or home_of(store, entry.text, {"type": entry.type, "project": project})
            parts.setdefault(home, {})[mark] = entry
        for home, part in parts.items():
            homes.setdefault(home, []).append(Memory(file, part))
    return homes
