"""What a host is given of the facts that were learned."""

from .test_learning import job_of, learn, said, talk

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


def test_a_host_hears_of_a_new_name_that_no_session_set_beside_the_old(wiki, clock):
    talk(wiki, "a", "Firing logs go to the `kiln-logs` branch.")
    learn(wiki, said("Firing logs go to the `kiln-logs` branch."))
    clock.advance(days=1)
    talk(wiki, "b", "Push the logs to firings/v1.")
    reply = wiki.answer_job(job_of(wiki)["id"], {"items": [], "renamed": {"kiln-logs": "firings/v1"}})
    assert "now say" in reply["notices"][0]
    assert "renamed to `firings/v1`" in wiki.context(event="startup", session="t")["context_xml"]
