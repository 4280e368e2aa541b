"""Nearest neighbours in three passes, each dearer than the last and over fewer texts.

Bits are compared with bits for every text, then with the query's floats, and last the stored vectors are.
Clustering would spare the first pass, but it loses too many neighbours: one text touches several subjects.
"""

from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smf.index import sheets
from smf.index.database import Database
from smf.index.keys import POSITION_BITS
from smf.index.limits import Limits, numbers
from smf.index.vectors import Vectors, sketch_bits

Array = NDArray[Any]

_WEIGHED_PER_ROOT = 3
"""The second pass takes so many for each unit of the square root of the number of texts."""
_LEAST_WEIGHED, _LOOKED_UP = 4, 2
"""As multiples of the number asked for."""
_SHEETS_AT_ONCE = 16
_SAMPLE_EVERY = 16
_FURTHEST = 255


def nearest(db: Database, query: NDArray[np.float32], limits: Limits, count: int) -> list[int]:
    """The keys of passages and captions within the limits, the nearest first."""
    probe = _Probe(query)
    last, mapped = sheets.Sheets(db).open()
    packed = np.frombuffer(mapped, sheets.layout(len(probe.signs)))
    weighed = max(_LEAST_WEIGHED * count, _WEIGHED_PER_ROOT * isqrt(len(packed) * sheets.PER_SHEET))
    keys, bits = _loose(db, last, limits, len(probe.signs))
    if len(packed):
        more_keys, more_bits = _scanned(packed, probe, limits, weighed)
        keys, bits = np.concatenate([keys, more_keys]), np.concatenate([bits, more_bits])
    # Ties go by key, so that the result does not depend on the order in which texts were embedded.
    close = np.lexsort((keys, probe.distances(bits.T)))[:weighed]
    keys = _best(keys[close], probe.weigh(bits[close]), _LOOKED_UP * count)
    if len(packed):
        held = db.column(
            f"SELECT key FROM sketches WHERE key IN ({numbers(keys.tolist())}) AND {limits.sql()}"
        )
        keys = _best(*Vectors(db).cosines_of(held, query), count)
    return list(keys[:count].tolist())


class _Probe:
    """Only the query's larger dimensions are compared: the signs of the others are mostly noise."""

    def __init__(self, query: NDArray[np.float32]) -> None:
        self._query = query
        larger = np.zeros(len(query), bool)
        larger[np.argsort(-np.abs(query))[: min(len(query) // 2 + 1, _FURTHEST)]] = True
        self.signs, self._mask = (sketch_bits(flags)[:, None] for flags in (query > 0, larger))

    def distances(self, bits: Array) -> Array:
        """The last axis runs over texts, and the one before it over words of bits."""
        differing = bits ^ self.signs
        differing &= self._mask
        return np.asarray(np.add.reduce(np.bitwise_count(differing), axis=-2, dtype=np.uint8))

    def weigh(self, bits: Array) -> Array:
        flags = np.unpackbits(bits.view(np.uint8), axis=1, count=len(self._query))
        return np.asarray(np.einsum("ij,j->i", flags, self._query))


def _loose(db: Database, last: int, limits: Limits, words: int) -> tuple[Array, Array]:
    # One value for all rows spares making a Python object of each.
    joined = db.value(
        f"SELECT CAST(group_concat(sketch, '') AS BLOB) FROM sketches WHERE number > ? AND {limits.sql()}",
        last,
    )
    rows = np.frombuffer(joined or b"", np.uint64).reshape(-1, words + 1)
    return rows[:, 0].astype(np.int64), rows[:, 1:]


def _scanned(packed: Array, probe: _Probe, limits: Limits, wanted: int) -> tuple[Array, Array]:
    """At least the `wanted` nearest within the limits. A sample tells how far out to look for them."""
    bits, starts = packed["bits"], range(0, len(packed), _SHEETS_AT_ONCE)
    distances = np.concatenate([probe.distances(bits[at : at + _SHEETS_AT_ONCE]) for at in starts])
    sampled = np.s_[:, ::_SAMPLE_EVERY]
    counts = np.bincount(distances[sampled][_within(packed, sampled, limits)], minlength=_FURTHEST + 1)
    likely = int(np.searchsorted(np.cumsum(counts) * _SAMPLE_EVERY, 1.5 * wanted))
    for reach in (min(likely, _FURTHEST), _FURTHEST):
        places = np.divmod(np.flatnonzero(distances <= reach), sheets.PER_SHEET)
        inside = _within(packed, places, limits)
        if inside.sum() >= wanted or reach == _FURTHEST:
            break
    sheet, slot = places[0][inside], places[1][inside]
    return packed["key"][sheet, slot], bits[sheet, :, slot]


def _within(packed: Array, places: Any, limits: Limits) -> Array:
    keys = packed["key"][places]
    inside = np.ones(keys.shape, bool)
    for column, held in (("circle", limits.circles), ("speaker", limits.speakers)):
        if held is not None:
            inside &= np.isin(packed[column][places], list(held))
    if limits.entities is not None:
        inside &= np.isin(keys >> POSITION_BITS, list(limits.entities))
    if limits.days is not None:
        days = packed["day"][places]
        inside &= np.any([(days >= first) & (days <= last) for first, last in limits.days], axis=0)
    return inside


def _best(keys: Array, scores: Array, count: int) -> Array:
    return keys[np.lexsort((keys, -scores))[:count]]
