import json

import frontmatter
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wiki_engine import InvalidError
from wiki_engine.pages.frontmatter import new_header, read_header, set_properties
from wiki_engine.pages.page import Page

from ..helpers import REPOSITORY, paths, tree

ENTRIES = [
    "ver: 1.10 # keep\n", "slot:   12:30\n", "country: NO\n", "zip: 01234\n", "# a comment: é\n", "名前: 部署 🚀\n",
    "quoted: 'it''s'\n", "block: |\n  one\n\n  two\n", "list:\n  - a # first\n  - b\n", "flow: [ a,b ]\n", "empty:\n",
    "nested:\n  deep: {x: 1}\n", "\n", "day: 2031-02-30\n",
]  # fmt: skip
OLD = [
    "target: old\n",
    "target:\n",
    "target: 'é 🚀'\n",
    "target: [x, y]\n",
    "target:\n- x\n- y\n",
    "target: >\n  x\n",
    "",
]
SCALARS = st.text(max_size=12) | st.integers(-999, 999) | st.booleans() | st.sampled_from(["no", "007", "[[a]]", 1 / 3])
YAML = st.lists(
    st.sampled_from([*"\n\n :-[]{},'\"#&*!|>?%\t\ré\0\x85\ufeff", "a", "a: ", "\nb: ", "- ", "&a ", "*a", "..."])
)


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(ENTRIES), unique=True), st.integers(0, 14), st.sampled_from(OLD),
    st.none() | SCALARS | st.lists(SCALARS, max_size=3), st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]), st.text(max_size=30),
)  # fmt: skip
def test_an_edit_keeps_every_unrelated_byte(entries, at, old, value, eol, mark, body):
    at = at if old else len(entries)
    before = mark + "".join(["---\ntitle: Café\n", *entries[:at]]).replace("\n", eol)
    after = "".join([*entries[at:], "---\n"]).replace("\n", eol) + body
    text = before + old.replace("\n", eol) + after
    edited = set_properties(text, {"target": value})
    assert edited.startswith(before) and edited.endswith(after)
    assert "\n" not in edited[len(before) : len(edited) - len(after)].replace(eol, "")
    assert read_header(edited).values.get("target") == value


@settings(max_examples=600)
@given(YAML)
def test_any_header_is_read_and_an_edit_is_exact_or_refused(pieces):
    text = f"---\na: {''.join(pieces)}\n---\nbody\n"
    page = Page("a.md", text.encode())
    assert page.title and page.passages and page.links is not None
    for name, value in [("a", ["x"]), ("a", None), ("new", "y")]:
        try:
            edited = set_properties(text, {name: value})
        except InvalidError:
            continue
        assert read_header(edited).values.get(name) == value and edited.endswith("---\nbody\n")


def test_titles_stay_as_typed_and_an_impossible_date_is_harmless(wiki, put):
    for name, line in {"a": "title: 2031-04-09", "b": "title: 1984", "c": "created: 2031-02-30"}.items():
        put(f"n/{name}.md", f"---\n{line}\n---\nquartz\n")
    assert [page["title"] for page in wiki.list(folder="n")["pages"]] == ["2031-04-09", "1984", "c"]
    assert len(wiki.recall("quartz", folder="n")["hits"]) == 3


@pytest.mark.parametrize("asked", ["ops,db", ["ops", "db"], "#OPS, db", ["db,ops"]])
def test_equivalent_tags_give_equal_results(wiki, put, asked):
    for name, tags in {"a": "ops, db", "b": "[ops, db]", "c": '"#ops"', "d": ""}.items():
        put(f"{name}.md", f"---\ntags: {tags}\n---\ntext\n")
    assert paths(wiki.list(tags=asked), "pages") == ["a.md", "b.md"]
    assert paths(wiki.list(tags="ops"), "pages") == ["a.md", "b.md", "c.md"]


def test_a_byte_order_mark_hides_nothing_and_is_kept(wiki, put):
    file = put("n/a.md", "\ufeff---\ntitle: Kiln\n---\nhot")
    assert wiki.list(folder="n")["pages"][0]["title"] == "Kiln" and wiki.status()["problems"] == 0
    wiki.write("n/a", properties={"tags": ["x"]})
    assert file.read_bytes() == b"\xef\xbb\xbf---\ntitle: Kiln\ntags: [x]\n---\nhot"


def test_crlf_is_parsed_and_kept(wiki, put):
    file = put("a.md", "---\r\ntitle: Dock\r\n---\r\nboats\r\n")
    assert wiki.read("a")["frontmatter"] == {"title": "Dock"}
    wiki.write("a", "ropes\nnets", mode="append")
    assert file.read_bytes() == b"---\r\ntitle: Dock\r\n---\r\nboats\r\nropes\r\nnets\r\n"


@pytest.mark.parametrize("line", ["title: Plan: phase two", 'summary: "open quote', "a: 1\na: 2", "a: " + "[" * 99])
def test_broken_yaml_stops_nothing_and_is_never_rewritten(wiki, put, folder, line):
    for number in range(20):
        put(f"n/{number}.md", f"good {number}")
    put("n/bad.md", f"---\n{line}\n---\nzeppelin\n")
    before = tree(folder)
    assert wiki.index()["problems"] == 1 and wiki.list(folder="n")["total"] == 21
    assert paths(wiki.recall("zeppelin"))[0] == "n/bad.md"
    with pytest.raises(InvalidError, match=r"Line [23]"):
        wiki.write("n/bad", properties={"tags": ["x"]})
    assert tree(folder) == before


def test_adding_a_tag_touches_only_the_tags_line(wiki, put):
    text = "---\nver: 1.10 # keep\ntags: [a] # mine\nslot: 12:30\ncountry: NO\n---\nbody"
    file = put("a.md", text)
    wiki.write("a", properties={"tags": ["a", "b"]})
    assert file.read_text() == text.replace("[a]", "[a, b]")
    assert wiki.read("a")["frontmatter"] == {"ver": "1.10", "tags": ["a", "b"], "slot": "12:30", "country": "NO"}


def test_a_float_keeps_its_precision(wiki):
    wiki.write("a", "text", properties={"share": 1 / 3})
    assert wiki.read("a")["frontmatter"] == {"share": 1 / 3}


def test_prose_between_two_rules_is_body(wiki, put):
    text = "---\nThe zeppelin left at dawn.\n\n---\nIt came back.\n"
    file = put("a.md", text)
    assert "zeppelin" in wiki.recall("zeppelin")["hits"][0]["text"]
    wiki.write("a", properties={"x": 1})
    assert file.read_text() == "---\nx: 1\n---\n" + text


@pytest.mark.parametrize("edit", [{"properties": {"a": 1}}, {"content": "x", "mode": "append"}])
def test_a_latin_1_page_is_reported_and_never_garbled(wiki, put, edit):
    file = put("old.md", b"caf\xe9 cr\xe8me")
    put("good.md", "zeppelin")
    assert wiki.index()["problems"] == 1 and paths(wiki.recall("zeppelin"))[0] == "good.md"
    with pytest.raises(InvalidError, match="UTF-8"):
        wiki.write("old", **edit)
    assert file.read_bytes() == b"caf\xe9 cr\xe8me"


def as_plain(value):
    """Python-frontmatter makes objects of dates, where a page keeps their text."""
    return json.loads(json.dumps(value, default=lambda date: date.isoformat().replace("+00:00", "Z")))


def assert_read_alike(text):
    values, body = frontmatter.parse(text)
    header = read_header(text)
    assert (as_plain(values), body) == (header.values, text[header.body :].strip())


def test_python_frontmatter_reads_the_pages_that_a_wiki_writes_as_we_do(wiki, folder):
    wiki.remember("The no: 1.10 build runs on 'birch' #2.", subject="on", attribute="0123", tags=["yes", "12:30"])
    wiki.record_turn("1e3", "What is the plan?", "Ship it.")
    wiki.write("a", "Text", properties={"rating": 6.5, "done": True, "code": "007", "see": ["[[b|c]]"], "2026": "~"})
    files = [*folder.rglob("*.md"), *(REPOSITORY / "example-wiki").rglob("*.md")]
    assert len(files) > 40
    for file in files:
        assert_read_alike(file.read_text("utf-8"))


AWKWARD = st.sampled_from(
    ["no", "On", "1.10", "0123", "12:30", "1e3", "~", "2026-02-30", "2026-03-04T10", "2026-03-04"]
)
SCALARS = st.text(max_size=12) | AWKWARD | st.integers(-999, 999) | st.booleans() | st.sampled_from([0.5, 1e-7])


@given(st.dictionaries(st.from_regex(r"[a-z]{1,4}", fullmatch=True), SCALARS | st.lists(SCALARS), min_size=1))
def test_python_frontmatter_reads_any_header_that_we_write_as_we_do(values):
    assert_read_alike(new_header(values) + "Text")
