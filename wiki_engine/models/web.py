"""Fetch a URL, or search the web."""

import ipaddress
import socket
import time
from typing import NamedTuple

from ..base import limits
from ..base.errors import InvalidError, WikiError

REDIRECTS = 5


class Download(NamedTuple):
    url: str
    data: bytes
    media_type: str
    charset: str | None


def _address(host: str, port: int, allow_private: bool) -> str:
    addresses = [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if not allow_private and not all(map(is_public, addresses)):
        raise InvalidError(f"{host} is a private address. To fetch it, set allow_private_urls in your own config.")
    return min(addresses, key=lambda address: ":" in address)


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address.partition("%")[0])
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    return parsed.is_global and not parsed.is_multicast


def fetch(url: str, allow_private: bool) -> Download:
    """Each hop is checked, and goes to the very address that was checked, so a name cannot change in between."""
    import httpx2

    deadline = time.monotonic() + limits.DOWNLOAD_SECONDS
    try:
        target = httpx2.URL(url)
        for _ in range(REDIRECTS + 1):
            if target.scheme not in ("http", "https"):
                raise InvalidError(f"{target} is not an http or https URL.")
            address = _address(target.host, target.port or (443 if target.scheme == "https" else 80), allow_private)
            headers = {"Host": target.netloc.decode(), "User-Agent": "nexus-wiki", "Accept-Encoding": "identity"}
            with (
                httpx2.Client(timeout=20, trust_env=False) as client,
                client.stream(
                    "GET", target.copy_with(host=address), headers=headers, extensions={"sni_hostname": target.host}
                ) as reply,
            ):
                if reply.has_redirect_location:
                    target = target.join(reply.headers["location"])
                    continue
                if not reply.is_success:
                    raise WikiError(f"{target} answered {reply.status_code}. Check the address.")
                data = bytearray()
                for chunk in reply.iter_bytes():
                    data += chunk
                    limits.refuse_past(limits.DOWNLOAD_BYTES, len(data), "The download", "bytes or more")
                    if time.monotonic() > deadline:
                        raise WikiError(
                            f"{target} took over {limits.DOWNLOAD_SECONDS} seconds. Save it, and ingest the file."
                        )
                media_type = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
                return Download(str(target), bytes(data), media_type, reply.charset_encoding)
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError) as error:
        raise WikiError(f"{url} could not be fetched: {error}.") from error
    raise WikiError(f"{url} redirects more than {REDIRECTS} times.")


def search_web(topic: str) -> list[dict[str, str]]:
    try:
        from ddgs import DDGS
    except ImportError as error:
        raise InvalidError("Research needs the research extra: pip install '.[research]' in the checkout.") from error
    try:
        results = DDGS(timeout=15).text(topic, max_results=5)
    except Exception as error:  # each search backend raises its own
        raise WikiError(f"The web search failed: {error}.") from error
    return [{"url": result["href"], "text": f"{result['title']}: {result['body']}"[:600]} for result in results]
