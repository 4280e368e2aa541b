"""OpenCode's SQLite database. A copy is read, so that a running OpenCode is neither locked nor changed."""

import json
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from smf.domain.errors import BadInput
from smf.domain.sources import Skipped
from smf.sources.entry import Entry
from smf.sources.files import file_above
from smf.sources.formats.json.opencode import Storage
from smf.sources.reader import Found, ReadOptions
from smf.sources.records import Object, mapping

# The latest messages lie in a second file, the write-ahead log.
SPANS_FILES = True

_TABLES = {"session", "message", "part"}


def recognises(entry: Entry) -> bool:
    has_columns = all(column in entry.start for column in (b"message_id", b"session_id", b"time_created"))
    return entry.start.startswith(b"SQLite format 3\0") and (has_columns or entry.stem.startswith("opencode"))


def read(entry: Entry, options: ReadOptions) -> Iterator[Found]:
    for file in entry.files():
        yield from file.guarded(_read_copy(file))


def _read_copy(file: Entry) -> Iterator[Found]:
    storage = Storage()
    with tempfile.TemporaryDirectory() as folder:
        for name, original in (("db", file), ("db-wal", file_above(file, 1, f"{file.basename}-wal"))):
            if original and original.open:
                with original.stream() as stream, Path(folder, name).open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
        try:
            with closing(sqlite3.connect(Path(folder, "db"))) as database:
                yield from _gather(file, database, storage)
        except (sqlite3.Error, IndexError, UnicodeError) as error:
            raise BadInput(
                f"It cannot be read as OpenCode's database ({error}).",
                "Import what `opencode export` writes.",
            ) from None
    yield from storage.conversations()


def _gather(file: Entry, database: sqlite3.Connection, storage: Storage) -> Iterator[Skipped]:
    database.row_factory = sqlite3.Row
    database.text_factory = lambda data: data.decode(errors="replace")
    # A view of the same name could compute without end.
    tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
    if missing := _TABLES - {row["name"] for row in tables}:
        raise sqlite3.DatabaseError(f"it has no table named {min(missing)}")
    for row in map(dict, database.execute("SELECT * FROM session")):
        session = row | {"parentID": row.get("parent_id"), "revert": _object(row.get("revert"))}
        storage.sessions[str(row.get("id"))] = file.origin, session
    for table, owner in (("message", "session_id"), ("part", "message_id")):
        for name, parent, data in database.execute(f"SELECT id, {owner}, data FROM {table} ORDER BY id"):
            if not (value := _object(data)):
                yield file.skipped(f"The {table} {str(name)[:80]!r} is not valid JSON.")
            elif table == "part":
                storage.add_part(str(parent), str(name), value)
            else:
                storage.sessions.setdefault(str(parent), (file.origin, {"id": parent}))
                storage.messages[str(parent)][str(name)] = {**value, "id": name}


def _object(data: object) -> Object:
    try:
        return mapping(json.loads(data)) if isinstance(data, str | bytes) else {}
    except ValueError:
        return {}
