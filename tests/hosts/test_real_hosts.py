"""The real agent CLIs, against a stand-in model on loopback. `make test-hosts` installs them and runs this."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from wiki_engine import Wiki

from ..helpers import COMMAND, REPOSITORY, run
from ..servers import serving
from .model import Model

PROGRAMS = os.environ.get("HOST_PROGRAMS", "")
pytestmark = pytest.mark.skipif(not PROGRAMS, reason="run `make test-hosts`")

CODEX_CONFIG = """
model = "gpt-5.5"
model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false }}
model_providers.stand-in = {{ name = "stand-in", base_url = "{url}/v1", wire_api = "responses" }}
projects."{root}".trust_level = "trusted"
"""
# How each host is asked one thing, with the approvals that `setup` asks the user to give.
COMMANDS = {
    "claude-code": ["claude", "--allowedTools", "Read,mcp__nexus-wiki", "-p"],
    "codex": ["codex", "exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"],
    "copilot": ["copilot", "--allow-tool", "read", "-p"],
}


class Hosts:
    def __init__(self, root, home, url, model):
        self.root, self.model = root, model
        (home / ".codex").mkdir()
        (home / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=url, root=root))
        (home / ".copilot").mkdir()
        (home / ".copilot/config.json").write_text(f'{{"trustedFolders": ["{root}"]}}')
        (home / ".cache").mkdir(exist_ok=True)
        (home / ".cache/nexus-wiki").symlink_to(os.environ["NEXUS_WIKI_CACHE"])
        folders = [PROGRAMS, Path(COMMAND).parent, Path(shutil.which("node")).parent, "/usr/bin", "/bin"]
        # Nothing else is inherited, so no real login or endpoint can be used.
        self.env = {
            "HOME": str(home),
            "PATH": os.pathsep.join(map(str, folders)),
            "PYTHONPATH": str(REPOSITORY),
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "stand-in",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "gpt-4.1",
        }

    def run(self, *command):
        done = subprocess.run(
            command, cwd=self.root, env=self.env, input="", capture_output=True, text=True, timeout=180
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def ask(self, host, prompt, *script):
        """What the model was told in one session."""
        self.model.script[:], self.model.requests[:] = script, []
        self.run(*COMMANDS[host], prompt)
        return self.model.was_told

    def reading(self, host, name):
        return {
            "claude-code": ("Read", {"file_path": str(self.root / name)}),
            "codex": ("exec_command", {"cmd": f"cat {name}"}),
            "copilot": ("view", {"path": str(self.root / name)}),
        }[host]


@pytest.fixture
def hosts(root, home):
    root.mkdir()
    subprocess.run(["git", "init", "-q", root], check=True)
    (root / "billing.py").write_text("def total(cents):\n    return sum(cents)\n")
    with Wiki.init(root) as wiki:
        wiki.remember("We decided to keep the ledger in SQLite.")
        wiki.remember("The staging server runs on birch.", type="fact", source="agent")
        wiki.remember("Refunds arrive as negative cents.", type="fact", files=["billing.py"])
    model = Model()
    with serving(model.answer) as url:
        yield Hosts(root, home, url, model)


@pytest.mark.parametrize("host", COMMANDS)
def test_the_memory_reaches_the_model(hosts, root, host):
    assert run(root, "setup", host).returncode == 0
    told = hosts.ask(host, "Which server does staging run on?", hosts.reading(host, "billing.py"), "On birch.")
    assert "<brief>" in told and "ledger in SQLite" in told
    assert told.count("staging server runs on birch") == 1
    assert told.count("negative cents") == 1
    assert "<reminder>" in hosts.ask(host, "no, we don't use npm here, use pnpm instead. fix the build script")
    with Wiki(root) as wiki:
        (said,) = wiki.search("On birch.", case_sensitive=True, type="session")["matches"]
        assert wiki.provenance(said["path"])["by"] == host
        assert "error" not in str(wiki.status()["hooks"])


def test_a_correction_in_one_host_is_what_the_other_is_told(hosts, root):
    for host in ("claude-code", "codex"):
        assert run(root, "setup", host).returncode == 0
    correction = {
        "text": "Staging now lives on cedar.",
        "source": "user",
        "supersedes": "the-staging-server-runs-on-birch",
    }
    remembering = ("mcp__nexus-wiki__wiki_remember", correction)
    # The first request can go out before the server is up.
    told = hosts.ask("claude-code", "We moved staging.", hosts.reading("claude-code", "billing.py"), remembering)
    assert '"outcome":"superseded"' in told
    told = hosts.ask("codex", "Which server does staging run on?")
    assert "lives on cedar" in told and "runs on birch" not in told
    assert "nexus-wiki" in hosts.run("codex", "mcp", "list")


def test_copilot_can_live_with_claude_codes_settings(hosts, root):
    assert run(root, "setup", "claude-code").returncode == 0
    assert "ledger in SQLite" in hosts.ask("copilot", "Which server does staging run on?", "On birch.")
    with Wiki(root) as wiki:
        assert {run.split()[0] for run in wiki.status()["hooks"]} == {"copilot"}


def test_the_plugin_validates_installs_and_works(hosts):
    hosts.run("claude", "plugin", "validate", "--strict", str(REPOSITORY / ".claude-plugin/marketplace.json"))
    hosts.run("claude", "plugin", "validate", "--strict", str(REPOSITORY / "plugin"))
    hosts.run("claude", "plugin", "marketplace", "add", str(REPOSITORY))
    hosts.run("claude", "plugin", "install", "nexus-wiki@nexus-wiki")
    told = hosts.ask("claude-code", "Which server does staging run on?", hosts.reading("claude-code", "billing.py"))
    assert "ledger in SQLite" in told and "wiki_recall" in told
