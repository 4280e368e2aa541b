"""What recall and working memory look up: ranking signals, captions, and the latest things of each kind."""

from collections.abc import Collection, Iterable
from datetime import date

from smf.domain.entities import Entity
from smf.domain.facts import ACTIVE
from smf.domain.statements import Statement
from smf.index import statements
from smf.index.keys import POSITION_BITS, Limits, numbers
from smf.index.vectors import Vectors
from smf.index.view import View

SignalBlocks = dict[int, tuple[bytes, bytes]]
"""By block of keys: its passages' packed records, and the hashes of their terms."""

_LATEST_VERDICTS = 50


def signal_blocks(view: View, blocks: Iterable[int]) -> SignalBlocks:
    """Those of the blocks that exist and are visible."""
    where = f"block IN ({numbers(blocks)}) AND {view.sees('signals')}"
    rows = view.db.rows(f"SELECT block, records, terms FROM signals WHERE {where}")
    return {row[0]: row[1:] for row in rows}


def captions(view: View, keys: Collection[int]) -> list[tuple[int, str, str]]:
    """The key and text of each visible caption, and the references that it cites, one to a line."""
    if not keys:
        return []
    return view.db.rows(
        "SELECT key, text, cites FROM captions CROSS JOIN entities e "
        f"ON e.number = key >> {POSITION_BITS} WHERE key IN ({numbers(keys)}) AND {view.sees()}"
    )


def passage_keys(view: View, entity: int, passage_id: str) -> list[int]:
    """The keys of a visible entity's passages that have this id. No text is read."""
    return view.db.column(
        f"SELECT key FROM entities e CROSS JOIN passages WHERE e.number = ?1 AND {view.sees()} "
        f"AND key >> {POSITION_BITS} = ?1 AND passages.id = ?2",
        entity,
        passage_id,
    )


def stored_vectors(view: View) -> Vectors:
    """For comparing a query with passages and captions whose keys were already found through the view."""
    return Vectors(view.db)


def latest_sources(view: View, limit: int) -> list[Entity]:
    clauses = "e.type = ? ORDER BY e.time DESC, e.number DESC LIMIT ?"
    return view.select(clauses, view.schema.find_folder("source"), limit)


def latest_sources_within(view: View, limits: Limits, limit: int) -> list[Entity]:
    """Sources that have text: among the entities of the limits or, if they name none, on their days."""
    conditions = ["e.type = ?", "e.passages > 0"]
    if limits.entities is not None:
        conditions.append(f"e.number IN ({numbers(limits.entities)})")
    elif limits.days is not None:
        spans = (f"e.time BETWEEN '{_day(first)}' AND '{_day(last)}~'" for first, last in limits.days)
        conditions.append(f"({' OR '.join(spans) or '0'})")
    clauses = f"{' AND '.join(conditions)} ORDER BY e.time DESC LIMIT ?"
    return view.select(clauses, view.schema.find_folder("source"), limit)


def latest_of_type(view: View, type_name: str, subtype: str | None, limit: int) -> list[Entity]:
    clauses = "e.type = ? AND (? IS NULL OR e.subtype = ?) ORDER BY e.time DESC LIMIT ?"
    return view.select(clauses, type_name, subtype, subtype, limit)


def latest_of_kind(view: View, kind: str, limit: int) -> list[Statement]:
    """The latest decisions or commitments that are entities of their own."""
    return statements.entities_of_kind(view, kind, "1 ORDER BY t.time DESC, t.number DESC LIMIT ?", limit)


def latest_corrections(view: View, limit: int) -> list[Statement]:
    """The active facts of the sources in which something was last replaced or revised, the latest first."""
    return statements.select(
        view,
        "+s.state = ? AND s.id != '' AND s.entity IN (SELECT entity FROM verdicts "
        "WHERE verdict IN ('replaces', 'revises') ORDER BY rowid DESC LIMIT ?) ORDER BY e.time DESC LIMIT ?",
        *(ACTIVE, _LATEST_VERDICTS, limit),
    )


def _day(ordinal: int) -> str:
    return date.fromordinal(min(max(ordinal, 1), date.max.toordinal())).isoformat()
