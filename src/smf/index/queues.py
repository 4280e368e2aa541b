"""Telling the word index and the vector index what has changed. Both catch up later."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any

from smf.index.database import Database
from smf.index.limits import numbers
from smf.index.signals import Signals

KEY = struct.Struct("=q")
_VECTOR_TABLES = ("unembedded", "vectors", "word_vectors", "sketches")


def send(db: Database, circle: int, changed: Sequence[Signals]) -> None:
    rows = ((one.key, circle, one.speaker, one.day, " ".join(one.terms)) for one in changed)
    db.run_many("INSERT OR REPLACE INTO unsent VALUES (?, ?, ?, ?, ?)", rows)


def embed(db: Database, circle: int, changed: Sequence[Signals]) -> None:
    rows = ((one.key, circle, one.speaker, one.day) for one in changed)
    db.run_many("INSERT OR REPLACE INTO unembedded VALUES (?, ?, ?, ?)", rows)


def withdraw(db: Database, keys: Sequence[int]) -> None:
    db.run_many("INSERT OR REPLACE INTO unsent VALUES (?, 0, 0, 0, NULL)", ((key,) for key in keys))
    drop_vectors(db, keys)


def drop_vectors(db: Database, keys: Sequence[int]) -> None:
    for table in _VECTOR_TABLES if keys else ():
        db.run_many(f"DELETE FROM {table} WHERE key = ?", ((key,) for key in keys))


def held_vectors(db: Database, keys: Sequence[int]) -> dict[int, Any]:
    """What `restore_vectors` needs to put them back under other keys."""
    joined = "vectors JOIN word_vectors USING (key) JOIN sketches USING (key)"
    select = f"SELECT key, vector, bits, sketch FROM {joined} WHERE key IN ({numbers(keys)})"
    return {row[0]: row[1:] for row in db.rows(select)} if keys else {}


def restore_vectors(db: Database, circle: int, changed: Sequence[Signals], held: Mapping[int, Any]) -> None:
    """`held` is by the new key. A passage that only moved need not wait for the model again."""
    embed(db, circle, [one for one in changed if one.key not in held])
    for one in changed:
        if one.key in held:
            vector, bits, sketch = held[one.key]
            db.run("INSERT INTO vectors VALUES (?, ?)", one.key, vector)
            db.run("INSERT INTO word_vectors VALUES (?, ?)", one.key, bits)
            filed = (one.key, circle, one.speaker, one.day, KEY.pack(one.key) + sketch[KEY.size :])
            db.run("INSERT INTO sketches VALUES (NULL, ?, ?, ?, ?, ?)", *filed)
