"""Throwaway wikis."""

import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wiki_engine import Wiki

from .datasets import located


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


def unpack_vault(data: Path, folder: Path) -> Path:
    with tarfile.open(located(data, "obsidian-help.tar")) as archive:
        archive.extractall(folder, filter="data")
    return folder
