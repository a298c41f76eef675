"""Write docs/reference.md from the registry of operations: `make reference`."""

import json
from pathlib import Path

from wiki_engine.api.wiki import OPERATIONS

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
- a command (`_` becomes `-`), with `--json`. Text can come from standard input, or be given as `-`;
- an `action` of `Wiki.process`, `nexus-wiki call` and `POST /api`;
- where offered, the tool `wiki_<action>`.

Any reply may have `notices`: things to know, such as that a secret was masked.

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


def reference() -> str:
    parts = [OPENING]
    for action, operation in OPERATIONS.items():
        schema = operation.schema()
        parts.append(
            f"## {action}\n\n{operation.description}\n\nEffect: {operation.effect}; {OFFERED[operation.audience]}.\n"
        )
        rows = []
        for name, field in schema["properties"].items():
            kind = ", ".join(f"`{choice}`" for choice in field.get("enum", [])) or field.get("type", "")
            default = (
                "required"
                if name in schema.get("required", [])
                else json.dumps(field["default"])
                if "default" in field
                else ""
            )
            rows.append(f"| `{name}` | {kind} | {default} | {field['description']} |\n")
        if rows:
            parts.append("| Field | Type | Default | Meaning |\n|---|---|---|---|\n" + "".join(rows))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
