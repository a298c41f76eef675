"""What happens to a request's fields before an operation sees them: they are read as meant, and masked."""

import ast
import inspect
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from ..base import caller, limits, paths
from ..base.errors import InvalidError, WikiError
from ..privacy.private_tags import without_repeats
from ..store.store import Store

_NULLS = ("", "null", "None", "undefined")
_LABELS = ("project", "tags", "subject", "attribute", "files")  # a blank keeps a fact from inheriting one of these
# In these, any text at all can be what was meant: a blank replaces a line with nothing, and "None" is an answer.
_VERBATIM = ("content", "find", "user", "assistant")
_PROSE = ("content", "summary", "asked", "reason", "tradeoffs")  # a list that is sent for one of these is its lines
_WRAPPERS = ("arguments", "args", "kwargs", "input", "parameters", "params")
# These name or match what is already there, so masking them would change their meaning.
_UNMASKED = (
    "path", "paths", "to", "other", "supersedes", "files", "section", "find", "query", "ignore", "expect", "version",
    "remote", "out", "id", "session",
)  # fmt: skip


class Field(NamedTuple):
    name: str
    type: Any
    default: Any
    description: str
    is_positional: bool


def as_meant(fields: list[Field], given: dict[str, Any]) -> dict[str, Any]:
    """Undo the usual slips of a model's arguments. What cannot be read as meant is left for validation to refuse."""
    known = {field.name: field for field in fields}
    meant = {}
    for written, value in _unwrapped(given, known).items():
        name = _field_name(written, known)
        if name != written and name in given:
            name = written  # it was given twice, and neither may silently win
        if name in known:
            value = _value(known[name], value)
        if name == "facts" and isinstance(value, list):  # each has the fields of a single fact
            value = [as_meant(fields, fact) if isinstance(fact, dict) else fact for fact in value]
        if value is not None:
            meant[name] = value
    return meant


def _unwrapped(given: dict[str, Any], known: dict[str, Field]) -> dict[str, Any]:
    if len(given) == 1:
        ((name, value),) = given.items()
        if name in _WRAPPERS and name not in known and isinstance(inner := _parsed(value), dict):
            return inner
    return given


def _field_name(written: str, known: dict[str, Field]) -> str:
    """`dryRun`, `dry-run` and `Dry_Run` are `dry_run`, and `tag` is `tags`."""
    if written in known or not isinstance(written, str):
        return written
    return next((name for name in known if _squashed(written) in (_squashed(name), name.removesuffix("s"))), written)


def _squashed(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def _forms(hint: Any) -> Iterator[Any]:
    """The types, and the literal values, that a field accepts."""
    origin = get_origin(hint)
    if origin in (Union, UnionType):
        for member in get_args(hint):
            yield from _forms(member)
    elif origin is Annotated:
        yield from _forms(get_args(hint)[0])
    elif origin is Literal:
        yield from get_args(hint)
    else:
        yield origin or hint


def _value(field: Field, value: Any) -> Any:
    """None, if the field was meant to be left out."""
    forms = list(_forms(field.type))
    if isinstance(value, list) and len(value) == 1 and not isinstance(value[0], list):
        if list not in forms:
            value = value[0]
        elif str in forms and _is_flat_list(inner := _parsed(value[0])):
            value = inner
    if isinstance(value, str) and field.name not in _VERBATIM:
        value = _from_text(field, forms, value)
    if isinstance(value, list) and list not in forms:
        value = _joined(field.name, value)
    if value in ([], {}) and str not in forms and field.default is None:
        return None
    if list in forms and type(value) in (str, dict) and type(value) not in forms:
        return [value]
    return value


def _from_text(field: Field, forms: list[Any], written: str) -> Any:
    text = written.strip()
    for form in forms:
        if isinstance(form, str) and _squashed(form) == _squashed(text):
            return form
    if text in _NULLS and (str not in forms or _is_filler(field, text)):
        return None
    if list in forms or dict in forms:
        parsed = _parsed(text)
        if isinstance(parsed, dict) and (dict in forms or str not in forms):
            return parsed
        if list in forms and _is_flat_list(parsed):
            return parsed
        if list in forms and re.fullmatch(r"\[[\w#/.-]+(?:, *[\w#/.-]+)*\]", text):  # a list without its quotes
            return re.split(r", *", text[1:-1])
    return written if str in forms else text


def _is_filler(field: Field, nothing: str) -> bool:
    """A model fills the fields that it has no use for with a blank or "null". A person's program means its text."""
    if field.default is inspect.Parameter.empty:
        return False
    return caller.current.get().is_agent or (not nothing and field.name not in _LABELS)


def _parsed(value: Any) -> Any:
    """A list or an object that came as JSON text, or as Python prints one. Anything else stays as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
        if len(value) <= limits.FRONTMATTER_CHARS:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return ast.literal_eval(value.strip())
    return value


def _is_flat_list(value: Any) -> bool:
    """The link [[2026]] is valid JSON too, but not that."""
    return isinstance(value, list) and not any(isinstance(item, list) for item in value)


def _joined(name: str, items: list[Any]) -> Any:
    """A list that was sent where text belongs."""
    if not items:
        return None
    if not all(isinstance(item, str) for item in items):
        return items
    if name == "type":
        return ",".join(items)
    return "\n".join(items) if name in _PROSE else items


def masked_fields(store: Store, given: dict[str, Any], masks_itself: str) -> dict[str, Any]:
    """The fields of an operation that writes, without the secrets that they would add to the wiki.

    `masks_itself` names, with spaces between them, the fields that the operation must get whole.
    """
    from ..privacy.mask import masked  # a read has no use for their many patterns
    from ..sessions.record.private_words import private_words

    held, spared, who = _text_of(store, given.get("path")), masks_itself.split(), caller.current.get()
    known = private_words(store) if who.is_agent and not who.is_host else set()

    def mask(text: str) -> str:
        return without_repeats(masked(store.settings, text, held=held), known, held)

    return {name: value if name in spared else _masked(name, value, mask) for name, value in given.items()}


def _text_of(store: Store, path: Any) -> str:
    """What the page that a request names already holds."""
    with suppress(WikiError):  # the operation itself says what is wrong with a path
        if isinstance(path, str) and (page := store.get(paths.page_path(path))):
            return page.text
    return ""


def _masked(name: str, value: Any, mask: Callable[[str], str], is_property: bool = False) -> Any:
    """A property is masked together with its name, since it is `api_key` that shows a value to be a secret."""
    if name in _UNMASKED and not is_property:
        return value
    if isinstance(value, dict):
        is_property |= name == "properties"
        items = [(mask(str(key)) if is_property else key, item) for key, item in value.items()]
        return {key: _masked(key, item, mask, is_property) for key, item in items}
    if isinstance(value, list):
        return [_masked(name, item, mask, is_property) for item in value]
    if not isinstance(value, str):
        return value
    limits.refuse_past(limits.REQUEST_BYTES, len(value), f"'{name}'")
    if "\0" in value:
        raise InvalidError(f"'{name}' holds a NUL character, which text cannot. Remove it.")
    label = f"{name}: " if is_property else ""
    return mask(label + value).removeprefix(label)
