from contextlib import closing
from typing import NamedTuple

from wiki_engine.index.state import Table, Usage


class Visit(NamedTuple):
    who: str
    page: str
    time: float
    is_first: bool


VISITS = Table("visits", Visit, key=2)


def test_a_table_keeps_typed_rows_until_their_page_is_erased(tmp_path):
    ana, bo = Visit("ana", "notes/kiln.md", 1.5, True), Visit("bo", "notes/pump.md", 2, False)
    with closing(Usage(tmp_path)) as state:
        state.put(VISITS, ana._replace(time=0), bo)
        state.put(VISITS, ana)
    with closing(Usage(tmp_path)) as state:
        assert state.rows(VISITS) == [bo, ana] and state.rows(VISITS, who="ana")[0].is_first is True
        state.erase("notes/kiln.md")
        assert state.rows(VISITS) == [bo]
        state.drop(VISITS, who="bo")
        assert not state.rows(VISITS)
