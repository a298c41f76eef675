import base64
import json

import pytest

from wiki_engine.base import caller
from wiki_engine.base.errors import InvalidError, NotFoundError

KILN = "---\naliases: [Oven, .NET]\n---\n# Big kiln\n\n## Care\n\n### Q&A?\n\nWipe it. ^wipe\n\n## Use\n\n- a\n- b ^b\n"


def test_a_page_has_many_names(wiki, put, folder):
    put("tools/kiln.md", KILN)
    put("C# notes.md", "Sharp")
    for name in ("kiln", "oven", ".NET", "Big Kiln", "tools/kiln.md:9", "[[kiln|it]]", f"{folder}/tools/kiln.md"):
        assert wiki.read(name)["content"] == KILN
    parts = {"Oven#Use": "## Use\n\n- a\n- b ^b\n", "kiln#Care#q a": "### Q&A?\n\nWipe it. ^wipe\n\n",
             "kiln#^wipe": "Wipe it. ^wipe\n", "kiln#^b": "- b ^b\n", "C# notes": "Sharp"}  # fmt: skip
    assert {name: wiki.read(name)["content"] for name in parts} == parts
    wiki.write("Oven#Care", "Dry it.", mode="append")
    assert "^wipe\nDry it.\n\n## Use" in wiki.read("kiln")["content"]
    put("stove.md", "---\naliases: [Oven]\n---\nWarm")
    with pytest.raises(NotFoundError, match=r"stove\.md or tools/kiln\.md"):
        wiki.read("oven")


@pytest.mark.parametrize(
    "text",
    ["A line.\n" * 7000, '数据库 "\\\x01\n' * 5000, "x" * 100_000 + "\nend", f"---\nk: {'v' * 60_000}\n---\nText"],
    ids=["lines", "escapes", "one line", "frontmatter"],
)
def test_an_agent_reads_a_long_page_in_parts_that_its_host_passes_on(wiki, put, text):
    put("long.md", text)
    parts, lines = [], None
    with caller.acting_as(caller.Caller("scribe", is_agent=True)):
        while lines or not parts:
            reply = wiki.read("long", lines=lines)
            assert len(json.dumps(reply, ensure_ascii=False).encode()) < 47_000
            parts.append(reply["content"])
            lines = reply.get("next_lines")
    assert 1 < len(parts) < 5 and "".join(parts) == text == wiki.read("long")["content"]


def test_showing_a_page_is_no_use_of_it(wiki, put):
    put("img/pot.png", b"\x89PNG")
    put("a.md", "---\ntitle: Pots\n---\n![[pot.png]] [[nowhere]]")
    shown = wiki.read("a", display=True)
    assert (shown["title"], shown["body"]) == ("Pots", "![[pot.png]] [[nowhere]]")
    assert shown["links"] == [{"written": "pot.png", "target": "img/pot.png"}, {"written": "nowhere", "target": None}]
    assert wiki.provenance("a")["uses"] == 0
    assert base64.b64decode(wiki.read("img/pot.png", display=True)["content"]) == b"\x89PNG"
    with pytest.raises(InvalidError, match="attachment"):
        wiki.read("img/pot.png")
