"""Loading a model once, and remembering a failure so that every command does not wait for a missing network."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from .database import Database

Model = TypeVar("Model")
RETRY_SECONDS = 600
_STILL_LOADING = "the embedding model is still loading"


class Loader(Generic[Model]):
    def __init__(self, db: Database, name: str, load: Callable[[], Model]) -> None:
        self._db, self._name, self._load = db, name, load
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
        if time.time() - (self._db.get(f"time of failure of {self._name}") or 0) > RETRY_SECONDS:
            return False
        self.problem = self._db.get(f"failure of {self._name}")
        return True

    def _try(self) -> bool:
        try:
            self.model, self.problem = self._load(), ""
        except Exception as error:  # hubs, runtimes and file formats each raise their own
            cause = " ".join(str(error).split())[:200].rstrip(".")
            self.problem = f"the model '{self._name}' could not be loaded ({cause}); `nexus-wiki index` tries again"
        return self.model is not None

    def forget_failure(self) -> None:
        if self._db.get(f"time of failure of {self._name}"):
            self._db.put(f"time of failure of {self._name}", None)
