"""A conflict says who wrote each side, and two machines that settle it differently have a new one."""

import pytest

from wiki_engine import InvalidError
from wiki_engine.pages.merge import conflict_sides

from .machines import QUIET, edit, files, git, sync


@pytest.fixture
def copy(pair):
    for wiki, name, way in zip(pair, ("Ada", "Bo, Jr"), ("by sea", "by air"), strict=True):
        git(wiki.settings.root, "init")
        git(wiki.settings.root, "config", "user.name", name)
        edit(wiki, "first", way)
    return sync(*pair, pair[0])[1]["conflicts"][0]["path"]


def test_the_sides_are_named_and_a_settlement_leaves_valid_frontmatter(pair, copy):
    one, _ = pair
    sides = conflict_sides(one.read(copy)["frontmatter"])
    assert [author for author, _ in sides] == ["Bo, Jr", "Ada"] and all(time.endswith("Z") for _, time in sides)
    assert b"by sea" in files(one)[copy]
    with pytest.raises(InvalidError, match="frontmatter is not valid"):
        one.settle("plan", copy, text="---\nowner: ada\nowner: bo\n---\nBoth.\n")
    one.settle(copy, "plan")
    assert files(one)["plan.md"] == b"---\nowner: ada\ntags: [a]\n---\n# Plan\n\nby sea\n\nsecond\n"


@pytest.mark.parametrize(("there", "here"), [("air", "sea"), ("sea", "air"), ("air", "rail"), ("sea", "sea")])
def test_two_settlements_of_a_page_conflict_unless_they_agree(pair, copy, there, here):
    for wiki, way in zip(pair, (there, here), strict=True):
        wiki.settle("plan", copy, text=f"# Plan\n\nby {way}\n\nsecond\n")
    conflicts = sync(*pair, pair[0])[1]["conflicts"]
    assert len(conflicts) == len(pair[0].review()["conflicts"]) == (there != here)
    texts = b"".join(files(pair[0]).values()).decode()
    assert f"by {there}" in texts and f"by {here}" in texts
    assert files(pair[0]) == files(pair[1]) and sync(*pair) == [QUIET] * 2


@pytest.mark.parametrize("keep_both", [False, True])
def test_two_verdicts_on_a_pair_of_facts_conflict(pair, keep_both):
    one, two = pair
    birch, cedar = (one.remember(f"Staging runs on {host}")["path"] for host in ("birch", "cedar"))
    sync(one, two)
    one.settle(birch, cedar)
    two.settle(cedar, birch, keep_both=keep_both)
    sync(one, two, one)
    for wiki in pair:
        assert [{each["winner"], each["runner_up"]} for each in wiki.review()["conflicts"]] == [{birch, cedar}]
