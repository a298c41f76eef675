"""What a button does: run one operation with the visitor's rights, and go back to say what was done.

A form holds `action` and the operation's fields, either as inputs of their own or, as JSON, in `fields`. Among those,
`seen` has the hash of each page that the screen spoke of, which is empty for a page that it showed as deleted.
"""

import json
from typing import Any

from starlette.responses import Response

from ....base.errors import InvalidError
from ....base.phrases import counted, first_few, shortened
from ....pages.page import content_hash
from .. import words
from ..frame import STATUS_CODES, Banner, Visit

NAMED, NAME_CHARS = 2, 70  # how many pages a banner names, and how much of each title
_PREVIEWED = ("undo", "move", "lint", "promote")  # these may touch pages that their button does not name
_OWN_INPUTS = ("token", "back", "verb", "fields", "chosen", "parts", "shown")
_OUT_OF_DATE = "This form is out of date, so nothing was done. Look at it again."
_GONE = "That page or version is not there. It may have been moved or deleted meanwhile; Activity shows it."
_CHANGED = "{} has changed since it was shown, so nothing was done. Look at it again."
_BY_HAND = "To go back all the same, press “Restore this text” in the page's history."

Fields = dict[str, Any]


def act(visit: Visit) -> Response:
    if not visit.has_form_token or visit.posted("action") not in words.OPERATION_VERBS:
        return visit.error(_OUT_OF_DATE, 403)
    request = _request(visit)
    seen, verb = request.pop("seen"), _verb(visit, request)
    for path, shown in seen.items():
        if visit.page_at(path).get("hash", "") != shown:
            return visit.error(_CHANGED.format(_name(visit, path)), 409, pages=[path])
    about = _subject(visit, request, verb)
    if request["action"] in _PREVIEWED and not visit.who.read_only:
        preview = visit.wiki.process(request | {"dry_run": True})
        if preview["status"] == "error":
            return _refused(visit, request, preview)
        changes = _changes(visit, request, preview)
        if _goes_beyond(request, seen, changes) and (digest := _digest(visit, changes)) != visit.posted("shown"):
            fields = request | {"seen": seen}
            return visit.show("preview", fields=fields, verb=verb, about=about, changes=changes, digest=digest)
    reply = visit.wiki.process(request)
    if reply["status"] == "error":
        return _refused(visit, request, reply)
    if "text" in request or verb == "restore":  # the page may have another title now
        about = _subject(visit, request, verb)
    done = f"{words.VERBS[verb].done} {about}." if reply.get("version") else f"Nothing had to change for {about}."
    notices = [*_effects(visit, request, reply), *map(words.without_commands, reply.get("notices", ()))]
    named = [*request.get("paths", []), *map(request.get, ("path", "other", "to"))]
    seen = visit.hashes(*named, *reply.get("superseded", []), *reply.get("restored", []))
    return visit.redirect(visit.back, Banner(done, reply.get("version") or "", notices, seen))


def _request(visit: Visit) -> Fields:
    inputs = {name: str(value) for name, value in visit.form.items()}
    request: Fields = {name: value for name, value in inputs.items() if not name.startswith(_OWN_INPUTS)}
    try:
        request = {**json.loads(visit.posted("fields") or "{}"), **request}
        request["seen"] = dict(request.get("seen", {}))
        for box in visit.form.getlist("chosen"):  # each holds what the fact's own button does
            fields = json.loads(str(box))
            request.setdefault("paths", []).append(fields["path"])
            request.setdefault("expect", {}).update(fields["expect"])
            request["seen"].update(fields["seen"])
        if "parts" in inputs:  # a merged page: the runs that both sides share, and the one chosen of each other pair
            request["text"] = "".join(json.loads(inputs[f"parts-{at}"]) for at in range(int(inputs["parts"])))
    except (KeyError, TypeError, ValueError):
        raise InvalidError("The form is not complete. Go back, make every choice, and try again.") from None
    if request.keys() == {"action", "seen"}:
        raise InvalidError("Nothing is selected. Go back, and tick what you mean.")
    return request


def _verb(visit: Visit, request: Fields) -> str:
    if visit.posted("verb") in words.VERBS:
        return visit.posted("verb")
    return "reject" if request.get("reject") else words.OPERATION_VERBS[request["action"]]


def _changes(visit: Visit, request: Fields, preview: Fields) -> list[Fields]:
    """What a dry run would do to each page. `undo` says so itself; a merge ends the page that it starts from."""
    if "changes" in preview:
        return list(preview["changes"])
    if request["action"] == "promote":
        kinds = dict.fromkeys(request.get("paths") or [preview["path"]], "accepted")
        kinds |= dict.fromkeys(preview["superseded"], "replaced")
        return [{"path": path, "change": kind, "title": visit.title_of(path)} for path, kind in kinds.items()]
    merged = request.get("path") if request.get("merge") else None
    return [{"path": path, "change": "deleted" if path == merged else "changed"} for path in preview["pages"]]


def _goes_beyond(request: Fields, seen: Fields, changes: list[Fields]) -> bool:
    """Whether it deletes a page, or touches one that the screen did not speak of."""
    if request["action"] == "promote":
        return any(change["change"] == "replaced" and change["path"] not in seen for change in changes)
    if any(change["change"] == "deleted" for change in changes):
        return True
    return len(changes) > 1 and any(change["path"] not in seen for change in changes)


def _digest(visit: Visit, changes: list[Fields]) -> str:
    """What a preview showed. It is shown again if any of that is different by the time that it is agreed to."""
    return content_hash(str([(change, visit.page_at(change["path"]).get("hash")) for change in changes]).encode())


def _effects(visit: Visit, request: Fields, reply: Fields) -> list[str]:
    """What became of other facts."""
    retired = [] if "text" in request else reply.get("superseded", [])
    if reply.get("relation") == "supersedes" and reply["state"] == "active":
        retired = [reply["to"]]
    effects = {"No longer believed": retired, "Believed again": reply.get("restored", [])}
    return [f"{effect}: {_names(visit, paths)}." for effect, paths in effects.items() if paths]


def _subject(visit: Visit, request: Fields, verb: str) -> str:
    """What a request is about, by name."""
    if paths := request.get("paths"):
        return f"{counted(len(paths), 'fact')}: {_names(visit, paths)}"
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


def _names(visit: Visit, paths: list[str]) -> str:
    return first_few([_name(visit, path) for path in paths[:NAMED]], NAMED, len(paths))


def _name(visit: Visit, path: Any) -> str:
    return f"“{shortened(visit.title_of(path), NAME_CHARS)}”"


def _refused(visit: Visit, request: Fields, reply: Fields) -> Response:
    """With a link to the history of each page that stands in the way."""
    if reply["code"] == "not_found":
        return visit.error(_GONE, 404)
    message, paths = words.without_commands(reply["error"]), [request.get("path", ""), request.get("other", "")]
    if request["action"] == "undo" and reply["code"] == "conflict":
        (version,) = visit.wiki.history(version=request["version"])["versions"]
        message, paths = f"{message} {_BY_HAND}", version["paths"]
    pages = [path for path in paths if path and path in reply["error"]]
    return visit.error(message, STATUS_CODES[reply["code"]], pages=pages[:NAMED])
