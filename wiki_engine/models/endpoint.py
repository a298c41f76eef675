"""Requests to an OpenAI-compatible server, and the embedder that makes them."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..base.errors import InvalidError, WikiError
from ..base.settings import Settings

PATIENT_SECONDS = 60  # for an answer, or between tries, when the work is to embed passages
HURRIED_SECONDS = 6  # for an answer, when a query waits for it
HURRIED_PAUSES = 1  # seconds between tries, in all, when a query waits
SHORT_CHARS = 500  # a refused text is offered again at this length, which fits a limit of 512 tokens
_PASSING = (408, 429, 500, 502, 503, 504)


class InputError(WikiError):
    """The server works, but will not take this input."""


class ServerError(WikiError):
    """The server failed, which is also how some refuse an input."""


_ERRORS = {400: InputError, 413: InputError, 422: InputError, 500: ServerError}


def post(
    base_url: str, route: str, key: str, body: dict[str, Any], timeout: float, tries: int = 3, pauses: float = math.inf
) -> Any:
    """The JSON reply. Rate limits and passing faults are tried again as the server advises, within `pauses` seconds."""
    import httpx2

    url = f"{base_url.rstrip('/')}/{route}"
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        for attempt in range(1, tries + 1):
            reply = httpx2.post(url, json=body, headers=headers, timeout=timeout)
            advised = reply.headers.get("Retry-After", "")
            pause = min(float(advised) if advised.isdecimal() else attempt / 2, timeout)
            if reply.status_code not in _PASSING or attempt == tries or pause > pauses:
                break
            time.sleep(pause)
            pauses -= pause
        if not reply.is_success:
            detail = reply.text.replace(key, "[key]") if key else reply.text
            kind = _ERRORS.get(reply.status_code, WikiError)
            raise kind(f"{url} answered {reply.status_code}: {' '.join(detail.split())[:200]}")
        return reply.json()
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise WikiError(f"{url} gave no usable answer: {error or type(error).__name__}") from error


class EndpointEmbedder:
    def __init__(self, model: str, settings: Settings) -> None:
        if not settings.embedding_url:
            raise InvalidError("it needs embedding_url in your own config, or NEXUS_WIKI_EMBEDDING_URL")
        self.name = f"api:{model}@{settings.embedding_url}"
        self._model, self._settings = model, settings

    def embed(self, texts: Sequence[str], is_hurried: bool = False) -> list[Any]:
        """Vectors for passages. One that the server will not take gets zeros, and is left to keywords."""
        with suppress(InputError, ServerError):
            return self._ask(texts, "document", is_hurried)
        # If even this fails, the fault is the server's and not a text's.
        zeros = [0] * len(self._ask(["hello"], "document", is_hurried, tries=1)[0])
        return [self._one_passage(text, is_hurried) or zeros for text in texts]

    def embed_queries(self, texts: Sequence[str]) -> list[Any]:
        if any(len(text) > SHORT_CHARS for text in texts):
            with suppress(InputError, ServerError):
                return self._ask(texts, "query", is_hurried=True, tries=1)
        return self._ask([text[:SHORT_CHARS] for text in texts], "query", is_hurried=True)

    def _one_passage(self, text: str, is_hurried: bool) -> Any:
        for offered in dict.fromkeys([text, text[:SHORT_CHARS]]):
            with suppress(InputError, ServerError):
                return self._ask([offered], "document", is_hurried, tries=1)[0]
        return None

    def _ask(self, texts: Sequence[str], purpose: str, is_hurried: bool, tries: int = 3) -> list[Any]:
        url, key = self._settings.embedding_url, self._settings.embedding_key
        body = {"model": self._model, "input": list(texts)}
        if "voyage" in self.name.lower():  # others refuse a field that they do not know
            body["input_type"] = purpose
        if is_hurried:
            reply = post(url, "embeddings", key, body, HURRIED_SECONDS, tries, HURRIED_PAUSES)
        else:
            reply = post(url, "embeddings", key, body, PATIENT_SECONDS, tries)
        rows = sorted(reply["data"], key=lambda row: row.get("index", 0))  # Gemini leaves out an index of 0
        return [row["embedding"] for row in rows]
