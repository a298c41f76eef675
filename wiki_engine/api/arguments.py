"""What happens to a request's fields before an operation sees them."""

from typing import TYPE_CHECKING, Any

from ..pages import limits
from ..pages.errors import InvalidError
from ..store.masked import masked
from ..store.store import Store

if TYPE_CHECKING:
    from .registry import Field

# These fields name or match what is already there, so masking them would change their meaning.
_UNMASKED = ("find", "query", "expect", "version", "remote", "out", "id")
_PATHS = ("path", "to", "other", "supersedes")


def as_meant(fields: list["Field"], given: dict[str, Any]) -> dict[str, Any]:
    """The fields before they are validated. A null counts as left out."""
    return {name: value for name, value in given.items() if value is not None}


def masked_fields(store: Store, given: dict[str, Any], masks_itself: str) -> dict[str, Any]:
    """The fields of an operation that writes, without the secrets in them."""
    spared = (*_UNMASKED, masks_itself)
    return {name: value if name in spared else _masked(store, name, value) for name, value in given.items()}


def _masked(store: Store, name: str, value: Any) -> Any:
    if isinstance(value, dict):
        pairs = ((masked(store.settings, str(key)), item) for key, item in value.items())
        return {key: _masked(store, key, item) for key, item in pairs}
    if isinstance(value, list):
        return [_masked(store, name, item) for item in value]
    if not isinstance(value, str):
        return value
    limits.refuse_past(limits.REQUEST_BYTES, len(value), f"'{name}'")
    if "\0" in value:
        raise InvalidError(f"'{name}' holds a NUL character, which text cannot. Remove it.")
    # With its name in front, since `api_key` is what shows a property's value to be a secret.
    label = f"{name}: "
    return masked(store.settings, label + value, is_path=name in _PATHS)[len(label) :]
