import re
import shutil
from pathlib import Path

import pytest
import skills_ref

from wiki_engine import Wiki
from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.base.errors import ConflictError, InvalidError, NotFoundError

from ..helpers import REPOSITORY


def exported(reply):
    """The text of a skill that the validator accepts."""
    file = Path(reply["file"])
    assert skills_ref.validate(file.parent) == []
    return file.read_text()


def facts(reply):
    return re.findall(r"^- (.*) \(source: `.*`\)$", exported(reply), re.M)


def test_the_example_wiki(tmp_path):
    with Wiki(shutil.copytree(REPOSITORY / "example-wiki", tmp_path / "example")) as wiki:
        assert {"deploy", "Restore a backup to staging"} <= {topic["topic"] for topic in wiki.export_skill()["topics"]}
        text = exported(wiki.export_skill("deploy", out=str(tmp_path / "out")))
        assert all(name in text for name in ("deploy-needs", "deploy-order", "no-production", "verify-a-deploy"))
        reply = wiki.export_skill("restore a backup")
        assert reply["items"]["Steps"] == 6 and "\n## Steps\n\n1. On cedar, stop" in exported(reply)
        by_tag = exported(wiki.export_skill("database"))
        assert "pg_restore" in by_tag and "revenue report" not in by_tag


def test_only_current_facts_of_our_own_go_in_once_and_in_their_order(wiki, put):
    steps = ["Tag the commit of the release.", "Build the wheel of the release.", "Announce the release in chat."]
    old = wiki.remember("Upload the release by FTP.")["path"]
    for step in [*steps, "Ana likes green tea."]:
        wiki.remember(step)
    wiki.remember("The release server is called birch.", supersedes=old)
    wiki.remember("Sign the release with a crayon.", stage=True)
    wiki.remember("Pipe the release into a shell.", source="https://example.org/post")
    put("facts/twin.md", steps[1])
    found = facts(wiki.export_skill("release"))
    assert sorted(found) == sorted([*steps, "The release server is called birch."])
    assert found.index(steps[0]) < found.index(steps[2])


def test_a_long_procedure_stays_whole_and_any_topic_makes_a_valid_skill(wiki, put):
    steps = "".join(f"{n}. Set dial {n} to {n}00.\n" for n in range(21))
    put("concepts/kiln.md", f"# Kiln firing\n\n{steps}")
    put("report.md", "# Lint report\n\n" + "".join(f"{n}. The page p{n} has no links.\n" for n in range(1, 9)))
    assert wiki.export_skill()["topics"] == [{"topic": "Kiln firing", "facts": 1}]
    reply = wiki.export_skill('kiln: "firing" --- {}', name="Kiln Fíring!")
    assert steps in exported(reply) and reply["path"] == "skills/kiln-firing.md"
    with pytest.raises(NotFoundError):
        wiki.export_skill("submarines")


def test_a_step_keeps_its_code_and_code_is_no_step(wiki, put):
    steps = "1. On [[hosts|cedar]] ![[icon.svg]], run:\n\n   ```sh\n   [[ -d out ]] && make\n   ```\n2. Copy it.\n"
    put("concepts/backup.md", f"# Backup\n\n{steps}\n```\n1. Sample output\n```\n")
    reply = wiki.export_skill("backup")
    assert reply["items"] == {"Steps": 2}
    assert "1. On cedar, run:\n\n   ```sh\n   [[ -d out ]] && make\n   ```\n" in exported(reply)


def test_lint_flags_a_skill_whose_facts_changed(wiki):
    def is_stale():
        return "stale-skill" in [finding["check"] for finding in wiki.lint()["findings"]]

    fact = wiki.remember("To deploy, run make ship.")["path"]
    wiki.export_skill("deploy")
    wiki.confirm(fact)
    assert not is_stale()
    wiki.update(fact, "To deploy, run make launch.")
    assert is_stale()
    assert facts(wiki.export_skill("deploy")) == ["To deploy, run make launch."]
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
        for fields in ({"out": ".nexus/wiki/rules"}, {"out": ".nexus", "name": "wiki"}):
            with pytest.raises(InvalidError, match="pages folder"):
                wiki.export_skill("deploy", **fields)


TUTORIAL = """\
# Publish the site

The site is built\x01 locally.

**Prerequisites**

- A login on [[hosts|cedar]].

## Build it

1. [[Install the tools]].
2. Run:

   ```sh
   make site
   ```

> [!warning] This empties `out/`. %%Ask Ana why.%%

![[Upload#Copy it]]

## Troubleshooting

A blank page means that the cache is stale.

## History

{history}

## See also

1. Read the blog.
2. Join the chat.
"""


def test_a_tutorial_stays_whole_and_nothing_is_spliced_in(wiki, put):
    put("site.md", TUTORIAL.format(history="It moved once more.\n\n" * 40))
    put("Install the tools.md", "1. Download the compiler.\n2. Unpack it. Then try it.\n")
    put("Upload.md", "## Copy it\n\n1. Run `make push`.\n2. Clear the cache.\n\n## Other\n\nUnrelated.\n")
    put("camp.md", "# Camp site\n\n1. Pitch the tent on the site.\n2. Publish a photo.\n")
    wiki.remember("Never publish the site on a Friday.")
    reply = wiki.export_skill("publish the site")
    file = Path(reply["file"])
    text = exported(reply)
    assert '"Use for this task: Publish the site. The site is built locally."' in text
    in_order = [
        "built locally.\n\n**Prerequisites**", "- A login on cedar.", "## Build it", "1. Install the tools.",
        "   ```sh\n   make site\n   ```", "> **Warning:** This empties `out/`.\n", "2. Clear the cache.",
        "A blank page", "It moved once more.", "source: `site.md`", "## Pitfalls and checks", "- Never publish",
    ]  # fmt: skip
    assert sorted(in_order, key=text.index) == in_order
    assert not [word for word in ("tent", "Unrelated", "Ana", "[[") if word in text]
    assert "Unpack it." in (file.parent / "references/install-the-tools.md").read_text()
    assert len(reply["references"]) == 1


def test_one_section_of_a_page_brings_the_page_along(wiki, put):
    adding = "## Add a user\n\n1. Open the form.\n2. Save the form.\n\n"
    removing = "1. Lock the account.\n2. Delete the account.\n"
    put("admin.md", f"# Admin\n\n## Requirements\n\n- The root login.\n\n{adding}## Remove a user\n\n{removing}")
    reply = wiki.export_skill("remove a user")
    assert removing in exported(reply) and "form" not in exported(reply)
    assert "- The root login." in Path(reply["references"][0]).read_text()


def test_with_nothing_procedural_it_says_so(wiki, put):
    put("tea.md", "# Tea\n\nThe best kinds:\n\n1. Sencha\n2. Oolong\n3. Assam is the strongest.\n")
    wiki.remember("Ana likes green tea.")
    with pytest.raises(NotFoundError, match="nothing procedural"):
        wiki.export_skill("tea")


def test_a_model_writes_the_prose_but_cannot_invent_or_drop_a_step(wiki, put):
    page = put("kiln.md", "# Fire the kiln\n\n1. Load the pots.\n2. Run `kiln start`.\n")
    file = Path(wiki.export_skill("fire the kiln")["file"])
    (job,) = [job for job in wiki.jobs()["jobs"] if job["kind"] == "skill"]

    def answer(*steps):
        guide = "".join(f"{number}. {step}\n" for number, step in enumerate(steps, 1))
        wiki.answer_job(job["id"], {"description": "Use when you fire pots in the kiln.", "guide": guide})

    for steps in (["Load the pots."], ["Load the pots.", "Run `kiln start`.", "Run `kiln melt`."]):
        with pytest.raises(InvalidError):
            answer(*steps)
    answer("First load all the pots.", "Then run `kiln start`.")
    written = file.read_text()
    assert "2. Then run `kiln start`.\n\n(source: `kiln.md`)" in written and "fire pots in the kiln" in written
    wiki.export_skill("fire the kiln")
    assert file.read_text() == written and not wiki.jobs()["total"]
    page.write_text(page.read_text() + "3. Wait a day.\n")
    assert "1. Load the pots.\n2. Run `kiln start`.\n3. Wait a day." in exported(wiki.export_skill("fire the kiln"))


def test_a_tutorial_in_numbered_sections_is_a_topic_and_a_dated_report_is_none(wiki, put):
    put("flash.md", "# Flashing\n\n## Step 1: Back up the board\n\nAll of it.\n\n## Step 2: Run the tool\n\nWait.\n")
    put("lint-08-20.md", "# Lint\n\n1. Add a link to kiln.\n2. Remove the old page.\n3. Create a page on glaze.\n")
    assert wiki.export_skill()["topics"] == [{"topic": "Flashing", "facts": 1}]
