"""What a kind of job is made of, and the checks that answers share."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ...base.errors import InvalidError
from ...store.store import Store
from ...text.overlap import is_drawn_from
from ..checks.survey import Survey

SHORTEST_TEXT, DRAWN_SHARE = 4, 0.5

Data = dict[str, Any]  # what goes into a job's prompt; a key that starts with `_` is no part of the job's id
Answer = dict[str, Any]
Due = Iterator[tuple[str, Data]]  # what each job is about, and its data


@dataclass
class Workplace:
    """The wiki that a job is in, and the project's, which is another one for a job in the personal wiki."""

    store: Store
    project: Store

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.store)


class JobKind(NamedTuple):
    due: Callable[[Workplace], Due]
    prompt: str | Callable[[Workplace, Data], str]  # the task, which follows the data; or what writes the whole prompt
    apply: Callable[[Workplace, str, Data, Answer], object]
    most: int = 20  # of these jobs are offered at a time
    changes_facts: bool = False  # so that under review no model's answer could be applied
    is_noted: bool = True  # False where the pages themselves show that it is done
    can_wait: Callable[[Workplace, Data], bool] = lambda place, data: False  # for more work to share its call


def drawn_from(source: object, value: object, name: str, longest: int) -> str:
    """One line from an answer, which must be drawn from the prompt's data."""
    if not isinstance(value, str) or not SHORTEST_TEXT <= len(value) <= longest:
        raise InvalidError(f"The answer needs '{name}': text of at most {longest} characters.")
    if not is_drawn_from(value, json.dumps(source, ensure_ascii=False), DRAWN_SHARE):
        raise InvalidError(f"'{name}' is not drawn from the data: {value[:80]}")
    return " ".join(value.split())
