"""Three wikis do random things offline, and sync now and then. They converge, and lose only what was deleted."""

import random
import re

import pytest

from .machines import every_object, files, pages, reopened, save, sync

ACTIONS = ["sync"] * 5 + ["append", "insert", "extend"] * 2
ACTIONS += ["log", "fact", "move", "move", "forget", "delete", "exclude", "vanish", "confide"]


class Team:
    def __init__(self, wikis, seed, scratch):
        self.wikis, self.chance, self.scratch = wikis, random.Random(seed), scratch
        self.written, self.deleted, self.forgotten = set(), set(), set()

    def step(self, number):
        wiki, action = self.chance.choice(self.wikis), self.chance.choice(ACTIONS)
        is_excluding = (pages(wiki) / ".gitignore").exists()
        if is_excluding and action in ("append", "move", "delete"):
            action = "exclude"
        notes = sorted(pages(wiki).glob("notes/*.md"))
        if not notes and action in ("insert", "extend", "move", "delete"):
            action = "log"
        getattr(self, action)(wiki, f"token{number}x", self.chance.choice(notes or [None]))

    def sync(self, wiki, token, note):
        assert "held_deletions" not in wiki.sync()

    def append(self, wiki, token, note):
        wiki.write(f"notes/{self.chance.randrange(3)}", f"- {token}", mode="append")
        self.written.add(token)

    def insert(self, wiki, token, note):
        self.extend(wiki, token, note, "\n- ")

    def extend(self, wiki, token, note, gap=" "):
        lines = note.read_text().splitlines()
        lines[self.chance.choice([at for at, line in enumerate(lines) if line.startswith("- ")])] += gap + token
        note.write_text("\n".join(lines) + self.chance.choice(["\n", ""]))
        self.written.add(token)

    def log(self, wiki, token, note):
        wiki.log(token)
        self.written.add(token)

    def fact(self, wiki, token, note):
        wiki.write(f"facts/{token}", f"---\ntype: fact\n---\nThe build {token} is signed.\n")
        self.written.add(token)

    def move(self, wiki, token, note):
        file = self.chance.choice([note, *sorted(pages(wiki).glob("facts/*.md"))[:1]])
        wiki.move(f"{file.parent.name}/{file.name}", f"{file.parent.name}/moved-{token[5:]}")

    def forget(self, wiki, token, note):
        believed = [file for file in sorted(pages(wiki).glob("facts/*.md")) if "status:" not in file.read_text()]
        for file in believed[:1]:
            wiki.forget(f"facts/{file.name}")
            self.forgotten.update(tokens(file.read_text()))

    def delete(self, wiki, token, note):
        self.deleted.update(tokens(note.read_text()))
        wiki.read(f"notes/{note.name}")
        wiki.delete(f"notes/{note.name}")

    def exclude(self, wiki, token, note):
        rules = pages(wiki) / ".gitignore"
        rules.unlink() if rules.exists() else rules.write_text("notes/\n")

    def vanish(self, wiki, token, note):
        """The drive is away for one sync, which nobody else's comes between."""
        wiki.sync()
        drive = pages(wiki).rename(self.scratch / "drive")
        pages(wiki).mkdir()
        if (drive / ".gitignore").exists():
            save(wiki, ".gitignore", "notes/\n")
        assert wiki.sync()["pushed"] == []
        pages(wiki).rename(self.scratch / token)
        drive.rename(pages(wiki))

    def confide(self, wiki, token, note):
        wiki.write(f"diary/{token}", "Zanzibar.")


def tokens(text):
    return set(re.findall(r"token\d+x", text))


def shared(wiki):
    texts = {path: data.decode() for path, data in files(wiki).items() if not path.startswith("diary/")}
    return texts | {"index.md": re.sub(r".*diary.*\n", "", texts["index.md"])}


@pytest.mark.parametrize("seed", [1, 2])
def test_three_wikis_converge_and_keep_every_line_that_nobody_deleted(join, remote, tmp_path, seed):
    team = Team([reopened(join(name), 'never_send = ["diary/"]') for name in "abc"], seed, tmp_path)
    for number in range(70):
        team.step(number)
    for wiki in team.wikis:
        (pages(wiki) / ".gitignore").unlink(missing_ok=True)
    assert not any(reply.keys() - {"pulled", "pushed", "conflicts"} for reply in sync(*team.wikis, *team.wikis))
    one, two, three = map(shared, team.wikis)
    assert one == two == three
    everything = "".join(one.values())
    assert team.written - team.deleted <= tokens(everything) and "<<<<<<<" not in everything
    facts = [text for path, text in one.items() if path.startswith("facts/")]
    assert len(facts) == len(tokens("".join(facts)))
    assert all("status:" in text for text in facts if tokens(text) & team.forgotten)
    assert "zanzibar" not in every_object(remote)
    for wiki in team.wikis:
        wiki.close()
