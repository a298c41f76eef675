"""A wiki's settings: the user's own, then the wiki's, then the environment."""

import os
import shlex
import tomllib
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any

from .caller import notify
from .errors import InvalidError

FORMAT = 1
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
# A user who has chosen one of these for themselves keeps it in a cloned wiki too.
_PRIVATE = {"capture": False, "mask_personal": True, "review": True, "private_from_git": True}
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
    private_from_git: bool = False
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

    @property
    def durable(self) -> Path:
        """The folder of what cannot be rebuilt: the history, state.db and the journal."""
        return self.home

    @property
    def folder(self) -> Path:
        return (self.root / self.pages).resolve()

    @property
    def is_adopted(self) -> bool:
        """Whether the pages are a folder of the user's own, as after `init --here`."""
        return not self.folder.is_relative_to(self.home)


_SETTINGS = {setting.name: setting for setting in fields(Settings) if setting.name != "root"}


def user_config() -> Path:
    from platformdirs import user_config_path

    return user_config_path("nexus-wiki", appauthor=False) / "config.toml"


def load_settings(root: Path) -> Settings:
    own = _values_in(user_config())
    values = own | _allowed(root, _values_in(_wiki_config(root)), own) | _environment()
    values |= current_lists(root)
    settings = Settings(root, **values)
    _check_inside(root, "pages", settings.pages)
    return settings


def _wiki_config(root: Path) -> Path:
    return root / ".nexus" / "config.toml"


def _values_in(file: Path) -> dict[str, Any]:
    values = {}
    for name, value in _read(file).items():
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


def current_lists(root: Path) -> dict[str, tuple[str, ...]]:
    """The settings that add up, as the files have them at this moment, so that a running server obeys a change."""
    tables = {str(file): _read(file) for file in (_wiki_config(root), user_config())}
    tables["the environment"] = {name: os.environ.get(f"NEXUS_WIKI_{name.upper()}") for name in _JOINED}
    lists: dict[str, tuple[str, ...]] = dict.fromkeys(_JOINED, ())
    for origin, table in tables.items():
        for name in filter(table.get, _JOINED):
            lists[name] += _convert(_SETTINGS[name], table[name], origin)
    return lists


def _read(file: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(file.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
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
    if kind is bool and word in _YES + _NO:
        return word in _YES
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
