"""What a host is given of the facts that were learned."""

from .test_learning import learn, said, talk

DECISIONS = [
    "The glaze tests keep their `approx` assertions.",
    "Kiln logs are rotated every week by `rotate`.",
    "Invoices are numbered by year.",
    "The pump is primed from the rain tank.",
]


def test_the_start_has_only_the_latest_decisions_and_a_prompt_only_those_on_its_subject(wiki, clock):
    for text in DECISIONS:
        talk(wiki, text, text)
        clock.advance(hours=1)
    learn(wiki, *(said(text, topic="Studio") for text in DECISIONS))
    start = wiki.context(event="startup", session="t")["context_xml"]
    assert [text in start for text in DECISIONS] == [False, False, True, True] and "Studio" in start
    assert DECISIONS[1] in wiki.context("How often are kiln logs rotated?", event="prompt", session="t")["context_xml"]
    assert DECISIONS[0] not in wiki.context("run the tests again", event="prompt", session="t")["context_xml"]
