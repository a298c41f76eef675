"""What was purged stays away, and the reply names whatever still holds it."""

import json

import pytest

from ..helpers import paths


@pytest.mark.parametrize("is_forgotten", [True, False])
def test_a_captured_fact_is_not_given_from_its_transcript(wiki, clock, is_forgotten):
    turn = wiki.record_turn("talk", "Remember that the vault code is zanzibar.", "Noted: zanzibar opens the vault.")
    wiki.save_session(session="talk")
    wiki.write("notes/door", "As you know, the code of the vault is zanzibar.")
    wiki.write("notes/island", "Zanzibar is an island.")
    (fact,) = paths(turn, "facts")
    damaged = wiki.settings.durable / "state.damaged-1.db"
    damaged.write_text(fact)
    if is_forgotten:
        wiki.forget(fact)
    assert wiki.purge(fact, confirm=True)["still_in"] == ["notes/door.md", turn["path"]] and not damaged.exists()
    for note in ("door", "island"):
        wiki.delete(f"notes/{note}")
    clock.advance(days=1)
    given = [wiki.context(), wiki.context("what is the vault code?"), wiki.context(session="talk"), wiki.jobs()]
    assert "zanzibar" not in str(given).lower()


def test_a_purged_session_does_not_return_in_a_fork(wiki, tmp_path):
    def log(session, *texts):
        lines = [
            {
                "type": role,
                "uuid": f"u{at}",
                "parentUuid": f"u{at - 1}" if at else None,
                "sessionId": session,
                "timestamp": f"2031-03-12T08:0{at}:00Z",
                "message": {"role": role, "content": text},
            }
            for at, (role, text) in enumerate(zip(["user", "assistant"] * 2, texts, strict=False))
        ]
        (file := tmp_path / f"{session}.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        return wiki.save_session(session=session, transcript=str(file))

    opening = ("Remember that the vault code is zanzibar.", "Noted.")
    first = log("first", *opening)
    assert wiki.purge(first["path"], confirm=True)["still_in"] == paths(first, "facts") != []
    wiki.purge(first["facts"][0]["path"], confirm=True)
    assert log("fork", *opening, "How warm is the kiln?", "Very.")["turns_added"] == 2
    assert log("first", *opening)["path"] is None and not wiki.search("zanzibar")["matches"]
