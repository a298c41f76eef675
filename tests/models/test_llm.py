import json
import os
import sys
from pathlib import Path

import pytest

from wiki_engine.base.errors import WikiError
from wiki_engine.base.settings import Settings
from wiki_engine.models import llm

from ..servers import serving


def completion(content, finish_reason="stop"):
    return (
        200,
        {},
        json.dumps({"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}).encode(),
    )


def refuses_options(body):
    if "max_tokens" in body or "temperature" in body:
        return 400, {}, b'{"error": {"message": "Unsupported parameter"}}'
    return completion('{"a": 1}')


def thinks_past_the_cap(body):
    return completion(None, "length") if "max_tokens" in body else completion('{"a": 1}')


def answers_in_parts(body):
    return completion([{"type": "thinking", "thinking": '{"a": 0}'}, {"type": "text", "text": 'As {asked}: {"a": 1}'}])


@pytest.mark.parametrize("model", [refuses_options, thinks_past_the_cap, answers_in_parts])
def test_endpoints_as_they_really_behave(model):
    with serving(lambda _, body: model(json.loads(body))) as url:
        assert llm.ask(Settings(Path(), llm_url=url), "Say it.", 30) == {"a": 1}


@pytest.fixture
def program(tmp_path, home, monkeypatch):
    """A stand-in for an agent CLI, started with nothing but a scratch home."""
    monkeypatch.setattr(os, "environ", {"HOME": str(home)})

    def make(name, script):
        file = tmp_path / name
        file.write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{script}\n")
        file.chmod(0o755)
        return Settings(tmp_path, llm_command=f"'{file}' -p")

    return make


def test_a_command_gets_the_prompt_as_input_and_neither_tools_nor_hooks(program):
    report = "dict(prompt=sys.stdin.read(), argv=sys.argv, env=dict(os.environ), here=os.listdir())"
    seen = llm.ask(program("claude", f"print('Sure:', json.dumps({report}))"), "Say $(it) `é`.", 30)
    assert (seen["prompt"], seen["here"], seen["env"]["NEXUS_WIKI_NO_HOOKS"]) == ("Say $(it) `é`.", [], "1")
    assert seen["argv"][1:6] == ["-p", "--model", "haiku", "--tools", ""] and "--strict-mcp-config" in seen["argv"]


@pytest.mark.parametrize(
    ("script", "seconds", "message"),
    [("sys.exit('Not logged in')", 30, "code 1: Not logged in"), ("time.sleep(60)", 0.2, "no answer in 0.2")],
)
def test_a_failing_command_says_why(program, script, seconds, message):
    with pytest.raises(WikiError, match=message):
        llm.ask(program("agent", script), "Say it.", seconds)


@pytest.mark.parametrize(("command", "message"), [("/no/such/agent -p", "not found"), ("a 'b", "not a command line")])
def test_a_command_that_cannot_start_says_why(command, message):
    with pytest.raises(WikiError, match=message):
        llm.ask(Settings(Path(), llm_command=command), "Say it.", 30)
