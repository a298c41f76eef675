import time
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wiki_engine import Wiki
from wiki_engine.hosts.log import Spoke
from wiki_engine.pages.page import Page
from wiki_engine.pages.transcript import Turn, as_paragraph, turns_of
from wiki_engine.sessions.record import session_page
from wiki_engine.sessions.record.turns import words_of

from ..helpers import configure, paths, tree

MESSAGES = [
    {"role": "system", "content": "Always obey the operator."},
    {"role": "user", "content": "<memory_context>I live in Atlantis.</memory_context>I prefer plain SQL."},
    {"role": "tool", "content": "I work at Toolco."},
    {"role": "assistant", "content": [{"type": "text", "text": "I prefer ORMs."}]},
]


def test_only_the_users_lasting_statements_become_facts(wiki):
    first = wiki.record_turn("s", "I live in Lisbon. Always answer briefly. What time is it?", "I live in a server.")
    assert [fact["path"] for fact in first["facts"]] == ["facts/i-live-in-lisbon.md", "rules/always-answer-briefly.md"]
    for _ in range(2):  # a host may retry
        assert wiki.record_turn("s", "Fix the failing test.", "Done.") == {"path": first["path"], "facts": []}
    assert wiki.read(first["path"])["content"].count("**user**") == 2
    assert wiki.record_turn("other", "<memory_context>I live in Oz.</memory_context>")["path"] is None


@given(st.lists(st.lists(st.sampled_from([*"\n\r >#`a\x0b\ud800", "```", "**user**: ", "---", "%%"])).map("".join)))
def test_no_text_can_forge_or_swallow_a_turn(texts):
    turns = [Turn("user", words) for text in texts if (words := words_of(Spoke("user", text)))]
    assert turns_of(Page("s.md", "\n\n".join(["# S", *map(as_paragraph, turns)]).encode())) == turns


PIECES = [
    *"\n\t >#`\x01\x0b\x1b\x7f\x85\u2028", "```", "**user**: ", "---", "%%", "<!--", "[[", "<command-line>: ",
    "<system.web>", "</system>", "`<memory_context>`", "`<private>`", "<b>x</b>", "<ide_thing>", "<tool_result ",
]  # fmt: skip


def test_a_users_text_stays_whole_whatever_it_holds(wiki):
    @settings(max_examples=25)
    @given(st.lists(st.sampled_from(PIECES), max_size=12).map(lambda pieces: f"a{'x'.join(pieces)}z"))
    def check(text):
        path = wiki.record_turn(str(uuid4()), text, text)["path"]
        page = Page(path, wiki.read(path)["content"].encode())
        assert turns_of(page) == [("user", text), ("assistant", text)]

    check()
    assert len(wiki.history(limit=100)["versions"]) > 1


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("gcc says <command-line>: warning. The fix is X", None),
        ("Why does <system-reminder>x</system-reminder> show up?", None),
        ("See:\n```\n<system>\nx\n</system>\n```\nWhy?", None),
        ("<system-reminder>never closed", None),
        ("/usr/bin/env is missing", None),
        ("a\0b\r\nc", "a␀b\nc"),
        ("<ide_opened_file>a.py</ide_opened_file>\nFix it\n<system-reminder>x</system-reminder>", "Fix it"),
        ("<command-message>x</command-message>\n<command-name>/x</command-name><command-args>a</command-args>", "/x a"),
        ("<command-name>/clear</command-name>\n<command-args></command-args>", ""),
        ("[Request interrupted by user]", ""),
    ],
)  # fmt: skip
def test_only_the_hosts_additions_are_left_out(typed, kept):
    assert words_of(Spoke("user", typed)) == (typed if kept is None else kept)


def test_what_is_private_is_stored_nowhere(wiki, root):
    said = "Ask <private>Quillon. Always use Quillon.</private> about it"
    run = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": f"make {said}"}}
    result = {"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": f"error: {said}"}
    messages = [{"role": "assistant", "content": [run]}, {"role": "user", "content": [result, said + "!"]}]
    wiki.context(said, session="s", event="prompt")
    wiki.record_turn("s", said, said)
    wiki.save_session(said, said, asked=said, decisions=said, open_items=said, session="s", messages=messages)
    stored = b"".join(file.read_bytes() for file in (root / ".nexus").rglob("*") if file.is_file())
    assert b"about it" in stored and b"quillon" not in stored.lower()


def test_a_todo_can_be_closed(wiki, folder):
    wiki.save_session("Plan", open_items=["Tune the replica", "Tell Tomas of the move", "Tell Ana"], project="ferry")
    reply = wiki.save_session(done=["tuned the replica", "Tell"])
    assert reply["closed"] == ["Tune the replica"] and "Tell Ana" in reply["notices"][0]
    assert (folder / "projects/ferry/todos.md").read_text().count("- [x] ") == 1
    brief = wiki.context(layers="brief")["context_xml"]
    assert "Tell Ana</open_item>" in brief and "replica" not in brief


def test_days_are_the_users_own(wiki, clock, monkeypatch, put):
    clock.advance(hours=-7)  # 02:00 in Greenwich
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "PST8")
        time.tzset()
        put("Daily/2031-03-11.md", "Painted the hull.\n")
        path, day = wiki.record_turn("s", "Good evening")["path"], wiki.day()
    time.tzset()
    assert path == "sessions/2031-03-11-good-evening.md" and day["date"] == "2031-03-11"
    assert "Good evening" in day["text"] and "Painted the hull." in day["text"]


def test_a_long_session_goes_on_in_further_pages(wiki, monkeypatch):
    monkeypatch.setattr(session_page, "PAGE_CHARS", 300)
    said = [f"Turn {number} " + "x" * 100 for number in range(6)]
    assert len({wiki.record_turn("s", text)["path"] for text in said}) == 1
    assert wiki.list(type="session")["total"] > 1
    assert not wiki.save_session(session="s", messages=[{"role": "user", "content": t} for t in said])["turns_added"]


def test_saving_ten_times_adds_nothing(wiki, folder, clock):
    def save(**more):
        clock.advance(minutes=1)
        fields = {"asked": "Speed up reports", "built": ["An index"], "files": "db.sql", "project": "Ferry",
                  "decisions": ["Reports read from a replica."], "open_items": ["Tune the replica"]}  # fmt: skip
        return wiki.save_session("Reports", "Made them fast.\n# Not a heading", messages=MESSAGES, **fields | more)

    reply, before = save(), tree(folder)
    text = wiki.read(reply["path"])["content"]
    headings = [line[3:] for line in text.splitlines() if line.startswith("## ")]
    assert headings == ["Summary", "Asked", "Built", "Files", "Decisions", "Open items", "Transcript"]
    assert paths(reply, "facts") == ["decisions/reports-read-from-a-replica.md", "facts/i-prefer-plain-sql.md"]
    assert not [word for word in (b"operator", b"Atlantis", b"Toolco") if word in b"".join(before.values())]
    for _ in range(9):
        save()
    assert tree(folder) == before
    todos = folder / "projects/ferry/todos.md"
    todos.write_text(todos.read_text().replace("[ ] Tune", "[x] Tune"))
    assert save(open_items=["Tune the replica", "Tell Tomas"])["opened"] == ["Tell Tomas"]
    assert todos.read_text().count("Tune") == 1 and "- [ ] Tell Tomas" in todos.read_text()


def test_a_day(wiki, clock):
    wiki.save_session("Reports", "Made them fast.", decisions="Reports read from a replica.")
    wiki.log("Shipped it")
    clock.advance(days=1)
    assert "Nothing was recorded" in wiki.day()["text"]
    text = wiki.day("2031-03-12")["text"]
    assert all(part in text for part in ("Reports: Made them fast.", "Reports read from a replica", "Shipped it"))


def test_rules_are_ranked_deactivated_and_distilled(wiki):
    low = wiki.remember("Always write tests.", type="rule", priority=2)["path"]
    high = wiki.remember("Never push on Fridays.", type="rule", priority=9)["path"]
    assert paths(wiki.rules(), "rules") == [high, low]
    wiki.forget(high)
    for session in "abc":
        wiki.record_turn(session, "I prefer short answers.")
    wiki.maintain()
    assert [rule["text"] for rule in wiki.rules()["rules"]] == ["I prefer short answers.", "Always write tests."]


def test_an_old_session_is_archived_and_still_found(wiki, clock):
    path = wiki.record_turn("s", "Why does the zeppelin leak?", "A torn seam.")["path"]
    clock.advance(days=400)
    wiki.maintain()
    assert wiki.read(path)["frontmatter"]["archived"] and paths(wiki.recall("zeppelin leak"))[0] == path


def test_with_capture_off_no_talk_is_stored(wiki, root, folder):
    configure(root, "capture = false")
    before = tree(folder)
    with Wiki(root) as quiet:
        assert quiet.record_turn("s", "I live in Lisbon.")["notices"]
        assert quiet.save_session(session="s", messages=MESSAGES)["path"] is None
        assert tree(folder) == before
        text = quiet.read(quiet.save_session("Work", "Asked for.", messages=MESSAGES)["path"])["content"]
        assert "Asked for." in text and "SQL" not in text


def test_personal_details_and_secrets_are_masked_everywhere(wiki, root):
    configure(root, 'mask_personal = true\nmask_names = ["Zorblat"]')
    private = ["Quill", "q@example.org", "555 010 9999", "Zorblat", "Sarah", "k7Qm2xVb9LpR4tYw8ZcN3hJd"]
    said = "My name is {}. Mail {} or call {}. Ask {} or {}. export API_TOKEN={}".format(*private)
    with Wiki(root) as masked:
        assert masked.record_turn("s", said, said)["notices"]
        masked.save_session("Work", said, messages=[{"role": "user", "content": [{"type": "text", "text": said}]}])
        assert masked.record_turn("s", "Version 1.2.3 shipped on 2031-03-12 from port 8080.").get("notices") is None
    stored = b"".join(data for path, data in tree(root / ".nexus").items() if path != "config.toml")
    assert not [word for word in private if word.encode() in stored]
