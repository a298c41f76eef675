"""Where the index is kept.

SQLite's write-ahead log needs memory that all its users share, and files that change together. A network disk
gives neither, and a program that syncs folders copies the files one by one. There the index lives in the
user's cache instead.
"""

import os
import re
from pathlib import Path

from ..pages.page import content_hash

# A folder is synced if one above it has such a name, or holds such a marker.
_SYNCED_NAME = re.compile(
    r"(?:Dropbox|OneDrive|Nextcloud|ownCloud|Google ?Drive|My Drive|iCloud ?Drive)(?: ?[-(].*)?"
    r"|Mobile Documents|CloudStorage"
)
_SYNCED_MARKERS = {
    ".stfolder": "Syncthing",
    ".dropbox.cache": "Dropbox",
    ".sync/ID": "Resilio Sync",
    ".nextcloudsync.log": "Nextcloud",
}
_NETWORK_DISK = re.compile(r"nfs\d?|cifs|smb\w*|afs|ceph|davfs|drvfs|vboxsf|fuse\.(?:sshfs|rclone|s3fs|glusterfs)")
_MOUNTS = Path("/proc/self/mounts")


def index_file(home: Path) -> Path:
    if not shared_by(home):
        return home / "index.db"
    from platformdirs import user_cache_path

    return user_cache_path("nexus-wiki", appauthor=False) / "indexes" / content_hash(os.fsencode(home)) / "index.db"


def shared_by(folder: Path) -> str:
    """What shares a folder with other machines, such as "Dropbox" or "a network disk"; empty if nothing is seen to."""
    for above in (folder, *folder.parents):
        if _SYNCED_NAME.fullmatch(above.name):
            return above.name
        for marker, program in _SYNCED_MARKERS.items():
            if os.path.exists(f"{above}/{marker}"):
                return program
    # On Windows, resolving a path turns a mapped drive into \\server\share.
    is_remote = folder.drive.startswith("\\\\") or _NETWORK_DISK.fullmatch(_file_system(folder))
    return "a network disk" if is_remote else ""


def _file_system(folder: Path) -> str:
    """The type of the file system that holds a folder, on systems that list their mounts."""
    try:
        mounts = [line.split()[1:4] for line in os.fsdecode(_MOUNTS.read_bytes()).splitlines()]
    except OSError:
        return ""
    # Windows's own disks reach WSL through a network protocol, and are known only by an option.
    types = {place.replace("\\040", " "): "drvfs" if "drvfs" in options else name for place, name, options in mounts}
    return next((types[str(above)] for above in (folder, *folder.parents) if str(above) in types), "")
