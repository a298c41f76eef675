"""A document's bytes as a title and markdown."""

import io
import re
import zipfile
from contextlib import suppress
from urllib.parse import urljoin

from ..pages import limits
from ..pages.errors import InvalidError
from ..pages.page import Page

MARKDOWN, HTML = (".md", ".markdown", ".mdx"), (".html", ".htm", ".xhtml")
TEXT = (".txt", ".text", ".rst", ".log", ".org", "")
CONVERTED = (".pdf", ".docx", ".pptx", ".xlsx", ".epub", ".csv", ".ipynb", ".msg")


def decoded(data: bytes, charset: str | None = None) -> str:
    try:
        text = data.decode(charset or "utf-8")
    except (UnicodeDecodeError, LookupError):
        text = "\0"
    if "\0" in text:
        raise InvalidError(f"It is not {charset or 'UTF-8'} text. Save it as UTF-8.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def checked_archive(data: bytes) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile:
        raise InvalidError("It is damaged: it should be a zip archive, and is not.") from None
    limits.refuse_past(limits.ARCHIVE_FILES, len(archive.infolist()), "The archive", "files")
    limits.refuse_past(
        limits.INGEST_BYTES, sum(item.file_size for item in archive.infolist()), "The archive", "bytes unpacked"
    )
    return archive


def to_markdown(data: bytes, suffix: str, url: str = "", charset: str | None = None) -> tuple[str, str]:
    """The title is empty if the document has none."""
    if suffix in HTML:
        return _html(data, url, charset)
    if suffix in CONVERTED:
        return _converted(data, suffix)
    if suffix not in MARKDOWN + TEXT:
        raise InvalidError(
            f"{suffix} files cannot be ingested. These can: {' '.join(MARKDOWN + HTML + TEXT[:-1] + CONVERTED)}."
        )
    limits.refuse_past(limits.PAGE_BYTES, len(data), "It", "bytes")
    page = Page(".md", decoded(data, charset).encode())
    # Its own frontmatter is shown, not obeyed: it could claim to be a rule, or the user's.
    header = page.text[page.header.start : page.header.end]
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", header))])
    return page.title if page.type == "note" or page.prop(
        "title"
    ) else "", page.body + f"\n\n{fence}yaml\n{header}{fence}\n" * bool(header.strip())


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
    try:
        from markitdown import MarkItDown, StreamInfo
    except ImportError as error:
        raise InvalidError(
            f"{suffix} files need the documents extra: pip install '.[documents]' in the checkout."
        ) from error
    if suffix in (".docx", ".pptx", ".xlsx", ".epub"):
        checked_archive(data)
    elif suffix == ".pdf" and b"%PDF" not in data[:1024]:
        raise InvalidError("It is damaged: it should be a PDF, and is not.")
    try:
        result = MarkItDown(enable_plugins=False).convert_stream(
            io.BytesIO(data), stream_info=StreamInfo(extension=suffix)
        )
    except Exception as error:  # each format's library raises its own
        raise InvalidError(f"It could not be converted: {' '.join(str(error).split())[:200]}") from error
    return result.title or "", result.markdown
