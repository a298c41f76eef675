import io
import json
import os
import subprocess
import sys

import pytest

from wiki_engine import Wiki
from wiki_engine.hosts.table import HOSTS, read_event
from wiki_engine.models.llm import NO_HOOKS
from wiki_engine.surfaces.hook import run_hook
from wiki_engine.surfaces.hook_events import handle

from ..helpers import COMMAND, configure, paths, run, tree


def added(output):
    return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""


@pytest.fixture
def hook(wiki, root, monkeypatch, capsys):
    """The hook in this process, which is quicker than the command."""

    def send(name, session="one", **fields):
        event = json.dumps({"hook_event_name": name, "session_id": session, **fields}, default=str)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(event.encode())))
        run_hook(str(root))
        output = capsys.readouterr()
        assert not output.err
        return added(output.out)

    return send


def test_what_is_said_in_one_session_comes_back_unasked_in_the_next(wiki, root):
    assert run(root, "setup", "claude-code").returncode == 0
    hooks = json.loads((root / ".claude/settings.local.json").read_text())["hooks"]

    def send(name, session, **fields):
        hook, event = hooks[name][0]["hooks"][0], {"hook_event_name": name, "session_id": session, **fields}
        event["cwd"] = str(root)
        done = subprocess.run(hook["command"], shell=True, input=json.dumps(event).encode(), capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        return added(done.stdout)

    send("UserPromptSubmit", "one", prompt="Always answer briefly. Our staging server runs on cedar.")
    assert "Always answer briefly.</rule>" in send("SessionStart", "two", source="startup")
    assert "cedar.</fact>" in send("UserPromptSubmit", "two", prompt="Where does the staging server run?")


def test_saving_follows_a_lagging_transcript_and_survives_compaction(wiki, hook, tmp_path):
    transcript, prompt = tmp_path / "one.jsonl", "We decided to use SQLite for the cache."

    def write(role, *content):
        with transcript.open("a") as file:
            file.write(json.dumps({"type": role, "message": {"content": content}}) + "\n")

    hook("UserPromptSubmit", prompt=prompt)
    write("user", {"type": "text", "text": prompt})
    write("assistant", {"type": "tool_use", "name": "Edit", "input": {"file_path": "cache.py"}})
    assert hook("Stop", transcript_path=transcript, last_assistant_message="Wired up \ud83d.") == ""
    write("assistant", {"type": "text", "text": "Wired up \ud83d."})
    hook("PreCompact", transcript_path=transcript)
    hook("PostCompact", transcript_path=transcript, compact_summary="The cache is half done.")
    restored = hook("SessionStart", source="compact")
    assert "The cache is half done." in restored and f"{prompt}</fact>" in restored
    hook("SessionEnd", transcript_path=transcript)
    (path,) = paths(wiki.list(type="session"), "pages")
    text = wiki.read(path)["content"]
    assert (text.count("**user**"), text.count("**assistant**")) == (1, 1) and "`cache.py`" in text


def test_output_fits_the_host(hook, put):
    for number in range(80):
        put(f"rules/{number}.md", f"Always check <gauge> {number} & " + "the dial " * 20)
    assert 5000 < len(hook("SessionStart")) < 10_000
    assert 0 < len(hook("UserPromptSubmit", prompt="check gauge dial " * 5000)) < 10_000


def test_capture_off(root, folder, hook):
    configure(root, "capture = false")
    before = tree(folder)
    hook("UserPromptSubmit", prompt="I live in Lisbon.")
    hook("Stop", last_assistant_message="Nice.")
    assert tree(folder) == before


@pytest.mark.parametrize("fault", ["input", "no wiki", "config"])
def test_a_failure_never_blocks(wiki, root, fault):
    configure(root, "not toml")
    event = "{" if fault == "input" else json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "Hello"})
    done = run(root / "gone" if fault == "no wiki" else root, "hook", "--unknown", stdin=event)
    assert (done.returncode, done.stdout) == (0, "")


def test_work_that_takes_too_long_is_left_to_the_background(wiki, root):
    script = """
import subprocess, sys, threading
from wiki_engine.surfaces import hook, hook_events
hook.RECALL_SECONDS, hook_events.handle = 0.1, lambda *_: threading.Event().wait()
subprocess.Popen = lambda command, **_: print(command[-1], file=sys.stderr)
hook.run_hook(sys.argv[1])
"""
    event = b'{"hook_event_name": "SessionStart"}'
    done = subprocess.run([sys.executable, "-c", script, root], input=event, capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr.strip()) == (0, b"", b"index")


def test_without_a_root_it_finds_the_projects_wiki(wiki, root, tmp_path):
    wiki.remember("Always answer briefly.", type="rule")
    env = os.environ | {"CLAUDE_PROJECT_DIR": str(root)}
    event = b'{"hook_event_name": "SessionStart"}'
    done = subprocess.run([COMMAND, "hook"], input=event, capture_output=True, cwd=tmp_path, env=env)
    assert "briefly" in added(done.stdout)


@pytest.mark.parametrize("host", [name for name, client in HOSTS.items() if client.hooks])
def test_each_host_is_answered_in_its_own_form_and_credited(wiki, host):
    wiki.remember("Always answer briefly.")
    events = {hook.moment: name for name, hook in HOSTS[host].hooks.events.items()}
    session = {"conversation_id" if host == "cursor" else "session_id": "one"}
    answer = {"cursor": "text", "gemini": "prompt_response"}.get(host, "last_assistant_message")
    told = handle(wiki, *read_event(host, {"hook_event_name": events["start"], **session}, {}))["output"]
    handle(wiki, *read_event(host, {"hook_event_name": events["prompt"], "prompt": "Hello there", **session}, {}))
    handle(wiki, *read_event(host, {"hook_event_name": events["stop"], answer: "Good day.", **session}, {}))
    keys = {"cursor": "additional_context", "copilot": "additionalContext", "opencode": "context"}
    assert "briefly" in str(told[keys.get(host, "hookSpecificOutput")])
    (path,) = paths(wiki.list(type="session"), "pages")
    page = wiki.read(path)
    assert page["frontmatter"]["by"] == host and "Hello there" in page["content"] and "Good day." in page["content"]


@pytest.mark.parametrize(
    "tool_input",
    [{"file_path": "till.py"}, {"command": "sed -n 1,9p till.py"}, {"command": "*** Update File: till.py\n@@"}],
)
def test_a_files_facts_are_given_once(wiki, root, hook, tool_input):
    (root / "till.py").write_text("RATE = 2\n")
    wiki.remember("Refunds arrive as negative cents.", files=["till.py"])
    assert "negative cents" in hook("PostToolUse", tool_input=tool_input, cwd=root)
    assert hook("PostToolUse", tool_input=tool_input, cwd=root) == ""


def test_status_says_when_each_hook_ran_and_its_last_error(wiki, root, hook):
    config = root / ".nexus/config.toml"
    settings = config.read_text()
    configure(root, "not toml")
    run(root, "hook", stdin=json.dumps({"hook_event_name": "Stop"}))
    config.write_text(settings)
    hook("SessionStart")
    runs = wiki.status()["hooks"]
    assert "error" not in runs["claude-code SessionStart"] and "TOML" in runs["claude-code Stop"]


def test_the_user_is_told_of_a_missing_personal_wiki(wiki, root):
    wiki.remember("Always answer briefly.")
    env = os.environ | {"NEXUS_WIKI_PERSONAL": str(root / "gone")}
    output = run(root, "hook", stdin='{"hook_event_name": "SessionStart"}', env=env).stdout
    assert "briefly" in added(output) and "'personal'" in json.loads(output)["systemMessage"]


def test_the_user_is_told_at_the_start_that_git_has_cleaned_the_wiki_away(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    with Wiki.init(tmp_path) as wiki:
        wiki.log("Begun.")
    subprocess.run(["git", "clean", "-qfdx"], cwd=tmp_path, check=True)
    start, stop = (
        run(tmp_path, "hook", stdin=json.dumps({"hook_event_name": name})) for name in ("SessionStart", "Stop")
    )
    assert "nexus-wiki init" in json.loads(start.stdout)["systemMessage"] and not stop.stdout + stop.stderr
    assert run(tmp_path, "init").stdout.startswith("Restored the wiki")


def test_a_session_that_answers_our_jobs_is_not_recorded(wiki, folder, hook, monkeypatch):
    before = tree(folder)
    monkeypatch.setenv(NO_HOOKS, "1")
    assert hook("UserPromptSubmit", prompt="Always answer briefly.") == "" and tree(folder) == before


def test_jobs_are_answered_after_a_session_if_a_command_is_set(wiki, root, hook, monkeypatch):
    started = []
    monkeypatch.setattr("wiki_engine.surfaces.hook._start_detached", lambda _, command, *__: started.append(command))
    hook("SessionEnd")
    monkeypatch.setenv("NEXUS_WIKI_LLM_COMMAND", "false")
    hook("Stop")
    hook("SessionEnd")
    assert started == ["run-jobs"]
