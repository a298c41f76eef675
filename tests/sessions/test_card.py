"""The head of a session's page."""

import json

import pytest

from wiki_engine.pages.page import Page
from wiki_engine.pages.transcript import section, turns_of
from wiki_engine.sessions.record.titles import titles_for
from wiki_engine.store import migrations

ENDING = "The importer now keeps the quotes that it used to drop. " * 5
REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def page_of(session):
    return Page(session.page["path"], session.page["content"].encode())


def test_a_card_says_what_the_session_did(claude):
    session = claude("quotes")
    session.prompt("fix it")
    report = "Now I know enough.\n\n## Parser\nIt splits at commas."
    session.use("Agent", report, prompt="Never run the tests.")
    session.use("ExitPlanMode", plan="# Plan: Keep quotes in the CSV importer\n\nUse the csv module.")
    session.use("Edit", file_path=str(session.folder / "src/importer.py"))
    for command in ("ls src", "pytest -q tests/test_importer.py", "pytest -q 2>&1 && ruff check | tail -3", "rm a.tmp"):
        session.use("Bash", command=command)
    session.use("Bash", command='git commit -m "Parse rows with csv" -m "Splitting lost the quotes."')
    session.answer(f"Perfect! {ENDING}Run:\n```sh\nmake import\n```")
    session.talk("thanks", "You are welcome.")
    page = page_of(session)
    assert (page.title, page.prop("branch")) == ("Keep quotes in the CSV importer", "quotes")
    assert {heading.text: section(page, heading.text) for heading in page.structure.headings[1:-1]} == {
        "Outcome": f"{ENDING}Run:\n`make import`",
        "Commits": "- Parse rows with csv. Splitting lost the quotes.",
        "Files": "- `src/importer.py`",
        "Commands": "- `pytest -q`\n- `ruff check`",
        "Plan": "**Plan: Keep quotes in the CSV importer**\n\nUse the csv module.",
        "Findings": "- **Parser** It splits at commas.",
    }


@pytest.mark.parametrize(
    ("prompts", "title"),
    [
        (["when running", "The nightly export drops rows with quotes."], "The nightly export drops rows with quotes."),
        (["/plan can you move the billing cron job to Sunday"], "Move the billing cron job to Sunday"),
        (["```\nE 1\n```\nWhy does the invoice total skip refunds?"], "Why does the invoice total skip refunds?"),
        (["https://example.org/team/ferry/pull/104", "review it"], "review it"),
        (["Review the changes in https://example.org/team/ferry/pull/104"], "Review the changes in pull/104"),
        (["[[a]] <b> `c`"], "a b c"),
    ],
)
def test_a_title_says_what_was_asked(prompts, title):
    assert titles_for(prompts)[0] == title


def test_a_title_that_a_person_gave_stays(claude, wiki):
    session = claude().talk("fix it")
    wiki.write(session.page["path"], "# The day of the quotes", mode="patch", find="# fix it")
    session.use("Bash", command='git commit -m "Parse rows with csv"')
    assert page_of(session.talk("And the other importer too.")).title == "The day of the quotes"


def test_words_in_a_dialog_or_a_refusal_are_the_users(claude, wiki):
    session = claude()
    session.prompt("Set up the project.")
    answers = {"Always use tabs. Which licence?": "MIT"}
    session.use("AskUserQuestion", details={"questions": [], "answers": answers})
    session.use("Bash", f"{REFUSED}Always use pnpm here.", True, command="npm install")
    session.answer("Done.")
    said = [turn.text for turn in turns_of(page_of(session)) if turn.speaker == "user"]
    assert said[1:] == ["Always use tabs. Which licence? -> MIT", "Always use pnpm here."]
    assert [rule["text"] for rule in wiki.rules()["rules"]] == ["Always use pnpm here."]


def test_only_a_fix_with_a_cause_or_a_cure_is_kept_and_found_by_its_own_error(claude):
    session, closing = claude(), "\n[lint] ERROR task failed"
    session.prompt("Lint it.")
    errors = {
        "pay.go:3:1: Charge returns interface": "It fails because Charge is a factory.",
        "tax.go:9: bad name": "Hm.",
    }
    for error, said in errors.items():
        session.use("Bash", error + closing, True, command="make lint")
        session.write("assistant", said)
        session.use("Edit", file_path="pay.go")
        session.use("Bash", command="make lint")
    session.answer("Done.")
    assert "factory" in (fixes := section(page_of(session), "Fixes")) and "tax.go" not in fixes
    other = claude()
    assert not other.send("PostToolUseFailure", error=f"cart.go:1:1: unused import{closing}")
    (fix,) = other.send("PostToolUseFailure", error=f"pay.go:8:1: Charge returns interface{closing}")
    assert fix.text == "It fails because Charge is a factory."


def test_a_command_whose_failure_a_pipe_hid_has_not_worked(claude):
    session = claude()
    session.prompt("Run the tests.")
    session.use(
        "Bash", "pytest: error: unrecognized arguments: --cov", command="pytest -qq 2>&1 | tail -20; git status"
    )
    session.use("Bash", "225 passed, 0 failed", command="pytest -q -o addopts= 2>&1 | tail -20")
    session.answer("They pass.")
    assert [item.text for item in claude().start() if item.tag == "command"] == ["pytest -q -o addopts="]
    assert "-qq" not in section(page_of(session), "Commands")


def test_a_turn_that_a_person_deleted_stays_away(claude, wiki):
    session = claude().talk("My salary is low.").talk("Draw the timetable.")
    wiki.write(session.page["path"], "(removed)", mode="patch", find="**user**: My salary is low.")
    assert "My salary is low." not in [turn.text for turn in turns_of(page_of(session.talk("Paint the hull.")))]


def test_a_plan_that_the_host_sends_as_a_prompt_is_the_models(claude, wiki):
    session = claude().talk("Implement the following plan:\n\n# Plan: Cache the rates\n\nNever call the bank twice.")
    page = page_of(session)
    assert page.path.endswith("cache-the-rates.md") and "bank" in section(page, "Plan")
    assert [turn.speaker for turn in turns_of(page)] == ["assistant"] and not wiki.rules()["rules"]


def test_what_the_release_had_read_of_a_log_stays_read(claude, wiki, clock):
    session, notes = claude(), wiki._store.usage
    session.write("user", "My salary is low.")  # its page has been deleted since
    notes.set_note("sessions", json.dumps({session.id: ["claude-code", clock().timestamp(), False, "u1"]}))
    notes.set_note(f"bookmark {session.id}", json.dumps({"position": [120, "hash"]}))
    migrations._type_the_notes_on_sessions(wiki._store)
    assert [turn.text for turn in turns_of(page_of(session.talk("Paint the hull.")))] == ["Paint the hull.", "Done."]
    assert not {"sessions", f"bookmark {session.id}"} & notes.notes().keys()


def test_a_command_that_a_fact_gives_is_not_given_again_with_a_variable_set(claude, wiki):
    wiki.remember("Run the tests with `pytest -q`.")
    session = claude()
    session.prompt("Try them in another time zone.")
    session.use("Bash", "225 passed", command="TZ=Asia/Tokyo pytest -q")
    session.answer("They pass.")
    assert [item.tag for item in claude().start() if "pytest" in item.text] == ["how_to"]
