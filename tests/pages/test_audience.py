import pytest

from wiki_engine.index.queries.overview import private_pages
from wiki_engine.pages.audience import is_private
from wiki_engine.pages.page import Page

PRIVATE = [
    ("sessions/a.md", "session: s1", "Hello."),
    ("sessions/diary.md", "type: diary", "A week of work."),
    ("user/profile.md", "", "Likes tea."),
    ("facts/a.md", "type: preference", "Tabs are nicer."),
    ("facts/a.md", "scope: Personal", "The kiln is hot."),
    ("notes/a.md", "scope: personal", "The kiln is hot."),
    ("facts/a.md", "source: user:4f2a", "The kiln is hot."),
    ("facts/a.md", "source: user:4f2a\nscope: personal\nbranch: kiln", "The kiln is hot."),
    ("rules/a.md", "source: agent:model", "Never fire the kiln."),
    ("rules/a.md", "source: user:CLAUDE.local.md", "Never fire the kiln."),
    ("rules/a.md", "source: user:~/.claude/CLAUDE.md", "Never fire the kiln."),
    ("facts/a.md", "source: agent", "The user has no Docker on this machine."),
    ("facts/a.md", "source: user", "My salary is modest."),
    ("facts/a.md", "source: user", "I need insulin at noon."),
    ("facts/a.md", "source: agent", "The user cannot install Docker."),
    ("facts/a.md", "source: agent", "The user said that her daughter is ill."),
    ("CLAUDE.local.md", "", "My sandbox is cedar."),
    ("facts/a.md", "tags: [feedback]", "Answers were too long."),
    ("facts/a.md", "source: [broken", "The kiln is hot."),
    ("notes/a.md", "scope: project", "The code is <private>x7</private>."),
    ("projects/kiln/todos.md", "", "- [ ] See a doctor ([[sessions/a|today]])"),
    ("projects/kiln/todos.md", "", "# To do: kiln\n\n- [ ] See a doctor"),
]
SHARED = [
    ("sessions/dragons.md", "", "The party reached the cave."),
    ("facts/a.md", "source: agent", "The user table has an index."),
    ("rules/a.md", "source: user:CLAUDE.md", "Never fire the kiln."),
    ("rules/a.md", "source: user:.cursorrules", "Never fire the kiln."),
    ("rules/a.md", "source: user:4f2a\nscope: project", "Never fire the kiln."),
    ("decisions/a.md", "source: user", "I chose Postgres."),
    ("notes/a.md", "", "My notes say that `<private>` hides text."),
    ("projects/kiln/todos.md", "", "- [ ] Buy clay"),
]


@pytest.mark.parametrize("path, header, body", PRIVATE + SHARED)
def test_whom_a_page_is_for(path, header, body):
    text = f"---\n{header}\n---\n{body}\n" if header else body
    assert is_private(Page(path, text.encode())) == ((path, header, body) in PRIVATE)


def test_what_is_made_from_a_private_page_is_private_unless_it_says_otherwise(wiki):
    fact = wiki.remember("The kiln is hot.", scope="personal")["path"]
    wiki.write("one", f'---\nderived_from: ["[[{fact[:-3]}]]"]\n---\nHot.')
    wiki.write("two", '---\nderived_from: ["[[one]]"]\n---\nWarm.')
    wiki.write("three", '---\nscope: project\nderived_from: ["[[one]]"]\n---\nMild.')
    assert private_pages(wiki._store.db) == [fact, "one.md", "two.md", "user/profile.md"]


def test_what_replaces_a_personal_fact_is_personal_unless_it_says_otherwise(wiki):
    old = wiki.remember("The raise is 4 percent.", scope="personal")["path"]
    new = wiki.remember("The raise is 6 percent.", supersedes=old)
    assert new["private"]
    assert "private" not in wiki.remember("The raise is 5 percent.", supersedes=new["path"], scope="project")


@pytest.mark.parametrize("merge", [False, True])
def test_a_move_shares_nothing(wiki, merge):
    wiki.write("user/health", "The rash is back.")
    wiki.write("notes/week", "A quiet week.")
    moved = wiki.move("user/health", "notes/week" if merge else "notes/health", merge=merge)["path"]
    assert wiki.provenance(moved)["private"]
    assert not wiki.provenance(wiki.share(moved)["path"])["private"]


@pytest.mark.parametrize("above", ["\n", "# Pay\r\n\r\n", "\ufeff  "])
def test_a_header_out_of_place_still_keeps_its_page_private(above):
    def says(header, body):
        return is_private(Page("pay.md", f"{above}---\r\n  tags: [pay]\r\n  {header}\r\n---\r\n{body}\r\n".encode()))

    assert says("scope: personal", "The bonus is small.") and not says("year: 2030", "scope: personal is a property.")
