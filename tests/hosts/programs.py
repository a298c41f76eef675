"""How each real host is run so that it talks to the stand-in alone, and what it calls its tools."""

import json
import os
import pty
import select
import shutil
import signal
import subprocess
import termios
import time
from pathlib import Path

from wiki_engine.hosts.table import HOSTS

from ..helpers import COMMAND, REPOSITORY
from .model import Call, Until

PROGRAMS = os.environ.get("HOST_PROGRAMS", "")
PATIENCE = 240  # seconds; only a host that hangs takes so long
# How each host is asked one thing, with the approvals that `setup` asks the user to give.
COMMANDS = {
    "claude-code": ["claude", "--allowedTools", "Read,Bash,Agent,mcp__nexus-wiki", "-p"],
    "codex": ["codex", "exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"],
    "copilot": ["copilot", "--allow-all-tools", "-p"],
    "gemini": ["gemini", "--yolo", "-p"],
    "opencode": ["opencode", "run"],
}
RESUMING = {
    "claude-code": ["claude", "--continue", "-p"],
    "codex": [*COMMANDS["codex"], "resume", "--last"],
    "copilot": ["copilot", "--continue", "-p"],
    "gemini": ["gemini", "--resume", "latest", "-p"],
    "opencode": ["opencode", "run", "--continue"],
}
AT_A_TERMINAL = {
    "claude-code": ["claude"],
    "codex": ["codex", "--no-daemon", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"],
    "copilot": ["copilot", "-i"],
    "gemini": ["gemini", "-i"],
    "opencode": ["opencode", "--prompt"],
}


def _settings(root, url):
    codex = f"""
        model_provider = "stand-in"
        check_for_update_on_startup = false
        analytics.enabled = false
        features = {{ plugins = false, apps = false }}
        model_providers.stand-in = {{ name = "stand-in", base_url = "{url}/v1", wire_api = "responses" }}
        projects."{root}".trust_level = "trusted"
    """
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "stand-in"},
        "models": {"model": {"limit": {"context": 200_000, "output": 4000}}},
    }
    return {
        ".claude.json": {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["stand-in"]},
            "projects": {str(root): {"hasTrustDialogAccepted": True}},
        },
        ".claude/settings.json": {"enableAllProjectMcpServers": True},
        ".codex/config.toml": codex,
        ".copilot/config.json": {"trustedFolders": [str(root)]},
        ".gemini/trustedFolders.json": {str(root): "TRUST_FOLDER"},
        ".gemini/settings.json": {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "tools": {"useRipgrep": False},
        },
        ".config/opencode/opencode.json": {
            "model": "stand-in/model",
            "enabled_providers": ["stand-in"],
            "provider": {"stand-in": provider},
            "share": "disabled",
            "snapshot": False,
        },
    }


class Programs:
    def __init__(self, root, home, url, model):
        self.root, self.model = root, model
        for name, content in _settings(root, url).items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(content if isinstance(content, str) else json.dumps(content))
        (home / ".cache").mkdir(exist_ok=True)
        (home / ".cache/nexus-wiki").symlink_to(os.environ["NEXUS_WIKI_CACHE"])
        folders = [PROGRAMS, Path(COMMAND).parent, Path(shutil.which("node")).parent, "/usr/bin", "/bin"]
        # Nothing else is inherited, so no real login or endpoint can be used.
        self.env = {
            "HOME": str(home),
            "PATH": os.pathsep.join(map(str, folders)),
            "PYTHONPATH": str(REPOSITORY),
            "TERM": "xterm-256color",
            "HTTP_PROXY": url,
            "HTTPS_PROXY": url,
            "NO_PROXY": "127.0.0.1",
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "stand-in",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "gpt-4.1",
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "stand-in",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",  # OpenCode would install a package for its plugins
        }

    def run(self, *command, prompt=""):
        done = subprocess.run(
            command, cwd=self.root, env=self.env, input=prompt, capture_output=True, text=True, timeout=PATIENCE
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def ask(self, host, prompt, *script):
        """What the model had been told by the end of one session."""
        self.model.scripts[prompt] = list(script)
        self.run(*COMMANDS[host], prompt)
        return self.model.heard[prompt][-1]

    def talk(self, host, *exchanges):
        """As a person at a terminal. Each exchange is a prompt and its script; gives what the last was told."""
        stop = next(name for name, hook in HOSTS[host].hooks.events.items() if hook.moment == "stop")
        note, (screen, terminal) = self.root / f".nexus/hooks/{host} {stop}.ran", pty.openpty()
        termios.tcsetwinsize(terminal, (40, 120))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        self.model.scripts = {prompt: list(script) for prompt, *script in reversed(exchanges)}
        command = [*AT_A_TERMINAL[host], exchanges[0][0]]
        with subprocess.Popen(command, cwd=self.root, env=self.env, start_new_session=True, **streams) as program:
            try:
                for number, (prompt, *_) in enumerate(exchanges):
                    if number:
                        os.write(screen, prompt.encode())
                    for _ in range(PATIENCE // 2 if number else 0):
                        if _watch(screen, lambda cue=prompt: cue in self.model.heard, 2):
                            break
                        os.write(screen, b"\r")  # one that comes too soon is dropped, or taken for a paste
                    assert _watch(screen, note.exists, PATIENCE) and prompt in self.model.heard, prompt
                    note.unlink()
            finally:
                os.killpg(program.pid, signal.SIGKILL)
                os.close(screen)
                os.close(terminal)
        return self.model.heard[prompt][-1]


def _watch(screen, is_done, seconds):
    deadline = time.monotonic() + seconds
    while not is_done() and time.monotonic() < deadline:
        if select.select([screen], [], [], 0.1)[0] and b"\x1b[6n" in os.read(screen, 65536):
            os.write(screen, b"\x1b[1;1R")  # where the cursor is
    return is_done()


def _in_script(tool, arguments):
    """Codex's present models call most tools from JavaScript."""
    return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")


def running(host, command):
    return {
        "claude-code": Call("Bash", {"command": command}),
        "codex": _in_script("exec_command", {"cmd": command}),
        "copilot": Call("bash", {"command": command, "description": "Run it"}),
        "gemini": Call("run_shell_command", {"command": command}),
        "opencode": Call("bash", {"command": command, "description": "Run it"}),
    }[host]


def reading(host, file):
    return {
        "claude-code": Call("Read", {"file_path": str(file)}),
        "codex": running(host, f"cat {file.name}"),
        "copilot": Call("view", {"path": str(file)}),
        "gemini": Call("read_file", {"file_path": str(file)}),
        "opencode": Call("read", {"filePath": str(file)}),
    }[host]


def delegating(host, task):
    """The calls that start a subagent and wait for it."""
    asked = {"description": "Look", "prompt": task}
    return {
        "claude-code": [Call("Agent", asked | {"subagent_type": "general-purpose", "run_in_background": False})],
        "codex": [
            Call("spawn_agent", {"message": task, "task_name": "look", "fork_turns": "none"}, "collaboration"),
            Call("wait_agent", {"timeout_ms": PATIENCE * 1000}, "collaboration"),
        ],
        "copilot": [Call("task", asked | {"agent_type": "general-purpose", "name": "look", "mode": "sync"})],
        "gemini": [Call("invoke_agent", {"agent_name": "generalist", "prompt": task})],
        "opencode": [Call("task", asked | {"subagent_type": "general"})],
    }[host]


def awaiting_tools(host):
    """Two hosts ask their model without waiting for a server that is still starting."""
    listing = "await new Promise((go) => setTimeout(go, 1000)); text(ALL_TOOLS.map((tool) => tool.name).join())"
    return {
        "claude-code": [Until("nexus-wiki__wiki_recall", running(host, "sleep 1"))],
        "codex": [Until("nexus_wiki__wiki_recall", Call("exec", listing))],
    }.get(host, [])


def reporting(host, text):
    return Call("complete_task", {"result": {"response": text}}) if host == "gemini" else text


def calling(host, action, **arguments):
    """A call of one of the wiki's tools."""
    if host == "codex":
        return _in_script(f"mcp__nexus_wiki__wiki_{action}", arguments)
    server = {"claude-code": "mcp__nexus-wiki__", "copilot": "nexus-wiki-", "gemini": "mcp_nexus-wiki_"}
    return Call(f"{server.get(host, 'nexus-wiki_')}wiki_{action}", arguments)
