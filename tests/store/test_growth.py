"""What keeps a wiki small and quick as its history grows."""

import subprocess
import time

from wiki_engine.git import packing
from wiki_engine.upkeep import maintenance

from ..helpers import is_free


def loose_objects(root):
    return len(list((root / ".nexus/history.git/objects").glob("??/*")))


def test_the_history_is_packed_as_it_goes_and_no_writer_waits_for_that(wiki, root, monkeypatch):
    found, note = [], packing.note_changed_paths
    monkeypatch.setattr(packing, "COMMITS_A_PACK", 5)
    monkeypatch.setattr(packing, "note_changed_paths", lambda history: (found.append(is_free(wiki)), note(history)))
    for number in range(10):
        wiki.write("a", f"Line {number}.", mode="append")
    assert found == [True, True] and loose_objects(root) < 15
    assert wiki.history("a")["total"] == 10


def test_a_backlog_is_packed_by_a_process_of_its_own(wiki, root, monkeypatch):
    wiki.write("a", "One.")
    monkeypatch.setattr(packing, "MOST_LOOSE", -1)
    wiki.maintain()
    deadline = time.monotonic() + 60
    while loose_objects(root) and time.monotonic() < deadline:
        time.sleep(0.05)
    with packing.packing_lock(wiki._store.history):
        assert not loose_objects(root)
        subprocess.run(["git", "--git-dir", root / ".nexus/history.git", "fsck", "--strict"], check=True)


def old_sessions(wiki, clock, count):
    names = [wiki.record_turn(f"talk{number}", "Hello there.", "Hello.")["path"] for number in range(count)]
    clock.advance(days=400)
    return names


def test_maintenance_looks_for_chores_unlocked_and_leaves_a_page_that_changed_meanwhile(wiki, clock, monkeypatch):
    changed, untouched = old_sessions(wiki, clock, 2)
    find = maintenance.chores

    def find_while_others_write(survey):
        found = find(survey)
        assert is_free(wiki)
        wiki.write(changed, "Still going on.", mode="append")
        return found

    monkeypatch.setattr(maintenance, "chores", find_while_others_write)
    assert [each["path"] for each in wiki.maintain()["actions"] if each["action"] == "archive"] == [untouched]


def test_one_run_of_maintenance_is_bounded_and_the_next_goes_on(wiki, clock, monkeypatch):
    old_sessions(wiki, clock, 3)
    monkeypatch.setattr(maintenance, "MOST_CHORES", 2)
    assert [wiki.maintain().get("remaining") for _ in range(2)] == [1, None]
