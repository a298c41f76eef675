"""Find and mask secrets."""

import re
from collections.abc import Iterator
from functools import cache

_NAME = r"(?:api[_ -]?key|secret(?:[_-]?access)?(?:[_-]?key)?|token|passw(?:or)?d|pwd|(?:access|private|auth)[_-]?key)"
# A group named `secret` narrows what is masked. The words are a quick test of whether to try the pattern.
_SECRETS = (
    ("private key", ("private key",),
     r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:(?s:.){0,10000}?-----END [A-Z ]{0,50}-----|[\w+/=\s]*[\w=])"),
    ("key", ("akia", "asia", "aiza"), r"\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35})\b"),
    ("token", ("sk-", "k_live", "k_test", "gh", "glpat", "xox", "hf_", "npm_", "pypi-"),
     r"\b(?:sk-(?=[\w-]{0,99}\d)[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|gh[pousr]_\w{30,}|glpat-[\w-]{20,}"
     r"|xox[abprs]-[\w-]{10,}|(?:hf|npm)_[A-Za-z0-9]{30,}|pypi-[\w-]{50,})"),
    ("token", ("github_pat_", "eyj"), r"\b(?:github_pat_\w{30,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})"),
    ("token", ("bearer",), r"\b(?i:bearer) +(?P<secret>(?=[\w.~+/-]{0,99}\d)[\w.~+/-]{20,}=*)"),
    ("password", ("://",), r"://[^\s:/@]{0,100}:(?P<secret>(?![$<{\[*]|pass(?:word)?@)[^\s@/]{3,200})@"),
    ("secret", ("key", "secret", "token", "pass", "pwd"),
     rf"(?i:{_NAME})[\"'`*]{{0,2}}(?: *[=:] *| is )[\"'`]?(?![$<{{\[(]|(?i:your|example|changeme|https?:))"
     r"(?P<secret>[A-Za-z0-9]{32,}[\w+/=-]*|(?=[^\s\"'`]{0,99}\d)(?=[^\s\"'`]{0,99}[A-Za-z])[^\s\"'`,;()\[\]]{8,}(?<!\.))"),
)  # fmt: skip


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def find_secrets(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each secret, in order."""
    lower, spans, reached = text.lower(), [], 0
    for kind, words, pattern in _SECRETS:
        if any(word in lower for word in words):
            spans += [(*found.span(found.lastgroup or 0), kind) for found in _compiled(pattern).finditer(text)]
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= reached:
            yield start, end, kind
            reached = end


def mask_secrets(text: str) -> tuple[str, list[str]]:
    """The text with its secrets masked, and their kinds."""
    parts, kinds, cursor = [], [], 0
    for start, end, kind in find_secrets(text):
        parts += [text[cursor:start], f"(masked {kind})"]
        kinds.append(kind)
        cursor = end
    return "".join(parts) + text[cursor:], kinds
