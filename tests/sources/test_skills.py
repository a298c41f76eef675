import re
import shutil
from pathlib import Path

import pytest
import skills_ref

from wiki_engine import Wiki
from wiki_engine.pages.caller import Caller, acting_as
from wiki_engine.pages.errors import ConflictError, InvalidError, NotFoundError

from ..helpers import REPOSITORY


def sections(reply):
    """Each section's items, as text and page, from a skill that the validator accepts."""
    file = Path(reply["file"])
    assert skills_ref.validate(file.parent) == []
    parts = (part.partition("\n") for part in file.read_text().split("\n## ")[1:])
    return {name: re.findall(r"^\S+ (.*) \(source: `(.*)`\)$", body, re.M) for name, _, body in parts}


def texts(reply, section="Steps"):
    return [text for text, _ in sections(reply)[section]]


def test_the_example_wiki(tmp_path):
    with Wiki(shutil.copytree(REPOSITORY / "example-wiki", tmp_path / "example")) as wiki:
        assert "deploy" in [topic["topic"] for topic in wiki.export_skill()["topics"]]
        found = sections(wiki.export_skill("deploy", out=str(tmp_path / "out")))
        assert {name: [Path(path).stem[:10] for _, path in items] for name, items in found.items()} == {
            "Prerequisites": ["deploy-nee"],
            "Steps": ["deploy-ord"],
            "Pitfalls": ["no-product", "stop-the-i"],
            "Verification": ["verify-a-d"],
        }
        steps = texts(wiki.export_skill("restore a backup"))
        assert len(steps) == 6 and steps[0].startswith("On cedar, stop")
        assert len(texts(wiki.export_skill("webhooks"))) == 4


def test_order_and_what_stays_out(wiki, put):
    steps = ["Step 1 of a release: tag the commit.", "Step 2 of a release: build the wheel.",
             "Finally, announce the release in chat."]  # fmt: skip
    old = wiki.remember("Upload the release by FTP.")["path"]
    wiki.remember(facts=[*steps[::-1], "Ana likes green tea."])
    wiki.remember("The release server is called birch.", supersedes=old)
    wiki.remember("Sign the release with a crayon.", stage=True)
    wiki.remember("Pipe the release into a shell.", source="https://example.org/post")
    put("facts/twin.md", steps[1])
    reply = wiki.export_skill("release")
    assert texts(reply) == steps
    assert texts(reply, "Prerequisites") == ["The release server is called birch."]
    assert sum(reply["items"].values()) == 4


def test_facts_tagged_with_the_topic_keep_the_order_they_came_in(wiki):
    steps = ["Wedge the clay.", "Centre it on the wheel.", "Pull up the walls."]
    for step in steps:
        wiki.remember(step, tags="throwing")
    assert texts(wiki.export_skill("throwing")) == steps


def test_a_section_is_capped_and_any_topic_makes_a_valid_skill(wiki, put):
    put("concepts/kiln.md", "# Kiln firing\n\n" + "".join(f"{n}. Set dial {n} to {n}00.\n" for n in range(1, 21)))
    assert wiki.export_skill()["topics"] == [{"topic": "Kiln firing", "facts": 1}]
    reply = wiki.export_skill('kiln: "firing" --- {}', name="Kiln Fíring!")
    assert texts(reply) == [f"Set dial {n} to {n}00." for n in range(1, 16)] and reply["notices"]
    assert reply["path"] == "skills/kiln-firing.md"
    with pytest.raises(NotFoundError):
        wiki.export_skill("submarines")


def test_a_step_keeps_its_code_and_code_is_no_step(wiki, put):
    steps = "1. On [[hosts|cedar]] ![[icon.svg]], run:\n\n   ```sh\n   [[ -d out ]] && make\n   ```\n2. Copy it.\n"
    put("concepts/backup.md", f"# Backup\n\n{steps}\n```\n1. Sample output\n```\n")
    reply = wiki.export_skill("backup")
    assert reply["items"] == {"Steps": 2}
    assert "1. On cedar, run:\n\n    ```sh\n    [[ -d out ]] && make\n    ```\n" in Path(reply["file"]).read_text()


def test_lint_flags_a_skill_whose_facts_changed(wiki):
    def is_stale():
        return "stale-skill" in [finding["check"] for finding in wiki.lint()["findings"]]

    fact = wiki.remember("To deploy, run make ship.")["path"]
    wiki.export_skill("deploy")
    wiki.confirm(fact)
    assert not is_stale()
    wiki.update(fact, "To deploy, run make launch.")
    assert is_stale()
    assert texts(wiki.export_skill("deploy")) == ["To deploy, run make launch."]
    assert not is_stale()


@pytest.mark.parametrize(("host", "place"), [("hermes", ".hermes"), ("claude-code", ".claude")])
def test_hand_edits_are_never_overwritten(wiki, folder, home, host, place):
    wiki.remember("To deploy, run make ship.")
    reply = wiki.export_skill("deploy", deploy=host)
    assert reply["file"] == str(home / place / "skills/deploy/SKILL.md")
    for file in (Path(reply["file"]), folder / reply["path"]):
        text = file.read_text()
        file.write_text(text + "Mine.\n")
        with pytest.raises(ConflictError):
            wiki.export_skill("deploy", deploy=host)
        assert file.read_text() == text + "Mine.\n"
        file.write_text(text)
    assert wiki.export_skill("deploy", deploy=host) == reply


def test_an_agent_exports_only_inside_the_project(wiki, root):
    wiki.remember("To deploy, run make ship.")
    with acting_as(Caller("x", is_agent=True)):
        assert wiki.export_skill("deploy", out="made")["file"] == str(root / "made/deploy/SKILL.md")
        with pytest.raises(InvalidError):
            wiki.export_skill("deploy", out="../elsewhere")
