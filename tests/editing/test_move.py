import posixpath
import random
from urllib.parse import quote

import pytest

from wiki_engine.pages.errors import ConflictError, InvalidError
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
    places = [posixpath.join(at, name) for at in ["", *folders] for name in ("kiln", "set up", "Ana's (v1.2)")]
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
