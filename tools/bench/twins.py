"""How well lint finds twin pages: among the vault's, some of which are split and renamed, and in invented wikis.

The vault's folders are dealt into two halves. The weights in graph/twins.py were fitted on the first, in English,
German and Japanese, on small wikis made from it, and on invented wikis from other seeds than those reported.
Any finding but a planted pair counts as wrong.
"""

import random
import re
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from wiki_engine.pages.frontmatter import new_header
from wiki_engine.pages.page import Page

from .kept_wiki import LAYOUTS, kept_wiki
from .scratch import unpack_vault, wiki_of

SPLIT_SHARE = 0.12  # of a wiki's pages
LINKED_SHARE = 0.2  # of the twins, which link to their other half; as many are both linked from a third page
FEWEST_BLOCKS = 6  # in a page that is split
ROUNDS = 4
LANGUAGES = ("en", "es", "ru", "zh")
RENAMINGS = ("qualified", "respelled", "alias", "unrelated")
QUALIFIERS = ("notes", "overview", "AI", "Inc", "guide", "basics", "tool", "details")


@dataclass
class Trial:
    pages: dict[str, str]
    planted: dict[frozenset[str], str] = field(default_factory=dict)  # each pair, and how its twin was named


def half_of(vault: Path, language: str, half: int) -> dict[str, str]:
    """Whole folders go to one half, so that each page keeps the siblings that it is hardest to tell from.

    A folder is known by its pages' permalinks, which are the same in every language.
    """
    files = sorted((vault / language).rglob("*.md"))
    pages = {file.relative_to(vault / language).as_posix(): file.read_text("utf-8") for file in files}
    folders: dict[str, list[str]] = {}
    for path in pages:
        folders.setdefault(path.rpartition("/")[0], []).append(path)
    chosen = {}
    for members in folders.values():
        mark = min(Page(path, pages[path].encode()).prop("permalink") or "~" for path in members)
        if zlib.crc32(mark.encode()) % 2 == half:
            chosen |= {path: pages[path] for path in members}
    return chosen


def plant(pages: dict[str, str], seed: int) -> Trial:
    """Split some pages in two, so that the twins share no paragraph, and name the second in one of four ways."""
    dice = random.Random(seed)
    trial = Trial(dict(pages))
    long_enough = [path for path, text in pages.items() if len(_blocks(Page(path, text.encode()))) >= FEWEST_BLOCKS]
    count = min(max(round(SPLIT_SHARE * len(pages)), 1), len(long_enough))
    for number, path in enumerate(dice.sample(long_enough, count), seed):
        page, renaming = Page(path, pages[path].encode()), RENAMINGS[number % len(RENAMINGS)]
        kept, taken = _split(_blocks(page), dice)
        name = _renamed(PurePosixPath(path).stem, renaming, dice)
        twin = str(dice.choice([PurePosixPath("inbox"), PurePosixPath(path).parent]) / f"{name}.md")
        if twin.casefold() in map(str.casefold, trial.pages):
            twin = f"notes/{name}.md"
        header = new_header({"aliases": [PurePosixPath(path).stem]}) if renaming == "alias" else ""
        if dice.random() < LINKED_SHARE:
            taken.append(f"[[{path[:-3]}]]")
        trial.pages[path] = page.text[: page.header.body] + "\n\n".join(kept) + "\n"
        trial.pages[twin] = header + "\n\n".join(taken) + "\n"
        trial.planted[frozenset((path, twin))] = renaming
        if dice.random() < LINKED_SHARE:
            trial.pages[dice.choice(sorted(pages.keys() - {path}))] += f"\n[[{path[:-3]}]] [[{twin[:-3]}]]\n"
    return trial


def _blocks(page: Page) -> list[str]:
    """Paragraphs, with a code block kept whole."""
    blocks: list[str] = []
    for paragraph in re.split(r"\n\s*\n", page.body.strip()):
        if blocks and blocks[-1].count("```") % 2:
            blocks[-1] += f"\n\n{paragraph}"
        else:
            blocks.append(paragraph)
    return blocks


def _split(blocks: list[str], dice: random.Random) -> tuple[list[str], list[str]]:
    """Either the first half and the second, or alternate paragraphs."""
    if dice.random() < 0.5:
        return blocks[: len(blocks) // 2], blocks[len(blocks) // 2 :]
    return blocks[::2], blocks[1::2]


def _renamed(name: str, renaming: str, dice: random.Random) -> str:
    if renaming == "qualified":
        return f"{name} {dice.choice(QUALIFIERS)}"
    if renaming == "respelled":
        words = name.lower().split()
        return "-".join(dice.sample(words, len(words)))
    return "".join(dice.choice("bdfgklmnprstvz") + dice.choice("aeiou") for _ in range(4)).title()


def trials(vault: Path, language: str, half: int) -> Iterator[Trial]:
    pages = half_of(vault, language, half)
    return (plant(pages, seed) for seed in range(ROUNDS))


def kept_trials(half: int) -> Iterator[Trial]:
    return (Trial(*kept_wiki(seed, layout)) for seed, layout in enumerate(LAYOUTS * 3, 100 * half))


def _counted(trial: Trial) -> Counter[str]:
    with wiki_of(trial.pages, model="none") as wiki:
        findings = wiki.lint(check="twin")["findings"]
    found = {frozenset((finding["path"], finding["other"])) for finding in findings}
    counts = Counter({"findings": len(found), "planted": len(trial.planted)})
    for pair, renaming in trial.planted.items():
        counts[f"planted {renaming}"] += 1
        if pair in found:
            counts.update(["right", f"right {renaming}"])
    return counts


def scores(planted: Iterable[Trial]) -> dict[str, float]:
    counts = sum(map(_counted, planted), Counter[str]())
    row = {
        "planted": counts["planted"],
        "found": counts["right"] / counts["planted"],
        "findings that are right": counts["right"] / max(counts["findings"], 1),
    }
    ways = [way for way in (*RENAMINGS, "shortened") if counts[f"planted {way}"]]
    return row | {f"found, {way}": counts[f"right {way}"] / counts[f"planted {way}"] for way in ways}


def twins(data: Path) -> dict[str, dict[str, float]]:
    """A row for each language and one for the invented wikis, on the half that nothing was fitted on."""
    with tempfile.TemporaryDirectory() as scratch:
        vault = unpack_vault(data, Path(scratch))
        rows = {language: scores(trials(vault, language, half=1)) for language in LANGUAGES}
    return rows | {"people, companies and reports": scores(kept_trials(half=1))}
