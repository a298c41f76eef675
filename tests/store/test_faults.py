import errno
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock

import pytest

from wiki_engine import Wiki
from wiki_engine.base.errors import WikiError
from wiki_engine.git.history import History
from wiki_engine.git.run import KilledError
from wiki_engine.store.journal import Journal

from ..helpers import COMMAND, REPOSITORY, run, tree

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals and limits")
NOTE = "Ferries leave at noon."

# Answers requests once the fault is in force; what it imports and opens before that stands for a running server.
FAULTY = """
import json, os, resource, sys
from wiki_engine import Wiki

os.chdir(sys.argv[1])
wiki = Wiki(".")
wiki.write("warm", "Up.")
{fault}
print(json.dumps([wiki.process(request) for request in json.loads(sys.argv[2])]))
"""


@pytest.fixture
def kept(wiki, folder):
    """The pages of a small, closed wiki."""
    wiki.write("note", NOTE)
    wiki.write("other", "See [[note]].\n" + "More words.\n" * 500)
    wiki.read("note")
    wiki.close()
    return tree(folder)


def under(fault, root, *requests):
    command = [sys.executable, "-c", FAULTY.format(fault=fault), root, json.dumps(requests)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


@posix
def test_killed_writers_lose_nothing():
    script = REPOSITORY / "tools" / "kill_writers.py"
    done = subprocess.run([sys.executable, script, "--kills", "5"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_eight_processes_and_an_editor_keep_every_line(wiki, root, folder):
    names, written, writers = ("one", "two"), [], []
    for name in names:
        wiki.write(name, f"# {name}\n")
    for number in range(8):
        writer = subprocess.Popen([COMMAND, "--root", root, "call"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        for turn in range(6):
            written.append(line := f"writer {number} line {turn}.")
            request = {"action": "write", "path": names[turn % 2], "mode": "append", "content": line}
            writer.stdin.write(json.dumps(request).encode() + b"\n")
        writer.stdin.close()
        writers.append(writer)
    while any(writer.poll() is None for writer in writers):
        written.append(line := f"person line {len(written)}.")
        with (folder / f"{names[len(written) % 2]}.md").open("a") as page:
            page.write(f"{line}\n")
        time.sleep(0.02)
    for writer in writers:
        with writer:
            assert [json.loads(reply)["status"] for reply in writer.stdout] == ["ok"] * 6
    lines = set(b"\n".join(tree(folder).values()).decode().splitlines())
    assert [line for line in written if line not in lines] == []


@posix
def test_a_save_into_the_replaced_file_is_kept_beside_the_page(wiki, folder, monkeypatch):
    wiki.write("note", NOTE)
    commit = History.commit
    with (folder / "note.md").open("ab", buffering=0) as editor:

        def save_then_commit(*arguments):
            if arguments[1].actor != "person":
                editor.write(b"Saved late.\n")
            return commit(*arguments)

        monkeypatch.setattr(History, "commit", save_then_commit)
        wiki.write("note", "Added.", mode="append")
    assert "Added." in wiki.read("note")["content"]
    assert "(conflict" in wiki.search("Saved late.")["matches"][0]["path"]


@posix
def test_a_full_disk_refuses_a_change_whole(kept, root, folder):
    full = "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    replace = {"action": "write", "path": "note", "mode": "append", "content": "long " * 1000}
    for reply in under(full, root, replace, {"action": "move", "path": "note", "to": "moved"}):
        assert reply["code"] == "unavailable" and "free space" in reply["error"]
    assert tree(folder) == kept | {"warm.md": b"Up."}
    with Wiki(root) as wiki:
        assert "notices" not in wiki.move("note", "moved")


@posix
def test_a_write_that_fits_a_full_disk_is_indexed_and_committed_later(kept, root):
    full = "resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))"
    (reply,) = under(full, root, {"action": "write", "path": "small", "content": "Tiny."})
    with Wiki(root) as wiki:
        if reply["status"] == "ok":
            assert wiki.search("Tiny.")["matches"] and wiki.history("small")["versions"]
        else:
            assert "free space" in reply["error"] and not wiki.search("Tiny.")["matches"]


def test_a_read_only_folder_refuses_a_change_whole(kept, root, folder, monkeypatch):
    access = os.access  # permissions do not bind root, which tests may run as
    monkeypatch.setattr(os, "access", lambda path, *how: path != folder / "user" and access(path, *how))
    with Wiki(root) as wiki:
        reply = wiki.process({"action": "move", "path": "note", "to": "user/note"})
        assert "read-only" in reply["error"] and "permissions" in reply["error"]
        assert wiki.read("note")
    assert tree(folder) == kept


@pytest.mark.parametrize("name", ["index.db", "state.db"])
@pytest.mark.parametrize("start", [0, 100, 4096])
def test_a_damaged_database_is_replaced(kept, root, folder, name, start):
    file = root / ".nexus" / name
    file.write_bytes(file.read_bytes()[:start] + b"\xaa" * (file.stat().st_size - start))
    with Wiki(root) as wiki:
        reply = wiki.read("note")
        assert NOTE in reply["content"] and "damaged" in reply["notices"][0]
        assert wiki.recall("ferries")["hits"][0]["path"] == "note.md"
    assert tree(folder) == kept


@pytest.mark.parametrize("part", ["index", "HEAD", "refs/heads/main", "objects", "objects/*/*"])
def test_a_damaged_history_costs_no_page(kept, root, folder, part):
    history = root / ".nexus" / "history.git"
    for file in history.glob(part):
        shutil.rmtree(file) if file.is_dir() else (file.unlink(), file.write_bytes(b"junk"))
    with Wiki(root) as wiki:
        reply = wiki.write("new", "Still works.")
        assert tree(folder) == kept | {"new.md": b"Still works."}
        assert wiki.recall("ferries")["hits"]
        if part in ("index", "HEAD"):
            assert "notices" not in reply and len(wiki.history()["versions"]) == 4
        else:
            assert f"move {history} aside" in reply["notices"][0]
            history.rename(history.with_name("aside"))
        assert wiki.history("note")["versions"] and wiki.history("new")["versions"]


def test_without_git_pages_are_saved_and_committed_once_it_is_back(kept, root, monkeypatch):
    with monkeypatch.context() as patch, Wiki(root) as wiki:
        patch.setenv("PATH", "")
        assert "git is not installed" in wiki.write("new", "No git.")["notices"][0]
        assert wiki.recall("ferries")["hits"]
        assert "git is not installed" in wiki.process({"action": "history"})["error"]
    with Wiki(root) as wiki:
        assert wiki.history("new")["versions"]


def test_a_download_cut_short_leaves_keyword_recall_and_no_half_model(kept, root, folder, tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            for name, value in {"Content-Length": "9000", "ETag": '"abc"', "X-Repo-Commit": "a" * 40}.items():
                self.send_header(name, value)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"{" * 100)

    cache = tmp_path / "cache"
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_XET": "1",
            "NEXUS_WIKI_CACHE": str(cache),
            "no_proxy": "127.0.0.1",
        }
        done = run(root, "recall", "ferries", "--json", env=env)
        hub.shutdown()
    reply = json.loads(done.stdout)
    assert reply["hits"][0]["path"] == "note.md" and "model" in reply["notices"][0]
    assert "Traceback" not in done.stderr and not list(cache.glob("*"))
    assert tree(folder) == kept


def test_a_wiki_of_a_newer_format_is_left_alone(kept, root):
    (root / ".nexus" / "config.toml").write_text("format = 99\n")
    before = tree(root / ".nexus")
    for command in (["log", "Hello."], ["init"]):
        done = run(root, *command)
        assert done.returncode and "Upgrade" in done.stderr and "Traceback" not in done.stderr
    assert tree(root / ".nexus") == before


def test_a_folder_on_another_file_system_is_written_like_any_other(wiki, folder, monkeypatch):
    def only_within(link):
        def linked(source, target, **options):
            if ("mounted" in str(source)) != ("mounted" in str(target)):
                raise OSError(errno.EXDEV, "Invalid cross-device link")
            return link(source, target, **options)

        return linked

    for name in ("replace", "link"):
        monkeypatch.setattr(os, name, only_within(getattr(os, name)))
    for line in ("One.", "Two."):
        assert "notices" not in wiki.write("mounted/note", line, mode="append")
    assert os.listdir(folder / "mounted") == ["note.md"] and wiki.history("mounted/note")["total"] == 2


@posix
def test_a_change_whose_folder_became_a_link_midway_jams_nothing(wiki, root, folder, tmp_path, monkeypatch):
    wiki.write("notes/a", "One.")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Journal, "_finish", Mock(side_effect=KeyboardInterrupt))
        wiki.write("notes/a", "Two.", mode="append")
    (folder / "notes").rename(tmp_path / "elsewhere")
    (folder / "notes").symlink_to(tmp_path / "elsewhere")
    assert "unsaved" in wiki.write("b", "Goes on.")["notices"][0]
    assert ["Two." in file.read_text() for file in (root / ".nexus" / "unsaved").iterdir()] == [True]
    (folder / "b.md").write_text("By hand.")
    assert wiki.history(limit=1)["versions"][0]["paths"] == ["b.md"]


def test_a_project_that_is_renamed_while_open_is_not_made_again(wiki, root):
    wiki.record_turn("talk", "Hello there.", "Hello.")
    root.rename(root.with_name("renamed"))
    for request in ({"action": "log", "text": "Hi."}, {"action": "history"}, {"action": "maintain"}):
        assert wiki.process(request)["status"] == "error"
    wiki.close()
    assert not root.exists()


@pytest.mark.parametrize("command", ["fast-import", "update-ref", "read-tree", "repack", "prune"])
def test_a_purge_that_was_killed_is_finished_by_the_next(wiki, root, monkeypatch, command):
    path = wiki.remember("I prefer zanzibar pills")["path"]
    history, git = root / ".nexus" / "history.git", History.git

    def dying(self, *arguments, **options):
        if arguments[0] == command and (history / "purging").exists():
            if command not in ("fast-import", "repack"):  # these take none of git's locks
                (history / "index.lock").touch()
            raise KilledError("killed")
        return git(self, *arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(WikiError):
        patch.setattr(History, "git", dying)
        wiki.purge(path, confirm=True)
    assert wiki.purge(path, confirm=True)["path"] == path
    objects = subprocess.check_output(["git", "--git-dir", history, "cat-file", "--batch-all-objects", "--batch"])
    stored = [objects, *(file.read_bytes() for file in root.rglob("*") if file.is_file())]
    assert not any(b"zanzibar" in data.lower() for data in stored)
    assert "notices" not in wiki.write("next", "Goes on.")
