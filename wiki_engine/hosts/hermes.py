"""Hermes Agent, which takes a memory provider in place of a server and hooks."""

import json
import os
import re
import shutil
from pathlib import Path

from .host import NAME, Host


def hermes_home() -> Path:
    default = Path(os.environ["LOCALAPPDATA"], "hermes") if os.name == "nt" else Path.home() / ".hermes"
    return Path(os.environ.get("HERMES_HOME") or default)


def _problem(config: str) -> str:
    if not re.search(rf"^[^#\n]*\bprovider: *[\"']?{NAME}", config, re.M):
        return "another memory provider is selected"
    link = hermes_home() / "plugins" / NAME / "connection.json"
    if not link.exists():
        return "its plugin is missing"
    program = json.loads(link.read_bytes())["command"][0]
    return "" if shutil.which(program) else f"{program} is gone"


HOST = Host(
    None,
    lambda: hermes_home() / "config.yaml",
    "memory",
    program="hermes",
    own_instructions=lambda: [hermes_home() / "memories" / name for name in ("MEMORY.md", "USER.md")],
    skills=lambda: hermes_home() / "skills",
    is_chat=True,
    provider_problem=_problem,
)
