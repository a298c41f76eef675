import posixpath
import random
from urllib.parse import quote

import pytest
import yaml

from wiki_engine.base.errors import ConflictError, InvalidError
from wiki_engine.pages.links import matches
from wiki_engine.pages.page import Page

from ..helpers import tree

LINKS = """---
depends_on: ["[[{0}]]"] # keep
---
[[{0}#Care]] ![[{0}]] [[{0}|the kiln]] [it]({1}.md#Care)\r
| [[{0}\\|cell]] |

`[[inbox/kiln]]`
```
[[inbox/kiln]]
```
"""


def test_links_keep_their_style_in_one_commit_that_can_be_undone(wiki, put, folder):
    put("inbox/kiln.md", "## Care\n\nHot")
    page = put("a.md", LINKS.format("inbox/kiln", "inbox/kiln"))
    before = tree(folder)
    assert wiki.move("inbox/kiln", "tools/big kiln")["rewritten"] == ["a.md"]
    assert page.read_bytes().decode() == LINKS.format("tools/big kiln", "tools/big%20kiln")
    wiki.undo(wiki.history()["versions"][0]["id"])
    assert tree(folder) == before


def test_a_folder_moves_with_its_attachments(wiki, put, folder):
    put("inbox/pot.png", b"\x89PNG")
    put("inbox/kiln.md", "![](pot.png) [up](../a.md)")
    page = put("a.md", "![[inbox/pot.png]] [[kiln]]")
    wiki.move("inbox", "shop/tools")
    assert page.read_text() == "![[shop/tools/pot.png]] [[kiln]]"
    assert (folder / "shop/tools/kiln.md").read_text() == "![](pot.png) [up](../../a.md)"


def test_a_moved_fact_keeps_its_lineage_use_and_place_in_lists(wiki, folder):
    old = wiki.remember("We chose MongoDB", project="ferry")["path"]
    new = wiki.update(old, "We chose PostgreSQL")["path"]
    wiki.feedback(new)
    wiki.move(old, "decisions/old")
    wiki.move(new, "decisions/new")
    assert wiki.lineage("decisions/old")["current"] == "decisions/new.md"
    assert wiki.provenance("decisions/new")["uses"] == 1
    assert "[[decisions/new|" in (folder / "projects/ferry/decisions.md").read_text()


@pytest.mark.parametrize(
    ("path", "to"), [("a", "b"), ("a", "B"), ("a", "../out"), ("a", "c#d"), ("x", "x/y"), ("a", "")]
)
def test_a_bad_move_changes_nothing(wiki, put, folder, path, to):
    for name in ("a.md", "b.md", "x/c.md"):
        put(name, name)
    before = tree(folder)
    with pytest.raises((ConflictError, InvalidError)):
        wiki.move(path, to)
    assert tree(folder) == before


@pytest.mark.parametrize("seed", range(3))
def test_after_any_moves_every_link_reaches_the_same_page(wiki, put, folder, seed):
    dice = random.Random(seed)
    folders = ["red", "blue", "red/deep", "my été"]
    places = [posixpath.join(at, name) for at in ["", *folders] for name in ("kiln", "set up", "ana's (v1.2)")]
    pages = dice.sample(places, 7)
    for number, page in enumerate(pages):
        links = []
        for target in dice.choices(pages, k=4):
            relative = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(page)}")
            links += [f"[[{target}|x]]", f"[[{posixpath.basename(target)}#h]]", f"[x]({quote(relative)}.md)",
                      f"[x](<{target}.md>)", f"![[./{relative}]]"]  # fmt: skip
        put(f"{page}.md", f'---\nid: {number}\nextends: "[[{dice.choice(pages)}]]"\n---\n' + " ".join(links))

    def reached():
        files = {path: Page(path, data) for path, data in tree(folder).items() if data.startswith(b"---\nid")}
        return {
            page.prop("id"): [files[matches(link.target, path, files)[0]].prop("id") for link in page.links]
            for path, page in files.items()
        }

    before, moved = reached(), 0
    while moved < 10:
        pool = folders if dice.random() < 0.3 else places
        reply = wiki.process({"action": "move", "path": dice.choice(pool), "to": dice.choice(pool)})
        assert reply.get("code") != "internal"
        moved += reply["status"] == "ok"
        assert reached() == before


def test_every_link_form_of_commonmark_is_mended(wiki, put):
    forms = (
        "[a][k] [![b]({1})]({0} 'Title') [c\nd]( <{2}#Care> )\n"
        '<img src="{1}"> $x[[0]]$\n\n[k]: {0} "Title"\n\n```\n[k]: in/kiln.md\n```\n'
    )
    put("in/kiln.md", "## Care")
    put("in/pot.png", b"\x89PNG")
    page = put("a.md", forms.format("in/kiln.md", "in/pot.png", "in/kiln.md"))
    wiki.move("in", "a (b)")
    assert page.read_text() == forms.format("a%20%28b%29/kiln.md", "a%20%28b%29/pot.png", "a (b)/kiln.md")


def test_an_attachment_moves_singly_and_comes_back(wiki, put, folder):
    put("in/pot.png", b"\x89PNG")
    page = put("a.md", "![[pot.png|90]] ![](in/pot.png)")
    before = tree(folder)
    moved = wiki.move("pot.png", "img/vase")
    assert moved["path"] == "img/vase.png" and page.read_text() == "![[vase.png|90]] ![](img/vase.png)"
    wiki.undo(moved["version"])
    assert tree(folder) == before


def test_canvases_and_bases_follow_a_move_and_keep_their_other_bytes(wiki, put, folder):
    canvas = (
        '{{"nodes":[\n\t{{"id":"file", "type":"file","file":"{0}/{1}.md","subpath":"#Care"}},\n'
        '\t{{"type":"text","text":"See \\"[[{1}]]\\"\\n`[[kiln]]`"}}]}}'
    )
    base = 'filters:\n  and:\n    - file.hasLink("{1}") # mine\n    - \'file.inFolder("{0}")\'\n    - x == "kiln"\n'
    texts = {"map.canvas": canvas, "all.base": base, "inline.md": f"```base\n{base}```\n"}
    put("in/kiln.md", "## Care")
    for path, text in texts.items():
        put(path, text.format("in", "kiln"))
    assert wiki.move("in/kiln", "in/öven")["rewritten"] == sorted(texts)
    wiki.move("in", "tools")
    for path, text in texts.items():
        assert (folder / path).read_text("utf-8") == text.format("tools", "öven")
    assert wiki.read(wiki.move("all.base", "views/")["path"])["content"] == base.format("tools", "öven")


def test_a_merge_keeps_all_text_and_the_old_name_and_can_be_undone(wiki, put, folder):
    put("labs/reflection-ai.md", "---\ntags: [lab]\nrating: 7\n---\n# Reflection AI\n\nBuilds agents.\n")
    header = "---\naliases: [RAI]\ntags: ai, lab\nrating: 9\ncity: Oslo\n---\n"
    put("reflection.md", header + "# Reflection\n\n## Funding\n\nRaised much. ![](img/r.png)\n")
    put("img/r.png", b"\x89PNG")
    page = put("a.md", "[[reflection#Funding]] [x](reflection.md)")
    before = tree(folder)
    planned = wiki.move("reflection", "reflection-ai", merge=True, dry_run=True)
    assert tree(folder) == before and planned["rewritten"] == ["a.md", "labs/reflection-ai.md"]
    merged = wiki.move("reflection", "reflection-ai", merge=True)
    kept = wiki.read("Reflection")
    assert merged["pages"] == planned["pages"] and not (folder / "reflection.md").exists()
    assert kept["frontmatter"] == {"tags": ["lab", "ai"], "rating": 7, "aliases": ["Reflection", "RAI"], "city": "Oslo"}
    assert all(part in kept["content"] for part in ("Builds agents.", "rating: 9", "Raised much. ![](../img/r.png)"))
    assert page.read_text() == "[[reflection-ai#Funding]] [x](labs/reflection-ai.md)"
    assert wiki.lint(check="broken-link,broken-anchor")["findings"] == []
    wiki.undo(merged["version"])
    assert tree(folder) == before


def test_a_merge_is_refused_where_it_would_do_harm(wiki, put, folder):
    put("a.md", "A")
    put("old.md", "---\nstatus: deprecated\n---\nOld")
    put("latin.md", "café".encode("latin-1"))
    before = tree(folder)
    for other in ("a", "old", "latin", "missing"):
        assert wiki.process({"action": "move", "path": "a", "to": other, "merge": True})["code"] != "internal"
    assert tree(folder) == before


def test_a_merge_keeps_each_pages_footnotes_and_references_apart(wiki, put, folder):
    put("a.md", "One[^1] [docs]\n\n[^1]: First\n[docs]: https://a.example\n")
    put("b.md", "Two[^1] [Docs] [it][docs] [[docs]] `x[^1]`\n\n[^1]: Second\n[docs]: https://b.example\n")
    wiki.move("b", "a", merge=True)
    assert (folder / "a.md").read_text().partition("## b\n\n")[2] == (
        "Two[^1-2] [Docs][docs-2] [it][docs-2] [[docs]] `x[^1]`\n\n[^1-2]: Second\n[docs-2]: https://b.example\n"
    )


def test_a_merge_keeps_a_step_or_row_that_a_page_has_twice(wiki, put, folder):
    put("a.md", "## Bought\n\n| What |\n|---|\n| rice |\n")
    put("b.md", "1. Stir.\n2. Wait.\n3. Stir.\n\n## Bought\n\n| What |\n|---|\n| tea |\n| tea |\n")
    wiki.move("b", "a", merge=True)
    text = (folder / "a.md").read_text()
    assert "1. Stir.\n2. Wait.\n3. Stir." in text and "| rice |\n| tea |\n| tea |" in text


def test_an_apostrophe_in_a_new_name_breaks_no_yaml(wiki, put, folder):
    put("in/kiln.md", "Hot")
    put("a.md", "---\nsee: ['x', \"[[kiln]]\", 'the [[kiln]]']\n---\n")
    base = put("b.base", 'filters:\n  - \'!file.hasLink("kiln")\'\n  - file.hasLink("kiln")\n')
    wiki.move("kiln", "in/ana's")
    assert wiki.read("a")["frontmatter"]["see"] == ["x", "[[ana's]]", "the [[ana's]]"]
    assert yaml.safe_load(base.read_text())["filters"] == ['!file.hasLink("ana\'s")', 'file.hasLink("ana\'s")']
    assert wiki.move("ana's", "./")["path"] == "ana's.md"


def test_a_canvas_still_shows_a_left_out_file_that_stays_behind(wiki, put):
    put(".gitignore", "secret.md\n")
    put("a/secret.md", "Stays.")
    put("a/open.md", "Moves.")
    canvas = put("b.canvas", '{"nodes": [{"file": "a/secret.md"}, {"file": "a/open.md"}]}')
    wiki.move("a", "c")
    assert canvas.read_text() == '{"nodes": [{"file": "a/secret.md"}, {"file": "c/open.md"}]}'
