import json
import os
import re
import subprocess
import sys

import anyio
from mcp import Client, StdioServerParameters

from ..helpers import COMMAND, paths

# The server, with a model that is noisy as it loads, and loads only once the file in GATE exists.
STUBBED = """
import os, time
from wiki_engine.index.vectors import tier
from wiki_engine.surfaces.cli.commands import main

def load(settings, real=tier.load_embedder):
    print("noise from print")
    os.write(1, b"noise from write\\n")
    while not os.path.exists(os.environ["GATE"]):
        time.sleep(0.05)
    return real(settings)

tier.load_embedder = load
main()
"""


def talk(root, *conversations, flags=(), command=(COMMAND,)):
    """Hold each conversation with a server of its own, all at once."""

    async def hold(conversation):
        arguments = [*command[1:], "--root", str(root), "mcp", *flags]
        with anyio.fail_after(90):
            async with Client(
                StdioServerParameters(command=command[0], args=arguments, env=dict(os.environ))
            ) as client:
                await conversation(client)

    async def hold_all():
        async with anyio.create_task_group() as tasks:
            for conversation in conversations:
                tasks.start_soon(hold, conversation)

    anyio.run(hold_all)


async def call(client, action, **fields):
    result = await client.call_tool(f"wiki_{action}", fields)
    reply = json.loads(result.content[0].text)
    assert result.is_error == (reply["status"] == "error")
    return reply


def test_an_agent_and_a_person_share_the_pages(wiki, root, put):
    async def conversation(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert all(tool.description for tool in tools.values())
        assert tools["wiki_recall"].annotations.read_only_hint and tools["wiki_write"].annotations.destructive_hint
        await call(client, "write", path="Journal", content="Backups run nightly.\n", properties={"tags": "ops, db"})
        assert (await call(client, "write", path="Journal", content="other"))["code"] == "conflict"
        text = (await call(client, "read", path="Journal"))["content"]
        file = put("Journal.md", text + "The zeppelin is late.\n")
        assert paths(await call(client, "recall", query="zeppelin", tags="ops,db")) == ["Journal.md"]
        assert (await call(client, "write", path="Journal", content="x", mode="replace"))["code"] == "conflict"
        assert "zeppelin" in file.read_text() and "query" in (await call(client, "recall", q="x"))["error"]
        uri = next(page.uri for page in (await client.list_resources()).resources if page.name == "Journal.md")
        assert (await client.read_resource(uri)).contents[0].text == file.read_text()

    talk(root, conversation)
    by_hand, by_agent = wiki.history("Journal")["versions"]
    assert by_hand["actor"] == "person" and by_agent["actor"] not in ("person", "user")


def test_a_read_only_server_changes_nothing(root, folder):
    async def conversation(client):
        assert all(tool.annotations.read_only_hint for tool in (await client.list_tools()).tools)
        assert (await call(client, "write", path="a", content="x"))["code"] == "invalid"

    talk(root, conversation, flags=["--read-only"])
    assert not (folder / "a.md").exists()


def test_two_servers_appending_lose_nothing(root, folder):
    def appender(name):
        async def conversation(client):
            for number in range(25):
                await call(client, "write", path="a", content=f"{name}{number}", mode="append")

        return conversation

    talk(root, appender("x"), appender("y"))
    assert sorted((folder / "a.md").read_text().split()) == sorted(f"{name}{n}" for name in "xy" for n in range(25))


def test_nothing_waits_for_a_slow_model(root, put, tmp_path, monkeypatch):
    for number in range(2000):
        put(f"n/{number}.md", f"page w{number}")
    monkeypatch.setenv("GATE", str(tmp_path / "never"))

    async def conversation(client):
        assert (await client.list_tools()).tools
        reply = await call(client, "recall", query="w1234")
        assert paths(reply)[0] == "n/1234.md" and "still loading" in str(reply["notices"])

    talk(root, conversation, command=[sys.executable, "-c", STUBBED])


def test_a_noisy_model_cannot_corrupt_standard_output(wiki, root):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "wiki_recall", "arguments": {"query": "log"}}},
    ]
    command, lines = [sys.executable, "-c", STUBBED, "--root", root, "mcp"], []
    env = os.environ | {"GATE": str(root), "PYTHONUNBUFFERED": ""}
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1, text=True, env=env) as process:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=process.stdin, flush=True)
            lines += [process.stdout.readline()] if "id" in message else []
        rest, errors = process.communicate(timeout=60)
    assert [json.loads(line)["id"] for line in lines] == [1, 2] and rest == ""
    assert "noise from print" in errors and "noise from write" in errors


def test_the_prompt_learn_has_the_model_at_hand_do_the_job(wiki, root):
    said = "The kiln is fired on Fridays."
    wiki.save_session(session="s", messages=[{"role": "user", "content": said}])

    async def conversation(client):
        assert [prompt.name for prompt in (await client.list_prompts()).prompts] == ["learn"]
        text = (await client.get_prompt("learn")).messages[0].content.text
        assert f"USER: {said}" in text
        answer = {"items": [{"kind": "fact", "text": said, "quote": said}]}
        reply = await call(client, "answer_job", id=re.search(r"with the id (\w+)", text)[1], answer=answer)
        assert (reply["items"][0]["outcome"], reply["sessions_waiting"]) == ("created", 0)
        assert "no session waits" in (await client.get_prompt("learn")).messages[0].content.text

    talk(root, conversation)
