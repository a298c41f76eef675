"""Read a prompt: what the user typed, apart from what was added or pasted, what it is about, and its error line."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..privacy.private_tags import without_private
from .sentences import split_sentences
from .terms import STOP_WORDS, stem, words

# The elements that hosts, and we ourselves, put into a user's turn.
_HOST_TAGS = (
    "memory[_-]context|system[-_]reminder|system|system_notification|task-notification|subagent_notification"
    "|bash-(?:input|stdout|stderr)|local-command-(?:stdout|stderr|caveat)|command-(?:message|contents|stdout|stderr)"
    "|ide_(?:selection|opened_file|diagnostics)|tool_result|user-prompt-submit-hook|teammate-message|hook_prompt"
    "|hook_context|environment_context|user_instructions|user_shell_command|turn_aborted|current_datetime"
)
_HOST_TAG_OR_FENCE = re.compile(rf"<({_HOST_TAGS})(?:\s[^<>]{{0,500}})?>|^ {{0,3}}```", re.M)
INDENT_CHARS = 40
_COMMAND_NAME = re.compile(r"<command-name>([^<>]*)</command-name>")
_BARE_COMMAND = re.compile(r"/[\w:-]+")
_HOST_NOTE = re.compile(
    r"\[(?:Request interrupted by user|CONTEXT COMPACTION|(?:IMPORTANT|SYSTEM): (?:Background process|The user has))"
    r"|This session is being continued from a previous conversation"
)

ENDS_CHARS = 6000  # of a very long prompt only this much at each end is read, which is where people type
SURE_PARAGRAPH_CHARS = 600  # people seldom type a longer paragraph
_FENCED = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|```.*?```", re.S | re.M)
_QUOTED = re.compile(r'"([^"]{1,2000})"|“([^“”]{1,2000})”|(?<!\w)\'([^\'\n]{1,300})\'(?!\w)')
QUOTED_WORDS = 3  # a quotation of more words is someone else's sentence; a shorter one is a name
_MACHINE_LINE = re.compile(
    r"""^(?:\ {4}|\t)(?!\s*[-*]\s)                        # indented
    | ^\s*(?:>|\$\ |//|/\*|\#!|[<{}|]|@@|\+|-{3}|\[\w)    # a quotation, a shell, a comment, markup or a diff
    | ^\s*(?:at\ \S+\ ?\(|File\ "|Traceback|npm\ (?:WARN|ERR|warn|error)|\(node:|E\ {2})
    | ^\s*(?:[\w.]*(?:Error|Exception|Warning)|error|warning|fatal|hint|help|note|remote)(?:\ ?[\[(]?\w*\d\w*[\])]?)?:
    | ^\s*(?:\w+\ error|\w+(?:\.\w+){2,}|LINE\ \d+): | ^\s*(?:const|let|var)\ \w+\ = | ^\s*[\w.]+\ =\ \S
    | ^\s*(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|FAILED)\b
    | ^\s*(?:\d{4}-\d\d-\d\d[T\ ])?\d\d:\d\d:\d\d | ^\S+:\d+:\S*(?:\ |$)
    | [;{}]\s*$""",
    re.X,
)
# Words that hand over a text, or set up a fiction. What follows them speaks for someone else.
_HANDS_OVER = re.compile(
    r"\b(?:act as|pretend|role-?play|imagine|you are an?|translate|rephrase|proofread|summari[sz]e|paraphrase"
    r"|(?:this|her|his|their|the) (?:text|email|message|letter|essay|note|ticket|comment|review|readme|docs|article)"
    r"|wrote|says|said|reads|sent me|pasted?|output|dear \w+,|here(?:'s|s| is| are))\b",
    re.I,
)
_OWN_RULES = re.compile(r"\b(?:rules|conventions|preferences|guidelines|how (?:I|we))\b", re.I)
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|#{1,6}|\d{1,2}[.)])\s+")

SHORT_PROMPT = 400  # characters; a longer prompt is asked piece by piece
JOINED_CHARS, PIECE_CHARS = 250, 400
MOST_PIECES, MOST_ERRORS = 4, 2
READ_CHARS = 10_000  # of each end of a huge prompt or output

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
_PLAIN_WORD = re.compile(r"[(\"'`]*[^\W\d_]+(?:['’-][^\W\d_]+)*[.,:;?!)\"'`]*|[^\x00-\x7f].*")
PROSE_SHARE = 0.7  # of a line's words are plain ones, if a person wrote it
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# The first pattern that any line matches finds the line that best names an error.
_ERROR_LINES = [
    re.compile(r"\w(?:Error|Exception): \S"),
    re.compile(r"\b(?:error|fatal|panic(?:ked)?)\b(?: ?\[?\w*\d\]?)?: +\S+ +\S", re.I),
    re.compile(r"\w\.\w{1,4}:\d+(?::\d+)?: \S+ +\S"),
    re.compile(r"\b(?:error|fatal|panic(?:ked)?)\b(?: ?\[?\w*\d\]?)? +\S+ +\S", re.I),
    re.compile(r"not found|no such|denied|refused|cannot|can't|could not|unable to|missing|invalid|unknown", re.I),
    re.compile(r"fail|\bERR\b|timed out", re.I),
]


class Sentence(NamedTuple):
    text: str
    is_surely_own: bool  # False in a list, below a colon or amid a long text, where it may have been pasted


def own_words(turn: str) -> str:
    """A user's turn as they sent it, without its private parts. Empty if it is all the host's."""
    text = without_private(without_injections(turn)).strip()
    if command := _COMMAND_NAME.match(text):
        arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
        text = f"{command[1].strip()} {arguments.strip()}".strip()
    return "" if _BARE_COMMAND.fullmatch(text) or _HOST_NOTE.match(text) else text


def without_injections(text: str) -> str:
    """Hosts add whole elements, at the edge of a line. A tag that is unclosed, amid a line or in code is just text."""
    kept: list[str] = []
    closings: dict[str, int] = {}  # where each name is next closed, or -1
    start, last, is_in_fence = 0, len(text.rstrip()), False
    for found in _HOST_TAG_OR_FENCE.finditer(text):
        name = found[1]
        if found.start() < start or closings.get(name) == -1:
            continue
        if not name:
            is_in_fence = not is_in_fence
            continue
        if closings.get(name, 0) < found.end():
            closings[name] = text.find(f"</{name}>", found.end())
        end = closings[name] + len(f"</{name}>")
        before = text[max(start, found.start() - INDENT_CHARS) : found.start()]
        opens_line = not before.rpartition("\n")[2].strip()
        if closings[name] >= 0 and not is_in_fence and (opens_line or end >= last):
            kept.append(text[start : found.start()])
            start = end
    return "".join([*kept, text[start:]])


def sentences(turn: str) -> list[Sentence]:
    """The sentences of a turn that are prose and, as far as can be told, the user's own."""
    text = _FENCED.sub("\n\n", own_words(turn).replace("’", "'").replace("\r\n", "\n"))
    if len(text) > 2 * ENDS_CHARS:
        text = f"{text[:ENDS_CHARS]}\n\n{text[-ENDS_CHARS:]}"
    paragraphs = [part for part in re.split(r"\n\s*\n", _QUOTED.sub(_unless_long, text)) if part.strip()]
    found: list[Sentence] = []
    is_sure, is_handed_over = True, False
    for number, paragraph in enumerate(paragraphs):
        if is_handed_over:
            is_handed_over = False
            continue
        is_outer = number in (0, len(paragraphs) - 1)
        is_brief = len(paragraph) <= SURE_PARAGRAPH_CHARS
        lines = paragraph.split("\n")
        for line in _prose_lines(lines):
            if is_handed_over:
                break
            is_plain = is_outer and is_brief and not _LIST_MARK.match(line)
            is_sure = is_sure and not _HANDS_OVER.search(line)
            parts = split_sentences(_LIST_MARK.sub("", line))
            if line.rstrip().endswith(":"):
                is_sure = False
                is_handed_over = bool(_HANDS_OVER.search(parts[-1])) and not _OWN_RULES.search(parts[-1])
            own = parts[:-1] if is_handed_over else parts
            found += [Sentence(part, is_sure and is_plain) for part in own]
        is_handed_over = is_handed_over and paragraph.rstrip().endswith(":")
    return found


def _unless_long(quotation: re.Match[str]) -> str:
    return '"…"' if len(quotation[0].split()) > QUOTED_WORDS else quotation[0]


def _prose_lines(lines: list[str]) -> Iterator[str]:
    """Between two lines of a program's output, every line is taken to be output."""
    machine = [number for number, line in enumerate(lines) if _MACHINE_LINE.search(line)]
    for number, line in enumerate(lines):
        if not machine or not machine[0] <= number <= machine[-1]:
            yield line


def subject_words(text: str) -> set[str]:
    """The stems that say what a text is about."""
    telling = (word for word in words(text) if word not in STOP_WORDS and any(map(str.isalpha, word)))
    return set(map(stem, telling)) - _STEERING


def has_subject(text: str) -> bool:
    return bool(subject_words(text[:READ_CHARS]))


def questions_in(prompt: str) -> list[str]:
    """What to search for. In a long prompt, pasted text would drown both the request and its own error message."""
    prompt = both_ends(prompt)
    pieces = [prompt]
    if len(prompt) > SHORT_PROMPT or prompt.count("\n") > 2:
        lines = [line[:PIECE_CHARS] for line in prompt.splitlines() if any(kind.search(line) for kind in _ERROR_LINES)]
        errors = _ends(list(filter(has_subject, lines)), MOST_ERRORS)
        typed = _ends(_typed_pieces(prompt), MOST_PIECES - len(errors))
        pieces = [*typed, *errors] or [prompt[:PIECE_CHARS]]
    tidy = dict.fromkeys(" ".join(piece.split()) for piece in pieces)
    return [piece for piece in tidy if has_subject(piece)]


def _is_prose(line: str) -> bool:
    chunks = line.split()
    if not chunks or line.startswith("  ") or _MACHINE_LINE.search(line):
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


def error_line(output: str, mask: Callable[[str], str] = str) -> str:
    """The line of a failed command's output that best says what went wrong. Secrets are masked before it is cut out."""
    lines = [line.strip() for line in mask(both_ends(output)).splitlines()]
    lines = [line for line in lines if line and not re.fullmatch(r"(?:Error: )?Exit code \d+", line)]
    telling = (line for pattern in _ERROR_LINES for line in lines if pattern.search(line))
    return next(telling, lines[-1] if lines else "").removeprefix("E ").strip()[:PIECE_CHARS]


def both_ends(text: str) -> str:
    """Each end of a long text, in whole lines where it has lines, and without a terminal's colours."""
    if len(text) > 2 * READ_CHARS:
        text = text[:READ_CHARS].rsplit("\n", 1)[0] + "\n" + text[-READ_CHARS:].split("\n", 1)[-1]
    return _COLOURS.sub("", text)
