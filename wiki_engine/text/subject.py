"""What a prompt is about, if anything. Most of what people type to an agent only steers the work at hand."""

import re

from .sentences import split_sentences
from .terms import STOP_WORDS, stem, words

SHORT_PROMPT = 400  # characters; a longer prompt is asked piece by piece
JOINED_CHARS, PIECE_CHARS = 250, 400
MOST_PIECES, MOST_ERRORS = 4, 2
READ_CHARS = 20_000  # of each end of a huge prompt

# Words that name no subject: assent and dissent, courtesy, pointing, and how the work is going.
_STEERING = frozenset(
    map(
        stem,
        """actually again agree ahead all almost already alright also another anything anyway awesome back bad better
        both broke broken cheers continue cool correct didn doesn doing don done else error everything exactly fail
        failure fine finish first fix further get give go going good got great happen hello help here hey hi hm hmm idea
        isn issue just keep know last lgtm let like look looks make maybe mean mind more much need never nevermind next
        nice no nope not nothing now oh ok okay once one oops other out over perfect please pls problem proceed quite
        really redo rest resume retry revert right same second see seem something sorry sound still stop stuff sure
        thank thanks thing think thx too try undo up very wait want wasn way well won work wow wrong yeah yep yes yet
        yup""".split(),
    )
)
_FENCED = re.compile(r"^ *(`{3,}|~{3,}).*?(?:^ *\1|\Z)", re.M | re.S)
_TROUBLE = re.compile(r"(?i)error|exception|fatal|panic|failed|refused|denied|cannot|not found|timed out|ERR!")
_PLAIN_WORD = re.compile(r"[(\"'`]*[^\W\d_]+(?:['’-][^\W\d_]+)*[.,:;?!)\"'`]*|[^\x00-\x7f].*")
PROSE_SHARE = 0.7  # of a line's words are plain ones, if a person wrote it


def subject_words(text: str) -> set[str]:
    """The stems that say what a text is about."""
    telling = (word for word in words(text) if word not in STOP_WORDS and any(map(str.isalpha, word)))
    return set(map(stem, telling)) - _STEERING


def has_subject(text: str) -> bool:
    return bool(subject_words(text[:READ_CHARS]))


def questions_in(prompt: str) -> list[str]:
    """What to search for. In a long prompt, pasted text would drown both the request and its own error message."""
    if len(prompt) > 2 * READ_CHARS:
        prompt = f"{prompt[:READ_CHARS]}\n{prompt[-READ_CHARS:]}"
    pieces = [prompt]
    if len(prompt) > SHORT_PROMPT or prompt.count("\n") > 2:
        lines = prompt.splitlines()
        errors = _ends(
            [line[:PIECE_CHARS] for line in lines if _TROUBLE.search(line) and has_subject(line)], MOST_ERRORS
        )
        typed = _ends(_typed_pieces(prompt), MOST_PIECES - len(errors))
        pieces = [*typed, *errors] or [prompt[:PIECE_CHARS]]
    tidy = dict.fromkeys(" ".join(piece.split()) for piece in pieces)
    return [piece for piece in tidy if has_subject(piece)]


def _is_prose(line: str) -> bool:
    chunks = line.split()
    if not chunks or line.startswith(("  ", "\t", "Traceback (")):
        return False
    return sum(bool(_PLAIN_WORD.fullmatch(chunk)) for chunk in chunks) >= PROSE_SHARE * len(chunks)


def _typed_pieces(prompt: str) -> list[str]:
    """What a person wrote, a few sentences to a piece. No piece reaches across a paragraph's end or a paste."""
    pieces = [""]
    for line in _FENCED.sub("", prompt).splitlines():
        if not _is_prose(line):
            pieces.append("")
            continue
        for sentence in split_sentences(line):
            if len(pieces[-1]) + len(sentence) < JOINED_CHARS:
                pieces[-1] += f" {sentence}"
            else:
                pieces.append(sentence[:PIECE_CHARS])
    return [piece for piece in pieces if has_subject(piece)]


def _ends(pieces: list[str], count: int) -> list[str]:
    """A request stands at the start or the end, or else is a question. The error that matters stands at an end too."""
    last = len(pieces) - 1
    likeliest = sorted(range(len(pieces)), key=lambda at: (at not in (0, last), "?" not in pieces[at], -at))
    return [pieces[at] for at in sorted(likeliest[:count])]
