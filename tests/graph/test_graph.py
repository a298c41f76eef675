import shutil

import networkx
import pytest

from wiki_engine import Wiki
from wiki_engine.base.errors import ConflictError, NotFoundError

from ..helpers import REPOSITORY, paths, tree


@pytest.fixture
def chain(wiki, put):
    put("a.md", '---\ndepends_on: ["[[b]]"]\ncontradicts: "[[d]]"\n---\nAlpha `[[c]]` [[wanted]]')
    put("b.md", "Beta [[c]] [[wanted]]")
    put("c.md", '# "Gamma" <&>\n\nText')
    put("d.md", "Delta")
    put("alone.md", "Alone")
    return wiki


@pytest.fixture(scope="module")
def example_root(tmp_path_factory):
    skipped = shutil.ignore_patterns("*.db*", "*.git")
    return shutil.copytree(REPOSITORY / "example-wiki", tmp_path_factory.mktemp("example") / "wiki", ignore=skipped)


@pytest.fixture
def example(example_root, clock):
    with Wiki(example_root, clock=clock) as opened:
        yield opened


def edges(wiki, path, way="outgoing", **options):
    return {(edge["path"], edge["relation"]) for edge in wiki.links(path, **options)[way]}


def test_edges_have_relations_inverses_and_depth(chain):
    assert edges(chain, "a") == {("b.md", "depends_on"), ("d.md", "contradicts")}
    assert edges(chain, "b") == {("a.md", "required_by"), ("c.md", "link")}
    assert edges(chain, "d") == edges(chain, "d", "incoming") == {("a.md", "contradicts")}
    assert ("c.md", "link") in edges(chain, "a", depth=2)
    assert chain.links("a")["unresolved"] == ["wanted"]
    assert chain.route("d", "c")["pages"] == ["d.md", "a.md", "b.md", "c.md"]
    with pytest.raises(NotFoundError):
        chain.route("a", "alone")


def test_the_report_and_its_exports(chain):
    report = chain.graph()
    assert report["relations"].items() >= {"depends_on": 1, "contradicts": 1}.items()
    assert report["wanted_pages"] == [{"name": "wanted", "wanted_by": 2}]
    assert (report["hubs"][0]["score"], report["component_sizes"][0]) == (1, 4)
    assert "alone.md" in report["orphans"]
    assert networkx.parse_graphml(chain.graph(format="graphml")["text"]).has_edge("a.md", "b.md")
    mermaid = chain.graph(format="mermaid")["text"]
    assert "-->|depends_on|" in mermaid
    assert "<&>" not in mermaid


def test_a_rejection_removes_an_edge_written_on_either_page(chain):
    chain.relate("d", "a", reject=True)
    assert edges(chain, "a") == {("b.md", "depends_on")}


def test_two_pages_cannot_supersede_each_other(chain):
    chain.relate("c", "d", relation="supersedes")
    with pytest.raises(ConflictError):
        chain.relate("d", "c", relation="supersedes")


def test_discovery_follows_an_edit_as_a_new_process_would(wiki, put, root):
    put("glaze.md", "# Glaze firing\n\nGlaze firing needs the electric kiln. See the pottery wheel.")
    put("kiln.md", "# Electric kiln\n\nIt fires pottery and glaze.")
    put("wheel.md", "# Pottery wheel\n\nIt shapes clay before firing.")
    before = wiki.discover()["edges"]
    put("kiln.md", "# Electric kiln\n\nThe warranty, the invoice and the dealer's address are in the office.")
    with Wiki(root) as fresh:
        assert before != wiki.discover()["edges"] == fresh.discover()["edges"]


def test_discovery_proposes_and_a_rejection_outlasts_a_rebuild(wiki, put, folder):
    put("glaze.md", "# Glaze firing\n\nGlaze firing depends on the electric kiln. See the pottery wheel.")
    put("kiln.md", "# Electric kiln\n\nIt fires pottery and glaze.")
    put("wheel.md", "# Pottery wheel\n\nIt shapes clay before firing.")
    before = tree(folder)
    proposed = {edge["to"]: edge for edge in wiki.discover("glaze")["edges"]}
    assert [proposed[path]["relation"] for path in ("kiln.md", "wheel.md")] == ["depends_on", "references"]
    assert all(
        edge["reason"] and (edge["state"] == "active") == (edge["confidence"] >= 0.85) for edge in proposed.values()
    )
    assert tree(folder) == before
    wiki.relate("glaze", "kiln", relation="depends_on")
    wiki.relate("glaze", "wheel", reject=True)
    wiki.index(rebuild=True)
    assert wiki.discover("glaze")["edges"] == []
    states = {edge["path"]: edge["state"] for edge in wiki.links("glaze", discovered=True)["outgoing"]}
    assert states == {"kiln.md": "active", "wheel.md": "rejected"}


def test_why_brings_the_decision_and_its_cause(example):
    hits = paths(example.recall("why did we leave MongoDB?", limit=4))
    assert {"decisions/billing-runs-on-postgresql.md", "facts/monthly-report-times-out-without-joins.md"} <= {*hits}
    assert "decisions/billing-runs-on-mongodb.md" not in hits


def test_recall_follows_a_name_from_fact_to_fact(wiki):
    texts = ["Tomas Wrenfield is married to Ilse Varga", "Ilse Varga grew up in Szeged", "Oak burns slowly"]
    second = paths(wiki.remember(facts=texts), "results")[1]
    question = "Which town is the spouse of Tomas Wrenfield from?"
    assert paths(wiki.recall(question, method="keyword"))[1] == second
    assert second not in paths(wiki.recall(question, method="keyword", follow_edges=False))


def test_ground_tells_a_supported_answer_from_others(example):
    question = "Which host does staging run on?"
    right, old, invented = (
        example.ground(question, f"Staging runs on the host {h}") for h in ("cedar", "birch", "maple")
    )
    assert right["label"] == "high"
    assert right["score"] > max(old["score"], invented["score"]) + 0.15
    assert list(right["signals"]) == ["similarity", "dominance", "grounding", "factual", "coverage"]
    assert "maple" in invented["signals"]["factual"]["reason"]
    assert example.ground("Who painted Guernica?", "Picasso")["score"] < 0.2


@pytest.mark.parametrize(
    ("sentence", "relation"),
    [
        ("A refund also depends on the ticket ledger.", "depends_on"),
        ("- Depends on: ticket ledger", "depends_on"),
        ("Well, that depends on the ticket ledger.", "references"),
        ("A refund no longer depends on the ticket ledger.", "references"),
        ("Auditors need the ticket ledger.", "references"),
        ("A refund needs more than the ticket ledger.", "references"),
    ],
)
def test_a_relation_is_typed_only_where_the_page_is_the_subject(wiki, put, sentence, relation):
    put("Ticket ledger.md", "It records each ticket sold, and each refund.")
    put("refunds.md", f"Money for a ticket goes back.\n\n{sentence}")
    assert [edge["relation"] for edge in wiki.discover("refunds")["edges"]] == [relation]


def test_a_list_of_everything_is_no_shortcut_and_no_hub(chain, put):
    for listing in ("index.md", "log.md"):
        put(listing, "[[a]] [[b]] [[c]] [[d]] [[alone]]")
    assert chain.route("d", "c")["pages"] == ["d.md", "a.md", "b.md", "c.md"]
    assert chain.route("index", "c")["pages"] == ["index.md", "c.md"]
    assert paths(chain.graph(), "hubs") == ["a.md", "b.md", "c.md", "d.md"]
    with pytest.raises(NotFoundError):
        chain.route("a", "alone")


def test_no_control_character_reaches_graphml(chain, put):
    put("bell.md", '---\ntitle: "Ring\\x01\\x0b"\ntype: "a\\x02"\n---\n[[a]]')
    assert networkx.parse_graphml(chain.graph(format="graphml")["text"]).nodes["bell.md"]["title"].startswith("Ring")


def test_nodes_and_links_come_in_pages(chain):
    around = chain.graph(format="nodes", path="c", depth=2, limit=2)
    assert (paths(around, "nodes"), around["pages"]) == (["c.md", "b.md"], 3)
    assert around["links"] == [{"path": "b.md", "to": "c.md", "relation": "link"}]
    second = chain.links("a", limit=1, offset=1)
    assert (paths(second, "outgoing"), second["outgoing_total"]) == (["d.md"], 2)


def test_links_can_come_most_important_first(chain, put):
    put("index.md", "[[c]]")
    put("old.md", "---\nstatus: deprecated\n---\n[[c]]")
    put("z.md", '---\nextends: "[[c]]"\n---\nZeta')
    assert paths(chain.links("c", order="importance"), "incoming") == ["z.md", "b.md", "old.md", "index.md"]


def test_no_edge_is_proposed_to_or_from_a_conflicts_copy(wiki, put):
    put("kiln.md", "# Kiln\n\nThe kiln fires stoneware at cone six.")
    put(
        "kiln (conflict 1a2b3c).md",
        '---\nconflict_of: "[[kiln]]"\n---\n# Kiln\n\nThe kiln fires stoneware at cone ten.',
    )
    put("firing.md", "Load the kiln with stoneware.")
    assert [(edge["path"], edge["to"]) for edge in wiki.discover()["edges"]] == [("firing.md", "kiln.md")]
