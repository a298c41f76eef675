"""Two people's real logs, sent through the hooks' code event by event, each person into a wiki of their own.

python -m tools.bench.replay --data DIR --keep OUT   leaves the wikis in OUT, with all that was injected, to be read
python -m tools.bench.replay --fit OUT               what each threshold for naming would give, on the fitting part
"""

import argparse
import json
import re
import subprocess
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from wiki_engine import Wiki
from wiki_engine.hosts.table import read_event
from wiki_engine.sessions.context import talk
from wiki_engine.sessions.context.request import Request
from wiki_engine.surfaces.hook_events import handle
from wiki_engine.text.prompt import own_words

from .datasets import load, located
from .vector_cache import use_vector_cache

FITTING, REST = "fitting part", "the rest"
ANSWER_CHARS = 4000
TOLD = "told.json"
THRESHOLDS = [step / 100 for step in range(50, 95, 5)]
Rows = dict[str, dict[str, float]]


class Event(NamedTuple):
    time: str
    session: str
    lines: int  # of the log, that the host had written by then
    name: str
    record: dict[str, Any]


@dataclass
class Told:
    """What one start or prompt was given."""

    part: str
    session: str
    is_start: bool
    named: list[str]  # sessions
    needed: list[str]  # any one of them; at a start, the last session on its branch
    prompt: str
    text: str
    evidence: dict[str, float] = field(default_factory=dict)


def _typed(record: dict[str, Any]) -> str:
    if record.get("type") != "user" or any(record.get(flag) for flag in ("isMeta", "isSidechain", "isCompactSummary")):
        return ""
    content = record["message"]["content"]
    return own_words(content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content))


def _events(session: str, lines: list[str]) -> list[Event]:
    """A resumed log can open with another session's records, which are not typed again."""
    own = [(at, record) for at, record in enumerate(map(json.loads, lines)) if record.get("sessionId") == session]
    own = [(at, record) for at, record in own if record.get("timestamp")]
    prompts = [place for place, (_, record) in enumerate(own) if _typed(record)]
    events = []
    for place, following in zip(prompts, [*prompts[1:], len(own)], strict=False):
        (at, record), (last, closing) = own[place], own[following - 1]
        for name in ["SessionStart"] * (not events) + ["UserPromptSubmit"]:
            events.append(Event(record["timestamp"], session, at, name, record))
        name = "Stop" if following < len(own) else "SessionEnd"
        events.append(Event(max(closing["timestamp"], record["timestamp"]), session, last + 1, name, closing))
    return events


class Replay:
    """One person's sessions, in the order in which their events happened. They often overlap."""

    def __init__(self, data: Path, person: str, folder: Path, most: int | None = None) -> None:
        self._root, self._now = folder / person, datetime.now(UTC)
        with tarfile.open(located(data, "team_sessions.tar")) as archive:
            files = {Path(file.name): archive.extractfile(file) for file in archive if file.name.endswith(".jsonl")}
            logs = {path.stem: file.read() for path, file in files.items() if file and path.parent.name == person}
        self._lines = {session: text.decode().strip().split("\n") for session, text in logs.items()}
        sessions = sorted(filter(None, map(_events, self._lines, self._lines.values())), key=lambda events: events[0])
        fitted = len(sessions) if person == "b" else len(sessions) // 2
        self.parts = {events[0].session: FITTING if at < fitted else REST for at, events in enumerate(sessions)}
        self._events = sorted((event for events in sessions[:most] for event in events), key=lambda event: event.time)
        self._needs = {row["uuid"]: row.get("earlier", []) for row in load(data, "team_prompts.jsonl")}
        subprocess.run(["git", "init", "-q", self._root], check=True)
        Wiki.init(self._root).close()
        self.wiki = Wiki(self._root, clock=lambda: self._now)

    def run(self, with_evidence: bool = False) -> Iterator[Told]:
        last_on: dict[str, str] = {}
        for event in self._events:
            branch, is_start = event.record.get("gitBranch") or "", event.name == "SessionStart"
            text = self._send(event, branch)
            if is_start or event.name == "UserPromptSubmit":
                needed = [last_on[branch]] if branch in last_on else []
                needed = needed if is_start else self._needs.get(event.record.get("uuid"), [])
                named = list(map(self._session_at, re.findall(r'page="(sessions/[^"]+)"', text)))
                prompt = "" if is_start else _typed(event.record)
                told = Told(self.parts[event.session], event.session, is_start, named, needed, prompt, text)
                if with_evidence and not is_start:
                    request = Request(self.wiki._store, prompt, "prompt", event.session)
                    for path, relevance in talk.Talk(request).evidence().items():
                        told.evidence[self._session_at(path)] = relevance
                yield told
            if branch and not is_start:
                last_on[branch] = event.session
            if event.name == "SessionEnd":
                self.wiki.index(wait=True)  # as a running server would

    def _send(self, event: Event, branch: str) -> str:
        self._now, log = datetime.fromisoformat(event.time), self._root.parent / f"{event.session}.jsonl"
        if event.name in ("Stop", "SessionEnd"):
            written = "".join(f"{line}\n" for line in self._lines[event.session][: event.lines])
            if worked_in := event.record.get("cwd"):
                written = written.replace(f"{worked_in}/", f"{self._root.as_posix()}/")
            log.write_text(written, "utf-8")
        (self._root / ".git/HEAD").write_text(f"ref: refs/heads/{branch}\n" if branch else "0" * 40 + "\n")
        fields = {"hook_event_name": event.name, "session_id": event.session, "source": "startup"}
        fields |= {"cwd": str(self._root), "transcript_path": str(log), "prompt": _typed(event.record)}
        output = handle(self.wiki, *read_event("claude-code", fields, {}))["output"]
        return str(output.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def _session_at(self, path: str) -> str:
        return self.wiki._store.page(path).prop("session")

    def gives_evidence(self, question: dict[str, Any]) -> bool:
        given = " ".join(hit["text"].replace("\n>", "\n") for hit in self.wiki.recall(question["question"])["hits"])
        return any(" ".join(text.split()) in " ".join(given[:ANSWER_CHARS].split()) for text in question["evidence"])


def _scores(told: list[Told]) -> dict[str, float]:
    named: dict[str, set[str]] = defaultdict(set)
    met: dict[bool, list[bool]] = {True: [], False: []}
    for one in told:
        named[one.session].update(one.named)
        if one.needed:
            met[one.is_start].append(not named[one.session].isdisjoint(one.needed))
    prompts = [one for one in told if not one.is_start]
    return {
        "prompts": len(prompts),
        "characters for a prompt": mean(len(one.text) for one in prompts),
        "characters at a start": mean(len(one.text) for one in told if one.is_start),
        "prompts with a reminder": mean("<reminder>" in one.text for one in prompts),
        "prompts that name a session": mean(bool(one.named) for one in prompts),
        "the needed session has been named": mean(met[False] or [0]),
        "the branch's last session is named at the start": mean(met[True] or [0]),
    }


def measure(data: Path, keep: Path | None = None) -> dict[str, Rows]:
    told: list[Told] = []
    answered: dict[str, dict[str, list[bool]]] = {FITTING: defaultdict(list), REST: defaultdict(list)}
    use_vector_cache()
    with tempfile.TemporaryDirectory() as folder:
        for person in "ba":
            replay = Replay(data, person, keep or Path(folder))
            with replay.wiki:
                told += replay.run(with_evidence=bool(keep))
                for question in load(data, "team_questions.jsonl"):
                    parts = {replay.parts.get(session) for session in question["sessions"]} - {None}
                    if parts and question["evidence"]:
                        is_given, part = replay.gives_evidence(question), REST if REST in parts else FITTING
                        for kind in ("all", question["kind"]):
                            answered[part][kind].append(is_given)
    if keep:
        (keep / TOLD).write_text(json.dumps([asdict(one) for one in told], indent=1), "utf-8")
    return {
        "replay": {part: _scores([one for one in told if one.part == part]) for part in answered},
        "team questions": {part: {kind: mean(row) for kind, row in kinds.items()} for part, kinds in answered.items()},
    }


def fit(kept: Path) -> None:
    for threshold in THRESHOLDS:
        told = [Told(**one) for one in json.loads((kept / TOLD).read_bytes()) if one["part"] == FITTING]
        named: dict[str, set[str]] = defaultdict(set)
        for one in told:
            if not one.is_start:
                surest = [session for session, relevance in one.evidence.items() if relevance >= threshold]
                one.named = [session for session in surest[: talk.NAMED_AT_ONCE] if session not in named[one.session]]
            named[one.session].update(one.named)
        print(threshold, {name: round(score, 3) for name, score in _scores(told).items() if "name" in name})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option in ("--data", "--keep", "--fit"):
        parser.add_argument(option, type=Path)
    options = parser.parse_args()
    if options.fit:
        fit(options.fit)
    else:
        print(json.dumps(measure(options.data, options.keep), indent=1))
