"""Write docs/reference.md and api/operations.pyi from the registry of operations: `make reference`."""

import json
import re
from pathlib import Path
from typing import Any

from wiki_engine.api.openapi import reply_schemas
from wiki_engine.api.operations import OPERATIONS

from .signatures import STUB, signatures

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
OFFERED = {
    "small": "a tool in every profile",
    "default": "a tool in the default and full profiles",
    "full": "a tool in the full profile",
    "people": "never offered to agents",
}
OPENING = """\
# Reference

Generated from the code by `make reference`. Each operation is:

- a method of `Wiki`, which returns a dict or raises a `WikiError`;
- a command (`_` becomes `-`), with `--json`. A field that is no argument is an option: repeat it for an array, and
  write `--no-` before it for false, where that is not the default. Text can come from standard input, or be `-`;
- an `action` of `Wiki.process`, `nexus-wiki call` and `POST /api`;
- where offered, the tool `wiki_<action>`.

`Wiki(root, embedder=None)` opens a wiki, and `Wiki.init(root, here=False, tracked=False)` makes one. `Wiki.watch()`
does in the background what `nexus-wiki watch` does, until `Wiki.close()` or the end of a `with` block.

Any reply may have `notices`, which are things to know, such as that a secret was masked, and `wiki`, which names
the wiki that answered if it is not the project's. In the [reply types](#reply-types),
`?` marks a key that may be absent.

| `code` | Python error | Exit code | HTTP |
|---|---|---|---|
| `invalid` | `InvalidError` | 2 | 400 |
| `not_found` | `NotFoundError` | 3 | 404 |
| `conflict` | `ConflictError` | 4 | 409 |
| `too_large` | `TooLargeError` | 5 | 413 |
| `unavailable` (disk, git, network) | `WikiError` | 1 | 503 |
| `internal` (a bug) | | 1 | 500 |

`lint`, `ingest` and `run-jobs` also exit with 1 when they report failures. `init`, `setup`, `watch`, `mcp`, `serve`,
`call` and `hook` are commands only: see their `--help`.
"""


def _fields(schema: dict[str, Any]) -> str:
    rows = []
    for name, field in schema["properties"].items():
        kind = ", ".join(f"`{choice}`" for choice in field.get("enum", [])) or field.get("type", "")
        default = json.dumps(field["default"]) if "default" in field else ""
        if name in schema.get("required", []):
            default = "required"
        rows.append(f"| `{name}` | {kind} | {default} | {field['description']} |\n")
    return "| Field | Type | Default | Meaning |\n|---|---|---|---|\n" + "".join(rows)


def _type(schema: Any) -> str:
    """A JSON Schema in a few words."""
    if not isinstance(schema, dict) or not schema.keys() - {"title"}:
        return "any"
    if "$ref" in schema:
        return re.split("/|__", schema["$ref"])[-1]
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return " or ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if schema["type"] == "array":
        return f"list of {_type(schema.get('items'))}"
    if schema["type"] == "object":
        return f"object of {_type(schema.get('additionalProperties'))}"
    return schema["type"]


def _reply_type(schema: dict[str, Any]) -> str:
    keys = []
    for name, field in schema["properties"].items():
        is_required = name in schema.get("required", [])
        if is_required or name not in ("notices", "wiki"):
            keys.append(f"`{name}{'' if is_required else '?'}` ({_type(field)})")
    return f"- **{schema['title']}**: {', '.join(keys)}\n"


def reference() -> str:
    replies, types = reply_schemas()
    parts = [OPENING]
    for action, operation in OPERATIONS.items():
        about = f"Effect: {operation.effect}; {OFFERED[operation.audience]}. Reply: **{_type(replies[action])}**."
        if arguments := [f"`{field.name}`" for field in operation.fields if field.is_positional]:
            about += f" Arguments: {', '.join(arguments)}."
        parts.append(f"## {action}\n\n{operation.description}\n\n{about}\n")
        if operation.fields:
            parts.append(_fields(operation.schema()))
    parts.append("## Reply types\n\n" + "".join(sorted(map(_reply_type, types.values()))))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
    STUB.write_text(signatures(), "utf-8")
