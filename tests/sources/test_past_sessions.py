"""`import-memory sessions`."""

import json
import re

import pytest

from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.base.errors import InvalidError

from ..helpers import run, tree


@pytest.fixture
def log(home):
    """Add a prompt and its answer to one of Claude Code's logs."""

    def add(folder, session, day, prompt):
        file = home / ".claude/projects" / re.sub(r"[\W_]", "-", str(folder)) / f"{session}.jsonl"
        file.parent.mkdir(parents=True, exist_ok=True)
        about = {"sessionId": session, "cwd": str(folder), "gitBranch": "kiln", "timestamp": f"{day}T12:00:00Z"}
        with file.open("a") as lines:
            for role, text in (("user", prompt), ("assistant", f"Done on {day}.")):
                record = {"type": role, "uuid": f"{role} {prompt}", "message": {"content": text}}
                print(json.dumps(record | about), file=lines)

    return add


def test_logs_come_in_with_their_dates_and_again_only_what_is_new(wiki, root, folder, log, tmp_path):
    worktree = tmp_path / "pump"
    (root / ".git/worktrees/pump").mkdir(parents=True)
    (root / ".git/HEAD").write_text("ref: refs/heads/main\n")
    (root / ".git/worktrees/pump/gitdir").write_text(f"{worktree}/.git\n")
    log(root, "one", "2030-01-05", "Mend the kiln's door.")
    log(worktree, "two", "2030-02-06", "Prime the pump.")
    log(tmp_path / "project-other", "three", "2030-02-07", "Another project's talk.")
    assert wiki.import_memory()["found"] == [{"source": "sessions", "format": "logs", "items": 2}]
    before, steps = tree(folder), []
    assert wiki.import_memory("sessions", dry_run=True)["dry_run"] and tree(folder) == before
    with acting_as(Caller(progress=lambda *step: steps.append(step))):
        reply = wiki.import_memory("sessions")
    assert reply["counts"] == {"created": 2} and ("Importing sessions", 2, 2) in steps
    pages = [wiki.read(session["path"])["frontmatter"] for session in reply["sessions"]]
    assert sorted((str(page["date"]), page["branch"]) for page in pages) == [
        ("2030-01-05", "kiln"),
        ("2030-02-06", "kiln"),
    ]
    assert re.search("kiln's door.*Prime the pump", wiki.jobs(kind="learn")["jobs"][0]["prompt"], re.S)
    before = tree(folder)
    assert wiki.import_memory("sessions")["counts"] == {"unchanged": 2} and tree(folder) == before
    log(root, "one", "2030-01-06", "Now its hinge.")
    (grown,) = wiki.import_memory("sessions")["sessions"]
    assert grown["outcome"] == "updated" and wiki.read(grown["path"])["content"].count("**user**") == 2
    with acting_as(Caller("x", is_agent=True)), pytest.raises(InvalidError, match="Ask the user"):
        wiki.import_memory("sessions")


def test_init_finds_the_logs(root, log):
    log(root, "one", "2030-01-05", "Mend the kiln's door.")
    assert "1 earlier session in this project. `nexus-wiki import-memory sessions`" in run(root, "init").stdout
    assert "1 created." in run(root, "import-memory", "sessions").stdout
