"""Finding entities by a part of their name, a page at a time."""

from dataclasses import dataclass

from smf.domain.entities import Entity
from smf.domain.names import name_key
from smf.index.rows import BY_ALIAS, BY_TITLE
from smf.index.view import View

_MOST_WORDS = 12
_NAMED = (
    f"e.number IN (SELECT entity FROM names WHERE rank IN ({BY_TITLE}, {BY_ALIAS}) AND instr(key, ?) > 0)"
)


@dataclass(frozen=True, slots=True)
class Card:
    ref: str
    title: str
    type: str
    subtype: str | None
    time: str | None
    level: str


@dataclass(frozen=True, slots=True)
class Directory:
    entities: tuple[Card, ...]
    total: int


def card(entity: Entity) -> Card:
    return Card(entity.ref, entity.title, entity.address.type, entity.subtype, entity.time, entity.level)


def directory(view: View, words: str, type_word: str | None, offset: int, limit: int) -> Directory:
    """The undated first, as people and topics are, by name; then the newest first."""
    parts = name_key(words).split()[:_MOST_WORDS]
    type_name = None if type_word is None else view.schema.resolve_type(type_word)[0].name
    where = " AND ".join(["e.type = coalesce(?, e.type)", *[_NAMED] * len(parts)])
    order = "e.time IS NOT NULL, e.time DESC, e.title COLLATE NOCASE, e.slug"
    found = view.select(
        f"{where} GROUP BY e.type, e.slug ORDER BY {order} LIMIT ? OFFSET ?", type_name, *parts, limit, offset
    )
    count = f"SELECT count(DISTINCT type || '/' || slug) FROM entities e WHERE {view.sees()} AND {where}"
    return Directory(tuple(map(card, found)), view.db.value(count, type_name, *parts))
