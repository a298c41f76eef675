"""What has been promised: the names in surface.txt, and wikis stored in format 1."""

import inspect
import tarfile
from dataclasses import fields
from pathlib import Path

import click

import wiki_engine
from wiki_engine import Wiki
from wiki_engine.api.tools import PROFILES, offered
from wiki_engine.api.wiki import OPERATIONS
from wiki_engine.base.settings import Settings
from wiki_engine.surfaces.cli.commands import cli
from wiki_engine.surfaces.web.access import Access
from wiki_engine.surfaces.web.server import build_app

from .helpers import paths, tree

HERE = Path(__file__).parent


def surface(wiki):
    yield from (f"python {name}" for name in wiki_engine.__all__)
    for name in ("__init__", "init", "process", "watch", "close"):
        yield from (f"method {name} {parameter}" for parameter in inspect.signature(getattr(Wiki, name)).parameters)
    for action, operation in OPERATIONS.items():
        yield f"action {action}"
        for position, field in enumerate(operation.fields):
            yield f"field {action} {field.name}" + f" at {position}" * field.is_positional
    for command in cli.list_commands(None):
        options = (p for p in cli.get_command(None, command).params if isinstance(p, click.Option))
        yield f"command {command}"
        yield from (f"flag {command} {flag}" for option in options for flag in option.opts + option.secondary_opts)
    yield from (f"tool {profile} wiki_{action}" for profile in PROFILES for action in offered(profile))
    yield from (f"setting {setting.name}" for setting in fields(Settings)[1:])
    app = build_app(wiki, Access.of("127.0.0.1", [], [], 1, False), "default")
    yield from (f"route {route.path}" for route in app._app.routes)


def grouped(wiki):
    """One line for each thing, with its members."""
    groups = {}
    for entry in surface(wiki):
        kind, *rest = entry.replace(" at ", "@").split()
        has_owner = kind in ("method", "field", "flag", "tool")
        groups.setdefault(f"{kind} {rest[0]}" if has_owner else kind, []).append(rest[-1])
    return [f"{name}: {' '.join(members)}" for name, members in groups.items()]


def test_the_public_surface_is_as_promised(wiki):
    """A new name is added to surface.txt on purpose. None is ever taken out."""
    assert grouped(wiki) == (HERE / "surface.txt").read_text().splitlines()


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
