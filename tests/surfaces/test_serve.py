import json
import re
from http.client import HTTPConnection

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from wiki_engine.base import limits
from wiki_engine.base.errors import InvalidError
from wiki_engine.surfaces.web.access import Access

from ..serving import serving

WRITER, READER = "w" * 16, "r" * 16
WRITE = {"action": "write", "path": "note", "content": "Ferries leave at noon."}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def browse(url):
    return httpx2.Client(base_url=url, trust_env=False, timeout=60)


def over_mcp(url, conversation, headers=None, **options):
    async def hold():
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http), **options) as client,
        ):
            return await conversation(client)

    return anyio.run(hold)


def actor(wiki):
    return wiki.history(limit=1)["versions"][0]["actor"]


def test_the_json_endpoint_its_description_and_mcp(wiki, root):
    async def remember(client):
        assert not (await client.call_tool("wiki_remember", {"text": "The pier is closed in May."})).is_error
        return json.loads((await client.call_tool("wiki_recall", {"query": "ferries"})).content[0].text)

    with serving(root) as url, browse(url) as http:
        assert url.startswith("http://127.0.0.1:")
        assert http.get("/health").json() == {"status": "ok"}
        assert http.post("/api", json=WRITE, headers={"X-Actor": "script"}).json()["path"] == "note.md"
        assert actor(wiki) == "script"
        requests = [WRITE, {"action": "read", "path": "gone"}, {"action": "dance"}, {"action": "purge", "path": "note"}]
        assert [http.post("/api", json=request).status_code for request in requests] == [409, 404, 400, 400]
        assert http.post("/api", content=b"\xff{").json()["code"] == "invalid"
        schemas = http.get("/openapi.json").json()["components"]["schemas"]
        assert schemas["recall"]["required"] == ["action", "query"] and "purge" not in schemas
        for mode in ("auto", "legacy"):
            assert over_mcp(url, remember, mode=mode)["hits"][0]["path"] == "note.md"
            assert actor(wiki) == "mcp"


def test_other_names_other_sites_and_large_requests_are_refused(wiki, root):
    with serving(root) as url, browse(url) as http:
        for path in ("/api", "/mcp", "/act"):
            assert http.post(path, json=WRITE, headers={"Host": "other.example"}).status_code == 421
            for origin in ("http://other.example", "null", "http://127.0.0.1:1"):
                assert http.post(path, json=WRITE, headers={"Origin": origin}).status_code == 403
        assert http.post("/act", data={"action": "forget", "path": "log"}).status_code == 403
        connection = HTTPConnection(url.removeprefix("http://"))
        connection.request("POST", "/api", headers={"Content-Length": str(limits.REQUEST_BYTES + 1)})
        assert connection.getresponse().status == 413
        connection.close()
        assert http.post("/api", content=iter([b" " * limits.REQUEST_BYTES, b"{}"])).json()["code"] == "too_large"
        assert http.post("/api", json=WRITE, headers={"Origin": url}).status_code == 200


def test_the_rate_is_limited(wiki, root):
    with serving(root, "--rate", "2") as url, browse(url) as http:
        refused = next(reply for _ in range(200) if (reply := http.get("/health")).status_code != 200)
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")


def test_tokens_name_their_caller_and_can_be_read_only(wiki, root):
    async def write(client):
        names = [tool.name for tool in (await client.list_tools()).tools]
        return "wiki_log" in names, (await client.call_tool("wiki_log", {"text": "Hello."})).is_error

    with serving(root, "--token", f"ada:{WRITER}", "--token", f"bo:{READER}:read-only") as url, browse(url) as http:
        assert http.get("/health").status_code == 200
        for path in ("/api", "/mcp", "/", "/openapi.json"):
            assert {http.get(path, headers=given).status_code for given in ({}, bearer("x" * 16))} == {401}
        assert "read-only" in http.post("/api", json=WRITE, headers=bearer(READER)).json()["error"]
        assert http.post("/api", json=WRITE, headers=bearer(WRITER) | {"X-Actor": "eve"}).status_code == 200
        assert actor(wiki) == "ada"
        assert http.post("/api", json={"action": "read", "path": "note"}, headers=bearer(READER)).status_code == 200
        assert over_mcp(url, write, bearer(READER)) == (False, True)
        assert over_mcp(url, write, bearer(WRITER)) == (True, False)
        assert actor(wiki) == "ada"
        assert "<form" not in http.get("/page/note", auth=("", READER)).text
        token = re.search(r'name="token" value="(.*?)"', http.get("/page/note", auth=("", WRITER)).text)[1]
        form = {"action": "forget", "path": "note", "token": token}
        assert http.post("/act", data=form, auth=("", READER)).status_code == 400
        assert http.post("/act", data=form, auth=("", WRITER)).status_code == 303
        assert actor(wiki) == "ada"


def test_serving_beyond_loopback_needs_a_long_token():
    for host, names in (("0.0.0.0", []), ("", []), ("127.0.0.1", ["wiki.example"])):
        with pytest.raises(InvalidError, match="needs a token"):
            Access.of(host, [], names, 10, False)
    with pytest.raises(InvalidError, match="16 characters"):
        Access.of("0.0.0.0", ["short"], [], 10, False)
    assert Access.of("0.0.0.0", [WRITER], [], 10, True).caller(f"Bearer {WRITER}").read_only
