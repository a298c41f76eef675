"""The reply to a retraction names what rests on the fact."""

import pytest


@pytest.mark.parametrize("how", ["update", "forget", "settle"])
def test_the_reply_names_todos_summaries_and_topic_pages(wiki, put, how):
    for name, text in (("queue", "We chose RabbitMQ for the job queue."), ("retries", "Jobs are retried twice.")):
        put(f"decisions/{name}.md", f"---\ntopic: Jobs\n---\n{text}\n")
    wiki.maintain()
    items = ["Implement the RabbitMQ job queue", "Paint the shed"]
    session = wiki.save_session("Queues", "Chose RabbitMQ for the job queue.", open_items=items, project="kiln")["path"]
    if how == "settle":
        reply = wiki.settle(wiki.remember("Kafka carries all background work now")["path"], "decisions/queue")
    else:
        reply = getattr(wiki, how)(
            "decisions/queue", *(["We chose Kafka for the job queue."] if how == "update" else [])
        )
    (notice,) = reply["notices"]
    assert all(part in notice for part in ("projects/kiln/todos.md (Implement", session, "concepts/jobs.md"))
    assert "shed" not in notice


def test_a_decision_that_a_summary_rewords_is_one_fact_or_the_reply_says_so(wiki):
    known = wiki.remember("We chose SQLite for the cache because it needs no server")["path"]
    reply = wiki.save_session("Caching", decisions=["Use SQLite for the cache, as it needs no server"])
    assert reply["facts"][0]["path"] == known or known in reply["notices"][0]
