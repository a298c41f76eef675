import pytest

from wiki_engine import InvalidError
from wiki_engine.api.tools import offered, tool_schema

from ..surfaces.test_mcp import call, talk

TOOLS = "read write log search list lint ingest save_session recall similar observe remember forget settle".split()
TOOLS += ["jobs", "answer_job"]


def test_what_is_said_in_one_session_comes_back_in_a_new_process(wiki, root):
    async def first(client):
        await call(client, "save_session", title="Hosts", messages=[{"role": "user", "content": "I live in Lisbon."}])
        await call(client, "remember", text="Staging runs on cedar.", source="user")

    async def second(client):
        for query, word in (("where do I live?", "Lisbon"), ("where does staging run?", "cedar")):
            assert word in (await call(client, "recall", query=query))["hits"][0]["text"]

    talk(root, first)
    talk(root, second)


def test_the_default_tools_are_few_and_small(wiki, root):
    async def conversation(client):
        listed = await client.list_tools()
        assert sorted(tool.name for tool in listed.tools) == sorted(f"wiki_{name}" for name in TOOLS)
        assert len(listed.model_dump_json(by_alias=True, exclude_none=True)) <= 10_000

    talk(root, conversation)


def test_tools_are_chosen_by_profile_and_by_name():
    assert sorted(offered("small")) == ["forget", "read", "recall", "remember", "save_session", "settle", "write"]
    assert set(offered("default, wiki_links,Move")) == {*TOOLS, "links", "move"}
    assert offered("recall,move", read_only=True) == ["recall"]
    assert {"scope", "valid_until"} <= tool_schema("remember", "default")["parameters"]["properties"].keys()
    for names in ("small,purge", "tiny", ""):
        with pytest.raises(InvalidError, match="Choose from: small, default, full, recall"):
            offered(names)


def test_a_large_page_is_whole_as_a_resource(root, put):
    text = "".join(f"Line {number} of the log, café.\n" for number in range(3000)) + "x" * 50_000
    put("long.md", text)

    async def conversation(client):
        assert [tool.name for tool in (await client.list_tools()).tools] == ["wiki_read", "wiki_links"]
        assert (await client.read_resource("wiki://page/long.md")).contents[0].text == text

    talk(root, conversation, flags=["--tools", "read,links"])
