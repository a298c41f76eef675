"""Requests to an OpenAI-compatible server."""

import time
from typing import Any

from ..pages.errors import WikiError

_PASSING = (408, 429, 500, 502, 503, 504)


class RefusedError(WikiError):
    """The server works, but will not take this input."""


def post(base_url: str, route: str, key: str, body: dict[str, Any], timeout: float, tries: int = 3) -> Any:
    """The JSON reply. Rate limits and passing faults are tried again, as the server advises."""
    import httpx2

    url = f"{base_url.rstrip('/')}/{route}"
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        for attempt in range(1, tries + 1):
            reply = httpx2.post(url, json=body, headers=headers, timeout=timeout)
            if reply.status_code not in _PASSING or attempt == tries:
                break
            advised = reply.headers.get("Retry-After", "")
            time.sleep(min(float(advised) if advised.isdecimal() else attempt / 2, timeout))
        if not reply.is_success:
            detail = reply.text.replace(key, "[key]") if key else reply.text
            kind = RefusedError if reply.status_code in (400, 413, 422) else WikiError
            raise kind(f"{url} answered {reply.status_code}: {' '.join(detail.split())[:200]}")
        return reply.json()
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise WikiError(f"{url} gave no usable answer: {error or type(error).__name__}") from error
