"""Find the part of a page that says how to do something, and sort it into a skill's sections, whole and in order."""

import re
from itertools import groupby
from typing import NamedTuple

from ..pages.page import Page
from ..sources.outline import Block, outline
from ..text.terms import content_stems
from .sections import Section, is_description, is_numbered_step, leads_elsewhere, section_named
from .standalone import standalone

STEP_LINES = 350  # past this many, the chapters that remain are left to a reference
SIDE_LINES = 30  # and so is a chapter this long that is not part of the steps
_LEAST_COVERED = 0.7  # the share of a topic's words that a title and headings must hold
_FILLER = frozenset(content_stems("guide tutorial steps procedure instructions howto skill recipe use using"))
_NOT_COMMANDS = ("", "text", "txt", "md", "markdown", "output", "mermaid", "yaml", "json", "css", "html", "js")


class Item(NamedTuple):
    """One entry of a skill's section: an item of its list, or a passage that is quoted as it stands."""

    section: Section
    text: str
    path: str
    is_passage: bool = False
    entries: int = 1  # how many steps, or other list items, it holds


class Fit(NamedTuple):
    of_topic: float  # the share of the topic that a procedure's name, headings, folders and tags hold
    of_name: float  # the share of its name that is the topic


class Procedure(NamedTuple):
    page: Page
    title: str
    blocks: list[Block]
    needs: list[Block]  # prerequisites that the page states outside the procedure's own section
    fit: Fit


class Sorted(NamedTuple):
    intro: str
    items: list[Item]
    left_out: list[str]  # the headings of the chapters that are too long to include


def topic_stems(topic: str) -> set[str]:
    stems = set(content_stems(topic))
    return stems - _FILLER or stems


def steps_in(blocks: list[Block]) -> int:
    """How many steps the blocks give: as a numbered list, as numbered headings, or as commands one after another."""
    blocks = [block for block in blocks if _role(block) in (None, "Steps")]
    listed = sum(len(block.items) for block in blocks if _is_list_of_steps(block))
    headed = sum(block.shape == "heading" and is_numbered_step(block.text) for block in blocks)
    commands = sum(block.shape == "code" and block.language not in _NOT_COMMANDS for block in blocks)
    return next((count for count in (headed, listed, commands) if count > 1), 0)


def _role(block: Block) -> Section | None:
    """The section that the nearest such heading above it names."""
    return next(filter(None, map(section_named, reversed(block.headings))), None)


def _is_list_of_steps(block: Block) -> bool:
    if role := _role(block):
        return role == "Steps" and block.shape in ("steps", "bullets")
    return block.shape == "steps" and sum(map(is_description, block.items)) <= len(block.items) / 2


def is_asked_of_the_reader(block: Block) -> bool:
    return _role(block) == "Prerequisites" or _is_list_of_steps(block)


def find_procedure(page: Page, body: str, topic: str) -> Procedure | None:
    """The whole page if it is about the topic, or else the section whose headings come closest."""
    asked, blocks = topic_stems(topic), outline(body)
    if blocks and blocks[0].level == 1 and sum(block.level == 1 for block in blocks) == 1:
        blocks = [block._replace(headings=block.headings[1:]) for block in blocks[1:]]
    blocks = _with_labels_as_headings(blocks)
    names = [page.title, page.path.rpartition("/")[2][:-3], *page.aliases]
    around = {*content_stems(" ".join([page.title, page.path[:-3].replace("/", " "), *page.tags]))}
    found = [Procedure(page, page.title, blocks, [], max(_fit(asked, name, around) for name in names))]
    for at, block in enumerate(blocks):
        if block.shape == "heading" and not section_named(block.text):
            fit = _fit(asked, block.text, around | {*content_stems(" ".join(block.headings))})
            found.append(Procedure(page, standalone(block.text), _under(blocks, at), _needs(blocks, at), fit))
    usable = [each for each in found if each.fit.of_topic >= _LEAST_COVERED and steps_in(each.blocks)]
    return max(usable, key=lambda each: each.fit, default=None)


def _fit(asked: set[str], name: str, around: set[str]) -> Fit:
    own = topic_stems(name)
    if not asked or not own:
        return Fit(0, 0)
    return Fit(len(asked & (own | around)) / len(asked), len(asked & own) / len(asked | own))


def _under(blocks: list[Block], at: int) -> list[Block]:
    """The blocks under a heading, as if they were a page of their own."""
    heading = blocks[at]
    end = next((i for i in range(at + 1, len(blocks)) if 0 < blocks[i].level <= heading.level), len(blocks))
    return [block._replace(headings=block.headings[len(heading.headings) :]) for block in blocks[at + 1 : end]]


def _needs(blocks: list[Block], at: int) -> list[Block]:
    """The prerequisites that come before a section, and belong to the page or to a section that holds this one."""
    trail = blocks[at].headings
    return [
        block
        for block in blocks[:at]
        if block.headings
        and block.shape != "heading"
        and section_named(block.headings[-1]) == "Prerequisites"
        and block.headings[:-1] == trail[: len(block.headings) - 1]
    ]


def _with_labels_as_headings(blocks: list[Block]) -> list[Block]:
    """A paragraph such as **Prerequisites** heads the list that follows it."""
    marked: list[Block] = []
    for block in blocks:
        before = marked[-1] if marked else None
        is_labelled = before and before.shape == "paragraph" and len(before.text.split()) <= 4
        if before and is_labelled and block.shape in ("bullets", "steps") and section_named(before.text):
            trail = (*block.headings, before.text.strip("*_: "))
            marked[-1] = before._replace(shape="heading", text=trail[-1], headings=trail, level=6)
            block = block._replace(headings=trail)
        marked.append(block)
    return marked


def sort(procedure: Procedure) -> Sorted:
    """A chapter is what stands under one of the procedure's topmost headings. No chapter is ever cut."""
    chapters = [list(run) for _, run in groupby(procedure.blocks, key=lambda block: block.headings[:1])]
    chapters = [chapter for chapter in chapters if not leads_elsewhere(_name(chapter))]
    intro = _take_intro(chapters)
    with_steps = [at for at, chapter in enumerate(chapters) if _holds_a_step(chapter)] or [0, len(chapters)]
    placed: dict[Section, list[Block]] = {"Prerequisites": list(procedure.needs)}
    left_out: list[str] = []
    is_full = False
    for at, chapter in enumerate(chapters):
        name = _name(chapter)
        role = section_named(name)
        section: Section = role or ("Steps" if at <= with_steps[-1] else "Notes")
        held = placed.setdefault(section, [])
        if section == "Steps" and at >= with_steps[0]:
            # Numbered chapters are one procedure, however long. Others may well be separate tasks.
            if at > with_steps[0] and _lines([*held, *chapter]) > STEP_LINES and not is_numbered_step(name):
                is_full = True
            fits = not is_full
        else:
            fits = section == "Prerequisites" or not name or _lines([*held, *chapter]) <= SIDE_LINES
        if not fits:
            left_out.append(standalone(name))
        elif role and not held:
            held += [block._replace(headings=_raised(block)) for block in chapter[1:]]  # the section has its name
        else:
            held += chapter
    items = [item for section, held in placed.items() for item in _items(section, held, procedure.page.path)]
    return Sorted(intro, items, left_out)


def _raised(block: Block) -> tuple[str, ...]:
    return block.headings[1:] if block.shape == "heading" else block.headings


def _name(chapter: list[Block]) -> str:
    return chapter[0].headings[0] if chapter and chapter[0].headings else ""


def _holds_a_step(chapter: list[Block]) -> bool:
    if section_named(_name(chapter)) not in (None, "Steps"):
        return False
    is_command = any(block.shape == "code" and block.language not in _NOT_COMMANDS for block in chapter)
    return is_command or is_numbered_step(_name(chapter)) or any(map(_is_list_of_steps, chapter))


def _take_intro(chapters: list[list[Block]]) -> str:
    """Remove what stands before the first heading. If the steps are there too, remove only the first paragraph."""
    if not chapters or _name(chapters[0]):
        return ""
    opening = chapters[0]
    if len(chapters) > 1 and not _holds_a_step(opening):
        return standalone("\n\n".join(block.source for block in chapters.pop(0)))
    if opening[0].shape == "paragraph" and not opening[0].text.rstrip("*_").endswith(":"):
        return standalone(opening.pop(0).text)
    return ""


def _lines(blocks: list[Block]) -> int:
    return sum(block.source.count("\n") + 2 for block in blocks)


def _items(section: Section, blocks: list[Block], path: str) -> list[Item]:
    """One plain list of steps becomes the skill's own list. Anything more intricate is quoted as the page has it."""
    lists = [at for at, block in enumerate(blocks) if _is_list_of_steps(block)]
    headings = [block for block in blocks if block.shape == "heading"]
    if section != "Steps" or len(lists) != 1 or any(is_numbered_step(heading.text) for heading in headings):
        count = steps_in(blocks) if section == "Steps" else sum(len(block.items) for block in blocks)
        return _passage(section, blocks, path, max(count, 1))
    (at,) = lists
    steps = [Item(section, standalone(re.sub(r"^\[.\] ", "", step)), path) for step in blocks[at].items]
    is_titled = len(headings) == 1 and blocks[0].shape == "heading" and not blocks[0].headings[1:]
    before = blocks[1:at] if is_titled else blocks[:at]
    return [*_passage(section, before, path, 0), *steps, *_passage(section, blocks[at + 1 :], path, 0)]


def _passage(section: Section, blocks: list[Block], path: str, entries: int) -> list[Item]:
    text = standalone("\n\n".join(map(_below_a_section, blocks)))
    return [Item(section, text, path, is_passage=True, entries=entries)] if text else []


def _below_a_section(block: Block) -> str:
    if block.shape != "heading":
        return block.source
    return f"{'#' * min(2 + len(block.headings), 6)} {block.text}"
