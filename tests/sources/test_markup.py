"""Whatever markdown they are given, the readers lose none of its words and let no control character through."""

import re

from hypothesis import given
from hypothesis import strategies as st

from wiki_engine.pages.page import Page
from wiki_engine.skills.procedure import find_procedure
from wiki_engine.skills.standalone import standalone
from wiki_engine.sources.memories.instructions import statements

OPENINGS = ["", "", "- ", "  - ", "1. ", "2. ", "   ", "> ", "> - ", "    ", "**", "| ", "<b>"]
ENDINGS = ["", ".", ":", "\n", "\n\n## Part", "\n\n## Steps\n", "\n```sh", "\n```", "\r", "\x01"]


@st.composite
def texts(draw):
    """Lines of any shape. Each holds one word of its own: w0, w1 and so on."""
    shapes = draw(st.lists(st.tuples(st.sampled_from(OPENINGS), st.sampled_from(ENDINGS)), max_size=12))
    return "".join(f"{opening}Turn the w{number} dial{ending}\n" for number, (opening, ending) in enumerate(shapes))


def own_words(text):
    return re.findall(r"\bw\d+\b", text)


@given(texts())
def test_every_line_of_an_instruction_file_is_in_a_statement(text):
    assert set(own_words(str([[*context, said] for context, said in statements(text)]))) == set(own_words(text))


@given(texts())
def test_a_skill_holds_each_line_of_its_page_once(text):
    page = Page("dial.md", f"1. Find the dial.\n2. Clean the dial.\n\n{text}".encode())
    skill = standalone(find_procedure(page, page.body, "dial").text)
    assert own_words(skill) == own_words(text)
    assert "\x01" not in skill


def test_code_is_left_as_it_is():
    text = "See [[a/b#Care]] and [c](c.md) ^id\n\n`[[x]]` %%no%%\n\n~~~\n[[ -d out ]] %%\n\n\n\n<!-- y -->\n~~~"
    assert standalone(text) == "See Care and c\n\n`[[x]]`\n\n~~~\n[[ -d out ]] %%\n\n\n\n<!-- y -->\n~~~"
