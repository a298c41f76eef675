"""Save a file that is no page. Pages are saved by the journal, which also survives a power cut."""

import os
import time
from collections.abc import Callable
from pathlib import Path

OPEN_FILE_SECONDS = 3.0  # virus scanners and sync clients hold a file for a moment


def is_held_open(error: BaseException) -> bool:
    """Whether Windows refused to replace or remove a file, as it does while any program has it open."""
    return getattr(error, "winerror", None) in (5, 32, 33)


def once_closed(step: Callable[..., object], *files: Path) -> None:
    """Replace or remove a file, waiting a little if another program has it open."""
    deadline = time.monotonic() + OPEN_FILE_SECONDS
    while True:
        try:
            step(*files)
        except OSError as error:
            if not is_held_open(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
        else:
            return


def save_whole(file: Path, data: bytes, keeps_mode: bool = False) -> None:
    """Whole or not at all. It ends in a rename, which never follows a link that a cloned project put there."""
    draft = file.with_name(f".nexus-{os.urandom(4).hex()}")
    try:
        if keeps_mode and file.exists():
            draft.touch()
            draft.chmod(file.stat().st_mode)
        draft.write_bytes(data)
        once_closed(os.replace, draft, file)
    finally:
        draft.unlink(missing_ok=True)
