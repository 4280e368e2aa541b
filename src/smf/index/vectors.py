"""The vectors of passages and captions, all made by one model."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from smf.index.database import Database
from smf.index.keys import PASSAGES, Limits, kind_of, numbers
from smf.index.rows import KEY

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Cosines = tuple[NDArray[np.int64], NDArray[np.float32]]

_MODEL = "embedder"


class Waiting(NamedTuple):
    key: int
    text: str


class Vectors:
    """Whoever changes them holds the index lock and a transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def model(self) -> str | None:
        """The identity of the model that made them."""
        return self._db.state(_MODEL)

    def pending(self, model: str, most: int = -1, circles: frozenset[int] | None = None) -> int:
        """How many texts that model has yet to embed, counting no further than `most`."""
        tables = ("unembedded",) if model == self.model else ("unembedded", "sketches")
        rows = (f"SELECT 1 FROM {table} WHERE {Limits(circles).sql()} LIMIT {most:d}" for table in tables)
        return sum(self._db.value(f"SELECT count(*) FROM ({select})") for select in rows)

    def adopt(self, model: str) -> None:
        """Throw away what another model made, so that two models' vectors never meet."""
        if model != self.model:
            self._db.run("INSERT OR IGNORE INTO unembedded SELECT key, circle, speaker, day FROM sketches")
            for table in ("vectors", "word_vectors", "sketches"):
                self._db.run(f"DELETE FROM {table}")
            Sheets(self._db).discard()
            self._db.set_state(_MODEL, model)

    def waiting(self, limit: int) -> list[Waiting]:
        """In order of key, which fills SQLite's pages; the reverse would leave each half empty."""
        return self._waiting(f"1 ORDER BY key LIMIT {limit:d}")

    def waiting_in(self, circles: frozenset[int], above: int, limit: int) -> list[Waiting]:
        """A page of them, for a caller who asks again before it has stored the last."""
        return self._waiting(
            f"key > {above:d} AND unembedded.circle IN ({numbers(circles)}) ORDER BY key LIMIT {limit:d}"
        )

    def put(self, texts: Sequence[Waiting], vectors: NDArray[np.float32], words: Sequence[bytes]) -> None:
        """A text that was edited, removed or embedded by another process meanwhile is left out."""
        import numpy as np

        still = set(self._waiting(f"key IN ({numbers(text.key for text in texts)})"))
        whole = np.rint(vectors * 127 / np.abs(vectors).max(axis=1, keepdims=True).clip(1e-9)).astype(np.int8)
        for text, vector, signs, bits in zip(texts, whole, sketch_bits(whole > 0), words, strict=True):
            if text in still:
                sketch = KEY.pack(text.key) + signs.tobytes()
                self._db.run("INSERT INTO vectors VALUES (?, ?)", text.key, vector.tobytes())
                if kind_of(text.key) == PASSAGES:
                    self._db.run("INSERT INTO word_vectors VALUES (?, ?)", text.key, bits)
                self._db.run(
                    "INSERT INTO sketches SELECT NULL, *, ? FROM unembedded WHERE key = ?", sketch, text.key
                )
                self._db.run("DELETE FROM unembedded WHERE key = ?", text.key)
        Sheets(self._db).pack()

    def cosines(self, spans: Iterable[tuple[int, int]], query: NDArray[np.float32]) -> Cosines:
        """The keys within the spans that have a vector, and how similar each is to the query."""
        between = "v.key BETWEEN json_extract(s.value, '$[0]') AND json_extract(s.value, '$[1]')"
        return self._cosines(between, list(spans), query)

    def cosines_of(self, keys: Iterable[int], query: NDArray[np.float32]) -> Cosines:
        return self._cosines("v.key = s.value", list(keys), query)

    def words_of(self, keys: Iterable[int]) -> dict[int, bytes]:
        return dict(self._db.rows(f"SELECT key, bits FROM word_vectors WHERE key IN ({numbers(keys)})"))

    def _cosines(self, condition: str, given: Sequence[object], query: NDArray[np.float32]) -> Cosines:
        import numpy as np

        select = f"SELECT v.key, vector FROM json_each(?) s CROSS JOIN vectors v ON {condition}"
        rows = self._db.rows(select, json.dumps(given))
        joined = b"".join(vector for _, vector in rows)
        matrix = np.frombuffer(joined, np.int8).reshape(-1, len(query)).astype(np.float32)
        lengths = np.sqrt(np.vecdot(matrix, matrix)).clip(1)
        return np.array([key for key, _ in rows], np.int64), np.vecdot(matrix, query) / lengths

    def _waiting(self, where: str) -> list[Waiting]:
        rows = self._db.rows(
            "SELECT key, coalesce(p.text, c.text), p.section FROM unembedded "
            f"LEFT JOIN passages p USING (key) LEFT JOIN captions c USING (key) WHERE {where}"
        )
        # A piece that opens with its heading says by itself what it is about.
        return [
            Waiting(key, f"{section}\n{text}" if section and not text.startswith("#") else text)
            for key, text, section in rows
        ]


def sketch_bits(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """The last axis, packed into words of 64 bits."""
    import numpy as np

    padded = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64) * 64), bool)
    padded[..., : flags.shape[-1]] = flags
    return np.packbits(padded, axis=-1).view(np.uint64)


PER_SHEET = 1024
FILE = "sketches"
_STATE = "sheets"


class Packed(NamedTuple):
    last: int = 0
    """The number of the last sketch in the file. Later ones are read from the table."""
    sheets: int = 0
    size: int = 0
    """Of one sheet, in bytes."""


class Sheets:
    """Whoever changes them holds the index lock and a transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._path = f"{db.folder}/{FILE}"

    def open(self) -> tuple[int, Any]:
        """The number of the last packed sketch, and the sheets. A file that is cut short counts as none."""
        packed = self._packed()
        if packed.sheets:
            with suppress(OSError, ValueError):
                return packed.last, self._db.mapped(self._path, packed.sheets * packed.size)
        return 0, b""

    def pack(self) -> None:
        """Append every full sheet that waits, after starting afresh if most of the file is out of date."""
        if not self.open()[0] or (self._loose() and self._is_half_dead()):
            self.discard()
        if rows := self._loose():
            # On a full disk the sketches stay in the table, where searches still find them.
            with suppress(OSError):
                self._append(rows)

    def discard(self) -> None:
        """The file is unlinked and never shortened, because other processes may have it mapped."""
        with suppress(FileNotFoundError):
            os.unlink(self._path)
        self._db.run("DELETE FROM state WHERE name = ?", _STATE)

    def _append(self, rows: list[Any]) -> None:
        last, sheets, size = self._packed()
        with open(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.seek(sheets * size)
            while rows:
                last, sheets, size = rows[-1][0], sheets + 1, file.write(_sheet(rows))
                rows = self._after(last)
            file.flush()
            os.fsync(file.fileno())
        self._db.set_state(_STATE, json.dumps(Packed(last, sheets, size)))

    def _packed(self) -> Packed:
        return Packed(*json.loads(self._db.state(_STATE) or "[]"))

    def _loose(self) -> list[Any]:
        return self._after(self._packed().last)

    def _after(self, last: int) -> list[Any]:
        """A sheet's worth, or nothing."""
        later = "FROM sketches WHERE number > ? ORDER BY number LIMIT"
        if not self._db.rows(f"SELECT 1 {later} 1 OFFSET {PER_SHEET - 1}", last):
            return []
        return self._db.rows(f"SELECT number, circle, speaker, day, sketch {later} {PER_SHEET}", last)

    def _is_half_dead(self) -> bool:
        return bool(self._packed().sheets * PER_SHEET > 2 * self._db.value("SELECT count(*) FROM sketches"))


def layout(words: int) -> Any:
    """Column by column, so that a scan reads nothing but bits, and each word of them in one run."""
    import numpy as np

    columns = (("key", np.int64), ("circle", np.uint32), ("speaker", np.uint32), ("day", np.int32))
    return np.dtype([*((*column, PER_SHEET) for column in columns), ("bits", np.uint64, (words, PER_SHEET))])


def _sheet(rows: list[Any]) -> bytes:
    import numpy as np

    _, circles, speakers, days, sketches = zip(*rows, strict=True)
    words = np.frombuffer(b"".join(sketches), np.uint64).reshape(PER_SHEET, -1).T
    return np.array((words[0], circles, speakers, days, words[1:]), layout(len(words) - 1)).tobytes()
