"""The OpenAPI description of `POST /api`, made from the operations' fields and reply types."""

from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from .operations import OPERATIONS

ERROR_CODES = ("invalid", "not_found", "conflict", "too_large", "unavailable", "internal")
_SCHEMAS = "#/components/schemas/"


def reply_schemas() -> tuple[dict[str, Any], dict[str, Any]]:
    """Each action's reply as JSON Schema, and by name the types that those schemas refer to."""
    adapters: Any = [(action, "validation", TypeAdapter(each.reply_type)) for action, each in OPERATIONS.items()]
    replies, shared = TypeAdapter.json_schemas(adapters, ref_template=_SCHEMAS + "{model}")
    return {action: schema for (action, _), schema in replies.items()}, shared.get("$defs", {})


def _request(action: str) -> dict[str, Any]:
    schema = OPERATIONS[action].schema()
    return schema | {
        "description": OPERATIONS[action].description,
        "properties": {"action": {"const": action}, **schema["properties"]},
        "required": ["action", *schema.get("required", [])],
    }


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}


def _with_status(status: str, **fields: Any) -> dict[str, Any]:
    properties = {"status": {"const": status}, **fields}
    return {"type": "object", "properties": properties, "required": list(properties)}


def openapi() -> dict[str, Any]:
    actions = [action for action, operation in OPERATIONS.items() if operation.audience != "people"]
    replies, schemas = reply_schemas()
    for action in actions:
        schemas[action] = _request(action)
        schemas[f"{action}_reply"] = {"allOf": [_with_status("ok"), replies[action]]}
    requests = {"oneOf": [{"$ref": _SCHEMAS + action} for action in actions]}
    answers = {"anyOf": [{"$ref": f"{_SCHEMAS}{action}_reply"} for action in actions]}
    error = _with_status("error", code={"enum": list(ERROR_CODES)}, error={"type": "string"})
    process = {
        "operationId": "process",
        "summary": "Run one action",
        "requestBody": {"required": True, "content": _json(requests)},
        "responses": {
            "200": {"description": "The action's reply", "content": _json(answers)},
            "default": {"description": "An error", "content": _json(error)},
        },
    }
    health = {"operationId": "health", "security": [], "responses": {"200": {"description": "The server is up"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "nexus-wiki", "version": version("nexus-wiki")},
        "paths": {"/api": {"post": process}, "/health": {"get": health}},
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}, {}],
    }
