import pytest


@pytest.mark.parametrize("retire", ["update", "remember", "forget"])
def test_a_retraction_names_what_rests_on_the_fact(wiki, put, retire):
    old = wiki.remember("Sessions are cached in Redis.", type="decision")["path"]
    todos = ["Implement the Redis cache", "Paint the hull", "Document how sessions expire"]
    session = wiki.save_session("Plan", "Chose Redis to cache sessions. Drew a map.", open_items=todos)["path"]
    put("concepts/caching.md", f'---\nderived_from: "[[{old[:-3]}]]"\n---\nWe cache.\n')
    new = "Sessions are cached in SQLite."
    reply = {
        "update": lambda: wiki.update(old, new),
        "remember": lambda: wiki.remember(new, supersedes=old),
        "forget": lambda: wiki.forget(old),
    }[retire]()
    (notice,) = reply["notices"]
    assert all(named in notice for named in (todos[0], session, "concepts/caching.md"))
    assert not any(other in notice for other in ("hull", "expire", "map"))
