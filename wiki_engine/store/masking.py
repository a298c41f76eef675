"""Find and mask secrets, and on request personal details."""

import re
from collections.abc import Iterator
from functools import cache

_NAME = r"(?:api[_ -]?key|secret(?:[_-]?access)?(?:[_-]?key)?|token|passw(?:or)?d|pwd|(?:access|private|auth)[_-]?key)"
# A group named `secret` narrows what is masked. The words are a quick test of whether to try the pattern.
_SECRETS = (
    (
        "private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?:(?s:.){0,10000}?-----END [A-Z ]{0,50}-----|[\w+/=\s]*[\w=])",
    ),
    ("key", ("akia", "asia", "aiza"), r"\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35})\b"),
    (
        "token",
        ("sk-", "k_live", "k_test", "gh", "glpat", "xox", "hf_", "npm_", "pypi-"),
        r"\b(?:sk-(?=[\w-]{0,99}\d)[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|gh[pousr]_\w{30,}|glpat-[\w-]{20,}"
        r"|xox[abprs]-[\w-]{10,}|(?:hf|npm)_[A-Za-z0-9]{30,}|pypi-[\w-]{50,})",
    ),
    ("token", ("github_pat_", "eyj"), r"\b(?:github_pat_\w{30,}|eyJ[\w-]{8,500}+\.eyJ[\w-]{8,}\.[\w-]{8,})"),
    ("token", ("bearer",), r"\b(?i:bearer) +(?P<secret>(?=[\w.~+/-]{0,99}\d)[\w.~+/-]{20,}=*)"),
    ("password", ("://",), r"://[^\s:/@]{0,100}:(?P<secret>(?![$<{\[*]|pass(?:word)?@)[^\s@/]{3,200})@"),
    (
        "secret",
        ("key", "secret", "token", "pass", "pwd"),
        rf"(?i:{_NAME})[\"'`*]{{0,2}}(?: *[=:] *| is )[\"'`]?(?![$<{{\[(]|(?i:your|example|changeme|https?:))"
        r"(?P<secret>[A-Za-z0-9]{32,}[\w+/=-]*|(?=[^\s\"'`]{0,99}\d)(?=[^\s\"'`]{0,99}[A-Za-z])[^\s\"'`,;()\[\]]{8,}(?<!\.))",
    ),
)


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


_GIVEN_NAMES = """
    Aaron Adam Ahmed Aisha Alex Ali Alice Amanda Amy Ana Andrea Andrew Anna Anne Anthony Barbara Ben Bob Brian
    Carlos Carol Charles Chris Christopher Daniel David Deborah Diego Elena Elizabeth Emily Emma Eric Fatima
    Francesca George Hannah Hans Helen Hiroshi Ivan Jack James Jane Jason Jean Jennifer Jessica Joe John Jonathan
    Jose Joseph Juan Julia Karen Kate Kevin Laura Linda Lisa Luca Lucas Luis Maria Marie Mary Matthew Michael
    Michelle Mike Mohammed Nancy Nicole Olga Olivia Omar Patricia Paul Pedro Peter Pierre Priya Rachel Raj Rebecca
    Richard Robert Ryan Sam Sandra Sara Sarah Sofia Sophie Stephen Steven Susan Thomas Tom Wei William Yuki
""".split()
_FULL_NAME = r"[A-ZÀ-Þ][a-zß-ÿ]+(?:[ -][A-ZÀ-Þ][a-zß-ÿ]+){0,2}"
_INTRODUCED = "my name is|call me|wife|husband|partner|son|daughter|friend|colleague|boss|manager|sister|brother"


def mask_personal(text: str, names: tuple[str, ...]) -> tuple[str, list[str]]:
    """Mask emails, phone numbers and names: those listed, those introduced as names, and common given names."""
    listed = "".join(f"|(?i:{re.escape(name)})" for name in sorted(names, key=len, reverse=True))
    patterns = {
        "email": r"(?<![\w.+-])()[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+",
        "phone": r"(?<![\w+.-])()(?:\+\d[\d ().-]{7,16}\d"
        r"|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|0\d{2,4}[ /]\d{3,4} ?\d{3,5})\b",
        "name": rf"\b((?i:{_INTRODUCED}),? |(?:Mrs?|Ms|Dr|Prof)\.? ){_FULL_NAME}"
        rf"|\b(?:(?:{'|'.join(_GIVEN_NAMES)})(?: {_FULL_NAME})?{listed})\b",
    }
    kinds = []
    for kind, pattern in patterns.items():
        text, count = _compiled(pattern).subn(rf"\1(masked {kind})", text)
        kinds += [kind] * bool(count)
    return text, kinds
