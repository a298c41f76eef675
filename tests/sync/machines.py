import subprocess

from wiki_engine import Wiki

from ..helpers import tree

QUIET = {"pulled": [], "pushed": [], "conflicts": []}


def git(place, *arguments, feed=None):
    command = ["git", "-C", place, "-c", "user.name=T", "-c", "user.email=t@example.com", *arguments]
    return subprocess.run(command, input=feed, check=True, capture_output=True, text=True).stdout.strip()


def pages(wiki):
    return wiki.settings.folder


def sync(*wikis):
    return [wiki.sync() for wiki in wikis]


def edit(wiki, old, new, path="plan.md"):
    file = pages(wiki) / path
    file.write_text(file.read_text().replace(old, new))


def files(wiki):
    return tree(pages(wiki))


def save(wiki, path, content):
    file = pages(wiki) / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


def on_remote(remote, branch="main"):
    return set(git(remote, "ls-tree", "-r", "-z", "--name-only", branch).split("\0")) - {""}


def every_object(repository):
    """All that a repository holds, in any commit or in none."""
    command = ["git", "--git-dir", repository, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.check_output(command).decode(errors="replace").lower()


def reopened(wiki, setting):
    """The same wiki, with one more line in its settings."""
    with (wiki.settings.home / "config.toml").open("a") as config:
        config.write(setting + "\n")
    return Wiki(wiki.settings.root)
