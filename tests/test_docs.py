"""The manual's examples run, and it says what the code does."""

import re
import tomllib
from dataclasses import fields

import pytest

from tools.reference import PAGE, reference
from tools.signatures import STUB, signatures
from wiki_engine.base.settings import Settings
from wiki_engine.surfaces.cli.commands import GROUPS, cli
from wiki_engine.upkeep.checks.table import SEVERITIES

from .helpers import REPOSITORY, run, run_example

MANUAL = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(language, code, id=f"{page.name}-{number}")
    for page in MANUAL
    for number, (language, code) in enumerate(
        re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    )
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_example_runs(language, code, tmp_path):
    assert "Nothing found" not in run_example(language, code, tmp_path).stdout


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "run `make reference`"
    assert STUB.read_text("utf-8") == signatures(), "run `make reference`"


def test_links_between_pages_lead_somewhere():
    for page in MANUAL:
        for target, anchor in re.findall(r"\]\(([\w/.]+)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.M)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_architecture_names_real_files_and_every_package_in_order():
    text = (REPOSITORY / "docs" / "architecture.md").read_text("utf-8")
    named = re.findall(r"`([\w/]+\.py)`", text)
    assert named and [path for path in named if not (REPOSITORY / "wiki_engine" / path).exists()] == []
    (contract,) = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"]
    assert re.findall(r"^\| `(\w+)` \|", text, re.M) == contract["layers"][::-1]


def test_every_setting_and_check_is_documented():
    text = "".join(page.read_text("utf-8") for page in MANUAL)
    names = [*(setting.name for setting in fields(Settings)[1:]), *SEVERITIES]
    assert [name for name in names if f"`{name}`" not in text] == []


def test_help_lists_every_command_on_one_screen(tmp_path):
    assert sorted(" ".join(GROUPS.values()).split()) == cli.list_commands(None)
    assert len(run(tmp_path, "--help").stdout.splitlines()) <= 24
