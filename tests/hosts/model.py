"""A stand-in for a language model, which speaks four providers' streaming APIs and does as a test has scripted."""

import json
import re
from itertools import count
from typing import NamedTuple

SUMMARY = "So far the ledger was audited."
MOST_REQUESTS = 60
FULL = 990_000  # tokens, at which every host compacts
_COMPACTING = re.compile("create a detailed summary|CHECKPOINT COMPACTION|summarization agent|<state_snapshot> you")


class Call(NamedTuple):
    tool: str
    arguments: dict | str
    namespace: str = ""


class Until(NamedTuple):
    """A call that is made again and again, until the model has been told of something."""

    told: str
    call: Call


class Model:
    """`scripts` has the steps of each conversation, under words that it holds. The first that fit are taken.

    A step is an answer in words, a `Call`, an `Until`, or a function that gives one of these when its turn comes.
    """

    def __init__(self):
        self.scripts = {}
        self.requests = []
        self.heard = {}  # for each script, the text of each request that it answered
        self.tokens = 1  # how full the context is said to be
        self._ids = count()

    def answer(self, path, body):
        if not body or not path.startswith("/"):  # as the hosts' proxy, it lets nothing through
            return 404, {}, b""
        if "count" in path:
            return 200, {"Content-Type": "application/json"}, b'{"input_tokens": 1, "totalTokens": 1}'
        self.requests.append(request := json.loads(body))
        name, step = f"call{next(self._ids)}", self._next_step(request)
        if path.endswith(":generateContent"):
            return 200, {"Content-Type": "application/json"}, json.dumps(_candidates(step, 1)).encode()
        speak = next(speak for word, speak in _APIS.items() if word in path)
        return 200, {"Content-Type": "text/event-stream"}, "".join(speak(name, step, self.tokens)).encode()

    def _next_step(self, request):
        text = "\n".join(_strings(request))
        if _COMPACTING.search(text):
            self.tokens = 1
            return f"<state_snapshot>{SUMMARY}</state_snapshot>" if "<state_snapshot>" in text else SUMMARY
        cue = next((cue for cue in list(self.scripts) if cue in text), None)
        if not cue or '"tools": [{"' not in json.dumps(request):  # hosts also ask for titles and the like
            return "Done."
        self.heard.setdefault(cue, []).append(text)
        script = self.scripts[cue]
        if script and isinstance(script[0], Until):
            if script[0].told not in text and len(self.heard[cue]) < MOST_REQUESTS:
                return script[0].call
            script.pop(0)
        step = script.pop(0) if script else "Done."
        return step() if callable(step) else step


def _strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _anthropic(name, step, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 1}
    if isinstance(step, str):
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    else:
        block = {"type": "tool_use", "id": name, "name": step.tool, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    message = {"id": name, "type": "message", "role": "assistant", "model": "stand-in", "content": [], "usage": usage}
    yield _event("message_start", message=message)
    yield _event("content_block_start", index=0, content_block=block)
    yield _event("content_block_delta", index=0, delta=delta)
    yield _event("content_block_stop", index=0)
    yield _event("message_delta", delta={"stop_reason": reason}, usage=usage)
    yield _event("message_stop")


def _responses(name, step, tokens):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "id": name, "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": name, "name": step.tool, "input": step.arguments}
    else:
        item = {"type": "function_call", "call_id": name, "name": step.tool, "arguments": json.dumps(step.arguments)}
        item |= {"namespace": step.namespace} if step.namespace else {}
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    yield _event("response.created", response={"id": name})
    yield _event("response.output_item.done", item=item)
    yield _event("response.completed", response={"id": name, "usage": usage})


def _chat(name, step, tokens):
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        delta, reason = (
            {"tool_calls": [{"index": 0, "id": name, "type": "function", "function": function}]},
            "tool_calls",
        )
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    for choice in ({"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason}):
        chunk = {"id": name, "object": "chat.completion.chunk", "choices": [{"index": 0, **choice}]}
        yield f"data: {json.dumps(chunk | {'usage': usage})}\n\n"
    yield "data: [DONE]\n\n"


def _candidates(step, tokens):
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step.tool, "args": step.arguments}}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": tokens, "totalTokenCount": tokens + 1},
    }


def _gemini(name, step, tokens):
    yield f"data: {json.dumps(_candidates(step, tokens))}\n\n"


_APIS = {"messages": _anthropic, "responses": _responses, "completions": _chat, "streamGenerateContent": _gemini}
