"""Compare two statements by their words."""

from typing import Literal

from ..pages.wording import gives_another_value, proof
from ..pages.wording import wording_of as analyse

__all__ = ["analyse", "compare"]


def compare(old_text: str, new_text: str) -> Literal["same", "updates", "conflicts", "unrelated"]:
    return proof(old_text, new_text) or ("conflicts" if gives_another_value(old_text, new_text) else "unrelated")
