import pytest

from wiki_engine import Wiki
from wiki_engine.api.operations import OPERATIONS
from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.base.errors import NotFoundError

from ..helpers import configure, run, tree

FACT = "The staging database is backed up every night."


@pytest.fixture
def settings(home):
    def save(text):
        file = home / ".config" / "nexus-wiki" / "config.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    return save


@pytest.fixture
def layered(home, root, settings):
    for name in ("me", "handbook"):
        Wiki.init(home / name).close()
    settings('personal = "~/me"\n[wikis]\nteam = "~/handbook"\n')
    with Wiki.init(root) as wiki:
        yield wiki


def origins(reply):
    return {hit.get("wiki", "project"): hit for hit in reversed(reply["hits"])}


def test_what_is_about_the_user_stays_out_of_the_project(layered, root, home):
    before = tree(root / ".nexus" / "wiki")
    observed = layered.observe("The user prefers short answers.")
    layered.remember("I prefer tabs over spaces.")
    layered.record_turn("chat", "My name is Ada.", "Hello, Ada.")
    assert observed["wiki"] == "personal"
    assert (home / "me" / ".nexus" / "wiki" / observed["path"]).exists()
    assert tree(root / ".nexus" / "wiki") == before
    assert "wiki" not in layered.remember(FACT)


def test_recall_spans_wikis_with_origins_and_comparable_scores(layered, home):
    for name in ("me", "handbook"):
        with Wiki(home / name) as other:
            other.remember(FACT)
    layered.remember(FACT)
    for number in range(8):
        layered.write(f"notes/{number}", f"Lunch {number} was soup.")
    assert set(origins(layered.recall("staging backups"))) == {"project", "personal"}
    assert set(origins(layered.recall("staging backups", wikis="team"))) == {"team"}
    scores = [hit["score"] for hit in origins(layered.recall("staging backups", wikis="all")).values()]
    assert len(scores) == 3 and min(scores) > 0.75 * max(scores)
    with pytest.raises(NotFoundError, match="project, team, personal"):
        layered.recall("backups", wikis="other")


def test_context_spans_wikis(layered):
    layered.observe("The user prefers short answers.")
    layered.remember(FACT)
    context = layered.context("When is the staging database backed up?")["context_xml"]
    assert "short answers" in context and "every night" in context


def test_a_personal_hit_can_be_read_and_forgotten(layered):
    layered.observe("The user prefers short answers.")
    hit = layered.recall("short answers")["hits"][0]
    assert "short answers" in layered.read(hit["path"], wiki=hit["wiki"])["content"]
    layered.forget(hit["path"], wiki=hit["wiki"])
    assert hit["path"] not in [found["path"] for found in layered.recall("short answers")["hits"]]


def test_the_environment_can_name_the_personal_wiki(wiki, root, home, monkeypatch):
    Wiki.init(home / "me").close()
    monkeypatch.setenv("NEXUS_WIKI_PERSONAL", str(home / "me"))
    assert "in the personal wiki" in run(root, "observe", "The user prefers tea.").stdout
    with Wiki(home / "me") as own:
        assert "wiki" not in own.observe("The user prefers dark themes.")


def test_a_bare_path_is_named_after_its_folder(layered, root, settings):
    settings('wikis = ["~/handbook"]\n')
    with Wiki(root) as wiki:
        assert wiki.recall("anything", wikis="handbook")


def test_a_missing_personal_wiki_is_not_replaced_by_the_project(root, settings):
    settings('personal = "~/gone"\n')
    with Wiki.init(root) as wiki, pytest.raises(NotFoundError, match=r"'personal'.*init"):
        wiki.observe("The user prefers tea.")


def test_a_cloned_project_cannot_name_other_wikis(wiki, root, home):
    Wiki.init(home / "me").close()
    configure(root, 'personal = "~/me"')
    with Wiki(root) as cloned:
        reply = cloned.observe("The user prefers tea.")
    assert "wiki" not in reply and "ignored" in reply["notices"][0]


def test_every_operation_that_takes_a_path_works_on_a_personal_page(layered, root, home):
    before = tree(root / ".nexus" / "wiki")
    path = layered.observe("The user prefers short answers.")["path"]
    looking = [
        name
        for name, each in OPERATIONS.items()
        if each.effect == "read" and each.fields[:1] and each.fields[0].name == "path"
    ]
    for action in [*(name for name in looking if name != "route"), "confirm", "pin", "feedback", "forget", "promote"]:
        assert getattr(layered, action)(path)["wiki"] == "personal", action
    newer = layered.update(path, "The user prefers long answers.")["path"]
    assert layered.remember("Answers have a summary.", supersedes=newer)["superseded"] == [newer]
    layered.write(path, properties={"tags": ["old"]})
    layered.delete(path)
    assert layered.rollback(path)["wiki"] == "personal"
    assert tree(root / ".nexus" / "wiki") == before


def test_a_guest_sees_only_the_served_wiki(layered):
    path = layered.observe("The user prefers short answers.")["path"]
    with acting_as(Caller("guest", is_agent=True, sees_other_wikis=False)):
        assert "short answers" not in str([layered.recall("short answers", wikis="all"), layered.context()])
        for request in ({"path": path}, {"path": path, "wiki": "personal"}):
            assert layered.process({"action": "read", **request})["code"] == "not_found"


def test_the_personal_wiki_is_no_way_round_review(layered, root):
    configure(root, "review = true")
    with Wiki(root) as reviewed, acting_as(Caller("bot", is_agent=True)):
        assert reviewed.observe("The user prefers tea.")["outcome"] == "pending"


def test_a_missing_personal_wiki_is_told_and_the_project_goes_on(wiki, root, settings):
    wiki.remember(FACT)
    settings('personal = "~/gone"\n')
    with Wiki(root) as opened:
        reply = opened.recall("staging backups")
    assert reply["hits"] and "'personal'" in reply["notices"][0]
