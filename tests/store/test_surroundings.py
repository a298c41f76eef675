"""A wiki within a project's git repository."""

import subprocess

import pytest

from wiki_engine import NotFoundError, Wiki
from wiki_engine.pages.settings import find_root


def git(folder, *arguments):
    who = ["-c", "user.name=Ana", "-c", "user.email=ana@example.org"]
    return subprocess.check_output(["git", *who, *arguments], cwd=folder, text=True)


def checkout(root):
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "Start")


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_second_worktree_shares_the_one_memory(root, tmp_path, is_committed):
    (root / "app").mkdir(parents=True)
    if not is_committed:
        (root / ".gitignore").write_text(".nexus")
    Wiki.init(root / "app").close()
    checkout(root)
    git(root, "worktree", "add", "-q", str(second := tmp_path / "second"))
    assert find_root(second / "app") == root / "app"
    with Wiki.init(second / "app") as wiki:
        wiki.write("note", "text")
    assert (root / "app/.nexus/wiki/note.md").exists() and not list(second.rglob("note.md"))


def test_a_worktree_with_a_history_of_its_own_keeps_it(root, tmp_path):
    Wiki.init(root).close()
    checkout(root)
    git(root, "worktree", "add", "-q", str(second := tmp_path / "second"))
    (second / ".nexus/history.git").mkdir()
    assert find_root(second) == second


def test_a_copy_of_a_worktree_is_not_one(root, tmp_path):
    root.mkdir()
    checkout(root)
    Wiki.init(root).close()
    git(root, "worktree", "add", "-q", str(second := tmp_path / "second"))
    (copy := tmp_path / "copy").mkdir()
    (copy / ".git").write_bytes((second / ".git").read_bytes())
    with pytest.raises(NotFoundError):
        find_root(copy)
