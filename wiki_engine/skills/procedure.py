"""Find the page, or the section of one, that says how to do something."""

import re
from statistics import median
from typing import NamedTuple

from ..pages.page import Page
from ..sources.outline import Block, outline
from ..text.terms import content_stems, words

LEAST_COVERED = 0.7  # the share of a topic's words that a title and headings must hold
STEP_WORDS = 3  # a numbered list of shorter items is a ranking
STEP_NUMBER = re.compile(r"^\W*(?:\w+ )?\d{1,2}(?:[.):]|$| [-–—]) *")


class Fit(NamedTuple):
    of_topic: float  # the share of the topic that a procedure's name, headings, folders and tags hold
    of_name: float  # the share of its name that is the topic


class Procedure(NamedTuple):
    page: Page
    title: str
    blocks: list[Block]
    is_whole_page: bool
    fit: Fit

    @property
    def text(self) -> str:
        return "\n\n".join(block.source for block in self.blocks)


def steps_in(blocks: list[Block]) -> list[str]:
    """The steps that the blocks give: as numbered headings, as numbered lists, or as code, one piece after another."""
    headings = [block.text for block in blocks if block.shape == "heading" and STEP_NUMBER.match(block.text)]
    lists = [block.items for block in blocks if block.shape == "steps"]
    items = [item for items in lists if median(len(words(item)) for item in items) >= STEP_WORDS for item in items]
    code = [block.source for block in blocks if block.shape == "code" and block.language]
    return next((steps for steps in (headings, items, code) if len(steps) > 1), [])


def find_procedure(page: Page, body: str, topic: str) -> Procedure | None:
    """The whole page if it is about the topic, or else the section whose headings come closest."""
    asked, blocks = set(content_stems(topic)), outline(body)
    if blocks and blocks[0].level == 1 and sum(block.level == 1 for block in blocks) == 1:
        del blocks[0]
    names = [page.title, page.path.rpartition("/")[2][:-3], *page.aliases]
    around = {*content_stems(" ".join([page.title, page.path[:-3].replace("/", " "), *page.tags]))}
    found = [Procedure(page, page.title, blocks, True, max(_fit(asked, name, around) for name in names))]
    for at, block in enumerate(blocks):
        if block.shape == "heading":
            fit = _fit(asked, block.text, around | {*content_stems(" ".join(block.headings))})
            found.append(Procedure(page, block.text, _under(blocks, at), False, fit))
    usable = [each for each in found if each.fit.of_topic >= LEAST_COVERED and steps_in(each.blocks)]
    return max(usable, key=lambda each: each.fit, default=None)


def _fit(asked: set[str], name: str, around: set[str]) -> Fit:
    own = set(content_stems(name))
    if not asked or not own:
        return Fit(0, 0)
    return Fit(len(asked & (own | around)) / len(asked), len(asked & own) / len(asked | own))


def _under(blocks: list[Block], at: int) -> list[Block]:
    end = next((i for i in range(at + 1, len(blocks)) if 0 < blocks[i].level <= blocks[at].level), len(blocks))
    return blocks[at + 1 : end]
