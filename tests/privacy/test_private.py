import json

import pytest

from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.hosts.table import read_event
from wiki_engine.privacy.private_tags import fingerprints, without_private, without_repeats
from wiki_engine.surfaces.hook_events import handle

from ..helpers import paths, tree


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b\nc</private> d", "a  d"),
        ("a <PRIVATE>b</Private> c <private>d</private>", "a  c "),
        ("a <private>b <private>c</private> d</private> e", "a  e"),
        ("a <private>never closed", "a "),
        ("<private>`code`</private>!", "!"),
        ("Use `<private>` and `</private>` tags", "Use `<private>` and `</private>` tags"),
        ('a <private reason="x > y">b</private> c', "a  c"),
        ("a < private >b</ private > c <private note>d</private>", "a  c "),
        ("`a`<private>`b`</private>`c`", "`a``c`"),
        (
            "ssh -i <private key> host, <private/> or <private-key>",
            "ssh -i <private key> host, <private/> or <private-key>",
        ),
        ("a stray </private> stays", "a stray </private> stays"),
    ],
)
def test_private_parts_are_left_out(text, kept):
    assert without_private(text) == kept


@pytest.mark.parametrize(
    ("part", "said", "kept"),
    [
        ("x7", "Ran `unlock --code=X7`, not x77.", "Ran `unlock --code=(private)`, not x77."),
        ("plum", "The word is plum.", "The word is (private)."),
        ("My doctor is Quill, at 4471", "Ask Quill; my line is 4471.", "Ask (private); my line is (private)."),
        ("we are selling the firm", "So we are selling the firm? The firm stays.", "So (private)? The firm stays."),
    ],
)
def test_a_repetition_is_known_by_hashes_alone(part, said, kept):
    assert without_repeats(said, fingerprints(f"Note <private>{part}</private>.")) == kept


def stored(wiki, root):
    """Every page, and the names of all."""
    return str(tree(root / ".nexus/wiki")) + str(wiki.history())


def send(wiki, name, session="one", **fields):
    event = {"hook_event_name": name, "session_id": session, **fields}
    return str(handle(wiki, *read_event("claude-code", event, {}))["output"])


def test_what_an_agent_repeats_of_a_private_part_is_not_stored(wiki, root, tmp_path):
    log, prompt = tmp_path / "one.jsonl", 'Unlock it with <private reason="mine">zx7</private>, then test.'
    calls = [("Bash", {"command": "pytest --code=zx7"}), ("Edit", {"file_path": "zx7.py"})]
    records = [("assistant", "Hello."), ("user", prompt), ("assistant", "I will use zx7.")]
    records += [
        ("assistant", [{"type": "tool_use", "id": name, "name": name, "input": given}]) for name, given in calls
    ]
    records += [("user", [{"type": "tool_result", "tool_use_id": "Bash", "content": "zx7: 3 passed"}])]
    log.write_text("".join(json.dumps({"type": role, "message": {"content": said}}) + "\n" for role, said in records))
    send(wiki, "UserPromptSubmit", prompt=prompt)
    with acting_as(Caller("claude-code", is_agent=True)):
        wiki.remember("The door opens with zx7.")
        wiki.save_session(summary="Used zx7.", open_items=["Change zx7"])
    send(wiki, "Stop", transcript_path=str(log), last_assistant_message="Done with zx7.")
    wiki.record_turn("one", "Which was it?", "It was ZX7.")
    text = stored(wiki, root)
    assert "zx7" not in text.lower() and "--code=(private)" in text and "Done with (private)." in text
    assert "zx7" in wiki.read(wiki.remember("My locker is zx7.")["path"])["content"]  # the person's own choice


def test_a_page_keeps_the_tags_that_a_person_typed_but_their_text_is_never_injected(wiki, put):
    hidden = "<private>quokka\n\nwombat</private>"
    put("user/profile.md", f"Likes tea. {hidden} Lives by the kiln.\n")
    put("rules/kiln.md", f'---\nreason: "Safety <private>quokka</private>"\n---\nAlways vent the kiln. {hidden}\n')
    put("projects/kiln/overview.md", f"# Kiln <private>quokka</private>\n\nThe kiln fires pots. {hidden}\n")
    put("projects/kiln/todos.md", "- [ ] Fix the kiln\n\n<private>\n\n- [ ] Feed the wombat\n\n</private>\n")
    told = send(wiki, "SessionStart") + wiki.context("How does the kiln fire pots?")["context_xml"]
    assert all(said in told for said in ("Likes tea", "vent the kiln", "fires pots", "Fix the kiln"))
    assert "quokka" not in told and "wombat" not in told and hidden in wiki.read("user/profile")["content"]


def test_in_a_transcript_a_doubtful_secret_is_masked(wiki, root):
    send(wiki, "UserPromptSubmit", prompt='password = "swordfish" fails. Remember that password = "swordfish" is old.')
    assert "swordfish" not in stored(wiki, root) and "(masked" in stored(wiki, root)


def test_of_a_long_turn_both_ends_are_kept_and_the_cut_is_marked(wiki, root):
    send(wiki, "UserPromptSubmit", prompt=f"See this log.\n\n{'0 1 2 3 4' * 12_000}\n\nRemember that the kiln is gas.")
    (page,) = paths(wiki.list(type="session"), "pages")
    text = (root / ".nexus/wiki" / page).read_text("utf-8")
    assert all(said in text for said in ("See this log.", "characters were left out", "the kiln is gas"))
    assert wiki.read("the-kiln-is-gas")


def test_a_secret_from_the_prompt_is_not_stored_when_the_agent_repeats_it_without_its_label(wiki, root):
    wiki.record_turn("one", 'Use token: "kiln-door-2024" and DB_PASSWORD="postgres".', "I sent kiln-door-2024.")
    with acting_as(Caller("claude-code", is_agent=True)):
        fact = wiki.remember("Since 2024 the door of postgres opens with kiln-door-2024.")["path"]
    assert "Since 2024 the door of postgres opens with (private)." in wiki.read(fact)["content"]
    assert not [file for file in root.rglob("*.md") if "kiln-door" in file.read_text()]
