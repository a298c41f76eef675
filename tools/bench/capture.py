"""How much of what is captured from users' turns is worth keeping.

capture_labels.tsv is model-labelled. It holds the hash of each statement, since the text is not ours to copy.
"""

import hashlib
from pathlib import Path

from .datasets import load
from .scratch import wiki_of

SAMPLE = 100


def digest(text: str) -> str:
    return hashlib.sha1(text.encode()).hexdigest()[:10]


def user_turns(data: Path) -> list[str]:
    """The distinct turns, in the order of their hashes."""
    sessions = (session for item in load(data, "longmemeval_s.json") for session in item["haystack_sessions"])
    turns = {turn["content"] for session in sessions for turn in session if turn["role"] == "user"}
    return sorted((turn for turn in turns if turn.strip()), key=digest)


def captured(data: Path) -> tuple[list[str], int]:
    """The first statements captured, and how many turns that took."""
    statements: dict[str, str] = {}
    with wiki_of({}, model="none") as wiki:
        wiki.watch(upkeep=False)
        for count, turn in enumerate(user_turns(data), 1):
            for fact in wiki.record_turn(f"s{count // 20}", turn)["facts"]:
                statements[fact["path"]] = wiki.read(fact["path"])["content"].rpartition("\n---\n")[2].strip()
            if len(statements) >= SAMPLE:
                break
    return list(statements.values())[:SAMPLE], count


def measure(data: Path) -> dict[str, float]:
    rows = Path(__file__).with_name("capture_labels.tsv").read_text().splitlines()
    labels = dict(row.split("\t") for row in rows)
    statements, turns = captured(data)
    judged = [labels.get(digest(statement)) for statement in statements]
    return {
        "turns": turns,
        "statements": len(judged),
        "unlabelled, counted as junk": judged.count(None),
        "precision": judged.count("keep") / len(judged),
    }
