"""What every operation's reply has in common. Each operation declares its own reply beside its function."""

from typing import NotRequired

from typing_extensions import TypedDict as TypedDict  # before Python 3.12, pydantic can only describe this one


class Reply(TypedDict):
    notices: NotRequired[list[str]]
    wiki: NotRequired[str]
