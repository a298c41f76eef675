import pytest

from wiki_engine import Wiki

from .machines import git


@pytest.fixture(autouse=True)
def _no_model(home, monkeypatch):
    monkeypatch.setenv("NEXUS_WIKI_MODEL", "none")


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--bare", "--initial-branch=main", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def join(tmp_path, remote):
    opened = []

    def machine(name, **texts):
        opened.append(wiki := Wiki.init(tmp_path / name))
        for path, text in texts.items():
            wiki.write(path, text)
        wiki.sync(str(remote))
        return wiki

    yield machine
    for wiki in opened:
        wiki.close()


@pytest.fixture
def pair(join):
    return join("one", plan="---\nowner: ada\ntags: [a]\n---\n# Plan\n\nfirst\n\nsecond\n"), join("two")


@pytest.fixture
def mine(pair):
    """Two machines of one person, whose remote takes private pages too."""
    for wiki in pair:
        wiki.sync(private=True)
    return pair


@pytest.fixture
def clone(pair, remote, tmp_path):
    """Someone who uses plain git on the remote."""
    git(tmp_path, "clone", remote, "clone")
    return tmp_path / "clone"
