"""The findings of `lint` and `drift`."""

from click import style

from .text import Fields, Lines, Renderer, cyan

_COLOURS = {"error": "red", "warning": "yellow", "info": None}


def _finding(found: Fields) -> str:
    check = style(found["check"], fg=_COLOURS[found["severity"]])
    return f"{cyan(found['path'])}:{found['line']}: {check}: {found['message']}"


def _counts(reply: Fields) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in reply["counts"].items()) or "nothing"


def _linted(reply: Fields, request: Fields) -> Lines:
    yield from map(_finding, reply["findings"])
    sentences = [f"Found: {_counts(reply)}."]
    if reply["fixed"]:
        sentences.insert(0, f"Fixed {reply['fixed']}.")
    if fixable := sum("fixable" in found for found in reply["findings"]):
        sentences.append(f"--fix can mend {fixable}.")
    yield " ".join(sentences)


def _drifted(reply: Fields, request: Fields) -> Lines:
    yield from map(_finding, reply["reasons"])
    yield f"Drift is {reply['score']} of 10 over {reply['pages']:,} pages. Found: {_counts(reply)}."


RENDERERS: dict[str, Renderer] = {"lint": _linted, "drift": _drifted}
