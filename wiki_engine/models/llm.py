"""Ask the optional language model for a JSON object."""

import json
import threading
from concurrent.futures import Future
from typing import Any

from ..pages.errors import InvalidError, WikiError
from ..pages.settings import Settings
from .endpoint import post

ANSWER_CHARS = 20_000


def json_object(answer: Any) -> dict[str, Any]:
    """The object in an answer. Models wrap it in prose, fences or their thoughts."""
    if isinstance(answer, dict):
        return answer
    text = str(answer).rpartition("</think>")[2][:ANSWER_CHARS]
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        raise InvalidError("The answer holds no JSON object. Reply in the form that the prompt shows.") from None
    return found


def ask(settings: Settings, prompt: str, seconds: float) -> dict[str, Any]:
    """The whole exchange is bounded, even with a server that answers a byte at a time."""
    body = {
        "model": settings.llm_model,
        "messages": [{"role": "user", "content": prompt}],
        "temperature": 0,
        "max_tokens": 1000,
    }
    reply: Future[Any] = Future()

    def exchange() -> None:
        try:
            reply.set_result(post(settings.llm_url, "chat/completions", settings.llm_key, body, seconds, tries=1))
        except WikiError as error:
            reply.set_exception(error)

    threading.Thread(target=exchange, daemon=True).start()
    try:
        return json_object(reply.result(seconds)["choices"][0]["message"]["content"])
    except TimeoutError:
        raise WikiError(f"The language model gave no answer in {seconds:g} seconds.") from None
    except (LookupError, TypeError):
        raise WikiError("The language model's reply is not a chat completion. Check llm_url.") from None
