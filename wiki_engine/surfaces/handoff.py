"""Hand a request to a running process of the same wiki, which has everything loaded already.

Each such process has an address in a folder that only its user can enter (`listener.py`): a Unix socket or, on Windows,
a file with a port of this machine and two keys, by which each end knows the other before it says anything else.

The caller says what it runs with. If the process runs with the same, it names a file for the caller to make, which
shows that the caller could have written to the wiki by itself. Only then is the request sent, so none is done twice.

Every hook starts here, so this module imports only what is built into Python: `socket`, `json`, `pathlib` and `typing`
together take longer to load than Python takes to start.
"""

import _socket
import marshal
import os
import stat
import sys
import time
from zlib import crc32

from ..base.errors import WikiError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

GLANCE_SECONDS = 0.2  # between two looks at whether a silent process is stopped
GREETING_SECONDS = 3.0
KEY_BYTES = 16
# Besides our own, these variables decide which settings are read, what day it is, and where git and the models are.
_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "TZ")
_PACKAGE = os.path.dirname(os.path.dirname(__file__))


class LostError(WikiError):
    """The process took the request, and ended without an answer."""


class Wire:
    """Messages to and from one process."""

    def __init__(self, connection: _socket.socket, pid: int = 0) -> None:
        self._connection, self._pid = connection, pid
        self._received = bytearray()

    def send(self, message: "Any") -> None:
        data = marshal.dumps(message)
        self.write(len(data).to_bytes(4) + data)

    def receive(self, seconds: float) -> "Any":
        return marshal.loads(self.read(int.from_bytes(self.read(4, seconds)), seconds))

    def write(self, data: bytes) -> None:
        self._connection.settimeout(GREETING_SECONDS)
        try:
            self._connection.sendall(data)
        except OSError:
            raise self._lost() from None

    def read(self, count: int, seconds: float) -> bytes:
        """Wait so long at most, and not for a process that is stopped."""
        began = time.monotonic()
        self._connection.settimeout(GLANCE_SECONDS)
        while len(self._received) < count:
            try:
                data = self._connection.recv(1 << 16)
            except TimeoutError:
                from ..base.locks import keep_waiting

                keep_waiting(self._pid, "this request, and may yet carry it out", time.monotonic() - began, seconds)
                continue
            except OSError:
                data = b""
            if not data:
                raise self._lost()
            self._received += data
        taken = bytes(self._received[:count])
        del self._received[:count]
        return taken

    def _lost(self) -> LostError:
        return LostError(f"Process {self._pid} took the request, and ended before it answered. Try again.")

    def __enter__(self) -> "Wire":
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()


def addresses_folder() -> str:
    """The same for every process of a user. Hosts strip a server's environment, so no variable of ours chooses it."""
    if sys.platform == "win32":
        return os.path.expanduser(r"~\AppData\Local\nexus-wiki\running")
    return f"/tmp/nexus-wiki-{os.getuid()}"


def is_private(folder: str) -> bool:
    """On Windows the user's profile is closed to other users, with all that is in it."""
    try:
        status = os.lstat(folder)
    except OSError:
        return False
    if sys.platform == "win32":
        return True
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077


def address_prefix(root: str) -> str:
    """An address goes on with its process's id."""
    return f"wiki-{crc32(os.fsencode(root)):08x}-"


def circumstances(root: str) -> dict[str, object]:
    """All that must be the same in two processes for one to answer for the other."""
    own = {name: value for name, value in os.environ.items() if name.startswith("NEXUS_WIKI_")}
    own.pop("NEXUS_WIKI_ROOT", None)
    os.umask(umask := os.umask(0o077))
    return {
        "root": root,
        "code": (_PACKAGE, os.stat(os.path.join(_PACKAGE, "__init__.py")).st_ctime_ns),  # each install writes it anew
        "variables": own | {name: os.environ.get(name) for name in _VARIABLES},
        "umask": umask,
    }


def hand_off(request: "dict[str, Any]", *roots: str) -> Wire | None:
    """The wire to a process that has taken the request, of the first of these wikis that has one."""
    names = sorted(os.listdir(folder)) if is_private(folder := addresses_folder()) else []
    for root in roots:
        for name in names:
            if name.startswith(address_prefix(root)) and (wire := _offer(os.path.join(folder, name), root, request)):
                return wire
    return None


def _offer(address: str, root: str, request: "dict[str, Any]") -> Wire | None:
    try:
        wire = _connect(address)
        wire.send(circumstances(root))
        terms = wire.receive(GREETING_SECONDS)
        if not (terms and all(os.access(place, os.W_OK) for place in terms["places"])):
            return None
        os.close(os.open(terms["proof"], os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        wire.send(request)
    except (OSError, ValueError, WikiError):
        return None
    return wire


def _connect(address: str) -> Wire:
    """The address of a process that was killed is removed."""
    pid = int(address.split("-")[-2])
    if sys.platform == "win32":
        try:
            os.unlink(address)
        except PermissionError:  # its process holds it open
            return _connect_with_keys(address, pid)
        raise ConnectionRefusedError
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(GLANCE_SECONDS)
    try:
        connection.connect(address)
    except ConnectionRefusedError:
        os.unlink(address)
        raise
    return Wire(connection, pid)


def _connect_with_keys(address: str, pid: int) -> Wire:
    with open(address, "rb") as file:
        ours, theirs, port = file.read(KEY_BYTES), file.read(KEY_BYTES), int(file.read())
    connection = _socket.socket(_socket.AF_INET)
    connection.settimeout(GREETING_SECONDS)
    connection.connect(("127.0.0.1", port))
    wire = Wire(connection, pid)
    wire.write(ours)
    if wire.read(KEY_BYTES, GREETING_SECONDS) != theirs:
        raise ConnectionRefusedError
    return wire
