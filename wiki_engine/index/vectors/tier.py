"""The two tiers of vectors: when their models load, and when passages are embedded.

The first is static and quick. The second is a transformer, and fills in behind it.
"""

from __future__ import annotations

import math
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache, partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

from ...base.caller import notify, progress
from ...base.errors import WikiError
from ...base.locks import BusyError, ProcessLock
from ...base.settings import Settings
from ...models.embedders import Embedder, TokenEmbedder, load_embedder
from ...models.endpoint import EndpointEmbedder
from ...pages.links import plain
from .. import where
from ..database import Database
from ..where import EVERY_PAGE, PageFilter
from .loading import Loader
from .storage import WIDTH, FirstTables, SecondTables, in_context, page_vectors, to_blobs, unit, unit_rows

if TYPE_CHECKING:
    import numpy as np

    from ...models.transformer import Transformer

REST_SECONDS = 30  # an embedder that has failed is left alone for this long
QUICK_BATCH, SLOW_BATCH, HURRIED_BATCH = 2048, 32, 8
MOST_CHANCE = 0.9
_UNRELATED = [
    "Knead the dough until smooth", "Mortgage rates rose sharply", "Penguins huddle against blizzards",
    "Compile with warnings enabled", "Her violin needs tuning", "Volcanic ash grounded flights",
]  # fmt: skip

BATCH = 16  # passages to a transaction: a quarter of a second of work
FEW_PASSAGES, FEW_CHARS = 48, 8000  # so little work, about a tenth of a second, is not worth leaving for later
MOST_THREADS = 4
NICENESS = 10
OVERSAMPLE = 4  # candidates that are picked by their signs, for each one that is kept by its cosine

_UNSEEN = re.compile(r"!\[\[[^\]\n]*\]\]|(?<=\])\([^)\s]*\)|<!--.*?-->")  # embeds, links' addresses and comments
_MARKUP = re.compile(r"\[![a-z]+\]|\*\*|[`|\[\]]|-{3,}")

Found = TypeVar("Found")
Embed = Callable[[list[str]], Any]
Mapper = Callable[[Callable[[str], bytes | None], list[str]], Iterable[bytes | None]]


class Vectors:
    """The first tier, with the second behind it."""

    def __init__(self, db: Database, settings: Settings, embedder: Embedder | None) -> None:
        self._db, self._settings = db, settings
        self._is_given = embedder is not None
        self._loader = Loader(db, settings.model, partial(load_embedder, settings))
        self._loader.model = embedder
        self._tables = FirstTables(db)
        self._searcher = ThreadPoolExecutor(1)
        self._failed_at = -math.inf
        self._told = ""
        self._means: dict[tuple[object, ...], np.ndarray] = {}  # see `of_pages`
        is_default = not self._is_given and settings.model.lower() == "default"
        self.lacks_runtime = is_default and not find_spec("onnxruntime")  # it has no build for some platforms
        self.transformer = SecondTier(db, is_wanted=is_default and not self.lacks_runtime)
        self.problem = ""
        self.embedded = 0  # passages, by this process

    @property
    def is_off(self) -> bool:
        return not self._is_given and self._settings.model.lower() == "none"

    @property
    def reads_only_english(self) -> bool:
        return not self._is_given and self._settings.model.lower() in ("default", "static", "onnx")

    @property
    def reads_any_language(self) -> bool:
        return not self._is_given and self._settings.model.lower() == "multilingual"

    def over(self, db: Database) -> Vectors:
        """The same models, for another index."""
        return Vectors(db, self._settings, self._loader.model if self._is_given else None)

    def embedder(self, wait: float = -1) -> Embedder | None:
        """The embedder, or None with the reason in `problem`. Waits this long for a thread that is loading it."""
        if self.is_off:
            self.problem = 'model = "none"'
            return None
        if time.monotonic() - self._failed_at < REST_SECONDS:
            return None
        if self._loader.model is None:
            self._loader.get(wait)
            self.problem = self._loader.problem
        return self._loader.model

    def retry(self) -> None:
        self._failed_at = -math.inf
        self._loader.forget_failure()
        self.transformer.loader.forget_failure()

    def tell(self) -> None:
        """Say once why answers rest on less than they could."""
        notice = ""
        if self.problem:
            notice = f"Searching by keywords only: {self.problem}."
        elif self.transformer.loader.has_failed:
            notice = f"Searching without the second tier: {self.transformer.loader.problem}."
        if notice and notice != self._told:
            notify(notice)
        self._told = notice

    def embed_query(self, embedder: Embedder, text: str) -> np.ndarray | None:
        """A unit vector, or None if the embedder fails."""
        if isinstance(embedder, EndpointEmbedder):
            vectors = self._checked(embedder, lambda texts: embedder.embed_query(*texts), [text])
        else:
            vectors = self._checked(embedder, embedder.embed, [text])
        return None if vectors is None else vectors[0]

    def embed(self, embedder: Embedder, texts: list[str], is_hurried: bool = False) -> np.ndarray | None:
        """Unit vectors for passages, or None if the embedder fails."""
        if isinstance(embedder, EndpointEmbedder):
            return self._checked(embedder, partial(embedder.embed, is_hurried=is_hurried), texts)
        return self._checked(embedder, embedder.embed, texts)

    def _checked(self, embedder: Embedder, embed: Embed, texts: list[str]) -> np.ndarray | None:
        import numpy as np

        try:
            vectors = np.asarray(embed(texts), dtype=np.float32)
            if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
                raise WikiError("it did not return one vector for each text")
        except Exception as error:  # the embedder may be the user's own code
            self.problem, self._failed_at = f"the embedder failed ({error})", time.monotonic()
            return None
        self.problem = ""
        if self._db.get("model") == embedder.name and self._db.get("width") not in (None, vectors.shape[1]):
            notify(f"The vectors of {embedder.name} have a new width, so every passage is embedded again.")
            self._adopt(embedder)
        return unit(vectors)

    def is_current(self, embedder: Embedder, width: int) -> bool:
        return bool(self._db.get("model") == embedder.name and self._db.get("width") == width)

    @property
    def chance(self) -> float:
        """How alike the embedder finds texts that are not: the zero of its scale."""
        return float(self._db.get("chance") or 0)

    def _measure_chance(self, embedder: Embedder, is_hurried: bool) -> float:
        vectors = self.embed(embedder, _UNRELATED, is_hurried)
        if vectors is None:
            return 0
        pairs = len(vectors) * (len(vectors) - 1)
        mean = float((vectors @ vectors.T).sum() - (vectors**2).sum()) / pairs
        return min(max(mean, 0), MOST_CHANCE)

    def missing(self) -> int:
        return self._tables.count_waiting()

    def of_pages(self, chosen: PageFilter) -> tuple[list[str], np.ndarray]:
        """The pages' paths and `page_vectors`. Only those that have changed since the last call are read."""
        import numpy as np

        db = self._db
        pages = db.rows(f"select id, path, hash from pages p where {chosen.sql} order by id", *chosen.values)
        paths, model, width = [page["path"] for page in pages], db.get("model"), db.get("width")
        if not pages or not width or self.missing():
            return paths, page_vectors(db, [page["id"] for page in pages])
        ids = {(model, width, path, content): id_ for id_, path, content in pages}
        known = self._means
        new = [key for key in ids if key not in known]
        known = known | dict(zip(new, page_vectors(db, [ids[key] for key in new]), strict=True))
        rows = np.array([known[key] for key in ids])
        self._means = dict(zip(ids, rows, strict=True))
        return paths, rows

    def fill(self, seconds: float = math.inf, is_hurried: bool = False) -> int:
        """Embed the passages that lack a vector, outside the lock. A slow embedder stops after `seconds`."""
        db = self._db
        if self._loader.model is None and db.get("setting") == self._settings.model and not self.missing():
            return 0  # with nothing to do, the model need not be loaded
        if (embedder := self.embedder()) is None:
            return 0
        has_lost_or_gained_knn = db.get("width") and bool(db.get("knn")) == bool(db.knn_problem)
        if db.get("model") != embedder.name or has_lost_or_gained_knn:
            self._adopt(embedder)
        batch, deadline = HURRIED_BATCH if is_hurried else SLOW_BATCH, time.monotonic() + seconds
        if isinstance(embedder, TokenEmbedder):
            batch, deadline = QUICK_BATCH, math.inf
        total, before = self.missing(), self.embedded
        while total and time.monotonic() < deadline:
            rows = self._tables.waiting(batch)
            if not rows or not self._fill_batch(embedder, rows, is_hurried):
                break
            if total > batch:
                progress("Embedding passages", total - self.missing(), total)
        return self.embedded - before

    def catch_up(self, is_watched: bool) -> None:
        """Give new passages their vectors before an answer. A slow embedder gets a second, or none beside a watcher."""
        if not is_watched:
            self.fill(seconds=1, is_hurried=True)
        elif isinstance(self.embedder(wait=0), TokenEmbedder):
            self.fill()

    def fill_if_quick(self) -> None:
        """Only a model that is loaded and quick may work while the wiki is locked."""
        if isinstance(self._loader.model, TokenEmbedder):
            self.fill()

    def _adopt(self, embedder: Embedder) -> None:
        if self._db.get("model") not in (None, embedder.name):
            notify(f"The embedding model is now {embedder.name}, so every passage is embedded again.")
        self._tables.prepare(embedder.name, None if self._is_given else self._settings.model)

    def _fill_batch(self, embedder: Embedder, rows: list[Any], is_hurried: bool) -> bool:
        """Returns whether to go on."""
        blobs, width = {row["id"]: row["vector"] for row in rows}, self._db.get("width")
        if wanted := [row for row in rows if row["vector"] is None]:
            texts = [in_context(row["title"], row["heading"], row["text"]) for row in wanted]
            if (vectors := self.embed(embedder, texts, is_hurried)) is None:
                return False
            if width and width != vectors.shape[1]:
                return True  # every passage waits again, and these rows may hold vectors of the old width
            blobs.update(zip((row["id"] for row in wanted), to_blobs(vectors), strict=True))
        if not width:
            self._db.put("chance", self._measure_chance(embedder, is_hurried))
        with self._db.lock(), self._db.transaction("immediate"):
            if self._db.get("model") != embedder.name:
                return False  # another process changed the model
            self._tables.store({row["id"]: row["digest"] for row in rows}, blobs)
        self.embedded += len(wanted)
        return True

    def aside(self, search: Callable[[], Found]) -> Callable[[], Found | None]:
        """Start a search of the index on a second core. The function that is returned waits for its result."""
        return self._searcher.submit(lambda: search() if self._db.connect() else None).result

    def nearest(self, vector: np.ndarray, count: int, chosen: PageFilter = EVERY_PAGE) -> list[int]:
        """The ids of the nearest passages."""
        return self._tables.nearest(vector, count, chosen)

    def close(self) -> None:
        self._searcher.submit(self._db.close).result()


def as_read(title: str, heading: str, speaker: str, text: str) -> str:
    """A passage as a reader sees it: without markup, and under its title unless it is a turn of a conversation."""
    whole = in_context("" if speaker else title, heading, text)
    return " ".join(_MARKUP.sub("", plain(_UNSEEN.sub("", whole))).split())


def _load() -> Transformer:
    from ...models.transformer import load_transformer

    return load_transformer()


@cache
def _low_priority_thread() -> ThreadPoolExecutor:
    """One for the process: each thread that runs the model keeps some memory for itself."""
    return ThreadPoolExecutor(1, "fill", _lower_priority)


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere, a priority belongs to the whole process
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), NICENESS)


class SecondTier:
    """Whatever needs the transformer gives None while that is unavailable, or not part of the `model` setting."""

    def __init__(self, db: Database, is_wanted: bool) -> None:
        self._db = db
        self._tables = SecondTables(db)
        self.is_wanted = is_wanted
        self.loader = Loader(db, "transformer", _load, comes_with="default")

    def model(self, wait: float = -1) -> Transformer | None:
        return self.loader.get(wait) if self.is_wanted else None

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        """A unit vector for each text, or zeros for one that the model cannot read."""
        model = self.model()
        return model.embed(texts) if model else None

    # Reading. None of this loads the model, or writes.

    def has_vectors(self) -> bool:
        return self.is_wanted and self._tables.hold_vectors

    def waiting(self) -> int:
        """How many passages the transformer has yet to see. None wait for it before there is a first tier."""
        return self._tables.count_waiting() if self.is_wanted and self._db.get("model") else 0

    def is_complete(self) -> bool:
        return self.has_vectors() and not self._tables.sizes_waiting(1)

    def stored(self, digests: Sequence[str]) -> np.ndarray:
        """The unit vectors of the passages with these digests; zeros where there is none."""
        return self._tables.by_digest(digests) if self.has_vectors() else unit_rows([None] * len(digests), WIDTH)

    def stored_for_pages(self, pages: Sequence[int]) -> np.ndarray:
        """A row for each page: the unit mean of the vectors that its passages have so far, or zeros."""
        return self._tables.by_page(pages) if self.has_vectors() else unit_rows([None] * len(pages), WIDTH)

    def nearest(self, vector: np.ndarray, count: int, chosen: where.PageFilter) -> dict[int, float]:
        """The cosines of the nearest passages, by id, nearest first."""
        if not self.has_vectors():
            return {}
        blobs = self._tables.blobs(self._tables.nearest(vector, OVERSAMPLE * count, chosen))
        cosines = unit_rows(list(blobs.values()), WIDTH) @ vector
        return dict(sorted(zip(blobs, cosines.tolist(), strict=True), key=lambda pair: -pair[1])[:count])

    # Filling. Where nothing waits, the model is not loaded.

    def fill_facts(self, paths: Iterable[str] | None = None, seconds: float = math.inf) -> None:
        """Give the facts that wait their vectors, newest first: all of them, or those at these paths."""
        if self.is_wanted:
            facts = where.FACTS if paths is None else where.at_paths(paths) & where.FACTS
            if (ids := self._tables.waiting_on(facts)) and self._prepare():
                self._fill(ids, seconds)

    def fill_if_few(self) -> None:
        """Finish the fill if that takes only a moment, so that a small wiki needs no long-lived process."""
        if self.is_wanted:
            sizes = self._tables.sizes_waiting(FEW_PASSAGES + 1)
            if 0 < len(sizes) <= FEW_PASSAGES and sum(sizes.values()) <= FEW_CHARS and self._prepare():
                self._fill(list(sizes))

    def fill_all(self) -> None:
        """Embed all that waits, on several cores and with progress."""
        if not self.waiting() or not self._prepare():
            return
        with self._turn_to_fill(), ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            ids = self._tables.waiting_in_order()
            for start in range(0, len(ids), BATCH):
                self._fill(ids[start : start + BATCH], run=threads.map)
                progress("Embedding passages with the transformer", min(start + BATCH, len(ids)), len(ids))

    def fill_behind(self, seconds: float) -> bool:
        """Embed for about this long at low priority, unless another process is at it. Returns whether any was done."""
        if not self.waiting() or not self._prepare():
            return False
        order: list[int] = self._db.memo("second order", list)
        # Only the model runs at low priority: a thread that holds the wiki's lock must not be kept waiting.
        with suppress(BusyError), self._turn_to_fill(seconds=0):
            if not order:
                order += self._tables.waiting_in_order()
            done = self._fill(order, seconds, _low_priority_thread().map)
            del order[:done]
            return done > 0
        return False

    def _turn_to_fill(self, seconds: float = math.inf) -> AbstractContextManager[object]:
        return ProcessLock(self._db.file.with_name("fill.lock")).held(seconds)

    def _prepare(self) -> bool:
        """Load the model and make its tables. Returns whether it could."""
        if model := self.model():
            self._tables.prepare(model.name)
        return model is not None

    def _fill(self, ids: list[int], seconds: float = math.inf, run: Mapper = map) -> int:
        """Embed those of these passages that wait, outside the lock. Returns how far into `ids` it came."""
        deadline, done = time.monotonic() + seconds, 0
        while done < len(ids) and time.monotonic() < deadline:
            if batch := self._tables.still_waiting(ids[done : done + BATCH]):
                new = [passage for passage in batch if not passage.is_known]
                texts = {p.digest: as_read(p.title, p.heading, p.speaker, p.text) for p in new}
                self._tables.store(batch, dict(zip(texts, run(self._blob, list(texts.values())), strict=True)))
            done += BATCH
        return done

    def _blob(self, text: str) -> bytes | None:
        vectors = self.embed([text])
        return to_blobs(vectors)[0] if vectors is not None and vectors.any() else None
