import subprocess

import pytest

from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.base.errors import ConflictError, InvalidError, NotFoundError

from ..helpers import paths


def test_a_draft_is_refused_once_its_target_has_changed(wiki):
    birch = wiki.remember("Staging runs on birch")["path"]
    draft = wiki.update(birch, "Staging runs on cedar", stage=True)["path"]
    wiki.write(birch, "It has 8 GB.", mode="append")
    with pytest.raises(ConflictError, match="has changed"):
        wiki.promote(draft)
    wiki.reject(draft, reason="out of date")
    step = wiki.history(draft)["versions"][0]
    assert (step["actor"], step["reason"]) == ("user", "Reject: Staging runs on cedar (out of date)")


def test_a_draft_replaces_several_and_rejecting_it_brings_them_back(wiki):
    old = [wiki.remember(text)["path"] for text in ("Zinc hosts staging", "Birch is the test box")]
    draft = wiki.remember("Staging and tests run on cedar", supersedes=old, stage=True)["path"]
    wiki.confirm(old[0])
    wiki.promote(draft)
    assert paths(wiki.recall("staging test")) == [draft]
    assert wiki.lineage(old[0])["current"] == draft
    assert sorted(wiki.reject(draft)["restored"]) == sorted(paths(wiki.recall("staging test"))) == sorted(old)


def test_forgetting_needs_one_clear_match_and_can_be_undone(wiki):
    texts = ["The red printer is in the attic", "The blue printer is in the cellar", "Tomas keeps the accounts"]
    tomas = paths(wiki.remember(facts=texts), "results")[2]
    with pytest.raises(ConflictError, match="Several"):
        wiki.forget(query="printer")
    with pytest.raises(NotFoundError):
        wiki.forget(query="the weather on Mars")
    assert wiki.forget(query="Tomas keeps the accounts")["path"] == tomas
    assert tomas not in paths(wiki.recall("Tomas"))
    wiki.promote(tomas)
    assert paths(wiki.recall("Tomas"))[0] == tomas


@pytest.mark.parametrize("keep_both", [False, True])
def test_settling_a_conflict(wiki, keep_both):
    tea, coffee = (wiki.remember(f"Ana likes {drink}")["path"] for drink in ("tea", "coffee"))
    assert len(wiki.review()["conflicts"]) == 1
    wiki.settle(tea, coffee, keep_both=keep_both)
    assert wiki.review()["conflicts"] == []
    assert set(paths(wiki.recall("Ana"))) == ({tea, coffee} if keep_both else {tea})


def test_expiry_flags_and_use_slows_decay(wiki, clock):
    made = wiki.remember(facts=[
        {"text": "The lift is out of order", "expiry": "volatile"}, "Oak burns slowly", "Tin melts early",
        "Salt keeps fish", "My name is Maren",
    ])  # fmt: skip
    lift, idle, used, pinned, name = paths(made, "results")
    wiki.pin(pinned)
    wiki.feedback(used)
    clock.advance(days=8)
    assert [wiki.provenance(path)["expired"] for path in (lift, idle)] == [True, False]
    assert wiki.recall("lift")["hits"][0]["expired"]
    clock.advance(days=90)
    traced = [wiki.provenance(path) for path in (idle, used, pinned, name)]
    assert [page["expired"] for page in traced] == [True, True, False, False]
    assert traced[0]["vitality"] < traced[1]["vitality"] < traced[2]["vitality"] == traced[3]["vitality"] == 1
    wiki.confirm(idle)
    assert not wiki.provenance(idle)["expired"]


def test_provenance_shows_what_rests_on_a_fact(wiki):
    cause = wiki.remember("Reports time out", source="https://status.example")["path"]
    decision = wiki.remember("We chose PostgreSQL")["path"]
    wiki.relate(decision, cause, relation="depends_on")
    assert wiki.provenance(cause)["dependents"] == [decision]
    report = wiki.provenance()
    assert (report["trust"], report["least_sure"]) == ({"user": 1, "external": 1}, [cause])


def traces(root, word):
    """The files, and `git` for its objects, that hold a word."""
    git = ["git", "--git-dir", str(root / ".nexus/history.git")]
    subprocess.run([*git, "fsck", "--strict"], check=True, capture_output=True)
    held = {"git": subprocess.check_output([*git, "cat-file", "--batch-all-objects", "--batch"])}
    held |= {str(file.relative_to(root)): file.read_bytes() for file in root.rglob("*") if file.is_file()}
    return [name for name, data in held.items() if word.encode() in data.lower()]


def test_purge_leaves_no_trace_of_a_fact(wiki, root):
    kept = wiki.remember("Ana likes long walks by the sea")["path"]
    path = wiki.remember("I prefer zanzibar pills")["path"]
    wiki.read(path)
    rival = wiki.remember("I prefer herbal pills")["path"]
    wiki.relate(rival, path, relation="extends")
    wiki.lint(fix=True)
    wiki.forget(path)
    with pytest.raises(InvalidError, match="cannot be undone"):
        wiki.purge(path)
    with acting_as(Caller("scribe", is_agent=True)):
        assert wiki.process({"action": "purge", "path": path, "confirm": True})["status"] == "error"
    wiki.purge(path, confirm=True)
    assert traces(root, "zanzibar") == []
    assert paths(wiki.recall("walks"))[0] == kept
    assert "broken-link" not in {finding["check"] for finding in wiki.lint()["findings"]}
    assert len(wiki.history(kept)["versions"]) == 1


@pytest.mark.parametrize("name", ["my notes/été 部署.md", "plain.md"])
def test_purge_follows_renames_and_spares_a_page_that_took_the_old_name(wiki, root, name):
    wiki.write("other.md", "Other.")
    wiki.write(name, "zanzibar [[./other]] [[../other]]")
    wiki.move(name, "deep/er/quokka.md")
    wiki.write(name, "An heir to the name.")
    wiki.move("deep/er/quokka.md", "deep/er/quokka ü.md")
    wiki.delete("deep/er/quokka ü.md")
    wiki.purge("deep/er/quokka ü.md", confirm=True)
    assert traces(root, "zanzibar") == traces(root, "quokka") == []
    assert [version["actor"] for version in wiki.history(name)["versions"]] == ["user"]


@pytest.mark.parametrize("second", ["Staging runs on cedar", "Staging does not run on birch"])
def test_keeping_both_lasts_when_either_side_says_its_fact_again(wiki, second):
    slot = {"subject": "staging", "attribute": "host"}
    mine = wiki.remember("Staging runs on birch", **slot)["path"]
    with acting_as(Caller("scribe", True)):
        theirs = wiki.remember(second, **slot)["path"]
    wiki.settle(theirs, mine, keep_both=True)
    with acting_as(Caller("scribe", True)):
        assert wiki.remember(second, **slot)["outcome"] == "duplicate"
    assert wiki.remember("Staging runs on birch", **slot)["outcome"] == "duplicate"
    wiki.maintain()
    assert set(paths(wiki.recall("staging"))) == {mine, theirs} and not any(wiki.review()["totals"].values())


def test_a_draft_can_be_taken_over_a_fact_that_was_edited_since(wiki):
    birch = wiki.remember("Staging runs on birch")["path"]
    with acting_as(Caller("scribe", True)):
        draft = wiki.update(birch, "Staging runs on cedar")["path"]
    wiki.write(birch, "It has 8 GB.", mode="append")
    assert wiki.settle(draft, birch)["superseded"] == [birch] and paths(wiki.recall("staging")) == [draft]
