"""What is injected for a prompt, and above all what is not."""

import pytest

from wiki_engine import Wiki
from wiki_engine.text.prompt import has_subject, questions_in

from ..helpers import configure

TRACE = (
    "Traceback (most recent call last):\n"
    + "".join(f'  File "/srv/app/layer{depth}.py", line {depth}, in call\n    return step(x)\n' for depth in range(40))
    + "redis.exceptions.ConnectionError: max number of clients reached"
)


@pytest.fixture(params=["default", "static", "none"])
def injected(request, wiki, root, clock):
    configure(root, f'model = "{request.param}"')
    with Wiki(root, clock=clock) as opened:
        yield lambda prompt: opened.context(prompt, layers="facts")["context_xml"]


@pytest.mark.parametrize("text", ["", "ok do it", "it still fails", "Thanks, that works!", "try again", "2", "👍"])
def test_steering_has_no_subject(text):
    assert not has_subject(text) and not questions_in(text)


@pytest.mark.parametrize("text", ["redis", "ok, deploy it", "ERR-4012 again", "数据库"])
def test_one_word_can_be_a_subject(text):
    assert questions_in(text) == [text]


def test_a_paste_is_asked_as_its_request_and_its_error():
    assert questions_in(f"The nightly import dies.\n```\n{TRACE}\n```\nCan you fix it?") == [
        "The nightly import dies.",
        "redis.exceptions.ConnectionError: max number of clients reached",
    ]


def test_prompts_that_only_steer_bring_no_old_turns(injected, put):
    turns = [
        "**user**: ok do it",
        "**assistant**: OK.",
        "**user**: it still fails",
        "**assistant**: 3 failed, 9 passed",
    ]
    put("sessions/old.md", "\n\n".join([*turns, "**user**: run the tests", "**assistant**: The tests ran."]))
    for prompt in ("check the logs", "ok do it", "it still fails", "run the tests"):
        assert "page=" not in injected(prompt), prompt


def test_a_long_messy_prompt_finds_what_its_parts_are_about(injected, put):
    put("facts/redis.md", "Redis says max number of clients reached when workers leak connections.")
    put("facts/invoices.md", "Invoices are exported to the accountant as CSV each month.")
    put("facts/lunch.md", "The team has lunch at noon.")
    xml = injected(f"How are invoices exported to the accountant?\n\n{TRACE}")
    assert "leak connections" in xml and "as CSV" in xml and "lunch" not in xml


def test_only_a_few_of_many_good_passages_are_injected(injected, put):
    for number, place in enumerate(["attic", "cellar", "garage", "office", "barn", "shed", "porch", "loft"]):
        put(f"note{number}.md", f"Nightly database backups are copied to the disk in the {place}.")
    assert 1 <= injected("where are nightly database backups copied?").count("page=") <= 4


def test_relevant_takes_meaning_and_not_a_shared_word(wiki, put):
    put("a.md", "Customers can get their money back within thirty days of buying.")
    put("b.md", "The office plants are watered on Mondays.")
    reply = wiki.recall("what is our refund policy?")
    assert reply["relevant"] and reply["hits"][0]["path"] == "a.md"
    assert not wiki.recall("which office printer can scan documents to email?")["relevant"]


def test_a_word_that_a_large_wiki_never_uses_counts_against_relevance(wiki, root, put):
    configure(root, 'model = "static"')
    put("paying.md", "Customers pay for a subscription by card or by bank transfer.")
    put("log.md", "".join(f"## Day {day}\n\nThe ferry left on time.\n\n" for day in range(1600)))

    def relevance():
        with Wiki(root) as opened:
            hits = opened.recall("can customers pay for a subscription in dogecoin?", explain=True)["hits"]
        return next(hit["relevance"] for hit in hits if hit["path"] == "paying.md")

    unheard_of = relevance()
    put("pets.md", "The neighbour's dog is called Dogecoin.")
    assert relevance() > unheard_of + 0.07


@pytest.mark.parametrize(
    "code", ["`[[ -f /etc/ferry ]]`", "[[ -f /etc/ferry ]]", "rows[[0]]", "``[[a|b]]``", "\n```toml\n[[bin]]\n```\n"]
)
def test_code_that_looks_like_a_link_is_injected_as_written(wiki, code):
    wiki.remember(f"The [[tools/Launcher|launcher]] of the ferry service needs {code} in [[docs/Config]]")
    xml = wiki.context("what does the launcher of the ferry service need?")["context_xml"]
    assert f"The launcher of the ferry service needs {code} in Config" in xml


def test_a_paragraph_that_starts_with_a_space_is_no_empty_heading(put, injected):
    put("notes/a.md", " The kiln is fired at 1,200 degrees for stoneware.\n")
    assert "1,200 degrees" in injected("At how many degrees is the kiln fired for stoneware?")
