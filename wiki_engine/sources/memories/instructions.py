"""Cut a file of instructions, such as CLAUDE.md, into statements that each make sense alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...text.markdown import fenced, outside_code
from ..outline import Block, outline

LONGEST = 3_500  # characters, which leaves a fact room for its context
_WHOLE_ITEM = 500  # a list item up to this long keeps its inner list
_FRAGMENT_WORDS = 4  # items shorter than this, on average, only make sense together
_MOST_HEADINGS = 2
_SHELLS = ("sh", "bash", "shell", "zsh", "console", "powershell")
_NO_STATEMENT = re.compile(
    r"(?:this (?:file|document) (?:provides|contains|gives) (?:\w+ )?(?:guidance|instructions|guidelines)\b[^\n]*"
    r"|@\S+(?:\s+@\S+)*"  # files that it imports, which are read by themselves
    r"|\[[^\]]*\]\(#[^)]*\)"  # an entry in a table of contents
    r"|\[?!\[.*"  # a badge or a picture
    r"|[\W_]*)",
    re.I,
)
RULES_HEADING = re.compile(
    r"\b(?:rules?|conventions?|style|standards?|principles|polic(?:y|ies)|practices|don['’]ts?)\b|^do['’]?s?$", re.I
)
_STANDING = re.compile(
    r"\b(?:always|never|not|no|don['’]t|must|should|prefer|avoid|only|every|all)\b|^(?:use|keep|\*\*)", re.I
)
_IN_ORDER = re.compile(
    r"\bsteps\b|\bstep \d|\bin (?:this )?order\W*$|^\d+[.)] \W*(?:first|then|next|finally)[ ,]", re.I | re.M
)
_PLAIN_COMMAND = re.compile(r"|#.*|(?:\$ )?[a-z.][\w./-]*[a-z\d](?: [^=(){};]*)?")
_FILE_TITLE = re.compile(r"\.mdc?\b|^(?:claude|agents?|gemini|memory|(?:auto|project) memory|memory index)$", re.I)


class Instruction(NamedTuple):
    context: tuple[str, ...]  # the headings, and the words that lead up to it
    text: str


def statements(markdown: str) -> Iterator[Instruction]:
    blocks = outline(re.sub(r"^[ \t]*<!--.*?-->[ \t]*$", "", markdown, flags=re.S | re.M))
    titles = [block.text for block in blocks if block.level == 1]
    found = _of_blocks(blocks, (), titles[0] if len(titles) == 1 else "")
    return (statement for statement in found if not _NO_STATEMENT.fullmatch(statement.text))


def _of_blocks(blocks: list[Block], outer: tuple[str, ...], title: str = "") -> Iterator[Instruction]:
    lead = ""  # a paragraph that introduces the block after it
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        context = outer + _telling(block.headings, title)
        if block.shape == "paragraph" and following and _introduces(block, following):
            lead = _one_line(block.text)
            continue
        if block.shape != "heading":
            yield from _of_block(block, context, lead)
        elif _says_it_all(block, following):
            yield Instruction(outer + _telling(block.headings[:-1], title), block.text)
        lead = ""


def _says_it_all(heading: Block, following: Block | None) -> bool:
    """Whether a heading is itself an instruction, with nothing under it."""
    is_bare = following is None or 0 < following.level <= heading.level
    return is_bare and len(heading.text.split()) >= _FRAGMENT_WORDS


def _telling(headings: tuple[str, ...], title: str) -> tuple[str, ...]:
    """The nearest headings. The file's own title says nothing about a statement that has another."""
    if len(headings) > 1 and headings[0] == title:
        headings = headings[1:]
    labels = [_label(heading) for heading in headings if not _FILE_TITLE.search(heading)]
    return tuple(filter(None, labels[-_MOST_HEADINGS:]))


def _introduces(paragraph: Block, following: Block) -> bool:
    if following.shape in ("code", "steps"):
        return not _NO_STATEMENT.fullmatch(paragraph.text)
    words = paragraph.text.rstrip("*_ ")
    is_name = len(words.split()) <= _FRAGMENT_WORDS and not words.endswith((".", "!", "?"))
    is_bold = bool(re.fullmatch(r"\*\*[^*]+[^*.]\*\*", paragraph.text))
    return (words.endswith(":") or is_name or is_bold) and following.shape in ("bullets", "table")


def _of_block(block: Block, context: tuple[str, ...], lead: str) -> Iterator[Instruction]:
    led = (*context, _label(lead)) if lead else context
    if block.shape == "bullets" and lead and _are_fragments(block.items):
        yield Instruction(led, "; ".join(block.items))
    elif block.shape == "bullets" or (block.shape == "steps" and not _is_procedure(block, lead)):
        yield from _of_items(block.items, led)
    elif block.shape == "table":
        yield from (Instruction(led, row) for row in block.items)
    elif block.shape == "steps":  # a procedure stays whole
        yield Instruction(context, _tight(f"{lead}\n{block.source}"))
    elif block.shape == "code" and (commands := _commands(block)):
        yield from (Instruction(context, f"{lead} {group}".strip()) for group in commands)
    elif block.shape == "code":
        yield Instruction(context, f"{lead}\n{fenced(block.text, block.language)}".strip())
    elif block.shape == "quote":
        inner = re.sub(r"^ {0,3}> ?(?:\[!\w+\][-+]? *)?", "", block.text, flags=re.M)
        yield from _of_blocks(outline(inner), context)
    elif block.shape == "paragraph":
        yield from (Instruction(context, _one_line(part)) for part in _sentences_on_lines(block.text))
    else:  # instructions wrapped in tags of the author's own
        inner = re.sub(r"^\s*</?[\w-]+[^<>]*>\s*$", "", block.text, flags=re.M)
        yield from _of_blocks(outline(inner), context) if inner != block.text else [Instruction(context, inner)]


def _are_fragments(items: tuple[str, ...]) -> bool:
    words = sum(len(item.split()) for item in items)
    return words < _FRAGMENT_WORDS * len(items) and not any("\n" in item or item.endswith(".") for item in items)


def _is_procedure(numbered: Block, lead: str) -> bool:
    """People also number the topics of a list, and rules that each hold alone. In doubt it is one."""
    are_topics = all(_topic(outline(item)) for item in numbered.items) and len(numbered.source) > _WHOLE_ITEM
    standing = sum(bool(_STANDING.search(item)) for item in numbered.items)
    are_rules = numbered.headings and RULES_HEADING.search(numbered.headings[-1]) and 2 * standing > len(numbered.items)
    return not (are_topics or (are_rules and not _IN_ORDER.search(f"{lead}\n{numbered.source}")))


def _topic(item: list[Block]) -> str:
    """The words that open a list item, if they only name the list inside it."""
    if len(item) < 2 or (item[0].shape, item[1].shape) != ("paragraph", "bullets"):
        return ""
    return _label(_one_line(item[0].text)) if _introduces(item[0], item[1]) else ""


def _of_items(items: tuple[str, ...], context: tuple[str, ...]) -> Iterator[Instruction]:
    for item in items:
        inner = outline(item)
        if len(inner) == 1 and inner[0].shape == "paragraph":
            yield Instruction(context, _one_line(item))
        elif topic := _topic(inner):
            yield from _of_block(inner[1], context, topic)
            yield from _of_blocks(inner[2:], (*context, topic))
        elif len(item) <= _WHOLE_ITEM:
            yield Instruction(context, _tight(item))
        else:
            yield from _of_blocks(inner, context)


def _commands(code: Block) -> list[str]:
    """A block of one-line commands as running text, a group of lines at a time. Nothing, for any other code."""
    is_plain = not code.language and all(map(_PLAIN_COMMAND.fullmatch, code.text.split("\n")))
    if not (is_plain or code.language in _SHELLS):
        return []
    if re.search(r"`|<<|[\\{(|&]$|^[ \t]+\S|^(?:if|for|while) ", code.text, re.M):
        return []
    groups = []
    for group in re.split(r"\n\s*\n", code.text):
        said = ""
        for line in filter(str.strip, group.split("\n")):
            if line.startswith("#"):
                said += f"{line.strip('#: ')}: "
            else:
                command, *remark = re.split(r"\s{2,}#\s*", line.removeprefix("$ ").strip(), maxsplit=1)
                said += f"`{command}` ({remark[0]}); " if remark else f"`{command}`; "
        groups.append(said.rstrip(";: "))
    return groups


def _sentences_on_lines(paragraph: str) -> list[str]:
    """People list instructions one to a line without bullets. Lines that merely wrap stay together."""
    lines = paragraph.split("\n")
    return lines if all(re.fullmatch(r"[*A-Z].*[.!]", line.strip()) for line in lines) else [paragraph]


def _label(text: str) -> str:
    """A heading or a lead without its decoration: emphasis, an emoji, a number, a final colon."""
    return re.sub(r"^[^\w`.(]+|^\d+[.)] ", "", text.replace("**", "")).rstrip(": ")


def _one_line(text: str) -> str:
    return re.sub(r"\s*\n\s*", " ", text).strip()


def _tight(text: str) -> str:
    """Without blank lines outside code, since what a fact asserts is its first paragraph."""
    return outside_code(text.strip(), lambda prose: re.sub(r"\n\s*\n", "\n", prose))


def pieces(text: str) -> Iterator[str]:
    """What is too long for one fact is cut at the end of a line, or else of a word."""
    while len(text) > LONGEST:
        cut = max(text.rfind("\n", 0, LONGEST), 0) or max(text.rfind(" ", 0, LONGEST), 0) or LONGEST
        yield text[:cut]
        text = text[cut:].lstrip()
    yield text
