"""An operation's fields as click parameters. click checks them, which spares a command pydantic's import."""

import json
import re
import sys
from difflib import get_close_matches
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click

from ...api.arguments import Field
from ...api.registry import REQUIRED, Operation
from ...base import limits
from ...base.errors import InvalidError, WikiError
from ...base.paths import is_page
from ...base.roots import find_root
from ...base.settings import load_settings
from ...pages.frontmatter import read_header

_FROM_STDIN = ("content", "text", "answer", "summary")
_SHORT = {"limit": ["-n"], "tags": ["--tag"], "properties": ["--set"]}
_WORDS = ("query", "pattern", "text", "topic")  # as a command's only argument, these need no quotes
_COMPLETIONS = 200
_LIKE_AN_OPTION = re.compile(r"--?[A-Za-z][\w-]*")
_MISTYPED = 0.8  # difflib's ratio, from which a word is taken for a slip in an option's name


def _core(hint: Any) -> Any:
    """The first of a field's forms, which is how the command line gives it."""
    return get_args(hint)[0] if get_origin(hint) in (Union, UnionType) else hint


def _click_type(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        number, bounds = get_args(hint)
        return (click.IntRange if number is int else click.FloatRange)(bounds.low, bounds.high)
    if get_origin(hint) is Literal:
        return click.Choice(get_args(hint), case_sensitive=False)
    return hint if hint in (int, float) else str


def complete_page(context: click.Context, _: Any, start: str) -> list[str]:
    from ...index.scan import list_files
    from ...pages.selection import Selection

    try:
        settings = load_settings(find_root(context.find_root().params.get("root")))
        files = list_files(Selection(settings.root, settings.folder)).files
    except WikiError:
        return []
    return sorted(path for path in files if is_page(path) and path.startswith(start))[:_COMPLETIONS]


def parameters(fields: list[Field]) -> list[click.Parameter]:
    is_alone = sum(field.is_positional for field in fields) == 1
    return [_parameter(field, is_alone) for field in fields]


def _parameter(field: Field, is_alone: bool) -> click.Parameter:
    hint, is_required = _core(field.type), field.default is REQUIRED
    name, others = field.name.replace("_", "-"), _SHORT.get(field.name, [])
    taken = {"type": _click_type(hint), "shell_complete": complete_page if field.name in ("path", "to") else None}
    if field.is_positional:
        is_typed = is_required and field.name not in _FROM_STDIN
        count = -1 if is_alone and field.name in _WORDS else 1
        return click.Argument([field.name], required=is_typed, nargs=count, **taken)
    if hint is bool:
        flag = f"--{name}" if field.default is False else f"--{name}/--no-{name}"
        return click.Option([field.name, flag, *others], is_flag=True, default=None, help=field.description)
    return click.Option(
        [field.name, f"--{name}", *others],
        required=is_required,
        multiple=get_origin(hint) in (list, dict) and not _takes_json(hint),
        metavar=_metavar(hint),
        help=field.description + (f"  [default: {field.default}]" if field.default and not is_required else ""),
        **taken,
    )


def _metavar(hint: Any) -> str | None:
    return "JSON" if _takes_json(hint) else {dict: "KEY=VALUE", list: "TEXT", Annotated: "NUMBER"}.get(get_origin(hint))


def _takes_json(hint: Any) -> bool:
    return get_origin(hint) is list and get_args(hint) != (str,)


def collect(operation: Operation, parsed: dict[str, Any]) -> dict[str, Any]:
    """The fields that were given. click has checked them, unless one holds JSON."""
    given, has_json = {}, False
    for field in operation.fields:
        value, hint = _given(field, parsed), _core(field.type)
        if value is None and field.default is REQUIRED:
            raise click.UsageError(f"Missing argument '{field.name.upper()}'.")
        if value is None or value == ():
            continue
        if _takes_json(hint):
            value, has_json = _json(field.name, value), True
        elif isinstance(value, tuple):
            value = dict(map(_pair, value)) if get_origin(hint) is dict else list(value)
        given[field.name] = value
    return operation.validate(given) if has_json else given


def _given(field: Field, parsed: dict[str, Any]) -> Any:
    """A field's value as typed, or from standard input where it is `-` or was piped in."""
    value = parsed[field.name]
    if field.is_positional and isinstance(value, tuple):
        value = " ".join(value) if value else None
    if field.name not in _FROM_STDIN and not _takes_json(_core(field.type)):
        return value
    is_missing = value is None and field.is_positional and not parsed.get("properties") and not parsed.get("facts")
    if value == "-" or (is_missing and not sys.stdin.isatty()):
        return _standard_input() or None
    return value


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


class TextCommand(click.Command):
    """`- a list item`, `-5` and `--force is banned` are text. So is a lone `--force`, where nothing else could be."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if ctx.resilient_parsing else self._text_last(ctx, args))

    def _text_last(self, context: click.Context, arguments: list[str]) -> list[str]:
        """The same arguments, with the text after a `--`."""
        known = [option for option in self.get_params(context) if isinstance(option, click.Option)]
        takes_value = {name: not option.is_flag for option in known for name in option.opts + option.secondary_opts}
        options: list[str] = []
        unknown: list[str] = []
        text: list[str] = []
        rest = iter(arguments)
        for word in rest:
            name = word.partition("=")[0]
            if word == "--":
                text += rest
            elif takes_value.get(word):
                value = next(rest, None)
                if value is None:
                    return [*options, word]  # click says what is missing
                options += [word, value]
            elif name in takes_value or (takes_value.get(word[:2]) and word[2:].isdigit()):
                options.append(word)
            elif _LIKE_AN_OPTION.fullmatch(name):
                unknown.append(word)
            else:
                text.append(word)
        is_sought = self.name in ("search", "recall") and len(unknown) == 1 and not text
        if is_sought and not get_close_matches(unknown[0], takes_value, 1, _MISTYPED):
            return [*options, "--", *unknown]
        return [*options, *unknown, "--", *text]
