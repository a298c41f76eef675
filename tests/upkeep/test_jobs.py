import json
import os
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from wiki_engine import Wiki
from wiki_engine.base.errors import ConflictError, InvalidError
from wiki_engine.recall import recall as finding
from wiki_engine.upkeep.jobs import diary, queue

from ..helpers import configure, paths, tree
from ..servers import serving
from ..stubs import eventually

SAID = "The boat shed floods every spring, so keep the tools upstairs."
SUMMARY = {"summary": "The boat shed floods every spring."}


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


def test_extract(wiki):
    wiki.record_turn("s", SAID)
    reply = {"facts": ["The boat shed floods every spring."], "rules": ["Keep the tools upstairs."]}
    answer(wiki, "extract", f"<think>{{hm}}</think>Sure:\n```json\n{json.dumps(reply)}\n```")
    assert wiki.rules()["rules"][0]["text"] == "Keep the tools upstairs."
    assert wiki.read("facts/the-boat-shed-floods-every-spring")["frontmatter"]["source"] == "agent:model"


def test_a_stale_answer_is_refused(wiki):
    wiki.record_turn("s", SAID)
    (job,) = due(wiki, "diary")
    wiki.record_turn("s", "Actually it was the garage.")
    with pytest.raises(ConflictError):
        wiki.answer_job(job["id"], SUMMARY)


def test_diaries_fold_into_one(wiki, monkeypatch):
    monkeypatch.setattr(diary, "FOLD_AT", 2)
    for round_ in "ab":
        for session in "12":
            wiki.record_turn(round_ + session, SAID)
            answer(wiki, "diary", SUMMARY)
        answer(wiki, "fold", SUMMARY)
    assert wiki.context(layers="diary")["layers"] == {"diary": 1}


def test_a_live_session_gets_a_goal_check_and_a_quiet_one_stays_ended(wiki, root, folder):
    with Wiki(root) as live:
        for number in range(6):
            path = live.record_turn("s", f"{SAID} {number}", "Noted.")["path"]
        assert not due(live, "extract")
        answer(live, "goal", {"drifted": True})
        assert "drifted" in live.context(session="s", layers="warning")["context_xml"]
        os.utime(folder / path, (time.time() - 7200,) * 2)
        answer(live, "diary", SUMMARY)
        assert due(live, "extract")
        live.record_turn("s", "One more thing.")
        assert not due(live, "extract")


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


def test_retype(wiki):
    path = wiki.remember("Herons wade slowly.")["path"]
    answer(wiki, "retype", {"type": "learning"})
    assert wiki.read(path)["frontmatter"]["type"] == "learning"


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
    wiki.record_turn("s", f"{SAID}\nSarah knows.\n555 010 9999")
    monkeypatch.setenv("NEXUS_WIKI_MASK_PERSONAL", "true")
    prompts = []
    with with_model(lambda prompt: prompts.append(prompt) or says(json.dumps(SUMMARY | {"facts": []}))) as helped:
        assert [job["kind"] for job in helped.run_jobs()["done"]] == ["extract", "diary"]
        assert helped.jobs()["total"] == 0
    assert not [prompt for prompt in prompts if "Sarah" in prompt or "9999" in prompt]


def test_a_long_lived_process_drains_them_by_itself(wiki, folder, with_model, monkeypatch):
    path = wiki.record_turn("s", SAID)["path"]
    monkeypatch.setattr(queue, "EVERY_SECONDS", 0.05)
    with with_model(lambda _: says(json.dumps(SUMMARY))) as helped:
        helped.watch()
        eventually(lambda: "diary:" in (folder / path).read_text())


def test_a_prompt_that_the_server_refuses_holds_up_no_other(wiki, with_model):
    wiki.record_turn("s", SAID)
    with with_model(lambda p: (400, {}, b"too long") if "user_said" in p else says(json.dumps(SUMMARY))) as helped:
        assert [job["kind"] for job in helped.run_jobs()["done"]] == ["diary"]


@pytest.mark.parametrize(
    "reply",
    [says("la " * 50_000), says(None), says('{"summary": "boat boat boat boat boat boat boat", "facts": 3}'),
     (200, {}, b"<html>"), (200, {}, b"[]"), (500, {}, b"")],
    ids=["prose", "null", "babble", "html", "list", "broken"],
)  # fmt: skip
def test_a_babbling_model_changes_nothing(wiki, folder, with_model, reply):
    wiki.record_turn("s", SAID)
    before = tree(folder)
    with with_model(lambda _: reply) as helped:
        result = helped.run_jobs()
        assert result["failed"] and not result["done"] and not helped.recall("quasar")["relevant"]
    assert tree(folder) == before


def test_a_slow_or_dead_model_blocks_nothing(wiki, root, clock, with_model, monkeypatch):
    wiki.record_turn("s", SAID)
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
    wiki.remember("Herons wade slowly.")
    answers = [(400, {}, b"no")]
    with with_model(lambda _: answers[-1]) as helped:
        assert [len(helped.run_jobs()["failed"]) for _ in range(queue.TRIES + 1)] == [1] * queue.TRIES + [0]
        monkeypatch.setenv("NEXUS_WIKI_LLM_MODEL", "large")
        answers.append(says('{"type": "learning"}'))
        with Wiki(root, clock=clock) as changed:
            assert [job["kind"] for job in changed.run_jobs()["done"]] == ["retype"]


def test_one_projects_sessions_give_another_project_no_job(wiki, root, clock, tmp_path, monkeypatch):
    for name in ("own", "other"):
        Wiki.init(tmp_path / name).close()
    monkeypatch.setenv("NEXUS_WIKI_PERSONAL", str(tmp_path / "own"))
    with Wiki(root, clock=clock) as here, Wiki(tmp_path / "other", clock=clock) as there:
        here.record_turn("s", SAID)
        assert not due(there, "extract")
        answer(here, "extract", {"facts": ["The boat shed floods every spring."]})
        assert (here.list(folder="facts")["total"], there.list(folder="facts")["total"]) == (1, 0)


def test_under_review_no_job_is_offered_whose_answer_would_be_refused(wiki, root, clock):
    wiki.remember(facts=["Zork frobs the quux", "Ana likes tea", "Ana likes coffee"])
    assert due(wiki, "retype") and due(wiki, "judge")
    configure(root, "review = true")
    with Wiki(root, clock=clock) as reviewed:
        assert reviewed.jobs()["jobs"] == []
