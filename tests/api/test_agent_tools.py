from ..surfaces.test_mcp import call, talk

TOOLS = "read write log search list lint ingest save_session recall similar observe remember forget settle".split()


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
