"""Nothing is deleted, here or elsewhere, unless someone meant it."""

import shutil

import pytest

from wiki_engine import InvalidError, Wiki
from wiki_engine.base.caller import Caller, acting_as

from .machines import QUIET, edit, files, git, on_remote, pages, save, sync


def test_an_empty_folder_deletes_nothing_until_a_person_allows_it(mine, remote):
    one, two = mine
    before = files(two)
    shutil.rmtree(pages(one))
    pages(one).mkdir()
    for _ in range(2):
        assert sync(one, two)[0]["held_deletions"] == sorted(before)
    assert files(two) == before and on_remote(remote) == before.keys()
    with acting_as(Caller("agent", True)), pytest.raises(InvalidError, match="Only a person"):
        one.sync(allow_deletions=True)
    assert one.sync(allow_deletions=True)["pushed"] == two.sync()["pulled"] == sorted(before)
    assert files(two) == {}


def test_a_drive_that_comes_back_takes_nothing_with_it(pair, tmp_path):
    one, two = pair
    drive = pages(one).rename(tmp_path / "drive")
    pages(one).mkdir()
    edit(two, "first", "edited meanwhile")
    two.write("new", "Written meanwhile.")
    sync(two, one)
    shutil.rmtree(pages(one))
    drive.rename(pages(one))
    reply = one.sync()
    assert (reply["pulled"], reply["pushed"], reply["held_deletions"]) == (["plan.md"], [], ["new.md"])
    one.rollback("new")
    assert sync(one, two) == [QUIET, QUIET] and files(one) == files(two)


@pytest.mark.parametrize("by_hand", [True, False])
def test_deletions_one_at_a_time_are_sent(pair, by_hand):
    one, two = pair
    for name in ("plan.md", "log.md"):
        (pages(one) / name).unlink() if by_hand else one.delete(name)
        one.list()
    assert sync(one, two)[1]["pulled"] == ["log.md", "plan.md"] and files(one) == files(two)


def test_checking_out_an_older_branch_takes_nothing_from_a_teammate(pair):
    one, two = pair
    project = one.settings.root
    git(project, "init")
    Wiki.init(project, tracked=True).close()
    git(project, "add", "--all")
    git(project, "commit", "-m", "Begin")
    git(project, "branch", "older")
    fact = two.remember("Invoices are numbered without gaps.")["path"]
    edit(two, "first", "newer")
    sync(two, one)
    git(project, "add", "--all")
    git(project, "commit", "-m", "Take in the news")
    git(project, "checkout", "older")
    before = files(two)
    assert sync(one, two)[0]["held_deletions"] == [fact]
    assert files(two) == before and "newer" in one.read("plan")["content"]


def test_changing_a_line_back_by_hand_is_an_edit(pair):
    one, two = pair
    for old, new in (("first", "1st"), ("1st", "first")):
        edit(one, old, new)
        sync(one, two)
        assert new in two.read("plan")["content"]


def test_a_sweep_on_the_remote_is_held_back_here(pair, clone):
    one = pair[0]
    git(clone, "rm", "plan.md", "log.md")
    git(clone, "commit", "-m", "Remove two")
    git(clone, "push")
    for _ in range(2):
        reply = one.sync()
        assert (reply["pulled"], reply["pushed"], reply["deleted_elsewhere"]) == ([], [], ["log.md", "plan.md"])
    assert one.sync(allow_deletions=True)["pulled"] == ["log.md", "plan.md"] and "plan.md" not in files(one)


def test_becoming_excluded_is_no_deletion_and_ends_without_loss(pair, remote):
    one, two = pair
    rules = save(one, ".gitignore", "plan.md\nlater.md\n")
    edit(one, "first", "private for now")
    edit(two, "second", "2nd")
    two.write("later", "Later.")
    assert sync(two, one, two)[1:] == [QUIET, QUIET]
    assert b"private" not in files(two)["plan.md"] and b"2nd" not in files(one)["plan.md"]
    rules.unlink()
    sync(one, two)
    assert files(one) == files(two) and "later.md" in files(one)
    assert one.read("plan")["content"].endswith("private for now\n\n2nd\n")


def test_a_move_into_a_folder_that_is_excluded_here_is_no_deletion(pair):
    one, two = pair
    save(one, ".gitignore", "drafts/\n")
    two.move("plan", "drafts/plan")
    sync(two, one, one)
    assert "plan.md" in files(one) and "drafts/plan.md" not in files(one)


def test_a_folder_that_becomes_a_link_is_no_deletion(pair, remote, tmp_path):
    one = pair[0]
    one.write("notes/only", "Only.")
    one.sync()
    (pages(one) / "notes").rename(tmp_path / "elsewhere")
    (pages(one) / "notes").symlink_to(tmp_path / "elsewhere")
    edit(one, "first", "1st")
    assert one.sync() == QUIET | {"pushed": ["plan.md"]} and "notes/only.md" in on_remote(remote)


def test_a_fresh_history_deletes_nothing(pair):
    one = pair[0]
    one.close()
    shutil.rmtree(one.settings.home / "history.git")
    (pages(one) / "plan.md").unlink()
    with Wiki(one.settings.root) as again:
        assert again.sync()["pulled"] == ["plan.md"]


@pytest.mark.parametrize("syncs_between", [True, False])
def test_what_is_written_into_an_empty_folder_replaces_nothing(mine, syncs_between):
    one, two = mine
    one.log("Before.")
    session = one.record_turn("talk", "Hello there.", "Hello.")["path"]
    one.sync()
    one.record_turn("talk", "This awaits its commit.", "It does.")
    shutil.rmtree(pages(one))
    pages(one).mkdir()
    if syncs_between:
        one.sync()
    one.log("After.")
    assert session in sync(one, two)[0]["held_deletions"]
    assert session in files(two) and all(line in files(two)["log.md"] for line in (b"Before.", b"After."))


@pytest.mark.parametrize(("name", "addition"), [("plan.md", "edited there"), ("renamed.md", "")])
def test_a_move_by_hand_into_an_ignored_folder_is_no_deletion(pair, name, addition):
    one, two = pair
    save(one, ".gitignore", "private/\n")
    save(one, f"private/{name}", (pages(one) / "plan.md").read_text() + addition)
    (pages(one) / "plan.md").unlink()
    assert [reply["held_deletions"] for reply in sync(one, one)] == [["plan.md"], ["plan.md"]]
    assert two.sync() == QUIET
    assert one.sync(allow_deletions=True)["pushed"] == ["plan.md"]
