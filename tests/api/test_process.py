import json

import pytest

from wiki_engine import InvalidError
from wiki_engine.api.wiki import OPERATIONS

from ..helpers import paths

ODD = [
    None,
    "",
    " ",
    "\0",
    "\ud800",
    "../x",
    "²",
    -1,
    10**30,
    float("nan"),
    True,
    [],
    [[]],
    {"": {}},
    {"a": [None]},
    b"\xff",
]
VALID = {
    "recall": {"query": "kiln"}, "search": {"pattern": "kiln"}, "similar": {"path": "a"}, "list": {},
    "read": {"path": "a"}, "write": {"path": "a", "content": "x", "mode": "append"}, "log": {"text": "x"},
    "history": {"path": "a"}, "rollback": {"path": "a"}, "undo": {"version": "abcd"}, "delete": {"path": "b"},
}  # fmt: skip


def test_a_dict_text_and_bytes_are_the_same_request(wiki):
    wiki.write("a", "zeppelin")
    request = {"action": "recall", "query": "zeppelin", "limit": "1", "tags": None}
    replies = [wiki.process(form) for form in (request, json.dumps(request), json.dumps(request).encode())]
    assert replies[0] == replies[1] == replies[2] and replies[0]["status"] == "ok" and paths(replies[0]) == ["a.md"]
    assert request["action"] == "recall"


@pytest.mark.parametrize(
    "bad",
    [None, 3, "", "[]", "{", "[" * 100_000, {}, {"action": "close"}, {"action": "list", 1: 2}],
    ids=lambda bad: str(bad)[:20],
)
def test_a_malformed_request_is_invalid(wiki, bad):
    reply = wiki.process(bad)
    assert (reply["status"], reply["code"]) == ("error", "invalid") and reply["error"]


def test_an_error_names_the_fields(wiki):
    assert "query" in wiki.process({"action": "recall", "question": "x"})["error"]
    assert wiki.process(" " * 20_000_001)["code"] == "too_large"
    with pytest.raises(InvalidError, match="limit"):
        wiki.recall("x", limit=0)


@pytest.mark.parametrize("action", VALID)
def test_no_odd_field_is_an_internal_error(wiki, action):
    wiki.write("a", "kiln")
    faults = []
    for field in OPERATIONS[action].fields:
        for value in ODD:
            reply = wiki.process({"action": action, **VALID[action], field.name: value})
            if json.loads(json.dumps(reply)).get("code") in ("internal", "unavailable"):
                faults.append((field.name, value, reply["error"]))
    assert faults == []
