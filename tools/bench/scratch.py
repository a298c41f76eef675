"""Throwaway wikis."""

import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wiki_engine import Wiki

from .datasets import Corpus, located
from .vector_cache import use_vector_cache


@contextmanager
def wiki_of(pages: dict[str, str], model: str = "default", wait: bool = False, **options: Any) -> Iterator[Wiki]:
    with tempfile.TemporaryDirectory() as root:
        for path, text in pages.items():
            Path(root, path).parent.mkdir(parents=True, exist_ok=True)
            Path(root, path).write_text(text, "utf-8")
        Wiki.init(root, here=True).close()
        with Path(root, ".nexus/config.toml").open("a") as config:
            config.write(f'model = "{model}"\n')
        with Wiki(root, **options) as wiki:
            wiki.index(**({"wait": True} if wait else {}))
            yield wiki


@contextmanager
def indexed(corpus: Corpus, model: str) -> Iterator[Any]:
    """With both tiers complete, from the cache of vectors."""
    use_vector_cache()
    with wiki_of(corpus.pages, model, wait=True, clock=lambda: corpus.now) as wiki:
        wiki.watch(upkeep=False)  # so that each question does not scan the folder
        yield wiki


def unpack_vault(data: Path, folder: Path) -> Path:
    with tarfile.open(located(data, "obsidian-help.tar")) as archive:
        archive.extractall(folder, filter="data")
    return folder
