"""Keeping an entity's passage rows equal to its files, touching only those that differ."""

from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from operator import attrgetter
from typing import Any

from smf.domain.entities import Meta, Node
from smf.domain.passages import Passage
from smf.index import captions, mentions, queues
from smf.index.database import Database
from smf.index.keys import key_of, position_of, span_of
from smf.index.signals import BLOCK_BITS, Signals, signals_of
from smf.index.terms import words_of

_FIELDS = [field.name for field in fields(Passage)]
COLUMNS = ", ".join(f'"{name}"' for name in _FIELDS)
_as_row = attrgetter(*_FIELDS)


def passage_from(row: Sequence[Any]) -> Passage:
    return Passage(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], bool(row[8]), row[9])


def put_passages(db: Database, entity: int, circle: int, node: Node, *, all_changed: bool) -> None:
    """`all_changed` is for a change to the entity that bears on every passage, such as its level."""
    select = f"SELECT key, {COLUMNS} FROM passages WHERE key BETWEEN ? AND ?"
    held = {row[0]: row[1:] for row in db.rows(select, *span_of(entity))}
    passages = [] if node.is_derived else [_dated(passage, node.meta) for passage in node.passages]
    rows = dict(enumerate(map(_as_row, passages), key_of(entity, 0)))
    changed = {key: row for key, row in rows.items() if all_changed or held.get(key) != row}
    gone = [key for key in held if key not in rows]
    outdated = [*gone, *(key for key in changed if key in held)]
    vectors = {_wording(held[key]): kept for key, kept in queues.held_vectors(db, outdated).items()}
    queues.drop_vectors(db, outdated)
    _drop(db, gone)
    insert = f"INSERT OR REPLACE INTO passages VALUES (?{', ?' * len(_FIELDS)})"
    db.run_many(insert, ((key, *row) for key, row in changed.items()))
    signals = [
        one for one in _put_blocks(db, circle, passages, node, [*changed, *gone]) if one.key in changed
    ]
    queues.send(db, circle, signals)
    moved = {key: vectors[_wording(row)] for key, row in changed.items() if _wording(row) in vectors}
    queues.restore_vectors(db, circle, signals, moved)
    captions.put_name(db, entity, circle, node, all_changed=all_changed)
    mentions.put_mentions(db, entity, circle, node)


def drop_passages(db: Database, entity: int) -> None:
    first, last = span_of(entity)
    _drop(db, db.column("SELECT key FROM passages WHERE key BETWEEN ? AND ?", first, last))
    db.run("DELETE FROM signals WHERE block BETWEEN ? AND ?", first >> BLOCK_BITS, last >> BLOCK_BITS)
    captions.drop_captions(db, entity)
    mentions.drop_mentions(db, entity)


def _dated(passage: Passage, meta: Meta) -> Passage:
    return passage if passage.time or not meta.time else replace(passage, time=meta.time)


def _wording(row: Sequence[Any]) -> tuple[str, str]:
    """The text and the headings, which are all that a vector depends on."""
    return row[1], row[9]


def _put_blocks(
    db: Database, circle: int, passages: Sequence[Passage], node: Node, keys: Collection[int]
) -> list[Signals]:
    """Write anew each block that holds one of the keys."""
    meta, passages, written = node.meta, node.attributed(passages), []
    for block in sorted({key >> BLOCK_BITS for key in keys}):
        first = block << BLOCK_BITS
        members = passages[position_of(first) : position_of(first) + (1 << BLOCK_BITS)]
        speakers = words_of(" ".join({passage.speaker for passage in members if passage.speaker}))
        signals = [signals_of(key, passage, meta, speakers) for key, passage in enumerate(members, first)]
        if signals:
            records, terms = b"".join(map(Signals.record, signals)), b"".join(map(Signals.hashes, signals))
            db.run("INSERT OR REPLACE INTO signals VALUES (?, ?, ?, ?)", block, circle, records, terms)
        else:
            db.run("DELETE FROM signals WHERE block = ?", block)
        written += signals
    return written


def _drop(db: Database, keys: list[int]) -> None:
    if keys:
        db.run_many("DELETE FROM passages WHERE key = ?", ((key,) for key in keys))
        queues.withdraw(db, keys)
