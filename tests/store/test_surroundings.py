"""A wiki within a project's git repository."""

import subprocess

import pytest

from wiki_engine import NotFoundError, Wiki
from wiki_engine.base.roots import find_root

from ..helpers import configure, paths
from .project import checkout, git


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_second_worktree_shares_the_one_memory(root, tmp_path, is_committed):
    (root / "app").mkdir(parents=True)
    Wiki.init(root / "app", tracked=is_committed).close()
    checkout(root)
    git(root, "worktree", "add", "-q", str(second := tmp_path / "second"))
    assert find_root(second / "app") == root / "app"
    with Wiki.init(second / "app") as wiki:
        wiki.write("note", "text")
    assert (root / "app/.nexus/wiki/note.md").exists() and not list(second.rglob("note.md"))


def test_a_worktree_with_a_history_of_its_own_keeps_it(root, tmp_path):
    Wiki.init(root, tracked=True).close()
    checkout(root)
    git(root, "worktree", "add", "-q", str(second := tmp_path / "second"))
    (second / ".nexus/history.git").mkdir()
    for place in (second, root, second, root):
        with Wiki(place) as wiki:
            wiki.write(place.name, "A line.", mode="append")
            assert wiki.settings.root == place
    with Wiki(root) as wiki:
        assert wiki.history(root.name)["total"] == 2 and "second" not in str(wiki.history())


def test_a_copy_of_a_worktree_is_not_one(root, tmp_path):
    root.mkdir()
    checkout(root)
    Wiki.init(root).close()
    git(root, "worktree", "add", "-q", str(second := tmp_path / "second"))
    (copy := tmp_path / "copy").mkdir()
    (copy / ".git").write_bytes((second / ".git").read_bytes())
    with pytest.raises(NotFoundError):
        find_root(copy)


def use(wiki):
    wiki.record_turn("one", "Why is the kiln cold?", "The fuse blew.")
    wiki.remember("I prefer oak [very] much.", type="preference")
    wiki.remember("We decided to pay me in oak.", type="decision", project="kiln", source="user:one")
    wiki.write("notes/glaze", "Buy <b>glaze</b>.", properties={"scope": "personal", "title": "Oak ash"})
    wiki.remember("The kiln needs a new fuse.")
    wiki.maintain()


def committed(root):
    git(root, "add", "-A")
    return git(root, "ls-files") + git(root, "grep", "--cached", "")


@pytest.mark.parametrize("here", [False, True])
def test_git_gets_what_the_team_should_share_and_the_wiki_keeps_all(root, here):
    Wiki.init(root, here=here, tracked=True).close()
    checkout(root)
    with Wiki(root) as wiki:
        use(wiki)
        shared = committed(root)
        assert "needs a new fuse" in shared and "oak" not in shared.lower() and "cold" not in shared
        private = paths(wiki.list(type="session,preference"), "pages")
        assert len(private) == 2 and all(wiki.history(path)["versions"] for path in private)
        assert not {"advice", "left_out"} & wiki.status().keys()


def test_a_vaults_own_notes_and_patterns_stay_as_they_were(root):
    (root / "sessions").mkdir(parents=True)
    (root / "sessions/dragons.md").write_text("The party met a dragon.")
    (root / "sessions/.gitignore").write_text("secret.md")
    (root / "sessions/secret.md").write_text("A trap")
    with Wiki.init(root, here=True) as wiki:
        use(wiki)
        assert wiki.status()["left_out"][0]["paths"] == ["sessions/secret.md"]
    checkout(root)
    assert git(root, "ls-files", "sessions").split() == ["sessions/dragons.md"]


def test_private_pages_that_git_already_tracks_are_told_of_and_the_advice_works(root):
    Wiki.init(root, tracked=True).close()
    configure(root, "private_from_git = false")
    with Wiki(root) as wiki:
        use(wiki)
        checkout(root)
        assert "fuse blew" in committed(root)
        (root / ".nexus/config.toml").write_text("format = 1")
        wiki.remember("I prefer walnut handles.", type="preference")
        assert "walnut" not in committed(root)
        (advice,) = wiki.status()["advice"]
        subprocess.run(advice.split("`")[1], shell=True, cwd=root / ".nexus/wiki", check=True)
        assert "advice" not in wiki.status() and wiki.list(type="session")["total"] == 1
    assert "fuse blew" not in committed(root) and "facts/i-prefer" not in git(root, "ls-files")


def test_a_vaults_own_keys_are_suggested_until_they_are_set(root):
    root.mkdir()
    (root / "a.md").write_text("---\nname: Kiln\nlast_updated: 2026-03-04\npublished: true\ndue: 2026-05-01\n---\n")
    with Wiki.init(root, here=True) as wiki:
        suggested = [advice.split("`")[1] for advice in wiki.status()["advice"]]
        assert suggested == ['title_keys = ["name"]', 'date_keys = ["last_updated"]']
        configure(root, "\n".join(suggested))
        assert "advice" not in wiki.status() and wiki.list()["pages"][0]["title"] == "Kiln"
