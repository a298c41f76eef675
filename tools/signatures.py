"""The operations as a stub file. Editors cannot follow a signature through `operation`, so it is spelled out."""

from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from wiki_engine.api.arguments import Field
from wiki_engine.api.operations import OPERATIONS
from wiki_engine.api.registry import REQUIRED, Operation

STUB = Path(__file__).parents[1] / "wiki_engine" / "api" / "operations.pyi"


def _spelled(hint: Any, modules: set[str]) -> str:
    """A type as source code. The modules that it needs are added to `modules`."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _spelled(arguments[0], modules)
    if origin is Literal:
        return f"Literal[{', '.join(map(repr, arguments))}]"
    if origin in (Union, UnionType):
        return " | ".join(_spelled(argument, modules) for argument in arguments)
    if origin:
        return f"{_spelled(origin, modules)}[{', '.join(_spelled(argument, modules) for argument in arguments)}]"
    if hint in (NoneType, None):
        return "None"
    if hint is Any or (hint.__module__ == "builtins" and hint is not list):  # one operation is named `list`
        return hint.__name__
    modules.add(hint.__module__)
    return f"{hint.__module__}.{hint.__name__}"


def _methods(action: str, operation: Operation, modules: set[str]) -> list[str]:
    """An operation with two types of reply gives the first when its first field is given."""
    if get_origin(operation.reply_type) not in (Union, UnionType):
        return [_method(action, operation, operation.fields, operation.reply_type, modules)]
    first, *others = operation.fields
    given, left_out = first._replace(type=get_args(first.type)[0], default=REQUIRED), first._replace(type=None)
    return [
        "    @overload\n" + _method(action, operation, [field, *others], reply, modules)
        for field, reply in zip((given, left_out), get_args(operation.reply_type), strict=True)
    ]


def _method(action: str, operation: Operation, fields: list[Field], reply: Any, modules: set[str]) -> str:
    parameters = ["self"]
    for field in fields:
        if not field.is_positional and "*" not in parameters:
            parameters.append("*")
        default = "" if field.default is REQUIRED else f" = {field.default!r}"
        parameters.append(f"{field.name}: {_spelled(field.type, modules)}{default}")
    described = [f"    {field.name}: {field.description}" for field in operation.fields]
    docstring = "\n".join([operation.description, "", "Args:", *described] if described else [operation.description])
    lines = [
        f"def {action}(",
        *(f"    {parameter}," for parameter in parameters),
        f") -> {_spelled(reply, modules)}:",
        *(f"    {line}" for line in f'"""{docstring}\n"""'.split("\n")),
    ]
    return "".join(f"    {line}".rstrip() + "\n" for line in lines)


def signatures() -> str:
    modules: set[str] = set()
    methods = [method for action, operation in OPERATIONS.items() for method in _methods(action, operation, modules)]
    opening = [
        "# Generated from operations.py by `make reference`.",
        "from typing import Any, Literal, overload",
        *(f"import {module}" for module in sorted(modules)),
        "from .registry import Operation",
        "",
        "OPERATIONS: dict[str, Operation]",
        "",
        "class Operations:",
    ]
    return "\n".join([*opening, *methods])
