"""`as_of` gives what the wiki held then."""

import time
from datetime import UTC, datetime

import pytest

from wiki_engine import NotFoundError, Wiki

from ..helpers import paths


def mark():
    """A moment after all commits so far and before any later one. Git counts whole seconds."""
    moment = datetime.now(UTC).replace(microsecond=0)
    time.sleep(1.05 - time.time() % 1)
    return moment.isoformat()


@pytest.fixture
def wiki(root):
    Wiki.init(root).close()
    with Wiki(root) as opened:
        yield opened


def test_pages_and_facts_are_as_they_were(wiki, root):
    wiki.write("kiln", "The kiln is fired with wood on Fridays.")
    wiki.write("glaze", "The celadon glaze needs cone ten.")
    wiki.write("shed", "The shed holds the clay and the wheel.")
    gate = wiki.remember("The gate code of the yard is kept in the office")["path"]
    rule = wiki.remember("Always sweep the yard before leaving", type="rule")["path"]
    then = mark()
    wiki.write("kiln", "The kiln burns gas on Mondays.", mode="replace", expect=wiki.read("kiln")["hash"])
    wiki.delete("glaze")
    wiki.move("shed", "barn")
    wiki.forget(gate)
    wiki.forget(rule)
    wiki.write("pump", "The pump by the kiln is new.")
    wiki.record_turn("later", "Is the kiln still fired with wood?", "No, it burns gas now.")
    late = wiki.remember("The kiln has a new chimney")["path"]
    backdated = wiki.remember("The kiln is insured with Norvik", valid_from="2020-01-01")["path"]

    hits = wiki.recall("kiln", as_of=then)["hits"]
    assert hits[0]["text"] == "The kiln is fired with wood on Fridays."
    assert backdated in paths({"hits": hits}) and not {"pump.md", late} & {*paths({"hits": hits})}
    for query, path in {"celadon": "glaze.md", "clay wheel": "shed.md", "gate code": gate}.items():
        assert paths(wiki.recall(query, as_of=then))[0] == path
    assert "wood" in wiki.read("kiln", as_of=then)["content"] and "cone" in wiki.read("glaze", as_of=then)["content"]
    assert wiki.read("barn", as_of=then)["path"] == "shed.md" and "state" not in wiki.read(gate, as_of=then)
    for path in ("pump", late):
        with pytest.raises(NotFoundError, match="As of"):
            wiki.read(path, as_of=then)
    xml = wiki.context("when is the kiln fired?", as_of=then)["context_xml"]
    assert "Fridays" in xml and "sweep" in xml and "gas" not in xml and "chimney" not in xml

    today = wiki.context("when does the kiln burn gas?")["context_xml"]
    assert "Mondays" in today and "sweep" not in today and "glaze.md" not in paths(wiki.recall("celadon"))


def test_the_past_keeps_no_page_that_was_purged_or_left_out(wiki, root):
    wiki.write("diary", "The zeppelin is a secret.")
    wiki.write("drafts/plan", "The zeppelin leaves at noon.")
    then = mark()
    wiki.purge("diary", confirm=True)
    with (root / ".nexus/config.toml").open("a") as config:
        config.write('exclude = ["drafts/"]\n')
    assert not wiki.recall("zeppelin", as_of=then)["hits"]


def test_the_ends_of_the_calendar_are_times_too(wiki):
    wiki.write("kiln", "The kiln is fired with wood.")
    assert paths(wiki.recall("kiln", as_of="9999-12-31")) == ["kiln.md"]
    assert paths(wiki.recall("kiln", as_of="0001-01-01")) == []
