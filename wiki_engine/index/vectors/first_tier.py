"""The first tier of vectors: loading the embedder, filling them in, and finding the nearest."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from ...base.caller import notify, progress
from ...base.errors import WikiError
from ...base.settings import Settings
from ...models.embedders import Embedder, TokenEmbedder, load_embedder
from ...models.endpoint import EndpointEmbedder
from ..database import IN, Database, listed
from ..where import EVERY_PAGE, PageFilter
from .loading import Loader
from .second_tier import SecondTier
from .storage import Signs, in_context, page_means, to_blobs, unit

if TYPE_CHECKING:
    import numpy as np

REST_SECONDS = 30  # an embedder that has failed is left alone for this long
QUICK_BATCH, SLOW_BATCH, HURRIED_BATCH = 2048, 32, 8
MOST_CHANCE = 0.9
_UNRELATED = [
    "Knead the dough until smooth", "Mortgage rates rose sharply", "Penguins huddle against blizzards",
    "Compile with warnings enabled", "Her violin needs tuning", "Volcanic ash grounded flights",
]  # fmt: skip

Found = TypeVar("Found")
Embed = Callable[[list[str]], Any]


def page_vectors(db: Database, pages: Sequence[int]) -> np.ndarray:
    """A row for each page: the unit mean of its passages' vectors, or zeros. No model is loaded."""
    stored = db.rows(f"select page, vector from passages join vectors using (id) where page {IN}", listed(pages))
    return page_means(pages, stored, db.get("width") or 1)


class Vectors:
    def __init__(self, db: Database, settings: Settings, embedder: Embedder | None) -> None:
        self._db, self._settings = db, settings
        self._is_given = embedder is not None
        self._loader = Loader(db, settings.model, partial(load_embedder, settings))
        self._loader.model = embedder
        self._signs = Signs(db)
        self._searcher = ThreadPoolExecutor(1)
        self._failed_at = -math.inf
        self._told = ""
        self._means: dict[tuple[object, ...], np.ndarray] = {}  # see `of_pages`
        self.transformer = SecondTier(db, is_wanted=not self._is_given and settings.model.lower() == "default")
        self.problem = ""
        self.embedded = 0  # passages, by this process

    @property
    def is_off(self) -> bool:
        return not self._is_given and self._settings.model.lower() == "none"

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
        return int(self._db.column("select count(*) from unembedded")[0])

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
        sql = """select u.id, title, heading, text, vector, digest from unembedded u cross join passages s using (id)
            cross join pages p on p.id = s.page left join vectors v on v.id = u.id limit ?"""
        while total and time.monotonic() < deadline:
            rows = db.rows(sql, batch)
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
        db = self._db
        with db.lock(), db.transaction("immediate"):
            if db.get("model") not in (None, embedder.name):
                notify(f"The embedding model is now {embedder.name}, so every passage is embedded again.")
            db.rows("delete from vectors")
            db.rows("insert or ignore into unembedded select id from passages")
            db.put("model", embedder.name)
            db.put("setting", None if self._is_given else self._settings.model)
            db.put("width", None)

    def _fill_batch(self, embedder: Embedder, rows: list[Any], is_hurried: bool) -> bool:
        """Returns whether to go on. A row has its vector already if its page was moved or copied."""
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
            self._store({row["id"]: row["digest"] for row in rows}, blobs)
        self.embedded += len(wanted)
        return True

    def _store(self, digests: dict[int, str], blobs: dict[int, bytes]) -> None:
        db = self._db
        if not db.get("width"):
            width = len(next(iter(blobs.values())))
            self._signs.create(width)
            db.put("width", width)
            db.put("knn", not db.knn_problem)
        # A passage may have been edited, or embedded by someone else, in the meantime.
        waiting = db.rows(f"select id, digest from unembedded join passages using (id) where id {IN}", listed(blobs))
        fresh = [(id_, blobs[id_]) for id_, digest in waiting if digests[id_] == digest]
        db.each("delete from unembedded where id = ?", [(id_,) for id_, _ in fresh])
        db.each("insert or replace into vectors values (?, ?)", fresh)
        self._signs.add(fresh)

    def aside(self, search: Callable[[], Found]) -> Callable[[], Found | None]:
        """Start a search of the index on a second core. The function that is returned waits for its result."""
        return self._searcher.submit(lambda: search() if self._db.connect() else None).result

    def nearest(self, vector: np.ndarray, count: int, chosen: PageFilter = EVERY_PAGE) -> list[int]:
        """The ids of the nearest passages."""
        return self._signs.nearest(vector, count, chosen) if self._db.get("knn") else []

    def close(self) -> None:
        self._searcher.submit(self._db.close).result()
