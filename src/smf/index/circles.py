"""The access check: which circles of entities a reader sees."""

from smf.domain.levels import Reader
from smf.index.database import Database


def visible_circles(db: Database, reader: Reader) -> frozenset[int] | None:
    """None when that is all of them, so that no query needs a filter."""
    circles = db.rows("SELECT number, level, audience, scope FROM circles")
    seen = frozenset(
        number
        for number, level, audience, scope in circles
        if reader.may_read(audience, level) and reader.has_in_scope(scope or None)
    )
    return None if len(seen) == len(circles) else seen
