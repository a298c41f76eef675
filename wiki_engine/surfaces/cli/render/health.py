"""The findings of `lint` and `drift`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from click import style

from ....base.phrases import counted
from .text import Fields, Lines, Renderer, cyan, dim, rest, way_back

if TYPE_CHECKING:
    from ....upkeep.health import DriftReply, LintReply, ShownFinding

_PLACES_SHOWN = 3
_COLOURS = {"error": "red", "warning": "yellow", "info": None}


def _finding(found: ShownFinding) -> Lines:
    check = style(found["check"], fg=_COLOURS[found["severity"]])
    yield f"{cyan(found['path'])}:{found['line']}: {check}: {found['message']}"
    if others := found.get("places", [])[1:]:
        more = ", …" if len(others) > _PLACES_SHOWN else ""
        yield dim("    also " + ", ".join(f"{at['path']}:{at['line']}" for at in others[:_PLACES_SHOWN]) + more)


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "nothing"


def _linted(reply: LintReply, request: Fields) -> Lines:
    asked = ",".join(request.get("check", reply["kinds"])).replace(" ", "").split(",")
    kinds = {name: count for name, count in reply["kinds"].items() if name in asked}
    for name, count in kinds.items():
        yield f"{count:6,}  {name}"
    if kinds:
        yield ""
    if reply.get("dry_run"):
        shown = reply.get("fixes", [])
        summary = f"--fix would mend {counted(len(shown), 'finding')} in {counted(len(reply['pages']), 'page')}."
    else:
        shown, summary = reply["findings"], _summary(reply)
    for found in shown:
        yield from _finding(found)
    if not reply.get("dry_run"):
        yield from rest(len(shown), reply["total"], "finding")
    yield summary
    yield from way_back(reply)


def _summary(reply: LintReply) -> str:
    sentences = [f"Fixed {reply['fixed']}."] if reply["fixed"] else []
    sentences.append(f"Found: {_counts(reply['counts'])}.")
    if fixable := sum("fixable" in found for found in reply["findings"]):
        sentences.append(f"--fix can mend {fixable}.")
    return " ".join(sentences)


def _drifted(reply: DriftReply, request: Fields) -> Lines:
    for found in reply["reasons"]:
        yield from _finding(found)
    yield f"Drift is {reply['score']} of 10 over {reply['pages']:,} pages. Found: {_counts(reply['counts'])}."


RENDERERS: dict[str, Renderer] = {"lint": _linted, "drift": _drifted}
