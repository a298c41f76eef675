"""Where a wiki is, and its settings: the user's own, then the wiki's, then the environment."""

import os
import tomllib
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any

from .caller import notify
from .errors import InvalidError, NotFoundError
from .frontmatter import as_list

FORMAT = 1
# A user who has chosen one of these for themselves keeps it in a cloned wiki too.
_PRIVATE = {"capture": False, "mask_personal": True, "review": True}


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
    personal: str = _own("")
    wikis: tuple[str, ...] = _own(())
    ingest_folders: tuple[str, ...] = _own(())
    allow_private_urls: bool = _own(False)
    llm_url: str = _own("")
    llm_model: str = _own("")
    llm_key: str = _own("")
    llm_command: str = _own("")
    research: bool = _own(False)
    sync_minutes: int = _own(0)
    tokens: tuple[str, ...] = _own(())
    embedding_url: str = _own("")
    embedding_key: str = _own("")

    @property
    def home(self) -> Path:
        return self.root / ".nexus"

    @property
    def folder(self) -> Path:
        return (self.root / self.pages).resolve()


def user_config() -> Path:
    from platformdirs import user_config_path

    return user_config_path("nexus-wiki", appauthor=False) / "config.toml"


def find_root(root: str | os.PathLike[str] | None) -> Path:
    named = root or os.environ.get("NEXUS_WIKI_ROOT")
    start = Path(named or ".").expanduser().resolve()
    for folder in [start] if named else [start, *start.parents]:
        if (folder / ".nexus").is_dir():
            return folder
    raise NotFoundError(
        f"There is no wiki at {start}. Run `nexus-wiki init` there (`init --here` adopts existing notes), "
        "or pass --root."
    )


def load_settings(root: Path) -> Settings:
    known = {setting.name: setting for setting in fields(Settings)[1:]}
    shared = root / ".nexus" / "config.toml"
    values: dict[str, Any] = {}
    for file in (user_config(), shared):
        for name, value in _read(file).items():
            if name not in known:
                notify(f"{file} has an unknown setting, '{name}'; it is ignored.")
            elif file == shared and known[name].metadata.get("own"):
                notify(f"'{name}' in {file} is ignored: it can only be set in {user_config()} or the environment.")
            elif file == shared and name in _PRIVATE and values.get(name) == _PRIVATE[name]:
                continue
            else:
                values[name] = _convert(known[name], value, str(file))
                if file == shared and name in ("pages", "model"):
                    _check_inside(root, name, values[name])
    for name, setting in known.items():
        variable = f"NEXUS_WIKI_{name.upper()}"
        if os.environ.get(variable) and name not in ("format", "pages"):
            values[name] = _convert(setting, os.environ[variable], variable)
    settings = Settings(root, **values)
    _check_inside(root, "pages", settings.pages)
    return settings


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
    if kind is tuple and isinstance(value, dict):
        return tuple(f"{name}={item}" for name, item in value.items())
    if kind is tuple and isinstance(value, str | list):
        return tuple(as_list(value))
    if kind is bool and word in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        return word in ("true", "yes", "on", "1")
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
