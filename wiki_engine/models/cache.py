"""The user's cache of models: where each one lives, and how it gets there."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from ..base.caller import progress
from ..base.paths import slug


def cache_folder(model: str) -> Path:
    from platformdirs import user_cache_path

    # A local model that is saved again is another model.
    files = sorted(Path(model).glob("*.safetensors")) if os.path.isabs(model) else []
    identity = repr([model, *((file.stat().st_mtime_ns, file.stat().st_size) for file in files)])
    name = f"{slug(Path(model).name)}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    return Path(os.environ.get("NEXUS_WIKI_CACHE") or user_cache_path("nexus-wiki", appauthor=False)) / name


def announce(model: str) -> None:
    progress(f"Fetching the embedding model '{model}' (first use only)", 0, 0)


@contextmanager
def installing(folder: Path) -> Iterator[Path]:
    """A scratch folder that becomes `folder` in one rename, so that an interrupted download leaves nothing."""
    import tempfile

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, "model")
        made.mkdir()
        yield made
        try:
            made.rename(folder)
        except OSError:
            if not folder.is_dir():  # else another process got there first
                raise


def check_hub(repository: str, revision: str | None, file: str) -> None:
    """Fail at once if a download is needed and cannot start: the hub's client would retry, loudly, for long."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    if not isinstance(try_to_load_from_cache(repository, file, revision=revision), str):
        get_hf_file_metadata(hf_hub_url(repository, "tokenizer.json", revision=revision), timeout=30)


def download(repository: str, revision: str, file: str, target: Path) -> None:
    import shutil

    from huggingface_hub import hf_hub_download

    check_hub(repository, revision, file)
    shutil.copyfile(hf_hub_download(repository, file, revision=revision), target)


@cache
def load_tokenizer(file: Path) -> Any:
    """Loaded once in a process, since the two tiers and all open wikis share it."""
    import model2vec_rs

    return model2vec_rs.Tokenizer.from_file(str(file))
