"""What earlier releases stored opens whole. The samples were made by those releases, and must never be made again."""

import json
import shlex
import shutil
import subprocess

import pytest

from wiki_engine import Wiki
from wiki_engine.store import migrations

from .helpers import COMMAND, REPOSITORY, paths, run, tree


def unpack(name, folder):
    subprocess.run(["tar", "-xzf", REPOSITORY / "tests" / name, "-C", folder], check=True)


@pytest.fixture
def used(tmp_path, root, home, monkeypatch):
    """A project with every kind of page, a personal wiki, a host, a remote, and commits that git had yet to make."""
    unpack("release-2.tar.gz", tmp_path)
    shutil.copytree(tmp_path / "home", home, dirs_exist_ok=True)
    for file in (root / ".mcp.json", root / ".claude/settings.local.json", *home.rglob("remotes/project-*")):
        file.write_text(file.read_text().replace("/sample/bin/nexus-wiki", COMMAND).replace("/sample", str(tmp_path)))
    monkeypatch.setenv("NEXUS_WIKI_PERSONAL", str(tmp_path / "me"))
    monkeypatch.setenv("NEXUS_WIKI_MODEL", "none")


def versions(wiki, path):
    return [(version["actor"], version["reason"]) for version in wiki.history(path)["versions"]]


def test_all_that_was_stored_opens_and_works(used, root, tmp_path):
    stored = tree(root / ".nexus/wiki"), tree(tmp_path / "me/.nexus/wiki")
    with Wiki(root) as wiki:
        assert wiki.recall("where does staging run?")["hits"][0]["text"] == "Staging runs on cedar"
        assert "facts/lunch-is-at-noon.md" not in paths(wiki.recall("lunch"))
        assert wiki.recall("why is the pump loud?")["hits"][0]["wiki"] == "personal"
        assert wiki.recall("fire the kiln slowly")["hits"][0]["trust"] == "external"
        assert wiki.feedback("concepts/ledger")["helpful"] == 2
        assert [wiki.provenance(f"concepts/{name}")["by"] for name in ("pump", "ledger")] == ["claude-code", "person"]
        assert versions(wiki, "concepts/quay") == [("user", "Correct the quay"), ("claude-code", "Describe the quay")]
        assert versions(wiki, "concepts/bell") == [("claude-code", "Note the bell")]
        assert wiki.history("concepts/plan.png")["total"] == 1
        context = wiki.context()["context_xml"]
        assert all(text in context for text in ("release script", "short answers", "SQLite"))
        assert not wiki.lint()["failed"]
        assert (tree(root / ".nexus/wiki"), tree(tmp_path / "me/.nexus/wiki")) == stored
        assert {"concepts/bell.md", "concepts/quay.md"} <= set(wiki.sync()["pushed"])
        drafts = paths(wiki.review(), "pending")
        assert len(drafts) == 2
        wiki.promote(paths=drafts)
        assert wiki.recall("where does staging run?")["hits"][0]["text"] == "Staging runs on elm"
        assert wiki.ingest(str(root / "guide.md"))["pages"][0]["outcome"] == "unchanged"
        wiki.undo(wiki.history("log")["versions"][0]["id"])
        assert "Opened the wiki" not in wiki.read("log")["content"]


def test_its_hooks_keep_working_until_setup_mends_them(used, root):
    hook = json.loads((root / ".claude/settings.local.json").read_text())["hooks"]["SessionStart"][0]["hooks"][0]
    event = '{"hook_event_name": "SessionStart"}'
    told = subprocess.run(shlex.split(hook["command"]), input=event, capture_output=True, text=True).stdout
    assert "release script" in told
    assert run(root, "setup", "claude-code").returncode == 0
    with Wiki(root) as wiki:
        assert wiki.status()["clients"] == {"claude-code": "connected"}


def test_each_migration_runs_once_and_one_that_was_cut_short_runs_again(used, root, monkeypatch):
    runs = []

    def dies_the_first_time(store):
        runs.append("second")
        if runs.count("second") == 1:
            raise KeyboardInterrupt

    added = [lambda store: runs.append("first"), dies_the_first_time]
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, *added])
    monkeypatch.delenv("NEXUS_WIKI_PERSONAL")
    with Wiki(root) as wiki, pytest.raises(KeyboardInterrupt):
        wiki.list()
    for _ in range(2):
        with Wiki(root) as wiki:
            assert wiki.list()["pages"]
    assert runs == ["first", "second", "second"]
