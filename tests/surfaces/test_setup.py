import json
import tomllib

import pytest
import yaml
from click.testing import CliRunner

from wiki_engine.sessions.hosts import CLIENTS, HOOKS
from wiki_engine.surfaces.cli import cli

from ..helpers import COMMAND

THEIRS = {
    ".json": json.dumps({"theme": "dünn", "KEY": {"other": {"command": "x"}}}, indent=4, ensure_ascii=False) + "\n",
    ".toml": '# mine\nmodel = "o" # keep\n\n[KEY.other]\ncommand = "x"\n',
    ".yaml": "# mine\nmodel: o # keep\nKEY:\n  # why\n  provider: other\n  limit: 1.10\nlast: 1\n",
}
READ = {".json": json.loads, ".toml": tomllib.loads, ".yaml": yaml.safe_load}


@pytest.fixture
def setup(wiki, root):
    def invoke(*arguments, code=0):
        result = CliRunner().invoke(cli, ["--root", str(root), "setup", *arguments])
        assert bool(result.exit_code) == bool(code), result.output or result.exception
        return result.output + str(result.exception)

    return invoke


def seed(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


@pytest.mark.parametrize("for_user", [False, True])
@pytest.mark.parametrize("client", CLIENTS)
def test_preview_merge_repeat_and_undo(wiki, root, setup, client, for_user):
    file, key, command = CLIENTS[client].file(root, for_user), CLIENTS[client].key, [client, *["--user"] * for_user]
    theirs = THEIRS[file.suffix].replace("KEY", key).replace("\n", "\r\n" if for_user else "\n")
    seed(file, theirs)
    assert "nexus-wiki" in setup(*command, "--preview") and file.read_bytes() == theirs.encode()
    setup(*command)
    entry = READ[file.suffix](file.read_text())[key]
    if client == "hermes":
        assert file.read_bytes() == theirs.replace("other", "nexus-wiki").encode()
    else:
        assert entry["other"] == {"command": "x"}
        assert [entry["nexus-wiki"]["command"], *entry["nexus-wiki"]["args"]] == [COMMAND, "--root", str(root), "mcp"]
    assert wiki.status()["clients"] == {client: "connected"}
    assert "Nothing to change" in setup(*command)
    setup(*command, "--undo")
    assert file.read_bytes() == theirs.encode() and "none" in wiki.status()["clients"]


@pytest.mark.parametrize("client", CLIENTS)
def test_from_nothing_and_back(wiki, root, home, setup, client):
    def files():
        return {
            file for top in (root, home) for file in top.rglob("*") if file.is_file() and ".nexus" not in file.parts
        }

    before = files()
    setup(client)
    assert wiki.status()["clients"] == {client: "connected"}
    setup(client, "--undo")
    assert files() == before
    assert "Nothing to change" in setup(client, "--undo")


def test_other_hooks_and_added_options_stay(wiki, root, setup):
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    settings = seed(root / ".claude/settings.json", json.dumps(theirs))
    entry = {"command": "/gone/nexus-wiki", "args": ["mcp", "--read-only"], "env": {"A": "1"}}
    servers = seed(root / ".mcp.json", json.dumps({"mcpServers": {"nexus-wiki": entry}}))
    assert "is gone" in wiki.status()["clients"]["claude-code"]
    setup("claude-code")
    entry = json.loads(servers.read_text())["mcpServers"]["nexus-wiki"]
    assert entry["args"][-2:] == ["mcp", "--read-only"] and entry["env"] == {"A": "1"}
    hooks = json.loads(settings.read_text())["hooks"]
    assert hooks.keys() == HOOKS.keys() and len(hooks["Stop"]) == 2
    settings.write_text(settings.read_text().replace("PreCompact", "Other"))
    assert "missing for PreCompact" in wiki.status()["clients"]["claude-code"]
    settings.write_text(settings.read_text().replace("Other", "PreCompact"))
    setup("claude-code", "--undo")
    assert json.loads(settings.read_text()) == theirs


@pytest.mark.parametrize(
    ("client", "text"), [("vscode", "// mine\n{}"), ("cursor", "[]"), ("codex", "a = "), ("hermes", 'a: "open\n')]
)
def test_a_file_that_cannot_be_read_is_left_alone(root, setup, client, text):
    file = seed(CLIENTS[client].file(root, False), text)
    assert "left alone" in setup(client, code=1) and file.read_text() == text
