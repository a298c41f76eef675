"""Where the project's git tracks the shared pages, no link of ours tells it the name of a private one."""

import pytest

from wiki_engine import ConflictError, Wiki

from ..helpers import paths
from ..store.project import checkout, commit, every_object


@pytest.fixture
def tracked(root, monkeypatch):
    """Git has a fact and a note already, so it is too late to have it ignore them."""
    monkeypatch.setenv("NEXUS_WIKI_MODEL", "none")
    root.mkdir()
    checkout(root)
    with Wiki.init(root, tracked=True) as wiki:
        wiki.write("notes/farm", "It has animals.")
        wiki.shared = wiki.remember("The barn is painted red.")["path"]
        commit(root)
        wiki.private = wiki.remember("Zebra stripes cover the barn.", scope="personal")["path"]
        yield wiki
    commit(root)
    assert b"zebra" not in every_object(root)


def test_an_edge_is_written_on_the_private_page_or_refused(tracked):
    tracked.relate("notes/farm", tracked.private, relation="depends_on")
    assert tracked.provenance(tracked.private)["dependents"] == ["notes/farm.md"]
    with pytest.raises(ConflictError, match="private"):
        tracked.relate("notes/farm", tracked.private)
    tracked.relate("notes/farm", tracked.private, reject=True)
    assert tracked.provenance(tracked.private)["dependents"] == []


@pytest.mark.parametrize("keep_both", [False, True])
def test_a_verdict_holds_without_the_name(tracked, keep_both):
    tracked.settle(*((tracked.private, tracked.shared) if keep_both else (tracked.shared, tracked.private)),
                   keep_both=keep_both)  # fmt: skip
    assert (tracked.private in paths(tracked.recall("barn"))) == keep_both


def test_a_fact_that_is_said_again_replaces_a_private_one(tracked):
    tracked.remember("The barn is painted red.", supersedes=tracked.private, scope="project")
    assert paths(tracked.recall("barn", folder="facts")) == [tracked.shared]


def test_a_private_page_that_a_text_mentions_is_not_linked(tracked, root):
    tracked.write("notes/zebra-care", "# Stable hours\n\nAt dawn.", properties={"scope": "personal"})
    tracked.remember("Stable hours are posted at the gate.", enrichment="links")
    commit(root)
    assert b"posted at the gate" in every_object(root)
