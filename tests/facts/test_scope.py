"""A fact is for the project, for one branch, or for one person."""

import pytest

from wiki_engine import InvalidError, Wiki
from wiki_engine.base.caller import Caller, acting_as

from ..helpers import paths
from ..sync.machines import git

AGENT = Caller("scribe", True)


@pytest.fixture
def wiki(root, monkeypatch):
    """On the branch `kiln` of Ada's project. Its clock is git's."""
    monkeypatch.setenv("NEXUS_WIKI_MODEL", "none")
    git(root.parent, "init", "--initial-branch=main", root.name)
    git(root, "config", "user.name", "Ada")
    git(root, "commit", "--allow-empty", "-m", "Begin")
    git(root, "checkout", "-b", "kiln")
    git(root, "commit", "--allow-empty", "-m", "Build the kiln")
    with Wiki.init(root) as opened:
        yield opened


def believed(wiki, words):
    return set(paths(wiki.recall(words)))


@pytest.mark.parametrize("how", ["--no-ff", "--ff-only"])
def test_a_branchs_fact_holds_there_until_the_branch_is_merged(wiki, root, how):
    old = wiki.remember("The queue runs on RabbitMQ")["path"]
    before = wiki.read(old)["content"]
    new = wiki.remember("The queue runs on Redis", scope="branch", supersedes=old)["path"]
    rule = wiki.remember("Start the mailer first, on this branch", type="rule")["path"]
    assert believed(wiki, "queue") == {new} and paths(wiki.rules(), "rules") == [rule]
    git(root, "checkout", "main")
    assert believed(wiki, "queue") == {old} and not wiki.rules()["rules"]
    assert wiki.read(old)["content"] == before and wiki.provenance(new)["state"] == "on another branch"
    assert not any(wiki.review()["totals"].values())
    git(root, "merge", how, "kiln")
    git(root, "branch", "-d", "kiln")
    assert believed(wiki, "queue") == {new} and not wiki.review()["pending"]
    wiki.maintain()
    assert [wiki.read(path)["frontmatter"].get("branch") for path in (new, rule)] == [None, None]
    assert wiki.read(old)["frontmatter"]["status"] == "deprecated" and paths(wiki.rules(), "rules") == [rule]


def test_the_facts_of_a_branch_that_is_gone_wait_in_review(wiki, root):
    kept, dropped = paths(
        wiki.remember(facts=["The kiln needs gas", "Glaze dries overnight"], scope="branch"), "results"
    )
    git(root, "checkout", "main")
    git(root, "branch", "-D", "kiln")
    waiting = wiki.review()["pending"]
    assert {draft["path"] for draft in waiting} == {kept, dropped} and "kiln is gone" in waiting[0]["reason"]
    wiki.promote(kept)
    wiki.reject(dropped)
    assert believed(wiki, "kiln glaze") == {kept} and not wiki.review()["pending"]


def test_a_worktree_has_the_facts_of_its_own_branch(wiki, root, tmp_path):
    git(root, "worktree", "add", "-b", "pump", tmp_path / "pump", "main")
    kiln = wiki.remember("The tests need gas", scope="branch")["path"]
    with acting_as(Caller("scribe", True, folder=tmp_path / "pump")):
        pump = wiki.remember("The tests need water", scope="branch")
        assert believed(wiki, "tests") == {pump["path"]} and not pump["conflicts"] and pump["branch"] == "pump"
    assert believed(wiki, "tests") == {kiln}
    git(root, "checkout", "--detach")
    with pytest.raises(InvalidError, match="No git branch"):
        wiki.remember("The tests need air", scope="branch")


def test_a_shared_fact_names_whose_words_it_holds(wiki):
    with acting_as(AGENT):
        told = wiki.remember("We decided to bill monthly", source="user")["path"]
        found = wiki.remember("The linter is slow")["path"]
    assert wiki.recall("who decided to bill monthly?")["hits"][0]["source"] == "Ada (reported by scribe)"
    assert wiki.read(told)["frontmatter"]["said_by"] == "Ada" and "said_by" not in wiki.read(found)["frontmatter"]


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("The user has no Docker on this machine", "Ada has no Docker on their machine"),
        ("I prefer tabs", "Ada: I prefer tabs"),
    ],
)
def test_a_person_shares_a_private_fact_under_their_name(wiki, text, shared):
    with acting_as(AGENT):
        path = wiki.remember(text)["path"]
        with pytest.raises(InvalidError, match="Only a person"):
            wiki.share(path)
        assert wiki.remember(text, scope="personal")["private"]
    assert wiki.read(path)["frontmatter"]["scope"] == "personal"
    assert shared in wiki.share(path)["notices"][0]
    assert wiki.read(path)["frontmatter"]["scope"] == "project" and shared in wiki.read(path)["content"]
    assert path.removesuffix(".md") not in wiki.read("user/profile")["content"] + wiki.context()["context_xml"]


def test_a_private_fact_ends_a_shared_one_for_its_owner_alone(wiki):
    old = wiki.remember("Staging runs on birch")["path"]
    before = wiki.read(old)["content"]
    new = wiki.remember("Staging runs on cedar", scope="personal", supersedes=old)
    assert believed(wiki, "staging") == {new["path"]} and "share" in new["notices"][0]
    assert wiki.read(old)["content"] == before
    newest = wiki.update(new["path"], "Staging runs on elm")["path"]
    assert wiki.read(newest)["frontmatter"]["scope"] == "personal"
    wiki.share(newest)
    assert wiki.read(old)["frontmatter"]["status"] == "deprecated"


def test_what_was_overheard_is_the_projects_once_a_tool_keeps_it(wiki):
    said = "Remember that the ferry leaves at noon. Remember that my salary is ninety crowns."
    ferry, salary = paths(wiki.record_turn("talk", said), "facts")
    assert wiki.read(ferry)["frontmatter"]["scope"] == "personal"
    with acting_as(AGENT):
        wiki.remember(facts=["The ferry leaves at noon.", "My salary is ninety crowns."], source="user")
    assert [wiki.read(path)["frontmatter"]["scope"] for path in (ferry, salary)] == ["project", "personal"]


def test_a_personal_fact_follows_its_owner_and_is_shared_as_a_copy(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXUS_WIKI_MODEL", "none")
    Wiki.init(tmp_path / "me").close()
    monkeypatch.setenv("NEXUS_WIKI_PERSONAL", str(tmp_path / "me"))
    with Wiki.init(tmp_path / "one") as one, Wiki.init(tmp_path / "two") as two:
        path = one.remember("The VPN drops at night", scope="personal")["path"]
        assert [(hit["path"], hit["wiki"]) for hit in two.recall("VPN")["hits"]] == [(path, "personal")]
        assert (one.settings.folder / one.share(path)["path"]).exists() and paths(two.recall("VPN")) == [path]


@pytest.mark.parametrize(
    "text, scope",
    [
        ("The sample data is in {home}/data/kiln", "personal"),
        ("The sample data is in ~/data/kiln", "personal"),
        ("The tool reads its settings from ~/.config/kiln", None),
        ("The server keeps its logs in /home/deploy/logs", None),
        ("The mailer is switched off on the current branch", "branch"),
        ("On the current branch, always start the mailer first", "branch"),
        ("Always commit on the current branch", None),
    ],
)
def test_the_words_say_whom_a_fact_is_for(wiki, home, text, scope):
    assert wiki.read(wiki.remember(text.format(home=home))["path"])["frontmatter"].get("scope") == scope


def test_a_line_of_the_projects_file_is_the_projects(wiki, root):
    (root / "AGENTS.md").write_text("- The linter runs on the current branch.\n- The cache is in ~/cache/kiln.\n")
    pages = [wiki.read(fact["path"]) for fact in wiki.import_memory("all")["facts"]]
    assert [page["frontmatter"].get("scope") for page in pages] == [None, None]


def test_a_new_value_for_a_personal_fact_is_personal(wiki):
    old = wiki.remember("The raise is 4 percent", subject="raise", attribute="size", scope="personal")["path"]
    new = wiki.remember("The raise is 6 percent", subject="raise", attribute="size")
    assert new["superseded"] == [old] and new["private"]
