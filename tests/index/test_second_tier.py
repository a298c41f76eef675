import os
import shutil
import subprocess
import sys

import pytest

from wiki_engine import Wiki
from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.index import where
from wiki_engine.index.vectors import second as tiers
from wiki_engine.models import transformer

from ..helpers import configure, paths
from ..stubs import eventually, query

THINGS = "pump valve filter hose tank meter pipe seal motor drain".split()
JOBS = ["was cleaned", "leaks", "needs paint", "is on order", "makes a noise", "was sold", "is frozen"]
WITH_VECTORS = (
    "select path from pages join passages on page = pages.id join second_vectors using (digest) where vector not null"
)


@pytest.fixture
def notes(put):
    """More than a single answer would wait for."""
    for thing in THINGS:
        for number, job in enumerate(JOBS):
            put(f"{thing}{number}.md", f"The garden {thing} {job}.")


def embedded(root):
    return {path for (path,) in query(root, WITH_VECTORS)}


def test_index_says_what_waits_and_wait_finishes_with_progress(wiki, notes, put):
    put("money.md", "Customers can get their money back within thirty days of buying.")
    first = wiki.index()
    assert first["waiting"] == first["passages"] == wiki.status()["waiting"]
    steps = []
    with acting_as(Caller(progress=lambda task, done, total: steps.append((done, total)))):
        assert wiki.index(wait=True)["waiting"] == 0
    assert len(steps) > 1 and steps[-1] == (first["passages"],) * 2
    best = wiki.recall("what is the refund policy?", explain=True)["hits"][0]
    assert best["path"] == "money.md" and best["signals"]["transformer"] > 0


def test_a_fact_gets_its_vector_when_it_is_written(wiki, root, notes):
    path = wiki.remember("The gate code is changed every spring.")["path"]
    assert path in embedded(root) and "pump0.md" not in embedded(root)


def test_the_newest_and_the_most_linked_are_filled_first(wiki, root, folder, notes, put, monkeypatch):
    put("hub.md", "Everything about the garden.")
    for number in range(3):
        put(f"link{number}.md", "See [[hub]].")
    for age, file in enumerate(sorted(folder.rglob("*.md"), reverse=True)):
        os.utime(file, (1e9 - age, 1e9 - age))
    os.utime(folder / "hub.md", (1e8, 1e8))
    wiki.index()
    monkeypatch.setattr(tiers, "BATCH", 2)
    clock = iter(range(100))
    monkeypatch.setattr(tiers, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    assert wiki._store.vectors.transformer.fill_behind(seconds=1.5)
    assert embedded(root) == {"valve6.md", "hub.md"}


def test_a_long_lived_process_resumes_a_fill_that_was_killed(wiki, root, notes):
    total = wiki.index()["waiting"]
    dies = """import os, sys
from wiki_engine import Wiki
from wiki_engine.base.caller import Caller, acting_as
with acting_as(Caller(progress=lambda *_: os._exit(9))):
    Wiki(sys.argv[1]).index(wait=True)"""
    assert subprocess.run([sys.executable, "-c", dies, root]).returncode == 9
    assert 0 < wiki.status()["waiting"] < total
    wiki.watch(upkeep=False)
    eventually(lambda: wiki.status()["waiting"] == 0)
    assert len(embedded(root)) >= len(THINGS) * len(JOBS)


def test_index_gives_vectors_to_all_the_facts_that_came_as_files(wiki, put):
    wiki.index(wait=True)
    for number in range(700):
        put(f"facts/meter-{number}.md", f"---\ntype: fact\n---\nMeter {number} is read on the first of each month.")
    assert wiki.index()["waiting"] == 0


def test_a_server_that_is_searched_without_a_pause_still_fills(wiki, notes):
    total = wiki.index()["waiting"]
    wiki.watch(upkeep=False)
    eventually(lambda: wiki.recall("garden hose")["hits"] and wiki.status()["waiting"] < total)


def test_a_passage_is_not_ranked_lower_for_lacking_its_vector(wiki, root, notes):
    wiki.index()
    questions = ["which pump is dripping", "garden hose noise", "what did we sell", "frozen pipe"]
    before = [paths(wiki.recall(question, limit=5, follow_edges=False)) for question in questions]
    pages = [id_ for (id_,) in query(root, "select id from pages where id % 4 = 0")]
    wiki._store.vectors.transformer.fill_pages(where.with_ids(pages))
    filled = embedded(root)
    assert filled and wiki.status()["waiting"] > tiers.FEW_PASSAGES
    for question, first_tier in zip(questions, before, strict=True):
        now = paths(wiki.recall(question, follow_edges=False))
        assert all(now.index(path) <= place for place, path in enumerate(first_tier) if path not in filled), question


def test_text_that_the_model_cannot_read_is_not_embedded(wiki, root, put):
    texts = {
        "ru": "Мы обновили серверы в пятницу.",
        "zh": "我们周五迁移数据库",
        "de": "Die Datenbank wird jeden Freitagabend gesichert und anschließend verschlüsselt abgelegt.",
        "en": "The servers were updated on Friday.",
        "jargon": "Use pnpm, kubectl and esbuild.",
    }
    for name, text in texts.items():
        put(f"{name}.md", text)
    assert wiki.index(wait=True)["waiting"] == 0
    assert {name for name in texts if f"{name}.md" in embedded(root)} == {"en", "jargon"}
    assert [paths(wiki.recall(words))[0] for words in ("серверы", "数据库", "Datenbank")] == ["ru.md", "zh.md", "de.md"]


def test_edits_moves_and_deletions_give_what_a_rebuild_gives(wiki, root, folder, notes, put):
    def answers():
        wiki.index(wait=True)
        return [wiki.recall(question)["hits"] for question in ("dripping water", "what is for sale", "ice")]

    answers()
    put("pump1.md", "The roof drips when it rains.\n\n## Repair\n\nThe roofer comes in May.")
    (folder / "old").mkdir()
    shutil.move(folder / "hose1.md", folder / "old")
    for file in folder.glob("*[2-6].md"):
        file.unlink()
    kept = answers()
    stored = query(root, "select * from second_vectors order by 1")
    wiki.index(rebuild=True)
    assert answers() == kept and query(root, "select * from second_vectors order by 1") == stored


@pytest.mark.parametrize("model", ["static", "none"])
def test_other_models_have_no_second_tier(wiki, root, notes, model):
    wiki.index(wait=True)
    configure(root, f'model = "{model}"')
    with Wiki(root) as opened:
        opened.remember("The shed is locked at night.")
        assert opened.index(wait=True)["waiting"] == 0
        assert "transformer" not in opened.recall("pump leaks", explain=True)["hits"][0]["signals"]


def test_without_the_transformer_the_first_tier_answers_with_one_notice(wiki, root, put, monkeypatch):
    def unavailable():
        tries.append(1)
        raise OSError("no network")

    tries = []
    monkeypatch.setattr(transformer, "load_transformer", unavailable)
    put("a.md", "The red car is in the garage.")
    with Wiki(root) as opened:
        first = opened.recall("automobile garage")
        assert paths(first)[0] == "a.md" and len(first["notices"]) == 1 and "second tier" in first["notices"][0]
        assert "notices" not in opened.recall("car") and opened.remember("The garage is blue.")["path"]
    with Wiki(root) as again:
        assert again.recall("car")["hits"] and len(tries) == 1


def test_one_download_makes_both_tiers(root, put, tmp_path, monkeypatch):
    from wiki_engine.models import cache

    downloaded = transformer.install()
    monkeypatch.setenv("NEXUS_WIKI_CACHE", str(tmp_path / "cache"))
    shutil.copytree(downloaded, cache.cache_folder(transformer.NAME))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    put("a.md", "red car")
    put("b.md", "green boat")
    with Wiki(root) as opened:
        best = opened.recall("automobile", explain=True)["hits"][0]
    assert best["path"] == "a.md" and {"meaning", "transformer"} <= best["signals"].keys()


def test_offline_both_tiers_cost_one_try_and_one_notice(root, put, tmp_path, monkeypatch):
    def unreachable(*_):
        tries.append(1)
        raise OSError("no network")

    tries = []
    monkeypatch.setenv("NEXUS_WIKI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(transformer, "download", unreachable)
    with Wiki(root) as opened:
        replies = [opened.index(rebuild=True, wait=True), opened.remember("The car is red."), opened.recall("car")]
    assert replies[0]["waiting"] == 0 and "car is red" in replies[2]["hits"][0]["text"]
    assert len(tries) == len([notice for reply in replies for notice in reply.get("notices", [])]) == 1
