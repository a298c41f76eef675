"""What a kind of job is made of, and the checks that answers share."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ...base.errors import InvalidError
from ...store.store import Store
from ...text.overlap import share_held
from ...text.terms import content_stems
from ..checks.survey import Survey

LONGEST_LIST = 20
SHORTEST_TEXT, FACT_CHARS = 4, 300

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


class Kind(NamedTuple):
    due: Callable[[Workplace], Due]
    prompt: str | Callable[[Workplace, Data], str]  # the task, which follows the data; or what writes the whole prompt
    apply: Callable[[Workplace, str, Data, Answer], object]
    most: int = 20  # of these jobs are offered at a time
    changes_beliefs: bool = False  # so that under review no model's answer could be applied
    is_noted: bool = True  # False where the pages themselves show that it is done
    can_wait: Callable[[Workplace, Data], bool] = lambda place, data: False  # for more work to share its call


def drawn_from(source: object, value: object, name: str, longest: int) -> str:
    """One line from an answer. It must be drawn from the prompt's data, which stops babble and invention."""
    if not isinstance(value, str) or not SHORTEST_TEXT <= len(value) <= longest:
        raise InvalidError(f"The answer needs '{name}': text of at most {longest} characters.")
    stems = content_stems(value)
    is_invented = share_held(value, json.dumps(source, ensure_ascii=False)) < 0.5
    is_babble = len(set(stems)) < len(stems) / 3
    if is_invented or is_babble:
        raise InvalidError(f"'{name}' is not drawn from the data: {value[:80]}")
    return " ".join(value.split())


def summary(data: Data, answer: Answer, longest: int) -> str:
    return drawn_from(data, answer.get("summary"), "summary", longest)


def listed(answer: Answer, name: str) -> list[Any]:
    value = answer.get(name, [])
    if not isinstance(value, list) or len(value) > LONGEST_LIST:
        raise InvalidError(f"'{name}' must be a list of at most {LONGEST_LIST} items.")
    return value
