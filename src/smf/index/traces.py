"""The record of use: how strong each memory is, which were used together, and what searches taught."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import astuple
from datetime import datetime
from typing import Any, NamedTuple

from smf.domain.entities import Entity
from smf.domain.strength import Trace, day_number, faded
from smf.index.usage import Usage, who
from smf.index.view import Located, View

PAIR_HALF_LIFE = 90.0
"""In days."""
_TOGETHER_DAYS = 5 / (24 * 60)
_MOST_TOGETHER = 6
# A pair that is used again within this time is still on the same occasion.
_OCCASION_DAYS = 1 / 24
MOST_SEARCHES = 500
"""How many of an identity's searches the audit keeps."""
_PAIR = "who = ? AND entity = ? AND passage = ? AND other_entity = ? AND other_passage = ?"
_COLUMNS = "entity, passage, storage, uses, last, pinned, unhelpful"


class Mark(NamedTuple):
    """A memory by its ids, which outlast a rename and a rebuild. With no passage it is the whole entity."""

    entity: str
    passage: str = ""

    @classmethod
    def of(cls, located: Located) -> "Mark":
        return cls(located.entity.id, located.passage.id)

    def find(self, view: View) -> Located | Entity | None:
        entities = view.with_id(self.entity)
        found = (view.passage(each, self.passage) if self.passage else each for each in entities)
        return next(filter(None, found), None)


class Movement(NamedTuple):
    """A hit's rank and score without warmth and with it. They are None where it was not ranked."""

    entity: str
    passage: str
    rank_without: int | None
    score_without: float | None
    rank: int | None
    score: float | None


class Traces:
    """One identity's part of the record, as it stands at one moment. Get it from `Workspace.traces`."""

    def __init__(self, usage: Usage, identity: str, now: datetime) -> None:
        self._usage = usage
        self._who = who(identity)
        self.today = day_number(now)

    def transaction(self) -> AbstractContextManager[None]:
        return self._usage.transaction()

    def any(self) -> bool:
        """Whether this identity has used anything yet."""
        return self._usage.exists() and bool(
            self._usage.rows("SELECT 1 FROM traces WHERE who = ? LIMIT 1", self._who)
        )

    def every(self) -> dict[Mark, Trace]:
        return self._select("1")

    def within(self, entities: Iterable[str]) -> dict[Mark, Trace]:
        """The traces of these entities, by id, and of their passages."""
        return self._select("entity IN (SELECT value FROM json_each(?))", json.dumps(list(set(entities))))

    def at(self, marks: Iterable[Mark]) -> dict[Mark, Trace]:
        listed = "SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?)"
        return self._select(f"(entity, passage) IN ({listed})", json.dumps(list(marks)))

    def put(self, mark: Mark, trace: Trace) -> None:
        self._usage.run(
            "INSERT OR REPLACE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?)", self._who, *mark, *astuple(trace)
        )

    def partners(self, mark: Mark) -> dict[Mark, float]:
        """The memories that this one was used with, and on how many occasions. Older occasions count less."""
        rows = self._usage.rows(
            "SELECT other_entity, other_passage, weight, last FROM pairs "
            "WHERE who = ? AND entity = ? AND passage = ?",
            *(self._who, *mark),
        )
        return {Mark(*row[:2]): faded(row[2], self.today - row[3], PAIR_HALF_LIFE) for row in rows}

    def pair_with_recent(self, mark: Mark) -> None:
        """Note that a memory is used together with those that were used in the last few minutes."""
        usage, who = self._usage, self._who
        usage.run("INSERT OR REPLACE INTO recent VALUES (?, ?, ?, ?)", who, *mark, self.today)
        latest = "SELECT rowid FROM recent WHERE who = ?1 AND abs(at - ?2) <= ?3 ORDER BY rowid DESC LIMIT ?4"
        usage.run(
            f"DELETE FROM recent WHERE who = ?1 AND rowid NOT IN ({latest})",
            who,
            self.today,
            _TOGETHER_DAYS,
            _MOST_TOGETHER,
        )
        for other in usage.rows("SELECT entity, passage FROM recent WHERE who = ?", who):
            if other != mark:
                self._pair(mark, Mark(*other))

    def unpair(self, mark: Mark) -> None:
        either = "(entity = ?2 AND passage = ?3) OR (other_entity = ?2 AND other_passage = ?3)"
        self._usage.run(f"DELETE FROM pairs WHERE who = ?1 AND ({either})", self._who, *mark)
        self._usage.run("DELETE FROM recent WHERE who = ? AND entity = ? AND passage = ?", self._who, *mark)

    def log_search(self, at: str, mode: str, hits: Sequence[Movement]) -> None:
        """Add a search to the audit of warmth, and drop the oldest beyond `MOST_SEARCHES`."""
        usage, who = self._usage, self._who
        number = usage.rows("SELECT coalesce(max(number), 0) + 1 FROM audit WHERE who = ?", who)[0][0]
        usage.run("INSERT INTO audit VALUES (?, ?, ?, ?, ?)", who, number, at, mode, json.dumps(hits))
        usage.run("DELETE FROM audit WHERE who = ? AND number <= ?", who, number - MOST_SEARCHES)

    def searches(self) -> list[tuple[str, str, list[Movement]]]:
        """The time, mode and hits of each audited search, newest first."""
        select = "SELECT at, mode, hits FROM audit WHERE who = ? ORDER BY number DESC"
        rows = self._usage.rows(select, self._who)
        return [(at, mode, list(map(Movement._make, json.loads(hits)))) for at, mode, hits in rows]

    def learner_modes(self) -> list[str]:
        """The modes that have a stage learner, the most asked first."""
        select = "SELECT mode FROM stages WHERE who = ? ORDER BY queries DESC, mode"
        return [mode for (mode,) in self._usage.rows(select, self._who)]

    def learner(self, mode: str) -> tuple[int, str, bytes]:
        """What `put_learner` stored for the mode; empty values if nothing."""
        select = "SELECT queries, channels, numbers FROM stages WHERE who = ? AND mode = ?"
        return next(iter(self._usage.rows(select, self._who, mode)), (0, "", b""))

    def put_learner(self, mode: str, stored: tuple[int, str, bytes]) -> None:
        self._usage.run("INSERT OR REPLACE INTO stages VALUES (?, ?, ?, ?, ?)", self._who, mode, *stored)

    def drop_learners(self) -> None:
        if self._usage.exists():
            self._usage.run("DELETE FROM stages WHERE who = ?", self._who)

    def _pair(self, one: Mark, other: Mark) -> None:
        held = self._usage.rows(f"SELECT weight, last FROM pairs WHERE {_PAIR}", self._who, *one, *other)
        weight, last = held[0] if held else (0.0, 0.0)
        if not held or self.today - last >= _OCCASION_DAYS:
            now = (faded(weight, self.today - last, PAIR_HALF_LIFE) + 1, self.today)
            rows = [(self._who, *one, *other, *now), (self._who, *other, *one, *now)]
            self._usage.run_many("INSERT OR REPLACE INTO pairs VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def _select(self, clauses: str, *values: Any) -> dict[Mark, Trace]:
        rows = self._usage.rows(
            f"SELECT {_COLUMNS} FROM traces WHERE who = ? AND {clauses}", self._who, *values
        )
        return {Mark(*row[:2]): Trace(row[2], row[3], row[4], bool(row[5]), bool(row[6])) for row in rows}


# --- Everyone's use together, for the gardener ---


def passages_in_use(usage: Usage, entity_id: str, since: float) -> set[str]:
    """The entity's passages that anyone has pinned, or has used after a day. "" is the whole entity."""
    select = "SELECT passage FROM traces WHERE entity = ? AND (pinned OR (uses AND last > ?))"
    return {passage for (passage,) in usage.rows(select, entity_id, since)}


def idle_entities(usage: Usage, since: float) -> set[str]:
    """The ids that the record mentions, and that nobody has touched after a day."""
    recent = usage.rows("SELECT entity FROM traces WHERE last > ?", since)
    return usage.entities().difference(entity for (entity,) in recent)


def used_together(usage: Usage, today: float) -> dict[tuple[str, str], tuple[float, float]]:
    """By the ids of two entities: on how many occasions they were used together, and the day of the last.

    People's occasions add up. Each person counts by their strongest pair of passages, so that one long
    sitting is one occasion.
    """
    rows = usage.rows("SELECT who, entity, other_entity, weight, last FROM pairs WHERE entity < other_entity")
    strongest: dict[tuple[str, str], dict[str, tuple[float, float]]] = {}
    for person, one, other, weight, last in rows:
        held = strongest.setdefault((one, other), {})
        held[person] = max((faded(weight, today - last, PAIR_HALF_LIFE), last), held.get(person, (0.0, 0.0)))
    return {
        ids: (sum(weight for weight, _ in held.values()), max(last for _, last in held.values()))
        for ids, held in strongest.items()
    }


def drop_faded_pairs(usage: Usage, today: float, below: float, *, dry_run: bool) -> int:
    """Returns how many pairs have faded below a weight."""
    rows = usage.rows("SELECT * FROM pairs")
    faint = [row[:5] for row in rows if faded(row[5], today - row[6], PAIR_HALF_LIFE) < below]
    if faint and not dry_run:
        with usage.transaction():
            usage.run_many(f"DELETE FROM pairs WHERE {_PAIR}", faint)
    return len(faint) // 2


def community_names(usage: Usage, circle_key: str) -> dict[str, str]:
    """By entity id, the community that each member of a circle was last in."""
    return dict(usage.rows("SELECT entity, community FROM members WHERE circle = ?", circle_key))


def put_community_names(usage: Usage, circle_key: str, names: Mapping[str, str]) -> None:
    """They are kept here and not in the index, so that communities keep their names through a rebuild."""
    if names or usage.exists():
        with usage.transaction():
            usage.run("DELETE FROM members WHERE circle = ?", circle_key)
            rows = ((circle_key, *name) for name in names.items())
            usage.run_many("INSERT INTO members VALUES (?, ?, ?)", rows)
