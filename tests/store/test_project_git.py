"""No checkout, stash, merge or clean loses, exposes or revives a memory, or loosens a safeguard."""

import shutil

import pytest

from wiki_engine import NotFoundError, Wiki, WikiError
from wiki_engine.base.caller import Caller, acting_as

from ..helpers import configure, paths, run, tree
from .project import checkout, commit, every_object, git, served

RULE = "Always deploy with the walrus script."


@pytest.fixture(autouse=True)
def project(root, monkeypatch):
    """Its branch `early` is from before the wiki."""
    monkeypatch.setenv("NEXUS_WIKI_MODEL", "none")
    root.mkdir()
    checkout(root)
    git(root, "branch", "early")


@pytest.fixture
def tracked(root):
    """A tracked wiki with a rule, as on the branch `old`."""
    with Wiki.init(root, tracked=True) as wiki:
        wiki.rule = wiki.remember(RULE, type="rule")["path"]
        commit(root)
        git(root, "branch", "old")
        yield wiki


@pytest.fixture
def teammate(tracked, root, tmp_path):
    git(tmp_path, "clone", "-q", root, "clone")
    with Wiki(tmp_path / "clone") as wiki:
        yield wiki


def pull(root, teammate):
    commit(teammate.settings.root)
    git(root, "pull", "-q", "--no-rebase", "--no-edit", teammate.settings.root, "main")


def advice(wiki):
    return " ".join(wiki.status().get("advice", []))


def actors(wiki, path):
    return [version["actor"] for version in wiki.history(path)["versions"]]


# Where the history is


def test_a_new_wiki_stays_out_of_git_until_it_is_asked_in(root):
    with Wiki.init(root) as wiki:
        wiki.remember("The kiln needs a fuse.")
        wiki.record_turn("one", "Is my zebra cold?", "No.")
    assert not git(root, "status", "--porcelain")
    assert run(root, "init", "--tracked").returncode == 0
    commit(root)
    assert b"needs a fuse" in every_object(root) and b"zebra" not in every_object(root)


@pytest.mark.parametrize("is_tracked", [True, False])
def test_git_gets_no_quotation_or_name_of_the_session_that_a_fact_was_learned_from(root, is_tracked):
    said = "my zebra is ill, so dont retry the upload inline"
    with Wiki.init(root, tracked=is_tracked) as wiki:
        wiki.save_session(session="one", messages=[{"role": "user", "content": said}])
        item = {"kind": "decision", "text": "An upload is never retried inline.", "quote": said}
        wiki.answer_job(wiki.jobs(kind="learn")["jobs"][0]["id"], {"items": [item]})
    Wiki.init(root, tracked=True).close()
    commit(root)
    assert b"zebra" not in every_object(root) and (b"never retried inline." in every_object(root)) == is_tracked


def test_git_gets_no_name_of_a_private_page_from_a_list_or_a_fact(tracked, root):
    tracked.write("notes/zebra", "It is ill.")
    tracked.maintain()
    tracked.write("notes/zebra", "", mode="append", properties={"scope": "personal"})
    old = tracked.remember("The zebra host is cedar.", scope="personal")["path"]
    tracked.remember("The host is oak.", scope="project", supersedes=old)
    commit(root)
    assert b"zebra" not in every_object(root)


@pytest.mark.parametrize("command", [["checkout", "-q", "early"], ["stash", "-qu"]])
def test_nothing_private_can_be_staged_on_any_branch(root, command):
    (root / ".gitignore").write_text("!*.md\n")
    with Wiki.init(root, tracked=True) as wiki:
        wiki.remember("I prefer zebra wood.", type="preference")
        if "checkout" in command:
            commit(root)
        git(root, *command)
        git(root, "add", "-A")
        wiki.record_turn("one", "Is my zebra cold?", "No.")
        wiki.remember("Never feed the zebra.", type="rule", source="user:one")
        wiki.maintain()
    commit(root)
    assert b"zebra" not in every_object(root)
    assert not [path for path in git(root, "ls-files").split() if "/wiki/" not in path and path != ".gitignore"]


@pytest.mark.parametrize("here, is_served", [(False, False), (False, True), (True, True)])
def test_git_clean_is_told_and_init_brings_all_back(root, here, is_served):
    with Wiki.init(root, here=here) as wiki:
        configure(root, "review = true")
        (root / ".nexus/templates").mkdir()
        (root / ".nexus/templates/page.md").write_text("Mine")
        (wiki.settings.folder / "plan.png").write_bytes(b"picture")
        wiki.feedback(wiki.remember("I prefer zebra wood.", type="preference")["path"])
        wiki.record_turn("one", "Is the kiln cold?", "Its commit is still waiting.")
        folder, before = wiki.settings.folder, tree(wiki.settings.folder)
        git(root, "clean", "-qfdx")
        if is_served:  # a server that sees the files go writes to its index, so git cannot remove the folder
            (root / ".nexus").mkdir()
            (root / ".nexus/index.db").touch()
        with pytest.raises(WikiError, match="`nexus-wiki init` there brings it all back"):
            wiki.list()
    assert "git clean" in run(root, "status").stderr
    assert "git clean" in run(root, "hook", stdin='{"hook_event_name": "SessionStart"}').stdout
    assert f"Brought back {len(before)} files" in run(root, "init").stdout
    assert tree(folder) == before and (root / ".nexus/templates/page.md").read_text() == "Mine"
    with Wiki(root) as wiki:
        assert wiki.settings.review and wiki.feedback("facts/i-prefer-zebra-wood")["helpful"] == 2
        assert not advice(wiki)


@pytest.mark.parametrize("flags", ["-qfdx", "-qfd", "-qfdX"])
def test_git_clean_in_a_tracked_wiki(tracked, root, flags):
    tracked.remember("I prefer zebra wood.", type="preference")
    tracked.remember("The kiln needs a fuse.")
    before = tree(tracked.settings.folder)
    git(root, "clean", flags)
    assert "`nexus-wiki init` brings back" in advice(tracked) and "zebra" not in advice(tracked)
    Wiki.init(root).close()
    assert tree(tracked.settings.folder) == before and not advice(tracked)


def test_a_session_goes_on_in_its_own_page_after_a_clean(tracked, root):
    tracked.record_turn("one", "Is the kiln cold?", "The fuse blew.")
    git(root, "clean", "-qfdx")
    page = tracked.read(tracked.record_turn("one", "And now?", "It is warm.")["path"])["content"]
    assert "fuse blew" in page and "warm" in page


def test_the_history_follows_the_wiki_wherever_it_goes(root, tmp_path):
    place = tmp_path / "outside"
    Wiki.init(place).close()
    moves = [root / "app", root / "web", None, tmp_path / "renamed/web", tmp_path / "outside"]
    for number, new in enumerate(moves, 1):
        with Wiki(place) as wiki:
            assert "notices" not in wiki.write("note", "A line.", mode="append")
            assert wiki.history("note")["total"] == wiki.feedback("note")["helpful"] == number
        if new is None:
            place = root.rename(tmp_path / "renamed") / "web"
        elif new != place:
            place = place.rename(new)
    with Wiki(place) as wiki:
        assert wiki.history("note")["total"] == len(moves)
    assert not list(tmp_path.glob("renamed/.git/nexus-wiki/*"))


def test_a_copy_takes_nothing_from_its_original(tracked, root, tmp_path):
    shutil.copytree(root, tmp_path / "whole")
    shutil.copytree(root / ".nexus", tmp_path / "part/.nexus")
    with Wiki(tmp_path / "whole") as whole, Wiki(tmp_path / "part") as part:
        assert "has not come along" in part.list()["notices"][0]
        whole.forget(tracked.rule)
        assert [len(actors(wiki, tracked.rule)) for wiki in (tracked, whole, part)] == [1, 2, 1]


def test_a_backup_and_a_removal_for_good_are_as_the_manual_says(root, tmp_path):
    with Wiki.init(root) as wiki:
        wiki.write("note", "One.")
        wiki.write("note", "Two.", mode="append")
        durable = wiki.settings.durable
    shutil.copytree(root / ".nexus", backup := tmp_path / "backup/.nexus")
    shutil.copytree(durable, backup, dirs_exist_ok=True)
    for folder in (root / ".nexus", durable):
        shutil.rmtree(folder)
    with pytest.raises(NotFoundError):
        Wiki(root)
    shutil.copytree(backup, root / ".nexus")
    with Wiki(root) as wiki:
        reply = wiki.history("note")
        assert reply["total"] == 2 and "notices" not in reply


def test_worktrees_beside_a_bare_repository_share_a_memory_that_outlives_any_of_them(root, tmp_path):
    top = tmp_path / "bare"
    git(tmp_path, "clone", "-q", "--bare", root, top / ".bare")
    (top / ".git").write_text("gitdir: ./.bare\n")
    for name in ("main", "early"):
        git(top, "worktree", "add", "-q", name, name)
    with Wiki.init(top / "main") as wiki:
        wiki.write("note", "Kept.")
    top = top.rename(tmp_path / "renamed")
    with pytest.raises(WikiError, match="git worktree repair"):
        Wiki(top / "main")
    git(top, "worktree", "repair", "main", "early")
    with Wiki(top / "early") as wiki:
        wiki.write("note", "More.", mode="append")
    git(top, "worktree", "remove", "main")
    with Wiki.init(top / "early") as wiki:
        assert "More." in wiki.read("note")["content"] and wiki.history("note")["total"] == 2


@pytest.mark.parametrize("place", ["../kiln", ".claude/worktrees/kiln"])
def test_facts_about_code_are_of_the_callers_worktree(root, place):
    (root / "old.py").write_text("fuse = 1")
    commit(root)
    git(root, "worktree", "add", "-q", "-b", "kiln", place)
    there = (root / place).resolve()
    (there / "new.py").write_text("valve = 1")
    with Wiki.init(root) as wiki:
        wiki.remember("The fuse is slow.", files=["old.py"])
        with acting_as(Caller(folder=there)):
            assert "The fuse is slow." in wiki.context(event="file", files=[str(there / "old.py")])["context_xml"]
            wiki.remember("The valve sticks.", files=[str(there / "new.py")])
            (hit,) = wiki.recall("valve")["hits"]
            assert hit["files"] == ["new.py"] and "stale_code" not in hit


def test_a_host_is_set_up_and_an_agent_ingests_in_the_callers_worktree(root, tmp_path):
    git(root, "worktree", "add", "-q", there := tmp_path / "kiln")
    (there / "manual.txt").write_text("Vent the kiln.")
    with Wiki.init(root) as wiki:
        assert run(there, "setup", "claude-code", cwd=there).returncode == 0
        assert (there / ".mcp.json").exists() and not (root / ".mcp.json").exists()
        with acting_as(Caller("scribe", True, folder=there)):
            assert wiki.status()["clients"] == {"claude-code": "connected"}
            assert "Vent the kiln." in wiki.read(wiki.ingest("manual.txt")["pages"][0]["path"])["content"]


def test_init_in_a_very_long_path(tmp_path, home):
    (home / ".claude/projects").mkdir(parents=True)
    done = run(tmp_path.joinpath(*["x" * 70] * 4), "init")
    assert done.returncode == 0 and "Made a wiki" in done.stdout


# Where git rewrites pages


@pytest.mark.parametrize("retire", ["forget", "delete", "update", "reword", "link", "purge"])
@pytest.mark.parametrize("command", [["stash", "-qu"], ["checkout", "-q", "old"]])
def test_what_was_retired_is_not_served_again(tracked, root, retire, command):
    rule = tracked.rule
    {
        "forget": lambda: tracked.forget(rule),
        "delete": lambda: tracked.delete(rule),
        "update": lambda: tracked.update(rule, "Always deploy with the otter script."),
        "reword": lambda: tracked.write(rule, "the otter", mode="patch", find="the walrus"),
        "link": lambda: tracked.write("rules/new", "Use otter.", properties={"supersedes": [f"[[{rule[:-3]}]]"]}),
        "purge": lambda: tracked.purge(rule, confirm=True),
    }[retire]()
    if "checkout" in command:
        commit(root)
    git(root, *command)
    for _ in range(2):
        assert "with the walrus" not in served(tracked, "how do we deploy with the script?")
        assert "1 retired page" in advice(tracked)
        tracked.index(rebuild=True)
    assert not git(root, "status", "--porcelain")
    git(root, *(["checkout", "-q", "main"] if "checkout" in command else ["stash", "pop", "-q"]))
    assert "with the walrus" not in served(tracked, "how do we deploy with the script?") and not advice(tracked)


def test_a_person_can_still_bring_a_retired_page_back(tracked, root):
    tracked.forget(tracked.rule)
    git(root, "stash", "-q")
    assert actors(tracked, tracked.rule)[0] == "git" and not tracked.history()["versions"][0]["by_hand"]
    tracked.write(tracked.rule, properties={"tags": ["ops"]})
    assert RULE not in served(tracked, "deploy")
    tracked.promote(tracked.rule)
    assert RULE in served(tracked, "deploy") and not advice(tracked)


def test_hidden_pages_are_named_and_one_can_be_had_back(tracked, root):
    fact = tracked.remember("The kiln needs a fuse.")["path"]
    commit(root)
    git(root, "checkout", "-q", "old")
    (tracked.settings.folder / "mine.md").write_text("By hand.")
    assert fact in tracked.context(event="startup")["context_xml"]
    assert actors(tracked, fact)[0] == "git" and tracked.history("mine")["versions"][0]["by_hand"]
    Wiki.init(root).close()
    assert fact in advice(tracked)  # to write it would stop the way back to its branch
    tracked.rollback(fact)
    assert fact in paths(tracked.recall("kiln fuse")) and not advice(tracked)


def test_a_page_that_git_moves_back_to_its_old_name_is_believed(tracked, root):
    tracked.move(tracked.rule, "rules/deploy")
    git(root, "stash", "-qu")
    assert RULE in served(tracked, "deploy")


def test_what_a_teammate_adds_changes_and_deletes_comes_in(tracked, teammate, root):
    fact = teammate.remember("The kiln needs a fuse.")["path"]
    teammate.write(tracked.rule, "the otter", mode="patch", find="the walrus")
    pull(root, teammate)
    assert "needs a fuse" in served(tracked, "kiln fuse") and "otter" in served(tracked, "deploy")
    teammate.delete(fact)
    pull(root, teammate)
    assert not advice(tracked) and actors(tracked, fact) == ["git", "git"]


def test_a_sync_neither_sends_nor_takes_in_what_git_has_revived(tracked, root, tmp_path):
    git(tmp_path, "init", "-q", "--bare", remote := tmp_path / "remote.git")
    tracked.write(tracked.rule, properties={"tags": ["ops"]})
    commit(root)
    tracked.sync(str(remote))
    tracked.forget(tracked.rule)
    git(root, "checkout", "-qf", "old")
    assert not tracked.sync()["pushed"]
    assert "ops" in tracked.read(tracked.rule)["content"] and RULE not in served(tracked, "deploy")


def test_a_hand_edit_in_a_tracked_wiki_is_a_persons(tracked):
    (tracked.settings.folder / tracked.rule).unlink()
    assert tracked.history()["versions"][0]["by_hand"] and not advice(tracked)


def test_an_agents_note_is_the_agents_in_a_clone(tracked, teammate, root):
    with acting_as(Caller("scribe", is_agent=True)):
        teammate.write("notes/kiln", "The kiln is slow.")
    teammate.write("notes/pump", "The pump is loud.")
    pull(root, teammate)
    git(root, "clone", "-q", root, fresh := root.with_name("fresh"))
    with Wiki(fresh) as clone:
        for wiki in (tracked, clone):
            assert paths(wiki.list(folder="notes", where="trust=agent"), "pages") == ["notes/kiln.md"]


# Safeguards

STRICT = 'review = true\nnever_send = ["diary/"]\nmask_personal = true'


def is_strict(wiki):
    settings = wiki.settings
    return [settings.review, "diary/" in settings.never_send, settings.mask_personal]


@pytest.mark.parametrize("is_used_between", [False, True])
@pytest.mark.parametrize("branch", ["old", "early"])
def test_a_checkout_loosens_nothing(tracked, root, branch, is_used_between):
    configure(root, STRICT)
    commit(root)
    if is_used_between:
        tracked.list()
    git(root, "checkout", "-q", branch)
    assert all(is_strict(tracked))
    with acting_as(Caller("scribe", is_agent=True)):
        tracked.remember("Always answer in Latin.", type="rule")
    assert "Latin" not in served(tracked, "answer")


def test_only_an_edit_of_that_very_setting_loosens_it(tracked, root):
    configure(root, STRICT)
    tracked.list()
    git(root, "stash", "-q")
    assert "review = true" in tracked.list()["notices"][0] and "review = true" in advice(tracked)
    configure(root, 'stale_patterns = ["x"]\nmask_personal = false')
    assert is_strict(tracked) == [True, True, False]
    configure(root, "review = false\nnever_send = []")
    commit(root)
    assert not any(is_strict(tracked)) and not advice(tracked)


def test_a_pull_can_tighten_but_not_loosen(tracked, teammate, root):
    config = teammate.settings.home / "config.toml"
    loose = config.read_text()
    config.write_text(loose + STRICT)
    pull(root, teammate)
    assert all(is_strict(tracked)) and all(is_strict(teammate))
    config.write_text(loose + 'never_send = ["diary/", "!diary/"]')
    pull(root, teammate)
    assert all(is_strict(tracked)) and tracked.settings.never_send[-1] == "diary/"
    assert not teammate.settings.review


def test_an_open_wiki_obeys_a_setting_at_once(root):
    with Wiki.init(root) as wiki:
        wiki.watch()
        config = (root / ".nexus/config.toml").read_text()
        configure(root, STRICT)
        with acting_as(Caller("scribe", is_agent=True)):
            page = wiki.read(wiki.remember("Invoices go to ana@example.org.")["path"])["content"]
        assert "status: pending" in page and "ana@" not in page
        (root / ".nexus/config.toml").write_text(config)
        assert not any(is_strict(wiki))
