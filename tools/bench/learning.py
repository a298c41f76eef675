"""What it costs to learn real sessions, and whether the prompts of the job `learn` hold what there is to learn.

No model answers here, so no fact is known. The last row adds the most that known facts and instructions can take.
"""

import argparse
import json
import os
import re
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from wiki_engine import Wiki
from wiki_engine.recall.hits import tokens
from wiki_engine.sessions.learn.prompt import INSTRUCTION_CHARS, KNOWN_CHARS

from .datasets import load, located

FITTING, REST = "fitting part", "the rest"
KINDS = ("why", "fix", "said")
Logs = dict[str, str]  # by session


def logs_of(data: Path, person: str) -> Logs:
    """Oldest first."""
    with tarfile.open(located(data, "team_sessions.tar")) as archive:
        files = {Path(file.name): archive.extractfile(file) for file in archive if file.name.endswith(".jsonl")}
        logs = {path.stem: file.read().decode() for path, file in files.items() if file and path.parent.name == person}

    def began(session: str) -> str:
        records = map(json.loads, logs[session].strip().split("\n"))
        return min((r["timestamp"] for r in records if r.get("sessionId") == session and "timestamp" in r), default="")

    return {session: logs[session] for session in sorted(logs, key=began)}


@contextmanager
def imported(logs: Logs, folder: Path) -> Iterator[Wiki]:
    """A wiki that has taken in these logs, as if Claude Code had kept them of its project."""
    root = folder.resolve() / "project"
    kept = folder / "claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root))
    kept.mkdir(parents=True)
    for at, (session, log) in enumerate(logs.items(), 1):
        if worked_in := re.search(r'"cwd": ?"([^"]+)"', log):
            log = log.replace(worked_in[1], root.as_posix())
        (file := kept / f"{session}.jsonl").write_text(log, "utf-8")
        os.utime(file, (at, at))
    with patch.dict(os.environ, CLAUDE_CONFIG_DIR=str(folder / "claude")), Wiki.init(root) as wiki:
        wiki.import_memory("sessions")
        yield wiki


def prompts_of(wiki: Wiki) -> Iterator[str]:
    while jobs := wiki.jobs(kind="learn")["jobs"]:
        yield jobs[0]["prompt"]
        wiki.answer_job(jobs[0]["id"], {"items": []})


def _learned(logs: Logs) -> tuple[int, list[str]]:
    with tempfile.TemporaryDirectory() as folder, imported(logs, Path(folder)) as wiki:
        return wiki.list(type="session")["total"], list(prompts_of(wiki))


def measure(data: Path) -> dict[str, dict[str, float]]:
    first = list(logs_of(data, "a").items())
    half = len(first) // 2
    parts = {FITTING: [logs_of(data, "b"), dict(first[:half])], REST: [dict(first[half:])]}
    learned = {part: list(map(_learned, groups)) for part, groups in parts.items()}
    shown = " ".join(prompt for groups in learned.values() for _, prompts in groups for prompt in prompts)
    questions = [question for question in load(data, "team_questions.jsonl") if question["kind"] in KINDS]
    rows = {}
    for part, groups in learned.items():
        sessions, prompts = sum(count for count, _ in groups), [prompt for _, own in groups for prompt in own]
        own = [q for q in questions if parts[REST][0].keys().isdisjoint(q["sessions"]) == (part == FITTING)]
        spent, most_known = sum(map(tokens, prompts)), len(prompts) * tokens(" " * (KNOWN_CHARS + INSTRUCTION_CHARS))
        rows[part] = {
            "sessions": sessions,
            "why, fix and said questions": len(own),
            "their evidence is in the prompts": mean(
                any(" ".join(text.split()) in shown for text in question["evidence"]) for question in own
            ),
            "calls for 100 sessions": 100 * len(prompts) / sessions,
            "tokens a session": spent / sessions,
            "the same, with as much known as is ever shown": (spent + most_known) / sessions,
        }
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    print(json.dumps(measure(parser.parse_args().data), indent=1))
