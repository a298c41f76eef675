import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from wiki_engine.pages.links import matches, retarget
from wiki_engine.pages.page import Page

from ..stubs import query

BLOCKS = [
    "# Title", "## Closed ##", "### C#", "Setext\n======", "Two\nlines\n---", "Plain @ text.", "#tag and @", "---",
    "***", "- one @\n- two", "1. one\n   - nested @\n2. two", "- item\n\n  more @", "> quote @\n> more",
    "```sh\n# no @\n\nx\n```", "~~~\n```\n@\n~~~", "````\n```\n@\n```\n````", "> ```\n> @\n> ```",
    "- item\n  ```\n  # no @\n  ```", "1. step\n\n   ```\n   @\n   ```", "Text\n\n    indented @",
    "| a | b |\n|---|---|\n| @ | 2 |", "Inline `@` code.", "Double ``a ` @`` code.", "> [!note]\n> callout @",
    "- [ ] task @\n\t- sub @", "2031 was a year @",
]  # fmt: skip
PIECES = [*"\n\n\r \t#>-*`~=[]|()\\^%é部!", "```", "[[", "]]", "word", "1. ", "<!--", "-->", "---\n", "    "]


def page(text):
    return Page("n/page.md", text.encode())


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
def test_headings_and_code_agree_with_commonmark(eol):
    parser = MarkdownIt()
    for seed in range(400):
        first, *parts = "\n\n".join(["Intro", *random.Random(seed).choices(BLOCKS, k=6)]).split("@")
        text = (first + "".join(f"[[t{at}]]{part}" for at, part in enumerate(parts))).replace("\n", eol)
        tokens, ours = parser.parse(text), page(text)
        headings = [
            (int(token.tag[1]), " ".join(tokens[at + 1].content.split()))
            for at, token in enumerate(tokens)
            if token.type == "heading_open"
        ]
        prose = " ".join(child.content for token in tokens for child in token.children or [] if child.type == "text")
        assert [heading[:2] for heading in ours.structure.headings] == headings, text
        assert [link.target for link in ours.links] == [f"t{n}" for n in range(len(parts)) if f"[[t{n}]]" in prose], (
            text
        )


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text())
def test_any_text_parses_into_passages_as_written(text):
    parsed = page(text)
    assert len(parsed.prose) == len(text) and parsed.title and parsed.tags is not None
    assert all(0 <= link.start <= link.end <= len(text) for link in parsed.links)
    for passage in parsed.passages:
        assert passage.text in "\n".join(parsed.text.split("\n")[passage.first_line - 1 : passage.last_line])


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("[[a]] ![[b.png]] [[c|label]]", [("a", ""), ("b.png", ""), ("c", "")]),
        ("[[a#Care|x]] [[a#^id]] [[#Here]]", [("a", "Care"), ("a", "^id"), ("", "Here")]),
        ("| [[a\\|label]] |", [("a", "")]),
        ("[x](my%20page.md#Top) [y](<b c.md>)", [("my page.md", "Top"), ("b c.md", "")]),
        ("[x](https://example.com/a.md) [m](mailto:a@example.com)", []),
        ("```\nif [[ -d out ]]\n```\n`[[demo]]` %% [[a]] %% <!-- [[b]] --> \\[[c]]", []),
        ('---\nsee: ["[[a]]"]\n---\n[[b]]', [("a", ""), ("b", "")]),
        ("A stray ` tick\n# Heading\n[[a]] and `code`", [("a", "")]),
        ("$x[[0]]$ and\n$$\ny[[1]]\n$$\n[[a]]", [("a", "")]),
        ("From $5 for [[a]] to $6, [[b]]/$7, or \\$8 [[c]]$", [("a", ""), ("b", ""), ("c", "")]),
        ("[[$ABC]] [[$DEF]], $5 for [[$GHI]]", [("$ABC", ""), ("$DEF", ""), ("$GHI", "")]),
        ("| $5 | [[a]] | 6$ |", [("a", "")]),
        ("[![alt](b.png)](a.md)", [("a.md", ""), ("b.png", "")]),
        ("[x]( a.md 'T' ) [two\nlines](b.md (T))", [("a.md", ""), ("b.md", "")]),
        ("[x](a\\_\\(1.md) [y](b&amp;c.md) ![](d.png?raw=true)", [("a_(1.md", ""), ("b&c.md", ""), ("d.png", "")]),
        ('[x][k] [y]\n\n[K]: a#Top "T"\r\n[y]:\n  <b c.md>\n[z]: d.md', [("a", "Top"), ("b c.md", ""), ("d.md", "")]),
        ("[user]: hello\n\n[^1]: a.md\n\n[w]: https://example.com/a.md", []),
        ('<img width="9" src="a b.png"> <a href=\'c.md#T\'>c</a>', [("a b.png", ""), ("c.md", "T")]),
        ("- a stray ` tick\n- [[a]]\n- `code`", [("a", "")]),
    ],
)
def test_links_are_found(text, links):
    assert [link[:2] for link in page(text).links] == links


@pytest.mark.parametrize(
    ("target", "source", "found"),
    [
        ("KILN", "a.md", ["tools/Kiln.md"]),
        ("blue/setup", "red/a.md", ["blue/setup.md"]),
        ("setup", "red/a.md", ["red/setup.md"]),
        ("setup", "a.md", ["red/setup.md", "blue/setup.md"]),
        ("../blue/setup.md", "red/a.md", ["blue/setup.md"]),
        ("cafe\u0301", "a.md", ["café.md"]),
        ("iln", "a.md", []),
    ],
)
def test_links_resolve_as_in_obsidian(target, source, found):
    assert matches(target, source, ["tools/Kiln.md", "red/setup.md", "blue/setup.md", "café.md"]) == found


def test_edges_follow_their_target_and_code_makes_none(wiki, put, root):
    put("a.md", "[[kiln]] `[[demo]]`\n```\nif [[ -d out ]]\n```\n")
    edges = "select written, target from links where source = 'a.md'"
    wiki.index()
    assert query(root, edges) == [("kiln", None)]
    wiki.write("tools/kiln", "hot")
    assert query(root, edges) == [("kiln", "tools/kiln.md")]


def test_passages_follow_headings():
    passages = page("---\na: 1\n---\n# Top\nintro\n\n## Sub\none\n\ntwo\n## Bare\n").passages
    assert [passage[:4] for passage in passages] == [
        ("Top", 5, 5, "intro"),
        ("Top > Sub", 8, 10, "one\n\ntwo"),
        ("Top > Bare", 11, 11, "## Bare"),
    ]


@pytest.mark.parametrize("unit", ["A sentence. ", "数据库", "line\n"])
def test_a_long_block_is_cut_and_loses_nothing(unit):
    texts = [passage.text for passage in page(unit * 2000).passages]
    assert max(map(len, texts)) <= 2000 and "".join("".join(texts).split()) == "".join(unit.split()) * 2000


def test_a_huge_heading_is_not_repeated_in_every_passage():
    passages = page(f"# {'x' * 50_000}\n\n" + "A sentence. " * 1000).passages
    assert len(passages) > 5 and max(len(passage.heading) for passage in passages) <= 300


@given(
    st.text("ab é部%20()&;'_!,+", min_size=1)
    .map(str.strip)
    .filter(lambda name: name and "%%" not in name and "''" not in name)
)
def test_a_respelled_link_reads_back_as_its_new_target(name):
    old = page("---\nk: '[[x]]'\n---\n[[x#h|l]] [l](x#h) [l](<x>) <img src='x'> [r]\n\n[r]: x 'T'\n")
    new = page(retarget(old.text, dict.fromkeys(old.links, f"{name}.md")))
    assert [link[:2] for link in new.links] == [(f"{name}.md", link.anchor) for link in old.links]
    assert len(new.links) == 6
