"""Reading, editing and writing other programs' settings without disturbing them."""

import json
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path
from typing import Any

import tomlkit

from ...base.errors import InvalidError
from ...base.saving import save_whole
from ...hosts.host import NAME, Edits, settings_text
from ...pages import edit


def program() -> list[str]:
    """By its full path: desktop clients do not start with the shell's PATH."""
    script = shutil.which(NAME, path=str(Path(sys.executable).parent))
    return [script] if script else [sys.executable, "-m", "wiki_engine"]


def edited(file: Path, change: Callable[[Any], None]) -> str | None:
    """The text of a JSON or TOML file once `change` has worked on its content; None if nothing is left."""
    text, is_toml = settings_text(file), file.suffix == ".toml"
    bare = text.removeprefix("\ufeff")
    try:
        settings = tomlkit.parse(bare) if is_toml else json.loads(bare.strip() or "{}")
        before = json.dumps(settings, default=str)
        change(settings)
    except (ValueError, AttributeError, TypeError) as error:
        wanted: dict[str, Any] = {}
        change(wanted)
        advice = f"Remove {NAME} from it by hand."
        if wanted:
            entries = tomlkit.dumps(wanted) if is_toml else json.dumps(wanted, indent=2)
            advice = f"Add this by hand, or mend the file:\n{entries}"
        raise InvalidError(f"{file} has comments or a mistake ({error}), so it was left alone. {advice}") from None
    if json.dumps(settings, default=str) == before:
        return text
    indented = re.search(r'\n([ \t]+)"', text)
    indent = indented[1] if indented else "  "
    new = tomlkit.dumps(settings) if is_toml else json.dumps(settings, indent=indent, ensure_ascii=False)
    if new.strip() in ("", "{}"):
        return None
    byte_order_mark = text[: len(text) - len(bare)]
    return byte_order_mark + edit.like(text, new.rstrip() + "\n")


def preview(edits: Edits) -> str:
    lines: list[str] = []
    for file, text in edits.items():
        if file.suffix == ".js" or (file.parent.name == NAME and file.suffix != ".toml"):
            lines.append(f"{'+++' if text else '---'} {file} (a file of the plugin)\n")
        else:
            before, after = settings_text(file).splitlines(True), (text or "").splitlines(True)
            lines += unified_diff(before, after, str(file), str(file))
    return "".join(lines)


def apply(edits: Edits) -> None:
    for file, text in edits.items():
        file = file.resolve()  # settings are often links into a repository of dotfiles
        if text is None:
            _remove(file)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            save_whole(file, text.encode(), keeps_mode=True)


def _remove(file: Path) -> None:
    file.unlink()
    if file.parent.name == NAME:
        shutil.rmtree(file.with_name("__pycache__"), ignore_errors=True)
    with suppress(OSError):
        file.parent.rmdir()
