"""Save a file that is no page. Pages are saved by the journal, which also survives a power cut."""

import os
from pathlib import Path


def save_whole(file: Path, data: bytes, keeps_mode: bool = False) -> None:
    """Whole or not at all. It ends in a rename, which never follows a link that a cloned project put there."""
    draft = file.with_name(f".nexus-{os.urandom(4).hex()}")
    try:
        if keeps_mode and file.exists():
            draft.touch()
            draft.chmod(file.stat().st_mode)
        draft.write_bytes(data)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
