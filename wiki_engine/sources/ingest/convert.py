"""A document's bytes as a title and markdown."""

import io
import json
import os
import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from ...base import limits
from ...base.errors import InvalidError
from ...pages.kinds import KINDS
from ...pages.page import Page
from ...text.markdown import LINK, fenced
from .tables import from_csv

MARKDOWN, HTML = (".md", ".markdown", ".mdx"), (".html", ".htm", ".xhtml")
TEXT = (".txt", ".text", ".rst", ".log", ".org", "")
CONVERTED = (".pdf", ".docx", ".pptx", ".xlsx", ".epub", ".csv", ".tsv", ".ipynb", ".msg")
_ZIPPED = (".docx", ".pptx", ".xlsx", ".epub")
_INSTALL = "pip install '.[documents]' in the checkout."


def decoded(data: bytes, charset: str | None = None) -> str:
    not_text = InvalidError(f"It is not {charset or 'UTF-8'} text. Save it as UTF-8.")
    try:
        text = data.decode(charset or "utf-8")
    except (UnicodeDecodeError, LookupError):
        raise not_text from None
    if "\0" in text:
        raise not_text
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def parsed_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"It is not valid JSON ({error}).") from None


def opened_zip(file: Path | io.BytesIO) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except zipfile.BadZipFile:
        raise InvalidError("It is damaged: it should be a zip archive, and is not.") from None


def to_markdown(data: bytes, suffix: str, url: str = "", charset: str | None = None) -> tuple[str, str]:
    """The title is empty if the document has none."""
    if suffix in MARKDOWN + TEXT:
        limits.refuse_past(limits.DOWNLOAD_BYTES, len(data), "It", "bytes")
        return _text(_without_pictures(decoded(data, charset), "data:"))
    if suffix in (".csv", ".tsv"):
        return "", from_csv(data)
    if suffix not in HTML + CONVERTED:
        known = " ".join(filter(None, MARKDOWN + HTML + TEXT + CONVERTED))
        raise InvalidError(f"{suffix} files cannot be ingested. These can: {known}.")
    try:
        title, text = _html(data, url, charset) if suffix in HTML else _converted(data, suffix)
    except ImportError as error:
        raise InvalidError(f"{suffix} files need the documents extra: {_INSTALL}") from error
    return title, text if suffix == ".pdf" else _without_pictures(text, r"(?!https?:)")


def _without_pictures(text: str, address: str) -> str:
    """A picture whose address begins so does not come along, and leaves its description, where it has one."""

    def described(link: re.Match[str]) -> str:
        if not link["image"] or not re.match(address, link["url"]):
            return link[0]
        description = " ".join(link["label"].split())
        return f"*(Image: {description})*" if description else "*(Image)*"

    return LINK.sub(described, text)


def _text(text: str) -> tuple[str, str]:
    """Its own frontmatter is shown, not obeyed: it could claim to be a rule, or the user's."""
    limits.refuse_past(limits.PAGE_BYTES, len(data := text.encode()), "It", "bytes")
    page = Page(".md", data)
    title = page.title if page.type not in KINDS or page.prop("title") else ""
    header = page.text[page.header.start : page.header.end]
    if not header.strip():
        return title, page.body
    return title, f"{page.body}\n\n{fenced(header, 'yaml')}\n"


def _html(data: bytes, url: str, charset: str | None) -> tuple[str, str]:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    limits.refuse_past(limits.DOWNLOAD_BYTES, len(data), "It", "bytes")
    soup = BeautifulSoup(data, "html.parser", from_encoding=charset)
    title = " ".join(soup.title.get_text().split()) if soup.title else ""
    for tag in soup.select("title, script, style, nav, footer, noscript, template, svg, iframe, [hidden]"):
        tag.extract()
    for attribute in ("href", "src"):
        for tag in soup.select(f"[{attribute}]"):
            address = str(tag[attribute])
            with suppress(ValueError):
                address = urljoin(url, address)
            tag[attribute] = address if address.startswith(("http", "mailto:")) else ""
    try:
        return title, MarkdownConverter(heading_style="ATX", bullets="-").convert_soup(soup.main or soup)
    except RecursionError:
        raise InvalidError("Its HTML nests too deeply to convert.") from None


def _converted(data: bytes, suffix: str) -> tuple[str, str]:
    if suffix == ".pdf":
        from . import pdf

        return pdf.read(data)
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # markitdown loads onnxruntime
    from markitdown import MarkItDown, StreamInfo

    if suffix in _ZIPPED:
        sizes = [member.file_size for member in opened_zip(io.BytesIO(data)).infolist()]
        limits.refuse_past(limits.ARCHIVE_FILES, len(sizes), "The archive", "files")
        limits.refuse_past(limits.INGEST_BYTES, sum(sizes), "The archive", "bytes unpacked")
    try:
        result = MarkItDown(enable_plugins=False).convert_stream(
            io.BytesIO(data), stream_info=StreamInfo(extension=suffix)
        )
    except Exception as error:  # each format's library raises its own
        raise InvalidError(f"It could not be converted: {' '.join(str(error).split())[:200]}") from error
    return result.title or "", result.markdown
