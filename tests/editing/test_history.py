import subprocess

import pytest

from wiki_engine import ConflictError, NotFoundError

from ..helpers import paths


def versions(wiki, path=None, **fields):
    return wiki.history(path, **fields)["versions"]


def test_each_write_and_hand_edit_is_one_version_with_its_diff(wiki, put):
    wiki.write("a", "one\n", reason="Begin")
    put("a.md", "two\n")
    wiki.write("a", "three", mode="append")
    found = versions(wiki, "a", diff=True)
    assert [(v["actor"], v["reason"]) for v in found] == [
        ("user", "Edit a.md"),
        ("person", "Edit by hand"),
        ("user", "Begin"),
    ]
    assert "-one\n+two\n" in found[1]["diff"] and "+one\n" in found[2]["diff"]


def test_an_edit_that_changes_nothing_makes_no_version(wiki):
    for _ in range(2):
        wiki.write("a", "one", mode="replace")
    assert len(versions(wiki, "a")) == 1


def test_rollback_restores_the_bytes_as_a_new_version(wiki, put):
    file = put("部署 [1].md", data := b"\xef\xbb\xbfone\r\n")
    for text in ("two", "three"):
        wiki.write("部署 [1]", text, mode="replace")
    wiki.rollback("部署 [1]", versions(wiki, "部署 [1]")[-1]["id"])
    assert file.read_bytes() == data and len(versions(wiki, "部署 [1]")) == 4
    wiki.rollback("部署 [1]")
    assert file.read_text("utf-8-sig") == "three"


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_deleted_page_comes_back(wiki, folder, by_hand):
    wiki.write("deep/er/a", "zeppelin")
    (folder / "deep/er/a.md").unlink() if by_hand else wiki.delete("deep/er/a")
    assert len(versions(wiki, "deep/er/a")) == 2
    wiki.rollback("deep/er/a")
    assert paths(wiki.recall("zeppelin"))[0] == "deep/er/a.md"


def test_history_follows_a_rename(wiki, folder):
    wiki.write("a", "one")
    wiki.write("a", "two", mode="replace")
    (folder / "a.md").rename(folder / "b.md")
    wiki.rollback("b", versions(wiki, "b")[-1]["id"])
    assert wiki.read("b")["content"] == "one"


@pytest.mark.parametrize("version", ["deadbeef", "--all", "HEAD~1", None])
def test_a_version_that_is_not_there_is_refused(wiki, version):
    wiki.write("a", "one")
    with pytest.raises(NotFoundError):
        wiki.rollback("a", version)
    assert wiki.read("a")["content"] == "one"


def test_undo_keeps_later_edits_or_refuses(wiki, folder):
    wiki.write("a", "1\n2\n3\n4\n5\n")
    wiki.write("a", "one", mode="patch", find="1")
    wiki.write("a", "6", mode="append")
    _, patched, created = versions(wiki, "a")
    wiki.undo(patched["id"])
    with pytest.raises(ConflictError):
        wiki.undo(created["id"])
    assert wiki.read("a")["content"] == "1\n2\n3\n4\n5\n6\n"
    wiki.write("b", "new")
    assert wiki.undo(versions(wiki)[0]["id"])["pages"] == ["b.md"] and not (folder / "b.md").exists()


def test_a_held_git_lock_delays_only_the_commit(wiki, root, folder):
    wiki.index()
    (lock := root / ".nexus/history.git/index.lock").touch()
    assert "pending" in str(wiki.write("a", "one", reason="Mine")["notices"])
    assert (folder / "a.md").read_text() == "one" and lock.exists()
    lock.unlink()
    assert [version["reason"] for version in versions(wiki, "a")] == ["Mine"]


def test_a_surrounding_repository_is_left_alone(wiki, root, monkeypatch):
    subprocess.run(["git", "init", "-q", root], check=True)
    before = sorted((root / ".git").rglob("*"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(root / ".git/index"))
    wiki.write("a", "one")
    assert sorted((root / ".git").rglob("*")) == before and len(versions(wiki, "a")) == 1


def test_without_git_pages_are_still_saved(wiki, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        assert "git is not installed" in str(wiki.write("a", "one")["notices"])
    assert len(versions(wiki, "a")) == 1
