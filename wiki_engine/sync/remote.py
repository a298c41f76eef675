"""Where a wiki's remote is, and talking to it. The wiki is never locked meanwhile."""

import os
import re
import sys
import threading
from pathlib import Path
from typing import NamedTuple

from ..base import caller, paths
from ..base.errors import InvalidError
from ..base.roots import HISTORY, durable_folder
from ..base.settings import user_config
from ..git.branches import is_branch_name, own_remote
from ..git.repository import BRANCH, Repository
from ..git.run import GitError
from ..pages.page import content_hash
from ..store.store import Store

SECONDS = 300
_WIKI_ID = "wiki-id"  # a file in the history
_OTHER_HASH = re.compile(r"mismatched algorithms|hash algorithm")
_OVERTAKEN = re.compile(r"fetch first|non-fast-forward|cannot lock ref|failed to update")


class OvertakenError(GitError):
    """Someone else has pushed since the fetch."""


def spelled(remote: str) -> str:
    """A URL as it is, or a path made absolute."""
    if re.match(r"-|\w+::|\s*$", remote) or not remote.isprintable():
        raise InvalidError(f"'{remote}' is not a git URL or path.")
    is_url = "://" in remote or re.match(r"[^/\\]{2,}:", remote)
    return remote if is_url else os.path.abspath(os.path.expanduser(remote))


class Address(NamedTuple):
    url: str
    branch: str = ""  # the remote's main one, if empty


def chosen_address(store: Store, remote: str | None, branch: str | None) -> Address:
    """What a request leaves out is as it was remembered. A branch alone is one of the project's own remote."""
    known = _remembered(store)
    if branch is not None and not is_branch_name(store.folder, branch):
        raise InvalidError(f"'{branch[:100]}' cannot be the name of a git branch. Take a plain one, such as `wiki`.")
    url = spelled(remote) if remote else known.url
    if branch and not remote and not known.branch:
        url = (own := own_remote(store.settings.root)) and spelled(own)
    if not url:
        who = "The project's git" if branch else "This wiki"
        raise InvalidError(f"{who} has no remote yet. Give one: nexus-wiki sync URL.")
    return Address(url, branch or (known.branch if url == known.url else ""))


def without_password(url: str) -> str:
    return re.sub(r"//[^/@]+@", "//", url)


# The remote is noted among the user's own settings, since a cloned project must not choose where pages are sent.
# The note is named for the project's folder. A second, named for a random id in the history, says which folder
# that was, so that the first can follow a project that is renamed.


def _notes() -> Path:
    return user_config().with_name("remotes")


def _url_note(root: Path) -> Path:
    return _notes() / f"{paths.slug(root.name)}-{content_hash(bytes(root))}"


def _root_note(history: Path) -> Path | None:
    file = history / _WIKI_ID
    return _notes() / f"id-{content_hash(file.read_bytes())}" if file.is_file() else None


def remembered_remote(store: Store) -> str:
    """The remote's URL, or the empty text."""
    return _remembered(store).url


def _remembered(store: Store) -> Address:
    root, root_note = store.settings.root, _root_note(store.history.directory)
    if not _url_note(root).exists() and root_note and root_note.exists():
        former = Path(os.fsdecode(root_note.read_bytes()))
        is_a_copy = _root_note(durable_folder(former) / HISTORY) == root_note
        if not is_a_copy and _url_note(former).exists():
            _url_note(former).replace(_url_note(root))
            root_note.write_bytes(bytes(root))
    lines = _url_note(root).read_text("utf-8").strip().splitlines() if _url_note(root).exists() else []
    return Address(*lines[:2]) if lines else Address("")


def remember_remote(store: Store, address: Address) -> None:
    root = store.settings.root
    _notes().mkdir(parents=True, exist_ok=True)
    if _remembered(store) != address:
        _url_note(root).write_text("\n".join(address), "utf-8")
    root_note = _root_note(store.history.directory)
    if not (root_note and root_note.exists() and root_note.read_bytes() == bytes(root)):
        wiki_id = os.urandom(16).hex()
        (_notes() / f"id-{content_hash(wiki_id.encode())}").write_bytes(bytes(root))
        store.history.put(_WIKI_ID, wiki_id)


def _mark_note(address: Address) -> Path:
    return _notes() / f"private-{content_hash(' '.join(address).encode())}"


def marked(address: Address) -> bool | None:
    """Whether the user has said that this remote is theirs alone; None if they have said neither."""
    note = _mark_note(address)
    return note.read_text() == "True" if note.exists() else None


def mark(address: Address, is_private: bool) -> None:
    _notes().mkdir(parents=True, exist_ok=True)
    _mark_note(address).write_text(str(is_private))


class Remote:
    def __init__(self, repository: Repository, address: Address) -> None:
        self.repository = repository
        self.address = address
        self._branch = f"refs/heads/{address.branch}" if address.branch else BRANCH

    def fetch(self) -> str | None:
        """The remote's newest commit, or None if it is still empty."""
        try:
            is_there = self._fetch_branch()
            if not (is_there or self.address.branch) and (other := self._other_branch()):
                self._branch = other
                is_there = self._fetch_branch()
            return self.repository.resolve("FETCH_HEAD")[0] if is_there else None
        except GitError as error:
            _refuse_other_hash(error)
            raise GitError(f"The remote could not be reached, and nothing changed here: {error}") from error

    def _fetch_branch(self) -> bool:
        """Returns whether the remote has it."""
        try:
            self._talk("fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", what=self._branch)
        except GitError as error:
            if "couldn't find remote ref" not in error.said:
                raise
            return False
        return True

    def _other_branch(self) -> str | None:
        """Of a remote without `main`: its default branch, or else its only one."""
        listed = self._talk("ls-remote", "--symref").decode(errors="replace")
        branches = re.findall(r"^[0-9a-f]+\t(refs/heads/.+)$", listed, re.M)
        defaults = [name for name in re.findall(r"^ref: (\S+)\tHEAD$", listed, re.M) if name in branches]
        if len(branches) > 1 and not defaults:
            raise InvalidError(
                "The remote has several branches, and neither `main` nor a default. Nothing was sent. "
                "Name one for the wiki with `--branch`."
            )
        return next(iter(defaults or branches), None)

    def push(self, commit: str) -> None:
        try:
            self._talk("push", "--quiet", what=f"{commit}:{self._branch}")
        except GitError as error:
            _refuse_other_hash(error)
            kind = OvertakenError if _OVERTAKEN.search(error.said) else GitError
            raise kind(f"The remote's changes are merged here, but it refused ours: {error}") from error

    def _talk(self, *command: str, what: str = "") -> bytes:
        target = [self.address.url, what] if what else [self.address.url]
        if not _is_someone_at_a_terminal():
            return self.repository.git(*command, "--", *target, timeout=SECONDS)
        # They may take their time over a password or a large first sync, and can press Ctrl-C.
        prompts = {"GIT_TERMINAL_PROMPT": os.environ.get("GIT_TERMINAL_PROMPT", "1")}
        return self.repository.git(*command, "--", *target, env=prompts)


def _is_someone_at_a_terminal() -> bool:
    is_in_front = threading.current_thread() is threading.main_thread()
    return is_in_front and not caller.current.get().is_agent and sys.stdin is not None and sys.stdin.isatty()


def _refuse_other_hash(error: GitError) -> None:
    if _OTHER_HASH.search(error.said):
        raise InvalidError(
            "The remote names its objects by SHA-256, and a wiki's history by SHA-1. Nothing was sent. "
            "Make the remote with `git init --bare --object-format=sha1`."
        ) from error
