"""How a fact's page cites code, and the fingerprint by which a change to that code shows.

`files` lists paths, which a person may type. `code` lists what the wiki found there: "src/tax.py#vat_rate 1f0c…".
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple
from zlib import crc32

from ..pages.frontmatter import as_list

SAMPLES = 16  # pairs of neighbouring words in a fingerprint
DIGITS = 4  # hexadecimal, for each
_CITATION = re.compile(r"(.+?)(?:#([^\s#]+))?(?: ([0-9a-f]+))?")
_DECLARING = "def|class|function|func|fn|fun|struct|enum|trait|interface|type|module|const|let|var|val|define|table"


class Citation(NamedTuple):
    file: str
    name: str = ""
    fingerprint: str = ""

    def __str__(self) -> str:
        place = f"{self.file}#{self.name}" if self.name else self.file
        return f"{place} {self.fingerprint}".rstrip()


def is_attachment(file: str) -> bool:
    """People also list a page's attachments under `files`, as links."""
    return file.startswith(("[", "!["))


def cited_files(props: Mapping[str, Any]) -> list[str]:
    files = (file for file in as_list(props.get("files")) if not is_attachment(file))
    return [file.replace("\\", "/").removeprefix("./").rstrip("/") for file in files]


def citations(props: Mapping[str, Any]) -> list[Citation]:
    """At least one for each cited file. Taking a file out of `files` unties all that was found in it."""
    matches = filter(None, map(_CITATION.fullmatch, as_list(props.get("code"))))
    found = [Citation(*match.groups("")) for match in matches]
    cited: list[Citation] = []
    for file in cited_files(props):
        cited += [citation for citation in found if citation.file == file] or [Citation(file)]
    return cited


def is_pattern(file: str) -> bool:
    """A pattern such as `src/**/*.ts` says which files a fact is about, and cannot go stale."""
    return "*" in file


def _samples(code: str) -> set[str]:
    """Words alone count, so that reformatting changes nothing."""
    pairs = set(pairwise(re.findall(r"\w+", code)))
    return {f"{crc32(' '.join(pair).encode()):08x}"[:DIGITS] for pair in pairs}


def fingerprint(code: str) -> str:
    return "".join(sorted(_samples(code))[:SAMPLES])


def share_kept(taken: str, code: str) -> float:
    """About how much of the code of which a fingerprint was taken still stands in this code."""
    samples = {taken[at : at + DIGITS] for at in range(0, len(taken), DIGITS)}
    return len(samples & _samples(code)) / len(samples)


def mentions(code: str, name: str) -> bool:
    return name in code and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code) is not None


def definition(code: str, name: str) -> str:
    """From the name where it is defined to the end of the lines indented under it; empty if it is not defined.

    Indentation stands in for a parser, since it tells a block in nearly every language as people write it.
    """
    word = rf"(?P<name>{re.escape(name)})(?!\w)"
    forms = (
        rf"^[ \t]*(?:[\w#()]+ )*?(?:{_DECLARING}) (?:\([^)\n]*\) )?{word}",  # def total, func (c Cart) Total
        rf"^[ \t]*(?:[\w<>\[\],*&:]+ +)*\*?{word}\([^;\n]*\)[^;\n()]*\s*\{{[ \t\r]*$",  # int total(Cart cart) {
        rf"^[ \t]*(?:\w+ )*[\"']?{word}[\"']? *(?::(?!:)|=(?!=))",  # LIMIT = 3, limit: 3
    )
    found = next(filter(None, (re.search(form, code, re.M) for form in forms)), None) if name in code else None
    if not found:
        return ""
    first, *rest = code[found.start("name") :].split("\n")
    depth, block = _indent(found[0]), [first]
    for line in rest:
        goes_on = line.lstrip().startswith((")", "{"))  # the end of a long signature, or a brace on its own line
        if line.strip() and _indent(line) <= depth and not goes_on:
            break
        block.append(line)
    return "\n".join(block)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))
