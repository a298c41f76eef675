"""Tie a fact to the files and names in the project that it is about."""

import re
from contextlib import suppress

from ..base import caller, limits
from ..git.run import NoAnswerError
from ..pages.frontmatter import as_list
from ..store.change import Change
from ..store.store import Store
from .checkout import Checkout
from .citations import Citation, cited_files, definition, fingerprint, is_attachment, is_pattern, mentions

MOST_FILES = 100
MOST_PATHS, MOST_NAMES = 20, 6  # that are looked up for one text
COMMON = 20  # a name that stands in more files than this is the project's vocabulary, and no one place

_PLACE = re.compile(r"(?P<file>.+?)(?:(?::|#L)(?P<first>\d+)(?:-L?(?P<last>\d+))?(?::\d+)?|(?:::|#|:)(?P<name>\w+))?")
_URL = re.compile(r"\w+://\S+")
_PATH = re.compile(
    r"(?<![\w./~-])[\w./-]*(?:/[\w.-]*[\w/]|\w\.[A-Za-z]\w{0,9}|(?<![\w.])\.[a-z]\w+|\w/)(?::\d+(?:-\d+)?)?"
)
_QUOTED = re.compile(r"`([\w.:/-]+)(?:\([^`]*\))?`")
_CALLED = re.compile(r"\b([A-Za-z_]\w+)\(\)")
_SNAKE_CASE = re.compile(r"\b_*[A-Za-z][A-Za-z\d]*(?:_[A-Za-z\d]+)+\b")
_CAMEL_CASE = re.compile(r"\b[A-Za-z][a-z\d]+(?:[A-Z][a-z\d]+)+\b")
_SECRETS = re.compile(r"(?:^|/)\.env[^/]*$|\.(?:pem|key)$")  # even a fingerprint of these stays out of a page


def ties(checkout: Checkout, text: str, files: list[str], source: str = "") -> dict[str, list[str] | None]:
    """The `files` and `code` properties of a fact, from the files given, its source and its text."""
    limits.refuse_past(MOST_FILES, len(files), "`files`", "paths (name their folder instead)")
    places = [_given(checkout, written) for written in files if written not in (".", "./")]
    cited: list[Citation] = []
    with suppress(NoAnswerError):
        places += _found(checkout, source, text)
        cited = _names_in(checkout, text, places)
    for file, detail in places:
        if not any(citation.file == file for citation in cited):
            cited.append(_whole(checkout, file, detail))
    named = list(dict.fromkeys([*(file for file, _ in places), *(citation.file for citation in cited)]))
    code = [str(citation) for citation in cited if citation.name or citation.fingerprint]
    return {"files": named or None, "code": code or None}


Place = tuple[str, re.Match[str] | None]  # a file, and how it was written: perhaps with lines or a name


def _given(checkout: Checkout, written: str) -> Place:
    detail = None if checkout.exists(written) else _PLACE.fullmatch(written.strip())
    file = checkout.named(detail["file"] if detail else written)
    if checkout.is_present and not is_pattern(file) and not checkout.exists(file):
        caller.notify(f"The project has no file {file}, so the fact will be marked as stale until it has.")
    return file, detail


def _found(checkout: Checkout, source: str, text: str) -> list[Place]:
    """The paths in a fact that exist. A bare file name counts if only one file has it."""
    prose = _URL.sub(" ", text)
    quoted = [word for word in _QUOTED.findall(prose) if word.endswith("file")]  # Makefile, Dockerfile
    origin = [source.removeprefix("file:")] if _PATH.match(source.removeprefix("file:")) else []
    places: list[Place] = []
    for written in list(dict.fromkeys([*origin, *_PATH.findall(prose), *quoted]))[:MOST_PATHS]:
        detail = _PLACE.fullmatch(written)
        file = checkout.inside(detail["file"]) if detail else None
        if not file or file.split("/")[0] in (".git", ".nexus") or checkout.is_page(file):
            continue
        if checkout.exists(file):
            places.append((file, detail))
        elif len(matches := checkout.ending_in(file)) == 1 and not checkout.is_page(matches[0]):
            places.append((matches[0], detail))
    return places


def _names_in(checkout: Checkout, text: str, places: list[Place]) -> list[Citation]:
    """The code names in a fact, each looked for in the fact's own files first, and then in the project."""
    own_files = [file for file, _ in places]

    def without_path(found: re.Match[str]) -> str:
        """`Cart.total` looks like a file's name too, and must stay."""
        return " " if "/" in found[0] or any(file.endswith(found[0]) for file in own_files) else found[0]

    prose = _PATH.sub(without_path, _URL.sub(" ", text))
    surely_code = [*_CALLED.findall(prose), *_SNAKE_CASE.findall(prose)]
    quoted = [re.split(r"\.|::", word)[-1] for word in _QUOTED.findall(prose)]
    written = [detail["name"] for _, detail in places if detail and detail["name"]]
    names = [name for name in [*written, *surely_code, *quoted, *_CAMEL_CASE.findall(prose)] if name.isidentifier()]
    cited = []
    for name in list(dict.fromkeys(names))[:MOST_NAMES]:
        citation = _locate(checkout, name, own_files, is_code=name in surely_code + written)
        # A plain word in backticks is as often a command or a value, and some file always defines one like it.
        if not citation and (name in surely_code or not name.islower()):
            holders = checkout.holding(name)
            is_particular = len(holders) <= COMMON and len(_defining(checkout, name, holders)) <= 1
            citation = _locate(checkout, name, holders, is_code=name in surely_code) if is_particular else None
        if citation:
            cited.append(citation)
    return cited


def _defining(checkout: Checkout, name: str, files: list[str]) -> list[str]:
    return [file for file in files if definition(checkout.text(file), name)]


def _locate(checkout: Checkout, name: str, files: list[str], is_code: bool) -> Citation | None:
    """Where a name is defined; or else, if it can only be code, where it is used."""
    for file in _defining(checkout, name, files):
        return Citation(file, name, _fingerprint(file, definition(checkout.text(file), name)))
    users = (file for file in files if is_code and mentions(checkout.text(file), name))
    return next((Citation(file, name) for file in users), None)


def _whole(checkout: Checkout, file: str, detail: re.Match[str] | None) -> Citation:
    """A file in which the fact names nothing, or the lines of it that were cited."""
    code = checkout.text(file)
    if detail and detail["first"]:
        first = int(detail["first"])
        code = "\n".join(code.split("\n")[max(first - 1, 0) : int(detail["last"] or first)])
    return Citation(file, "", _fingerprint(file, code))


def _fingerprint(file: str, code: str) -> str:
    return "" if _SECRETS.search(file) else fingerprint(code)


def retie(store: Store, change: Change, path: str) -> None:
    """Tie a fact to the code as it is now: renames are followed, and what is gone is let go."""
    checkout, page = Checkout(store.settings), change.page(path)
    if not checkout.is_present:
        return
    try:
        places = [checkout.place_of(file) for file in cited_files(page.props)]
    except NoAnswerError:
        return
    kept = [place for place in places if place and checkout.inside(place)]
    tied = ties(checkout, page.body, kept[:MOST_FILES], page.prop("source"))
    attachments = [file for file in as_list(page.props.get("files")) if is_attachment(file)]
    tied["files"] = [*attachments, *(tied["files"] or [])] or None
    if not change.attempt(lambda change: change.set(path, **tied)):
        caller.notify(f"{path} stays tied to the code as it was, until a person confirms it.")
