"""An operation's fields as click parameters. click checks them, which spares a command pydantic's import."""

import json
import sys
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click

from ..api.registry import REQUIRED, Field
from ..pages import limits
from ..pages.errors import InvalidError
from ..pages.frontmatter import read_header

_FROM_STDIN = ("content", "text", "answer", "summary")
_SHORT = {"limit": ["-n"], "tags": ["--tag"], "properties": ["--set"]}


def _core(hint: Any) -> Any:
    """The first of a field's forms."""
    return get_args(hint)[0] if get_origin(hint) in (Union, UnionType) else hint


def _click_type(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        number, bounds = get_args(hint)
        return (click.IntRange if number is int else click.FloatRange)(bounds.low, bounds.high)
    if get_origin(hint) is Literal:
        return click.Choice(get_args(hint), case_sensitive=False)
    return hint if hint in (int, float) else str


def _complete_page(context: click.Context, _: Any, start: str) -> list[str]:
    from ..index.scan import scan
    from ..pages.errors import WikiError
    from ..pages.settings import find_root, load_settings

    try:
        files = scan(load_settings(find_root(context.find_root().params.get("root"))).folder)
    except WikiError:
        return []
    return sorted(path for path, signature in files.items() if signature and path.startswith(start))[:200]


def parameter(field: Field) -> click.Parameter:
    hint, is_required = _core(field.type), field.default is REQUIRED
    shared: dict[str, Any] = {"shell_complete": _complete_page} if field.name in ("path", "to") else {}
    if field.is_positional:
        is_required &= field.name not in _FROM_STDIN
        return click.Argument([field.name], type=_click_type(hint), required=is_required, **shared)
    flag = "--" + field.name.replace("_", "-")
    names = [field.name, flag, *_SHORT.get(field.name, [])]
    if hint is bool:
        names[1] += f"/--no-{flag[2:]}" if field.default is not False else ""
        return click.Option(names, is_flag=True, default=None, help=field.description)
    described = field.description + (f"  [default: {field.default}]" if field.default and not is_required else "")
    if _takes_json(hint):
        shared |= {"metavar": "JSON"}
    elif get_origin(hint) in (list, dict):
        shared |= {"multiple": True, "metavar": "KEY=VALUE" if get_origin(hint) is dict else "TEXT"}
    elif get_origin(hint) is Annotated:
        shared |= {"metavar": "NUMBER"}
    return click.Option(names, type=_click_type(hint), required=is_required, help=described, **shared)


def _takes_json(hint: Any) -> bool:
    return get_origin(hint) is list and get_args(hint) != (str,)


def collect(fields: list[Field], parsed: dict[str, Any]) -> tuple[dict[str, Any], bool]:
    """The fields that were given, and whether any holds JSON, which click has not checked."""
    given, has_json = {}, False
    for field in fields:
        value, hint = parsed[field.name], _core(field.type)
        is_implied = value is None and field.is_positional and not parsed.get("properties") and not parsed.get("facts")
        if (field.name in _FROM_STDIN or _takes_json(hint)) and (
            value == "-" or (is_implied and not sys.stdin.isatty())
        ):
            value = _standard_input() or None
        if value is None and field.default is REQUIRED:
            raise click.UsageError(f"Missing argument '{field.name.upper()}'.")
        if value is None or value == ():
            continue
        if _takes_json(hint):
            value, has_json = _json(field.name, value), True
        elif isinstance(value, tuple):
            value = dict(map(_pair, value)) if get_origin(hint) is dict else list(value)
        given[field.name] = value
    return given, has_json


def _standard_input() -> str:
    data = sys.stdin.buffer.read(limits.REQUEST_BYTES + 1)
    limits.refuse_past(limits.REQUEST_BYTES, len(data), "Standard input", "bytes or more")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidError(f"Standard input is not UTF-8 (byte {error.start}). Save it as UTF-8 first.") from None


def _json(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise InvalidError(f"--{name} is not valid JSON: {error}.") from None


def _pair(text: str) -> tuple[str, Any]:
    """KEY=VALUE. Lists, numbers and true are read as in frontmatter; anything else is text as typed."""
    name, equals, value = text.partition("=")
    if not equals:
        raise InvalidError(f"'{text}' is not KEY=VALUE.")
    typed = read_header(f"---\nvalue: {value}\n---\n").values.get("value", value)
    is_text = isinstance(typed, str | dict) or value.startswith("[[") or "#" in value
    return name.strip(), value if is_text else typed
