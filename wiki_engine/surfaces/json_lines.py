"""`process` over JSON lines."""

import json
import os
import sys

from ..api.wiki import Wiki, failure
from ..pages import limits
from ..pages.errors import TooLargeError
from ..store.store import Reply


def as_json(reply: Reply) -> bytes:
    return json.dumps(reply, ensure_ascii=False).encode(errors="backslashreplace")


def answer_lines(wiki: Wiki, watch: bool) -> None:
    # Replies get standard output to themselves; whatever a model prints goes to standard error.
    with os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)
        if watch:
            wiki.watch()
        while line := sys.stdin.buffer.readline(limits.REQUEST_BYTES):
            if len(line) == limits.REQUEST_BYTES and not line.endswith(b"\n"):
                while line and not line.endswith(b"\n"):
                    line = sys.stdin.buffer.readline(limits.REQUEST_BYTES)
                reply = failure(TooLargeError(f"The request is over {limits.REQUEST_BYTES:,} bytes. Split it."))
            elif line.strip():
                reply = wiki.process(line)
            else:
                continue
            replies.write(as_json(reply) + b"\n")
            replies.flush()
