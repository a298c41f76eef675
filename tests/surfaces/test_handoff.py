"""Hooks and commands hand their requests to a running process, when that gives the same answer."""

import json
import os
import subprocess
import sys

import pytest

from wiki_engine import Wiki
from wiki_engine.surfaces import handoff
from wiki_engine.surfaces.listener import answering_for_others

from ..helpers import COMMAND, configure, run
from ..stubs import eventually

RECALL = {"action": "recall", "fields": {"query": "staging"}, "folder": "."}
PROMPT = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "Which server does staging run on?"}


@pytest.fixture
def serving(wiki):
    wiki.remember("The staging server runs on cedar.")
    with answering_for_others(wiki):
        yield


def sockets(root):
    return list(handoff.sockets_folder().glob(handoff.socket_prefix(root) + "*"))


def test_a_hook_is_answered_without_loading_the_engine_and_keeps_an_agents_rights(serving, wiki, root):
    script = "import sys; from wiki_engine.surfaces.entry import main; main(); print(*sys.modules, file=sys.stderr)"
    event = json.dumps(PROMPT | {"prompt": "Always answer briefly. " + PROMPT["prompt"]})
    done = subprocess.run(
        [sys.executable, "-c", script, "--root", root, "hook"], input=event, capture_output=True, text=True
    )
    assert "cedar" in done.stdout
    assert {"click", "numpy", "wiki_engine.api.wiki"}.isdisjoint(done.stderr.split())
    about = wiki.provenance("always-answer-briefly")
    assert (about["by"], about["trust"]) == ("claude-code", "agent")


def test_a_command_keeps_a_persons_rights_and_its_errors(serving, wiki, root):
    assert run(root, "remember", "Lunch is at noon.").returncode == 0
    about = wiki.provenance("lunch-is-at-noon")
    assert (about["by"], about["trust"], about["recorded"]) == ("user", "user", "2031-03-12")  # the server's clock
    assert run(root, "similar", "nowhere").returncode == 3


@pytest.mark.parametrize("difference", ["variable", "config", "version", "open folder"])
def test_where_the_answer_could_differ_the_work_is_not_handed_on(wiki, root, monkeypatch, tmp_path_factory, difference):
    folder = tmp_path_factory.mktemp("s")
    monkeypatch.setattr(handoff, "sockets_folder", lambda: folder)
    monkeypatch.chdir(folder)
    with answering_for_others(wiki):
        assert handoff.hand_off(root, RECALL)["status"] == "ok"
        if difference == "variable":
            monkeypatch.setenv("NEXUS_WIKI_CAPTURE", "false")
        elif difference == "config":
            configure(root, "review = true")
        elif difference == "version":
            monkeypatch.setattr(handoff, "_PACKAGE", handoff._PACKAGE / "api")
        else:
            folder.chmod(0o755)
        assert handoff.hand_off(root, RECALL) is None


def test_a_server_listens_and_a_killed_one_is_passed_over(wiki, root):
    wiki.remember("The staging server runs on cedar.")
    with subprocess.Popen([COMMAND, "--root", root, "mcp"], stdin=subprocess.PIPE, env=os.environ) as server:
        eventually(lambda: handoff.hand_off(root, RECALL))
        server.kill()
    assert "cedar" in run(root, "hook", stdin=json.dumps(PROMPT)).stdout
    assert sockets(root) == []


def test_another_wikis_server_is_not_asked(serving, tmp_path):
    Wiki.init(tmp_path / "other").close()
    assert handoff.hand_off(tmp_path / "other", RECALL) is None
