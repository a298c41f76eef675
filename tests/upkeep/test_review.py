"""The review queue, and what is done from it."""

import pytest

from wiki_engine.base.errors import ConflictError, InvalidError

from ..helpers import paths, tree

OURS, THEIRS = "# Plan\n\nSail in May.\n\nBring rope.\n", "# Plan\n\nSail in June.\n\nBring rope.\n"
COPY = "plan (conflict 1a2b3c).md"
TEXTS = ["Oak burns slowly", "Tin melts early", "Salt keeps fish. " + "It has always done so. " * 30]


@pytest.fixture
def drafts(wiki):
    return paths(wiki.remember(facts=TEXTS, stage=True), "results")


def test_review_pages_and_shows_whole_texts(wiki, drafts):
    first, rest = wiki.review(limit=2), wiki.review(offset=2, kind="pending")
    assert first["totals"] == rest["totals"] and first["totals"]["pending"] == 3
    assert {draft["text"] for draft in first["pending"] + rest["pending"]} == {text.strip() for text in TEXTS}
    assert wiki.review(kind="edges")["pending"] == []


@pytest.mark.parametrize("action", ["promote", "reject", "forget"])
def test_many_are_ruled_on_in_one_change_that_undo_takes_back(wiki, folder, drafts, action):
    before = tree(folder)
    shown = {draft["path"]: draft["hash"] for draft in wiki.review()["pending"]}
    reply = getattr(wiki, action)(paths=drafts, expect=shown)
    assert reply["paths"] == drafts and wiki.review()["pending"] == []
    wiki.undo(reply["version"])
    assert tree(folder) == before


def test_nothing_is_promoted_if_one_page_changed_since_it_was_shown(wiki, folder, drafts):
    shown = {draft["path"]: draft["hash"] for draft in wiki.review()["pending"]}
    wiki.reject(drafts[1])
    before = tree(folder)
    with pytest.raises(ConflictError, match="Tin melts early"):
        wiki.promote(paths=drafts, expect=shown)
    with pytest.raises(InvalidError, match="expect"):
        wiki.promote(drafts[0], expect={"oak": "0"})
    with pytest.raises(InvalidError, match="either"):
        wiki.promote()
    assert tree(folder) == before


@pytest.mark.parametrize("mark", ['---\nconflict_of: "[[plan]]"\n---\n', ""], ids=["linked", "by name"])
@pytest.mark.parametrize(
    ("sides", "text", "left"),
    [
        (("plan.md", COPY), None, OURS),
        ((COPY, "plan.md"), None, THEIRS),
        ((COPY, "plan.md"), "Stay home.\n", "Stay home.\n"),
    ],
    ids=["ours", "theirs", "merged"],
)
def test_settling_a_sync_conflict_leaves_one_page_under_the_old_name(wiki, put, mark, sides, text, left):
    page, copy = put("plan.md", OURS), put(COPY, mark + THEIRS)
    (conflict,) = wiki.review()["conflicts"]
    assert [part for part in conflict["parts"] if part["ours"] != part["theirs"]] == [
        {"ours": "Sail in May.\n", "theirs": "Sail in June.\n", "both": "Sail in May.\nSail in June.\n"}
    ]
    assert wiki.settle(*sides, text=text)["path"] == "plan.md"
    assert (page.read_text(), copy.exists(), wiki.review()["conflicts"]) == (left, False, [])


def test_both_versions_of_a_sync_conflict_can_be_kept(wiki, put):
    page, copy = put("plan.md", OURS), put(COPY, '---\nconflict_of: "[[plan]]"\n---\n' + THEIRS)
    wiki.settle("plan", COPY, keep_both=True)
    assert (page.read_text(), copy.exists(), wiki.review()["conflicts"]) == (OURS, True, [])
