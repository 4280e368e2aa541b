"""Keeping what was drawn from a source as closed as the source is, whatever its own files still say.

They differ after a hand edit until `sync` has run, and for as long as the source's level cannot be read.
"""

from dataclasses import replace

from smf.domain.entities import CLAIMED, Address, Meta, Node
from smf.domain.levels import is_misplaced, rank, stricter
from smf.domain.names import name_key
from smf.index.database import Database

UNSETTLED = "unsettled"
"""Marks an entity whose level is in doubt, or higher than its place protects."""

_AT_ADDRESS = "audience = ? AND type = ? AND slug = ?"


def marks_of(node: Node) -> list[str]:
    marks = [_drawn_from(ref) for ref in node.meta.evidence[:1]]
    if node.doubts or is_misplaced(node.address.audience, node.meta.level):
        marks.append(UNSETTLED)
    return marks


def inherited(db: Database, node: Node) -> Meta:
    meta = node.meta
    for ref in meta.evidence[:1]:
        for level, scope in db.rows(
            "SELECT level, scope FROM names CROSS JOIN entities ON number = entity "
            "WHERE key = ? AND audience = ? ORDER BY rank LIMIT 1",
            name_key(ref.partition("#")[0]),
            node.address.audience,
        ):
            meta = replace(meta, level=stricter(meta.level, level), scope=scope or meta.scope)
    return meta


def level_of_name(db: Database, node: Node, level: str) -> str:
    """A person or topic that only such sources name is hidden with them, until another names it too."""
    if not (node.links and node.records and node.records[0].action == "mention" and node.is_derived):
        return level
    levels = []
    for target in filter(None, (link.target for link in node.links)):
        held = db.value(f"SELECT level FROM entities WHERE {_AT_ADDRESS}", *target)
        if held is None or not is_misplaced(target.audience, held):
            return level
        levels.append(held)
    return stricter(level, min(levels, key=rank, default=level))


def heirs(db: Database, node: Node, meta: Meta, level_before: str | None) -> list[Address]:
    """Those whose rows must be made again, now that this entity's level or scope is new."""
    drawn = (
        "SELECT audience, type, slug FROM marks CROSS JOIN entities ON number = entity "
        "WHERE mark = ? AND (level != ? OR scope IS NOT ?)"
    )
    refs = (node.address.ref, *meta.formerly)
    rows = [row for ref in refs for row in db.rows(drawn, _drawn_from(ref), meta.level, meta.scope)]
    if any(is_misplaced(node.address.audience, level) for level in (meta.level, level_before) if level):
        rows += db.rows(
            "SELECT e.audience, e.type, e.slug FROM entities s CROSS JOIN edges d ON d.entity = s.number "
            "CROSS JOIN names n ON n.key = d.target CROSS JOIN entities e ON e.number = n.entity "
            "WHERE s.audience = ? AND s.type = ? AND s.slug = ? AND d.basis = ? AND e.derived",
            *node.address,
            CLAIMED,
        )
    return [Address(*row) for row in rows]


def _drawn_from(ref: str) -> str:
    return f"drawn from {ref.partition('#')[0]}"
