"""Moves, conflicts and attachments."""

import json
import re

import pytest

from wiki_engine import Wiki

from .machines import QUIET, edit, files, git, on_remote, pages, reopened, save, sync


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("by_hand", [True, False])
def test_an_edit_follows_a_move(pair, first, by_hand):
    one, two = pair
    (pages(one) / "plan.md").rename(pages(one) / "route.md") if by_hand else one.move("plan", "route")
    one.write("route", "A long addition that leaves little of the page as it was. " * 5, mode="append")
    edit(two, "first", "1st")
    replies = sync(pair[first], pair[1 - first], pair[first])
    assert not any(reply["conflicts"] for reply in replies)
    assert files(one) == files(two) and "plan.md" not in files(one)
    assert b"1st" in files(one)["route.md"] and b"long addition" in files(one)["route.md"]
    assert any("+1st" in version["diff"] for version in one.history("route", diff=True)["versions"])


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("ending", ["forget", "delete"])
def test_the_end_of_a_rule_follows_its_move(pair, first, ending):
    one, two = pair
    rule = one.remember("Always use tabs.", type="rule")["path"]
    sync(one, two)
    one.move(rule, "rules/tabs")
    getattr(two, ending)(rule)
    sync(pair[first], pair[1 - first], pair[first])
    assert files(one) == files(two) and rule not in files(one)
    assert not one.rules()["rules"]


def test_a_new_page_under_a_vacated_name_is_another_page(pair):
    one, two = pair
    one.move("plan", "old-plan")
    one.write("plan", "A new plan.")
    edit(two, "first", "1st")
    sync(one, two, one)
    assert files(one) == files(two)
    assert files(one)["plan.md"] == b"A new plan." and b"1st" in files(one)["old-plan.md"]


def test_two_moves_of_one_page_leave_one_page(pair):
    one, two = pair
    one.move("plan", "a")
    two.move("plan", "b")
    edit(two, "first", "1st", "b.md")
    sync(one, two, one)
    assert files(one) == files(two) and "b.md" not in files(one) and b"1st" in files(one)["a.md"]


def test_only_the_contested_line_differs_between_the_two_versions(pair):
    one, two = pair
    edit(one, "first", "by sea")
    edit(one, "# Plan\n", "# Plan\nOne's addition.\n")
    edit(two, "first", "by air")
    edit(two, "second\n", "second\nTwo's addition.\n")
    (conflict,) = sync(one, two)[1]["conflicts"]
    kept, copy = (files(two)[path].decode().splitlines() for path in sorted(conflict.values(), key=len))
    assert {line for line in set(kept) ^ set(copy) if not line.startswith("conflict_")} == {"by sea", "by air"}
    assert {"One's addition.", "Two's addition."} <= set(kept)


def test_attachments_travel_up_to_a_size(pair, remote):
    one, two = pair
    for path in ("art/logo.png", "books.base", "key.pem"):
        save(one, path, b"\x89\0one")
    save(one, "film.mp4", bytes(1_000_001))
    with reopened(one, "attachment_megabytes = 1") as one:
        reply = one.sync()
        assert reply["pushed"] == two.sync()["pulled"] == ["art/logo.png", "books.base"]
        assert [each["path"] for each in reply["skipped"]] == ["film.mp4"]
        save(one, "art/logo.png", b"\x89\0by one")
        save(two, "art/logo.png", b"\x89\0by two")
        (conflict,) = sync(one, two, one)[1]["conflicts"]
    assert {files(one)[path] for path in conflict.values()} == {b"\x89\0by one", b"\x89\0by two"}


def test_edits_of_different_cards_of_a_canvas_merge(pair):
    one, two = pair
    save(one, "map.canvas", '{"nodes":[\n{"id":"a","text":"left"},\n{"id":"b","text":"right"}\n]}')
    sync(one, two)
    edit(one, "left", "port", "map.canvas")
    edit(two, "right", "starboard", "map.canvas")
    sync(one, two)
    assert [card["text"] for card in json.loads(files(two)["map.canvas"])["nodes"]] == ["port", "starboard"]


def test_an_odd_file_is_named_and_stops_nothing(pair, clone, remote):
    one = pair[0]
    odd = [" leading.md", "漢" * 80 + ".md", 'quo"te\\d\nname.md']
    for name in odd:
        (clone / name).write_text("Odd.")
    (clone / "huge.md").write_bytes(b"x" * 5_000_001)
    git(clone, "add", "--all")
    blob = git(clone, "hash-object", "-w", "--stdin", feed="Long.")
    git(clone, "update-index", "--add", "--cacheinfo", f"100644,{blob},{'n' * 300}.md")
    git(clone, "commit", "-m", "Add odd files")
    git(clone, "push")
    save(one, "mine.md", b"y" * 5_000_001)
    edit(one, "first", "1st")
    reply = one.sync()
    assert (reply["pulled"], reply["pushed"]) == (sorted(odd), ["plan.md"])
    assert [each["path"] for each in reply["skipped"]] == ["huge.md", "mine.md", "n" * 300 + ".md"]
    for name in odd:
        edit(one, "Odd", "Still odd", name)
    assert one.sync()["pushed"] == sorted(odd)
    assert "huge.md" in on_remote(remote) and "mine.md" not in on_remote(remote)


def test_the_pages_that_init_made_give_way_to_the_remotes(pair, remote, tmp_path):
    one = pair[0]
    save(one, "index.md", "# Our map\n\nStart at [[plan]].\n")
    edit(one, "# Profile", "# About Ada", "user/profile.md")
    one.sync(private=True)
    with Wiki.init(tmp_path / "three") as three:
        three.observe("The user prefers short answers.")
        assert three.sync(str(remote))["conflicts"] == []
        assert files(three)["index.md"] == files(one)["index.md"]
        assert re.match(rb"# About Ada.*short answers", files(three)["user/profile.md"], re.S)


@pytest.mark.parametrize("mover_first", [True, False])
def test_a_link_to_the_old_name_follows_a_move_made_meanwhile(pair, mover_first):
    one, two = pair
    one.move("plan", "work/roadmap")
    two.write("notes/new", "See [[plan#Plan|it]], [this](../plan.md) and [[nothing]].")
    save(two, "board.canvas", '{"nodes": [{"type": "file", "file": "plan.md"}]}')
    sync(*((one, two, one) if mover_first else (two, one, two)))
    assert files(one) == files(two) and sync(one, two) == [QUIET, QUIET]
    assert files(one)["notes/new.md"] == b"See [[roadmap#Plan|it]], [this](../work/roadmap.md) and [[nothing]]."
    assert b'"work/roadmap.md"' in files(one)["board.canvas"]


def test_teammates_whose_folders_have_other_names_have_one_overview(pair):
    for wiki, text in zip(pair, ("Ferry sells boat tickets.", "The harbour has two quays."), strict=True):
        path = wiki.remember(text)["path"]
        wiki.write(path, properties={"topic": "Overview"}, mode="append")
    assert not [reply for reply in sync(*pair, *pair) if reply["conflicts"]]
    for wiki in pair:
        (overview,) = wiki.settings.folder.rglob("overview*.md")
        assert "boat tickets" in overview.read_text() and "two quays" in overview.read_text()
