"""What hooks note: when each last ran, its last error, and which session is about to call a tool.

Plain files, so that a hook can note even that the wiki did not open.
"""

import json
import time
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from ..base.saving import save_whole

ERROR_CHARS = 300
CALL_SECONDS = 86_400  # a call that the user has not allowed by then was refused


def _folder(root: Path) -> Path:
    return root / ".nexus" / "hooks"


def note_run(root: Path, host: str, event: object, error: str) -> None:
    name = " ".join("".join(c for c in str(part)[:40] if c.isalnum() or c == "-") for part in (host, event))
    now = time.strftime("%Y-%m-%d %H:%M:%S")
    _write(_folder(root) / f"{name}.ran", now)
    if error:
        _write(_folder(root) / f"{name}.error", f"{now}: {' '.join(error.split())[:ERROR_CHARS]}")


def note_call(root: Path, arguments: object, session: str) -> None:
    """A server is not told which session calls it. A hook is, and sees the same arguments just before."""
    _write(_call_file(root, arguments), session)
    with suppress(OSError):
        for file in [] if _folder(root).is_symlink() else _folder(root).glob("*.call"):
            if file.stat().st_mtime < time.time() - CALL_SECONDS:
                file.unlink()


def session_of_call(root: Path, arguments: object) -> str:
    file = _call_file(root, arguments)
    with suppress(OSError, ValueError):
        if not (file.is_symlink() or file.parent.is_symlink()):
            session = file.read_text("utf-8")
            file.unlink()
            return session
    return ""


def _call_file(root: Path, arguments: object) -> Path:
    return _folder(root) / f"{crc32(json.dumps(arguments, sort_keys=True).encode()):08x}.call"


def _write(file: Path, text: str) -> None:
    """Never through a link that a cloned project may have put there."""
    with suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        if not file.parent.is_symlink():
            save_whole(file, text.encode(errors="replace"))


def hook_runs(root: Path) -> dict[str, str]:
    """For each host and event, such as "claude-code Stop", a sentence."""
    runs = {}
    for file in sorted(_folder(root).glob("*.ran")):
        runs[file.stem] = f"last ran {file.read_text('utf-8')}"
        if (error := file.with_suffix(".error")).is_file():
            runs[file.stem] += f"; last error {error.read_text('utf-8')}"
    return runs
