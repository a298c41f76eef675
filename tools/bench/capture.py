"""What is kept of users' prompts, and which of them get a reminder.

capture_labels.tsv is model-labelled. It holds the hash of each statement, since the text is not ours to copy.
"""

import hashlib
from itertools import islice
from pathlib import Path
from statistics import mean

from wiki_engine.sessions.record.capture import lasting_statements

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


def measure(data: Path) -> dict[str, float]:
    """How much of what is kept from chats is worth keeping."""
    rows = Path(__file__).with_name("capture_labels.tsv").read_text().splitlines()
    labels = dict(row.split("\t") for row in rows)
    turns = user_turns(data)
    statements = dict.fromkeys(text for turn in turns for text, _ in lasting_statements(turn))
    judged = [labels.get(digest(statement)) for statement in islice(statements, SAMPLE)]
    return {
        "turns": len(turns),
        "statements": len(statements),
        "judged": len(judged),
        "unlabelled, counted as junk": judged.count(None),
        "precision": judged.count("keep") / len(judged),
    }


def reminders(data: Path) -> dict[str, dict[str, float]]:
    """Prompts to a coding agent, each sent as a host's hook would. A prompt's hash says which half it is in."""
    halves: dict[str, list[tuple[bool, bool, bool]]] = {"fitting half": [], "held-out half": []}
    with wiki_of({}) as wiki:
        for number, row in enumerate(load(data, "coding_prompts.jsonl")):
            prompt = row["prompt"]
            is_reminded = bool(wiki.context(prompt, layers="reminder")["layers"])
            is_kept = bool(wiki.record_turn(str(number), prompt)["facts"])
            half = "held-out half" if hashlib.sha1(prompt.encode()).digest()[0] % 2 else "fitting half"
            halves[half].append((bool(row["lasting"]), is_kept, is_reminded))
    return {
        half: {
            "prompts": len(results),
            "lasting: kept or reminded": mean(kept or reminded for lasting, kept, reminded in results if lasting),
            "lasting: kept": mean(kept for lasting, kept, _ in results if lasting),
            "others: reminded": mean(reminded for lasting, _, reminded in results if not lasting),
            "others: kept": mean(kept for lasting, kept, _ in results if not lasting),
        }
        for half, results in halves.items()
    }
