"""Private pages, and every trace of them, reach only a remote that is marked as their owner's."""

import random

import pytest

from wiki_engine import Wiki
from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.base.errors import InvalidError, WikiError

from .machines import QUIET, edit, every_object, files, git, on_remote, pages, save, sync

TOKEN = "ghp_" + "Zx81Qm4Lp0Vt7Rk2Yw5Nb9Hc3Jd6Fg1Sa8Ue"


def test_a_preference_and_a_session_are_not_sent(pair, remote):
    one, two = pair
    one.observe("The user prefers zanzibar tea.")
    one.record_turn("talk", "Remember that my salary is ninety zanzibars.", "Noted.")
    one.save_session("Zanzibar", "On zanzibar.", session="talk", open_items=["Ask about zanzibar"], project="kiln")
    one.maintain()
    sync(one, two)
    assert "zanzibar" not in every_object(remote) and "zanzibar" not in two.context()["context_xml"].lower()
    assert sync(one, two) == [QUIET] * 2


def test_an_import_from_a_personal_file_is_not_sent_or_listed(pair, remote):
    one, _ = pair
    (one.settings.root / "CLAUDE.local.md").write_text("- Always deploy to the zanzibar sandbox.\n")
    (one.settings.root / "CLAUDE.md").write_text("- Never skip the changelog.\n")
    one.import_memory("all")
    one.maintain()
    one.sync()
    assert "zanzibar" not in every_object(remote) and "changelog" in every_object(remote)


def test_a_remote_that_is_marked_once_takes_everything(pair, remote):
    one, two = pair
    path = one.observe("The user prefers zanzibar tea.")["path"]
    one.sync()
    with acting_as(Caller("scribe", True)), pytest.raises(InvalidError, match="Only a person"):
        one.sync(private=True)
    assert path in one.sync(private=True, dry_run=True)["pushed"] and one.sync() == QUIET
    assert path in one.sync(private=True)["pushed"]
    session = one.record_turn("talk", "Hello there.", "Hello.")["path"]
    assert session in one.sync()["pushed"]
    two.sync()
    assert files(one) == files(two)


def test_the_mark_is_for_one_remote(wiki, remote, tmp_path):
    wiki.observe("The user prefers zanzibar tea.")
    wiki.sync(str(remote), private=True)
    git(tmp_path, "init", "--bare", "team.git")
    assert "sync --private" in wiki.sync(str(tmp_path / "team.git"))["notices"][0]
    assert "zanzibar" in every_object(remote) and "zanzibar" not in every_object(tmp_path / "team.git")


def test_a_remote_already_in_use_gets_no_more_and_the_reply_says_how_to_go_on(pair, remote, home):
    one, two = pair
    old = one.observe("The user prefers green tea.")["path"]
    one.sync(private=True)
    for mark in home.rglob("private-*"):
        mark.unlink()
    one.observe("The user prefers zanzibar cloves.")
    replies = sync(one, two)
    assert all("sync --private" in reply["notices"][0] for reply in replies)
    assert "zanzibar" not in every_object(remote) and old in on_remote(remote) and old not in files(two)
    assert two.sync(private=False) == two.sync() == QUIET
    one.delete(old)
    assert one.sync()["pushed"] == [old]


def test_a_shared_fact_goes_without_its_links_to_private_pages(pair, remote):
    one, two = pair
    save(one, "sessions/zanzibar.md", "---\nsession: talk\n---\nHello.\n")
    header = 'scope: project\nquote: off to zanzibar\nderived_from: ["[[sessions/zanzibar]]"]'
    save(one, "facts/kiln.md", f"---\n{header}\n---\nThe kiln is hot.\n")
    sync(one, two)
    assert files(two)["facts/kiln.md"] == b"---\nscope: project\n---\nThe kiln is hot.\n"
    one.delete("sessions/zanzibar")
    edit(two, "hot", "warm", "facts/kiln.md")
    assert not any(reply["conflicts"] for reply in sync(two, one, one))
    assert files(one)["facts/kiln.md"].decode() == f"---\n{header}\n---\nThe kiln is warm.\n"
    two.read("facts/kiln")
    two.delete("facts/kiln")
    sync(two, one)
    assert "facts/kiln.md" not in files(one) and "zanzibar" not in every_object(remote)


def test_a_page_stays_private_when_the_page_that_it_was_made_from_is_gone(pair, remote):
    one, _ = pair
    save(one, "notes/pay.md", "---\nscope: personal\n---\nNinety.\n")
    save(one, "insights/zanzibar.md", '---\nderived_from: ["[[notes/pay]]"]\n---\nThat is little.\n')
    one.read("notes/pay")
    one.sync()
    one.delete("notes/pay")
    one.maintain()
    assert [[each["path"] for each in reply["skipped"]] for reply in sync(one, one)] == [["insights/zanzibar.md"]] * 2
    assert "zanzibar" not in every_object(remote)


def test_no_reason_or_quotation_tells_of_a_private_page(pair, remote):
    one, _ = pair
    mine = one.remember("The locker is in the zanzibar hall", scope="personal")["path"]
    one.sync()
    one.settle(mine, one.remember("The locker is in the cellar", stage=True)["path"], reason="I looked")
    save(one, "facts/kiln.md", "---\nscope: project\nsession: talk\nquote: off to zanzibar\n---\nThe kiln is hot.\n")
    assert "facts/kiln.md" in one.sync()["pushed"] and "zanzibar" not in every_object(remote)


def test_a_fact_that_is_shared_reaches_a_teammate_under_its_owners_name(pair):
    one, two = pair
    git(one.settings.root, "init")
    git(one.settings.root, "config", "user.name", "Ada")
    path = one.observe("The user prefers short answers.")["path"]
    one.sync()
    one.share(path)
    assert path in sync(one, two)[1]["pulled"] and two.recall("answers")["hits"][0]["text"].startswith("Ada prefers")
    two.maintain()
    assert "short answers" not in two.read("user/profile")["content"]


@pytest.mark.parametrize("is_mended", [True, False])
def test_a_token_that_was_typed_in_an_editor_is_not_sent(wiki, remote, is_mended):
    save(wiki, "deploy.md", f"Sign in with {TOKEN} first.\n")
    wiki.lint(fix=is_mended)
    notices = wiki.sync(str(remote))["notices"]
    assert TOKEN.lower() not in every_object(remote) and "sign in with (masked" in every_object(remote)
    assert any("deploy.md" in notice for notice in notices) != is_mended and wiki.sync() == QUIET


def test_a_branch_of_the_projects_own_remote_carries_the_wiki(remote, tmp_path):
    git(tmp_path, "init", "--initial-branch=main", "one")
    git(tmp_path / "one", "commit", "--allow-empty", "-m", "Begin the program")
    git(tmp_path / "one", "remote", "add", "origin", "../remote.git")
    git(tmp_path / "one", "push", "origin", "main")
    git(tmp_path, "clone", remote, "two")
    code = git(remote, "rev-parse", "main")
    with Wiki.init(tmp_path / "one") as one, Wiki.init(tmp_path / "two") as two:
        with pytest.raises(WikiError, match="no wiki"):
            one.sync(branch="main")
        with pytest.raises(InvalidError, match="name of a git branch"):
            one.sync(branch="a:main")
        one.write("plan", "By rail.")
        one.sync(branch="wiki")
        assert "plan.md" in two.sync(branch="wiki")["pulled"]
        two.log("Read it.")
        assert sync(two, one)[1]["pulled"] == ["log.md"]
    assert git(remote, "for-each-ref", "--format=%(refname:short)").split() == ["main", "wiki"]
    assert git(remote, "rev-parse", "main") == code and git(tmp_path / "one", "branch") == "* main"


class Owner:
    """Keeps secrets that all hold one word, in every way there is, among things to share."""

    def __init__(self, wiki, chance):
        self.wiki, self.chance, self.private, self.shared = wiki, chance, [], []

    def confide(self, number):
        wiki, word = self.wiki, f"zanzibar{number}"
        match self.chance.randrange(6):
            case 0:
                self.private.append(wiki.remember(f"The {word} is locked", scope="personal", type="decision")["path"])
            case 1:
                self.private.append(wiki.remember(f"The user has no {word} on this machine")["path"])
            case 2:
                self.private.append(wiki.record_turn(f"s{number}", f"Always use {word} in tests.", "Yes.")["path"])
            case 3:
                self.private.append(f"notes/{word}.md")
                save(wiki, self.private[-1], f"The code is <private>{word}</private>.\n")
            case 4 if self.private:
                source = self.chance.choice(self.private).removesuffix(".md")
                save(wiki, f"insights/{word}.md", f'---\nderived_from: ["[[{source}]]"]\n---\nOn {word}.\n')
            case _:
                wiki.write(f"notes/{word}", f"On {word}.", reason=f"Note {word}")
                save(wiki, f"notes/{word}.md", f"---\nscope: personal\n---\nOn {word}.\n")
                self.private.append(f"notes/{word}.md")

    def publish(self, number):
        self.shared.append(self.wiki.remember(f"Pump {number} is in hall {number * 7}", project=f"p{number}")["path"])

    def link(self, number):
        if self.private and self.shared:
            ends = [self.chance.choice(self.private), self.chance.choice(self.shared)]
            self.wiki.relate(*self.chance.sample(ends, 2))

    def change(self, number):
        if not self.private:
            return
        path = self.chance.choice(self.private)
        action = self.chance.choice(["forget", "delete", "move"])
        self.wiki.read(path)
        if action != "forget":
            self.private.remove(path)
        getattr(self.wiki, action)(path, *([f"moved/zanzibar{number}"] if action == "move" else []))

    def maintain(self, number):
        self.wiki.maintain()

    def sync(self, number):
        self.wiki.sync()


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_no_private_word_is_in_any_object_of_a_shared_remote(pair, remote, seed):
    chance = random.Random(seed)
    owners = [Owner(wiki, chance) for wiki in pair]
    for number in range(40):
        action = chance.choice(["confide"] * 3 + ["publish", "link", "change"] * 2 + ["maintain", "sync"])
        getattr(chance.choice(owners), action)(number)
    sync(*pair, *pair)
    assert "zanzibar" not in every_object(remote)
    assert all((pages(wiki) / path).exists() for wiki in pair for owner in owners for path in owner.shared)


@pytest.mark.parametrize("everything", ["", "/notes/\n"])
def test_what_a_person_keeps_from_git_on_this_machine_is_not_sent(tmp_path, remote, everything):
    """A line that keeps the whole vault from git says nothing of any one page."""
    git(tmp_path, "init", "work")
    (tmp_path / "work/.git/info/exclude").write_text(f"{everything}/notes/diary/\n*.mine.md\n")
    for name in ("diary/monday.md", "pay.mine.md", "plan.md"):
        (file := tmp_path / "work/notes" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("Words.\n")
    with Wiki.init(tmp_path / "work/notes", here=True) as wiki:
        wiki.sync(str(remote))
        assert on_remote(remote) & {"diary/monday.md", "pay.mine.md", "plan.md"} == {"plan.md"}
        assert "pay.mine.md" in wiki.sync(private=True)["pushed"]
