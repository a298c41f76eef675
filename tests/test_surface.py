"""What has been promised: the names in surface.txt, and wikis stored in format 1."""

import inspect
import re
import tarfile
from dataclasses import fields
from pathlib import Path

import click

import wiki_engine
from wiki_engine import Wiki
from wiki_engine.api.openapi import reply_schemas
from wiki_engine.api.operations import OPERATIONS
from wiki_engine.api.tools import PROFILES, offered
from wiki_engine.base.settings import Settings
from wiki_engine.hosts.table import HOSTS
from wiki_engine.surfaces.cli.commands import cli
from wiki_engine.surfaces.web.access import Access
from wiki_engine.surfaces.web.server import build_app
from wiki_engine.upkeep.checks.table import SEVERITIES

from .helpers import REPOSITORY, paths, tree

HERE = Path(__file__).parent
PAGES = [REPOSITORY / "README.md", REPOSITORY / "AGENTS.md", *(REPOSITORY / "docs").glob("*.md")]
MANUAL = [page.read_text("utf-8") for page in PAGES if page.stem not in ("architecture", "benchmarks")]
# What each paragraph, table or example shows as code.
SHOWN = [
    block if "```" in block or "\n    " in block else " ".join(re.findall(r"`[^`]+`", block))
    for block in "\n\n".join(MANUAL).split("\n\n")
]


def is_shown(*names):
    """Whether the manual shows these names in one place."""
    patterns = [re.compile(rf"(?<![\w/-]){re.escape(name)}(?![\w-])") for name in names]
    return any(all(pattern.search(code) for pattern in patterns) for code in SHOWN)


def keys_in(schema, types):
    """The keys of a reply, at any depth."""
    if isinstance(schema, list):
        return {key for each in schema for key in keys_in(each, types)}
    if not isinstance(schema, dict):
        return set()
    if "$ref" in schema:
        others = dict(types)
        return keys_in(others.pop(schema["$ref"].split("/")[-1], None), others)
    own = schema.get("properties", {})
    inner = [*own.values(), *(schema.get(word) for word in ("anyOf", "items", "additionalProperties"))]
    return own.keys() | keys_in(inner, types)


def operations():
    """The reference is made from these, so it shows all of them, and that each field is an option."""
    replies, types = reply_schemas()
    for action, operation in OPERATIONS.items():
        schemas = operation.schema()["properties"]
        arguments = [field.name for field in operation.fields if field.is_positional]
        choices = {name: "=" + "|".join(schema["enum"]) for name, schema in schemas.items() if "enum" in schema}
        options = [name + choices.get(name, "") for name in sorted(schemas) if name not in arguments]
        yield f"action {action}({','.join(arguments)})", options
        yield f"reply {action}", sorted(keys_in(replies[action], types))
    for profile in PROFILES:
        yield f"tools {profile}", sorted(offered(profile))


def commands():
    """The options that are no field of an operation."""
    for command in cli.list_commands(None):
        options = [each for each in cli.get_command(None, command).params if isinstance(each, click.Option)]
        flags = {flag for option in options for flag in option.opts + option.secondary_opts}
        if operation := OPERATIONS.get(command.replace("-", "_")):
            of_fields = {f"--{field.name}".replace("_", "-") for field in operation.fields if not field.is_positional}
            assert flags >= {"--json", *of_fields}, command
            flags -= {"--json", *of_fields, *(f"--no{flag[1:]}" for flag in of_fields)}
        shown = sorted(flag for flag in flags if is_shown(command, flag))
        if shown or (not operation and is_shown(command)):
            yield f"command {command}", shown


def python():
    yield "python", [name for name in wiki_engine.__all__ if is_shown(name)]
    methods = {f"Wiki.{name}": getattr(Wiki, name) for name in vars(Wiki) if name not in OPERATIONS}
    for name, method in sorted({"Wiki": Wiki, **methods}.items()):
        if is_shown(name):
            calls = " ".join(re.findall(rf"{re.escape(name)}\((.*?)\)", " ".join(SHOWN)))
            yield f"python {name}", [each for each in inspect.signature(method).parameters if each in calls]


def documented(wiki):
    yield from operations()
    yield from commands()
    yield from python()
    app = build_app(wiki, Access.of("127.0.0.1", [], [], 1, False), "default")
    others = {
        "options": [flag for option in cli.params for flag in option.opts],
        "routes": [route.path.replace("{path:path}", "PATH") for route in app._app.routes],
        "settings": [setting.name for setting in fields(Settings)[1:]],
        "hosts": HOSTS,
        "checks": SEVERITIES,
    }
    for kind, names in others.items():
        yield kind, sorted(filter(is_shown, names))


def test_the_names_that_the_manual_shows_are_the_promised_ones(wiki):
    """A name is added to surface.txt on purpose, and taken out only with an upgrade step in CHANGELOG.md."""
    lines = [" ".join([f"{owner}:", *names]) for owner, names in documented(wiki)]
    assert sorted(lines) == sorted((HERE / "surface.txt").read_text().splitlines())


def test_a_wiki_of_format_1_opens_whole(tmp_path):
    """format-1.tar.gz was made by the first release, and must never be made again."""
    with tarfile.open(HERE / "format-1.tar.gz") as archive:
        archive.extractall(tmp_path, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {}))
    before = tree(tmp_path / ".nexus/wiki")
    with Wiki(tmp_path) as wiki:
        found = wiki.recall("does staging run on birch?", type="setup,fact")
        assert paths(found) == ["facts/staging-moved-to-cedar.md"]
        assert (
            wiki.recall("staging", type="setup,fact", as_of="2026-03-01")["hits"][0]["text"] == "Staging runs on birch"
        )
        assert [rule["text"] for rule in wiki.rules()["rules"]] == ["Always answer briefly."]
        assert len(wiki.review()["pending"]) == 1
        assert wiki.provenance("concepts/ledger")["uses"] == 2
        assert [version["actor"] for version in wiki.history("concepts/ledger")["versions"]] == ["person", "user"]
        assert (
            wiki.save_session(session="first", messages=[{"role": "user", "content": "Always answer briefly."}])[
                "turns_added"
            ]
            == 0
        )
        assert tree(tmp_path / ".nexus/wiki") == before
        wiki.rollback("concepts/ledger")
        assert "by hand" not in wiki.read("concepts/ledger")["content"]
