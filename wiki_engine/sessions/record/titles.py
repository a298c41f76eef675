"""What a session is called until a person or a model names it."""

import re
from collections.abc import Sequence

from ...pages.transcript import one_line
from ...text.prompt import questions_in, sentences, subject_words

TITLE_CHARS = 80
OPENING_PROMPTS, OPENING_LINES = 4, 4
TELLING_WORDS = 4  # "fix the lint errors" could be any session

_HEADING = re.compile(r"#{1,3} +(?:(?:implementation )?plan: *)?(\S.*)", re.I)
_URL = re.compile(r"https?://\S{1,500}/([^/\s]+/[^/\s]+)")  # its last two parts say enough
_LEAD_IN = re.compile(
    r"^(?:/[\w:-]+ +)?(?:(?:(?:right )?now|ok|so|hey|hi|please|(?:can|could) (?:you|we)|let'?s|help me"
    r"|I(?: want| need| would like|'d like)(?: you)? to)\b,? +)*",
    re.I,
)


def titles_for(prompts: Sequence[str], named: Sequence[str] = ()) -> list[str]:
    """The possible titles, best first: what a host or its model named the work, then what the user asked for."""
    opening = prompts[:OPENING_PROMPTS]
    called = [*(_heading(text) or text.strip().partition("\n")[0] for text in named), *map(_heading, opening)]
    asked = sorted(map(_request, opening), key=lambda text: -min(len(subject_words(text)), TELLING_WORDS))
    titles = sorted([*called, *asked], key=lambda text: text.isascii() and " " not in text)  # such as "wip"
    return [title for title in map(as_title, titles) if title]


def as_title(text: str, longest: int = TITLE_CHARS) -> str:
    return one_line(re.sub(r"[\[\]<>`]|%%|\*\*", "", text[: 4 * longest]), longest).strip("# ")


def _heading(text: str) -> str:
    """That of a plan or a ticket which the text opens with."""
    found = filter(None, map(_HEADING.match, text.strip().split("\n", OPENING_LINES)[:OPENING_LINES]))
    return next((heading[1] for heading in found), "")


def _request(prompt: str) -> str:
    """The first typed sentence that says what it is about, which may stand below a paste."""
    prompt = _URL.sub(r"\1", prompt)
    typed = (sentence.text for sentence in sentences(prompt) if len(subject_words(sentence.text)) >= TELLING_WORDS)
    first_line = prompt.partition("\n")[0]
    said = next(typed, "") or (first_line if first_line == prompt else next(iter(questions_in(prompt)), first_line))
    request = _LEAD_IN.sub("", said)
    return request if request == said else request[:1].upper() + request[1:]
