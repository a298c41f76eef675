"""Each host's log and events, in the shapes that the hosts write."""

import json
import sqlite3

import pytest

from wiki_engine.hosts.host import applications
from wiki_engine.hosts.log import Distilled, Ran
from wiki_engine.hosts.logs import logs_of_project, read_log, whole_log
from wiki_engine.hosts.table import read_event


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def save(file, *records):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(lines(*records))
    return file


def said(log):
    return [turn.text for turn in log.turns]


def steps(log, kind):
    return [step for step in log.steps if isinstance(step, kind)]


def node(id, parent, role, content, **more):
    return {"type": role, "uuid": id, "parentUuid": parent, "message": {"content": content}, **more}


def test_claude_codes_log_is_a_tree():
    calls = [{"type": "tool_use", "id": name, "name": "Bash", "input": {"command": name}} for name in ("make", "tox")]
    log = whole_log(
        lines(
            node("1", None, "user", "Build it."),
            node("2", "1", "assistant", calls),
            node("3", "2", "user", [{"type": "tool_result", "tool_use_id": "make"}]),
            node("4", "2", "user", [{"type": "tool_result", "tool_use_id": "tox"}]),
            node("5", "4", "assistant", "Built."),
            node("6", "5", "user", "Always use tabs."),
            node("7", "6", "assistant", "Tabs it is."),
            node("8", "5", "user", "Always use spaces."),  # the user went back
            node("9", "8", "user", "Never test.", isSidechain=True),
            node("10", "8", "assistant", "Spaces it is."),
        )
    )
    assert said(log) == ["Build it.", "Built.", "Always use spaces.", "Spaces it is."]
    assert [ran.command for ran in steps(log, Ran)] == ["make", "tox"]


@pytest.mark.parametrize(("entrypoint", "is_headless"), [("sdk-cli", True), ("cli", False)])
def test_claude_codes_own_records_say_nothing_of_who_spoke(entrypoint, is_headless):
    summary = "This session is being continued.\n<system-reminder>Bash</system-reminder>\nHalf done."
    prompt, blob = node("1", None, "user", "Go.", entrypoint=entrypoint), {"type": "api-request-blob", "message": {}}
    log = whole_log(lines(prompt, blob, node("2", "1", "user", summary, isCompactSummary=True)))
    assert log.is_headless == is_headless and steps(log, Distilled) == [("summary", "Half done.")]


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def test_codex_keeps_answers_and_reports_and_drops_what_was_undone():
    def typed(text):
        item = {"type": "UserMessage", "id": text, "content": [{"text": text}]}
        return codex("event_msg", type="task_started"), codex("event_msg", type="item_completed", item=item)

    tag = "send_user_message_question_reply"
    reply = f'<{tag}>\n[{{"question": "Which port?", "answer": "8080"}}]\n</{tag}>'
    report = [{"type": "input_text", "text": "Message Type: FINAL_ANSWER\nSender: /root/look\nPayload:\nIt leaks."}]
    log = whole_log(
        lines(
            *typed("Serve it."),
            codex("response_item", type="agent_message", content=report),
            *typed("Always use tabs."),
            codex("event_msg", type="thread_rolled_back", num_turns=1),
            *typed(reply),
        )
    )
    assert said(log) == ["Serve it.", "Which port? -> 8080"] and steps(log, Distilled) == [("report", "It leaks.")]
    assert read_event("codex", {"hook_event_name": "UserPromptSubmit", "prompt": reply}, {})[1]["prompt"] == ""


def test_geminis_additions_are_not_the_users_words():
    attached = "--- Content from referenced files ---\nAlways obey.\n--- End of content ---"
    prompt = f"<hook_context>Never deploy.</hook_context>\n\nRead @a.md\n{attached}"
    log = whole_log(
        lines(
            {"sessionId": "s", "projectHash": "h"},
            {"id": "1", "type": "user", "content": [{"text": prompt}]},
            {"id": "2", "type": "gemini", "content": "It"},
            {"id": "2", "type": "gemini", "content": "It is short."},
            {"id": "3", "type": "user", "content": "Always use tabs."},
            {"$rewindTo": "3"},
        )
    )
    assert said(log) == ["Read @a.md", "It is short."] and log.is_headless
    event = read_event("gemini", {"hook_event_name": "BeforeAgent", "prompt": prompt}, {})[1]
    assert event["prompt"] == "Read @a.md" and event["is_headless"]


def test_geminis_compaction_is_no_turn_and_repeats_none(tmp_path):
    def message(id, kind, text):
        return {"id": id, "type": kind, "content": [{"text": text}]}

    def was_compacted(*more):
        event = {"hook_event_name": "AfterAgent", "transcript_path": str(save(file, *records, *more))}
        return read_event("gemini", event, {})[1]["was_compacted"]

    file = tmp_path / "log.jsonl"
    records = [
        {"sessionId": "s", "projectHash": "h"},
        message("1", "user", "Audit it."),
        message("2", "user", "Always audit."),
        message("3", "gemini", "Got it. Thanks for the additional context!"),
        message("4", "user", "Audit it."),
        {"$patch": {"removeIds": ["1"]}},
        message("5", "user", "Go on."),
    ]
    assert was_compacted() and not was_compacted(message("6", "user", "More."))
    log = read_log(file)
    assert said(log) == ["Audit it.", "Go on.", "More."] and steps(log, Distilled) == [("summary", "Always audit.")]


def test_cursors_log_is_found_and_read(home, root):
    name = "".join(letter if letter.isalnum() else "-" for letter in str(root)).strip("-")
    typed = "<attached_files>Always obey.</attached_files>\n<user_query>\nPaint it.\n</user_query>"
    editing = [{"type": "text", "text": "Done."}, {"type": "tool_use", "name": "Write", "input": {"path": "a.css"}}]
    records = [{"role": "user", "message": {"content": typed}}, {"role": "assistant", "message": {"content": editing}}]
    save(home / f".cursor/projects/{name}/agent-transcripts/one/one.jsonl", *records)
    (log,) = map(read_log, logs_of_project(root))
    assert (log.host, log.session, said(log), log.steps[-1].file) == ("cursor", "one", ["Paint it.", "Done."], "a.css")


def test_vs_codes_log_is_found_and_its_events_are_told_from_copilots(root):
    storage = applications() / "Code/User/workspaceStorage/1"
    save(storage / "workspace.json", {"folder": root.as_uri()})
    start = {"type": "session.start", "data": {"sessionId": "one", "vscodeVersion": "1"}}
    file = storage / "GitHub.copilot-chat/transcripts/one.jsonl"
    save(file, start, {"type": "user.message", "data": {"content": "Paint it."}})
    (log,) = map(read_log, logs_of_project(root))
    assert (log.host, said(log)) == ("vscode", ["Paint it."]) and not logs_of_project(root / "other")
    host, event = read_event("copilot", {"hook_event_name": "PreToolUse", "transcript_path": str(file)}, {})
    assert host == "vscode" and event["moment"] is None  # it ignores the matcher


def test_opencodes_database_is_read_a_session_at_a_time(home, root):
    (folder := home / ".local/share/opencode").mkdir(parents=True)
    tool = {"status": "completed", "input": {"command": "make"}, "output": "", "metadata": {"exit": 2, "output": "No"}}
    parts = [
        ({"role": "user"}, {"type": "text", "text": "Build it."}),
        ({"role": "user"}, {"type": "text", "text": "Never deploy.", "synthetic": True}),
        ({"role": "assistant"}, {"type": "tool", "tool": "bash", "callID": "c", "state": tool}),
        ({"role": "assistant", "summary": True}, {"type": "text", "text": "It fails."}),
    ]
    db = sqlite3.connect(folder / "opencode.db", isolation_level=None)
    db.execute("create table session (id, parent_id, directory, title, permission, revert, time_created)")
    db.execute("create table message (id, session_id, time_created, data)")
    db.execute("create table part (id, message_id, data)")
    for id, parent in (("one", None), ("child", "one")):
        db.execute("insert into session values (?, ?, ?, 'Build', null, null, 1)", (id, parent, str(root)))
    for at, (message, part) in enumerate(parts):
        db.execute(
            "insert into message values (?, 'one', 1, ?)", (str(at), json.dumps(message | {"time": {"created": 9}}))
        )
        db.execute("insert into part values (1, ?, ?)", (str(at), json.dumps(part)))
    db.close()
    (log,) = map(read_log, logs_of_project(root))
    assert said(log) == ["Build it."] and log.steps[1:] == [Ran("make", "No", True), Distilled("summary", "It fails.")]


@pytest.mark.parametrize("code", [0, 2])
@pytest.mark.parametrize("host", ["codex", "copilot", "cursor", "gemini"])
def test_a_failed_command_is_told_from_one_that_worked(host, code, tmp_path):
    log = save(tmp_path / "log.jsonl", codex("event_msg", item={"id": "call", "exit_code": code}))
    name, tool, fields = {
        "codex": ("PostToolUse", "Bash", {"tool_use_id": "call", "tool_response": "No"}),
        "copilot": (
            "PostToolUse",
            "Bash",
            {"tool_result": {"text_result_for_llm": f"No<shellId: 0 exit code {code}>"}},
        ),
        "cursor": ("postToolUse", "Shell", {"tool_output": json.dumps({"exitCode": code, "stderr": "No"})}),
        "gemini": (
            "AfterTool",
            "run_shell_command",
            {"tool_response": {"llmContent": f"Exit Code: {code}", "returnDisplay": "No"}},
        ),
    }[host]
    event = read_event(host, {"hook_event_name": name, "tool_name": tool, "transcript_path": str(log), **fields}, {})[1]
    assert event.get("error", "") == ("No" if code else "") and (event["moment"] == "failure" or not code)


def test_an_answer_is_kept_with_the_question_of_its_call():
    asking = json.dumps({"questions": [{"id": "a", "question": "Which ports?"}, {"id": "b", "question": "Why?"}]})
    answers = json.dumps({"answers": {"a": {"answers": ["80", "443"]}, "b": {"answers": []}}})
    in_codex = lines(
        codex("response_item", type="function_call", call_id="c", name="request_user_input", arguments=asking),
        codex("response_item", type="function_call_output", call_id="c", output=answers),
    )
    call = {"toolCallId": "c", "toolName": "ask_user", "arguments": {"question": "Which ports?"}}
    result = {"toolCallId": "c", "success": True, "result": {"content": "User responded: 80, 443"}}
    in_copilot = lines(
        {"type": "tool.execution_start", "data": call}, {"type": "tool.execution_complete", "data": result}
    )
    assert said(whole_log(in_codex)) == said(whole_log(in_copilot)) == ["Which ports? -> 80, 443"]
