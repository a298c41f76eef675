import os
import random
import re
import subprocess
import time

import pytest

from wiki_engine import ConflictError, NotFoundError
from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.sync import purge

from ..helpers import is_free, paths, run, tree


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


def test_while_git_is_locked_the_command_says_what_happened_and_each_text_is_kept(wiki, root, put):
    wiki.write("a", "one")
    (lock := root / ".nexus/history.git/index.lock").touch()
    put("a.md", "by hand")
    done = run(root, "write", "a", "two", "--mode", "replace")
    assert done.stdout.startswith("Saved") and str(lock) in done.stderr
    os.utime(lock, (0, time.time() - 3 * 86400))
    wiki.read("a")
    assert "notices" not in wiki.write("a", "three", mode="replace")
    added = [re.findall(r"^\+(\w.*)", version["diff"], re.M) for version in versions(wiki, "a", diff=True)]
    assert added == [["three"], ["two"], ["by hand"], ["one"]]


def test_an_attachment_that_is_overwritten_and_then_deleted_by_hand_has_the_edit_in_its_history(wiki, put):
    for data in (b"first", b"the second"):
        file = put("plan.png", data)
        wiki.list()
    file.unlink()
    wiki.rollback("plan.png")
    assert file.read_bytes() == b"the second"


def test_a_surrounding_repository_is_left_alone(wiki, root, monkeypatch):
    subprocess.run(["git", "init", "-q", root], check=True)
    before = tree(root / ".git")
    monkeypatch.setenv("GIT_INDEX_FILE", str(root / ".git/index"))
    wiki.write("a", "one")
    changed = {path for path, _ in tree(root / ".git").items() ^ before.items() if not path.startswith("nexus-wiki/")}
    assert changed == {"info/exclude"} and len(versions(wiki, "a")) == 1


def test_without_git_pages_are_still_saved(wiki, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        assert "git is not installed" in str(wiki.write("a", "one")["notices"])
    assert len(versions(wiki, "a")) == 1


@pytest.mark.parametrize("lock", ["refs/heads/main.lock", "HEAD.lock"])
def test_a_write_while_the_branch_is_locked_keeps_its_actor_and_reason(wiki, root, put, lock):
    wiki.index()
    (held := root / ".nexus/history.git" / lock).touch()
    with acting_as(Caller("scribe", True)):
        assert "pending" in str(wiki.write("a", "one", reason="Mine")["notices"])
    put("a.md", "two")
    wiki.index()
    held.unlink()
    assert [(v["actor"], v["reason"]) for v in versions(wiki, "a")] == [("person", "Edit by hand"), ("scribe", "Mine")]


def test_a_write_while_git_is_missing_keeps_its_actor_and_reason(wiki, monkeypatch, tmp_path):
    wiki.index()
    with monkeypatch.context() as patch, acting_as(Caller("scribe", True)):
        patch.setenv("PATH", str(tmp_path))
        wiki.write("a", "one", reason="Mine")
    assert [(v["actor"], v["reason"]) for v in versions(wiki, "a")] == [("scribe", "Mine")]


def test_control_characters_stay_whole_in_pages_and_are_spelled_out_in_reasons(wiki, root, folder):
    chance = random.Random(1)
    odd = [chr(code) for code in (*range(1, 32), 127, 0x85, 0x9B, 0x2028) if chr(code) not in "\t\r\n"]
    for number in range(8):
        text = "a" + "".join(chance.choices([*odd, "<b>", "%x00", ":100644 ", "Moved: {"], k=12)) + "z"
        wiki.write("a", text, mode="replace", reason=text)
        (version,) = versions(wiki, "a", limit=1, diff=True)
        assert re.sub(r"\\x(..)", lambda code: chr(int(code[1], 16)), version["reason"]) == text
        assert f"+{text}\n" in version["diff"] and wiki.history("a")["total"] == number + 1
    wiki.write("a", "plain", mode="replace")
    wiki.rollback("a")
    assert (folder / "a.md").read_bytes() == text.encode()
    messages = subprocess.check_output(["git", "--git-dir", root / ".nexus/history.git", "log", "--format=%an %B"])
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", messages.decode())


def test_an_older_history_with_a_control_character_in_a_reason_is_read(wiki, root):
    wiki.write("a", "one")
    git = ["git", "--git-dir", root / ".nexus/history.git", "-c", "user.name=user", "-c", "user.email=u@example.com"]
    made = subprocess.check_output([*git, "commit-tree", "main^{tree}", "-p", "main", "-m", "A \x01 fact"], text=True)
    subprocess.run([*git, "update-ref", "refs/heads/main", made.strip()], check=True)
    assert versions(wiki)[0]["reason"] == "A \x01 fact"
    wiki.purge("a", confirm=True)


def test_history_is_paged_counted_and_filtered(wiki, put):
    with acting_as(Caller("scribe", True)):
        for number in range(3):
            wiki.write(f"n{number}", f"# Note {number}\n")
    wiki.delete("n0")
    page = wiki.history(actor="agents", limit=1, offset=1)
    assert (page["total"], page["actors"]) == (3, ["person", "scribe", "user"])
    assert page["versions"][0]["changes"] == [{"path": "n1.md", "change": "added", "title": "Note 1"}]
    assert [wiki.history(actor=name)["total"] for name in ("people", "Scribe", "nobody")] == [2, 3, 0]
    assert [v["paths"] for v in versions(wiki, change="deleted")] == [["n0.md"]]
    assert wiki.history(since="2999-01-01")["total"] == 0 and versions(wiki)[-1]["is_first"]


def test_an_old_address_says_where_its_page_went(wiki, folder):
    wiki.write("a", "A page that links to [[a]] itself.")
    wiki.move("a", "b")
    (folder / "b.md").rename(folder / "c.md")
    reply = wiki.history("a", limit=1)
    assert reply["moved_to"] == "c.md"
    assert reply["versions"][0]["changes"] == [{"path": "b.md", "change": "moved", "title": "b", "moved_from": "a.md"}]
    wiki.delete("c")
    assert wiki.history("a")["deleted"] and "deleted" not in wiki.history("log")


def test_undo_shows_all_that_it_would_touch_and_can_keep_to_one_page(wiki, put, folder):
    for name in "ab":
        wiki.write(name, "old")
    for name in "abc":
        put(f"{name}.md", "new")
    version = versions(wiki, "a")[0]["id"]
    preview = wiki.undo(version, dry_run=True)
    assert [(each["path"], each["change"]) for each in preview["changes"]] == [
        ("a.md", "changed"),
        ("b.md", "changed"),
        ("c.md", "deleted"),
    ]
    done = wiki.undo(version, path="a")
    assert [(folder / f"{name}.md").read_text() for name in "abc"] == ["old", "new", "new"]
    wiki.undo(done["version"])
    assert (folder / "a.md").read_text() == "new"


def test_undoing_a_move_brings_back_every_file_of_the_folder(wiki, put, folder):
    put("trip/plan.md", "![](map.png)\n")
    put("trip/map.png", b"\x89map")
    put("trip/route.gpx", b"<gpx/>")
    put("trip/film.mp4", bytes(10_000_001))
    wiki.maintain()
    put("trip/map.png", b"\x89drawn again")
    before = tree(folder)
    wiki.move("trip", "done/trip")
    undone = wiki.undo(versions(wiki)[0]["id"])
    assert tree(folder) == before and [each["change"] for each in undone["changes"]].count("moved") == 4


def test_a_rename_that_only_changes_case_leaves_one_name_in_the_history(wiki, folder, monkeypatch):
    wiki.write("other", "Text.")
    (folder / "other.md").rename(folder / "Other.md")
    if "Other.md" not in os.listdir(folder):
        pytest.skip("this disk lists every name in lower case")
    lstat, lexists = os.lstat, os.path.lexists

    def any_case(path):
        return folder / "Other.md" if str(path).lower() == str(folder / "other.md").lower() else path

    monkeypatch.setattr(os, "lstat", lambda path, **options: lstat(any_case(path), **options))
    monkeypatch.setattr(os.path, "lexists", lambda path: lexists(any_case(path)))
    assert versions(wiki, "Other")[0]["changes"][0]["moved_from"] == "other.md"
    assert "other.md" not in wiki._store.history.tracked()


def test_hand_edits_are_told_from_commands_whatever_the_person_is_called(wiki, home, put):
    (home / ".gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.com\n")
    wiki.write("by-command", "One.")
    put("by-hand.md", "Two.")
    assert [version["actor"] for version in versions(wiki)] == ["Ada"] * 3
    assert wiki._store.history.edited_by_hand() == {"by-hand.md"}


def test_an_attachment_changed_in_place_has_a_version_and_rolls_back(wiki, put):
    file = put("a.png", b"one")
    wiki.status()
    put("a.png", b"two")
    assert wiki.history("a.png")["total"] == 2
    put("a.png", b"three")
    wiki.rollback("a.png")
    assert file.read_bytes() == b"two"


def test_others_can_write_while_a_purge_remakes_the_history(wiki, root, monkeypatch):
    path = wiki.remember("I prefer zanzibar pills")["path"]
    rewritten, found = purge.rewrite, []

    def rewrite_while_others_write(history, branch, done, *rest, **options):
        result = rewritten(history, branch, done, *rest, **options)
        if not done:
            found.append(is_free(wiki))
        return result

    monkeypatch.setattr(purge, "rewrite", rewrite_while_others_write)
    wiki.purge(path, confirm=True)
    assert found == [True] and wiki.history("log")["versions"][0]["reason"] == "Log: Meanwhile."
    git = ["git", "--git-dir", root / ".nexus/history.git"]
    assert b"zanzibar" not in subprocess.check_output([*git, "cat-file", "--batch-all-objects", "--batch"]).lower()
    subprocess.run([*git, "fsck", "--strict"], check=True)


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_move_is_undone_for_one_page_with_the_links_that_followed_it(wiki, put, folder, by_hand):
    for name, text in {"old": "Boats leave hourly.\n", "guide": "See [[old]].\n", "other": "One.\n"}.items():
        wiki.write(name, text)
    if by_hand:
        (folder / "old.md").rename(folder / "new.md")
        put("guide.md", "See [[new]].\n")
        put("other.md", "Two.\n")
    else:
        wiki.move("old", "new")
    wiki.undo(versions(wiki, "new")[0]["id"], path="new")
    assert (folder / "old.md").exists() and (folder / "guide.md").read_text() == "See [[old]].\n"
    assert (folder / "other.md").read_text() == ("Two.\n" if by_hand else "One.\n")


def test_an_old_name_brings_back_the_last_text(wiki, folder):
    wiki.write("old", "Boats leave hourly.\n")
    wiki.move("old", "new")
    wiki.write("new", "Boats leave daily.\n", mode="replace")
    wiki.delete("new")
    assert wiki.history("old").items() >= {"moved_to": "new.md", "deleted": True}.items()
    wiki.rollback("old")
    assert (folder / "old.md").read_text() == "Boats leave daily.\n"
