"""How each kind of attachment is shown in a page, and served."""

import re
from pathlib import PurePosixPath

from markupsafe import Markup

from ..urls import page_url

# Only these are served as what they are. Any other file is a download, so none can be a document or a script.
MEDIA_TYPES = {
    ".avif": "image/avif", ".bmp": "image/bmp", ".gif": "image/gif", ".jpeg": "image/jpeg", ".jpg": "image/jpeg",
    ".png": "image/png", ".svg": "image/svg+xml", ".webp": "image/webp",
    ".flac": "audio/flac", ".m4a": "audio/mp4", ".mp3": "audio/mpeg", ".ogg": "audio/ogg", ".wav": "audio/wav",
    ".mov": "video/quicktime", ".mp4": "video/mp4", ".ogv": "video/ogg", ".webm": "video/webm",
    ".base": "text/plain", ".canvas": "text/plain", ".csv": "text/plain", ".json": "text/plain", ".txt": "text/plain",
}  # fmt: skip
# Opened by its own address, an SVG is a document: the sandbox lets it run nothing and load nothing.
SANDBOX = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
_SIZED = re.compile(r"(?:(?P<words>.*)\|)?\s*(?P<width>\d{1,4})(?:x(?P<height>\d{1,4}))?")


def media_type(path: str) -> str:
    return MEDIA_TYPES.get(PurePosixPath(path).suffix.lower(), "")


def embedded_file(path: str, label: str) -> Markup:
    """A picture or a player; for any other file, a link."""
    kind, name, url = media_type(path).partition("/")[0], PurePosixPath(path).name, page_url(path)
    if kind in ("audio", "video"):
        return Markup('<{0} controls preload="none" src="{1}" title="{2}"></{0}>').format(kind, url, name)
    if kind != "image":
        return Markup('<span class="not-shown">Not shown: <a href="{}">{}</a></span>').format(url, name)
    words, sides = split_size(label)
    size = Markup().join(Markup(' {}="{}"').format(*side) for side in sides.items())
    return Markup('<img src="{}" alt="{}"{}>').format(url, words or name, size)


def split_size(label: str) -> tuple[str, dict[str, str]]:
    """A picture's label may end in a size, as `words|200x100`."""
    if not (sized := _SIZED.fullmatch(label)):
        return label, {}
    return sized["words"] or "", {side: sized[side] for side in ("width", "height") if sized[side]}
