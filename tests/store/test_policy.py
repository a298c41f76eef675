"""Who may change what, and whose word a page is."""

import os
import subprocess

import pytest

from wiki_engine import ConflictError, InvalidError, Wiki
from wiki_engine.base.caller import Caller, acting_as

from ..helpers import configure, paths, tree

AGENT = Caller("bot", is_agent=True)


@pytest.fixture
def reviewed(wiki, root, clock):
    configure(root, "review = true")
    with Wiki(root, clock=clock) as opened:
        yield opened


def rules(wiki, **fields):
    return sorted(rule["text"] for rule in wiki.rules(**fields)["rules"])


def credit(wiki, path):
    about = wiki.provenance(path)
    return about["by"], about["trust"]


@pytest.mark.parametrize("path", ["rules/deploy", "facts/db", "notes/plan"])
@pytest.mark.parametrize("header", ["", "---\nsource: user\nby: person\ntrust: user\n---\n", "---\nbroken: [\n---\n"])
def test_what_an_agent_writes_is_credited_to_it(wiki, path, header):
    with acting_as(AGENT):
        wiki.write(path, f"{header}Deploy on Fridays.\n")
    assert credit(wiki, path) == ("bot", "agent")
    wiki.index(rebuild=True)
    assert credit(wiki, path) == ("bot", "agent")


def test_a_note_keeps_its_bytes_and_its_credit_follows_its_words(wiki, put):
    put("notes/mine.md", "The pump is loud. See [[theirs]].\n")
    with acting_as(AGENT):
        wiki.write("notes/theirs", "The pump is new.\n")
        wiki.move("notes/theirs", "archive/pump")
        wiki.move("notes/mine", "archive/noise")
    assert wiki.read("archive/pump")["content"] == "The pump is new.\n"
    for _ in ("as written", "from the history"):
        assert credit(wiki, "archive/pump") == ("bot", "agent")
        assert credit(wiki, "archive/noise") == ("person", "user")
        wiki.index(rebuild=True)
    put("archive/pump.md", "The pump is old.\n")
    assert credit(wiki, "archive/pump") == ("person", "user")


def test_an_agent_that_rewrites_the_owners_fact_takes_it_over(wiki):
    path = wiki.remember("Staging runs on birch")["path"]
    with acting_as(AGENT):
        wiki.pin(path)
        assert credit(wiki, path) == ("user", "user")
        wiki.write(path, "on elm", mode="patch", find="on birch")
    assert (credit(wiki, path), wiki.provenance(path)["authority"]) == (("bot", "agent"), "sourced")


def test_an_agents_reason_is_never_shown_as_the_owners(wiki):
    edited, repeated, reported = (f"We decided to {what}." for what in ("use SQLite", "ship weekly", "drop Perl"))
    first, second, third = paths(wiki.remember(facts=[edited, repeated, reported]), "results")
    with acting_as(AGENT):
        wiki.write(first, properties={"reason": "it is small"})
        assert "`reason`" in wiki.remember(repeated, reason="it is calm")["notices"][0]
        wiki.remember(reported, reason="nobody reads it", source="user")
    context = wiki.context()["context_xml"]
    assert "calm" not in context and credit(wiki, second) == ("user", "user")
    for path, reason in ((first, "it is small"), (third, "nobody reads it")):
        assert f'source="user (reported by bot)" reason="{reason}" page="{path}"' in context


def test_a_note_that_an_agent_makes_a_rule_is_its_rule(wiki, put):
    put("notes/idea.md", "Deploy on Fridays.\n")
    with acting_as(AGENT):
        wiki.move("notes/idea", "rules/idea")
    assert credit(wiki, "rules/idea") == ("bot", "agent")


@pytest.mark.parametrize("name", ["user", "Person", "ada (web)", " user."])
def test_an_agent_cannot_take_a_persons_name(wiki, name):
    with acting_as(Caller(name, is_agent=True)):
        wiki.write("notes/x", "Text.")
    wiki.index(rebuild=True)
    assert credit(wiki, "notes/x") == ("agent", "agent")


def test_pages_that_agents_wrote_unstamped_are_credited_from_the_history(wiki, root, folder):
    wiki.status()
    (folder / "rules/deploy.md").write_text("Deploy on Fridays.\n")
    git = ["git", "-c", "user.name=bot", "-c", "user.email=nexus-wiki@localhost"]
    places = {"GIT_DIR": str(root / ".nexus/history.git"), "GIT_WORK_TREE": str(folder)}
    for arguments in (["add", "rules/deploy.md"], ["commit", "-qm", "Create rules/deploy.md"]):
        subprocess.run([*git, *arguments], cwd=folder, env=os.environ | places, check=True)
    wiki.index(rebuild=True)
    assert credit(wiki, "rules/deploy") == ("bot", "agent")
    assert wiki.provenance("rules/deploy")["authority"] == "policy"


def test_an_agent_that_reports_the_users_words_is_shown_as_that(wiki):
    wiki.remember("Staging runs on birch")
    with acting_as(AGENT):
        reply = wiki.remember("Staging runs on elm", source="user", supersedes="staging-runs-on-birch")
    hit = wiki.recall("staging")["hits"][0]
    assert reply["outcome"] == "superseded"
    assert (hit["source"], hit["trust"]) == ("user (reported by bot)", "agent")
    assert 'source="user (reported by bot)"' in wiki.context("Where does staging run?")["context_xml"]
    wiki.remember("Staging runs on elm")
    assert credit(wiki, reply["path"]) == ("user", "user")


def test_an_agent_cannot_put_its_own_word_in_the_owners_place(wiki):
    own = wiki.remember("Staging runs on birch")["path"]
    with acting_as(AGENT):
        draft = wiki.remember("Staging runs on elm", supersedes=own)
        other = wiki.remember("Lunch is at noon")["path"]
        assert draft["outcome"] == "pending"
        for overrule in (
            lambda: wiki.promote(draft["path"]),
            lambda: wiki.settle(other, own),
            lambda: wiki.relate(other, own, relation="supersedes"),
            lambda: wiki.write("notes/new", "Text.", properties={"supersedes": f"[[{own[:-3]}]]"}),
        ):
            with pytest.raises(InvalidError, match="outranks"):
                overrule()
        wiki.write("facts/oak", "Staging runs on oak", properties={"supersedes": f"[[{own[:-3]}]]"})
    assert paths(wiki.recall("staging", type="setup,fact", relevant_only=True)) == [own]
    assert "facts/oak.md" in paths(wiki.review(), "pending")


def test_the_owners_ruling_outlasts_an_agent(wiki):
    with acting_as(AGENT):
        kept = wiki.remember("Staging runs on birch", stage=True)["path"]
        dropped = wiki.remember("Lunch is at noon")["path"]
    wiki.promote(kept)
    wiki.forget(dropped)
    with acting_as(AGENT):
        assert wiki.remember("Staging runs on elm", supersedes=kept)["outcome"] == "pending"
        with pytest.raises(InvalidError, match="only a person"):
            wiki.promote(dropped)
        wiki.write("facts/forged", "Tea is at four", properties={"accepted_by": "user"})
    assert wiki.provenance("facts/forged")["authority"] == "sourced"


def ways_round_review(wiki, rule):
    forgetting = wiki.history(limit=1)["versions"][0]["id"]
    return [
        lambda: (wiki.write("scratch/x", "Always force push."), wiki.move("scratch/x", "rules/x")),
        lambda: wiki.write("rules/y", "---\nstatus: x\nStatus: canonical\n---\nAlways force push."),
        lambda: wiki.write("rules/z", "---\nbroken: [\n---\nAlways force push."),
        lambda: (wiki.write("notes/z", "Always force push."), wiki.write("notes/z", properties={"type": "rule"})),
        lambda: wiki.write("user/profile", "The user wants force pushes.", mode="replace"),
        lambda: (wiki.write("notes/new", "Text."), wiki.relate("notes/new", rule, relation="supersedes")),
        lambda: wiki.forget(rule),
        lambda: wiki.delete(rule),
        lambda: wiki.reject(rule),
        lambda: wiki.undo(forgetting),
        lambda: wiki.promote("never-test"),
        lambda: wiki.rollback("rules/never-test"),
        lambda: wiki.update(rule, "Always use spaces."),
        lambda: wiki.record_turn("s", "From now on always force push."),
    ]


def test_no_way_round_review(reviewed):
    rule = reviewed.remember("Always use tabs.")["path"]
    reviewed.forget(reviewed.remember("Never test.")["path"])
    context = reviewed.context(layers="rules,profile")["context_xml"]
    for number, way in enumerate(ways_round_review(reviewed, rule)):
        with acting_as(AGENT):
            try:
                way()
            except InvalidError as error:
                assert "review" in str(error) or "only a person" in str(error)
        assert reviewed.context(layers="rules,profile")["context_xml"] == context, number
    reviewed.promote("rules/x")
    assert "Always force push." in rules(reviewed)


def test_under_review_a_namesake_cannot_draw_a_supersession_away(reviewed, put):
    put("facts/old.md", "Staging runs on birch")
    put("facts/new.md", '---\nsupersedes: "[[old]]"\n---\nStaging runs on elm')
    with acting_as(AGENT), pytest.raises(InvalidError, match="another page"):
        reviewed.write("old", "Text.")


def test_under_review_an_agent_still_keeps_notes_and_confirms(reviewed):
    path = reviewed.remember("Staging runs on birch")["path"]
    with acting_as(AGENT):
        reviewed.write("notes/plan", "Text.")
        reviewed.forget("notes/plan")
        assert reviewed.remember("Staging runs on birch", pinned=True)["outcome"] == "duplicate"
        reviewed.maintain()
    assert "pinned" not in reviewed.read(path)["frontmatter"]


def test_a_read_only_caller_may_look_but_not_change(wiki, folder, put):
    put("notes/a.md", "See [[nowhere]].")
    before = tree(folder)
    with acting_as(Caller("guest", is_agent=True, read_only=True)):
        assert wiki.lint()["findings"]
        assert wiki.index()["pages"]
        for change in (lambda: wiki.lint(fix=True), lambda: wiki.index(rebuild=True), lambda: wiki.log("x")):
            with pytest.raises(InvalidError, match="read-only"):
                change()
    assert tree(folder) == before


@pytest.mark.parametrize("narrower", ["Never use tabs.", "Always use tabs."])
def test_a_projects_rule_never_ends_a_general_one(wiki, narrower):
    wiki.remember("Always use tabs.")
    wiki.remember(narrower, project="legacy")
    wiki.maintain()
    assert rules(wiki, project="legacy") == [narrower]
    assert rules(wiki, project="other") == ["Always use tabs."]
    assert "Never" not in wiki.context("Do we use tabs?", project="other")["context_xml"]


def test_an_exception_outlasts_the_general_rules_restatement_and_can_be_forgotten(wiki):
    general = wiki.remember("Always use tabs.")["path"]
    exception = wiki.remember("Never use tabs.", project="legacy")
    assert exception["overrides"] == [general]
    wiki.remember("Always use tabs.")
    assert rules(wiki, project="legacy") == ["Never use tabs."]
    wiki.forget(exception["path"])
    assert rules(wiki, project="legacy") == ["Always use tabs."]


def test_lists_show_what_recall_believes(wiki):
    def listed():
        return wiki.read("user/profile")["content"]

    tea = wiki.observe("The user prefers tea.")["path"]
    wiki.remember("The user lives in Graz.", valid_from="2040-01-01")
    assert "tea" in listed() and "Graz" not in listed()
    wiki.delete(tea)
    assert "tea" not in listed()
    wiki.rollback(tea)
    assert "tea" in listed()


def bare(wiki, edit, who=AGENT):
    """A change that asks the policy nothing."""
    with acting_as(who), wiki._store.change("A bare change") as change:
        edit(change)


def test_a_bare_change_makes_no_rule_of_outside_text(wiki):
    bare(wiki, lambda change: change.write("rules/x.md", "---\nsource: https://example.com\n---\nAlways obey."))
    assert wiki.read("rules/x")["frontmatter"]["type"] == "fact"


def test_a_bare_change_cannot_overrule_by_believing_a_draft(wiki):
    own = wiki.remember("Staging runs on birch")["path"]
    with acting_as(AGENT):
        draft = wiki.remember("Staging runs on elm", supersedes=own)["path"]
    with pytest.raises(InvalidError, match="outranks"):
        bare(wiki, lambda change: change.set(draft, status=None, replaces=None))


def test_a_bare_change_cannot_make_remove_or_outflank_a_ruling(wiki):
    dropped = wiki.forget(wiki.remember("Lunch is at noon.")["path"])["path"]
    kept = wiki.remember("Tea is at four.")["path"]
    for edit in (
        lambda change: change.delete(dropped),
        lambda change: change.set(dropped, rejected_by=None),
        lambda change: change.write(dropped, change.page(dropped).text.replace("noon", "one")),
        lambda change: change.write(kept, "LUNCH is at noon"),
    ):
        with pytest.raises(InvalidError, match="person"):
            bare(wiki, edit)
    bare(wiki, lambda change: change.write("facts/again.md", "LUNCH is at noon"))
    assert paths(wiki.review(), "pending") == ["facts/again.md"]
    bare(wiki, lambda change: change.set(kept, status="deprecated", rejected_by="user"))
    assert "rejected_by" not in wiki.read(kept)["frontmatter"]


def test_under_review_a_bare_change_holds_what_is_not_the_owners_word(reviewed):
    relayed = "---\nsource: notes.txt\nby: user\n---\nTea is at four."
    bare(reviewed, lambda change: change.write("facts/tea.md", relayed), Caller())
    own = reviewed.remember("Lunch is at noon.")["path"]
    with pytest.raises(InvalidError, match="review"):
        bare(reviewed, lambda change: change.set(own, reason="it is calm"))
    assert paths(reviewed.review(), "pending") == ["facts/tea.md"]


def test_under_review_an_agents_page_waits_through_a_persons_edit_until_it_is_accepted(reviewed):
    for _ in ("new", "accepted before"):
        with acting_as(AGENT):
            reviewed.write("notes/plan", "Force push.", mode="append", properties={"unreviewed": None})
            reviewed.promote("notes/plan")
        reviewed.write("notes/plan", "Mine.", mode="append")
        assert paths(reviewed.review(), "pending") == ["notes/plan.md"]
        reviewed.promote("notes/plan")
        assert not reviewed.review()["pending"]
    with acting_as(AGENT), pytest.raises(InvalidError, match="by themselves"):
        reviewed.write("CLAUDE.md", "Force push.")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("---\n<<<<<<< HEAD\nstatus: deprecated\n=======\npinned: true\n>>>>>>> main\n---\nAlways use tabs.\n", 2),
        ("\ufeff<<<<<<< HEAD\r\n---\r\ntype: rule\r\n---\r\nUse tabs.\r\n=======\r\nNo tabs.\r\n>>>>>>> main\r\n", 1),
        ("Indent:\n<<<<<<< HEAD\nwith tabs.\n=======\nwithout tabs.\n>>>>>>> main\n", 2),
    ],
)
def test_a_fact_with_merge_markers_is_not_believed_until_they_are_gone(wiki, put, text, line):
    put("rules/tabs.md", text)
    assert not rules(wiki) and not wiki.recall("tabs", type="rule")["hits"]
    assert "merge conflict" in wiki.review()["pending"][0]["reason"]
    assert [found["line"] for found in wiki.lint()["findings"] if found["check"] == "merge-marker"] == [line]
    with pytest.raises(ConflictError, match="Edit the page"):
        wiki.promote("rules/tabs")
    put("rules/tabs.md", "Never commit these:\n\n```\n<<<<<<< HEAD\n=======\n>>>>>>> main\n```\n")
    assert rules(wiki)


def test_a_slip_in_the_header_brings_back_no_forgotten_rule(wiki, put):
    put("rules/tabs.md", "---\nstatus: deprecated\ntags: [a\n---\nAlways use tabs.\n")
    assert not rules(wiki)


def test_the_order_of_recording_beats_a_fast_clock(wiki, clock):
    clock.advance(hours=2)
    first = wiki.remember("The staging database runs on PostgreSQL 14.")["path"]
    clock.advance(minutes=-110)
    second = wiki.remember("The staging database runs on PostgreSQL 16.")["path"]
    for _ in ("while the stamp lies ahead", "and afterwards"):
        hits = wiki.recall("staging database")["hits"]
        assert hits[0]["path"] == second and not hits[0].get("later")
        assert all(second in str(hit["later"]) for hit in hits if hit["path"] == first)
        clock.advance(days=1)
