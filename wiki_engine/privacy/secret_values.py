"""What a value looks like: drawn at random, made up as a password, or something that only stands for a secret."""

import re
from enum import Enum
from functools import cache
from itertools import pairwise

compiled = cache(re.compile)


class Certainty(Enum):
    NO = "no"
    MAYBE = "maybe"
    SURE = "sure"


# For each letter, those that commonly follow it in words and identifiers. Two random letters fit one time in 2.5.
_FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwxyz", "b": "aeijlorsuy", "c": "acehiklorstuy", "d": "adeilorsu",
    "e": "abcdefgilmnopqrstvwxy", "f": "aefilorstu", "g": "aehilnorsu", "h": "aeiortu", "i": "abcdefglmnoprstvxz",
    "j": "aeosu", "k": "eis", "l": "adefilostuy", "m": "abeimopsu", "n": "acdefgiklnopstuvy",
    "o": "abcdfgiklmnoprstuvwx", "p": "aehiloprstuy", "q": "u", "r": "acdefgiklmnoprstuvy", "s": "acehiklopstuwy",
    "t": "acdefhilmoprstuy", "u": "abcdefgilmnprst", "v": "aeio", "w": "aehinor", "x": "eipt", "y": "npst", "z": "e",
}  # fmt: skip
_LETTERS_PER_ODD_PAIR = 7  # a word may hold one uncommon pair for so many letters
_SHORTEST_WORD = 3
_MOST_IN_WORDS = 0.4  # of a random value's letters and digits; identifiers and prose are near 0.9
_SHORTEST_RANDOM_PIECE = 8  # dates, versions and names of algorithms come in shorter pieces

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# These are compiled on first use, which most hook calls never come to.
_PLACEHOLDER = (
    r"(?i)example|changeme|change_?this|placeholder|redacted|dummy|your|xxxx|\*{3}|\.{3}|^pass(?:word|wd)?\d*$"
)
_REFERENCE = (
    r"\$[{(]|\$[A-Z_][A-Z_\d]*$|\$[a-z_]+$|\$env:|%\w+%|%[(s]|#?\{.*\}|\{\{|<.*>|[(\[]masked"  # a variable or a blank
    r"|~/|\.\.?/|/[a-z]{3,}/|[A-Z]:\\|arn:|[a-z]+://"  # a path or an address
    r"|(?:[a-z_][a-z_\d]*\.)*[a-z_]{3,}\d{0,3}[(\[]|[\w.]+[(\[]$|0x[\dA-Fa-f]{1,16}$"  # a call, an index or a number
    r"|\d{4}-\d\d-\d\d|(?:self|this|args|config|settings|process|os)\."  # a date, or a member of an object
    r"|.*(?:\(\?[:=!<P]|a-z|0-9)"  # a regular expression
    r"|[\w./@-]+\.[a-z_]{3,}$"  # a file, a host or an attribute
)
_TECHNICAL = r"(?i)1password|base64|sha-?\d{3}|argon2|pbkdf2|utf-?8|aes-?\d{3}|rsa-?\d{4}|(?:ed|x)25519|oauth2|pkcs\d"


def parts(value: str) -> list[str]:
    """The words and numbers of an identifier, in whatever style it is written."""
    return _PART.findall(value)


def _is_word(part: str) -> bool:
    if len(part) < _SHORTEST_WORD or part.isdigit():
        return False
    part = part.lower()
    odd_pairs = sum(second not in _FOLLOWERS[first] for first, second in pairwise(part))
    return odd_pairs <= len(part) // _LETTERS_PER_ODD_PAIR and not set(part).isdisjoint("aeiouy")


def is_wordy(value: str) -> bool:
    pieces = parts(value)
    in_words = sum(len(piece) for piece in pieces if _is_word(piece))
    return in_words >= _MOST_IN_WORDS * sum(map(len, pieces))


def is_stand_in(value: str) -> bool:
    """Whether it is a placeholder, a variable, a path or code: something that says where a secret is."""
    return bool(re.search(_PLACEHOLDER, value) or re.match(_REFERENCE, value))


def is_random(value: str) -> bool:
    pieces = re.split(r"[-_.:,]", value)
    if max(map(len, pieces)) < _SHORTEST_RANDOM_PIECE and len(value) < 3 * _SHORTEST_RANDOM_PIECE:
        return False
    return any(map(str.isalpha, value)) and not is_wordy(value) and not re.match(_TECHNICAL, value)


def is_password(value: str) -> bool:
    """Whether it is random, or mixes letters and digits as people's passwords do and the names of things do not."""
    has_letters_and_digits = any(map(str.isalpha, value)) and any(map(str.isdigit, value))
    if re.match(_TECHNICAL, value) or (is_wordy(value) and re.fullmatch(r"[a-z\d]+(?:[-_.][a-z\d]+)+", value)):
        return False
    if has_letters_and_digits:
        return True
    is_one_case = value.isalpha() and (value.islower() or value.isupper() or value.istitle())
    return is_random(value) and (len(value) >= 2 * _SHORTEST_RANDOM_PIECE or not is_one_case)
