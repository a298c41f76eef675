"""A hit carries what makes it readable, and a page that a prompt names is given."""

import pytest

from ..helpers import paths


@pytest.mark.parametrize("max_tokens", [6000, 90])
def test_a_row_comes_with_its_header(wiki, root, max_tokens):
    rows = [f"P{number},{number * 7},bay {number % 9}" for number in range(300)]
    (root / "stock.csv").write_text("\n".join(["sep=,", "Stock in May", "part,count,place", *rows]))
    wiki.ingest(str(root / "stock.csv"))
    hit = wiki.recall("P217", max_tokens=max_tokens, limit=1)["hits"][0]
    assert hit["text"].startswith("| part | count | place |\n| --- |") and "| P217 | 1519 |" in hit["text"]
    assert hit["text"].split("\n", 2)[2] in wiki.read(hit["path"], lines=hit["lines"])["content"]


def test_the_lines_that_answer_are_injected(wiki, put):
    lines = [f"- Day {day}: the tide was high, and the harbour was quiet." for day in range(30)]
    put("harbour.md", "\n".join([*lines, "- The spare key of the boathouse hangs behind the stove."]))
    assert "behind the stove" in wiki.context("where is the spare key of the boathouse?")["context_xml"]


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
