"""Loading a model once, and remembering a failure so that every command does not wait for a missing network."""

import textwrap
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from ..database import Database

Model = TypeVar("Model")
RETRY_SECONDS = 600
CAUSE_CHARS = 200
_STILL_LOADING = "the embedding model is still loading"


class Loader(Generic[Model]):
    """`comes_with` names a model from the same download: if that has just failed, this one is not tried."""

    def __init__(self, db: Database, name: str, load: Callable[[], Model], comes_with: str = "") -> None:
        self._db, self._name, self._load, self._comes_with = db, name, load, comes_with
        self._lock = threading.Lock()
        self.model: Model | None = None
        self.problem = ""

    @property
    def has_failed(self) -> bool:
        return self.model is None and self.problem not in ("", _STILL_LOADING)

    def get(self, wait: float = -1) -> Model | None:
        """The model, or None with the reason in `problem`. Waits this long for a thread that is loading it."""
        if self.model is not None:
            return self.model
        if not self._lock.acquire(timeout=wait):
            self.problem = _STILL_LOADING
            return None
        try:
            is_new_failure = self.model is None and not self._failed_lately() and not self._try()
        finally:
            self._lock.release()
        if is_new_failure:
            self._db.put(f"failure of {self._name}", self.problem)
            self._db.put(f"time of failure of {self._name}", time.time())
        return self.model

    def _failed_lately(self) -> bool:
        for name in (self._name, self._comes_with):
            if time.time() - (self._db.get(f"time of failure of {name}") or 0) < RETRY_SECONDS:
                self.problem = self._db.get(f"failure of {name}")
                return True
        return False

    def _try(self) -> bool:
        try:
            self.model, self.problem = self._load(), ""
        except Exception as error:  # hubs, runtimes and file formats each raise their own
            cause = textwrap.shorten(str(error), CAUSE_CHARS, placeholder="…").rstrip(".")
            self.problem = f"the model '{self._name}' could not be loaded ({cause}); `nexus-wiki index` tries again"
        return self.model is not None

    def forget_failure(self) -> None:
        if self._db.get(f"time of failure of {self._name}"):
            self._db.put(f"time of failure of {self._name}", None)
