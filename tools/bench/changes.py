"""Changed beliefs: real rewrites of projects' instructions, and freely worded changes.

Thresholds were fitted on the even rows of each set, so the odd rows are the held-out half.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from typing import Any

from .datasets import load
from .scratch import wiki_of

HALVES = {"fitted": 0, "held out": 1}
HITS = 5

Table = dict[str, dict[str, float]]


class Clock:
    """An hour passes whenever it is wound."""

    def __init__(self) -> None:
        self._now = datetime(2026, 1, 1, tzinfo=UTC)

    def __call__(self) -> datetime:
        return self._now

    def wind(self) -> None:
        self._now += timedelta(hours=1)


def _displaced(reply: Any) -> set[str]:
    """The facts that a new one supersedes, or conflicts with."""
    return {*reply.get("superseded", []), *(conflict["path"] for conflict in reply["conflicts"])}


def _shown(reply: Any) -> set[str]:
    return _displaced(reply) | {fact["path"] for fact in reply.get("related", [])}


def _means(outcomes: dict[str, list[bool]]) -> dict[str, float]:
    return {name: mean(values) for name, values in outcomes.items()}


def instruction_edits(data: Path, model: str = "default", halves: Sequence[str] = tuple(HALVES)) -> Table:
    """Each file's lines are remembered in a wiki of their own, and then the line that the edit brought."""
    edits = load(data, "instruction_edits.jsonl")
    return {half: _edits(edits[HALVES[half] :: 2], model) for half in halves}


def _edits(edits: list[Any], model: str) -> dict[str, float]:
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for edit in edits:
        clock, lines = Clock(), list(dict.fromkeys(edit["before"]))
        with wiki_of({}, model, clock=clock) as wiki:
            kept = dict(zip(lines, wiki.remember(facts=list(lines))["results"], strict=True))
            clock.wind()
            reply = wiki.remember(edit["new"])
        if edit["old"]:
            old = kept[edit["old"]]["path"]
            outcomes["a rewrite supersedes or conflicts with its old line"].append(old in _displaced(reply))
            outcomes["the same, counting related"].append(old in _shown(reply))
        else:
            outcomes["additions that displace anything"].append(bool(_displaced(reply)))
        outcomes["lines of one file that retire another"] += ["superseded" in line for line in kept.values()]
        outcomes["lines of one file that conflict"] += [bool(line["conflicts"]) for line in kept.values()]
    return _means(outcomes)


def worded_changes(data: Path, model: str = "default") -> Table:
    """All the facts are remembered, and asked for; then all the follow-ups, and each question is asked again."""
    changes, clock = load(data, "worded_changes.jsonl"), Clock()
    outcomes: list[dict[str, list[bool]]] = [defaultdict(list) for _ in HALVES]
    with wiki_of({}, model, clock=clock) as wiki:

        def remember(text: str) -> Any:
            clock.wind()
            return wiki.remember(text)

        def hits(change: Any) -> dict[str, Any]:
            return {hit["path"]: hit for hit in wiki.recall(change["ask"], limit=HITS)["hits"]}

        olds = [remember(change["old"])["path"] for change in changes]
        for number, (change, old) in enumerate(zip(changes, olds, strict=True)):
            if hit := hits(change).get(old):
                outcomes[number % 2]["before any follow-up, the right hit carries later"].append("later" in hit)
        replies = [remember(change["new"]) for change in changes]
        for number, (change, old, reply) in enumerate(zip(changes, olds, replies, strict=True)):
            outcome, found = outcomes[number % 2], hits(change)
            if change["label"] == "both":
                outcome["facts that stay true, retired"].append(wiki.lineage(old)["current"] != old)
                continue
            served = {*found, *(newer["path"] for hit in found.values() for newer in hit.get("later", []))}
            context = wiki.context(change["ask"], layers="facts")["context_xml"]
            outcome["the old fact is shown to the caller"].append(old in _shown(reply))
            outcome["its question gets the old fact without the new one"].append(
                old in found and reply["path"] not in served
            )
            outcome["the same, in context"].append(old in context and reply["path"] not in context)
    return {half: _means(outcomes[parity]) for half, parity in HALVES.items()}


def language_changes(data: Path, halves: Sequence[str] = tuple(HALVES)) -> Table:
    """With `multilingual`, a wiki for each half and language: its facts among others, and then their follow-ups."""
    changes, others = load(data, "language_changes.jsonl"), load(data, "language_facts.jsonl")
    table = {}
    for half in halves:
        outcomes: dict[str, list[bool]] = defaultdict(list)
        for language in dict.fromkeys(change["language"] for change in changes):
            own, more = ([row for row in rows if row["language"] == language] for rows in (changes, others))
            _in_one_language(own[HALVES[half] :: 2], [row["fact"] for row in more[HALVES[half] :: 2]], outcomes)
        table[half] = _means(outcomes)
    return table


def _in_one_language(changes: list[Any], others: list[str], outcomes: dict[str, list[bool]]) -> None:
    clock = Clock()
    with wiki_of({}, "multilingual", clock=clock) as wiki:
        paths = {}
        for text in [*(change["old"] for change in changes), *others, *(change["new"] for change in changes)]:
            clock.wind()
            paths[text] = wiki.remember(text)["path"]
        follow_ups = {change["old"]: paths[change["new"]] for change in changes if change["label"] != "unrelated"}
        later = {text: {new["path"] for new in wiki.provenance(path).get("later", [])} for text, path in paths.items()}
        outcomes["facts that carry an unrelated later one"] += [bool(later[t] - {follow_ups.get(t)}) for t in paths]
        for change in changes:
            if change["label"] == "replaces":
                outcomes["a replaced fact carries the new one"].append(paths[change["new"]] in later[change["old"]])
