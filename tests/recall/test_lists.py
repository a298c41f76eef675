"""The order and make-up of a list of hits."""

import random

import pytest

from wiki_engine import Wiki

from ..helpers import configure, paths

WORDS = "pump valve filter hose tank meter garden well pipe seal motor drain spring winter repair leak".split()


@pytest.fixture(params=["default", "static"])
def tiered(request, wiki, root, clock):
    configure(root, f'model = "{request.param}"')
    with Wiki(root, clock=clock) as opened:
        yield opened


def session(*turns):
    return "---\ntype: session\n---\n" + "\n\n".join(f"**{speaker}**: {text}" for speaker, text in turns)


def places(reply):
    return [(hit["path"], hit["lines"][0], hit["score"]) for hit in reply["hits"]]


def test_a_page_asked_for_by_name_is_first_at_any_limit(wiki, put):
    for number in range(500):
        put(f"notes/{number}.md", f"Norvik Marine called. Norvik Marine wants order {number}.")
    put("clients/nm.md", "---\naliases: [The Boatyard]\n---\n# Norvik Marine\n\n" + "They pay late. " * 60)
    put("clients/ölsen-rope.md", "Sells cordage.")
    put("notes/yard.md", "The boatyard, the boatyard! Ölsen rope is kept at the boatyard.")
    for limit in (1, 5, 10, 15):
        assert paths(wiki.recall("Norvik Marine", limit=limit))[0] == "clients/nm.md"
    for query in ("norvik marine?", "Who is Norvik Marine?", "the boatyard", "[[clients/nm]]"):
        assert paths(wiki.recall(query))[0] == "clients/nm.md", query
    assert paths(wiki.recall("Ölsen Rope"))[0] == "clients/ölsen-rope.md"
    assert "clients/nm.md" not in paths(wiki.recall("Norvik Marine", folder="notes"))


@pytest.mark.parametrize("per_page", [None, 2])
def test_a_longer_list_only_extends_a_shorter_one(tiered, put, per_page):
    chance = random.Random(1)
    for number in range(40):
        sections = [f"## Part {part}\n\n{' '.join(chance.choices(WORDS, k=6))}" for part in range(chance.randint(1, 8))]
        put(f"p{number}.md", "\n\n".join(sections))
    put("chat.md", session(*[(who, " ".join(chance.choices(WORDS, k=5)) + "?") for who in ["user", "assistant"] * 8]))
    tiered.index(wait=True)
    for _ in range(3):
        ask = {"query": " ".join(chance.sample(WORDS, 3)), "per_page": per_page, "max_tokens": 100_000}
        longest = places(tiered.recall(limit=120, **ask))
        assert len(set(longest)) == len(longest) > 40
        assert [score for *_, score in longest] == sorted((score for *_, score in longest), reverse=True)
        for limit in (1, 4, 10, 21, 40):
            assert places(tiered.recall(limit=limit, **ask)) == longest[:limit]
        second_page = tiered.recall(limit=15, offset=15, **ask)
        assert places(second_page) == longest[15:30] and second_page["total"] > 30


def test_no_page_crowds_out_the_others(wiki, put):
    sections = [f"## Pump repair {part}\n\nPump repair, step {part}: {WORDS[part % 16]}." for part in range(300)]
    put("manual.md", "\n\n".join(sections))
    others = ["The pump had its repair in May.", "Ana does repair work on any pump.", "Pump repair costs 80 euros."]
    for number, text in enumerate(others):
        put(f"note{number}.md", text)
    assert {"manual.md", "note0.md", "note1.md", "note2.md"} <= set(paths(wiki.recall("pump repair", limit=6)))
    assert paths(wiki.recall("pump repair step", limit=30)).count("manual.md") > 20


def test_the_turns_of_one_conversation_may_fill_the_list(wiki, put):
    sights = ["the castle", "a fado bar", "the tram museum", "the aquarium"]
    put("trip.md", session(*[("Ana", f"In Lisbon we visited {sight}.") for sight in sights]))
    put("other.md", "Lisbon is the capital of Portugal.")
    assert paths(wiki.recall("what did Ana visit in Lisbon", limit=4)) == ["trip.md"] * 4


@pytest.mark.parametrize(
    ("turn", "brings_reply"),
    [
        ("Who repairs the garden pump?", True),
        ("The garden pump has stopped. Any idea why?", True),
        ("The garden pump has stopped. How is your dog?", False),
    ],
)
def test_a_question_brings_its_reply_unless_it_asks_about_something_else(wiki, put, turn, brings_reply):
    put("chat.md", f"---\ntype: session\n---\n**Ana:** {turn}\n\n**Bo:** Ask Maren.\n")
    hits = wiki.recall("garden pump")["hits"]
    assert any(hit.get("via", "").startswith("answers") for hit in hits) == brings_reply


def test_an_error_that_was_solved_brings_its_fix(tiered, put):
    error = "psycopg.OperationalError: connection refused on port 5433"
    put("old.md", session(("user", error), ("assistant", "Start the tunnel first, with `make tunnel`.")))
    for number in range(12):
        put(f"note{number}.md", f"A connection on port {number} of the switch was refused an error report.")
    texts = [hit["text"] for hit in tiered.recall(error, limit=2, relevant_only=True)["hits"]]
    assert error in texts[0] and "make tunnel" in texts[1]
    assert "make tunnel" in tiered.context(f"I get this again:\n{error}", layers="facts")["context_xml"]


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("since 2031-03-01", {"03-01", "03-04", "03-11"}),
        ("before 2031-03-01", {"01-10", "02-28"}),
        ("since last week", {"03-04", "03-11"}),
    ],
)
def test_a_bound_in_the_query_is_what_it_says(wiki, put, words, days):
    jobs = {"01-10": "oil", "02-28": "belt", "03-01": "filter", "03-04": "plugs", "03-11": "coolant"}
    for day, job in jobs.items():
        put(f"2031-{day}.md", f"The engine was serviced: new {job}.")
    assert {path[5:10] for path in paths(wiki.recall(f"engine serviced {words}", limit=len(days)))} == days


def test_a_month_as_a_filter_lasts_to_its_end(wiki, put):
    for day in ("02-28", "03-04", "04-01"):
        put(f"2026-{day}.md", "The engine was serviced.")
    assert paths(wiki.recall("engine", since="2026-03", until="2026-03")) == ["2026-03-04.md"]
