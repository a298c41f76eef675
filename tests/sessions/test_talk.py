"""What a later session hears of earlier ones, and of what they left."""

import subprocess

import pytest

from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.sessions.context import talk

ASKED, ANSWER = "Why does the invoice export skip refunded orders?", "The query joins on settled payments only."


def test_old_talk_is_named_to_a_coding_agent_and_quoted_to_a_chat(claude, wiki, monkeypatch):
    monkeypatch.setattr(talk, "AT_THE_START", 1)
    old = claude().talk(ASKED, ANSWER)
    claude().talk("Paint the hull.")
    session = claude()
    assert [item.text for item in session.start()] == ["Paint the hull."]
    assert not session.prompt("Add a sort button to the table of boats.")
    again = "The invoice export skips refunded orders again."
    assert [(item.tag, item.get("page")) for item in session.prompt(again)] == [("session", old.page["path"])]
    assert "settled" not in session.told and not session.prompt(f"{again} Why?")
    assert "settled" in wiki.context(ASKED, layers="facts")["context_xml"]
    with acting_as(Caller("hermes", is_agent=True)):
        assert "settled" in wiki.context(ASKED, session="chat", event="prompt")["context_xml"]


def test_what_is_worth_remembering_is_said_once_at_the_start(claude):
    session = claude()
    session.start()
    assert "wiki_remember" in session.told
    session.prompt("Draw the timetable.")
    assert not session.told


def test_the_start_gives_the_overview_and_a_fact_names_its_topics_page(claude, wiki, put):
    put("facts/a.md", "---\ntopic: Overview\n---\nFerry sells boat tickets.\n")
    for name, text in (("b", "Invoices are monthly."), ("c", "Amounts are whole cents.")):
        put(f"facts/{name}.md", f"---\ntopic: Billing\n---\n{text}\n")
    wiki.update("facts/c", "Amounts are whole pence.")
    session = claude()
    assert [(item.tag, item.text) for item in session.start()] == [("fact", "Ferry sells boat tickets.")]
    assert [item.get("topic") for item in session.prompt("Are invoices monthly?")] == ["concepts/billing.md"]
    assert "passage" not in [item.tag for item in claude().prompt("What is the topic Billing?")]


def test_what_a_new_wiki_says_of_itself_is_never_given(claude):
    assert not claude().prompt("Is the map of the wiki a generated list?")


def test_other_work_is_named_at_a_start_only_while_it_is_fresh(claude, clock):
    for task in ("Glaze the bowls.", "Fire the kiln.", "Stack the shelves."):
        claude("kiln").talk(task)
    assert [item.text for item in claude("pump").start()] == ["Stack the shelves.", "Fire the kiln."]
    clock.advance(days=2)
    assert not claude("pump").start()
    assert [item.text for item in claude("kiln").start()] == ["Stack the shelves.", "Fire the kiln."]


def test_the_last_session_is_named_once_however_long_its_summary(claude, wiki):
    claude().talk("Paint the hull.")
    (page,) = wiki.list(type="session")["pages"]
    wiki.write(page["path"], mode="append", properties={"summary": "It was sanded and given a coat of blue. " * 8})
    assert [item.tag for item in claude().start()] == ["last_session"]


def test_a_session_that_only_answered_a_bare_command_is_not_named_until_the_user_speaks(claude, wiki):
    claude().talk("Paint the hull.")
    bare = claude().talk("/mcp__nexus-wiki__learn", "Three facts were learned.")
    assert [item.text for item in claude().start()] == ["Paint the hull."]
    assert "Three facts" not in wiki.jobs(kind="learn")["jobs"][0]["prompt"]
    bare.talk("Draw the timetable.")
    assert [item.text for item in claude().start()] == ["Draw the timetable.", "Paint the hull."]


def test_a_fact_on_code_is_left_to_recall_while_its_branch_is_not_merged(claude, wiki, root):
    def git(*words):
        subprocess.run(["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *words], cwd=root, check=True)

    def told():
        session = claude()
        assert "decision" not in [item.tag for item in session.start()]
        return [fact.text for fact in session.send("PostToolUse", tool_input={"file_path": "store.py"})]

    git("init", "-q", "-b", "main")
    for branch, code in (("main", "def save(): ...\n"), ("safe", "def swap_in(): ...\n")):
        git("checkout", "-q", "-B", branch)
        (root / "store.py").write_text(code)
        git("add", "store.py")
        git("commit", "-qm", branch)
    session = claude()
    session.prompt("Make it safe.")
    with acting_as(Caller("claude-code", is_agent=True)):
        wiki.remember("Writes go through swap_in.", type="decision", files=["store.py"])
    session.answer("Done.", "SessionEnd")
    assert told() == ["Writes go through swap_in."]
    git("checkout", "-q", "main")
    assert not told()
    hit = wiki.recall("swap_in", type="decision")["hits"][0]
    assert "safe" in hit["only_on"] and "stale_code" not in hit and not wiki.review()["stale_code"]
    git("merge", "-q", "safe")
    assert told() == ["Writes go through swap_in."]
    (root / "store.py").write_text("def save(): ...\n")
    assert not claude().send("PostToolUse", tool_input={"file_path": "store.py"})


def test_the_user_hears_at_a_start_that_sessions_wait(claude):
    for subject in ("timetable", "hull", "anchor"):
        claude().talk(f"Look at the {subject}.", f"The {subject} is fine. " * 80)
    first, second = claude(), claude()
    first.start()
    second.start()
    assert "3 sessions wait" in first.output["systemMessage"] and "systemMessage" not in second.output


def test_what_rests_on_a_replaced_decision_is_marked_or_dropped(claude, wiki):
    old = wiki.remember("Background jobs run on Celery.", type="decision")["path"]
    summary, todo = "Chose Celery for the background jobs. Painted the hull.", "Implement the Celery background jobs"
    wiki.save_session("Planning", summary, open_items=todo)
    reply = wiki.update(old, "Background jobs run on Dramatiq.")
    assert todo in reply["notices"][0]
    told = {item.tag: item for item in claude().start()}
    assert told["open_item"].get("rests_on_retired") == old and "Dramatiq" in told["open_item"].findtext("later")
    assert told["last_session"].text == "Planning — Painted the hull."


def test_a_todo_that_shares_a_few_words_with_a_replaced_fact_does_not_rest_on_it(claude, wiki):
    old = wiki.remember("Atomic writes in the kiln store are always on; there is deliberately no flag for them.")
    wiki.save_session("Cache", open_items="Fix the query cache: search() omits flags. Offered, no answer from Ana yet.")
    assert "notices" not in wiki.update(old["path"], "The kiln store writes in place, unless atomic is set.")
    assert [item.get("rests_on_retired") for item in claude().start() if item.tag == "open_item"] == [None]


@pytest.mark.parametrize("is_learned", [True, False])
def test_a_near_newer_fact_is_shown_to_a_coding_agent_unless_it_was_learned(claude, wiki, clock, is_learned):
    near = "The helper for atomic writes was renamed to swap_in, because the rename is not really atomic on SD cards."
    wiki.remember("The temp file for an atomic write must sit next to the database file.", type="rule")
    clock.advance(days=1)
    with acting_as(Caller("claude-code", is_agent=True)):
        path = wiki.remember(near, source="user")["path"]
    if is_learned:
        file = wiki._store.folder / path
        file.write_text(file.read_text().replace("---\n", "---\ntopic: Storage\n", 1))
    assert near in wiki.context(layers="rules")["context_xml"]
    assert [newer.text for item in claude().start() for newer in item] == ([] if is_learned else [near])


def test_an_order_that_was_remembered_in_another_language_and_forgotten_is_not_quoted(wiki, clock):
    order, question = (
        "Bitte niemals freitags auf den Produktionsserver deployen.",
        "Freitags Produktionsserver deployen?",
    )
    wiki.record_turn("old", order, "Verstanden.")
    with acting_as(Caller("claude-code", is_agent=True)):
        rule = wiki.remember("Never deploy to production on Fridays.", type="rule")["path"]
    clock.advance(days=1)
    assert "niemals" in wiki.context(question, session="new")["context_xml"]
    wiki.forget(rule)
    assert "niemals" not in wiki.context(question, session="new")["context_xml"]
    assert "niemals" not in wiki.context(session="new", event="startup")["context_xml"]


def test_a_decision_that_is_saved_again_in_other_words_is_one_fact_or_is_said_to_be_near(wiki):
    with acting_as(Caller("claude-code", is_agent=True)):
        path = wiki.remember("We use PostgreSQL for the billing database.", type="decision")["path"]
        reply = wiki.save_session("Billing", decisions="Billing data is stored in PostgreSQL, not in MongoDB.")
    assert reply["facts"][0]["path"] == path or path in reply["notices"][0]


def test_a_question_that_was_just_asked_is_no_hit(claude, wiki):
    claude().prompt(ASKED)
    assert not wiki.recall(ASKED)["hits"]


def test_a_fact_that_was_true_long_before_it_was_recorded_brings_no_nudge(wiki):
    wiki.remember("Staging runs on cedar.", valid_from="2030-01-15")
    assert "nudge" not in wiki.context()["layers"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_brief_has_the_tasks_that_list_has(wiki, put, ending):
    put("projects/p/todos.md", ending.join(["```", "- [ ] x", "```", "", "1. [ ] y", "2. [x] z", ""]))
    assert [item["text"] for item in wiki.context(layers="brief", explain=True)["items"]] == ["y"]
    assert [task["text"] for task in wiki.list(tasks=True)["tasks"]] == ["y"]
    assert wiki.save_session(done="y")["closed"] == ["y"] and not wiki.list(tasks=True)["tasks"]


@pytest.mark.parametrize("how", ["by a person", "after its end", "in the next session"])
def test_forgetting_a_rule_that_a_session_cannot_have_given_does_not_hide_it(claude, wiki, clock, how):
    old = claude()
    old.prompt("Paint the hull.")
    old.answer("Done.", "SessionEnd" if how == "after its end" else "Stop")
    clock.advance(minutes=10)
    if how == "in the next session":
        claude().prompt("Draw the timetable.")
    with acting_as(Caller() if how == "by a person" else Caller("claude-code", is_agent=True)):
        rule = wiki.remember("Never deploy on Fridays.", type="rule")["path"]
    wiki.forget(rule)
    assert "Paint the hull." in [item.text for item in claude().start()]


def test_the_diary_is_left_out_when_the_brief_has_named_its_only_session(claude):
    claude().talk("Paint the hull.")
    session = claude()
    assert [item.tag for item in session.start()] == ["last_session"] and "<diary>" not in session.told
