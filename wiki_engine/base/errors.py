"""The errors that operations raise. Each message says what happened and what to do."""


class WikiError(Exception):
    """Base of every error that nexus-wiki raises on purpose."""

    code = "unavailable"


class InvalidError(WikiError):
    """The request, a page or a setting is malformed."""

    code = "invalid"


class NotFoundError(WikiError):
    """The wiki, page, section or version does not exist."""

    code = "not_found"


class ConflictError(WikiError):
    """The change would overwrite something that the caller has not seen."""

    code = "conflict"


class TooLargeError(WikiError):
    """The input is past a stated limit."""

    code = "too_large"
