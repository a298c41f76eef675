"""What is retired stays retired, whatever a transcript says."""

import pytest

from wiki_engine.recall.annotations import Marker

from ..helpers import paths

JENKINS, DRONE = "We use Jenkins for CI.", "We use Drone for CI."


def turn_hit(wiki):
    return next(hit for hit in wiki.recall("Jenkins CI")["hits"] if hit.get("type") == "session")


@pytest.mark.parametrize("how", ["forgotten", "superseded"])
@pytest.mark.parametrize("said", [JENKINS, "By the way, our CI is all on Jenkins these days."])
def test_a_turn_that_states_a_retired_fact_is_marked_and_never_injected(wiki, said, how):
    wiki.record_turn("monday", said, "Understood.")
    fact = wiki.remember(JENKINS)["path"]
    assert "state" not in turn_hit(wiki)
    successor = wiki.update(fact, DRONE)["path"] if how == "superseded" else wiki.forget(fact) and None
    hit = turn_hit(wiki)
    assert (hit["state"], hit.get("superseded_by"), paths(hit, "retired")) == (how, successor, [fact])
    if successor:
        assert hit["retired"][0]["replaced_by"]["text"] == DRONE
    for prompt in ("Which server do we use for our CI builds, Jenkins?", None):
        assert "Jenkins" not in wiki.context(prompt, session="tuesday")["context_xml"]


@pytest.mark.parametrize(
    ("text", "is_retired"),
    [
        ("Fix the build. We use Jenkins for CI, so look at the Jenkinsfile.", True),
        ("The cache is enabled", True),
        ("We moved CI from Jenkins to Drone, so we use Drone for CI.", False),
        ("We do not use Jenkins for CI.", False),
        ("We don't really use Jenkins for any CI job.", False),
        ("No, we use Jenkins for CI, not Travis.", True),
        ("We use Drone for CI.", False),
        ("We use CI for every branch.", False),
        ("Jenkins was the name of my first cat.", False),
        ("The cache is not enabled", False),
        ("Staging runs on oak", False),
        ("Production runs on birch", False),
        ("The office is in Tartu", False),
    ],
)
def test_which_sentences_state_a_retired_fact(retirements, text, is_retired):
    assert bool(retirements.retired_in(text)) == is_retired


@pytest.fixture
def retirements(wiki):
    slot = {"subject": "office", "attribute": "town"}
    towns = [{"text": f"The office is in {town}", **slot} for town in ("Tartu", "Graz", "Tartu")]
    texts = [JENKINS, "Staging runs on birch", "The cache is enabled", "The cache is not enabled"]
    jenkins, birch, *_ = paths(wiki.remember(facts=[*texts, "Production runs on birch", *towns]), "results")
    wiki.update(jenkins, DRONE)
    wiki.forget(birch)
    return Marker({"project": wiki._store})


def test_a_summary_loses_only_the_retired_sentence(retirements):
    summary = "We set up the build. We use Jenkins for CI. Tests pass."
    assert retirements.without_retired(summary) == "We set up the build. Tests pass."


def test_learning_an_old_session_brings_nothing_back(wiki, clock):
    wiki.save_session("Monday", messages=[{"role": "user", "content": "Our builds run on Jenkins, on the pier host."}])
    clock.advance(days=1)
    wiki.forget(wiki.remember("Our builds run on Jenkins", source="agent")["path"])
    wiki.remember("The pier host is not for builds")
    (job,) = (job for job in wiki.jobs(limit=50)["jobs"] if job["kind"] == "learn")
    before = wiki.list(folder="facts")["total"]
    said = ["Our builds run on Jenkins", "The pier host is for builds"]
    reply = wiki.answer_job(job["id"], {"items": [{"kind": "fact", "text": text, "quote": said[0]} for text in said]})
    assert [item["outcome"] for item in reply["items"]] == ["outdated", "outdated"]
    assert wiki.list(folder="facts")["total"] == before
