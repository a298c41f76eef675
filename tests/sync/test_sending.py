"""What reaches a remote, and which remote."""

import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from wiki_engine import ConflictError, InvalidError, NotFoundError, Wiki
from wiki_engine.base.caller import Caller, acting_as

from ..helpers import COMMAND, configure, run, tree
from .machines import QUIET, edit, every_object, files, git, on_remote, reopened, save, sync

# Runs a command on a terminal of its own, and prints the first thing that it shows there.
AT_A_TERMINAL = """
import os, pty, sys
child, terminal = pty.fork()
if not child:
    os.execv(sys.argv[1], sys.argv[1:])
print(os.read(terminal, 1000))
"""


def test_a_dry_run_says_what_the_first_sync_sends_and_changes_nothing(wiki, remote):
    wiki.record_turn("talk", "Where is the key?", "Under the mat.")
    save(wiki, "logo.png", b"\x89")
    preview = wiki.sync(str(remote), dry_run=True, private=True)
    assert preview["first_sync"] == {"pages": 4, "transcripts": 1, "attachments": 1}
    assert "transcripts" in preview["notices"][0] and not every_object(remote) and not wiki.status()["remote"]
    assert wiki.sync(str(remote), private=True)["pushed"] == preview["pushed"] and wiki.sync() == QUIET


def test_a_dry_run_previews_a_merge(pair, remote):
    one, two = pair
    edit(one, "first", "by sea")
    one.write("new", "New.")
    one.sync()
    edit(two, "first", "by air")
    before = files(two), git(remote, "rev-parse", "main")
    preview = two.sync(dry_run=True)
    assert (files(two), git(remote, "rev-parse", "main")) == before
    real = two.sync()
    assert (preview["pulled"], preview["pushed"]) == (real["pulled"], real["pushed"])
    assert [set(each.values()) for each in preview["conflicts"]] == [set(each.values()) for each in real["conflicts"]]


def test_what_is_never_sent_is_in_no_commit_list_or_reason(pair, remote):
    one, two = pair
    one.write("diary/zanzibar", "# Zanzibar\n\nPrivate.", reason="About Zanzibar")
    one.write("draft", "# Thoughts on zanzibar")
    one.maintain()
    one.move("draft", "diary/draft")
    one.maintain()
    with acting_as(Caller("scribe", True)):
        one.write("shared", "For all.", reason="Share it")
    with reopened(one, 'never_send = ["diary/"]') as one:
        for line in ("1st", "2nd"):
            one.write("plan", line, mode="append")
            two.log(line)
            two.maintain()
            sync(one, two, one)
        assert sync(two, one, two) == [QUIET] * 3
        assert "zanzibar" not in every_object(remote) and b"Zanzibar" in files(one)["index.md"]
        assert {path for path in files(one) if not path.startswith("diary/")} == files(two).keys()
        for wiki in (one, two):
            assert [(v["actor"], v["reason"]) for v in wiki.history("shared")["versions"]] == [("scribe", "Share it")]
            assert wiki.history("log")["total"] - wiki.history("log", actor="person")["total"] == 2


def test_ignored_notes_are_not_sent_even_if_the_history_once_took_them(tmp_path, remote):
    vault = tmp_path / "vault"
    (vault / "private").mkdir(parents=True)
    (vault / "private" / "note.md").write_text("Zanzibar.")
    (vault / "open.md").write_text("Open.")
    with Wiki.init(vault, here=True) as wiki:
        assert wiki.history("private/note")["versions"]
        (vault / ".gitignore").write_text("private/\n")
        assert wiki.sync(str(remote))["pushed"] == ["open.md"]
    assert "zanzibar" not in every_object(remote)


def test_a_purged_page_leaves_the_remote_and_never_comes_back(pair, remote):
    one, two = pair
    path = one.remember("The store sells zanzibar pills")["path"]
    sync(one, two)
    edit(two, "second", "2nd")
    two.sync()
    edit(one, "first", "1st")
    assert one.purge(path, confirm=True)["still_on_remote"] == str(remote)
    reply = one.sync()
    assert reply["pulled"] == ["plan.md"] and path in reply["pushed"] and "still holds" in reply["notices"][0]
    two.log("Later.")
    sync(two, one)
    assert files(one) == files(two) and path not in files(one) and b"1st\n\n2nd" in files(one)["plan.md"]
    assert "zanzibar" not in every_object(one.settings.home / "history.git")
    assert not [file for file in one.settings.home.rglob("*") if file.is_file() and b"zanzibar" in file.read_bytes()]
    assert [v["reason"] for v in one.history()["versions"]].count("Edit by hand") == 2
    with pytest.raises(NotFoundError):
        one.rollback(path)


def test_a_purged_page_that_a_teammate_has_edited_stays_theirs(pair, remote):
    one, two = pair
    edit(two, "first", "needed")
    two.sync()
    one.purge("plan", confirm=True)
    for _ in range(2):
        assert [each["path"] for each in one.sync()["skipped"]] == ["plan.md"]
    assert "plan.md" in on_remote(remote) and "plan.md" not in files(one)


def project_at(remote, tmp_path, branch):
    git(tmp_path, "init", f"--initial-branch={branch}", "code")
    (tmp_path / "code" / "README.md").write_text("A program.")
    git(tmp_path / "code", "add", "--all")
    git(tmp_path / "code", "commit", "-m", "Begin the program")
    git(tmp_path / "code", "push", remote, branch)


@pytest.mark.parametrize("branch", ["main", "master"])
def test_a_remote_that_holds_something_else_is_joined_only_when_told(wiki, remote, tmp_path, branch):
    project_at(remote, tmp_path, branch)
    before = tree(remote), files(wiki)
    with pytest.raises(ConflictError, match=r"no wiki.*Begin the program.*--join"):
        wiki.sync(str(remote))
    assert (tree(remote), files(wiki)) == before and not wiki.status()["remote"]
    assert wiki.sync(str(remote), join=True)["pulled"] == ["README.md"]
    assert git(remote, "branch", "--format=%(refname:short)") == branch and "log.md" in on_remote(remote, branch)
    assert wiki.sync() == QUIET


def test_a_wiki_that_has_a_remote_does_not_join_another_wiki_by_a_slip(pair, tmp_path):
    git(tmp_path, "init", "--bare", "other.git")
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "own.md").write_text("Own.")
    with Wiki.init(tmp_path / "other", here=True) as other:
        other.sync(str(tmp_path / "other.git"))
    with pytest.raises(ConflictError, match="another wiki"):
        pair[0].sync(str(tmp_path / "other.git"))


@pytest.mark.parametrize("is_empty", [True, False])
def test_a_sha256_remote_is_refused_in_plain_words(wiki, tmp_path, is_empty):
    git(tmp_path, "init", "--object-format=sha256", "--initial-branch=main", "modern")
    if not is_empty:
        git(tmp_path / "modern", "commit", "--allow-empty", "-m", "Begin")
    before = tree(tmp_path / "modern" / ".git")
    with pytest.raises(InvalidError, match=r"SHA-256.*Nothing was sent"):
        wiki.sync(str(tmp_path / "modern"))
    assert tree(tmp_path / "modern" / ".git") == before and not wiki.status()["remote"]


def test_teammates_are_told_apart_by_their_git_names(pair):
    for wiki, name in zip(pair, ("Ada", "Bo"), strict=True):
        git(wiki.settings.root, "init")
        git(wiki.settings.root, "config", "user.name", name)
    one, two = pair
    one.write("plan", "More.", mode="append")
    with acting_as(Caller("scribe", True)):
        one.write("plan", "Yet more.", mode="append")
    sync(one, two)
    edit(two, "first", "1st")
    sync(two, one)
    shown = [(v["actor"], v["is_agent"], v["by_hand"]) for v in one.history("plan", limit=3)["versions"]]
    assert shown == [("Bo", False, True), ("scribe", True, False), ("Ada", False, False)]


def test_a_renamed_project_keeps_its_remote_and_a_copy_has_none(pair, tmp_path):
    root = pair[0].settings.root
    pair[0].close()
    shutil.copytree(root, tmp_path / "copy")
    with Wiki(tmp_path / "copy") as copy, pytest.raises(InvalidError, match="no remote yet"):
        copy.sync()
    with Wiki(root.rename(tmp_path / "renamed")) as renamed:
        assert renamed.sync() == QUIET
    with Wiki.init(root) as another, pytest.raises(InvalidError, match="no remote yet"):
        another.sync()


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_git_may_ask_for_a_password_only_at_a_terminal(wiki, root, monkeypatch):
    class Locked(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="wiki"')
            self.end_headers()

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("GIT_TERMINAL_PROMPT", "GIT_ASKPASS", "SSH_ASKPASS"):
        monkeypatch.delenv(name, raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/wiki.git"
        assert "terminal prompts disabled" in run(root, "sync", url).stderr
        command = [sys.executable, "-c", AT_A_TERMINAL, COMMAND, "--root", root, "sync", url]
        shown = subprocess.run(command, capture_output=True, timeout=120)
        server.shutdown()
    assert b"Username for" in shown.stdout


def test_a_pattern_added_while_a_server_runs_is_heeded(pair, remote):
    one = pair[0]
    one.write("diary/today", "Zanzibar.")
    configure(one.settings.root, 'never_send = ["diary/"]')
    assert one.sync() == QUIET and "zanzibar" not in every_object(remote)
