import pytest

from ..sessions.test_learning import learn, said, talk

KILN, OVERVIEW = "concepts/kiln.md", "projects/overview.md"
ITEMS = [
    said("The kiln is fired with gas.", topic="Kiln", reason="Power is dear."),
    said("Wood firing was given up.", topic="kiln", kind="dropped"),
    said("Wet pots burst in the kiln.", topic="Kiln", kind="fix"),
    said("Burns heal slowly for Ana.", topic="Kiln", scope="personal"),
    said("The studio makes stoneware mugs.", topic="Overview", kind="fact"),
    said("Glaze is sieved twice.", topic="Glaze"),
]


@pytest.fixture
def facts(wiki):
    talk(wiki, "s", " ".join(item["text"] for item in ITEMS))
    return [kept["path"] for kept in learn(wiki, *ITEMS)]


def test_a_topic_with_several_facts_gets_a_page_and_the_project_an_overview(wiki, folder, facts):
    page, overview = (folder / KILN).read_text(), (folder / OVERVIEW).read_text()
    order = ["## Design", "with gas. *Why:* Power is dear.", "## What was dropped", "Wood firing", "## Pitfalls", "Wet"]
    assert sorted(order, key=page.index) == order
    assert "stoneware mugs" in overview and "[[concepts/kiln|Kiln]]" in overview and "sieved twice" in overview
    assert "urns" not in page + overview and not (folder / "concepts/glaze.md").exists()
    assert not wiki.maintain()["actions"][1:]  # the index gains the new pages


ROUTES = {
    "forget": lambda wiki, path, file: wiki.forget(path),
    "delete": lambda wiki, path, file: wiki.delete(path),
    "update": lambda wiki, path, file: wiki.update(path, "The kiln is electric."),
    "supersedes": lambda wiki, path, file: wiki.remember("The kiln is electric.", supersedes=path),
    "made private": lambda wiki, path, file: wiki.write(path, properties={"scope": "personal"}, mode="append"),
    "an editor": lambda wiki, path, file: (file.unlink(), wiki.maintain()),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_topic_page_follows_its_facts(wiki, folder, facts, route):
    ROUTES[route](wiki, facts[0], folder / facts[0])
    page = (folder / KILN).read_text()
    assert "gas" not in page and "Wet pots" in page
    assert ("electric" in page) == (route in ("update", "supersedes"))


def test_a_successor_without_a_topic_is_followed_too(wiki, folder, facts):
    wiki.forget(wiki.remember("The kiln is electric.", supersedes=facts[0])["path"])
    assert "electric" not in (folder / KILN).read_text()


def test_a_persons_edits_stay_where_they_are(wiki, folder, facts):
    file = folder / KILN
    edited = file.read_text().replace("fired with gas.", "fired with propane.").replace("# Kiln\n", "# Kiln\n\nMine.\n")
    file.write_text(edited)
    wiki.move(KILN, "handbook/firing")
    wiki.forget(facts[1])
    page = (folder / "handbook/firing.md").read_text()
    order = ["Mine.", "## Design", "propane", "## Pitfalls"]
    assert sorted(order, key=page.index) == order and "with gas" not in page and "Wood" not in page
    assert not file.exists() and "[[handbook/firing|Kiln]]" in (folder / OVERVIEW).read_text()
    assert wiki.recall("propane")["hits"][0]["path"] == "handbook/firing.md"


def test_a_topic_is_split_by_project_only_where_the_wiki_has_several(wiki, folder, put, facts):
    for project in ("studio", "shop"):
        for thing in ("door", "flue"):
            put(
                f"facts/{project}-{thing}.md",
                f"---\ntopic: Kiln\nproject: {project}\n---\nThe {project} has a {thing}.\n",
            )
        wiki.maintain()
        is_alone = project == "studio"
        assert ("studio has a flue" in (folder / KILN).read_text()) == is_alone
        assert len(list(folder.glob("concepts/kiln*"))) == (1 if is_alone else 3)
