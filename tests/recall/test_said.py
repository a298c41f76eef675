import pytest

from wiki_engine.base.caller import Caller, acting_as


@pytest.mark.parametrize("prompt", ["How hot is the kiln fired?", "find the kiln firing heat", "kiln firing heat"])
def test_the_prompt_that_is_being_answered_is_no_hit(wiki, put, prompt):
    put("notes/kiln.md", "The kiln is fired at 1,200 degrees.\n")
    with acting_as(Caller("claude-code", is_agent=True, is_host=True)):
        wiki.record_turn("s", prompt)
        wiki.record_turn("t", "The glaze cracked in the second kiln firing.")
    assert not [hit for hit in wiki.recall(prompt)["hits"] if prompt in hit["text"]]
    assert "glaze cracked" in wiki.recall("cracked glaze")["hits"][0]["text"]


def test_an_agent_is_not_shown_its_own_open_prompt_however_that_is_worded(wiki):
    with acting_as(Caller("claude-code", is_agent=True, is_host=True)):
        wiki.record_turn("s", "need a between() on Query")
    for host, count in ("claude-code", 0), ("codex", 1):
        with acting_as(Caller(host, is_agent=True)):
            assert sum("between()" in hit["text"] for hit in wiki.recall("Query range bounds")["hits"]) == count


def test_a_reply_does_not_outrank_the_turn_that_it_borrows_from(wiki):
    wiki.record_turn("s", "We store tickets in SQLite.", "I have added the table.")
    turns = [hit["text"] for hit in wiki.recall("do we store tickets in SQLite?")["hits"] if "**" in hit["text"]]
    assert turns[0] == "**user**: We store tickets in SQLite."


def test_tomorrow_is_shown_with_its_date(wiki, clock):
    wiki.record_turn("s", "The inspection is tomorrow.", "Good luck.")
    wiki.remember("The crane inspection is in two weeks.")
    assert not [hit for hit in wiki.recall("inspection")["hits"] if "when" in hit]
    clock.advance(days=40)
    shown = {hit.get("when") for hit in wiki.recall("which inspection is tomorrow?")["hits"]}
    assert shown - {None} == {"tomorrow = 2031-03-13", "in two weeks = 2031-03-26"}
