"""What editors, type checkers and API clients are told about the operations."""

import ast
import re
import subprocess
import sys
import tomllib
from collections import namedtuple
from importlib.metadata import packages_distributions
from typing import get_args

import jedi
from typing_extensions import is_typeddict

from wiki_engine.api.openapi import openapi
from wiki_engine.api.operations import OPERATIONS

from ..helpers import REPOSITORY

PROGRAM = "from wiki_engine import Wiki\nwiki = Wiki()\n"
SOURCE = REPOSITORY / "wiki_engine"


def test_every_reply_has_a_declared_type():
    for action, operation in OPERATIONS.items():
        assert all(map(is_typeddict, get_args(operation.reply_type) or [operation.reply_type])), action


def test_an_editor_shows_the_signature_and_the_docstring():
    script = jedi.Script(PROGRAM + "wiki.recall(", project=jedi.Project(REPOSITORY))
    (signature,) = script.get_signatures()
    names = [parameter.name for parameter in signature.params]
    assert names == [field.name for field in OPERATIONS["recall"].fields]
    assert OPERATIONS["recall"].summary[:40] in signature.docstring()


def test_mypy_catches_a_misspelt_key_or_field(tmp_path):
    program = PROGRAM + 'wiki.recall("x")["hits"][0]["path"]\nwiki.recall("x")["hitz"]\nwiki.recall("x", limt=1)\n'
    program += 'wiki.remember("x")["path"], wiki.remember(facts=["x"])["results"]\n'
    program += 'wiki.provenance("x")["by"], wiki.provenance()["facts"]\n'
    (tmp_path / "program.py").write_text(program)
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "program.py"], cwd=REPOSITORY, capture_output=True, text=True
    )
    assert re.findall(r"program.py:(\d): error", checked.stdout) == ["4", "5"], checked.stdout


def test_openapi_describes_the_replies():
    description = openapi()
    schemas = description["components"]["schemas"]
    assert set(re.findall(r"#/components/schemas/(\w+)", str(description))) <= schemas.keys()
    reply = schemas["recall_reply"]["allOf"][1]["$ref"].rpartition("/")[2]
    assert "hits" in schemas[reply]["required"]


def nodes(folder):
    return [(file, node) for file in folder.rglob("*.py") for node in ast.walk(ast.parse(file.read_text("utf-8")))]


def test_sql_stands_only_in_the_index():
    statement = re.compile(r"\b(select .+ from|insert .*into|delete from|update \w+ set|pragma) \w")
    found = {
        file.relative_to(SOURCE).as_posix()
        for file, node in nodes(SOURCE)
        if isinstance(node, ast.Constant) and statement.search(str(node.value))
    }
    # OpenCode keeps its logs in a database of its own.
    assert {path for path in found if not path.startswith("index/")} == {"hosts/opencode.py"}


def test_surfaces_use_no_private_attribute():
    found = {
        f"{file.name}: {node.attr}"
        for file, node in nodes(SOURCE / "surfaces")
        if isinstance(node, ast.Attribute)
        and re.match("_[a-z]", node.attr)
        and not hasattr(namedtuple("Any", ""), node.attr)  # a named tuple's public methods start with `_`
        and ast.unparse(node.value) not in ("self", "cls", "os")
    }
    assert found == set()


def test_every_imported_package_is_declared():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"] + extras}
    imported = set()
    for _, node in nodes(SOURCE):
        if isinstance(node, ast.Import):
            imported.update(alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.add(node.module.partition(".")[0])
    distributions = packages_distributions()
    for module in imported - sys.stdlib_module_names - {"agent"}:  # Hermes, which loads the plugin, brings `agent`
        names = {name.lower().replace("_", "-") for name in distributions.get(module, [module])}
        assert names & declared, module
