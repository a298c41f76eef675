"""Embedders that tests control, and a look inside the index."""

import time
from contextlib import closing
from zlib import crc32

from wiki_engine.index.database import sqlite3


class WordEmbedder:
    """A bag of words that remembers what it was asked to embed."""

    def __init__(self, name="words", width=256):
        self.name, self.width, self.seen = name, width, []

    def embed(self, texts):
        self.seen += texts
        vectors = [[0.0] * self.width for _ in texts]
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().replace("automobile", "car").split():
                vector[crc32(word.encode()) % self.width] += 1
        return vectors


def query(root, sql):
    """Rows of the index as it stands, without making it catch up."""
    with closing(sqlite3.connect(root / ".nexus" / "index.db", timeout=30)) as connection:
        return connection.execute(sql).fetchall()


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
