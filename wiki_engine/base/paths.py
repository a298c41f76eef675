"""Page paths: what a request may name, and readable names for new pages."""

import os
import re
import unicodedata

from .errors import InvalidError

NAME_BYTES = 255  # the longest name of a file on common disks
NEW_NAME_BYTES = 240  # leaves room for the name of a conflict's copy
SLUG_BYTES = 180

# The pages that every wiki makes for itself, from templates; and those of them that hold a generated list.
OWN_PAGES = re.compile(r"(?:index|log|user/profile|projects/(?P<project>[^/]+)/(?:decisions|todos))\.md")
_LISTINGS = re.compile(r"(?:index|user/profile|projects/[^/]+/decisions)\.md")

# The attachments that the history keeps. They go by extension, so that a wiki takes none of a project's code or keys.
_KEPT_ATTACHMENTS = frozenset(
    "canvas base excalidraw drawio "
    "avif bmp gif heic jpeg jpg png svg tif tiff webp "
    "3gp flac m4a mp3 ogg opus wav mkv mov mp4 ogv webm "
    "pdf epub csv tsv doc docx odp ods odt ppt pptx rtf xls xlsx".split()
)
_DEVICE = r"(?:^|/)(?:con|prn|aux|nul|com\d|lpt\d)(?:[./]|$)"  # to Windows, `con.md` is the console
_UNPORTABLE = re.compile(rf'[<>:"|?*]|[. ](?:/|$)|{_DEVICE}', re.I)


def key(name: str) -> str:
    """The form in which Obsidian, and a case-blind file system, compare names."""
    return unicodedata.normalize("NFC", name).casefold()


def is_page(path: str) -> bool:
    return path[-3:].lower() == ".md"


def is_indexed(path: str) -> bool:
    """Whether the index reads the file: a page, or one of Obsidian's canvases and bases. All else is an attachment."""
    return path.lower().endswith((".md", ".canvas", ".base"))


def is_of_a_kept_kind(path: str) -> bool:
    return is_page(path) or os.path.splitext(path)[1][1:].lower() in _KEPT_ATTACHMENTS


def is_listing(path: str) -> bool:
    return bool(_LISTINGS.fullmatch(path))


def exact_path(path: str) -> str:
    """Check that a path from the disk, the index or git stays in the pages folder. However odd, it is not respelled."""
    has_windows_syntax = os.name == "nt" and re.search(rf"[\\:]|{_DEVICE}", path, re.I)
    if has_windows_syntax or "\0" in path or any(not part or part.startswith(".") for part in path.split("/")):
        raise _outside(path)
    return path


def _outside(path: str) -> InvalidError:
    return InvalidError(f"'{path}' is not inside the pages folder. Give a relative path without dot-folders.")


def inner_path(path: str) -> str:
    """Check that a request's path stays in the pages folder, and spell it with `/`."""
    spelled = path.strip().replace("\\", "/")
    parts = [part for part in spelled.split("/") if part not in ("", ".")]
    if not parts or re.match(r"/|[A-Za-z]:/|~/", spelled) or any(part.startswith(".") for part in parts):
        raise _outside(path)
    if re.search(r"[\x00-\x1f\ud800-\udfff]", spelled) or any(len(part.encode()) > NAME_BYTES for part in parts):
        raise InvalidError(f"A file name cannot hold control characters or over {NAME_BYTES} bytes. Choose another.")
    return "/".join(parts)


def page_path(path: str) -> str:
    """A request's path as replies spell it. It may be a wikilink, and may leave `.md` out."""
    if link := re.fullmatch(r"\[\[([^|#\]]+)[^\]]*\]\]", path.strip()):
        path = link[1]
    path = inner_path(path)
    return path if is_page(path) else path + ".md"


def check_portable(path: str) -> None:
    if len(path.rpartition("/")[2].encode()) > NEW_NAME_BYTES:
        raise InvalidError(f"A new file's name cannot hold more than {NEW_NAME_BYTES} bytes. Choose a shorter one.")
    if _UNPORTABLE.search(path):
        raise InvalidError(
            f"'{path}' cannot be a file on Windows. Avoid < > : \" | ? *, a final dot or space, and names like CON."
        )


def stem(path: str) -> str:
    """A file's name without its extension."""
    return path.rpartition("/")[2].rsplit(".", 1)[0]


def _belongs_in_name(character: str) -> bool:
    """Letters, numbers, marks and emoji do."""
    return unicodedata.category(character).startswith(("L", "N", "M", "So"))


def slug(text: str, length: int = 60) -> str:
    """A short file name that links and every file system accept."""
    text = re.sub(r"['’]", "", unicodedata.normalize("NFC", text[:500]).lower())
    text = re.sub(r"(?<=\w)#", "-sharp", text.replace("++", "pp"))
    words = "".join(character if _belongs_in_name(character) else " " for character in text)
    name = "-".join(words.split())
    if len(name) > length:
        name = name[: length + 1].rpartition("-")[0] or name[:length]
    name = name.encode()[:SLUG_BYTES].decode(errors="ignore") or "page"
    return name + "-page" if _UNPORTABLE.search(name) else name


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")
