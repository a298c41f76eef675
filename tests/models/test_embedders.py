import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from model2vec import StaticModel
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from wiki_engine import InvalidError, Wiki

from ..helpers import configure, paths
from ..stubs import WordEmbedder, eventually


@pytest.fixture(autouse=True)
def _pages(put):
    put("a.md", "red car")
    put("b.md", "green boat")


@pytest.fixture
def endpoint(monkeypatch):
    """A server that first gives the (status, body) pairs in `faults`, then embeddings in reverse order."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.seen.append((self.path, self.headers["Authorization"], body["model"]))
            rows = [{"index": at, "embedding": row} for at, row in enumerate(WordEmbedder().embed(body["input"]))]
            server.bodies.append(body)
            status, text = server.faults.pop(0) if server.faults else server.answer(body["input"], rows[::-1])
            self.send_response(status)
            self.send_header("Retry-After", server.retry_after)
            self.end_headers()
            self.wfile.write(text.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.bodies, server.faults, server.retry_after = [], [], [], "0"
        server.answer = lambda texts, rows: (200, json.dumps({"data": rows}))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("NEXUS_WIKI_MODEL", "api:small")
        monkeypatch.setenv("NEXUS_WIKI_EMBEDDING_URL", f"http://127.0.0.1:{server.server_port}/v1/")
        monkeypatch.setenv("NEXUS_WIKI_EMBEDDING_KEY", "open-sesame")
        yield server
        server.shutdown()


@pytest.mark.parametrize("width", [100, 256])
def test_an_embedder_of_ones_own(root, width):
    with Wiki(root, embedder=WordEmbedder(width=width)) as wiki:
        assert paths(wiki.recall("automobile"))[0] == "a.md" and wiki.status()["model"] == "words"


@pytest.mark.parametrize("embed", [lambda _: 1 / 0, lambda _: [], lambda texts: [[float("nan")]] * len(texts)])
def test_a_faulty_embedder_leaves_keywords(root, embed):
    embedder = WordEmbedder()
    embedder.embed = embed
    with Wiki(root, embedder=embedder) as wiki:
        reply = wiki.recall("car")
    assert paths(reply) == ["a.md"] and "keywords only" in str(reply["notices"])


def test_a_local_model2vec_folder(root, tmp_path, monkeypatch):
    words = ["[UNK]", "car", "automobile", "boat", "red", "green", "."]
    tokenizer = Tokenizer(models.WordPiece({word: at for at, word in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    StaticModel(np.eye(16, dtype=np.float32)[[0, 1, 1, 2, 3, 4, 5]], tokenizer).save_pretrained(root / "tiny")
    monkeypatch.setenv("NEXUS_WIKI_CACHE", str(tmp_path / "cache"))
    configure(root, 'model = "tiny"')
    with Wiki(root) as wiki:
        assert paths(wiki.recall("automobile", method="vector"))[0] == "a.md" and "tiny" in wiki.status()["model"]
        assert paths(wiki.recall("boat zeppelin"))[0] == "b.md"


@pytest.mark.parametrize("faults", [[], [(429, "slow down"), (503, "busy")]])
def test_an_endpoint_is_used_and_passing_faults_are_retried(root, endpoint, faults):
    endpoint.faults += faults
    with Wiki(root) as wiki:
        assert paths(wiki.recall("automobile", method="vector"))[0] == "a.md"
    assert set(endpoint.seen) == {("/v1/embeddings", "Bearer open-sesame", "small")} and not endpoint.faults


@pytest.mark.parametrize("fault", [(401, "bad key open-sesame"), (429, ""), (500, ""), (200, "<html>"), (200, "{}")])
def test_a_failing_endpoint_leaves_keywords_and_recovers(root, endpoint, fault):
    endpoint.faults += [fault] * 20
    with Wiki(root) as wiki:
        reply = wiki.recall("car")
        assert paths(reply) == ["a.md"] and "keywords only" in str(reply["notices"])
        assert "open-sesame" not in str(reply) and len(endpoint.seen) <= 3
        with pytest.raises(InvalidError):
            wiki.recall("car", method="vector")
        endpoint.faults.clear()
        assert wiki.index()["embedded"] and paths(wiki.recall("automobile"))[0] == "a.md"


@pytest.mark.parametrize("status", [400, 500])
def test_a_passage_that_is_refused_costs_only_itself(root, put, endpoint, status):
    def answer(texts, rows):
        is_refused = any("forbidden" in text or len(text) > 600 for text in texts)
        return (status, "no") if is_refused else (200, json.dumps({"data": rows}))

    endpoint.answer = answer
    put("long.md", "kite " * 300)
    with Wiki(root) as wiki:
        wiki.index()
        put("refused.md", "forbidden fruit")  # alone in its batch
        assert paths(wiki.recall("automobile"))[0] == "a.md" and wiki.status()["unembedded"] == 0
        assert paths(wiki.recall("kite " * 200, method="vector"))[0] == "long.md"
        assert paths(wiki.recall("fruit"))[0] == "refused.md"


def test_an_index_of_zero_may_be_left_out(root, endpoint):
    def answer(texts, rows):
        del rows[-1]["index"]
        return 200, json.dumps({"data": rows})

    endpoint.answer = answer
    with Wiki(root) as wiki:
        assert paths(wiki.recall("automobile", method="vector"))[0] == "a.md"


@pytest.mark.parametrize(("model", "sent"), [("voyage-3", {"query", "document"}), ("small", {None})])
def test_only_voyage_is_told_what_a_text_is_for(root, endpoint, monkeypatch, model, sent):
    monkeypatch.setenv("NEXUS_WIKI_MODEL", f"api:{model}")
    with Wiki(root) as wiki:
        wiki.recall("automobile")
    assert {body.get("input_type") for body in endpoint.bodies} == sent


@pytest.mark.parametrize("answered_first", [0, 1])
def test_a_query_does_not_sit_out_a_rate_limit(root, endpoint, monkeypatch, answered_first):
    slept = []
    monkeypatch.setattr("wiki_engine.models.endpoint.time", SimpleNamespace(sleep=slept.append))
    query = (200, json.dumps({"data": [{"embedding": WordEmbedder().embed(["car"])[0]}]}))
    endpoint.faults += [query] * answered_first + [(429, "slow down")] * 9
    endpoint.retry_after = "20"
    with Wiki(root) as wiki:
        assert paths(wiki.recall("car")) == ["a.md"] and not slept


def test_the_onnx_setting_needs_no_extra(root):
    configure(root, 'model = "onnx"')
    with Wiki(root) as wiki:
        assert paths(wiki.recall("automobile", method="vector"))[0] == "a.md"


def test_a_projects_config_cannot_name_an_endpoint(root, endpoint, monkeypatch):
    monkeypatch.delenv("NEXUS_WIKI_EMBEDDING_URL")
    configure(root, f'embedding_url = "http://127.0.0.1:{endpoint.server_port}"')
    with Wiki(root) as wiki:
        assert "ignored" in str(wiki.recall("car")["notices"]) and not endpoint.seen


def test_a_slow_embedder_fills_in_behind(root):
    class Slow(WordEmbedder):
        def embed(self, texts):
            if len(texts) > 1:
                started.set()
                assert release.wait(30)
            return super().embed(texts)

    started, release = threading.Event(), threading.Event()
    with Wiki(root, embedder=Slow()) as wiki:
        wiki.watch()
        assert started.wait(30)
        wiki.write("c", "blue kite")
        reply = wiki.recall("kite")
        assert paths(reply) == ["c.md"] and "until they are embedded" in str(reply["notices"])
        release.set()
        eventually(lambda: wiki.status()["unembedded"] == 0)
        assert paths(wiki.recall("automobile"))[0] == "a.md"
