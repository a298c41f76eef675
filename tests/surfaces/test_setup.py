import json
import subprocess
import tomllib
from types import SimpleNamespace

import pytest
import yaml
from click.testing import CliRunner

from wiki_engine import Wiki
from wiki_engine.hosts.connections import command_of
from wiki_engine.hosts.table import HOSTS
from wiki_engine.surfaces.cli.commands import cli
from wiki_engine.surfaces.setup.clients import hook_entry, one_line

from ..helpers import COMMAND, REPOSITORY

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
@pytest.mark.parametrize("client", HOSTS)
def test_preview_merge_repeat_and_undo(wiki, root, setup, client, for_user):
    file, key, command = HOSTS[client].file(root, for_user), HOSTS[client].key, [client, *["--user"] * for_user]
    theirs = THEIRS[file.suffix].replace("KEY", key).replace("\n", "\r\n" if for_user else "\n")
    seed(file, theirs)
    assert "nexus-wiki" in setup(*command, "--preview") and file.read_bytes() == theirs.encode()
    setup(*command)
    entry = READ[file.suffix](file.read_text())[key]
    if client == "hermes":
        assert file.read_bytes() == theirs.replace("other", "nexus-wiki").encode()
    else:
        assert entry["other"] == {"command": "x"}
        wiki_named = HOSTS[client].project_variable if HOSTS[client].project_file else str(root)
        naming = ["--root", wiki_named] if wiki_named else []
        assert command_of(entry["nexus-wiki"]) == [COMMAND, *naming, "mcp"]
    assert wiki.status()["clients"] == {client: "connected"}
    assert "Nothing to change" in setup(*command)
    setup(*command, "--undo")
    assert file.read_bytes() == theirs.encode() and "none" in wiki.status()["clients"]


@pytest.mark.parametrize("client", HOSTS)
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
    settings = seed(root / ".claude/settings.local.json", json.dumps(theirs))
    entry = {"command": "/gone/nexus-wiki", "args": ["mcp", "--read-only"], "env": {"A": "1"}}
    servers = seed(root / ".mcp.json", json.dumps({"mcpServers": {"nexus-wiki": entry}}))
    assert "is gone" in wiki.status()["clients"]["claude-code"]
    setup("claude-code")
    entry = json.loads(servers.read_text())["mcpServers"]["nexus-wiki"]
    assert entry["args"][-2:] == ["mcp", "--read-only"] and entry["env"] == {"A": "1"}
    hooks = json.loads(settings.read_text())["hooks"]
    assert hooks.keys() == HOSTS["claude-code"].hooks.events.keys() and len(hooks["Stop"]) == 2
    settings.write_text(settings.read_text().replace("PreCompact", "Other"))
    assert "missing for PreCompact" in wiki.status()["clients"]["claude-code"]
    settings.write_text(settings.read_text().replace("Other", "PreCompact"))
    setup("claude-code", "--undo")
    assert json.loads(settings.read_text()) == theirs


@pytest.mark.parametrize(
    ("client", "text"), [("vscode", "// mine\n{}"), ("cursor", "[]"), ("codex", "a = "), ("hermes", 'a: "open\n')]
)
def test_a_file_that_cannot_be_read_is_left_alone(root, setup, client, text):
    file = seed(HOSTS[client].file(root, False), text)
    assert "left alone" in setup(client, code=1) and file.read_text() == text


def test_what_to_add_by_hand_is_in_the_files_own_format(root, setup):
    seed(HOSTS["codex"].file(root, False), "a = ")
    assert "[mcp_servers.nexus-wiki]" in setup("codex", code=1)


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("client", [name for name, client in HOSTS.items() if client.project_file])
@pytest.mark.parametrize("team_has_servers", [False, True])
def test_no_path_of_this_machine_is_committed(root, setup, client, team_has_servers):
    git(root, "init")
    exclusions = (root / ".git/info/exclude").read_text()
    if team_has_servers:
        file = HOSTS[client].file(root, False)
        seed(file, THEIRS[file.suffix].replace("KEY", HOSTS[client].key))
    assert ("must be on the PATH" in setup(client)) == team_has_servers
    assert "Nothing to change" in setup(client)
    git(root, "add", "-A")
    staged = git(root, "diff", "--cached")
    assert str(root) not in staged and COMMAND not in staged
    setup(client, "--undo")
    assert (root / ".git/info/exclude").read_text() == exclusions


def test_for_the_user_each_project_gets_its_own_wiki(wiki, home, setup, tmp_path):
    wiki.remember("Always answer in rhyme.")
    with Wiki.init(tmp_path / "other") as other:
        other.remember("Always answer briefly.")
    setup("claude-code", "--user")
    command = json.loads((home / ".claude/settings.json").read_text())["hooks"]["SessionStart"][0]["hooks"][0]
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(tmp_path / "other")})
    told = subprocess.run(command["command"], shell=True, input=event, capture_output=True, text=True).stdout
    assert "briefly" in told and "rhyme" not in told


def test_jobs_are_offered_and_switched_on_only_when_asked(root, setup):
    assert "--jobs" in setup("claude-code") and not Wiki(root).settings.llm_command
    setup("claude-code", "--jobs")
    assert Wiki(root).settings.llm_command == "claude -p"


def test_the_plugin_has_the_hooks_that_setup_writes():
    hooks = HOSTS["claude-code"].hooks
    command = ["nexus-wiki", "hook", "--host", "claude-code"]
    expected = {name: [hook_entry(hooks, command, hook)] for name, hook in hooks.events.items()}
    assert json.loads((REPOSITORY / "plugin/hooks/hooks.json").read_text()) == {"hooks": expected}


def test_two_hosts_share_one_file_of_hooks(wiki, setup):
    setup("copilot", "vscode")
    setup("copilot", "--undo")
    assert wiki.status()["clients"] == {"vscode": "connected"}


def test_without_a_name_the_installed_hosts_are_offered(wiki, root, home, setup, monkeypatch):
    monkeypatch.setattr("wiki_engine.hosts.table.shutil", SimpleNamespace(which=lambda name: name == "claude"))
    seed(home / "elsewhere/.gemini/settings.json", "{}")
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "elsewhere"))
    assert "`nexus-wiki setup claude-code gemini`" in setup() and "none" in wiki.status()["clients"]
    monkeypatch.setattr("wiki_engine.surfaces.setup.command._is_at_a_terminal", lambda: True)
    CliRunner().invoke(cli, ["--root", str(root), "setup"], input="y\nn\ny\n")
    assert wiki.status()["clients"] == {"claude-code": "connected"} and Wiki(root).settings.llm_command == "claude -p"


def test_a_vault_also_gets_the_tools_for_links(tmp_path):
    seed(tmp_path / "vault/Note.md", "A note.")
    for arguments in (["init", "--here"], ["setup", "opencode"], ["setup", "opencode"]):
        assert CliRunner().invoke(cli, ["--root", str(tmp_path / "vault"), *arguments]).exit_code == 0
    server = json.loads((tmp_path / "vault/opencode.json").read_text())["mcp"]["nexus-wiki"]
    assert server["command"] == [COMMAND, "mcp", "--tools", "default,links,move"]


@pytest.mark.parametrize("names_its_root", [False, True])
def test_a_project_that_is_renamed_keeps_its_memory(wiki, root, setup, names_its_root):
    wiki.remember("Always answer in rhyme.")
    setup("codex")
    file = root / ".codex/hooks.json"
    if names_its_root:
        file.write_text(file.read_text().replace(" hook ", f" --root {root} hook "))
    command = json.loads(file.read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    wiki.close()
    moved = root.rename(root.with_name("R&D (2)"))
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(moved)})
    assert "rhyme" in subprocess.run(command, shell=True, input=event, capture_output=True, text=True).stdout


def test_a_command_is_quoted_for_the_shell_that_runs_it():
    command = [r"C:\R&D(2)\Ana's $x\nexus-wiki.exe", "hook"]
    assert one_line(command, "powershell") == "& 'C:/R&D(2)/Ana''s $x/nexus-wiki.exe' hook"
    assert one_line([r"C:\bin\nexus-wiki.exe", "hook"], "powershell") == "C:/bin/nexus-wiki.exe hook"
    printed = subprocess.check_output(["sh", "-c", f"printf '%s|' {one_line(command, 'git bash')}"], text=True)
    assert printed == "C:/R&D(2)/Ana's $x/nexus-wiki.exe|hook|"
