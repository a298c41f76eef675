"""Secrets that are known by their label, as in `DB_PASS=…` or "the API key for production is …"."""

import re
from typing import NamedTuple

from .secret_values import Certainty, compiled, is_password, is_random, is_stand_in, is_wordy, parts

_PASSWORD_WORDS = tuple("pass pwd pw senha contraseña wachtwoord kennwort пароль 密码 パスワード".split())
_SECRET_WORDS = ("secret", "token", "credential")
_VAGUE_WORDS = ("key", "auth", "_pat", "cookie", "session", "sig", "salt")
KEYWORDS = _PASSWORD_WORDS + _SECRET_WORDS + _VAGUE_WORDS

_LABEL = rf"(?P<keyword>{'|'.join(KEYWORDS)}|Пароль)(?P<suffix>[a-z\d_-]{{0,40}}+)[\"'`*\]]{{0,3}}"
# name = value, name: str = value, <name>value, | name | value, and name=… value=…
_ASSIGNED = r"(?:: \w{3,6})?[ \t]{0,40}(?:=>|[:?]?=|[:：>|]|是|\s{1,40}value[:=])"
_ARGUMENT = r"(?P<argument>(?<=[\"']),)"  # f("name", "value")
_ASIDE = r" (?:for|of|on|in|at|from|to|that|we|i|you|here|value|should|has|\(\w+\))(?: [\w'’()/@.-]{1,30}){0,6}?"
_TOLD = r"(?P<told> (?:is|was|to|now|be|ist|est|es):?|:| =)"
_IN_PROSE = rf"(?P<prose>(?:{_ASIDE})?{_TOLD}| -| )"  # the password for the staging db is value; --password value
_OPENING = r"\*{0,2}[ \t]{0,40}(?:[bru]?(?P<quote>[\"'`])|\*\*)?"
_STANDS_OUT = r"(?=[!-~]{0,40}?(?-i:\d|[a-z][A-Z]))"  # by a digit or an inner capital
_QUOTED = r"(?:(?!(?P=quote))[!-~]){6,4096}"
_NEXT_THING = r"[;&,][a-z_]{2,30}=|</|\*\*(?!\S)|\\n[A-Z_]{3}"
_UNQUOTED = rf"(?:(?!{_NEXT_THING})[!#-&(-_a-~]){{6,4096}}(?<![.,;:)\]}}])"
_WORD_GOES_ON = r"[A-Za-z\dÀ-ɏ]"
LABELLED = (
    rf"(?i){_LABEL}(?:{_ASSIGNED}|{_ARGUMENT}|{_IN_PROSE}){_OPENING}(?(prose){_STANDS_OUT})"
    rf"(?P<secret>(?(quote){_QUOTED}|{_UNQUOTED}))(?!{_WORD_GOES_ON})"
)

# A name that holds one of these is about a secret, or is a key of another sort.
_HARMLESS_WORDS = frozenset(
    """public pub publishable site cache primary foreign sort partition row object idempotency dedup map hash host gpg
    pgp page next continuation cursor id ids name names file path dir url uri type format length size count prefix
    fingerprint digest checksum sha version algorithm address arn commit""".split()
)
_KEYWORD_ENDINGS = ("", "s", "word", "wd", "wort", "phrase", "code", "e", "orization", "nature", "key", "id")
_LOOKALIKES = ("bypass", "compass", "monkey", "hotkey", "hotkeys", "pubkey")
_KINDS_OF_KEY = ("api", "access", "secret", "private", "license", "licence", "encryption", "signing")
_LONGEST_NAME = 60
_SHORTEST_PASSWORD = 7
_SHORTEST_SECRET = 12
_SHORTEST_UNDER_A_VAGUE_LABEL = 24


class SecretLabel(NamedTuple):
    keyword: str  # in lower case
    name: str  # the identifier that holds the keyword, or the keyword and the word before it
    words: list[str]  # of the name, in lower case


def by_label(found: re.Match[str]) -> Certainty:
    """How sure a value is depends on what its label calls it, and on how closely the two are joined."""
    before = found.string[max(found.start() - _LONGEST_NAME, 0) : found.start()]
    qualifier = compiled(r"[\w-]* ?\Z", re.A).search(before)
    name = (qualifier[0] if qualifier else "") + found["keyword"] + found["suffix"]
    label = SecretLabel(found["keyword"].lower(), name, [word.lower() for word in parts(name)])
    if is_stand_in(found["secret"]) or _is_harmless(label):
        return Certainty.NO
    if found["argument"] and not compiled(r"\([\"'][\w-]*\Z").search(before):
        return Certainty.NO  # the next item of a list, not the value in a call
    if label.keyword in _PASSWORD_WORDS:
        return _as_password(label, found)
    if label.keyword in _SECRET_WORDS or _is_qualified_key(label):
        return _as_secret(label, found)
    return _under_a_vague_label(found)


def _is_harmless(label: SecretLabel) -> bool:
    """Whether the keyword is part of another word, as in keyboard, or the name is that of something else."""
    if not label.keyword.isascii():
        return False
    spellings = tuple(label.keyword.lstrip("_") + ending for ending in _KEYWORD_ENDINGS)
    places = [at for at, word in enumerate(label.words) if word.endswith(spellings) and word not in _LOOKALIKES]
    if not places:
        return True
    # A host's password is a secret, and a host's key need not be.
    is_always_secret = label.keyword in _PASSWORD_WORDS or label.keyword == "secret"
    first = places[-1] if is_always_secret else max(places[-1] - 1, 0)
    return not _HARMLESS_WORDS.isdisjoint(label.words[first:])


def _is_qualified_key(label: SecretLabel) -> bool:
    """Whether it is STRIPE_KEY, AccountKey or "API key", rather than just "the key"."""
    if not any(word.endswith(("key", "auth", "pat")) for word in label.words):
        return False
    if " " in label.name:
        return label.words[0] in _KINDS_OF_KEY
    return label.words not in (["key"], ["auth"]) or label.name.isupper()


def _is_variable(found: re.Match[str]) -> bool:
    value = found["secret"]
    return not found["quote"] and is_wordy(value) and bool(compiled(r"[a-z]+(?:[A-Z][a-z]+)+\d?").fullmatch(value))


def _as_password(label: SecretLabel, found: re.Match[str]) -> Certainty:
    value = found["secret"]
    is_verb = label.name.endswith("s pass")  # "tests pass: 98/100ok"
    is_abbreviated = not {"pass", "passes", "pw", "pwd"}.isdisjoint(label.words)
    if len(value) < _SHORTEST_PASSWORD or is_verb or _is_variable(found):
        return Certainty.NO
    if found["prose"]:
        is_option = found["prose"] == " " and len(label.words) > 1  # --db-pass value
        is_given = (found["told"] or is_random(value)) and (is_option or not is_abbreviated)
        return Certainty.SURE if is_given and is_password(value) else Certainty.NO
    if is_password(value):
        return Certainty.SURE
    is_literal = found["quote"] or label.name.isupper() or value.count("-") > 1
    return Certainty.MAYBE if is_literal and "_" not in value else Certainty.NO


def _as_secret(label: SecretLabel, found: re.Match[str]) -> Certainty:
    value = found["secret"]
    if len(value) >= _SHORTEST_SECRET and is_random(value):
        is_plain = len(value) < _SHORTEST_UNDER_A_VAGUE_LABEL and value.isalpha() and value.islower()
        return Certainty.MAYBE if is_plain else Certainty.SURE
    # One that a person made up is sure only as a shell's variable, where it cannot be code.
    is_made_up = len(value) > _SHORTEST_PASSWORD and any(map(str.isdigit, value)) and is_password(value)
    if found["prose"] or not is_made_up or not compiled(r"[\w!#$%&*+@-]+").fullmatch(value) or _is_variable(found):
        return Certainty.NO
    is_in_shell = label.name.split()[-1].isupper() and found.string.startswith("=", found.end("suffix"))
    return Certainty.SURE if is_in_shell else Certainty.MAYBE


def _under_a_vague_label(found: re.Match[str]) -> Certainty:
    value = found["secret"]
    if found["prose"] or len(value) < _SHORTEST_UNDER_A_VAGUE_LABEL or not is_random(value):
        return Certainty.NO
    is_hexadecimal = compiled(r"[\da-fA-F-]+").fullmatch(value)  # and so as likely to be a hash or an id
    return Certainty.MAYBE if is_hexadecimal else Certainty.SURE
