"""`process` over JSON lines."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from ..api.wiki import Wiki, failure
from ..base import limits
from ..base.errors import TooLargeError


def as_json(reply: Mapping[str, Any]) -> bytes:
    return json.dumps(reply, ensure_ascii=False).encode(errors="backslashreplace")


def answer_lines(wiki: Wiki, watch: bool) -> None:
    # Replies get standard output to themselves; whatever a model prints goes to standard error.
    with os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)
        if watch:
            wiki.watch()
        for line in _lines():
            if line is None:
                reply = failure(TooLargeError(f"The request is over {limits.REQUEST_BYTES:,} bytes. Split it."))
            else:
                reply = wiki.process(line)
            replies.write(as_json(reply) + b"\n")
            replies.flush()


def _lines() -> Iterator[bytes | None]:
    """Each line of standard input that is not blank; None for one that is too long, which is not kept."""
    while line := sys.stdin.buffer.readline(limits.REQUEST_BYTES):
        if len(line) == limits.REQUEST_BYTES and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = sys.stdin.buffer.readline(limits.REQUEST_BYTES)
            yield None
        elif line.strip():
            yield line
