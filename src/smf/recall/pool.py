"""The stretches of passages that one query ranks, as arrays with a row for each passage."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smf.index.keys import POSITION_BITS, UNKNOWN, Limits
from smf.index.retrieval import SignalBlocks, signal_blocks
from smf.index.signals import BLOCK_BITS, RECORD, Trait
from smf.index.terms import hash_of
from smf.index.view import View

Array = NDArray[Any]

NEAR, WIDE, FAR = 40, 200, 600
"""Windows are measured in words, so that a run of one-line messages and one long turn weigh alike."""
_LAYOUT = np.dtype([(name, f"={code}") for name, code in RECORD])
_FAR_APART = 1_000_000
"""In words: further than any window reaches."""
_PAUSE_HOURS, _PAUSE_WORDS = 3, 100
"""A conversation that resumes after a pause, or turns to another item, has moved on by so many words."""
_SIEVE = (1 << 16) - 1
_STRETCHES_AT_ONCE = 24


class Window(NamedTuple):
    """For each row, a run of rows: `first` is in it, and `end` is not."""

    first: Array
    end: Array

    def total(self, values: Array) -> Array:
        return self.between(running_sums(values))

    def between(self, sums: Array) -> Array:
        """As `total`, from running sums that several windows share."""
        totals: Array = sums.take(self.end, axis=0) - sums.take(self.first, axis=0)
        return totals


class Matches(NamedTuple):
    """Each occurrence of a term: in which row, which of the terms it is, and where in the pool's text."""

    row: Array
    term: Array
    place: Array
    shape: tuple[int, int]

    def counts(self) -> Array:
        """By row and term."""
        flat = np.bincount(self.row * self.shape[1] + self.term, minlength=self.shape[0] * self.shape[1])
        return flat.reshape(self.shape).astype(np.float32)


def running_sums(values: Array) -> Array:
    sums = np.zeros((len(values) + 1, *values.shape[1:]), np.float32 if values.ndim > 1 else float)
    np.add.accumulate(values, axis=0, dtype=sums.dtype, out=sums[1:])
    return sums


def stretches_around(keys: Sequence[int], reach: int) -> list[range]:
    """The blocks that lie within reach of each key, in order and without repeats."""
    middles = np.array(keys, np.int64)
    firsts = np.maximum(middles - reach, middles >> POSITION_BITS << POSITION_BITS) >> BLOCK_BITS
    ends = ((middles + reach) >> BLOCK_BITS) + 1
    return [range(*bounds) for bounds in dict.fromkeys(zip(firsts.tolist(), ends.tolist(), strict=True))]


class Pool:
    """The passages that are being ranked. A channel's signal is an array with a value for each row."""

    def __init__(self, records: Array, terms: Array) -> None:
        self._records = records
        self._terms = terms
        self.keys: Array = records["key"].copy()
        self.words: Array = records["words"].astype(np.int64)
        self.speakers: Array = records["speaker"].copy()
        self.days: Array = records["day"].copy()
        self.items: Array = records["item"].copy()
        self.entities: Array = self.keys >> POSITION_BITS
        self._traits = records["traits"].copy()
        self._ends = np.cumsum(self.words)
        self._windows: dict[int, Window] = {}

    @classmethod
    def load(cls, view: View, blocks: Iterable[int]) -> "Pool":
        """The visible passages of these blocks, in order of key."""
        return cls._of(signal_blocks(view, blocks))

    @classmethod
    def filled(cls, view: View, stretches: Sequence[range], room: int) -> "Pool":
        """Take whole stretches, from the first on, until the pool has `room` passages."""
        taken: SignalBlocks = {}
        for start in range(0, len(stretches), _STRETCHES_AT_ONCE):
            some = stretches[start : start + _STRETCHES_AT_ONCE]
            unused = signal_blocks(view, set().union(*some).difference(taken))
            for stretch in some:
                for block in unused.keys() & stretch:
                    taken[block] = unused.pop(block)
                    room -= len(taken[block][0]) // _LAYOUT.itemsize
                if room <= 0:
                    return cls._of(taken)
        return cls._of(taken)

    @classmethod
    def _of(cls, blocks: SignalBlocks) -> "Pool":
        records, terms = (b"".join([blocks[block][column] for block in sorted(blocks)]) for column in (0, 1))
        return cls(np.frombuffer(records, _LAYOUT), np.frombuffer(terms, np.uint32))

    @classmethod
    def picked(cls, picks: Sequence[tuple["Pool", Array]]) -> "Pool":
        """Some rows of some pools, in the order given."""
        terms = [np.empty(0, np.uint32)]
        for pool, rows in picks:
            spans = zip(pool._ends[rows].tolist(), pool.words[rows].tolist(), strict=True)
            terms += [pool._terms[end - words : end] for end, words in spans]
        return cls(np.concatenate([pool._records[rows] for pool, rows in picks]), np.concatenate(terms))

    def __len__(self) -> int:
        return len(self.keys)

    def has(self, traits: int) -> Array:
        """Whether each row has any of the traits."""
        held: Array = (self._traits & int(traits)) != 0
        return held

    def within(self, limits: Limits) -> Array:
        allowed = np.ones(len(self), bool)
        for column, held in ((self.speakers, limits.speakers), (self.entities, limits.entities)):
            if held is not None:
                allowed &= self.spread(dict.fromkeys(held, 1.0), column) > 0
        if limits.days is not None:
            allowed &= self.on_days(limits.days)
        return allowed

    def on_days(self, spans: Iterable[tuple[int, int]]) -> Array:
        inside = np.zeros(len(self), bool)
        for first, last in spans:
            inside |= (self.days >= first) & (self.days <= last)
        return inside

    def spread(self, scores: dict[int, float], column: Array | None = None) -> Array:
        """Turn scores by key, or by the values of another column, into a score for each row, or 0."""
        column = self.keys if column is None else column
        if not scores:
            return np.zeros(len(self))
        known = np.array(sorted(scores))
        places = np.searchsorted(known, column).clip(max=len(known) - 1)
        return np.where(known[places] == column, np.array([scores[key] for key in known.tolist()])[places], 0)

    def matches(self, groups: Sequence[Iterable[str]]) -> Matches:
        """Find the terms, counting each group as one. A term in several groups belongs to the first."""
        owners: dict[int, int] = {}
        for number, group in enumerate(groups):
            for term in group:
                owners.setdefault(hash_of(term), number)
        hashes = np.array(sorted(owners), np.uint32)
        sieve = np.zeros(_SIEVE + 1, bool)
        sieve[hashes & _SIEVE] = True
        places = np.flatnonzero(sieve.take(self._sieved))
        which = np.searchsorted(hashes, self._terms[places]).clip(max=len(hashes) - 1)
        true = hashes[which] == self._terms[places]
        term = np.array([owners[held] for held in hashes.tolist()], np.intp)[which[true]]
        rows = np.searchsorted(self._ends, places[true], side="right")
        return Matches(rows, term, places[true], (len(self), len(groups)))

    def holding(self, sequence: Sequence[str]) -> Array:
        """Whether each row has these terms next to each other."""
        places = np.flatnonzero(
            self._terms[: max(len(self._terms) - len(sequence) + 1, 0)] == hash_of(sequence[0])
        )
        for offset, term in enumerate(sequence[1:], 1):
            places = places[self._terms[places + offset] == hash_of(term)]
        rows = np.searchsorted(self._ends, places, side="right")
        held = np.zeros(len(self), bool)
        held[rows[places + len(sequence) <= self._ends[rows]]] = True
        return held

    def around(self, words: int) -> Window:
        """Each row, and the rows that come within so many words of it."""
        if words not in self._windows:
            starts, ends = self._extent
            first = np.searchsorted(ends, starts - words, side="right")
            self._windows[words] = Window(first, np.searchsorted(starts, ends + words))
        return self._windows[words]

    def before(self, words: int) -> Window:
        return Window(self.around(words).first, np.arange(len(self)))

    def after(self, words: int) -> Window:
        return Window(np.arange(1, len(self) + 1), self.around(words).end)

    @cached_property
    def utterance(self) -> Window:
        """The messages that one speaker sent in a row, which in real chat are often one thought."""
        opens = self._breaks | self._pauses | (self.speakers == UNKNOWN)
        opens[1:] |= self.speakers[1:] != self.speakers[:-1]
        run, near = _runs(opens), self.around(60)
        return Window(np.maximum(run.first, near.first), np.minimum(run.end, near.end))

    @cached_property
    def prompt(self) -> Window:
        """The utterance before each row's own."""
        end = self.utterance.first
        return Window(np.where(self._breaks[end], end, end[(end - 1).clip(0)]), end)

    @cached_property
    def is_reply(self) -> Array:
        """Whether the utterance before each row's own asks a question."""
        return np.greater(self.prompt.total(self.has(Trait.ASKS)), 0)

    @cached_property
    def source(self) -> Window:
        """The rows of each row's source that are in the pool. A note counts as a source by itself."""
        return _runs((np.diff(self.entities, prepend=-1) != 0) | self.has(Trait.ALONE))

    @cached_property
    def item(self) -> Window:
        """The rows of each row's agenda item or thread that are in the pool."""
        return _runs(self._breaks | self._new_items)

    @cached_property
    def _new_items(self) -> Array:
        changes: Array = np.diff(self.items, prepend=self.items[:1]) != 0
        return changes

    @cached_property
    def words_since_opening(self) -> Array:
        """The words since the source began or the talk resumed; very many if that lies outside the pool."""
        opens = (self.keys == self.entities << POSITION_BITS) | self._pauses | self.has(Trait.ALONE)
        starts = self._extent[0]
        since: Array = starts - np.maximum.accumulate(np.where(opens, starts, 0))
        return since

    @cached_property
    def _sieved(self) -> Array:
        return (self._terms & _SIEVE).astype(np.intp)

    @cached_property
    def _breaks(self) -> Array:
        breaks: Array = (np.diff(self.keys, prepend=-2) != 1) | self.has(Trait.ALONE)
        return breaks

    @cached_property
    def _pauses(self) -> Array:
        hours = self._records["hour"]
        pauses: Array = (np.abs(np.diff(hours, prepend=hours[:1])) > _PAUSE_HOURS) & ~self._breaks
        return pauses

    @cached_property
    def _extent(self) -> tuple[Array, Array]:
        """Where each row starts and ends, in words, with room left at breaks and pauses."""
        length = np.maximum(self.words, 1)
        gaps = self._breaks * _FAR_APART + (self._pauses | self._new_items) * _PAUSE_WORDS
        ends = np.cumsum(length + gaps)
        return ends - length, ends


def _runs(opens: Array) -> Window:
    bounds, run = np.append(np.flatnonzero(opens), len(opens)), np.cumsum(opens) - 1
    return Window(bounds[run], bounds[run + 1])
