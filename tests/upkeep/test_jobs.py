import json
import os
import re
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from wiki_engine import Wiki
from wiki_engine.base.errors import ConflictError, InvalidError
from wiki_engine.recall import recall as finding
from wiki_engine.sessions.learn import waiting
from wiki_engine.upkeep.jobs import queue

from ..helpers import configure, paths, tree
from ..servers import serving
from ..stubs import eventually

SAID = "The boat shed floods every spring, so keep the tools upstairs."
FLOODS = "The boat shed floods every spring."
LEARNED = {"items": [{"kind": "fact", "text": FLOODS, "quote": FLOODS}]}


def talk(wiki, session="s", said=SAID):
    return wiki.save_session(session=session, messages=[{"role": "user", "content": said}])["path"]


def due(wiki, kind):
    return [job for job in wiki.jobs(limit=100)["jobs"] if job["kind"] == kind]


def answer(wiki, kind, reply):
    """Answer the one job of a kind, which first refuses nonsense and afterwards is no longer due."""
    (job,) = due(wiki, kind)
    for nonsense in ("no JSON here", {"unrelated": 1}, {"summary": "Purple monkeys juggle.", "facts": [7]}):
        with pytest.raises(InvalidError):
            wiki.answer_job(job["id"], nonsense)
    wiki.answer_job(job["id"], reply)
    assert not due(wiki, kind)


def test_an_answer_may_be_wrapped_in_prose(wiki):
    talk(wiki)
    answer(wiki, "learn", f"<think>{{hm}}</think>Sure:\n```json\n{json.dumps(LEARNED)}\n```")
    assert wiki.read("facts/the-boat-shed-floods-every-spring")["frontmatter"]["source"] == "agent:learn"


def test_a_stale_answer_is_refused(wiki):
    talk(wiki)
    (job,) = due(wiki, "learn")
    talk(wiki, said="Actually it was the garage.")
    with pytest.raises(ConflictError):
        wiki.answer_job(job["id"], LEARNED)


def test_a_live_session_gets_a_goal_check_and_a_quiet_one_is_learned(wiki, root, folder):
    with Wiki(root) as live:
        for number in range(6):
            path = live.record_turn("s", f"{SAID} {number}", "Noted.")["path"]
        assert not due(live, "learn")
        answer(live, "goal", {"drifted": True})
        assert "drifted" in live.context(session="s", layers="warning")["context_xml"]
        os.utime(folder / path, (time.time() - 7200,) * 2)
        answer(live, "learn", {"items": []})
        assert not due(live, "goal")
        live.record_turn("s", "One more thing.")
        assert not due(live, "learn")


def test_consolidate(wiki):
    things = ["stores canoes in winter", "opens onto the lake", "was built from larch"]
    wiki.remember(facts=[f"The Boathouse {thing}." for thing in things], type="fact")
    wiki.maintain()
    answer(wiki, "consolidate", {"summary": "The Boathouse stores canoes by the lake."})
    (path,) = paths(wiki.list(type="insight"), "pages")
    assert "## Summary\n\nThe Boathouse stores canoes by" in wiki.read(path)["content"]


def test_judge_cannot_overrule_the_user(wiki):
    own = wiki.remember("The shed is painted red.")["path"]
    other = wiki.remember("Someone saw green paint on the shed.", source="agent")["path"]
    wiki.relate(other, own, relation="contradicts")
    (job,) = due(wiki, "judge")
    sides = ["first", "second"][:: 1 if job["prompt"].index("red") < job["prompt"].index("green") else -1]
    with pytest.raises(InvalidError, match="person"):
        wiki.answer_job(job["id"], {"keep": sides[1]})
    answer(wiki, "judge", {"keep": sides[0]})
    assert wiki.read(other)["frontmatter"]["status"] == "deprecated"


def test_research_is_off_then_gives_untrusted_hints(wiki, root, monkeypatch):
    results = [{"href": "https://example.org/kilns", "title": "Kilns", "body": "Stoneware matures at cone ten."}]
    library = SimpleNamespace(DDGS=lambda **_: SimpleNamespace(text=lambda *_, **__: results))
    monkeypatch.setitem(sys.modules, "ddgs", library)
    with pytest.raises(InvalidError, match="off"):
        wiki.research("stoneware")
    monkeypatch.setenv("NEXUS_WIKI_RESEARCH", "true")
    with Wiki(root) as curious:
        curious.research("stoneware")
        answer(curious, "research", {"facts": [{"text": results[0]["body"], "url": results[0]["href"]}]})
        reply = curious.context("at which cone does stoneware mature?")
        assert reply["layers"] == {"hints": 1} and 'trust="untrusted"' in reply["context_xml"]
        assert curious.status()["pending"] == 1


def says(content):
    return 200, {}, json.dumps({"choices": [{"message": {"content": content}}]}).encode()


@pytest.fixture
def with_model(wiki, root, clock, monkeypatch):
    @contextmanager
    def connect(model):
        with serving(lambda _, body: model(json.loads(body)["messages"][0]["content"])) as url:
            monkeypatch.setenv("NEXUS_WIKI_LLM_URL", f"{url}/v1")
            monkeypatch.setenv("NEXUS_WIKI_LLM_MODEL", "small")
            with Wiki(root, clock=clock) as opened:
                yield opened

    return connect


def test_an_endpoint_drains_the_jobs_and_sees_no_personal_details(wiki, with_model, monkeypatch):
    talk(wiki, said=f"{SAID}\nSarah knows.\n555 010 9999")
    monkeypatch.setenv("NEXUS_WIKI_MASK_PERSONAL", "true")
    prompts = []
    with with_model(lambda prompt: prompts.append(prompt) or says(json.dumps(LEARNED))) as helped:
        assert [job["kind"] for job in helped.run_jobs()["done"]] == ["learn"]
        assert helped.jobs()["total"] == 0
    assert not [prompt for prompt in prompts if "Sarah" in prompt or "9999" in prompt]


def test_unasked_only_the_days_first_call_is_made_for_a_lone_session(wiki, clock, folder, with_model, monkeypatch):
    first = talk(wiki, "first")
    monkeypatch.setattr(queue, "EVERY_SECONDS", 0.05)
    with with_model(lambda _: says(json.dumps(LEARNED))) as helped:
        queue.when_due(helped._store)
        path = talk(wiki)
        queue.when_due(helped._store)
        assert ["learned:" in (folder / page).read_text() for page in (first, path)] == [True, False]
        clock.advance(days=1)
        helped.watch()
        eventually(lambda: "learned:" in (folder / path).read_text())


def test_a_prompt_that_the_server_refuses_holds_up_no_other(wiki, with_model, monkeypatch):
    monkeypatch.setattr(waiting, "BATCH_SESSIONS", 1)
    talk(wiki, "a", "A poisoned prompt.")
    talk(wiki, "b")
    with with_model(lambda p: (400, {}, b"too long") if "poisoned" in p else says(json.dumps(LEARNED))) as helped:
        assert sum(len(helped.run_jobs()["done"]) for _ in range(queue.TRIES)) == 1


def test_the_daily_cap_holds_and_status_shows_what_was_spent(wiki, clock, with_model, monkeypatch):
    monkeypatch.setattr(waiting, "BATCH_SESSIONS", 1)
    monkeypatch.setenv("NEXUS_WIKI_LLM_CALLS_PER_DAY", "2")
    for session in "abc":
        talk(wiki, session)
    assert wiki.status()["learning"].startswith("3 sessions waiting. Run the MCP prompt")
    with with_model(lambda _: says('{"items": []}')) as helped:
        run = helped.run_jobs()
        assert len(run["done"]) == 2 and "used up" in run["notices"][0] and not helped.run_jobs()["done"]
        assert re.match("1 session waiting.*Spent today: 2 of 2 calls", helped.status()["learning"])
        clock.advance(days=1)
        assert len(helped.run_jobs()["done"]) == 1 and "In all: 3 calls" in helped.status()["learning"]


@pytest.mark.parametrize(
    "reply",
    [says("la " * 50_000), says(None), says('{"summary": "boat boat boat boat boat boat boat", "facts": 3}'),
     (200, {}, b"<html>"), (200, {}, b"[]"), (500, {}, b"")],
    ids=["prose", "null", "babble", "html", "list", "broken"],
)  # fmt: skip
def test_a_babbling_model_changes_nothing(wiki, folder, with_model, reply):
    talk(wiki)
    before = tree(folder)
    with with_model(lambda _: reply) as helped:
        result = helped.run_jobs()
        assert result["failed"] and not result["done"] and not helped.recall("quasar")["relevant"]
    assert tree(folder) == before


def test_a_slow_or_dead_model_blocks_nothing(wiki, root, clock, with_model, monkeypatch):
    talk(wiki)
    asked, release = threading.Event(), threading.Event()
    with with_model(lambda _: (asked.set(), release.wait(60), says("{}"))[-1]) as helped:
        worker = threading.Thread(target=helped.run_jobs)
        worker.start()
        assert asked.wait(60) and helped.remember("Ana likes tea.") and worker.is_alive()
        monkeypatch.setattr(queue, "ANSWER_SECONDS", 0.1)
        monkeypatch.setattr(finding, "REPHRASE_SECONDS", 0.1)
        assert len(helped.run_jobs()["failed"]) == 1 and not helped.recall("quasar")["relevant"]
        release.set()
        worker.join()
    with Wiki(root, clock=clock) as alone:  # the server has gone
        assert len(alone.run_jobs()["failed"]) == 1


def test_only_a_query_that_finds_nothing_is_rephrased(wiki, with_model):
    path = wiki.remember("Staging runs on cedar.")["path"]
    prompts = []
    with with_model(lambda prompt: prompts.append(prompt) or says('{"query": "staging runs on"}')) as helped:
        assert helped.recall("staging cedar")["relevant"] and not prompts
        reply = helped.recall("that thingamajig")
        assert paths(reply)[0] == path and "staging runs on" in reply["notices"][0]


def test_a_job_that_one_model_refused_is_tried_by_the_next(wiki, root, clock, with_model, monkeypatch):
    talk(wiki)
    answers = [(400, {}, b"no")]
    with with_model(lambda _: answers[-1]) as helped:
        assert [len(helped.run_jobs()["failed"]) for _ in range(queue.TRIES + 1)] == [1] * queue.TRIES + [0]
        monkeypatch.setenv("NEXUS_WIKI_LLM_MODEL", "large")
        answers.append(says(json.dumps(LEARNED)))
        with Wiki(root, clock=clock) as changed:
            assert [job["kind"] for job in changed.run_jobs()["done"]] == ["learn"]


def test_one_projects_sessions_give_another_project_no_job(wiki, root, clock, tmp_path, monkeypatch):
    for name in ("own", "other"):
        Wiki.init(tmp_path / name).close()
    monkeypatch.setenv("NEXUS_WIKI_PERSONAL", str(tmp_path / "own"))
    with Wiki(root, clock=clock) as here, Wiki(tmp_path / "other", clock=clock) as there:
        talk(here)
        assert not due(there, "learn")
        answer(here, "learn", LEARNED)
        assert (here.list(folder="facts")["total"], there.list(folder="facts")["total"]) == (1, 0)


def test_under_review_no_job_is_offered_whose_answer_would_be_refused(wiki, root, clock):
    wiki.remember(facts=["Ana likes tea", "Ana likes coffee"])
    assert due(wiki, "judge")
    configure(root, "review = true")
    with Wiki(root, clock=clock) as reviewed:
        assert reviewed.jobs()["jobs"] == []
