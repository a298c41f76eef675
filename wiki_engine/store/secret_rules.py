"""The rules that find secrets: by a shape of their own, by their place in a command or address, or by a label.

Every hook call runs them, so a rule's pattern is compiled only once a text holds one of its hints.
"""

import re
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cache
from typing import NamedTuple

from .secret_values import is_password, is_random, is_stand_in, is_wordy, parts

compiled = cache(re.compile)


class Verdict(Enum):
    NO = "no"
    MAYBE = "maybe"
    SURE = "sure"


class Rule(NamedTuple):
    kind: str
    hints: tuple[str, ...]  # in lower case
    pattern: str  # its group `value` is what gets judged; its group `secret`, or else all of it, what gets masked
    judge: Callable[[re.Match[str]], Verdict]


class Suspect(NamedTuple):
    start: int
    end: int
    kind: str
    verdict: Verdict


def _sure_if(holds: bool) -> Verdict:
    return Verdict.SURE if holds else Verdict.NO


def _always(found: re.Match[str]) -> Verdict:
    return Verdict.SURE


def _if_not_words(found: re.Match[str]) -> Verdict:
    return _sure_if(not is_wordy(found["value"]) and not is_stand_in(found["value"]))


def _if_key_material(found: re.Match[str]) -> Verdict:
    return _sure_if(not is_wordy(found["value"]))


def _if_real_login(found: re.Match[str]) -> Verdict:
    """The place says that it is a password, so anything counts but a stand-in or a default such as root:root."""
    value = found["value"]
    is_default = value.lower() in (found["user"].lower(), "secret", "pwd", "token", "test", "bar", "x-oauth-basic")
    return _sure_if(not is_default and not is_stand_in(value) and not value.isdigit())


def _if_password(found: re.Match[str]) -> Verdict:
    return _sure_if(is_password(found["value"]) and not is_stand_in(found["value"]))


def _maybe_if_random(found: re.Match[str]) -> Verdict:
    value = found["value"]
    is_mixed = not (value.islower() or value.isupper() or value.isalpha())
    return Verdict.MAYBE if is_mixed and is_random(value) else Verdict.NO


_PASSWORD_WORDS = tuple("pass pwd pw senha contraseña wachtwoord kennwort пароль 密码 パスワード".split())
_SECRET_WORDS = ("secret", "token", "key", "credential", "auth", "cookie", "session", "sig", "_pat", "salt")
# A name that holds one of these is about a secret, or is a key of another sort.
_HARMLESS_WORDS = frozenset(
    """public pub publishable site cache primary foreign sort partition row object idempotency dedup map hash host gpg
    pgp page next continuation cursor id ids name names file path dir url uri type format length size count prefix
    fingerprint digest checksum sha version algorithm address arn commit""".split()
)
_SHORTEST_PASSWORD, _SHORTEST_SECRET, _SHORTEST_BARE_KEY = 7, 12, 24
_LONGEST_NAME = 60


def _by_label(found: re.Match[str]) -> Verdict:
    """How sure a value is depends on what its label calls it, and on how closely the two are joined."""
    value = found["value"]
    before = found.string[max(found.start() - _LONGEST_NAME, 0) : found.start()]
    qualifier = compiled(r"[\w-]* ?\Z", re.A).search(before)
    name = (qualifier[0] if qualifier else "") + found["label"] + found["suffix"]
    words = [word.lower() for word in parts(name)]
    if is_stand_in(value) or _is_harmless(words, found["label"].lower()):
        return Verdict.NO
    if found["argument"] and not compiled(r"\([\"'][\w-]*\Z").search(before):
        return Verdict.NO  # the next item of a list, not the value in a call
    if found["label"].lower() in _PASSWORD_WORDS:
        return _as_password(found, name, words)
    if len(value) < _SHORTEST_SECRET or not is_random(value):
        return Verdict.NO
    if found["label"].lower() in ("secret", "token", "credential") or _is_qualified_key(name, words):
        is_plain = len(value) < _SHORTEST_BARE_KEY and value.isalpha() and value.islower()
        return Verdict.MAYBE if is_plain else Verdict.SURE
    if len(value) < _SHORTEST_BARE_KEY or found["gap"]:
        return Verdict.NO
    # Under a vague label, hexadecimal is as likely to be a hash or an id.
    return Verdict.MAYBE if compiled(r"[\da-fA-F-]+").fullmatch(value) else Verdict.SURE


def _is_harmless(words: list[str], label: str) -> bool:
    """Whether the label is part of another word (keyboard, bypass), or the name is that of something else."""
    if not label.isascii():
        return False
    endings = ("", "s", "word", "wd", "wort", "phrase", "code", "e", "orization", "nature", "key", "id")
    spellings = tuple(label.lstrip("_") + ending for ending in endings)
    at = next((at for at in reversed(range(len(words))) if words[at].endswith(spellings)), None)
    if at is None or words[at] in ("bypass", "compass", "monkey", "hotkey", "hotkeys", "pubkey"):
        return True
    if label in _PASSWORD_WORDS or label == "secret":
        return not _HARMLESS_WORDS.isdisjoint(words[at + 1 :])
    return not _HARMLESS_WORDS.isdisjoint(words[max(at - 1, 0) :])


def _is_qualified_key(name: str, words: list[str]) -> bool:
    """Whether it is STRIPE_KEY, AccountKey or "API key", rather than just "the key"."""
    if not any(word.endswith(("key", "auth", "pat")) for word in words):
        return False
    if " " in name:
        return words[0] in ("api", "access", "secret", "private", "license", "licence", "encryption", "signing")
    return words not in (["key"], ["auth"]) or name.isupper()


def _as_password(found: re.Match[str], name: str, words: list[str]) -> Verdict:
    value, is_assigned = found["value"], not found["gap"]
    is_spelled_out = not {"pass", "passes", "pw", "pwd"} & set(words) or (len(words) > 1 and found["gap"] == " ")
    if len(value) < _SHORTEST_PASSWORD or not (is_assigned or is_spelled_out):
        return Verdict.NO
    is_name = is_wordy(value) and compiled(r"[a-z]+(?:[A-Z][a-z]+)+\d?").fullmatch(value) and not found["quote"]
    is_verb = name.endswith("s pass")  # "tests pass: 98/100ok"
    if is_name or is_verb:
        return Verdict.NO
    if is_password(value) and (is_assigned or found["told"] or is_random(value)):
        return Verdict.SURE
    is_literal = found["quote"] or name.isupper() or value.count("-") > 1
    return Verdict.MAYBE if is_assigned and is_literal and "_" not in value else Verdict.NO


_CLOSERS = r"""["'`*\]]{0,3}"""
_LABELLED = (
    rf"(?i)(?P<label>{'|'.join(_PASSWORD_WORDS + _SECRET_WORDS)}|Пароль)(?P<suffix>[a-z\d_-]{{0,40}}+){_CLOSERS}"
    # name = value, name: str = value, <name>value, | name | value, f("name", "value"), and name=… value=…
    r"(?:(?:: \w{3,6})?[ \t]{0,40}(?:=>|[:?]?=|[:：>|]|是|\s{1,40}value[:=])|(?P<argument>(?<=[\"']),)"
    # the password for the staging db is value
    r"|(?P<gap>(?: (?:for|of|on|in|at|from|to|that|we|i|you|here|value|should|has|\(\w+\))"
    r"(?: [\w'’()/@.-]{1,30}){0,6}?)?(?P<told> (?:is|was|to|now|be|ist|est|es):?|:| =)| -| ))"
    r"\*{0,2}[ \t]{0,40}(?:[bru]?(?P<quote>[\"'`])|\*\*)?"
    # In prose, a value shows by a digit or an inner capital.
    r"(?(gap)(?=[!-~]{0,40}?(?-i:\d|[a-z][A-Z])))"
    r"(?P<secret>(?P<value>(?(quote)(?:(?!(?P=quote))[!-~]){6,4096}"
    r"|(?:(?![;&,][a-z_]{2,30}=|</|\*\*(?!\S)|\\n[A-Z_]{3})[!#-&(-_a-~]){6,4096}(?<![.,;:)\]}]))))"
    r"(?![A-Za-z\dÀ-ɏ])"  # or it is the start of a word with accents
)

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
    Rule("key", ("akia", "asia", "aiza"), r"\b(?:(?:AKIA|ASIA)[A-Z\d]{16}\b|AIza[\w-]{35})", _always),
    Rule("token", tuple(prefix.lower() for prefix in _TOKEN_PREFIXES), _PREFIXED, _if_not_words),
    Rule("token", ("eyj",), r"\beyJ[\w-]{8,500}+\.eyJ[\w-]{8,}+\.[\w-]{8,}", _always),
    Rule("token", ("",), rf"(?<![\w~.-])(?P<value>{'|'.join(_SHAPES.values())})(?![\w-])", _if_not_words),
    Rule(
        "token",
        ("hooks.slack.com", "/api/webhooks/", "webhook.office.com"),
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
        ("://",),
        r"://(?P<user>[^\s:/@]{0,100}):(?P<secret>(?P<value>[^\s/\"'`]{3,200}))@[\w\[]",
        _if_real_login,
    ),
    Rule("token", ("://",), r"://(?P<secret>(?P<value>[\w-]{20,200}))@\w", _if_not_words),
    Rule(
        "password",
        ("curl",),
        r"\s(?:-u ?|--user[ =])[\"']?(?P<user>[\w.@-]{1,100}):(?P<secret>(?P<value>[^\s\"'`]{5,200}))",
        _if_real_login,
    ),
    Rule(
        "password",
        ("mysql", "mariadb", "sshpass", " login", "redis-cli", "mongo"),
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
    Rule("secret", _PASSWORD_WORDS + _SECRET_WORDS, _LABELLED, _by_label),
    # The shape that most services give their tokens, with a prefix that is not listed above.
    Rule("token", ("_",), r"(?<![\w/-])[a-z]{2,8}_(?:[a-z]{2,6}_)?(?P<value>[A-Za-z\d]{32,})\b", _maybe_if_random),
)
# Every secret holds one of these, or is given with one. Most prompts hold none, and need no rule at all.
_UNLIKE_PROSE = r"\d|[a-z][A-Z]|[!-~]{16}|[=:|>：是]"
_OVERLAP = 100  # how far back into a rejected match the search resumes; unbounded, a long one would be quadratic


def suspects(text: str) -> Iterator[Suspect]:
    """Whatever may be a secret, rule by rule. They can overlap."""
    if not compiled(_UNLIKE_PROSE, re.A).search(text):
        return
    lower = text.lower()
    for rule in RULES:
        if any(hint in lower for hint in rule.hints):
            yield from _found_by(rule, text)


def _found_by(rule: Rule, text: str) -> Iterator[Suspect]:
    pattern, position = compiled(rule.pattern, re.A), 0
    while found := pattern.search(text, position):
        verdict = rule.judge(found)
        if verdict is Verdict.NO:
            position = max(found.start() + 1, found.end() - _OVERLAP)
        else:
            start, end = found.span("secret" if "secret" in pattern.groupindex else 0)
            yield Suspect(start, end, rule.kind, verdict)
            position = found.end()
