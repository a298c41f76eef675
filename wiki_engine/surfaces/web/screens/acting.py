"""What a button does: run one operation with the visitor's rights, and go back to say what was done.

A form holds `action` and the operation's fields, either as inputs of their own or, as JSON, in `fields`.
"""

import json
from typing import Any

from starlette.responses import Response

from ....base.errors import InvalidError
from ....base.phrases import counted, first_few
from .. import words
from ..frame import STATUS_CODES, Banner, Visit

NAMED, NAME_CHARS = 2, 70  # how many pages a banner names, and how much of each title
_PREVIEWED = ("undo", "move", "lint")  # these may touch pages that their button does not name
_OWN_INPUTS = ("token", "back", "verb", "fields", "chosen", "parts", "shown", "own")
_OUT_OF_DATE = "This form is out of date. Go back, reload, and try again."
_GONE = "That page or version is not there. It may have been moved or deleted meanwhile; Activity shows it."

Fields = dict[str, Any]


def act(visit: Visit) -> Response:
    if not visit.has_form_token or visit.posted("action") not in words.OPERATION_VERBS:
        return visit.error(_OUT_OF_DATE, 403)
    request = _request(visit)
    verb = _verb(visit, request)
    about = _subject(visit, request, verb)
    if request["action"] in _PREVIEWED and not visit.posted("shown") and not visit.who.read_only:
        preview = visit.wiki.process(request | {"dry_run": True})
        if preview["status"] == "error":
            return _refused(visit, preview)
        changes = _changes(request, preview)
        if _must_be_shown(visit, changes):
            return visit.show("preview", fields=request, verb=verb, about=about, changes=changes)
    reply = visit.wiki.process(request)
    if reply["status"] == "error":
        return _refused(visit, reply)
    done = f"{words.VERBS[verb].done} {about}." if reply.get("version") else f"Nothing had to change for {about}."
    return visit.redirect(visit.back, Banner(done, reply.get("version") or "", reply.get("notices", ())))


def _request(visit: Visit) -> Fields:
    inputs = {name: str(value) for name, value in visit.form.items()}
    request: Fields = {name: value for name, value in inputs.items() if not name.startswith(_OWN_INPUTS)}
    try:
        request = {**json.loads(visit.posted("fields") or "{}"), **request}
        if "chosen" in inputs:  # ticked boxes, each with a page's path and hash
            request["expect"] = dict(json.loads(str(box)) for box in visit.form.getlist("chosen"))
            request["paths"] = list(request["expect"])
        if "parts" in inputs:  # a merged page: the runs that both sides share, and the one chosen of each other pair
            request["text"] = "".join(json.loads(inputs[f"parts-{at}"]) for at in range(int(inputs["parts"])))
    except (KeyError, TypeError, ValueError):
        raise InvalidError("The form is not complete. Go back, make every choice, and try again.") from None
    if request.keys() == {"action"}:
        raise InvalidError("Nothing is selected. Go back, and tick what you mean.")
    return request


def _verb(visit: Visit, request: Fields) -> str:
    if visit.posted("verb") in words.VERBS:
        return visit.posted("verb")
    return "reject" if request.get("reject") else words.OPERATION_VERBS[request["action"]]


def _changes(request: Fields, preview: Fields) -> list[Fields]:
    """What a dry run would do to each page. `undo` says so itself; a merge ends the page that it starts from."""
    if "changes" in preview:
        return list(preview["changes"])
    merged = request.get("path") if request.get("merge") else None
    return [{"path": path, "change": "deleted" if path == merged else "changed"} for path in preview["pages"]]


def _must_be_shown(visit: Visit, changes: list[Fields]) -> bool:
    """A deletion is always shown first. So are several pages, unless the visitor is taking back their last step."""
    if any(change["change"] == "deleted" for change in changes):
        return True
    return len(changes) > 1 and not visit.posted("own")


def _subject(visit: Visit, request: Fields, verb: str) -> str:
    """What a request is about, by name."""
    if paths := request.get("paths"):
        names = [_name(visit, path) for path in paths[:NAMED]]
        return f"{counted(len(paths), 'fact')}: {first_few(names, NAMED, len(paths))}"
    if not request.get("path"):
        versions = visit.wiki.history(version=request.get("version"), limit=1)["versions"]
        return f"“{versions[0]['reason']}”"
    name = _name(visit, request["path"])
    if request["action"] == "relate":
        return f"the link from {name} to {_name(visit, request.get('to'))}"
    if request["action"] == "move":
        return f"{request['path']} into {request.get('to')}"  # twins often have one title
    if request.get("keep_both"):
        return f"{name} and {_name(visit, request.get('other'))}"
    return f"the change to {name}" if verb == "undo" else name


def _name(visit: Visit, path: Any) -> str:
    title = visit.title_of(path)
    return f"“{title}”" if len(title) <= NAME_CHARS else f"“{title[:NAME_CHARS].rstrip()}…”"


def _refused(visit: Visit, reply: Fields) -> Response:
    message = _GONE if reply["code"] == "not_found" else reply["error"]
    return visit.error(message, STATUS_CODES[reply["code"]])
