"""The first release, run for real: what it stored opens whole, and it can share a remote with this version."""

import json
import shutil
import subprocess

import pytest

from tools import first_release
from wiki_engine import Wiki

from .helpers import REPOSITORY, paths, run, tree

HAS_RELEASE = subprocess.run(["git", "cat-file", "-e", first_release.COMMIT], cwd=REPOSITORY).returncode == 0
pytestmark = pytest.mark.skipif(not HAS_RELEASE, reason="this checkout lacks the history")


@pytest.fixture(scope="module")
def release_folder(tmp_path_factory):
    return first_release.check_out(tmp_path_factory.mktemp("release") / "code")


@pytest.fixture(scope="module")
def release(release_folder):
    def command(root, *arguments, stdin=""):
        done = subprocess.run(
            [*first_release.COMMAND, "--root", root, *arguments],
            cwd=release_folder,
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return command


def ask(release, root, *requests, as_agent=False):
    options = ["--agent", "--actor", "claude-code"] if as_agent else []
    lines = release(root, "call", *options, stdin="\n".join(map(json.dumps, requests))).splitlines()
    replies = [json.loads(line) for line in lines]
    assert [reply for reply in replies if reply["status"] != "ok"] == []
    return replies


@pytest.fixture
def remote(tmp_path):
    subprocess.run(["git", "init", "--quiet", "--bare", tmp_path / "remote.git"], check=True)
    return str(tmp_path / "remote.git")


@pytest.fixture
def used(release, root, home, remote, monkeypatch):
    """A project with every kind of page, a personal wiki, a host and a remote, all made by the release."""
    monkeypatch.setenv("NEXUS_WIKI_MODEL", "none")  # spares the release its own download
    release(home / "me", "init")
    monkeypatch.setenv("NEXUS_WIKI_PERSONAL", str(home / "me"))
    release(root, "init")
    release(root, "setup", "claude-code")
    (root / "guide.md").write_text("# Kiln guide\n\nFire the kiln slowly.\n")
    ask(
        release,
        root,
        {"action": "remember", "text": "Always deploy with the release script.", "tags": "deploy"},
        {"action": "remember", "text": "We decided to keep the ledger in SQLite.", "project": "ferry"},
        {"action": "remember", "text": "Staging runs on birch"},
        {"action": "update", "path": "staging-runs-on-birch", "text": "Staging runs on cedar"},
        {"action": "remember", "text": "Lunch is at noon"},
        {"action": "forget", "path": "lunch-is-at-noon"},
        {"action": "observe", "text": "The user prefers short answers."},
        {"action": "write", "path": "concepts/ledger", "content": "# Ledger\n\nIt records each fare.\n"},
        {"action": "feedback", "path": "concepts/ledger"},
        {"action": "ingest", "source": str(root / "guide.md")},
        {"action": "export_skill", "topic": "deploy"},
        {"action": "log", "text": "Opened the wiki"},
    )
    ask(
        release,
        root,
        {"action": "write", "path": "rules/fridays", "content": "Release on Fridays."},
        {"action": "remember", "text": "Staging runs on elm", "supersedes": "staging-runs-on-cedar"},
        {"action": "remember", "text": "Backups run nightly", "stage": True},
        {"action": "record_turn", "session": "one", "user": "Why is the pump loud?", "assistant": "Its bearing."},
        {"action": "save_session", "session": "one", "open_items": ["Oil the pump"], "project": "ferry"},
        as_agent=True,
    )
    release(root, "sync", remote)
    monkeypatch.delenv("NEXUS_WIKI_MODEL")


def test_all_that_it_stored_opens_and_works(used, root, home):
    stored = tree(root / ".nexus/wiki"), tree(home / "me/.nexus/wiki")
    with Wiki(root) as wiki:
        assert wiki.recall("where does staging run?")["hits"][0]["text"] == "Staging runs on cedar"
        assert "facts/lunch-is-at-noon.md" not in paths(wiki.recall("lunch"))
        assert wiki.recall("why is the pump loud?")["hits"][0]["wiki"] == "personal"
        assert wiki.recall("fire the kiln")["hits"][0]["trust"] == "external"
        assert wiki.feedback("concepts/ledger")["helpful"] == 2
        assert (wiki.provenance("rules/fridays")["by"], wiki.provenance("concepts/ledger")["by"]) == (
            "claude-code",
            "person",
        )
        context = wiki.context()["context_xml"]
        assert all(text in context for text in ("release script", "short answers", "SQLite", "Oil the pump"))
        assert not wiki.lint()["failed"] and wiki.sync()["pushed"] == []
        assert (tree(root / ".nexus/wiki"), tree(home / "me/.nexus/wiki")) == stored
        drafts = paths(wiki.review(), "pending")
        assert len(drafts) == 2
        for draft in drafts:
            wiki.promote(draft)
        assert wiki.recall("where does staging run?")["hits"][0]["text"] == "Staging runs on elm"
        assert wiki.ingest(str(root / "guide.md"))["pages"][0]["outcome"] == "unchanged"
        assert wiki.export_skill("deploy")["path"] == "skills/deploy.md"
        wiki.undo(wiki.history("log")["versions"][0]["id"])
        assert "Opened the wiki" not in wiki.read("log")["content"]


def test_its_hooks_keep_working_until_setup_mends_them(used, root):
    hook = json.loads((root / ".claude/settings.json").read_text())["hooks"]["SessionStart"][0]["hooks"][0]
    event = '{"hook_event_name": "SessionStart"}'
    told = subprocess.run([hook["command"], *hook["args"]], input=event, capture_output=True, text=True).stdout
    assert "release script" in told
    assert run(root, "setup", "claude-code").returncode == 0
    with Wiki(root) as wiki:
        assert wiki.status()["clients"] == {"claude-code": "connected"}


def test_an_old_and_a_new_machine_share_the_remote(used, release, root, remote, tmp_path, monkeypatch):
    old = tmp_path / "old"
    monkeypatch.setenv("NEXUS_WIKI_MODEL", "none")
    release(old, "init")
    release(old, "sync", remote)
    (root / ".nexus/wiki/concepts/plan.png").write_bytes(b"\x89PNG")
    with Wiki(root) as new:
        new.update("staging-runs-on-cedar", "Staging runs on oak")
        new.move("concepts/ledger", "concepts/fares")
        new.sync()
        ask(release, old, {"action": "remember", "text": "The office is in Tartu"}, {"action": "sync"})
        new.sync()
        assert "Tartu" in new.recall("office")["hits"][0]["text"]
        (found,) = ask(release, old, {"action": "recall", "query": "where does staging run?"})
        assert found["hits"][0]["text"] == "Staging runs on oak"
    ours = tree(root / ".nexus/wiki")
    assert ours.pop("concepts/plan.png") and ours == tree(old / ".nexus/wiki")


def test_every_name_that_it_promised_is_still_promised(release_folder):
    def names(folder):
        groups = (line.partition(": ") for line in (folder / "tests/surface.txt").read_text().splitlines())
        return {(group, member) for group, _, members in groups for member in members.split()}

    assert names(release_folder) - names(REPOSITORY) == set()


def test_what_it_did_otherwise_is_not_lost_or_done_twice(release, root, monkeypatch):
    monkeypatch.setenv("NEXUS_WIKI_MODEL", "none")
    release(root, "init")
    (root / "docs/glazes").mkdir(parents=True)
    (root / "docs/glazes/index.md").write_text("# Glazes\n\nStir well.\n")
    ask(
        release,
        root,
        {"action": "remember", "text": "Always use tabs."},
        {"action": "remember", "text": "Never use tabs.", "project": "legacy"},
        {"action": "ingest", "source": str(root / "docs")},
    )
    with Wiki(root) as wiki:
        assert [page["outcome"] for page in wiki.ingest(str(root / "docs"))["pages"]] == ["unchanged"]
        wiki.promote("always-use-tabs")
        assert paths(wiki.rules(project="other"), "rules") == ["rules/always-use-tabs.md"]
        assert paths(wiki.rules(project="legacy"), "rules") == ["rules/never-use-tabs.md"]


def test_an_old_machines_conflicts_deletions_and_ignored_pages_cost_no_text(release, remote, tmp_path, monkeypatch):
    monkeypatch.setenv("NEXUS_WIKI_MODEL", "none")
    upgraded, old = tmp_path / "upgraded", tmp_path / "old"
    ours, theirs = upgraded / ".nexus/wiki", old / ".nexus/wiki"
    notes = [f"notes/{number}" for number in range(12)]
    release(upgraded, "init")
    (ours / ".gitignore").write_text("private/\n")
    writes = [{"action": "write", "path": path, "content": f"On {path}.\n"} for path in ("fares", "private/a", *notes)]
    ask(release, upgraded, *writes, {"action": "sync", "remote": remote})
    release(old, "init")
    release(old, "sync", remote)
    for machine, price in ((old, "Four"), (upgraded, "Five")):
        (machine / ".nexus/wiki/fares.md").write_text(f"{price} euros.\n")
        release(machine, "sync")
    with Wiki(upgraded) as new:
        (conflict,) = new.review()["conflicts"]
        new.settle(conflict["winner"], conflict["runner_up"], text="Six euros.\n")
        new.sync()
        shutil.rmtree(theirs / "notes")
        release(old, "sync")
        assert len(new.sync()["deleted_elsewhere"]) == len(tree(ours / "notes")) == len(notes)
    assert [file.read_text() for file in theirs.glob("fares*")] == ["Six euros.\n"]
    assert (ours / "private/a.md").exists() and (theirs / "private/a.md").exists()
