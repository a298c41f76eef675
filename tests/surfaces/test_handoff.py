"""Hooks and commands hand their requests to a running process, when that gives the same result."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from wiki_engine import Wiki, WikiError
from wiki_engine.hosts.table import read_event
from wiki_engine.surfaces import handoff, hook_events
from wiki_engine.surfaces.listener import answering_for_others

from ..helpers import COMMAND, paths, run
from ..stubs import eventually

RECALL = {"action": "recall", "fields": {"query": "staging"}, "folder": "."}
PROMPT = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "Which server does staging run on?"}
REMEMBER = json.dumps(PROMPT | {"prompt": "Remember that the kiln cools overnight. " + PROMPT["prompt"]})
# A server that gets a signal on reaching one of the engine's functions.
SERVER = """
import os, pkgutil, sys
from wiki_engine import Wiki
from wiki_engine.surfaces.listener import answering_for_others
root, module, function, signal = sys.argv[1:]
setattr(pkgutil.resolve_name(module), function, lambda *_, **__: (os.kill(os.getpid(), int(signal)), input()))
with Wiki(root) as wiki, answering_for_others(wiki):
    print(flush=True)
    sys.stdin.read()
"""
PATIENT_HOOK = """
import sys
from wiki_engine.surfaces import handoff, hook
hook.SECONDS = hook.RECALL_SECONDS = handoff.GREETING_SECONDS = 600
hook.run_hook(sys.argv[1])
"""
on_posix = pytest.mark.skipif(os.name != "posix", reason="Windows has no such thing")


@pytest.fixture
def serving(wiki):
    wiki.remember("The staging server runs on cedar.")
    wiki.context(PROMPT["prompt"])  # a server has its models loaded
    with answering_for_others(wiki):
        yield


@contextmanager
def server_that_gets(number, root, module, function):
    command = [sys.executable, "-c", SERVER, root, f"wiki_engine.{module}", function, str(int(number))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            yield server
        finally:
            server.kill()


def ask(root, request=RECALL):
    if line := handoff.hand_off(request, str(root)):
        with line:
            return json.loads(line.receive(120))


def addresses(root):
    return list(Path(handoff.addresses_folder()).glob(handoff.address_prefix(str(root)) + "*"))


def test_a_hook_is_answered_with_next_to_no_imports_and_keeps_an_agents_rights(serving, wiki, root):
    script = """
import sys
known = {*sys.modules}
from wiki_engine.surfaces import entry, handoff, hook
handoff.GLANCE_SECONDS = 120
hook.run_hook(None)
print(*sys.modules.keys() - known, file=sys.stderr)
"""
    event = json.dumps(PROMPT | {"prompt": "Always answer briefly. " + PROMPT["prompt"]})
    done = subprocess.run(
        [sys.executable, "-c", script], input=event, capture_output=True, text=True, cwd=root / ".nexus"
    )
    assert "cedar" in done.stdout
    assert {name for name in done.stderr.split() if not name.startswith("wiki_engine")} <= {"_socket", "gc", "zlib"}
    assert ask(root)  # which comes after the turn is recorded
    about = wiki.provenance("always-answer-briefly")
    assert (about["by"], about["trust"]) == ("claude-code", "agent")


def test_the_answer_does_not_wait_for_the_turn_to_be_recorded(serving, wiki, root, monkeypatch):
    answered, call = threading.Event(), hook_events.HookEvent.call

    def held_up(event, action, /, **fields):
        assert action == "context" or answered.wait(120)
        return call(event, action, **fields)

    monkeypatch.setattr(hook_events.HookEvent, "call", held_up)
    if os.name != "posix":
        answered.set()  # no child can wait there, so the hook itself does
    assert "cedar" in run(root, "hook", stdin=REMEMBER).stdout
    answered.set()
    assert ask(root) and wiki.read("the-kiln-cools-overnight")


def test_a_command_keeps_a_persons_rights_and_its_errors(serving, wiki, root):
    assert run(root, "remember", "Lunch is at noon.").returncode == 0
    about = wiki.provenance("lunch-is-at-noon")
    assert (about["by"], about["trust"], about["recorded"]) == ("user", "user", "2031-03-12")  # the server's clock
    assert run(root, "similar", "nowhere").returncode == 3


@pytest.mark.parametrize(
    "difference", ["variable", "version", *(pytest.param(name, marks=on_posix) for name in ("umask", "open folder"))]
)
def test_where_the_result_could_differ_the_work_is_not_handed_on(wiki, root, monkeypatch, request, difference):
    folder = Path(f"{handoff.addresses_folder()}-test{os.getpid()}")
    request.addfinalizer(lambda: shutil.rmtree(folder))
    monkeypatch.setattr(handoff, "addresses_folder", lambda: str(folder))
    with answering_for_others(wiki):
        assert ask(root)["status"] == "ok"
        if difference == "variable":
            monkeypatch.setenv("NEXUS_WIKI_CAPTURE", "false")
        elif difference == "version":
            monkeypatch.setattr(handoff, "_PACKAGE", os.path.join(handoff._PACKAGE, "api"))
        elif difference == "umask":
            usual = os.umask(0o057)
            request.addfinalizer(lambda: os.umask(usual))
        else:
            folder.chmod(0o755)
        assert ask(root) is None


@pytest.mark.parametrize("place", [".nexus", ".nexus/wiki"])
def test_a_caller_that_sees_the_wiki_read_only_is_refused_as_without_a_server(serving, wiki, root, place):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode or os.getuid():
        pytest.skip("no folder can be mounted here")
    script = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    command = ["unshare", "-rm", "sh", "-c", script, root / place, COMMAND, "--root", root, "remember", "Never test."]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode and "read-only" in done.stderr.lower()
    assert wiki.rules()["rules"] == []


def test_a_request_counts_only_with_the_proof_that_its_caller_can_write(serving, root):
    with handoff._connect(str(addresses(root)[0])) as line:
        line.send(handoff.circumstances(str(root)))
        assert line.receive(120)["proof"]
        line.send(RECALL)
        with pytest.raises(handoff.LostError):
            line.receive(120)


@pytest.mark.skipif(os.name != "nt", reason="elsewhere the socket is a file in a private folder")
def test_the_port_answers_nobody_who_lacks_the_key(serving, root):
    port = int(addresses(root)[0].read_bytes()[2 * handoff.KEY_BYTES :])
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(bytes(handoff.KEY_BYTES))
        assert connection.recv(1) == b""


@pytest.mark.parametrize(
    "place", [("surfaces.hook_events:HookEvent", "recall"), ("sessions.record.operations", "keep_statements")]
)
def test_a_server_that_is_killed_during_a_prompt_loses_neither_context_nor_fact(wiki, root, place):
    wiki.remember("The staging server runs on cedar.")
    with server_that_gets(getattr(signal, "SIGKILL", signal.SIGTERM), root, *place) as server:
        command = [sys.executable, "-c", PATIENT_HOOK, root]
        assert "cedar" in subprocess.run(command, input=REMEMBER, capture_output=True, text=True).stdout
        assert server.wait(120)
    eventually(lambda: "facts/the-kiln-cools-overnight.md" in paths(wiki.list(), "pages"))
    (page,) = paths(wiki.list(type="session"), "pages")
    assert wiki.read(page)["content"].count("**user**") == 1
    assert ask(root) is None and addresses(root) == []


@on_posix
def test_a_stopped_server_is_named_and_not_waited_for(wiki, root):
    with server_that_gets(signal.SIGSTOP, root, "surfaces.listener", "run_checked") as server:
        with pytest.raises(WikiError, match=f"kill -CONT {server.pid}"):
            ask(root)
        assert ask(root) is None


def test_context_counts_as_given_only_once_it_is_delivered(wiki):
    wiki.remember("Never push to main.")
    start = read_event("claude-code", {"hook_event_name": "SessionStart", "session_id": "one"}, {})
    hook_events.handle(wiki, *start, lambda output: False)
    prompt = read_event("claude-code", PROMPT | {"prompt": "push this to main"}, {})
    assert "Never push to main.</rule>" in str(hook_events.handle(wiki, *prompt)["output"])
    assert "Never push" not in str(hook_events.handle(wiki, *prompt)["output"])


def test_the_mcp_server_listens(wiki, root):
    with subprocess.Popen([COMMAND, "--root", root, "mcp"], stdin=subprocess.PIPE):
        eventually(lambda: ask(root))
    assert addresses(root) == []


def test_another_wikis_server_is_not_asked(serving, root):
    Wiki.init(root / "inner").close()
    assert ask(root / "inner") is None
    done = subprocess.run([COMMAND, "hook"], input=json.dumps(PROMPT).encode(), capture_output=True, cwd=root / "inner")
    assert b"cedar" not in done.stdout and not done.stderr and list((root / "inner/.nexus/wiki/sessions").iterdir())
