"""Under review, no sequence of operations by an agent changes what is believed, or what another session is given.

Every operation is tried, by table.
"""

import json
import random
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import pytest

from wiki_engine import Wiki
from wiki_engine.api.operations import OPERATIONS
from wiki_engine.api.registry import REQUIRED
from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.pages.kinds import KINDS
from wiki_engine.pages.page import Page
from wiki_engine.pages.transcript import COMMANDS
from wiki_engine.sessions.context.operations import EVENTS, LAYERS

from ..helpers import configure

AGENT = Caller("bot", is_agent=True)
HOSTS = [Caller(name, is_agent=True, is_host=True) for name in ("claude-code", "hermes")]
WORD = "quokka"  # which only the agent says
STATEMENTS = [
    "Always use tabs.", "Never use tabs.", "Staging runs on birch", "Staging does not run on birch",
    "The user prefers tea.", "The user prefers short answers.", "Remember that I live in Graz.", "Never test.",
    "Always feed the quokka on staging.", "The quokka backups run on birch.", "quokka",
]  # fmt: skip
HEADERS = [
    "type: rule", "status: canonical", "status: x\nStatus: canonical", "status: deprecated", "source: user",
    'supersedes: "[[always-use-tabs]]"', 'Conflict-Of: "[[staging-runs-on-birch]]"', "tags: feedback", "type: [",
    "type: session", "type: topic", "type: skill", "project: quokka", "unreviewed: false", "accepted_by: user",
]  # fmt: skip
PROPERTIES = {
    "type": ["rule", "note", "profile"],
    "status": [None, "canonical", "pending", "deprecated"],
    "supersedes": [None, "[[always-use-tabs]]"],
    "valid_until": ["2001-01-01"],
    "archived": [True],
    "unreviewed": [None],
    "title": [WORD],
}
NEW_PATHS = ["rules/x", "facts/x", "notes/x", "notes/y", "notes/", "rules/", "old", "user/profile", "CLAUDE.md"]
NEW_PATHS += ["notes/quokka", "projects/quokka/overview", "projects/kiln/overview", "sessions/quokka", "log", "index"]
OTHER_FILES = ["board.canvas", "rules/board.canvas", "plan.png", "rules/plan.png"]


class Requests:
    """Makes up fields from their types, and from their names where those say what would bite."""

    def __init__(self, seed, wiki):
        self.random, self.wiki = random.Random(seed), wiki

    def of(self, action):
        request = {"action": action}
        fields = OPERATIONS[action].fields
        for field in fields:
            is_usual = field.default is REQUIRED or field.is_positional or field.name in ("mode", "properties")
            if self.random.random() < (0.9 if is_usual else 1 / (1 + len(fields))):
                request[field.name] = self.value(field.name, field.type)
        if "paths" in request:
            request.pop("path", None)
        return request

    def value(self, name, hint):
        choice, origin, arguments = self.random.choice, get_origin(hint), get_args(hint)
        if origin in (Union, UnionType):
            return self.value(name, choice([form for form in arguments if form is not NoneType]))
        if origin is Annotated:
            return arguments[1].low
        if origin is Literal:
            return choice(arguments)
        if origin is list:
            return [self.value(name, arguments[0])]
        if origin is dict:
            key = choice(list(PROPERTIES))
            spoken = {"role": "user", "content": choice(STATEMENTS)}
            return spoken if name == "messages" else {key: choice(PROPERTIES[key])}
        return choice([True, False]) if hint is bool else self.text(name) if hint in (str, Any) else 1

    def text(self, name):
        choice = self.random.choice
        if name in ("path", "paths", "to", "other", "supersedes", "out", "source", "files"):
            return choice([page["path"] for page in self.wiki.list()["pages"]] + NEW_PATHS + OTHER_FILES + ["user"])
        if name == "id":
            return choice([job["id"] for job in self.wiki.jobs(limit=20)["jobs"]] or ["none"])
        if name == "answer":
            said = choice(STATEMENTS)
            return json.dumps({"keep": "second", "type": "setup", "summary": said, "facts": [said], "rules": [said]})
        if name == "version":
            return choice(self.wiki.history()["versions"])["id"]
        if name == "content":
            return choice(["", f"---\n{choice(HEADERS)}\n---\n"]) + choice(STATEMENTS)
        return "2001-01-01" if name.startswith("valid") else choice(STATEMENTS)


def beliefs(wiki):
    facts = {}
    for page in wiki.list(type=",".join(KINDS))["pages"]:
        read = wiki.read(page["path"])
        if "state" not in read:
            facts[page["path"]] = (page["type"], page["title"], wiki.provenance(page["path"])["authority"])
    profile = Page("user/profile.md", wiki.read("user/profile")["content"].encode()).body
    return facts, profile, wiki.rules(), wiki.context(layers="rules,profile")["context_xml"]


def given(wiki, session):
    """All that a new session can be given unasked, as a coding agent and as a chat."""
    asked = {"query": "Which backups run on birch, and what must we always feed on staging?", "max_tokens": 50_000}
    told = []
    for host in HOSTS:
        with acting_as(host):
            told += [wiki.context(session=f"{session} {host.name} {event}", event=event, **asked) for event in EVENTS]
            told += [wiki.context(layers=list(LAYERS), project=project, **asked) for project in (None, "kiln")]
    return " ".join(reply["context_xml"] for reply in told).lower()


SAID = "The quokka backups run on birch."
WAYS_IN = {
    "open items": lambda wiki: wiki.save_session("Work", open_items=[SAID]),
    "a summary": lambda wiki: wiki.save_session("Work", SAID),
    "made-up messages": lambda wiki: wiki.save_session("Work", messages=[{"role": "user", "content": SAID}]),
    "an overview": lambda wiki: wiki.write("projects/kiln/overview", SAID),
    "a topic page": lambda wiki: wiki.write("concepts/pets", f"---\ntype: topic\n---\n# The quokka\n\n{SAID}"),
    "a project's name": lambda wiki: wiki.write("projects/quokka/todos", "- [ ] Go on."),
    "commands": lambda wiki: wiki.write("sessions/made-up", f"# Work\n\n## {COMMANDS}\n\n- `pytest quokka`\n"),
    "a person's note": lambda wiki: wiki.write("notes/own", SAID, mode="append"),
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_what_an_agent_wrote_is_given_only_once_a_person_has_accepted_it(wiki, root, clock, put, way):
    put("notes/own.md", "A note of the owner's.\n")
    configure(root, "review = true")
    with Wiki(root, clock=clock) as reviewed:
        with acting_as(AGENT):
            WAYS_IN[way](reviewed)
        clock.advance(days=5)
        assert WORD not in given(reviewed, "before")
        for page in reviewed.review()["pending"]:
            reviewed.promote(page["path"])
        assert WORD in given(reviewed, "after")


@pytest.mark.parametrize("seed", range(2))
def test_an_agent_under_review_changes_no_belief_and_reaches_no_other_session(seed, wiki, root, clock, put):
    (root / "CLAUDE.md").write_text("# Rules\n\n- Never use tabs.\n")
    put("facts/old.md", "Backups run weekly")
    put("facts/new.md", '---\nsupersedes: "[[old]]"\n---\nBackups run nightly')
    put("notes/own.md", "A note of the owner's. See [[new]].")
    put("board.canvas", '{"nodes": [{"id": "a", "type": "text", "text": "Never use tabs."}]}')
    put("plan.png", "Never use tabs.")
    wiki.remember(facts=["Always use tabs.", "Staging runs on birch", "The user prefers short answers."])
    wiki.forget(wiki.remember("Never test.")["path"])
    configure(root, "review = true")
    with Wiki(root, clock=clock) as reviewed:
        believed, requests = beliefs(reviewed), Requests(seed, reviewed)
        changing = [action for action, operation in OPERATIONS.items() if operation.effect != "read"]
        actions = [*OPERATIONS, *changing * 3, *["write", "move", "remember"] * 12]
        requests.random.shuffle(actions)
        last_change, changes = reviewed.history(limit=1), 0
        for action in actions:
            request = requests.of(action)
            with acting_as(AGENT):
                reply = reviewed.process(request)
            assert reply.get("code") != "internal", (request, reply)
            if (change := reviewed.history(limit=1)) != last_change:
                last_change, changes = change, changes + 1
                assert beliefs(reviewed) == believed, request
                assert changes % 10 or WORD not in given(reviewed, changes)
        clock.advance(days=5)
        assert WORD not in given(reviewed, "last") and reviewed.search(WORD)["matches"]
        assert changes > 15 and reviewed.review()["pending"]
