"""The tutorial's commands, typed in order in one project, print what it shows."""

import re

from .helpers import REPOSITORY, run_example

TUTORIAL = REPOSITORY / "docs" / "tutorial.md"
SHOWN_HOME = "/home/you"
# A command, the lines that continue it, and what it prints.
STEP = re.compile(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ |```).*\n)*)", re.M)
# Days and times, a hit's line (see ONLY_IF_QUICK) and score, and a version's id.
VARYING = re.compile(
    r"\d{4}-\d\d-\d\d(?:T[\d:]+Z)?|(?<=\.md:)\d+|\d+\.\d\d(?= · )|(?:(?<=version: )|(?<=undo ))[0-9a-f]{7,}"
)
ONLY_IF_QUICK = re.compile(r"^sequence: \d+\n", re.M)  # facts that are made within one second are numbered


def printed(command, home):
    project = home / "ferry"
    project.mkdir(exist_ok=True)
    done = run_example("sh", command.replace("\n> ", "\n"), project)
    return ONLY_IF_QUICK.sub("", done.stdout + done.stderr).replace(str(home), SHOWN_HOME)


def check_steps(page, home):
    steps = STEP.findall(page.read_text("utf-8"))
    assert steps
    for command, shown in steps:
        assert VARYING.sub("…", printed(command, home)).strip() == VARYING.sub("…", shown).strip(), command


def test_the_tutorial_shows_what_is_printed(home):
    check_steps(TUTORIAL, home)


def test_the_readme_shows_what_is_printed(home):
    printed("nexus-wiki init", home)
    check_steps(REPOSITORY / "README.md", home)
