"""Give back the room that deleted rows leave in the index."""

from .database import Database

HOLES = 1.5  # the table of nearest vectors is made anew when it has this much room for each vector
SPARE_SLOTS = 8192  # two of its chunks, which a small table has without any holes
MERGED_BLOCKS = 200  # of the keyword index, in one run
FREE_SHARE = 1 / 3  # of the file; with more unused, it is written anew


def compact(db: Database) -> None:
    with db.lock():
        if db.get("knn") and not db.knn_problem:
            # sqlite-vec frees only chunks that are wholly empty.
            room, used = db.rows("select (select total(size) from nearest_chunks), count(*) from vectors")[0]
            if room > HOLES * used + SPARE_SLOTS:
                with db.transaction("immediate"):
                    db.rows("insert or ignore into unembedded select id from vectors")
                    db.put("width", None)
        with db.transaction("immediate"):
            db.rows("insert into words (words, rank) values ('merge', ?)", MERGED_BLOCKS)
        if db.column("pragma freelist_count")[0] > FREE_SHARE * db.column("pragma page_count")[0]:
            db.rows("vacuum")
