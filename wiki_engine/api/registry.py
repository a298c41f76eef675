"""Declare an operation once; validation, schemas, commands, tools and the reference come from that."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from importlib import import_module
from types import MethodType
from typing import Any, Literal, get_args, get_type_hints

from ..base import caller
from ..base.errors import InvalidError, TooLargeError, WikiError
from ..base.fields import adapter, validated
from ..index.database import sqlite3
from ..sources.memories.follow import follow_files
from ..store.journal import RacedError
from ..store.store import Store
from . import arguments
from .arguments import Field

Fields = dict[str, Any]
Effect = Literal["read", "write", "destructive"]
# The smallest set of tools that offers an operation to agents. `people` is never offered.
Audience = Literal["small", "default", "full", "people"]
REQUIRED: Any = inspect.Parameter.empty
RACES = 20  # how often an operation starts over because an editor saved meanwhile
_WIKI_FIELD = Field("wiki", str | None, None, "The hit's wiki, if it names one.", False)


def _described(documented: Any) -> dict[str, str]:
    return dict(re.findall(r"^ +(\w+): (.+)$", (documented.__doc__ or "").partition("Args:")[2], re.M))


@dataclass(frozen=True)
class Operation:
    """A function of the engine as a method of `Wiki`, a command and a tool.

    Args:
        location: Where the function is, as "package.module:name". A command imports only the one that it runs.
        catches_up: Index the disk first. A read always does unless this is False, and a write does under the lock.
        changes_if: The operation changes something only when this field is set.
        masks_itself: Fields, separated by spaces, that the function needs whole, and masks before it stores them.
        is_new: Says whether a request is for a new page, which is made in the project's wiki.
        routes_itself: Its pages may be in different wikis, so it gets the project's unless the request names one.
    """

    location: str
    effect: Effect
    audience: Audience = "full"
    catches_up: bool | None = None
    changes_if: str = ""
    masks_itself: str = ""
    is_new: Callable[[Fields], bool] | None = None
    routes_itself: bool = False

    # What it is

    @cached_property
    def function(self) -> Callable[..., Any]:
        module, _, name = self.location.partition(":")
        found: Callable[..., Any] = getattr(import_module(f"..{module}", __package__), name)
        return found

    @property
    def description(self) -> str:
        return inspect.cleandoc(self.function.__doc__ or "").partition("Args:")[0].strip()

    @property
    def summary(self) -> str:
        return " ".join(self.description.partition("\n\n")[0].split())

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        """Those of the function, without the store."""
        return list(inspect.signature(self.function).parameters.values())[1:]

    @cached_property
    def _is_routed(self) -> bool:
        """Whether it names a page or a version, which may be another wiki's."""
        return any(parameter.name in ("path", "version") for parameter in self._parameters)

    @cached_property
    def fields(self) -> list[Field]:
        hints = get_type_hints(self.function, include_extras=True)
        described = _described(self.function)
        fields = []
        for parameter in self._parameters:
            name = parameter.name
            if parameter.kind is parameter.VAR_KEYWORD:
                (group,) = get_args(hints[name])
                for member, hint in get_type_hints(group, include_extras=True).items():
                    fields.append(Field(member, hint, None, _described(group)[member], False))
            else:
                is_positional = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
                fields.append(Field(name, hints[name], parameter.default, described[name], is_positional))
        return [*fields, _WIKI_FIELD] if self._is_routed else fields

    @property
    def reply_type(self) -> Any:
        return get_type_hints(self.function)["return"]

    @cached_property
    def _required(self) -> list[str]:
        return [field.name for field in self.fields if field.default is REQUIRED]

    def schema(self) -> dict[str, Any]:
        schema = {"type": "object", "properties": {field.name: _lean_schema(field) for field in self.fields}}
        return {**schema, "required": self._required} if self._required else schema

    # Running it

    def __get__(self, wiki: Any, owner: type | None = None) -> Callable[..., Any]:
        return self._method if wiki is None else MethodType(self._method, wiki)

    @cached_property
    def _method(self) -> Callable[..., Any]:
        positions = [field.name for field in self.fields if field.is_positional]

        @wraps(self.function)
        def method(wiki: Any, /, *positional: Any, **named: Any) -> Any:
            if len(positional) > len(positions) or any(name in named for name in positions[: len(positional)]):
                raise InvalidError(f"Pass each field once, and only {', '.join(positions) or 'none'} by position.")
            return wiki._run(self, self.validate(dict(zip(positions, positional, strict=False)) | named))

        return method

    def validate(self, given: Fields) -> Fields:
        """The given fields, checked and converted."""
        hints = {field.name: field.type for field in self.fields}
        return validated(hints, arguments.as_meant(self.fields, given), self._required)

    def changes(self, fields: Fields) -> bool:
        """Whether this request could change the wiki."""
        if self._is_routed and fields.get("dry_run"):
            return False
        return bool(fields.get(self.changes_if)) if self.changes_if else self.effect != "read"

    def run(self, store: Store, fields: Fields, notices: list[str]) -> dict[str, Any]:
        """Run with fields that are already valid. `notices` holds whatever is still to be told."""
        who = caller.current.get()
        if who.read_only and self.changes(fields):
            raise InvalidError("This connection is read-only, so it cannot change the wiki.")
        if who.is_agent and self.audience == "people":
            raise InvalidError("Only a person can do this. Ask the user to run it with the nexus-wiki command.")
        applied = store.changes_applied
        try:
            with caller.collecting(notices):
                store.refresh()
                reply = self._run_in_its_wiki(store, dict(fields))
        except (OSError, sqlite3.Error) as error:
            then = ", then try again; no page was harmed."
            if store.changes_applied != applied:
                then = ". Pages had been saved by then, so look at `history` before you repeat the request."
            raise WikiError(
                f"The wiki could not be read or written: {error}. Check the free space and permissions of "
                f"{store.settings.root}{then}"
            ) from error
        except RecursionError:
            raise TooLargeError("The request nests too deeply. Flatten it.") from None
        except UnicodeEncodeError:
            raise InvalidError("The request holds text that is not valid Unicode. Send it as UTF-8.") from None
        return reply | {"notices": notices} if notices else reply

    def _run_in_its_wiki(self, project: Store, fields: Fields) -> dict[str, Any]:
        store = project
        if self._is_routed:
            path = fields.get("path")
            if name := fields.pop("wiki", None):
                store = project.wikis.named(name)
            elif path and not self.routes_itself and not (self.is_new and self.is_new(fields)):
                store = project.wikis.holding(path, exactly=bool(self.is_new))
        if self.effect != "read":
            fields = arguments.masked_fields(store, fields, self.masks_itself)
        reply = self._attempt(store, fields, RACES)
        return reply if store is project else reply | {"wiki": project.wikis.name_of(store)}

    def _attempt(self, store: Store, fields: Fields, tries: int) -> dict[str, Any]:
        """A race with an editor, or a damaged index, is met by starting over, as long as nothing was applied."""
        applied = store.changes_applied
        catches_up = self.effect == "read" if self.catches_up is None else self.catches_up
        try:
            if catches_up:
                store.catch_up()
                follow_files(store)
                applied = store.changes_applied
            return dict(self.function(store, **fields))
        except (RacedError, sqlite3.DatabaseError) as error:
            if store.db.is_damaged(error):
                store.db.reset("The index was damaged")
                tries = min(tries, 1)
            elif not isinstance(error, RacedError):
                raise
            if not tries or store.changes_applied != applied:
                raise
        return self._attempt(store, fields, tries - 1)


def _lean_schema(field: Field) -> dict[str, Any]:
    """Without the noise that costs an agent tokens. Of a field's forms, only the first is advertised."""
    schema = adapter(field.type).json_schema()
    schema = next(iter(schema.get("anyOf", [])), schema)
    lean = {key: value for key, value in schema.items() if key not in ("additionalProperties", "minimum", "maximum")}
    if all(field.default is not unsaid for unsaid in (REQUIRED, None, False)):
        lean["default"] = field.default
    return lean | {"description": field.description}
