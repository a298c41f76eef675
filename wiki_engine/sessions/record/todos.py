"""A project's to-dos: the task list in projects/NAME/todos.md."""

import math
import re
from fnmatch import fnmatchcase

from ...base import caller, dates, paths
from ...base.replies import TypedDict
from ...editing.text import text_or_template
from ...index import where
from ...index.queries.records import page_paths
from ...pages import edit
from ...pages.links import wikilink
from ...pages.page import TASK_CHARS, Page, Task
from ...store.change import Change
from ...store.store import Store
from ...text.markdown import WIKILINK
from ...text.overlap import share_held

TODO_PAGES = where.at_pattern("projects/*/todos.md")
SHARED_WORDS = 0.6  # a to-do that is named in other words must share this much of them
SHOWN_IN_A_NOTICE = 10
_SESSION_LINK = re.compile(rf" \({WIKILINK.pattern}\)$")


class Listed(TypedDict, total=False):
    opened: list[str]
    closed: list[str]


def path_of(project: str) -> str:
    return f"projects/{project}/todos.md"


def is_todo_page(path: str) -> bool:
    return fnmatchcase(path, path_of("*"))


def todos_on(page: Page) -> dict[Task, bool]:
    """Each to-do, without the link to its session, and whether it is open."""
    return {task._replace(text=_SESSION_LINK.sub("", task.text)): is_open for task, is_open in page.tasks.items()}


def update_todos(store: Store, project: str, new: list[str], done: list[str], session: str | None = None) -> Listed:
    listed = Listed()
    if new or done:
        with store.change("Update the to-dos") as change:
            if done:
                listed["closed"] = _close(store, change, project, done)
            if new:
                listed["opened"] = _add(store, change, project or paths.slug(store.settings.root.name), new, session)
    return listed


def _add(store: Store, change: Change, project: str, items: list[str], session: str | None) -> list[str]:
    """An item that the list has, open or closed, is not added again.

    What a session leaves is as private as the session, unless the list is shared. Then it does not name the session.
    """
    path = path_of(project)
    page = Page(path, text_or_template(store, change, path, project=project).encode())
    held = {todo.text.casefold() for todo in todos_on(page)}
    link = wikilink(session, dates.day_of(store.clock())) if session and page.prop("scope") != "project" else ""
    suffix = f" ({link})" if link else ""
    if new := [item for item in dict.fromkeys(items) if item[:TASK_CHARS].casefold() not in held]:
        change.write(path, edit.append(page.text, "\n".join(f"- [ ] {item}{suffix}" for item in new)))
        if not (session or page.prop("scope")):
            change.set(path, scope="personal")
    return new


def _close(store: Store, change: Change, project: str, names: list[str]) -> list[str]:
    """Tick the to-do that each name means, in the project's list or else in any."""
    closed = []
    lists = page_paths(store.db, TODO_PAGES)
    if path_of(project) in lists:
        lists = [path_of(project)]
    for name in names:
        todos = [(path, *todo) for path in lists for todo in todos_on(change.page(path)).items()]
        best = max((_likeness(name, todo.text) for _, todo, _ in todos), default=0)
        meant = [todo for todo in todos if _likeness(name, todo[1].text) == best >= SHARED_WORDS]
        still_open = [todo for todo in meant if todo[2]]
        if len(still_open) == 1:
            path, todo, _ = still_open[0]
            lines = change.page(path).editable.split("\n")
            lines[todo.line - 1] = re.sub(r"\[.\]", "[x]", lines[todo.line - 1], count=1)
            change.write(path, "\n".join(lines))
            closed.append(todo.text)
        elif still_open or not meant:
            others = [todo.text for _, todo, is_open in still_open or todos if is_open][:SHOWN_IN_A_NOTICE]
            caller.notify(f"No single to-do matches '{name}', so none was closed. Open: {'; '.join(others) or 'none'}.")
    return closed


def _likeness(name: str, todo: str) -> float:
    """The very same text beats any share of words."""
    return math.inf if name.casefold().rstrip(".") == todo.casefold().rstrip(".") else share_held(name, todo)
