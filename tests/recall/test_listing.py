import json
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wiki_engine import InvalidError, Wiki

from ..helpers import configure, paths
from ..stubs import WordEmbedder, query

BOOKS = {
    "dune": 'rating: 9\nyear: 1965\ntype: ["[[Books]]"]\nauthor: "[[People/Frank Herbert|Frank]]"\n'
    "genre: [scifi, epic]\nread: 2026-03-04\ntags: [shelf/top]\nprint: {pages: 412}",
    "emma": "Rating: 10\nyear: 1815\ntype: [[Books]]\nauthor: '[Jane](Jane%20Austen.md)'\ngenre: Romance\n"
    "read: 2026-03-31T22:00\npython: '>=3.11'",
    "ubik": 'rating: "6.5"\nyear: 1969\ntype: Books\ngenre:\n  - SciFi\nread: 1 April 2026\nlent: false',
    "zine": "rating: unrated\nyear:\ngenre: []\ndate: 2026-03-04",
}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    root = tmp_path_factory.mktemp("shelf")
    for name, header in BOOKS.items():
        (root / f"{name}.md").write_text(f"---\n{header}\n---\nOn the #shelf.\n")
    Wiki.init(root, here=True).close()
    with Wiki(root, embedder=WordEmbedder()) as wiki:
        yield wiki


def names(reply):
    return " ".join(path.removesuffix(".md") for path in paths(reply, "pages"))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("rating>6", "dune emma ubik"),
        ("rating >= 9", "dune emma"),
        (["rating>6.5", "rating<10"], "dune"),
        ("rating!=9", "emma ubik zine"),
        ("rating=unrated", "zine"),
        ("year", "dune emma ubik"),
        ("!genre", "zine"),
        ("lent", "ubik"),
        ("lent=False", "ubik"),
        ("read=2026-03", "dune emma"),
        ("read>2026-03", "ubik"),
        ("read<=2026-03-31", "dune emma"),
        ("read<2026-03-31", "dune"),
        ("read>=2026", "dune emma ubik"),
        ("type=Books", "dune emma ubik"),
        ("type=note", "zine"),
        ("author=frank herbert", "dune"),
        ("author=[[Frank Herbert|F. H.]]", "dune"),
        ("author=Frank|Jane Austen", "dune emma"),
        ("author~herb", "dune"),
        ("genre=scifi", "dune ubik"),
        (["genre=scifi", "genre=epic"], "dune"),
        ("genre=[epic, romance]", "dune emma"),
        ("tag=shelf/top", "dune"),
        ("tags!=shelf/top", "emma ubik zine"),
        ("print.pages>400", "dune"),
        ("title~UB", "ubik"),
        ("!date", "dune emma ubik"),
        ("modified>2001-01-01", "dune emma ubik zine"),
        ('python=">=3.11"', "emma"),
        ("genre=x'); --", ""),
        ({"Genre": ["epic", "romance"], "rating": 9}, "dune"),
        ('["rating>9"]', "emma"),
        ('{"rating": 9}', "dune"),
        ({"rating": ">9"}, "emma"),
        ({"python": ">=3.11"}, "emma"),
    ],
)
def test_a_question_about_properties(shelf, where, expected):
    assert names(shelf.list(where=where)) == expected


@pytest.mark.parametrize(
    "where",
    [
        *["rating>high", "rating=>6", "rating>>6", "rating<>6", "rating>", ">6", "rating=", "rating: 6", "rating 6"],
        *["rating=9 and year<1970", "rating>6, year<1970", "!rating=6", "read>03/04/2026", "read>2026-13-01", "a=|"],
        *["genre=epic, year=1965", "genre=epic year=1965"],
        *[{"rating>": 6}, {"rating": {"$gt": 6}}],
    ],
)
def test_a_filter_that_cannot_be_understood_is_an_error(shelf, where):
    with pytest.raises(InvalidError):
        shelf.list(where=where)


PIECES = st.sampled_from([*"<>=!~|[]\"' ,.-:é\0", "2026", "03", "9999", "0001", "T", "May", "1e999", "UTC", "+", "9"])


@given(st.sampled_from(["read", "rating", "date", "tags"]), st.sampled_from("=><~"), st.lists(PIECES).map("".join))
def test_any_filter_is_answered_or_refused(shelf, name, sign, value):
    with suppress(InvalidError):
        assert shelf.list(where=[name + sign + value])["total"] in range(len(BOOKS) + 1)


def test_the_same_conditions_narrow_recall_and_search(shelf):
    assert paths(shelf.recall("shelf", where=["rating>9"])) == ["emma.md"]
    assert paths(shelf.search("shelf", where=["rating>9"]), "matches") == ["emma.md"]


def test_a_mistyped_property_is_named(shelf):
    assert "Did you mean 'rating'" in shelf.list(where="ratng>6")["notices"][0]
    assert "genre=A|B" in shelf.list(where=["genre=epic", "genre=romance"])["notices"][0]
    with pytest.raises(InvalidError, match="Did you mean 'year'"):
        shelf.list(order="-yaer")


def test_a_month_runs_to_its_end(shelf):
    assert names(shelf.list(since="2026-03", until="2026-03")) == "zine"


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("year", "emma dune ubik zine"),
        ("-year", "ubik dune emma zine"),
        ("rating", "ubik dune emma zine"),
        ("-rating", "emma dune ubik zine"),
        ("-read", "ubik emma dune zine"),
        ("genre,-year", "emma ubik dune zine"),
        ("-path", "zine ubik emma dune"),
    ],
)
def test_pages_sort_by_any_property(shelf, order, expected):
    assert names(shelf.list(order=order)) == expected
    paged = shelf.list(order=order, offset=1, limit=2)
    assert (names(paged).split(), paged["total"]) == (expected.split()[1:3], 4)


def test_columns_hold_values_as_written(shelf):
    (page,) = shelf.list(limit=1, columns="Year, genre,lent,tags,title,print.pages")["pages"]
    assert list(page["properties"].items()) == [
        ("Year", 1965), ("genre", ["scifi", "epic"]), ("lent", None), ("tags", ["shelf/top", "shelf"]),
        ("title", "dune"), ("print.pages", 412),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tags", {"shelf": 4, "shelf/top": 1}),
        ("genre", {"scifi": 2, "epic": 1, "Romance": 1}),
        ("type", {"Books": 3, "note": 1}),
    ],
)
def test_values_are_counted(shelf, name, expected):
    assert [(row["value"], row["pages"]) for row in shelf.list(count=name)["counts"]] == list(expected.items())


def test_open_tasks_are_listed(wiki, put):
    put("a.md", "- [ ] Buy `clay`\r\n- [x] Done\r\n```\r\n- [ ] code\r\n```\r\n> 1. [/] Fire it\r\n- [ ]\r\n[ ] no\r\n")
    put("b.md", "---\nstatus: deprecated\n---\n- [ ] Given up\n")
    assert [tuple(task.values()) for task in wiki.list(tasks=True)["tasks"]] == [
        ("a.md", 1, "Buy `clay`"),
        ("a.md", 6, "Fire it"),
    ]
    put("a.md", "- [x] Buy clay\n")
    assert wiki.list(tasks=True)["total"] == 0


def test_only_current_pages_can_be_listed(wiki, put):
    put("n/ended.md", "---\nvalid_until: 2020-01-01\n---\nA")
    put("n/new.md", '---\nsupersedes: "[[old]]"\n---\nB')
    put("n/old.md", "C")
    assert [page.get("state") for page in wiki.list(folder="n")["pages"]] == ["not valid", None, "superseded"]
    assert wiki.list(folder="n")["pages"][2]["superseded_by"] == "n/new.md"
    current = wiki.list(folder="n", include_inactive=False)
    assert (names(current), current["total"]) == ("n/new", 1)


def test_a_vaults_own_keys_give_titles_and_dates_at_once(wiki, put, root):
    put("n/a.md", "---\nName: Kiln Log\nlast_updated: 2026-03-04\ncreated: 2020-01-01\n---\nText")
    assert wiki.list(folder="n")["pages"][0]["title"] == "a"
    configure(root, 'title_keys = "name"\ndate_keys = ["ingested", "Last_Updated"]')
    (page,) = wiki.list(since="2026-03", until="2026-03")["pages"]
    assert (page["title"], page["date"]) == ("Kiln Log", "2026-03-04")


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs to change the time zone")
def test_a_day_stays_that_day_after_a_journey(wiki, put, monkeypatch):
    put("2026-03-04.md", "Text")
    for zone in ("JST-9", "PST8"):
        with monkeypatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            listed = wiki.list(since="2026-03-04", until="2026-03-04")["pages"]
        time.tzset()
        assert [page["date"] for page in listed] == ["2026-03-04"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_page_reads_the_same_however_it_was_saved(wiki, put, end):
    put("n/a.md", end.join(["---", "title: true", "tags: clay", "---", "One", "Cafe\u0301 hours", ""]))
    assert wiki.list(tags="clay")["pages"][0]["title"] == "true" and wiki.index()["problems"] == 0
    for typed in ("caf\u00e9", "cafe\u0301"):
        assert wiki.search(typed)["matches"] == [{"path": "n/a.md", "line": 6, "text": "Caf\u00e9 hours"}]
    wiki.write("n/a", properties={"done": True})
    assert names(wiki.list(tags="clay", where="done")) == "n/a"


def test_lines_that_end_in_cr_are_read_as_lines(wiki, put):
    put("n/a.md", "# Kiln\r\rFired twice.\r")
    put("n/b.md", "Glazes\r- [ ] Sieve the slip\r")
    assert wiki.list(folder="n")["pages"][0]["title"] == "Kiln" and wiki.index()["problems"] == 0
    assert [(task["line"], task["text"]) for task in wiki.list(tasks=True)["tasks"]] == [(2, "Sieve the slip")]


def test_a_picture_in_a_heading_is_not_indexed(root, put):
    picture = f"![](data:image/png;base64,{'iVBORw0KGgo/' * 17_000})"
    put("a.md", f"# Kiln {picture}\n\n" + "Some words on glazes.\n\n" * 2000 + picture)
    with Wiki(root, embedder=WordEmbedder()) as wiki:
        assert wiki.recall("glazes")["hits"][0]["title"] == "Kiln"
    assert query(root, "select total(length(text) + length(heading) + length(terms)) from passages")[0][0] < 150_000


def test_a_canvas_is_searchable_and_boards_have_links(wiki, put, root):
    cards = [{"type": "text", "text": '# Plan\nThe "zeppelin" needs [[kiln]]'}, {"type": "file", "file": "n/glaze.md"}]
    put("plan.canvas", json.dumps({"nodes": cards, "edges": [{"label": "moors \ud83d"}]}, indent=1))
    put("shelf.base", 'filters:\n  and:\n    - file.hasLink("kiln")\n')
    put("broken.canvas", '{"nodes": [')
    for name in ("kiln", "glaze"):
        put(f"n/{name}.md", "Text")
    assert paths(wiki.recall("zeppelin", method="keyword"))[0] == "plan.canvas"
    assert wiki.search('"zeppelin"')["matches"] == [
        {"path": "plan.canvas", "line": 5, "text": 'The "zeppelin" needs [[kiln]]'}
    ]
    assert query(root, "select source, target from links where source not like '%.md' order by 1, 2") == [
        ("plan.canvas", "n/glaze.md"), ("plan.canvas", "n/kiln.md"), ("shelf.base", "n/kiln.md"),
    ]  # fmt: skip
    assert "canvas" not in names(wiki.list()) and names(wiki.list(type="base")) == "shelf.base"
    assert wiki.index()["problems"] == 1


@pytest.mark.parametrize(("condition", "odd"), [("rating>6", "8/10"), ("rating<=2026-03-01", "last spring")])
def test_a_value_that_cannot_be_compared_is_named(wiki, put, condition, odd):
    put("films/odd.md", f"---\nrating: {odd}\n---\n")
    put("films/unrated.md", "---\nrating:\n---\n")
    put("wines/other.md", "---\nrating: dry\n---\n")
    (notice,) = wiki.list(where=condition, folder="films")["notices"]
    assert "On 1 page," in notice and f"In films/odd.md it is '{odd}'" in notice
