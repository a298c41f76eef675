"""Hand a request to a running process of the same wiki, which has everything loaded already.

Each such process listens on a Unix socket in a folder that only its user can enter (`listener.py`). The exchange is
four lines of JSON: what the caller runs with, the process's yes or no, the request, and the answer. A process that
is slow to say yes is never sent the request, so nothing is done twice.
"""

import json
import os
import socket
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from ..base.errors import WikiError

GREETING_SECONDS = 0.5
# Besides our own, these variables decide which settings are read, what day it is, and where git and the models are.
_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "TZ")
_PACKAGE = Path(__file__).parents[1]


class LostError(WikiError):
    """The process took the request, and gave no answer."""


def sockets_folder() -> Path:
    """The same for every process of a user. Hosts strip a server's environment, so no variable may choose it."""
    return Path(f"/tmp/nexus-wiki-{os.getuid()}")


def is_private(folder: Path) -> bool:
    try:
        status = folder.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077


def is_possible() -> bool:
    return hasattr(socket, "AF_UNIX") and hasattr(os, "getuid")


def socket_prefix(root: Path) -> str:
    return f"{crc32(bytes(root)):08x}-"


def circumstances(root: Path) -> dict[str, Any]:
    """All that must be the same in two processes for one to answer for the other."""
    own = {name: value for name, value in os.environ.items() if name.startswith("NEXUS_WIKI_")}
    own.pop("NEXUS_WIKI_ROOT", None)
    return {
        "root": str(root),
        "code": [str(_PACKAGE), (_PACKAGE / "__init__.py").stat().st_ctime_ns],  # each install writes that file anew
        "variables": own | {name: os.environ.get(name) for name in _VARIABLES},
    }


def send(connection: socket.socket, message: object) -> None:
    connection.sendall(json.dumps(message).encode() + b"\n")


def hand_off(root: Path, request: dict[str, Any]) -> dict[str, Any] | None:
    """The answer of a running process, or None if there is none that will take the request."""
    if not is_possible() or not is_private(folder := sockets_folder()):
        return None
    for name in sorted(os.listdir(folder)):
        if name.startswith(socket_prefix(root)) and (answer := _ask(folder / name, root, request)) is not None:
            return answer
    return None


def _ask(address: Path, root: Path, request: dict[str, Any]) -> dict[str, Any] | None:
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as answers:
        connection.settimeout(GREETING_SECONDS)
        try:
            connection.connect(str(address))
            send(connection, circumstances(root))
            if answers.readline() != b"true\n":
                return None
        except ConnectionRefusedError:
            with suppress(OSError):
                address.unlink()  # its process was killed
            return None
        except OSError:
            return None
        try:
            connection.settimeout(None)
            send(connection, request)
            return dict(json.loads(answers.readline()))
        except (OSError, ValueError):
            raise LostError("The running nexus-wiki process stopped before it answered. Try again.") from None
