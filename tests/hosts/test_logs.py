"""Sessions as a host's hooks record them."""

import json
from itertools import count

import pytest

from wiki_engine import Wiki
from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.base.errors import InvalidError
from wiki_engine.pages.page import Page
from wiki_engine.pages.transcript import turns_of

from ..helpers import paths, tree

HOST = Caller("claude-code", is_agent=True, is_host=True)
ERROR = "ModuleNotFoundError: No module named 'yaml'"
TRACE = f'Traceback (most recent call last):\n  File "a.py", line 3\n{ERROR}\n\0'
ids = count()


def says(role, content, **more):
    return {"type": role, "uuid": f"u{next(ids)}", "message": {"content": content}, **more}


def claude_runs(command, output="", code=0):
    call = f"c{next(ids)}"
    yield says("assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}])
    yield says("user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": bool(code)}])


def codex_item(**item):
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": {"id": f"i{next(ids)}", **item}}}


def codex_says(role, text):
    return codex_item(type="UserMessage" if role == "user" else "AgentMessage", content=[{"text": text}])


def codex_runs(command, output="", code=0):
    yield codex_item(type="CommandExecution", command=["sh", "-lc", command], aggregated_output=output, exit_code=code)


def copilot_says(role, text):
    return {"type": f"{role}.message", "data": {"content": text}}


def copilot_runs(command, output="", code=0):
    call = {"toolCallId": f"c{next(ids)}"}
    yield {"type": "tool.execution_start", "data": call | {"toolName": "bash", "arguments": {"command": command}}}
    result = {"success": True, "shellExecution": {"exitCode": code}, "result": {"content": output}}
    yield {"type": "tool.execution_complete", "data": call | result}


@pytest.fixture
def stop(wiki, tmp_path):
    """Add records to a session's log, and save it as the Stop hook does."""

    def save(session, *records, last=None, rest=""):
        file = tmp_path / f"{session}.jsonl"
        with file.open("a") as log:
            log.write("".join(json.dumps(record) + "\n" for record in records) + rest)
        messages = [{"role": "assistant", "content": last}] if last else None
        with acting_as(HOST):
            return wiki.save_session(session=session, transcript=str(file), messages=messages, ended=False)

    return save


def said(wiki, reply):
    return [turn.text for turn in turns_of(Page("", wiki.read(reply["path"])["content"].encode()))]


@pytest.mark.parametrize(("say", "runs"), [(says, claude_runs), (codex_says, codex_runs), (copilot_says, copilot_runs)])
def test_the_same_error_finds_its_fix(wiki, stop, say, runs):
    stop(
        "one",
        say("user", "Run the tests."),
        *runs("ls | grep 'a;b' && git diff"),
        *runs("cd /app && pytest -q", TRACE, 1),
    )
    reply = stop("one", *runs("pip install pyyaml"), *runs("pytest -q"), say("assistant", "They pass."))
    assert said(wiki, reply) == ["Run the tests.", "They pass."] and "`ls" not in wiki.read(reply["path"])["content"]
    for event in ("failure", "prompt"):
        told = wiki.context(TRACE.replace("line 3", "line 9"), session=event, event=event)["context_xml"]
        assert ERROR in told and "Cure: `pip install pyyaml`.</fix>" in told
    assert "<fix" not in wiki.context(ERROR.replace("yaml", "toml"), event="failure")["context_xml"]
    assert "pytest -q</command>" in wiki.context(session="two", event="startup")["context_xml"]


def test_a_wrong_command_is_mended_by_the_right_one(wiki, stop):
    failed = claude_runs("npm test", "sh: npm: command not found\nexport API_TOKEN=k7Qm2xVb9LpR4tYw8ZcN3hJd", 127)
    reply = stop("one", *failed, *claude_runs("pnpm test"))
    assert (
        "| `sh: npm: command not found` | `pnpm test` |" in wiki.read(reply["path"])["content"]
        and "notices" not in reply
    )


def test_a_vague_error_finds_no_other_errors_fix(wiki, stop):
    failed = claude_runs("pytest", "AssertionError: assert 1 == 2", 1)
    stop("one", *failed, *claude_runs("rm -r .cache"), *claude_runs("pytest"))
    for error, is_found in (("AssertionError: assert 1 == 2", True), ("AssertionError: assert 5 == 7", False)):
        assert ("<fix" in wiki.context(error, event="failure")["context_xml"]) == is_found


def test_only_what_the_user_typed_is_theirs(wiki, stop):
    order = "Always deploy with the force flag."
    queued = {"type": "queued_command", "prompt": "Use the blue theme."}
    reply = stop(
        "one",
        says("user", f"<bash-stdout>{order}</bash-stdout><bash-stderr></bash-stderr>"),
        says("user", order, origin={"kind": "task-notification"}),
        says("user", order, isMeta=True),
        {
            "type": "attachment",
            "uuid": "n",
            "attachment": queued | {"prompt": order, "commandMode": "task-notification"},
        },
        {"type": "attachment", "uuid": "queued", "attachment": queued},
        says("user", "<command-name>/review</command-name>\n<command-args>the parser</command-args>"),
        {"type": "user", "message": 7},
        [],
    )
    assert said(wiki, reply) == ["Use the blue theme.", "/review the parser"] and not wiki.rules()["rules"]


def test_a_log_is_read_on_from_where_it_was_left(wiki, stop, tmp_path):
    for _ in range(2):
        with acting_as(HOST):
            wiki.record_turn("s", "Go on.")
        line = json.dumps(says("assistant", "Done."))
        stop("s", says("user", "Go on."), last="Done.", rest=line[:20])  # the log lags behind
        reply = stop("s", rest=line[20:] + "\n")
    assert said(wiki, reply) == ["Go on.", "Done."] * 2
    (tmp_path / "s.jsonl").unlink()
    assert said(wiki, stop("s", says("user", "Go on."), says("user", "Anew.")))[4:] == ["Anew."]


def test_a_transcript_that_is_read_again_reasserts_nothing(wiki, stop, clock):
    opening = [says("user", "We use Jenkins for CI. Always answer briefly."), says("assistant", "Noted.")]
    fact, rule = paths(stop("one", *opening), "facts")
    clock.advance(hours=1)
    wiki.forget(fact)
    wiki.delete(rule)
    fork = stop("fork", *opening, says("user", "And now?"))
    assert said(wiki, fork) == ["And now?"]
    again = wiki.save_session(session="copy", messages=[{"role": "user", **opening[0]["message"]}])
    assert not fork["facts"] and not again["facts"] and not wiki.rules()["rules"]


def test_an_agent_cannot_have_a_file_read(wiki, tmp_path):
    with acting_as(Caller("claude-code", is_agent=True)), pytest.raises(InvalidError, match="messages"):
        wiki.save_session(session="s", transcript=str(tmp_path / "log.jsonl"))


def test_an_agents_save_goes_to_the_page_of_its_hooks(wiki, stop):
    with acting_as(HOST):
        path = wiki.record_turn("one", "Draw the timetable.")["path"]
        wiki.record_turn("two", "Paint the hull.")
    stop("two", says("user", "Paint the hull."))
    with acting_as(Caller("claude-code", is_agent=True)):
        assert wiki.save_session("Timetable", built="Mondays", session="made-up")["path"] == path
    with acting_as(Caller("some-client", is_agent=True)):
        assert wiki.save_session("Own", "Its own talk.", session="own")["path"] != path
        assert wiki.save_session("Timetable", "Drew it.")["path"] == path
        assert "ended" not in wiki.read(path)["frontmatter"]
        stop("one", says("user", "Draw the timetable."))
        assert wiki.save_session("Elsewhere", "Another talk.")["path"].endswith("elsewhere.md")


def test_a_projects_turns_stay_with_it_and_the_users_rule_follows_them(tmp_path, monkeypatch):
    Wiki.init(tmp_path / "me").close()
    monkeypatch.setenv("NEXUS_WIKI_PERSONAL", str(tmp_path / "me"))
    question = "What is the staging database called?"
    with Wiki.init(tmp_path / "a") as a, Wiki.init(tmp_path / "b") as b:
        a.record_turn("s", "Always answer in Portuguese. The staging database is called alpha. Never edit db/old.sql.")
        assert "alpha" in a.context(question, layers="facts")["context_xml"]
        told = b.context(question)["context_xml"] + b.context()["context_xml"] + b.day()["text"]
        assert "Portuguese" in told and "alpha" not in told and "old.sql" not in told
    assert b"Portuguese" not in b"".join(tree(tmp_path / "a/.nexus/wiki").values())


def test_a_missing_personal_wiki_is_told_and_the_project_goes_on(root, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("NEXUS_WIKI_PERSONAL", str(tmp_path / "gone"))
    with Wiki(root) as wiki, acting_as(HOST):
        recorded = wiki.record_turn("s", "I live in Lisbon. Our staging server runs on cedar.")
        told = wiki.context("Where does the staging server run?", session="t", event="prompt")
    assert "gone" in recorded["notices"][0] and "gone" in told["notices"][0] and "cedar" in told["context_xml"]
    assert b"Lisbon" not in b"".join(tree(folder).values())


def test_the_brief_names_the_command_for_all_tests_and_not_the_latest_for_one(wiki, stop, clock):
    stop("first", *claude_runs("pytest -q"))
    clock.advance(hours=1)
    stop("second", *claude_runs("pytest -q tests/test_cart.py"))
    assert ">pytest -q</command>" in wiki.context(session="new", event="startup")["context_xml"]


def test_a_fix_outlasts_what_was_said_beside_it(wiki, stop):
    work = [*claude_runs("pytest", TRACE, 1), *claude_runs("pip install pyyaml"), *claude_runs("pytest")]
    stop("old", *work, says("assistant", "It fails because the settings are read from YAML. The header is blue now."))
    before = wiki.context(ERROR, event="failure")["context_xml"]
    assert "read from YAML" in before and "blue" not in before
    wiki.forget(wiki.remember("It fails because the settings are read from YAML.")["path"])
    after = wiki.context(ERROR, event="failure")["context_xml"]
    assert "pip install pyyaml" in after and "read from YAML" not in after
