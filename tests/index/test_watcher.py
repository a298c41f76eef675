import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from ..helpers import COMMAND, paths
from ..stubs import eventually, query


@pytest.fixture
def watched(wiki):
    wiki.index()
    wiki.watch()
    return wiki


def found(wiki, word):
    return paths(wiki.recall(word, method="keyword"))


def test_a_save_is_indexed_and_committed_unasked(watched, put, root):
    put("a.md", "zeppelin")
    eventually(lambda: query(root, "select 1 from passages join vectors using (id) where text = 'zeppelin'"))
    assert watched.history("a")["versions"][0]["actor"] == "person" and watched.status()["watching"]


def test_an_atomic_save_replaces_the_text(watched, put):
    file = put("kiln.md", "alpha")
    assert found(watched, "alpha") == ["kiln.md"]
    draft = put(".kiln.tmp", "omega")
    assert found(watched, "omega") == []
    os.replace(draft, file)
    assert found(watched, "omega") == ["kiln.md"] and found(watched, "alpha") == []


def test_a_renamed_folder_is_still_watched(watched, put, folder):
    put("drafts/a.md", "alpha")
    assert found(watched, "alpha") == ["drafts/a.md"]
    (folder / "drafts").rename(folder / "final")
    for word in ("omega", "sigma"):
        put("final/a.md", f"alpha {word}")
        assert found(watched, word) == found(watched, "alpha") == ["final/a.md"]


def test_a_folder_moved_in_is_watched_and_moved_out_is_dropped(watched, put, folder, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in").rename(folder / "in")
    for word in ("alpha", "omega"):
        put("in/deep/a.md", word)
        assert found(watched, word) == ["in/deep/a.md"]
    (folder / "in").rename(tmp_path / "out")
    assert found(watched, "omega") == []


def test_a_page_moved_to_the_trash_is_gone_at_once(watched, put, tmp_path):
    file = put("a.md", "alpha")
    assert found(watched, "alpha") == ["a.md"]
    file.rename(tmp_path / "a.md")
    assert found(watched, "alpha") == []


def test_a_pages_folder_made_anew_is_noticed(watched, put, folder):
    shutil.rmtree(folder, ignore_errors=True)  # the watcher's marker file comes and goes
    for word in ("alpha", "omega"):
        put("a.md", word)
        assert found(watched, word) == ["a.md"]


@pytest.mark.skipif(os.name == "nt", reason="needs SIGSTOP")
def test_a_burst_while_paused_is_caught_up(root, put):
    with subprocess.Popen([COMMAND, "--root", root, "watch"], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any("Watching" in line for line in process.stdout)
            process.send_signal(signal.SIGSTOP)
            for number in range(2000):
                put(f"facts/{number}.md", f"page {number}")
            process.send_signal(signal.SIGCONT)
            eventually(lambda: query(root, "select count(*) from pages where path like 'facts/%'") == [(2000,)])
        finally:
            process.kill()


def test_reading_pages_wakes_nothing(wiki, folder, monkeypatch):
    wiki.index()
    passes, catch_up = [], wiki._store.catch_up
    monkeypatch.setattr(wiki._store, "catch_up", lambda: passes.append(catch_up()))
    wiki.watch()
    eventually(lambda: passes)
    assert all(file.read_bytes() for file in folder.rglob("*.md"))
    time.sleep(1.2)
    assert len(passes) == 1


def test_answers_stay_current_when_the_watcher_dies(watched, put):
    assert found(watched, "alpha") == []
    watched._store.watcher._observer.unschedule_all()
    put("a.md", "alpha")
    assert found(watched, "alpha") == ["a.md"]


def test_without_a_watcher_status_compares_with_the_disk(wiki, put):
    before = wiki.status()["pages"]
    put("a.md", "alpha")
    status = wiki.status()
    assert (status["pages"], status["caught_up"], status["watching"]) == (before + 1, 1, False)


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
def test_when_watches_run_out_answers_scan_the_disk(watched, put, monkeypatch):
    from watchdog.observers.inotify_c import InotifyFD

    def add_callback(self, path, *rest, add=InotifyFD.add_callback):
        if path.endswith(b"late"):
            raise OSError(errno.ENOSPC, "inotify watch limit reached")
        return add(self, path, *rest)

    monkeypatch.setattr(InotifyFD, "add_callback", add_callback)
    for word in ("alpha", "omega"):
        put("late/a.md", word)
        assert found(watched, word) == ["late/a.md"]
    assert not watched.status()["watching"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
def test_when_the_queue_overflows_the_disk_is_scanned(watched, put, monkeypatch):
    from watchdog.observers.inotify import InotifyWatchGroup

    def lose_pages(self, event, deliver=InotifyWatchGroup.on_event):
        self.on_events_lost() if event.name == b"a.md" else deliver(self, event)

    assert found(watched, "alpha") == []
    monkeypatch.setattr(InotifyWatchGroup, "on_event", lose_pages)
    put("a.md", "alpha")
    assert found(watched, "alpha") == ["a.md"]


@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_what_another_system_leaves_unsaid_leads_to_a_scan(folder, monkeypatch, platform):
    from watchdog.events import FileDeletedEvent

    from wiki_engine.index import watcher

    watching = watcher.Watcher(folder, folder.parent, lambda: None)
    watching.take_hints()
    monkeypatch.setattr(watcher, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(watcher, "UNCHECKED_SECONDS", 0)
    watching.on_any_event(FileDeletedEvent(str(folder / "trips")))
    assert watching.take_hints() is None
    watching.stop()
