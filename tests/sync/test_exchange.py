import time

import pytest

from wiki_engine import Wiki
from wiki_engine.api import background
from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.base.errors import InvalidError, WikiError

from ..helpers import configure, paths, run, tree
from .machines import edit, git, on_remote, pages, sync


def test_a_new_machine_joins_with_init_and_sync(pair, remote, tmp_path):
    pair[0].observe("The user prefers short answers.")
    pair[0].log("Started.")
    pair[0].sync(private=True)
    root = tmp_path / "three"
    assert run(root, "init").returncode == 0
    done = run(root, "sync", remote, "--private")
    assert done.returncode == 0, done.stderr
    assert tree(root / ".nexus" / "wiki") == tree(pages(pair[0]))


def test_different_lines_and_keys_merge_and_then_all_is_quiet(pair, remote):
    one, two = pair
    for wiki, changes in ((one, {"first": "1st", "[a]": "[a, b]"}), (two, {"second": "2nd", "[a]": "[a, c]"})):
        for old, new in changes.items():
            edit(wiki, old, new)
    edit(two, "ada", "bo")
    assert sync(one, two, one)[1] == {"pulled": ["plan.md"], "pushed": ["plan.md"], "conflicts": []}
    read = one.read("plan")
    assert read["frontmatter"] == {"owner": "bo", "tags": ["a", "c", "b"]}
    assert read["content"].endswith("1st\n\n2nd\n")
    head = git(remote, "rev-parse", "main")
    assert sync(two, one) == [{"pulled": [], "pushed": [], "conflicts": []}] * 2
    assert git(remote, "rev-parse", "main") == head


def test_logs_and_transcripts_take_both_sides_and_lists_are_made_again(mine):
    pair = mine
    for wiki, word, taste in zip(pair, ("alpha", "beta"), ("tabs in code", "tea at breakfast"), strict=True):
        wiki.log(f"Logged {word}.")
        session = wiki.record_turn("shared", f"Say {word}.", f"Said {word}.")["path"]
        wiki.observe(f"The user prefers {taste}.")
    sync(*pair, pair[0])
    files = tree(pages(pair[0]))
    assert files == tree(pages(pair[1]))
    assert not [path for path in files if "(conflict" in path]
    transcripts = b"".join(data for path, data in files.items() if path.startswith(session.split("/")[0]))
    assert all(word in text for word in (b"alpha", b"beta") for text in (files["log.md"], transcripts))
    assert all(word in files["user/profile.md"] for word in (b"tabs", b"tea"))


def test_a_true_conflict_keeps_both_texts_until_it_is_settled(pair):
    one, two = pair
    edit(one, "first", "by sea")
    edit(two, "first", "by air")
    (conflict,) = sync(one, two, one)[1]["conflicts"]
    texts = "".join(one.read(path)["content"] for path in conflict.values())
    assert "by sea" in texts and "by air" in texts and "<<<<" not in texts
    assert "contradiction" in [finding["check"] for finding in one.lint()["findings"]]
    (shown,) = one.review()["conflicts"]
    one.settle(shown["winner"], shown["runner_up"])
    sync(one, two)
    assert not two.review()["conflicts"]


def test_superseding_one_fact_on_two_machines_is_a_conflict(pair):
    one, two = pair
    old = one.remember("Billing runs on MongoDB.")["path"]
    sync(one, two)
    new = {one.update(old, "Billing runs on PostgreSQL.")["path"]}
    new.add(two.update(old, "Billing moved to a spreadsheet.", valid_from="2020-01-01")["path"])
    assert [set(found.values()) for found in sync(one, two, one)[1]["conflicts"]] == [new]
    for wiki in pair:
        assert [{found["winner"], found["runner_up"]} for found in wiki.review()["conflicts"]] == [new]
        assert wiki.read(old)["content"].count("valid_until") == 1
        assert old not in paths(wiki.recall("What does billing run on?"))


def test_a_merge_is_in_a_pages_history_and_can_be_undone(pair):
    one, two = pair
    edit(one, "first", "1st")
    edit(two, "second", "2nd")
    one.log("Only here.")
    sync(one, two)
    assert not [version for version in two.history("log")["versions"] if version["reason"].startswith("Sync")]
    assert len(two.history("log", limit=1)["versions"]) == 1
    merge = two.history("plan", diff=True)["versions"][0]
    assert merge["reason"].startswith("Sync") and "+1st" in merge["diff"]
    assert two.undo(merge["id"])["pages"] == ["log.md", "plan.md"]
    assert two.read("plan")["content"].endswith("first\n\n2nd\n")


def test_an_edit_outlives_a_deletion(pair):
    one, two = pair
    one.delete("plan")
    edit(two, "first", "still needed")
    sync(one, two, one)
    assert "still needed" in one.read("plan")["content"]


def test_a_refused_or_unreachable_remote_leaves_a_working_wiki(pair, remote):
    one, two = pair
    one.write("theirs", "Theirs.")
    one.sync()
    two.write("ours", "Ours.")
    hook = remote / "hooks" / "pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho closed today >&2\nexit 1\n")
    hook.chmod(0o755)
    with pytest.raises(WikiError, match=r"refused ours.*closed today"):
        two.sync()
    assert two.read("theirs")
    with pytest.raises(WikiError, match="could not be reached"):
        two.sync(str(remote.with_name("nowhere")))
    hook.unlink()
    assert two.sync()["pushed"] == ["ours.md"]


def test_only_a_person_chooses_the_remote(wiki, remote):
    with pytest.raises(InvalidError, match="no remote yet"):
        wiki.sync()
    with acting_as(Caller("agent", True)), pytest.raises(InvalidError, match="Only a person"):
        wiki.sync(str(remote))
    for odd in ("--upload-pack=true", "ext::true"):
        with pytest.raises(InvalidError, match="not a git URL"):
            wiki.sync(odd)


def test_only_pages_come_from_the_remote_and_its_other_files_stay_there(pair, remote, tmp_path):
    one, clone = pair[0], tmp_path / "clone"
    git(tmp_path, "clone", remote, clone)
    foreign = [".github/notes.md", ".nexus/config.toml", ".gitattributes", "run.sh", "old.txt"]
    for name in [*foreign, "real.md", "drafts"]:
        (clone / name).parent.mkdir(exist_ok=True)
        (clone / name).write_text("# text\n")
    (clone / "link.md").symlink_to(tmp_path / "outside.md")
    (clone / "out").symlink_to(tmp_path)
    git(clone, "add", "--all")
    git(clone, "commit", "-m", "Add files")
    git(clone, "push")
    one.write("drafts/mine", "Mine.")
    before = set(pages(one).rglob("*"))
    assert one.sync()["pulled"] == ["real.md"]
    assert set(pages(one).rglob("*")) - before == {pages(one) / "real.md"}
    assert "drafts/mine.md" in on_remote(remote)
    git(clone, "pull")
    git(clone, "rm", foreign.pop())
    git(clone, "commit", "-m", "Remove a file")
    git(clone, "push")
    edit(one, "first", "1st")
    one.sync()
    held = git(remote, "ls-tree", "-r", "--name-only", "main").split()
    assert {*foreign, "drafts/mine.md"} <= set(held) and "old.txt" not in held


def test_losing_gits_index_deletes_nothing_elsewhere(pair):
    one, two = pair
    (pages(one).parent / "history.git" / "index").unlink()
    one.write("more", "More.")
    assert sync(one, two)[1]["pulled"] == ["more.md"]


def test_a_long_lived_process_syncs_on_a_timer(pair, home, monkeypatch):
    one, two = pair
    one.write("news", "News.")
    one.sync()
    root, tasks = two._store.settings.root, background.upkeep_tasks
    configure(root, 'model = "none"')
    monkeypatch.setenv("NEXUS_WIKI_SYNC_MINUTES", "1")
    monkeypatch.setattr(background, "upkeep_tasks", lambda: [(s / 600, task) for s, task in tasks()])
    with Wiki(root) as served:
        served.watch()
        deadline = time.monotonic() + 60
        while not (pages(two) / "news.md").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert served.read("news")
