"""Which of the wiki's files its history keeps, and so which can travel: pages, and attachments up to a size.

Attachments go by their extension, so that a wiki in a project's folder takes none of its code or its keys.
"""

import os
import posixpath
from collections.abc import Iterable

from ..base import limits
from ..base.paths import is_page
from ..base.settings import Settings

MEGABYTE = 1_000_000
ATTACHMENTS = frozenset(
    "canvas base excalidraw drawio "
    "avif bmp gif heic jpeg jpg png svg tif tiff webp "
    "3gp flac m4a mp3 ogg opus wav mkv mov mp4 ogv webm "
    "pdf epub csv tsv doc docx odp ods odt ppt pptx rtf xls xlsx".split()
)


def is_of_a_kept_kind(path: str) -> bool:
    return is_page(path) or posixpath.splitext(path)[1][1:].lower() in ATTACHMENTS


def size_problem(settings: Settings, path: str, size: int) -> str:
    """Why a file is too large to travel; empty if it is not."""
    if is_page(path):
        return f"it has {size:,} bytes; a page may have {limits.PAGE_BYTES:,}" if size > limits.PAGE_BYTES else ""
    megabytes = settings.attachment_megabytes
    if size > megabytes * MEGABYTE or not megabytes:
        return f"it has {size:,} bytes, and the setting `attachment_megabytes` is {megabytes}"
    return ""


def too_large(settings: Settings, files: Iterable[str]) -> dict[str, str]:
    """Of these files on disk, the attachments that are too large to keep, each with the reason."""
    folder, found = settings.folder, {}
    for path in files:
        if not is_page(path) and is_of_a_kept_kind(path):
            try:
                problem = size_problem(settings, path, os.lstat(f"{folder}/{path}").st_size)
            except OSError:
                continue
            if problem:
                found[path] = problem
    return found


def kept(settings: Settings, files: Iterable[str]) -> list[str]:
    """Of these files, those that a commit takes as they are, or as gone."""
    candidates = [path for path in files if is_of_a_kept_kind(path)]
    return sorted(set(candidates) - too_large(settings, candidates).keys())
