"""The wiki follows the instruction files that were imported."""

import pytest

from wiki_engine import Wiki
from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.sources.memories.follow import FOLLOWED

from ..helpers import configure, tree
from ..store.project import checkout, git

TABS, KILN, GLAZE = "Always indent with tabs.", "Never fire the kiln at night.", "Always sieve a glaze twice."
AGENT = Caller("x", is_agent=True)


@pytest.fixture
def save(wiki, root):
    def write(*lines, name="CLAUDE.md"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("".join(f"- {line}\n" for line in lines))

    return write


@pytest.fixture
def kiln(wiki, save):
    """The page of the second of two imported lines."""
    save(TABS, KILN)
    return wiki.import_memory("all")["facts"][1]["path"]


def rules(wiki):
    return {rule["text"] for rule in wiki.rules()["rules"]}


def start(wiki, host="claude-code"):
    with acting_as(Caller(host, is_agent=True, is_host=True)):
        return wiki.context(event="startup", session=host)["context_xml"]


def test_lines_come_go_and_return_with_the_file(wiki, folder, save, kiln):
    save(TABS, GLAZE)
    assert "kiln" not in start(wiki) and rules(wiki) == {TABS, GLAZE}
    save(TABS, KILN)
    assert rules(wiki) == {TABS, KILN} and wiki.recall("kiln at night")["hits"][0]["path"] == kiln
    save(TABS, "Never fire the kiln at noon.")
    assert rules(wiki) == {TABS, "Never fire the kiln at noon."} and wiki.read(kiln)["superseded_by"]
    before = tree(folder)
    assert "notices" not in wiki.rules() and tree(folder) == before


@pytest.mark.parametrize("how", ["edit", "pin", "confirm", "remember", "promote"])
def test_a_fact_that_a_person_took_over_stays(wiki, folder, save, kiln, how):
    if how == "edit":
        (folder / kiln).write_text((folder / kiln).read_text().replace("at night", "at night, or alone"))
    elif how != "promote":
        getattr(wiki, how)(KILN if how == "remember" else kiln)
    save(TABS)
    if how == "promote":
        assert kiln in wiki.rules()["notices"][0]
        wiki.promote(kiln)
        wiki.import_memory("all")
    assert len(rules(wiki)) == 2 and "kiln" in start(wiki)


def test_an_agent_that_repeats_a_line_does_not_take_it_over(wiki, save, kiln):
    with acting_as(AGENT):
        assert wiki.remember(KILN)["outcome"] == "duplicate"
    save(TABS)
    assert rules(wiki) == {TABS}


def test_a_line_holds_while_any_file_has_it(wiki, save, kiln):
    save(GLAZE, name="AGENTS.md")
    wiki.import_memory("all")
    save(TABS)
    save(GLAZE, KILN, name="AGENTS.md")
    assert KILN in rules(wiki)
    save(GLAZE, name="AGENTS.md")
    assert KILN not in rules(wiki)
    save(TABS, KILN)
    assert KILN in rules(wiki)


def test_what_was_forgotten_or_deleted_stays_away_and_a_deleted_file_retires_nothing(wiki, root, save, kiln):
    wiki.forget(query=TABS)
    wiki.delete(kiln)
    save(TABS, KILN, GLAZE)
    assert rules(wiki) == {GLAZE}
    (root / "CLAUDE.md").unlink()
    assert rules(wiki) == {GLAZE}


def test_a_wiki_of_an_earlier_release_follows_too(wiki, save, kiln):
    wiki._store.usage.drop(FOLLOWED)
    save(TABS)
    assert rules(wiki) == {TABS}


def test_a_teammates_line_that_this_checkout_lacks_yet_is_kept(wiki, folder, put, save, kiln):
    put("rules/new.md", f"---\ntype: rule\nsource: user:CLAUDE.md\nimported: ['CLAUDE.md#1']\n---\n{GLAZE}\n")
    save(TABS)
    assert rules(wiki) == {TABS, GLAZE} and "imported" in wiki.read("rules/new")["frontmatter"]


def test_under_review_a_new_line_waits(wiki, root, save, kiln):
    configure(root, "review = true")
    save(TABS, GLAZE)
    with Wiki(root) as reviewed, acting_as(AGENT):
        assert rules(reviewed) == {TABS} and reviewed.status()["pending"] == 1


def test_a_page_cannot_have_any_other_file_read(wiki, put, home, save):
    (home / "AGENTS.md").write_text(f"- {KILN}\n")
    save(GLAZE, name="notes.md")
    put("facts/x.md", "---\ntype: fact\nloaded_by: [codex]\nimported: ['~/AGENTS.md#1', 'notes.md#1']\n---\nPots.\n")
    assert not rules(wiki)


def test_a_file_never_disputes_itself(wiki, save):
    lines = [f"The kiln server listens on port {port}." for port in (8100, 8200)]
    save(*lines, "Use gas for the kiln.", "Do not use gas for the kiln.", "We switched the kiln from gas to wood.")
    assert wiki.import_memory("all")["counts"] == {"created": 5}
    assert "<later" not in start(wiki, "gemini") + wiki.context("kiln server port, gas or wood")["context_xml"]
    assert "facts/" not in str(wiki.review()) and "rules/" not in str(wiki.review()) and not wiki.jobs()["jobs"]


def test_claude_code_loads_an_agents_md_where_there_is_no_claude_md(wiki, save):
    save(KILN, name="AGENTS.md")
    wiki.import_memory("all")
    assert KILN not in start(wiki) and KILN in start(wiki, "gemini")
    save(TABS)
    with acting_as(Caller("claude-code", is_agent=True, is_host=True)):
        assert KILN in wiki.context(event="startup", session="later")["context_xml"]


def test_a_subfolders_file_holds_for_that_folder(wiki, save):
    save(KILN, name="bench/AGENTS.md")
    wiki.import_memory("all")
    assert KILN not in start(wiki, "gemini")
    with acting_as(Caller("gemini", is_agent=True, is_host=True)):
        told = [wiki.context(event="file", files=[file], session="s")["context_xml"] for file in ("a.py", "bench/a.py")]
    assert [KILN in text for text in told] == [False, True]


def test_a_replaced_line_that_its_file_still_holds_is_said_to_be_replaced(wiki, kiln):
    wiki.update(kiln, "Never fire the kiln at noon.")
    assert '<later is="replaces the above"' in start(wiki)


def test_each_worktree_is_followed_for_what_changes_in_it(wiki, root, tmp_path, save):
    save(TABS)
    checkout(root)
    git(root, "worktree", "add", "-q", second := tmp_path / "second")
    save(TABS, KILN)
    wiki.import_memory("all")
    with acting_as(Caller(folder=second)):
        assert rules(wiki) == {TABS, KILN}  # its file is only older
        (second / "CLAUDE.md").write_text(f"- {TABS}\n- {GLAZE}\n")
        assert rules(wiki) == {TABS, KILN, GLAZE}
        (second / "AGENTS.md").write_text("- Never skip the changelog.\n")
        assert wiki.import_memory(str(second / "AGENTS.md"))["facts"][0]["source"] == "AGENTS.md"
    assert len(rules(wiki)) == 4
