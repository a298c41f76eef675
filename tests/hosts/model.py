"""A stand-in for a language model, which speaks three providers' streaming APIs and does as a test has scripted."""

import json
from itertools import count


class Model:
    """Each step of `script` is an answer in words, or a tool's name with its arguments."""

    def __init__(self):
        self.script = []
        self.requests = []
        self._ids = count()

    def answer(self, path, body):
        if not body:
            return 404, {}, b""
        if "count_tokens" in path:
            return 200, {"Content-Type": "application/json"}, b'{"input_tokens": 1}'
        request = json.loads(body)
        self.requests.append(request)
        # Hosts also ask for titles and the like, without tools.
        step = self.script.pop(0) if self.script and request.get("tools") else "Done."
        speak = _anthropic if "messages" in path else _responses if "responses" in path else _chat
        stream = "".join(speak(f"call{next(self._ids)}", step))
        return 200, {"Content-Type": "text/event-stream"}, stream.encode()

    @property
    def was_told(self):
        """All the text in the last request of the conversation."""
        return "\n".join(_strings([request for request in self.requests if request.get("tools")][-1]))


def _strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _anthropic(name, step):
    usage = {"input_tokens": 1, "output_tokens": 1}
    if isinstance(step, str):
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    else:
        block = {"type": "tool_use", "id": name, "name": step[0], "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}, "tool_use"
    message = {"id": name, "type": "message", "role": "assistant", "model": "stand-in", "content": [], "usage": usage}
    yield _event("message_start", message=message)
    yield _event("content_block_start", index=0, content_block=block)
    yield _event("content_block_delta", index=0, delta=delta)
    yield _event("content_block_stop", index=0)
    yield _event("message_delta", delta={"stop_reason": reason}, usage=usage)
    yield _event("message_stop")


def _responses(name, step):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "id": name, "content": [{"type": "output_text", "text": step}]}
    else:
        item = {"type": "function_call", "call_id": name, "name": step[0], "arguments": json.dumps(step[1])}
    yield _event("response.created", response={"id": name})
    yield _event("response.output_item.done", item=item)
    yield _event("response.completed", response={"id": name})


def _chat(name, step):
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        delta, reason = (
            {"tool_calls": [{"index": 0, "id": name, "type": "function", "function": function}]},
            "tool_calls",
        )
    for choice in ({"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason}):
        chunk = {"id": name, "object": "chat.completion.chunk", "choices": [{"index": 0, **choice}]}
        yield f"data: {json.dumps(chunk)}\n\n"
    yield "data: [DONE]\n\n"
