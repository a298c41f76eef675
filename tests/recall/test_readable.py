"""A hit carries what makes it readable, and a page that a prompt names is given."""

from html import unescape

import pytest

from wiki_engine import Wiki

from ..helpers import configure, paths


@pytest.mark.parametrize("max_tokens", [6000, 90])
def test_a_row_comes_with_its_header(wiki, root, max_tokens):
    rows = [f"P{number},{number * 7},bay {number % 9}" for number in range(300)]
    (root / "stock.csv").write_text("\n".join(["sep=,", "Stock in May", "part,count,place", *rows]))
    wiki.ingest(str(root / "stock.csv"))
    hit = wiki.recall("P217", max_tokens=max_tokens, limit=1)["hits"][0]
    assert hit["text"].startswith("| part | count | place |\n| --- |") and "| P217 | 1519 |" in hit["text"]
    assert hit["text"].split("\n", 2)[2] in wiki.read(hit["path"], lines=hit["lines"])["content"]


@pytest.mark.parametrize("max_tokens", [2000, 80])
def test_the_lines_that_answer_are_injected(wiki, put, max_tokens):
    lines = [f"- Day {day}: the tide was high, and the harbour was quiet." for day in range(30)]
    put("harbour.md", "\n".join([*lines, "- The spare key of the boathouse hangs behind the stove."]))
    xml = wiki.context("where is the spare key of the boathouse?", max_tokens=max_tokens)["context_xml"]
    assert "behind the stove" in xml


@pytest.mark.parametrize("body", ["", "# Salt Road\n", "## Notes\n\n## Quotes\n", "We saw it at the harbour.\n"])
def test_a_page_comes_with_its_properties(wiki, put, body):
    put("Salt Road.md", f'---\ndirector: "[[Ines Varga]]"\nyear: 1998\ncreated: 2030-01-01\n---\n{body}')
    hit = wiki.recall("who directed Salt Road?")["hits"][0]
    if "harbour" in body:
        assert hit["properties"] == {"director": "Ines Varga", "year": "1998"}
    else:
        assert (hit["text"], hit["lines"]) == ("director: Ines Varga\nyear: 1998", [1, 5]) and "properties" not in hit
    assert "director: Ines Varga" in wiki.context("who directed Salt Road?")["context_xml"]


def test_what_a_prompt_names_is_given_once(wiki, put):
    put("log.md", "".join(f"## Day {day}\n\nAna Silva, Oskar and 王小明 saw the ferry.\n\n" for day in range(300)))
    put("people/ana-silva.md", "# Ana Silva\n\nKeeps the books.")
    put("people/Oskar Lind.md", "---\naliases: [Oskar]\n---\nMends engines.")
    put("people/王小明.md", "负责采购。")
    put("Settings.md", "Open the panel on the left.")
    cases = {
        "Who is Ana Silva?": "books", "Wer ist Ana Silva?": "books", "draft a birthday mail to ana silva": "books",
        "Tell me about Oskar": "engines", "Should we invite Oskar to dinner?": "engines", "王小明是谁？": "采购",
    }  # fmt: skip
    for prompt, said in cases.items():
        assert wiki.context(prompt, layers="facts")["context_xml"].count(said) == 1, prompt
    assert paths(wiki.recall("Wer ist Ana Silva?"))[0] == "people/ana-silva.md"
    assert "panel" not in wiki.context("refactor the compiler so that tests get fresh settings")["context_xml"]
    told = [wiki.context("Who is Ana Silva?", session="s", event="prompt")["context_xml"] for _ in range(2)]
    assert ["books" in xml for xml in told] == [True, False]


def test_names_are_known_as_people_type_them(wiki, put):
    put("log.md", "".join(f"## Day {day}\n\nThe ferry left on time.\n\n" for day in range(300)))
    names = "Will|Her|AT&T|Pepe|Bosse|Mara O'Neill|Søren Łuk|Amélie (2001)|The Thing|Search".split("|")
    for name in names:
        put(f"{name}.md", "---\nshelf: top\n---\n")
    cases = {
        "Who is Will?": ["Will"], "what is AT&T?": ["AT&T"], "Who directed Her?": ["Her"],
        "Pepe and Bosse are coming to dinner": ["Pepe", "Bosse"], "Ask Pepe to book a table for dinner": ["Pepe"],
        "who is mara oneill": ["Mara O'Neill"], "who is soren luk": ["Søren Łuk"],
        "buy tickets for Amelie tonight": ["Amélie (2001)"], "buy tickets for The Thing tonight": ["The Thing"],
        "Will you rebase the branch?": [], "Search the compiler for unused imports": [], "what is wrong?": [],
        "the thing that parses dates crashes on leap years": [],
    }  # fmt: skip
    for prompt, meant in cases.items():
        xml = unescape(wiki.context(prompt, layers="facts")["context_xml"])
        assert [name for name in names if f'"{name}.md"' in xml] == meant, prompt


@pytest.mark.parametrize("row", ["| {} |\r\n", "  | {} |\n", "> | {} |\n", "{}\n"])
@pytest.mark.parametrize("max_tokens", [6000, 60])
def test_rows_are_whole_and_below_their_header_in_any_kind_of_table(wiki, put, row, max_tokens):
    cells = ["part | count", "--- | ---", *(f"P{number} | {number * 7} in all" for number in range(300))]
    put("stock.md", "Stock in May\n\n" + "".join(map(row.format, cells)))
    head, _, *rows = wiki.recall("P217", max_tokens=max_tokens, limit=1)["hits"][0]["text"].splitlines()
    assert "part | count" in head and "P217 | 1519" in str(rows) and all("in all" in row for row in rows)


def test_of_many_properties_the_one_that_is_asked_for_is_given(wiki, put):
    others = "".join(f"field{number}: a long value that nobody asked for\n" for number in range(20))
    put("Salt Road.md", f"---\n{others}composer: Ines Varga\n---\nSeen in May.\n")
    question = "who is the composer of Salt Road?"
    for max_tokens in (6000, 50):
        assert wiki.recall(question, max_tokens=max_tokens)["hits"][0]["properties"]["composer"] == "Ines Varga"
    assert "Ines Varga" in wiki.context(question)["context_xml"]


def test_a_question_on_an_identifier_is_answered_in_a_large_wiki(wiki, root, put):
    configure(root, 'model = "static"')
    put("log.md", "".join(f"## Day {day}\n\nThe ferry left on time.\n\n" for day in range(1600)))
    put("stock.md", "| part | count |\n|---|---|\n" + "".join(f"| P{part} | {part * 7} |\n" for part in range(300)))
    with Wiki(root) as opened:
        assert "| P217 | 1519 |" in opened.context("what is the count of P217?")["context_xml"]
        assert "stock.md" not in opened.context("what is the count of P999?")["context_xml"]
