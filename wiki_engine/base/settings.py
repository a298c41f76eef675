"""A wiki's settings: the user's own, then the wiki's, then the environment."""

import json
import os
import shlex
import tomllib
from dataclasses import Field, dataclass, field, fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from .caller import notify
from .errors import InvalidError
from .roots import durable_folder

FORMAT = 1
YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
# A user who has chosen one of these for themselves keeps it in a cloned wiki too.
_PRIVATE = {"capture": False, "mask_personal": True, "review": True, "private_from_git": True}
# What the project's git cannot loosen, each with its default: see `safeguards.py`.
SAFEGUARDS: dict[str, Any] = {"review": False, "mask_personal": False, "capture": True, "private_from_git": True}
SAFEGUARDS |= {"never_send": [], "mask_names": [], "exclude": []}
COPIES, HELD = "settings", "settings/held.json"  # in the durable folder
# These lists add up. The wiki's entries come first, so that the user's own patterns have the last word.
_JOINED = ("exclude", "never_send", "title_keys", "date_keys")


def _own(default: Any) -> Any:
    """A setting that reaches outside the wiki, so a cloned project's config.toml cannot set it."""
    return field(default=default, metadata={"own": True})


@dataclass(frozen=True)
class Settings:
    root: Path
    format: int = FORMAT
    pages: str = ".nexus/wiki"
    model: str = "default"
    review: bool = False
    stale_patterns: tuple[str, ...] = ()
    lint_ignore: tuple[str, ...] = ()
    capture: bool = True
    mask_personal: bool = False
    mask_names: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    never_send: tuple[str, ...] = ()
    attachment_megabytes: int = 10
    private_from_git: bool = True
    title_keys: tuple[str, ...] = ()
    date_keys: tuple[str, ...] = ()
    personal: str = _own("")
    wikis: tuple[str, ...] = _own(())
    ingest_folders: tuple[str, ...] = _own(())
    allow_private_urls: bool = _own(False)
    llm_url: str = _own("")
    llm_model: str = _own("")
    llm_key: str = _own("")
    llm_command: str = _own("")
    llm_calls_per_day: int = _own(20)
    research: bool = _own(False)
    sync_minutes: int = _own(0)
    tokens: tuple[str, ...] = _own(())
    embedding_url: str = _own("")
    embedding_key: str = _own("")

    @property
    def home(self) -> Path:
        return self.root / ".nexus"

    @cached_property
    def durable(self) -> Path:
        """The folder of what cannot be rebuilt: the history, state.db and the journal."""
        return durable_folder(self.root)

    @property
    def is_in_git(self) -> bool:
        """Whether the root is in a checkout of the project's git."""
        return self.durable != self.home

    @cached_property
    def folder(self) -> Path:
        return (self.root / self.pages).resolve()

    @property
    def is_adopted(self) -> bool:
        """Whether the pages are a folder of the user's own, as after `init --here`."""
        return not self.folder.is_relative_to(self.home)


_SETTINGS = {setting.name: setting for setting in fields(Settings) if setting.name != "root"}


def user_config() -> Path:
    return _user_config(*map(os.environ.get, ("HOME", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")))


@lru_cache(1)
def _user_config(*_variables: str | None) -> Path:
    from platformdirs import user_config_path

    return user_config_path("nexus-wiki", appauthor=False) / "config.toml"


def load_settings(root: Path) -> Settings:
    own = _values_in(user_config(), _read(user_config()))
    shared, environment = _values_in(_wiki_config(root), _wiki_table(root)), _environment()
    values = own | _allowed(root, shared, own) | environment
    values |= {name: sum((each.get(name, ()) for each in (shared, own, environment)), ()) for name in _JOINED}
    settings = Settings(root, **values)
    if "pages" not in shared:
        _check_inside(root, "pages", settings.pages)
    return settings


def _wiki_config(root: Path) -> Path:
    return root / ".nexus" / "config.toml"


def _wiki_table(root: Path) -> dict[str, Any]:
    """What the wiki's file says, or last said if git has taken it away, with the safeguards that are held."""
    file, durable = _wiki_config(root), durable_folder(root)
    if durable == file.parent:
        return _read(file)
    table = _read(file if file.exists() else durable / COPIES / file.name)
    held = read_held(durable).get("values")
    return table | tightened(SAFEGUARDS | _safeguards(table, file), held) if held else table


def read_held(durable: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((durable / HELD).read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}


def safeguards_in(text: bytes | None, file: Path | None = None) -> dict[str, Any]:
    """Those that a config.toml sets. An earlier version, which has no `file`, sets none if it cannot be read."""
    try:
        return _safeguards(_parsed(text or b"", file), file)
    except InvalidError:
        if file:
            raise
        return {}


def _safeguards(table: dict[str, Any], file: Path | None) -> dict[str, Any]:
    values = {name: _convert(_SETTINGS[name], table[name], str(file)) for name in SAFEGUARDS if name in table}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


def tightened(safeguards: dict[str, Any], held: dict[str, Any]) -> dict[str, Any]:
    """The stricter of each. Held patterns come last, so that a new one with `!` takes nothing back."""
    strictest = dict(safeguards)
    for name, value in held.items():
        if isinstance(value, list):
            strictest[name] = [entry for entry in safeguards[name] if entry not in value] + value
        elif value == _PRIVATE[name]:
            strictest[name] = value
    return strictest


def _values_in(file: Path, table: dict[str, Any]) -> dict[str, Any]:
    values = {}
    for name, value in table.items():
        if name not in _SETTINGS:
            notify(f"{file} has an unknown setting, '{name}'; it is ignored.")
        elif _SETTINGS[name].metadata.get("own") and file != user_config():
            notify(f"'{name}' in {file} is ignored: it can only be set in {user_config()} or the environment.")
        else:
            values[name] = _convert(_SETTINGS[name], value, str(file))
    return values


def _allowed(root: Path, shared: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """What a wiki's own file may set, given that it may have come with a clone."""
    for name in shared.keys() & {"pages", "model"}:
        _check_inside(root, name, shared[name])
    kept = {name for name, choice in _PRIVATE.items() if own.get(name) == choice}
    return {name: value for name, value in shared.items() if name not in kept}


def _environment() -> dict[str, Any]:
    values = {}
    for name, setting in _SETTINGS.items():
        variable = f"NEXUS_WIKI_{name.upper()}"
        if os.environ.get(variable) and name not in ("format", "pages"):
            values[name] = _convert(setting, os.environ[variable], variable)
    return values


def _read(file: Path) -> dict[str, Any]:
    try:
        return _parsed(file.read_bytes(), file)
    except FileNotFoundError:
        return {}


@lru_cache(8)  # every operation asks for the settings as they are now, and they seldom change
def _parsed(text: bytes, file: Path | None) -> dict[str, Any]:
    try:
        table = tomllib.loads(text.decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InvalidError(f"{file} is not valid UTF-8 TOML: {error}. Mend it.") from error
    table = {name.lower().replace("-", "_"): value for name, value in table.items()}
    if isinstance(table.get("format"), int) and table["format"] > FORMAT:
        raise InvalidError(f"This wiki has format {table['format']}, from a newer nexus-wiki. Upgrade to open it.")
    return table


def _convert(setting: Field[Any], value: Any, origin: str) -> Any:
    kind, word = type(setting.default), str(value).strip().lower()
    if setting.name == "llm_command" and isinstance(value, list):
        return shlex.join(map(str, value))
    if kind is tuple and isinstance(value, dict):
        return tuple(f"{name}={item}" for name, item in value.items())
    if kind is tuple and isinstance(value, str | list):
        items = value.split(",") if isinstance(value, str) else map(str, value)
        return tuple(filter(None, map(str.strip, items)))
    if kind is bool and word in YES + _NO:
        return word in YES
    if kind is int and word.isdecimal():
        return int(word)
    if kind is str and isinstance(value, str):
        return value.strip()
    wanted = {tuple: "a list of text", bool: "true or false", int: "a whole number", str: "text"}[kind]
    raise InvalidError(f"'{setting.name}' in {origin} must be {wanted}, not {value!r}.")


def _check_inside(root: Path, name: str, value: str) -> None:
    if not (root / os.path.expanduser(value)).resolve().is_relative_to(root):
        advice = "Move the pages under it" if name == "pages" else f"Set it in {user_config()} instead"
        raise InvalidError(f"'{name}' in the wiki's config.toml leads outside {root}. {advice}.")
