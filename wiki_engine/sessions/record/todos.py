"""A project's to-dos: the task list in projects/NAME/todos.md."""

import math
import re
from fnmatch import fnmatchcase

from ...base import caller
from ...editing.text import text_or_template
from ...index import where
from ...index.queries.records import page_paths
from ...pages import edit
from ...store.change import Change
from ...store.store import Store
from ...text.terms import content_stems

TODO_PAGES = where.at_pattern("projects/*/todos.md")
SHARED_WORDS = 0.6  # a to-do that is named in other words must share this much of them
SHOWN_IN_A_NOTICE = 10
_TODO = re.compile(r"^[ \t]*[-*+] \[(?P<mark>.)\] (?P<text>.*?)(?: \(\[\[[^\n]*\]\]\))?[ \t]*\r?$", re.M)


def path_of(project: str) -> str:
    return f"projects/{project}/todos.md"


def is_todo_page(path: str) -> bool:
    return fnmatchcase(path, path_of("*"))


def open_todos(text: str) -> list[str]:
    return [todo["text"] for todo in _TODO.finditer(text) if todo["mark"] == " " and todo["text"]]


def add_todos(store: Store, change: Change, project: str, items: list[str], link: str) -> None:
    """An item that the list has, open or closed, is not added again."""
    if not items:
        return
    text = text_or_template(store, change, path_of(project), project=project)
    held = {todo["text"].casefold() for todo in _TODO.finditer(text)}
    suffix = f" ({link})" if link else ""
    if new := [f"- [ ] {item}{suffix}" for item in dict.fromkeys(items) if item.casefold() not in held]:
        change.write(path_of(project), edit.append(text, "\n".join(new)))


def close_todos(store: Store, change: Change, project: str, names: list[str]) -> list[str]:
    """Tick the to-do that each name means, in the project's list or else in any. Returns those that it ticked."""
    closed = []
    lists = page_paths(store.db, TODO_PAGES)
    if path_of(project) in lists:
        lists = [path_of(project)]
    for name in names:
        todos = [(path, todo) for path in lists for todo in _TODO.finditer(change.page(path).editable)]
        best = max((_likeness(name, todo["text"]) for _, todo in todos), default=0)
        meant = [(path, todo) for path, todo in todos if _likeness(name, todo["text"]) == best >= SHARED_WORDS]
        still_open = [(path, todo) for path, todo in meant if todo["mark"] == " "]
        if len(still_open) == 1:
            path, todo = still_open[0]
            change.write(path, todo.string[: todo.start("mark")] + "x" + todo.string[todo.end("mark") :])
            closed.append(todo["text"])
        elif still_open or not meant:
            others = [todo["text"] for _, todo in still_open or todos if todo["mark"] == " "][:SHOWN_IN_A_NOTICE]
            caller.notify(f"No single to-do matches '{name}', so none was closed. Open: {'; '.join(others) or 'none'}.")
    return closed


def _likeness(name: str, todo: str) -> float:
    """The share of the name's words that the to-do has. The very same text beats any share."""
    if name.casefold().rstrip(".") == todo.casefold().rstrip("."):
        return math.inf
    wanted = set(content_stems(name))
    return len(wanted & set(content_stems(todo))) / len(wanted) if wanted else 0
