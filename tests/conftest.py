import os
from datetime import UTC, datetime, timedelta
from functools import cache

import pytest
from hypothesis import HealthCheck, settings
from pydantic import TypeAdapter

from wiki_engine import Wiki
from wiki_engine.api.registry import Operation

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Clock:
    def __init__(self):
        self.now = datetime(2031, 3, 12, 9, 0, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **time):
        self.now += timedelta(**time)


@pytest.fixture(scope="session", autouse=True)
def _model_cache():
    """Tests get a home of their own, but share the real model, which is downloaded once."""
    from platformdirs import user_cache_path

    home = os.path.expanduser("~/.cache/huggingface")
    os.environ.setdefault("NEXUS_WIKI_CACHE", str(user_cache_path("nexus-wiki", appauthor=False)))
    os.environ.setdefault("HF_HOME", home)


@pytest.fixture(autouse=True)
def home(_model_cache, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith("NEXUS_WIKI_") and name != "NEXUS_WIKI_CACHE"]:
        monkeypatch.delenv(name)
    for name in ("CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / ".config"))
    return folder


@pytest.fixture(scope="session", autouse=True)
def _replies_are_as_declared():
    """Every reply that any test gets is held against its operation's declared type."""
    run, adapter = Operation.run, cache(lambda operation: TypeAdapter(operation.reply_type))

    def checked(operation, *arguments):
        reply = run(operation, *arguments)
        adapter(operation).validate_python(reply, strict=True, extra="forbid")
        return reply

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Operation, "run", checked)
        yield


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def root(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def wiki(root, clock):
    Wiki.init(root).close()
    with Wiki(root, clock=clock) as opened:
        yield opened


@pytest.fixture
def folder(wiki, root):
    return root / ".nexus" / "wiki"


@pytest.fixture
def put(folder):
    """Save a file as a person's editor would."""

    def save(path, content):
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    return save
