"""Only a person loosens a safeguard. The project's git can tighten one, but no checkout, stash or pull takes one back.

The strictest that config.toml has said is *held* in the durable folder, and `load_settings` obeys that too. It gives
way only to an edit of that very setting on this machine, whether that is committed yet or not.
"""

import json
import re
from pathlib import Path
from typing import Any

from ...base.caller import notify
from ...base.roots import Worktree
from ...base.saving import save_whole
from ...base.settings import COPIES, HELD, SAFEGUARDS, read_held, safeguards_in, tightened
from ...git.project import ProjectGit
from ...index.database import Database
from ...pages.page import content_hash

_CONFIG = "config.toml"
_MOVE = re.compile(r"^\w+ (?P<commit>\w+) .*?\t(?P<is_commit>commit(?: \((?:amend|initial)\))?:)?", re.M)
Values = dict[str, Any]


def hold_safeguards(home: Path, durable: Path, tree: Worktree, db: Database) -> None:
    """Git's log of where HEAD has been also shows a setting that was committed and left behind since the last look."""
    config, moves = home / _CONFIG, tree.own / "logs" / "HEAD"
    text = config.read_bytes() if config.is_file() else None
    seen = [content_hash(text or b""), moves.stat().st_size if moves.is_file() else 0]
    if read_held(durable).get("seen") == seen:
        return
    with db.lock():
        noted = read_held(durable)
        now = safeguards_in(text, config)
        held = noted.get("values", SAFEGUARDS | now)
        if noted:
            new_moves = moves.read_bytes()[noted["seen"][1] :] if seen[1] else b""
            for before, after in _edits(home, noted["said"], text, new_moves.decode(errors="replace")):
                held = _edited(held, before, after)
        held = tightened(SAFEGUARDS | now if text is not None else held, held)
        said = noted.get("said", {}) if text is None else now
        (durable / COPIES).mkdir(exist_ok=True)
        save_whole(durable / HELD, json.dumps({"seen": seen, "said": said, "values": held}).encode())
    if said != noted.get("said") and (warning := describe_held(durable)):
        notify(warning)


def _edits(home: Path, said: Values, text: bytes | None, moves: str) -> list[tuple[Values, Values]]:
    """What a person has done to the file, as its safeguards before and after. `said` is what it last had."""
    project, config = ProjectGit(home), home / _CONFIG
    is_tracked = project.tracks(_CONFIG)
    edits = []
    for move in _MOVE.finditer(moves) if is_tracked or text is None else ():
        if (after := project.text_in(move["commit"], _CONFIG)) is not None:
            before = project.text_in(f"{move['commit']}^", _CONFIG) if move["is_commit"] else after
            if before != after:
                edits.append((safeguards_in(before), safeguards_in(after)))
            if before != after or not move["is_commit"]:
                said = safeguards_in(after)
    if text is not None and not (is_tracked and project.holding({_CONFIG: text})):
        edits.append((said, safeguards_in(text, config)))
    return edits


def _edited(held: Values, before: Values, after: Values) -> Values:
    """A list loses the entries that the edit took out, or all of them if it says `[]`."""
    held = dict(held)
    for name, default in SAFEGUARDS.items():
        if before.get(name) != after.get(name):
            value = after.get(name, default)
            if isinstance(value, list) and after.get(name) != []:
                value = [entry for entry in held[name] if entry not in before.get(name, []) + value] + value
            held[name] = value
    return held


def describe_held(durable: Path) -> str:
    """The safeguards that are in force though config.toml no longer has them; empty if there are none."""
    noted = read_held(durable)
    said = SAFEGUARDS | noted.get("said", {})
    held = {name: value for name, value in noted.get("values", {}).items() if not _is_same(value, said[name])}
    if not held:
        return ""
    kept = ", ".join(f"`{name} = {json.dumps(value, ensure_ascii=False)}`" for name, value in held.items())
    name = next(iter(held))
    return (
        f"The project's git has changed .nexus/config.toml, but only a person loosens a safeguard, so the wiki keeps "
        f"{kept}. To loosen one, edit its line there yourself, as in `{name} = {json.dumps(SAFEGUARDS[name])}`."
    )


def _is_same(one: Any, other: Any) -> bool:
    return set(one) == set(other) if isinstance(one, list) else bool(one == other)
