import pytest

from tools.bench.kept_wiki import kept_wiki
from wiki_engine import Wiki

from ..helpers import configure

LAB = (
    "is a New York laboratory founded by two former DeepMind researchers. It builds autonomous coding agents, "
    "trains open-weight frontier models with reinforcement learning, and ships Asimov for code comprehension."
)
LAB_AGAIN = (
    "raised two billion dollars from Nvidia. The New York laboratory, led by DeepMind researchers, wants open-weight "
    "frontier models; its first product, Asimov, is one of the coding agents that it trains by reinforcement learning."
)
OTHERS = {
    "Import from Bear.md": "Export your notes from Bear, open the importer, choose the backup and press Import.",
    "Import from Craft.md": "Export your notes from Craft, open the importer, choose the folder and press Import.",
    "Release 1.2.md": "This release mends the search box, the ribbon and the tab bar, and starts faster on tablets.",
    "Release 1.3.md": "This release mends the search box, the ribbon and the tab bar, and starts faster on phones.",
    "projects/ferry/setup.md": "Install the tools, then run make.",
    "projects/tram/setup.md": "Install the tools, then run make twice.",
    "sailing.md": "Reef early, and keep the harbour light to port when you come home after dark.",
    "sources/lab-news.md": f"The start-up {LAB}",
}


@pytest.fixture
def vault(wiki, put):
    for path, text in {**OTHERS, "labs/reflection.md": f"Reflection {LAB}"}.items():
        put(path, text)
    wiki.index()
    return wiki


def twins(wiki):
    return [{found["path"], found["other"]} for found in wiki.lint(check="twin")["findings"]]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("reflection-ai.md", "A lab that builds agents for coding."),
        ("rai.md", "---\naliases: [Reflection]\n---\nA lab that builds agents."),
        ("Mirrorworks.md", f"Mirrorworks {LAB_AGAIN}"),
    ],
    ids=["name", "alias", "meaning"],
)
def test_a_twin_is_told_of_at_once_and_by_lint_until_it_is_rejected(vault, path, text):
    assert twins(vault) == []
    assert [twin["path"] for twin in vault.write(path, text)["twins"]] == ["labs/reflection.md"]
    assert twins(vault) == [{path, "labs/reflection.md"}]
    vault.relate(path, "labs/reflection", reject=True)
    assert twins(vault) == []


def test_twins_are_found_without_a_model_and_the_remedy_merges_them(root, put, clock):
    put("reflection.md", f"Reflection {LAB}")
    put("Mirrorworks.md", f"Mirrorworks {LAB_AGAIN}")
    configure(root, 'model = "none"')
    with Wiki(root, clock=clock) as wiki:
        (remedy,) = [found["action"] for found in wiki.lint(check="twin")["findings"]]
        assert wiki.process({"action": remedy["action"], **remedy["fields"]})["status"] == "ok"
        assert twins(wiki) == [] and wiki.read("reflection")["path"] == wiki.read("Mirrorworks")["path"]


def test_a_write_tells_only_of_the_broken_links_that_it_made(vault):
    first = vault.write("knots", "Tie a bowline.\n[[saling]] [[sailing#Knots]] [[sailing]]")
    assert "twins" not in first
    assert [(link["line"], link["message"]) for link in first["broken_links"]] == [
        (2, "[[saling]] leads nowhere; did you mean [[sailing]]?"),
        (2, "sailing.md has no #Knots"),
    ]
    assert "broken_links" not in vault.write("knots", "More text.", mode="append")


def test_dated_reports_and_pages_of_two_types_are_no_twins(vault, put):
    put("reports/lint-2031-03-02.md", f"Reflection {LAB_AGAIN}")
    put("people/mira.md", f"---\ntype: person\n---\n{LAB_AGAIN}")
    put("labs/reflection.md", f"---\ntype: company\n---\nReflection {LAB}")
    assert twins(vault) == []


def test_a_product_line_is_no_twin_of_its_first_product(vault, put):
    for name in ("Asimov", "Asimov Pro", "Asimov 2", "Model S", "Model T"):
        put(f"products/{name}.md", f"# {name}\n\n{name} is a coding agent from Reflection, sold to banks by the seat.")
    assert twins(vault) == []


def test_twins_are_few_and_mostly_right_among_people_companies_and_reports(wiki, put):
    pages, planted = kept_wiki(seed=7, layout="flat")
    for path, text in pages.items():
        put(path, text)
    found = set(map(frozenset, twins(wiki)))
    assert len(found & planted.keys()) >= max(0.8 * len(found), 0.6 * len(planted))
