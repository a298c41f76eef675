"""Which of the wiki's files its history keeps, and so which can travel: pages, and attachments up to a size."""

import os
from collections.abc import Iterable

from ..base import limits
from ..base.paths import is_of_a_kept_kind, is_page
from ..base.settings import Settings

MEGABYTE = 1_000_000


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


def is_kept(settings: Settings, path: str, data: bytes | None) -> bool:
    """Whether a commit takes a file with this content, or its deletion."""
    return is_page(path) or (is_of_a_kept_kind(path) and (data is None or not size_problem(settings, path, len(data))))


def kept(settings: Settings, files: Iterable[str]) -> list[str]:
    """Of these files, those that a commit takes as they are, or as gone."""
    candidates = [path for path in files if is_of_a_kept_kind(path)]
    return sorted(set(candidates) - too_large(settings, candidates).keys())
