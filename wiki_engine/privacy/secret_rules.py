"""The rules that find secrets: by a shape of their own, by their place in a command or address, or by a label.

Every hook call runs them, and lint runs them on every page. So a rule's pattern is compiled and tried only once a plain
search has found one of its hints.
"""

import re
import string
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .secret_labels import KEYWORDS, LABELLED, by_label
from .secret_values import Certainty, compiled, is_password, is_random, is_stand_in, is_wordy


class Rule(NamedTuple):
    kind: str
    hints: tuple[str, ...]  # in lower case; none for a secret that holds a long run of `_IN_RUNS`
    pattern: str  # its group `value` is what gets judged; its group `secret`, or else all of it, what gets masked
    judge: Callable[[re.Match[str]], Certainty]


class Suspect(NamedTuple):
    start: int
    end: int
    kind: str
    certainty: Certainty = Certainty.SURE


def _sure_if(holds: bool) -> Certainty:
    return Certainty.SURE if holds else Certainty.NO


def _always(found: re.Match[str]) -> Certainty:
    return Certainty.SURE


def _if_not_words(found: re.Match[str]) -> Certainty:
    return _sure_if(not is_wordy(found["value"]) and not is_stand_in(found["value"]))


def _if_key_material(found: re.Match[str]) -> Certainty:
    return _sure_if(not is_wordy(found["value"]))


def _if_real_login(found: re.Match[str]) -> Certainty:
    """The place says that it is a password, so anything counts but a stand-in or a default such as root:root."""
    value = found["value"]
    is_default = value.lower() in (found["user"].lower(), "secret", "pwd", "token", "test", "bar", "x-oauth-basic")
    return _sure_if(not is_default and not is_stand_in(value) and not value.isdigit())


def _if_password(found: re.Match[str]) -> Certainty:
    return _sure_if(is_password(found["value"]) and not is_stand_in(found["value"]))


def _maybe_if_random(found: re.Match[str]) -> Certainty:
    value = found["value"]
    is_mixed = not (value.islower() or value.isupper() or value.isalpha())
    return Certainty.MAYBE if is_mixed and is_random(value) else Certainty.NO


_TOKEN_PREFIXES = tuple(
    """sk- sk_ rk_live_ rk_test_ whsec_ gsk_ xai- pplx- r8_ hf_ nvapi- tvly- pcsk_ lsv2_ csk- ghp_ gho_ ghu_ ghs_
    ghr_ github_pat_ glpat- glrt- gldt- glptt- glsa_ glc_ xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp- npm_ pypi-
    rubygems_ dckr_pat_ dop_v1_ doo_v1_ shpat_ shpss_ shpca_ shppa_ sq0atp- sq0csp- SG. xkeysib- key- lin_api_ ntn_
    secret_ figd_ PMAK- NRAK- sntrys_ sntryu_ dapi ATATT ATBB hvs. hvb. dp.pt. dp.st. pul- pscale_pw_ pscale_tkn_ sbp_
    sb_secret_ nfp_ fo1_ fm2_ tskey- GOCSPX- ya29. 1//0 ops_ HRKU- CFPAT- phx_ AGE-SECRET-KEY-""".split()
)
_PREFIXED = (
    rf"(?<![A-Za-z\d_/-])(?:{'|'.join(map(re.escape, _TOKEN_PREFIXES))})"
    # One long piece, or mixed case, tells a token from a name such as sk-hynix-2026-q3-h1-2027-q1.
    r"(?=[\w.-]{0,99}?(?:[A-Za-z\d]{16}|[a-z][A-Z]))(?P<value>[\w-]{20,}+(?:[.+/][\w-]{8,}+)*+=*)"
)

_SHAPES = {
    "Airtable": r"pat\w{14}\.[\da-f]{64}",
    "Discord": r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,40}",
    "Mailchimp": r"[\da-f]{32}-us\d\d?",
    "Microsoft Entra": r"[\w~.-]{3}\dQ~[\w~.-]{31,34}",
    "Resend": r"re_\w{8}_\w{24}",
    "Telegram": r"(?:bot)?\d{8,10}:AA[\w-]{33}",
    "Terraform": r"\w{14}\.atlasv1\.[\w=-]{60,99}",
    "Twilio": r"SK[\da-f]{32}",
}

_KEY_GAP = r"(?:\s|\\[rn]|[\"'>,#]){1,40}+"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    rf"(?:{_KEY_GAP}[A-Z][\w-]{{3,20}}: [^\n\\]{{1,100}}){{0,5}}"
    rf"(?:{_KEY_GAP})?(?P<value>[A-Za-z\d+/]{{16,}}+)=*(?:{_KEY_GAP}[A-Za-z\d+/]{{32,}}+=*)*+"
    rf"(?:(?:{_KEY_GAP}[A-Za-z\d+/=.]{{1,31}}+){{0,2}}(?:{_KEY_GAP})?-----END [A-Z\d ]{{0,50}}-----"
    rf"|{_KEY_GAP}[A-Za-z\d+/]{{2,31}}=+)?"
)

RULES = (
    Rule("private key", ("private key",), _PRIVATE_KEY, _if_key_material),
    Rule("key", (), r"\b(?:(?:AKIA|ASIA)[A-Z\d]{16}\b|AIza[\w-]{35})", _always),
    Rule("token", (), _PREFIXED, _if_not_words),
    Rule("token", (), r"\beyJ[\w-]{8,500}+\.eyJ[\w-]{8,}+\.[\w-]{8,}", _always),
    Rule("token", (), rf"(?<![\w~.-])(?P<value>{'|'.join(_SHAPES.values())})(?![\w-])", _if_not_words),
    Rule(
        "token",
        ("hook",),
        r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/\w+)/"
        r"(?P<secret>[\w/@-]{0,200}/(?P<value>[\w-]{20,}))",
        _if_not_words,
    ),
    Rule(
        "token",
        ("bearer ", "authorization"),
        r"(?i)(?:\bbearer|authorization[\"'\]]{0,2} ?[:=,] ?[\"']?[a-z-]{3,10}) +"
        r"(?P<secret>(?P<value>[\w.~+/-]{12,}=*))",
        _if_not_words,
    ),
    Rule(
        "password",
        ("@",),
        r"://(?P<user>[^\s:/@]{0,100}):(?P<secret>(?P<value>[^\s/\"'`]{3,200}))@[\w\[]",
        _if_real_login,
    ),
    Rule("token", (), r"://(?P<secret>(?P<value>[\w-]{20,200}))@\w", _if_not_words),
    Rule(
        "password",
        ("curl",),
        r"\s(?:-u ?|--user[ =])[\"']?(?P<user>[\w.@-]{1,100}):(?P<secret>(?P<value>[^\s\"'`]{5,200}))",
        _if_real_login,
    ),
    Rule(
        "password",
        (" -p", " -a"),
        r"(?:mysql|mariadb|sshpass|login|redis-cli|mongo)[^\n|;&]{0,120}? -[pa] ?[\"']?"
        r"(?P<secret>(?P<value>[^\s\"'`]{7,200}))",
        _if_password,
    ),
    Rule(
        "password",
        ("identified by",),
        r"(?i)identified by (?P<user>)'(?P<secret>(?P<value>[^'\n]{5,200}))'",
        _if_real_login,
    ),
    Rule("secret", KEYWORDS, LABELLED, by_label),
    # The shape that most services give their tokens, with a prefix that is not listed above.
    Rule("token", (), r"(?<![\w/-])[a-z]{2,8}_(?:[a-z]{2,6}_)?(?P<value>[A-Za-z\d]{32,})\b", _maybe_if_random),
)
# Every secret holds one of these, or is given with one. Most prompts hold none, and need no rule at all.
_UNLIKE_PROSE = r"\d|[a-z][A-Z]|[!-~]{16}|[=:|>：是]"
_IN_RUNS = f"{string.ascii_letters}{string.digits}_~.=-".encode()
_RUNS = bytes(ord("x" if byte in _IN_RUNS else " ") for byte in range(256))
_LONG_RUN = b"x" * 20
_LEAD, _TRAIL = 20, 2  # a secret's shape can begin and end so far outside its run
_OVERLAP = 100  # how far back into a rejected match the search resumes; unbounded, a long one would be quadratic


def suspects(text: str) -> Iterator[Suspect]:
    """Whatever may be a secret, rule by rule. They can overlap."""
    if not compiled(_UNLIKE_PROSE, re.A).search(text):
        return
    lower = text.replace("İ", "I").lower()  # that one letter would grow, and shift all after it
    long_runs = " ".join(_long_runs(text))
    for rule in RULES:
        if rule.hints is KEYWORDS:
            # A label starts at its keyword. Many pages hold one, and trying at every letter would take the most time.
            if starts := sorted(_places(KEYWORDS, lower)):
                yield from _found_by(rule, text, iter(starts))
        elif rule.hints:
            if any(hint in lower for hint in rule.hints):
                yield from _found_by(rule, text)
        elif long_runs and compiled(rule.pattern, re.A).search(long_runs):
            yield from _found_by(rule, text)


def _long_runs(text: str) -> Iterator[str]:
    runs, end = text.encode("ascii", "replace").translate(_RUNS) + b" ", 0
    while (start := runs.find(_LONG_RUN, end)) >= 0:
        end = runs.index(b" ", start)
        yield text[max(start - _LEAD, 0) : end + _TRAIL]


def _places(hints: tuple[str, ...], text: str) -> Iterator[int]:
    for hint in hints:
        at = -1
        while (at := text.find(hint, at + 1)) >= 0:
            yield at


def _found_by(rule: Rule, text: str, starts: Iterator[int] | None = None) -> Iterator[Suspect]:
    pattern, position = compiled(rule.pattern, re.A), 0

    def following() -> re.Match[str] | None:
        if starts is None:
            return pattern.search(text, position)
        return next(filter(None, (pattern.match(text, at) for at in starts if at >= position)), None)

    while found := following():
        certainty = rule.judge(found)
        if certainty is Certainty.NO:
            position = max(found.start() + 1, found.end() - _OVERLAP)
        else:
            start, end = found.span("secret" if "secret" in pattern.groupindex else 0)
            yield Suspect(start, end, rule.kind, certainty)
            position = found.end()
