"""Pages that hold numbered steps."""

from ..database import Database
from ..where import PageFilter


def pages_with_steps(db: Database, chosen: PageFilter, limit: int) -> list[str]:
    """The pages that hold a numbered list of three or more, those with the most such lists first."""
    sql = f"""select path from pages p join passages s on s.page = p.id
        where {chosen.sql} and s.text like '%1. %' || char(10) || '2. %' || char(10) || '3. %'
        group by 1 order by count(*) desc, 1 limit ?"""
    return db.column(sql, *chosen.values, limit)
