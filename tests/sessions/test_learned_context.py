"""What a host is given of the facts that were learned."""

from .test_learning import job_of, learn, said, talk

DECISIONS = [
    "The glaze tests keep their `approx` assertions.",
    "Kiln logs are rotated every week by `rotate`.",
    "Invoices are numbered by year.",
    "The pump is primed from the rain tank.",
]


def test_a_decision_comes_with_its_subject_and_not_at_the_start(wiki, clock):
    for text in DECISIONS:
        talk(wiki, text, text)
        clock.advance(hours=1)
    learn(wiki, *(said(text, topic="Studio") for text in DECISIONS))
    start = wiki.context(event="startup", session="t")["context_xml"]
    assert "<decision" not in start
    assert DECISIONS[1] in wiki.context("How often are kiln logs rotated?", event="prompt", session="t")["context_xml"]
    assert DECISIONS[0] not in wiki.context("run the tests again", event="prompt", session="t")["context_xml"]


def test_a_host_hears_of_a_new_name_that_no_session_set_beside_the_old(wiki, clock):
    talk(wiki, "a", "Firing logs go to the `kiln-logs` branch.")
    learn(wiki, said("Firing logs go to the `kiln-logs` branch.", topic="Logs"))
    clock.advance(days=1)
    talk(wiki, "b", "Push the logs to firings/v1.")
    reply = wiki.answer_job(job_of(wiki)["id"], {"items": [], "renamed": {"kiln-logs": "firings/v1"}})
    assert "now say" in reply["notices"][0]
    assert (
        "renamed to `firings/v1`" in wiki.context("Which branch do firing logs go to?", event="prompt")["context_xml"]
    )


def texts(items):
    return [item.text for item in items if item.tag == "fact"]


def test_a_file_brings_the_learned_facts_on_the_work_in_hand_and_all_that_were_tied_by_hand(claude, wiki, root):
    (root / "studio.py").write_text("def rotate(): ...\n")
    talk(wiki, "old", *DECISIONS)
    learn(wiki, *(said(text, topic="Studio", files=["studio.py"]) for text in DECISIONS))
    wiki.remember("Amounts are whole cents.", files=["studio.py"])
    session, file = claude(), {"file_path": str(root / "studio.py")}
    session.prompt("Sort the list of potters.")
    assert texts(session.send("PostToolUse", tool_input=file)) == ["Amounts are whole cents."]
    edit = file | {"new_string": "if tank.is_empty: prime(pump)"}
    assert texts(session.send("PostToolUse", tool_input=edit)) == [DECISIONS[3]]
    assert len(wiki.context(files="studio.py", explain=True)["items"]) == 5


def test_a_topics_introduction_does_not_come_with_its_file(claude, wiki, root):
    (root / "studio.py").write_text("def prime(): ...\n")
    about = "The pump and its rain tank water the studio."
    talk(wiki, "old", about, DECISIONS[3])
    tied = {"topic": "Pump", "files": ["studio.py"]}
    learn(wiki, said(about, kind="about", **tied), said(DECISIONS[3], **tied))
    session = claude()
    session.prompt("Sort the list of potters.")
    edit = {"file_path": str(root / "studio.py"), "new_string": "if rain_tank.is_empty: prime(pump)"}
    assert texts(session.send("PostToolUse", tool_input=edit)) == [DECISIONS[3]]


def test_a_learned_fact_whose_code_is_gone_waits_until_its_new_name_is_learned(claude, wiki, root, clock):
    text, question = "Kiln logs are pruned by `prune_logs` every week.", "How often are kiln logs pruned?"
    (root / "logs.py").write_text("def prune_logs(): ...\n")
    talk(wiki, "a", text)
    learn(wiki, said(text, topic="Logs"))
    (root / "logs.py").write_text("def thin_logs(): ...\n")
    assert not texts(claude().prompt(question))
    assert "stale_code" in wiki.recall(question, type="decision")["hits"][0]
    clock.advance(days=1)
    talk(wiki, "b", "Call it thin_logs.")
    wiki.answer_job(job_of(wiki)["id"], {"items": [], "renamed": {"prune_logs": "thin_logs"}})
    assert "`thin_logs`" in texts(claude().prompt(question))[0]


def test_a_failure_brings_only_the_learned_fact_that_names_its_error(claude, wiki):
    cure = "`pytest` fails with `unrecognized arguments: --cov` where pytest-cov is missing, so clear `addopts`."
    talk(wiki, "a", cure)
    learn(wiki, said(cure, kind="fix", topic="Tests"))
    other = "Exit code 1\npytest: error: fixture 'kiln' is missing from tests/conftest.py in this project's folder"
    assert not claude().send("PostToolUseFailure", error=other)
    same = "Exit code 4\npytest: error: unrecognized arguments: --cov-append --cov-report --cov kiln"
    assert texts(claude().send("PostToolUseFailure", error=same)) == [cure]
