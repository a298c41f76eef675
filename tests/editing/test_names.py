"""Names that a disk takes for the same are one page. `make test-case-blind` runs these on such a disk too."""

import os

import pytest

from wiki_engine import ConflictError
from wiki_engine.base import saving
from wiki_engine.store.journal import Journal

from ..helpers import paths, tree


def files(folder, under):
    """By lower-case name, which is how the case-blind disk that Linux can mount lists them."""
    found = [(path.lower(), data) for path, data in tree(folder).items()]
    return sorted(entry for entry in found if entry[0].startswith(under))


def test_a_rename_that_only_changes_case_keeps_the_page(wiki, folder, put):
    put("notes/a.md", "The pump is loud.")
    wiki.move("notes/a", "notes/A")
    assert files(folder, "notes/") == [("notes/a.md", b"The pump is loud.")] and (folder / "notes/A.md").exists()
    assert [path.lower() for path in paths(wiki.recall("pump", relevant_only=True))] == ["notes/a.md"]


def test_a_folder_that_is_respelled_keeps_what_the_history_lacks(wiki, folder, put):
    put("trips/film.mp4", b"x" * 11_000_000)
    put("trips/2030/oslo.md", "See ![[trips/film.mp4]].")
    wiki.move("trips/", "Trips")
    assert [path for path, _ in files(folder, "trips/")] == ["trips/2030/oslo.md", "trips/film.mp4"]
    assert (folder / "Trips/film.mp4").stat().st_size == 11_000_000


def test_a_respelling_that_is_finished_twice_after_a_kill_keeps_the_page(wiki, folder, put, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    put("notes/a.md", "The pump is loud.")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Journal, "_rescue", killed)
        wiki.move("notes/a", "notes/A")
    assert wiki.read("notes/A")["content"] == "The pump is loud."


def test_no_operation_makes_a_second_spelling(wiki, folder, put):
    put("notes/caf\u00e9.md", "One.\n")
    put("notes/b.md", "Two.\n")
    put("facts/Lunch-Is-At-Noon.md", "Another matter.\n")
    assert wiki.write("Notes/CAFE\u0301", "More.", mode="append")["path"] == "notes/caf\u00e9.md"
    assert wiki.remember("Lunch is at noon")["path"] == "facts/lunch-is-at-noon-2.md"
    for twin in (lambda: wiki.write("NOTES/B", "x"), lambda: wiki.move("notes/b", "Notes/b")):
        with pytest.raises(ConflictError):
            twin()
    assert files(folder, "notes/") == [("notes/b.md", b"Two.\n"), ("notes/caf\u00e9.md", b"One.\nMore.\n")]


@pytest.mark.parametrize("refusals", [2, 1000])
def test_a_file_that_windows_holds_open_is_waited_for_or_left_unchanged(wiki, put, monkeypatch, refusals):
    file, left, replace = put("a.md", "One.\n"), [refusals], os.replace

    def as_on_windows(source, target):
        if target == file and left[0]:
            left[0] -= 1
            error = PermissionError(13, "Access is denied")
            error.winerror = 5
            raise error
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    if refusals == 2:
        wiki.write("a", "Two.", mode="append")
    else:
        monkeypatch.setattr(saving, "OPEN_FILE_SECONDS", 0)
        with pytest.raises(ConflictError, match="open in another program"):
            wiki.write("a", "Two.", mode="append")
        wiki.write("b", "Other pages are not held up.")
    left[0] = 0
    assert wiki.read("a")["content"] == ("One.\nTwo.\n" if refusals == 2 else "One.\n")
