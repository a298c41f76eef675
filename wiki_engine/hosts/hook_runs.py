"""When each hook last ran, and its last error. Plain files, so that a hook can note even that the wiki did not open."""

import os
import time
from contextlib import suppress
from pathlib import Path

ERROR_CHARS = 300


def _folder(root: Path) -> Path:
    return root / ".nexus" / "hooks"


def note_run(root: Path, host: str, event: object, error: str) -> None:
    name = " ".join("".join(c for c in str(part)[:40] if c.isalnum() or c == "-") for part in (host, event))
    now = time.strftime("%Y-%m-%d %H:%M:%S")
    with suppress(OSError):
        _folder(root).mkdir(exist_ok=True)
        _write(_folder(root) / f"{name}.ran", now)
        if error:
            _write(_folder(root) / f"{name}.error", f"{now}: {' '.join(error.split())[:ERROR_CHARS]}")


def _write(file: Path, text: str) -> None:
    """By a rename, which never follows a link that a cloned project may have put there."""
    if not file.parent.is_symlink():
        draft = file.with_name(os.urandom(4).hex())
        draft.write_bytes(text.encode(errors="replace"))
        draft.replace(file)


def hook_runs(root: Path) -> dict[str, str]:
    """For each host and event, such as "claude-code Stop", a sentence."""
    runs = {}
    for file in sorted(_folder(root).glob("*.ran")):
        runs[file.stem] = f"last ran {file.read_text('utf-8')}"
        if (error := file.with_suffix(".error")).is_file():
            runs[file.stem] += f"; last error {error.read_text('utf-8')}"
    return runs
