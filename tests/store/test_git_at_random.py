"""The wiki's operations, mixed at random with all that the project's git can do to its files."""

import os
import random
import subprocess

import pytest

from wiki_engine import Wiki
from wiki_engine.base.roots import RemovedError

from .project import WHO, checkout, commit, every_object, git, served

SEEDS = range(int(os.environ.get("GIT_SEEDS", "2")))
STEPS = 45
PRIVATE = "zanzibar"


class Project:
    def __init__(self, root, is_tracked, chance):
        self.root, self.chance, self.remote = root, chance, root.with_name("remote.git")
        self.places, self.branches = [root], ["main", "early"]
        self.live, self.private, self.retired, self.numbers = {}, {}, set(), iter(range(1000, 10000))
        root.mkdir()
        checkout(root)
        git(root, "branch", "early")
        git(root, "init", "-q", "--bare", self.remote)
        Wiki.init(root, tracked=is_tracked).close()
        commit(root)

    def open(self):
        try:
            return Wiki(self.chance.choice(self.places))
        except RemovedError:
            return Wiki.init(self.root)

    def try_git(self, *arguments):
        """Git may refuse, or stop at a conflict, which is then given up in the roughest way."""
        done = subprocess.run(["git", *WHO, *arguments], cwd=self.root, capture_output=True)
        if done.returncode and git(self.root, "ls-files", "--unmerged"):
            git(self.root, *(["rebase", "--abort"] if arguments[0] == "rebase" else ["reset", "-q", "--hard"]))

    # The wiki's operations. Each write has a word of its own.

    def word(self):
        return f"w{next(self.numbers)}x"

    def present(self, wiki):
        """A word whose page is there to be worked on."""
        words = [word for word, path in self.live.items() if word in self.text(wiki, path)]
        return self.chance.choice(words) if words else None

    def text(self, wiki, path):
        file = wiki.settings.folder / path
        return file.read_text() if file.exists() else ""

    def remember(self, wiki):
        word, kind = self.word(), self.chance.choice(["rule", "fact", "decision"])
        text = f"Always ship {word} from dock {self.word()}."
        self.live[word] = wiki.remember(text, type=kind, project="kiln" if kind == "decision" else None)["path"]

    def retire(self, wiki):
        if word := self.present(wiki):
            path, how = self.live.pop(word), self.chance.choice(["forget", "delete", "update"])
            self.retired.add(word)
            if how == "update":
                new = self.word()
                self.live[new] = wiki.update(path, f"Always ship {new} from dock {self.word()}.")["path"]
            else:
                getattr(wiki, how)(path)

    def confide(self, wiki):
        word = self.word()
        if self.chance.random() < 0.5:
            self.private[word] = wiki.record_turn("talk", f"Is {PRIVATE} {word} safe?", "It is.")["path"]
        else:
            self.private[word] = wiki.remember(f"I prefer {PRIVATE} {word} {self.word()}.", type="preference")["path"]

    def maintain(self, wiki):
        wiki.maintain()

    def sync(self, wiki):
        wiki.sync(str(self.remote))

    # Git's

    def commit(self):
        commit(self.root)

    def branch(self):
        self.branches.append(self.word())
        self.try_git("checkout", "-b", self.branches[-1])

    def checkout(self):
        self.try_git("checkout", self.chance.choice(["-q", "-f"]), self.chance.choice(self.branches))

    def stash(self):
        self.try_git("stash", self.chance.choice(["push", "-u", "pop", "pop"]))

    def merge(self):
        self.try_git(self.chance.choice(["merge", "rebase"]), self.chance.choice(self.branches))

    def clean(self):
        self.try_git("clean", self.chance.choice(["-fd", "-fdx", "-fdX"]))

    def worktree(self):
        self.places.append(self.root.with_name(self.word()))
        git(self.root, "worktree", "add", "-q", "--detach", self.places[-1], self.chance.choice(self.branches))

    # What must hold

    def check(self, wiki):
        given = served(wiki, " ".join(["ship dock", *sorted(self.retired)]))
        assert not [word for word in self.retired if f"ship {word}" in given]
        if any(word not in self.text(wiki, path) for word, path in (self.live | self.private).items()):
            assert "has hidden" in " ".join(wiki.status()["advice"])

    def check_all_can_be_had_back(self):
        with Wiki.init(self.root) as wiki:
            assert not [word for word, path in self.private.items() if word not in self.text(wiki, path)]
            for word, path in self.live.items():
                if word not in self.text(wiki, path):
                    wiki.rollback(path)
                assert f"ship {word}" in served(wiki, word)
            self.check(wiki)


@pytest.mark.parametrize("is_tracked", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_is_lost_revived_or_exposed(root, monkeypatch, seed, is_tracked):
    monkeypatch.setenv("NEXUS_WIKI_MODEL", "none")
    chance = random.Random(f"{seed} {is_tracked}")
    project = Project(root, is_tracked, chance)
    ours = ["remember"] * 3 + ["retire"] * 3 + ["confide"] * 2 + ["maintain", "sync"]
    gits = ["commit"] * 4 + ["checkout"] * 3 + ["stash", "merge", "clean"] * 2 + ["branch", "worktree"]
    for _ in range(STEPS // 3):
        with project.open() as wiki:
            project.check(wiki)
            for name in chance.choices(ours, k=2):
                print(name)
                getattr(project, name)(wiki)
        for name in chance.choices(gits, k=chance.randint(1, 3)):
            print("git", name)
            getattr(project, name)()
    project.check_all_can_be_had_back()
    with project.open() as wiki:
        project.sync(wiki)
    for place in project.places:
        commit(place)
    assert project.private and project.retired
    assert (b"Always ship" in every_object(root)) == is_tracked and b"Always ship" in every_object(project.remote)
    assert PRIVATE.encode() not in (every_object(root) + every_object(project.remote)).lower()
