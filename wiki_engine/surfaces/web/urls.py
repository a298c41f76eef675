"""The addresses of the web page."""

from urllib.parse import quote, urlencode

from ...base.paths import is_page
from ...pages.links import anchor_key


def element_id(anchor: str) -> str:
    """The id of a heading, or of a `^block`. Of nested headings, `A#B`, the last one counts."""
    name = anchor.rpartition("#")[2]
    return ("b-" if name.startswith("^") else "h-") + anchor_key(name).replace(" ", "-")


def page_url(path: str, anchor: str = "") -> str:
    """The address of a page or an attachment; without a path, of a place in the page that is shown."""
    if path and not is_page(path):
        return f"/file/{quote(path)}"
    page = f"/page/{quote(path)}" if path else ""
    return f"{page}#{quote(element_id(anchor))}" if anchor else page


def history_url(path: str) -> str:
    return f"/history/{quote(path)}"


def with_query(address: str, **values: object) -> str:
    """An address with those of the values that are not empty."""
    query = urlencode({name: value for name, value in values.items() if value})
    return f"{address}?{query}" if query else address


def local(address: str) -> str:
    """An address that a form gave, if it stays on this server; otherwise the home page."""
    is_local = address.startswith("/") and not address.startswith(("//", "/\\")) and address.isprintable()
    return address if is_local else "/"
