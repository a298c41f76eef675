"""Declare an operation once; validation, schemas, commands, tools and the reference come from that."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Concatenate, Literal, NamedTuple, ParamSpec, get_args, get_type_hints

from ..index.database import is_damage, sqlite3
from ..pages import caller, limits
from ..pages.errors import InvalidError, TooLargeError, WikiError
from ..store.journal import RacedError
from ..store.store import Reply, Store

P = ParamSpec("P")
Effect = Literal["read", "write", "destructive"]
# The smallest set of tools that offers an operation to agents. `people` is never offered.
Audience = Literal["small", "default", "full", "people"]
REQUIRED: Any = inspect.Parameter.empty

# These fields name or match what is already there, so masking them would change their meaning.
_UNMASKED = ("find", "query", "expect", "version", "remote", "out", "id")
_PATHS = ("path", "to", "other", "supersedes")


class Field(NamedTuple):
    name: str
    type: Any
    default: Any
    description: str
    is_positional: bool


def _described(documented: Any) -> dict[str, str]:
    return dict(re.findall(r"^ +(\w+): (.+)$", (documented.__doc__ or "").partition("Args:")[2], re.M))


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Reply]
    effect: Effect
    audience: Audience
    catches_up: bool
    masks_itself: str  # a field that the function needs whole, and masks before it stores it

    @property
    def description(self) -> str:
        return inspect.cleandoc(self.function.__doc__ or "").partition("Args:")[0].strip()

    @property
    def summary(self) -> str:
        return " ".join(self.description.partition("\n\n")[0].split())

    @cached_property
    def fields(self) -> list[Field]:
        hints, described = get_type_hints(self.function, include_extras=True), _described(self.function)
        fields = []
        for name, parameter in list(inspect.signature(self.function).parameters.items())[1:]:
            if parameter.kind is parameter.VAR_KEYWORD:
                (group,) = get_args(hints[name])
                members = get_type_hints(group, include_extras=True)
                fields += [
                    Field(member, hint, None, _described(group)[member], False) for member, hint in members.items()
                ]
            else:
                is_positional = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
                fields.append(Field(name, hints[name], parameter.default, described[name], is_positional))
        return fields

    @cached_property
    def _model(self) -> Any:
        import pydantic

        # Aliases, because a field may be named like one of pydantic's own attributes.
        declared: dict[str, Any] = {
            f"field_{field.name}": (field.type, pydantic.Field(... if field.default is REQUIRED else field.default,
                                                               alias=field.name, description=field.description))
            for field in self.fields
        }  # fmt: skip
        config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
        return pydantic.create_model("Request", __config__=config, **declared)

    def schema(self) -> dict[str, Any]:
        """JSON Schema for the fields, without the noise that costs an agent tokens."""
        full = self._model.model_json_schema()
        schema = {"type": "object", "properties": {name: _lean(field) for name, field in full["properties"].items()}}
        return schema | ({"required": full["required"]} if "required" in full else {})

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        """The given fields, checked and converted. A null counts as left out."""
        from pydantic import ValidationError

        try:
            request = self._model.model_validate({name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            faults = {str(fault["loc"][0]): fault["msg"] for fault in reversed(error.errors()) if fault["loc"]}
            said = "; ".join(f"{name[:40]}: {fault.replace('Extra inputs are not permitted', 'no such field')}"
                             for name, fault in list(faults.items())[:5])  # fmt: skip
            known = ", ".join(field.name for field in self.fields) or "none"
            raise InvalidError(f"{said or 'The request is malformed'}. The fields are: {known}.") from None
        return {name.removeprefix("field_"): getattr(request, name) for name in request.model_fields_set}

    def run(self, store: Store, fields: dict[str, Any]) -> Reply:
        """Run with fields that are already valid."""
        who = caller.current.get()
        if who.read_only and self.effect != "read":
            raise InvalidError("This connection is read-only, so it cannot change the wiki.")
        if who.is_agent and self.audience == "people":
            raise InvalidError("Only a person can do this. Ask the user to run it with the nexus-wiki command.")
        notices = list(store.opening_notices)
        store.opening_notices.clear()
        token = caller.notices.set(notices)
        try:
            if self.effect != "read":
                fields = {
                    k: v if k in _UNMASKED or k == self.masks_itself else _masked(store, k, v)
                    for k, v in fields.items()
                }
            reply = self._attempt(store, fields)
        except (OSError, sqlite3.Error) as error:
            raise WikiError(
                f"The wiki could not be read or written: {error}. Check the free space and permissions of "
                f"{store.settings.root}, then try again; no page was harmed."
            ) from error
        except RecursionError:
            raise TooLargeError("The request nests too deeply. Flatten it.") from None
        except UnicodeEncodeError:
            raise InvalidError("The request holds text that is not valid Unicode. Send it as UTF-8.") from None
        finally:
            caller.notices.reset(token)
        return reply | {"notices": notices} if notices else reply

    def _attempt(self, store: Store, fields: dict[str, Any], tries: int = 20) -> Reply:
        """A race with an editor, or a damaged index, is met by starting over, as long as nothing was applied."""
        applied = getattr(store.applied, "count", 0)
        try:
            if self.catches_up:
                store.catch_up()
            return self.function(store, **fields)
        except (RacedError, sqlite3.DatabaseError) as error:
            if is_damage(error):
                store.db.reset("The index was damaged")
                tries = min(tries, 1)
            elif not isinstance(error, RacedError):
                raise
            if not tries or getattr(store.applied, "count", 0) != applied:
                raise
        return self._attempt(store, fields, tries - 1)


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    """Of a field's forms, the first is the one to advertise; the others are still accepted."""
    schema = {**next(iter(schema.get("anyOf", [])), {}), **schema}
    noise = ("anyOf", "title", "additionalProperties", "minimum", "maximum")
    return {
        key: value for key, value in schema.items() if key not in noise and value is not None and value is not False
    }


def _masked(store: Store, name: str, value: Any) -> Any:
    if isinstance(value, dict):
        pairs = ((store.mask(str(key)), item) for key, item in value.items())
        return {key: _masked(store, key, item) for key, item in pairs}
    if isinstance(value, list):
        return [_masked(store, name, item) for item in value]
    if isinstance(value, str):
        limits.refuse_past(limits.REQUEST_BYTES, len(value), f"'{name}'")
        if "\0" in value:
            raise InvalidError(f"'{name}' holds a NUL character, which text cannot. Remove it.")
    # With its name in front, since `api_key` is what shows a property's value to be a secret.
    return store.mask(f"{name}: {value}", is_path=name in _PATHS)[len(name) + 2 :] if isinstance(value, str) else value


def operation(
    function: Callable[Concatenate[Store, P], Reply],
    effect: Effect,
    audience: Audience = "full",
    catches_up: bool | None = None,
    masks_itself: str = "",
) -> Callable[Concatenate[Any, P], Reply]:
    """Make a function a method of `Wiki`. A read catches up with the disk first; a write does so under the lock."""
    declared = Operation(
        function, effect, audience, effect == "read" if catches_up is None else catches_up, masks_itself
    )

    @wraps(function)
    def method(self: Any, /, *arguments: P.args, **named: P.kwargs) -> Reply:
        positions = [field.name for field in declared.fields if field.is_positional]
        if len(arguments) > len(positions) or any(name in named for name in positions[: len(arguments)]):
            raise InvalidError(f"Pass each field once, and only {', '.join(positions) or 'none'} by position.")
        return declared.run(self._store, declared.validate(dict(zip(positions, arguments, strict=False)) | named))

    method.operation = declared  # type: ignore[attr-defined]
    return method
