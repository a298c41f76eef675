"""What earlier releases stored opens whole. The samples were made by those releases, and must never be made again."""

import errno
import itertools
import json
import os
import shlex
import shutil
import subprocess

import pytest

from wiki_engine import Wiki
from wiki_engine.pages.kinds import KINDS
from wiki_engine.store import layout, migrations

from .helpers import COMMAND, REPOSITORY, paths, run, tree
from .store.project import checkout, every_object, git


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


@pytest.mark.parametrize("is_in_git", [False, True])
def test_all_that_was_stored_opens_and_works(used, root, tmp_path, is_in_git):
    if is_in_git:
        git(root, "init", "-q")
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
        assert versions(wiki, "concepts/horn") == [("user", "Note the horn")]
        assert KINDS.keys() <= {page["type"] for page in wiki.list(limit=100)["pages"]}
        assert "concepts/map.canvas" in paths(wiki.recall("where does the buoy lie?"))
        assert wiki.read("facts/the-harbour-freezes-in-june")["state"] == "rolled_back"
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


@pytest.mark.parametrize("sample", ["format-1.tar.gz", "release-2.tar.gz"])
def test_an_old_wikis_private_pages_and_history_are_safe_from_git_once_it_is_opened(tmp_path, root, sample):
    root.mkdir()
    checkout(root)
    unpack(sample, root if sample.startswith("format") else tmp_path)
    for name in ("CLAUDE.local.md", "AGENTS.md"):
        (root / name).unlink(missing_ok=True)
    with Wiki(root) as wiki:
        private = paths(wiki.list(type="session,preference"), "pages")
        before = wiki.history(limit=100)["versions"], tree(root / ".nexus/wiki")
    git(root, "stash", "-qu")
    git(root, "add", "-A")
    assert private and not [path for path in private if path.rpartition("/")[2].encode() in every_object(root)]
    assert not git(root, "status", "--porcelain")
    git(root, "stash", "pop", "-q")
    git(root, "clean", "-qfdx")
    git(root, "stash", "clear")
    with Wiki.init(root) as wiki:
        assert (wiki.history(limit=100)["versions"], tree(root / ".nexus/wiki")) == before


@pytest.mark.parametrize("is_another_disk", [False, True])
def test_a_move_of_the_history_that_is_cut_short_anywhere_is_finished(used, root, monkeypatch, is_another_disk):
    """Each try is killed at its second step, so there is a kill between any two."""
    git(root, "init", "-q")
    rename, steps = os.rename, None

    def dying(step):
        def run_or_die(*arguments):
            if next(steps):
                raise KeyboardInterrupt
            step(*arguments)

        return run_or_die

    def no_folders(source, target):
        if is_another_disk:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        dying(rename)(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", no_folders)
        patch.setattr(layout, "move_file", dying(layout.move_file))
        for kills in itertools.count():  # noqa: B007
            steps = itertools.count()
            try:
                Wiki(root).close()
                break
            except KeyboardInterrupt:
                continue
    assert kills > (20 if is_another_disk else 1)
    assert not [name for name in ("history.git", "state.db", "journal") if (root / ".nexus" / name).exists()]
    with Wiki(root) as wiki:
        assert versions(wiki, "concepts/bell") == [("claude-code", "Note the bell")]
        assert len(versions(wiki, "concepts/quay")) == 2 and wiki.feedback("concepts/ledger")["helpful"] == 2
        git(root, "--git-dir", wiki.status()["history"], "fsck", "--strict")


def test_a_list_that_git_sees_stops_naming_private_pages_at_the_first_read(root):
    root.mkdir()
    checkout(root)
    unpack("format-1.tar.gz", root)
    index, end = root / ".nexus/wiki/index.md", "<!-- /nexus:list -->"
    index.write_text(index.read_text().replace(end, f"- [[rules/always-answer-briefly|Briefly]] <!-- auto -->\n{end}"))
    with Wiki(root) as wiki:
        wiki.list()
    assert "briefly" not in index.read_text() and "ledger" in index.read_text()
