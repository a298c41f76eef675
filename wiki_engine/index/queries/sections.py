"""The passages under a heading, on many pages at once."""

from typing import NamedTuple

from ..database import IN, Database, listed

LEADING_PASSAGES = 100


class SectionText(NamedTuple):
    page: int
    text: str


def leading_sections(db: Database, pages: list[int], heading: str) -> list[SectionText]:
    """Only each page's opening passages are looked at, so that a long transcript below them costs nothing."""
    sql = f"select page, text from passages where page {IN} and position < ? and heading like ? order by page, position"
    return [SectionText(*row) for row in db.rows(sql, listed(pages), LEADING_PASSAGES, f"% > {heading}")]
