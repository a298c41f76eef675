"""A guest has what a shared remote would be sent, whatever the operation and the route."""

import json
import re
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from wiki_engine import Wiki
from wiki_engine.api.operations import OPERATIONS
from wiki_engine.base import caller
from wiki_engine.base.errors import ConflictError, InvalidError
from wiki_engine.surfaces.web.access import Access

from ..helpers import configure, paths, tree
from ..serving import serving
from ..stubs import WordEmbedder, eventually, query
from .test_serve import bearer, browse, over_mcp

GUEST, READER, AGENT, PERSON = "g" * 16, "r" * 16, "a" * 16, "p" * 16
TOKENS = [f"gus:{GUEST}", f"rita:{READER}:read-only", f"bot:{AGENT}:private", f"ada:{PERSON}:person"]
as_guest = partial(caller.acting_as, Access.of("localhost", TOKENS, [], 1, False).holder(GUEST))
# Each stands in one private place. All that is private is about the ferry too.
WORDS = re.compile("quince|damson|medlar|sloe|greengage|bullace|loquat|rowan", re.I)
LEARNED = "facts/the-ferry-needs-a-booking.md"


@pytest.fixture
def private(wiki, root, put):
    """The private files. The wiki also has shared pages, of which one was learned from the session."""
    wiki.write("ferry", "The ferry leaves at noon from the [[pier]].")
    wiki.write("pier", "The pier is at the end of the ferry road.")
    wiki.record_turn("monday", "Does the ferry take a quince? I am asking for the quince trip.", "It needs a booking.")
    saved = wiki.save_session("Ferry with a quince", session="monday", open_items=["Book the ferry for the damson"])
    session = saved["path"]
    learned = f'type: fact\nscope: project\nderived_from: ["[[{session[:-3]}]]"]\nquote: the ferry takes a quince'
    put(LEARNED, f"---\n{learned}\n---\nThe ferry needs a booking.\n")
    fact = wiki.remember("I prefer the ferry with a medlar.", type="preference")["path"]
    wiki.write("notes/crossing", "The [[ferry]] has a sloe aboard.")
    wiki.write("notes/crossing", properties={"scope": "personal"})
    wiki.write("gone", "The ferry had a greengage.", properties={"scope": "personal"})
    wiki.delete("gone")
    put("notes/tags.md", "The ferry code is <private>bullace</private>.\n")
    put("user/scan.txt", "ferry loquat")
    put("diary/monday.md", "I took the [[ferry]] to the rowan.\n")
    configure(root, 'never_send = ["diary/"]')
    (root / "CLAUDE.local.md").write_text("- The ferry rowan is mine.\n")
    wiki.maintain()
    return [session, fact, "user/profile.md", "notes/crossing.md", "gone.md", "notes/tags.md", "user/scan.txt",
            "diary/monday.md"]  # fmt: skip


def requests(private, version):
    """For each operation, the ways in which it could come upon a private page."""
    ferry, named = {"path": "ferry"}, [{"path": path} for path in private]

    def each(**more):
        return [page | more for page in named]

    return {
        "recall": [
            {"query": "ferry", "include_inactive": True, "explain": True, "wikis": "all", "limit": 50},
            {"query": "ferry", "as_of": "2040-01-01"},
            {"query": "ferry", "as_of": "2020-01-01"},
        ],
        "search": [{"pattern": ".", "regex": True, "limit": 1000}],
        "similar": [ferry, *named[:2]],
        "list": [{"columns": "quote,derived_from"}, {"tasks": True}, {"count": "title"}],
        "read": [
            *({"path": path} for path in ("index", LEARNED, "facts/i-prefer-the-ferry-with-a")),
            *each(display=True),
            *({"path": path, "as_of": "2020-01-01"} for path in ("notes/crossing", "gone")),
        ],
        "write": [*each(content="More.", mode="append"), *each(properties={"scope": "project"})[:4]],
        "log": [{"text": "The ferry was late."}],
        "delete": named[:2],
        "move": [*each(to="open")[:4], {"path": "notes/", "to": "open/"}],
        "remember": [{"text": "I prefer the ferry."}, {"text": "The ferry with a cafe is preferred."}],
        "observe": [{"text": "The ferry is slow."}],
        "forget": [{"query": "the ferry I prefer"}, named[1]],
        "update": [named[1] | {"text": "No ferry."}],
        "confirm": [named[1], {"path": LEARNED}],
        "pin": [named[1]],
        "feedback": [named[1] | {"helpful": False}],
        "promote": [named[1]],
        "reject": [named[1]],
        "settle": [{"path": LEARNED, "other": private[1]}],
        "share": [named[1]],
        "purge": [named[1]],
        "lineage": [{"path": LEARNED}, named[1]],
        "provenance": [{"path": LEARNED}, named[1]],
        "ground": [{"query": "Which ferry do I prefer?", "answer": "The ferry"}],
        "links": [ferry, {"path": LEARNED}],
        "route": [{"path": LEARNED, "to": "ferry"}],
        "graph": [{}, {"format": "nodes"}],
        "discover": [{}],
        "relate": [ferry | {"to": private[1], "relation": "extends"}],
        "lint": [{}, {"fix": True}],
        "review": [{}],
        "drift": [{}],
        "maintain": [{}],
        "ingest": [{"source": "CLAUDE.local.md"}, {"source": ".nexus/wiki/diary/monday.md"}],
        "import_memory": [{}, {"source": "all", "dry_run": True}],
        "export_skill": [{"topic": "ferry"}, {"topic": "notes/crossing"}],
        "rules": [{}],
        "context": [{"event": "startup", "explain": True}, {"query": "Which ferry do I prefer?", "session": "monday"}],
        "record_turn": [{"session": "monday", "user": "And the ferry?", "assistant": "Yes."}],
        "save_session": [{"title": "Ferry", "session": "monday"}],
        "day": [{}],
        "jobs": [{}],
        "answer_job": [{"id": "learn", "answer": {"items": []}}],
        "run_jobs": [{}],
        "research": [{"topic": "ferry"}],
        "sync": [{"dry_run": True}],
        "history": [{"diff": True, "limit": 100}, {"version": version, "diff": True}, *each(diff=True)],
        "rollback": [{"path": "gone"}, {"path": "notes/crossing", "version": version}],
        "undo": [{"version": version}],
        "index": [{"rebuild": True}],
        "status": [{}, {"layer": "profile"}],
    }


def test_no_operation_shows_or_changes_a_private_page(wiki, folder, private):
    table = requests(private, wiki.history("notes/crossing")["versions"][-1]["id"])
    assert table.keys() == OPERATIONS.keys()
    assert len(set(WORDS.findall(str(wiki.history(diff=True, limit=100)) + str(tree(folder))))) == 8
    before = tree(folder)
    for action, several in table.items():
        for fields in several:
            with as_guest():
                reply = wiki.process({"action": action, **fields})
            told = json.dumps(reply)
            assert reply.get("code") != "internal" and "The fields are" not in told, (action, fields, told)
            assert set(WORDS.findall(told)) <= set(WORDS.findall(str(fields))), (action, fields, told)
            assert reply["status"] == "error" or not WORDS.search(told), (action, fields, told)
    after = tree(folder)
    assert [after.get(path) for path in private] == [before.get(path) for path in private]


def test_a_guest_reads_and_changes_the_shared_pages(wiki, folder, private):
    with as_guest():
        assert paths(wiki.recall("when does the ferry leave?"))[0] == "ferry.md"
        written = wiki.write("ferry", "It is back at six.", mode="append")
        assert wiki.history("ferry")["versions"][0]["id"] == written["version"]
        assert wiki.provenance("ferry")["trust"] == "agent"
        wiki.move(LEARNED, "facts/booking")
        assert "quote" not in wiki.read("facts/booking")["frontmatter"]
        wiki.remember("The pier is shut in May.")
        wiki.undo(wiki.history(limit=1)["versions"][0]["id"])
    assert "back at six" in wiki.read("ferry")["content"]
    assert {version["actor"] for version in wiki.history(limit=4)["versions"]} == {"gus"}
    assert "quince" in wiki.read("facts/booking")["frontmatter"]["quote"]
    assert not wiki.search("shut in May")["matches"]


def test_a_guest_cannot_uncover_a_quote_nor_pass_for_the_owner(wiki, put):
    put("facts/tea.md", "---\ntype: fact\nsession: monday\nquote: a quince with tea\n---\nTea is at four.\n")
    with as_guest():
        with pytest.raises(ConflictError, match="not shown"):
            wiki.write("facts/tea", properties={"type": "note"})
        for attempt in (lambda: wiki.remember("I live in Oslo."), lambda: wiki.record_turn("s", "Hello.", "Hi.")):
            with pytest.raises(InvalidError, match=":private"):
                attempt()
    assert not wiki.search("Oslo")["matches"] and not wiki.list(type="session")["pages"]


def test_a_namesake_of_a_private_source_does_not_make_a_fact_shared(wiki, put):
    put("user/monday.md", "Notes.\n")
    put("facts/tea.md", '---\ntype: fact\nderived_from: ["[[monday]]"]\n---\nTea is with quince.\n')
    with as_guest():
        with pytest.raises(InvalidError, match="private page"):
            wiki.write("monday", "Mine.")
        assert not wiki.search("quince")["matches"]


def test_guests_lose_and_gain_a_page_with_its_history_at_once(wiki, root):
    def seen():
        with as_guest():
            return ["quince" in str(reply) for reply in (wiki.recall("jam"), wiki.history(diff=True))]

    wiki.write("jam", "The jam is quince.")
    assert all(seen())
    wiki.write("jam", properties={"scope": "personal"})
    assert not any(seen())
    wiki.share("jam")
    assert all(seen())
    wiki.purge("jam", confirm=True)
    assert not any(seen())
    wiki.write("pantry/jam", "The jam is quince.")
    assert all(seen())
    configure(root, 'never_send = ["pantry/"]')
    assert not any(seen())


def test_the_guests_copy_holds_no_private_text_nor_keeps_what_is_purged(wiki, put, private, monkeypatch):
    def words():
        found = set()
        for file in copy.rglob("*"):
            with suppress(OSError):
                found.update(re.findall(f"{WORDS.pattern}|marmalad", f"{file.name} {file.read_bytes()}", re.I))
        return found

    monkeypatch.setattr("wiki_engine.sync.guests.SWEEP_SECONDS", 0.05)
    put("user/.gitignore", "medlar.md\n")
    put("user/medlar.md", "Left out.")
    put("user/damson.md", "A private name.")
    wiki.write("marmalade", "The marmalade is on the ferry.")
    wiki.watch(upkeep=False)
    with as_guest():
        wiki.feedback("marmalade", helpful=True)
        copy = Path(wiki.status()["root"])
    assert words() == {"marmalad"}  # as its stem too
    wiki.purge("marmalade", confirm=True)
    eventually(lambda: not words())


def test_guests_get_the_owners_vectors_and_follow_the_owners_model(wiki, root):
    wiki.write("long", "\n\n".join(f"# Part {number}\n\nThe car is red." for number in range(60)))
    wiki.index()
    with as_guest():
        assert wiki.status()["waiting"] >= 60
        copy = Path(wiki.status()["root"])
    wiki.index(wait=True)
    with as_guest():
        assert not wiki.status().get("waiting") and not query(copy, "select * from unembedded")
        assert paths(wiki.recall("automobile", method="vector"))[0] == "long.md"
    configure(root, 'model = "none"')
    with as_guest():
        assert not wiki.recall("automobile")["hits"]
    with Wiki(root, embedder=(embedder := WordEmbedder())) as other:
        other.index()
        embedder.seen.clear()
        with as_guest():
            assert paths(other.recall("automobile", method="vector"))[0] == "long.md"
    assert embedder.seen == ["automobile"]


def test_a_guest_deploys_no_skill_to_the_owners_agents(wiki, home):
    wiki.write("tea", "# Make tea\n\n1. Boil the water well.\n2. Warm the pot first.\n3. Pour the tea slowly.\n")
    with as_guest():
        assert wiki.export_skill("make tea")["path"] == "skills/make-tea.md"
        with pytest.raises(InvalidError, match="guest"):
            wiki.export_skill("make tea", deploy="claude-code")
    assert not (home / ".claude").exists()


def test_what_the_projects_git_brings_back_stays_retired_for_guests(root):
    def git(*arguments):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *arguments], cwd=root, check=True)

    root.mkdir()
    git("init", "-q")
    with Wiki.init(root, tracked=True) as wiki:
        fact = wiki.remember("The pier is shut.")["path"]
        git("add", "-A")
        git("commit", "-qm", "Wiki")
        wiki.forget(fact)
        git("stash", "-q")
        with as_guest():
            assert fact not in paths(wiki.recall("is the pier shut?"))
            wiki.index(rebuild=True)
            assert wiki.read(fact)["state"] == "deprecated"


def test_each_route_serves_a_token_its_own_audience(root, private):
    screens = ["/", "/?q=ferry", "/sessions", "/next-session", "/next-session?q=Which+ferry+do+I+prefer", "/history"]
    screens += ["/graph", "/graph?path=ferry", "/review", "/health-report", "/page/ferry", f"/page/{LEARNED}"]
    screens += [f"/{route}/{path}" for route in ("file", "history") for path in private if not WORDS.search(path)]

    async def ask(client):
        return str([await client.call_tool("wiki_recall", {"query": "ferry"}), await client.list_resources()])

    with serving(root, *(f"--token={token}" for token in TOKENS)) as url, browse(url) as http:

        def answers(secret):
            headers = bearer(secret)
            api = http.post("/api", json={"action": "search", "pattern": "ferry"}, headers=headers).text
            shown = screens if secret in (PERSON, READER) else ["/?q=ferry"]
            pages = [http.get(screen, headers=headers, follow_redirects=True) for screen in shown]
            assert {page.status_code for page in pages} <= {200, 404}
            return [api, over_mcp(url, ask, headers), "".join(page.text for page in pages)]

        for secret, is_the_owners in ((PERSON, True), (AGENT, True), (GUEST, False), (READER, False)):
            for answer in answers(secret):
                assert "ferry.md" in answer and bool(WORDS.search(answer)) == is_the_owners
