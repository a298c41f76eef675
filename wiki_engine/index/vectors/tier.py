"""The first tier of vectors: when its model loads, when passages are embedded, and which are nearest.

Its model is mostly a static and quick one. Reconcile puts each new passage on its queue, the table `unembedded`.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

from ...base.caller import notify, progress
from ...base.errors import WikiError
from ...base.settings import Settings
from ...models.embedders import Embedder, TokenEmbedder, load_embedder
from ...models.endpoint import EndpointEmbedder
from ..database import IN, Database, listed
from ..where import EVERY_PAGE, PageFilter
from .loading import Loader
from .second import SecondTier
from .storage import in_context, page_vectors, signs, to_blobs, unit

if TYPE_CHECKING:
    import numpy as np

REST_SECONDS = 30  # an embedder that has failed is left alone for this long
QUICK_BATCH, SLOW_BATCH, HURRIED_BATCH = 4096, 32, 8
MOST_CHANCE = 0.9
MOST_NEAREST = 4096  # sqlite-vec's own limit
_UNRELATED = [
    "Knead the dough until smooth", "Mortgage rates rose sharply", "Penguins huddle against blizzards",
    "Compile with warnings enabled", "Her violin needs tuning", "Volcanic ash grounded flights",
]  # fmt: skip
# A row has its vector already if its page was moved or copied.
_WAITING = """select u.id, title, heading, text, vector, digest from unembedded u cross join passages s using (id)
    cross join pages p on p.id = s.page left join vectors v on v.id = u.id limit ?"""

Found = TypeVar("Found")


class Vectors:
    """The first tier, with the second behind it."""

    def __init__(self, db: Database, settings: Settings, embedder: Embedder | None) -> None:
        self._db, self._settings = db, settings
        self._is_given = embedder is not None
        setting = "" if self._is_given else settings.model.lower()
        self.is_off = setting == "none"
        self.reads_only_english = setting in ("default", "static", "onnx")
        self.reads_any_language = setting == "multilingual"
        self._loader = Loader(db, settings.model, partial(load_embedder, settings))
        self._loader.model = embedder
        self._searcher = ThreadPoolExecutor(1)
        self._failed_at = -math.inf
        self._told = ""
        self._means: dict[tuple[object, ...], np.ndarray] = {}  # see `of_pages`
        is_default = setting == "default"
        self.lacks_runtime = is_default and not find_spec("onnxruntime")  # it has no build for some platforms
        self.transformer = SecondTier(db, is_wanted=is_default and not self.lacks_runtime)
        self.problem = ""
        self.embedded = 0  # passages, by this process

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
        elif self._db.knn_problem and not self.transformer.is_complete():
            notice = f"Searching mostly by keywords: {self._db.knn_problem}."
        if notice and notice != self._told:
            notify(notice)
        self._told = notice

    def embed_query(self, embedder: Embedder, text: str) -> np.ndarray | None:
        """A unit vector, or None if the embedder fails."""
        embed = embedder.embed_queries if isinstance(embedder, EndpointEmbedder) else embedder.embed
        vectors = self._checked(embedder, embed, [text])
        return None if vectors is None else vectors[0]

    def embed(self, embedder: Embedder, texts: list[str], is_hurried: bool = False) -> np.ndarray | None:
        """Unit vectors for passages, or None if the embedder fails."""
        if isinstance(embedder, EndpointEmbedder):
            return self._checked(embedder, partial(embedder.embed, is_hurried=is_hurried), texts)
        return self._checked(embedder, embedder.embed, texts)

    def _checked(self, embedder: Embedder, embed: Callable[[list[str]], Any], texts: list[str]) -> np.ndarray | None:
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
        while total and time.monotonic() < deadline:
            rows = db.rows(_WAITING, batch)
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

    def borrow(self, lender: Database) -> None:
        """Give the passages that wait the vectors that another index has for the same digests."""
        db = self._db
        with lender.transaction(), db.writing():
            for note in () if db.get("model") else ("model", "setting", "chance"):
                db.put(note, lender.get(note))
            if db.get("model") == lender.get("model") and db.get("width") in (None, lender.get("width")):
                waiting = dict(db.rows("select id, digest from unembedded cross join passages using (id)"))
                sql = f"select digest, vector from passages join vectors using (id) where digest {IN}"
                if known := dict(lender.rows(sql, listed(waiting.values()))):
                    self._store(waiting, {id_: known[digest] for id_, digest in waiting.items() if digest in known})
        self.transformer.borrow(lender)

    def _adopt(self, embedder: Embedder) -> None:
        """Empty the tier for this model."""
        db = self._db
        if db.get("model") not in (None, embedder.name):
            notify(f"The embedding model is now {embedder.name}, so every passage is embedded again.")
        with db.writing():
            db.rows("delete from vectors")
            db.rows("insert or ignore into unembedded select id from passages")
            db.put("model", embedder.name)
            db.put("setting", None if self._is_given else self._settings.model)
            db.put("width", None)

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
        with self._db.writing():
            if self._db.get("model") != embedder.name:
                return False  # another process changed the model
            self._store({row["id"]: row["digest"] for row in rows}, blobs)
        self.embedded += len(wanted)
        return True

    def _store(self, digests: dict[int, str], blobs: dict[int, bytes]) -> None:
        """Where sqlite-vec cannot be loaded, there is no table of signs, and nothing is nearest."""
        db = self._db
        if not db.get("width"):
            width = len(next(iter(blobs.values())))
            if not db.knn_problem:
                db.rows("drop table if exists nearest")
                db.rows(f"create virtual table nearest using vec0 (signs bit[{-(-width // 8) * 8}], chunk_size = 4096)")
            db.put("width", width)
            db.put("knn", not db.knn_problem)
        # A passage may have been edited, or embedded by someone else, in the meantime.
        waiting = db.rows(f"select id, digest from unembedded join passages using (id) where id {IN}", listed(blobs))
        fresh = {id_: blobs[id_] for id_, digest in waiting if digests[id_] == digest}
        db.rows(f"delete from unembedded where id {IN}", listed(fresh))
        db.each("insert or replace into vectors values (?, ?)", list(fresh.items()))
        if db.has_knn:
            readable = {id_: blob for id_, blob in fresh.items() if any(blob)}
            rows = list(zip(readable, signs(list(readable.values())), strict=True))
            db.each("insert into nearest (rowid, signs) values (?, vec_bit(?))", rows)

    def aside(self, search: Callable[[], Found]) -> Callable[[], Found | None]:
        """Start a search of the index on a second core. The function that is returned waits for its result."""
        return self._searcher.submit(lambda: search() if self._db.connect() else None).result

    def nearest(self, vector: np.ndarray, count: int, chosen: PageFilter = EVERY_PAGE) -> list[int]:
        """The ids of the nearest passages. The filter applies before the search."""
        import numpy as np

        if not self._db.has_knn or not vector.any():
            return []
        sql = "select rowid from nearest where signs match vec_bit(?) and k = ?"
        if chosen != EVERY_PAGE:
            sql += f" and rowid in (select s.id from pages p cross join passages s on s.page = p.id where {chosen.sql})"
        return self._db.column(sql, np.packbits(vector > 0).tobytes(), min(count, MOST_NEAREST), *chosen.values)

    def close(self) -> None:
        self._searcher.submit(self._db.close).result()
