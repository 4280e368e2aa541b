"""One identity's record of use: the strength of each memory, and which were used together."""

import json
from collections.abc import Iterable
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
_COLUMNS = "entity, passage, storage, uses, last, pinned, unhelpful"


class Mark(NamedTuple):
    """A memory by its ids, which outlast a rename and a rebuild. With no passage it is the whole entity."""

    entity: str
    passage: str = ""

    @classmethod
    def of(cls, located: Located) -> "Mark":
        return cls(located.entity.id, located.passage.id)

    def find(self, view: View) -> Located | Entity | None:
        entities = view.select("e.id = ? ORDER BY e.audience", self.entity)
        found = (view.passage(each, self.passage) if self.passage else each for each in entities)
        return next(filter(None, found), None)


class Traces:
    """It is made for one moment, and used while the workspace is held."""

    def __init__(self, usage: Usage, identity: str, now: datetime) -> None:
        self.usage = usage
        self.who = who(identity)
        self.today = day_number(now)

    def any(self) -> bool:
        return self.usage.exists() and bool(
            self.usage.rows("SELECT 1 FROM traces WHERE who = ? LIMIT 1", self.who)
        )

    def every(self) -> dict[Mark, Trace]:
        return self._select("1")

    def within(self, entities: Iterable[str]) -> dict[Mark, Trace]:
        """Of these entities and of their passages."""
        return self._select("entity IN (SELECT value FROM json_each(?))", json.dumps(list(set(entities))))

    def at(self, marks: Iterable[Mark]) -> dict[Mark, Trace]:
        listed = "SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?)"
        return self._select(f"(entity, passage) IN ({listed})", json.dumps(list(marks)))

    def put(self, mark: Mark, trace: Trace) -> None:
        self.usage.run(
            "INSERT OR REPLACE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?)", self.who, *mark, *astuple(trace)
        )

    def partners(self, mark: Mark) -> dict[Mark, float]:
        """What it was used with, by the number of occasions, of which each counts less as it recedes."""
        rows = self.usage.rows(
            "SELECT other_entity, other_passage, weight, last FROM pairs "
            "WHERE who = ? AND entity = ? AND passage = ?",
            *(self.who, *mark),
        )
        return {Mark(*row[:2]): faded(row[2], self.today - row[3], PAIR_HALF_LIFE) for row in rows}

    def pair_with_recent(self, mark: Mark) -> None:
        usage, who = self.usage, self.who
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

    def _pair(self, one: Mark, other: Mark) -> None:
        at = "who = ? AND entity = ? AND passage = ? AND other_entity = ? AND other_passage = ?"
        held = self.usage.rows(f"SELECT weight, last FROM pairs WHERE {at}", self.who, *one, *other)
        weight, last = held[0] if held else (0.0, 0.0)
        if not held or self.today - last >= _OCCASION_DAYS:
            now = (faded(weight, self.today - last, PAIR_HALF_LIFE) + 1, self.today)
            rows = [(self.who, *one, *other, *now), (self.who, *other, *one, *now)]
            self.usage.run_many("INSERT OR REPLACE INTO pairs VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def unpair(self, mark: Mark) -> None:
        either = "(entity = ?2 AND passage = ?3) OR (other_entity = ?2 AND other_passage = ?3)"
        self.usage.run(f"DELETE FROM pairs WHERE who = ?1 AND ({either})", self.who, *mark)
        self.usage.run("DELETE FROM recent WHERE who = ? AND entity = ? AND passage = ?", self.who, *mark)

    def _select(self, clauses: str, *values: Any) -> dict[Mark, Trace]:
        rows = self.usage.rows(
            f"SELECT {_COLUMNS} FROM traces WHERE who = ? AND {clauses}", self.who, *values
        )
        return {Mark(*row[:2]): Trace(row[2], row[3], row[4], bool(row[5]), bool(row[6])) for row in rows}
