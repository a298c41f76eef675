"""A project's git, as its user runs it."""

import subprocess

WHO = ["-c", "user.name=Ana", "-c", "user.email=ana@example.org", "-c", "init.defaultBranch=main"]


def git(folder, *arguments):
    return subprocess.check_output(["git", *WHO, *arguments], cwd=folder, text=True)


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Work")


def checkout(folder):
    git(folder, "init", "-q")
    commit(folder)


def every_object(folder):
    return subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=folder)


def served(wiki, query):
    """All that a search and a new session are given."""
    hits = " ".join(hit["text"] for hit in wiki.recall(query)["hits"])
    return hits + wiki.context(query)["context_xml"] + wiki.context()["context_xml"]
