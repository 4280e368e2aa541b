"""What the code that writes and erases needs to look up. Each answer holds only what the view may see."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from smf.domain.entities import NAMED, Address, Entity
from smf.domain.statements import Statement
from smf.index import missing_links, statements
from smf.index.index import Index
from smf.index.keys import span_of
from smf.index.rows import stamp_at
from smf.index.view import Located, View


def snapshot(view: View) -> AbstractContextManager[None]:
    """Keep the index as it is for this view, whatever other processes write meanwhile."""
    return view.db.transaction(write=False)


def stamps(view: View, addresses: Iterable[Address]) -> dict[Address, int | None]:
    """The stamp that each entity's files had when they were indexed."""
    return {address: stamp_at(view.db, address) for address in addresses}


def empty_log(index: Index) -> None:
    """Clear SQLite's write-ahead log, in which deleted rows would otherwise stay readable."""
    index.db.scrub()


def links_are_lost(view: View) -> bool:
    """Whether the memory looks like a copy that was made without its symlinks."""
    return missing_links.are_lost(view.db)


def with_missing_links(view: View, limit: int) -> list[Entity]:
    """The entities that claim an edge whose symlink is missing."""
    return view.select(f"{missing_links.HOLDERS} LIMIT ?", limit)


def with_id(view: View, entity_id: str) -> list[Entity]:
    return view.select("e.id = ?", entity_id)


def all_of_type(view: View, type_name: str) -> list[Entity]:
    """Unlike `View.of_type`, it lists an entity once for each audience that keeps it."""
    return view.select("e.type = ?", type_name)


def in_scope(view: View, scope: str, limit: int = -1) -> list[Entity]:
    return view.select("e.scope = ? LIMIT ?", scope, limit)


def with_slug_stem(view: View, type_name: str, stem: str) -> list[Entity]:
    """The entities of a type whose slug may be the stem followed by hexadecimal digits."""
    return view.select("e.type = ? AND e.slug BETWEEN ? AND ?", type_name, f"{stem}0", f"{stem}g")


def linking_by_name(view: View, entity: Entity) -> list[Entity]:
    """The entities whose text links to this one by name, and the entity itself if it has such links."""
    return view.select(
        "e.number IN (SELECT entity FROM edges WHERE basis = ?2 AND entity = ?1 UNION "
        "SELECT d.entity FROM names n CROSS JOIN edges d ON d.target = n.key "
        "WHERE n.entity = ?1 AND d.basis = ?2)",
        entity.number,
        NAMED,
    )


def is_in_a_name(view: View, text: str) -> bool:
    """Whether any title, alias or reference contains the text, whatever its case."""
    sql = (
        "SELECT 1 FROM names n CROSS JOIN entities e ON e.number = n.entity "
        f"WHERE instr(n.key, lower(?)) AND {view.sees()} LIMIT 1"
    )
    return bool(view.db.rows(sql, text))


def passage_count(view: View, addresses: Iterable[Address]) -> int:
    sql = f"SELECT passages FROM entities e WHERE audience = ? AND type = ? AND slug = ? AND {view.sees()}"
    return sum(view.db.value(sql, *address) or 0 for address in addresses)


def passages_containing(view: View, phrase: str, limit: int) -> list[Located]:
    """The passages that contain a phrase, whatever its case. It reads every passage."""
    keys = view.db.column(
        "SELECT key FROM passages CROSS JOIN entities e ON e.number = key >> 24 "
        f"WHERE {view.sees()} AND instr(lower(text), lower(?)) LIMIT ?",
        phrase,
        limit,
    )
    return list(view.passages(keys).values())


def texts_containing(view: View, entity: Entity, word: str) -> list[str]:
    """The text of each of an entity's passages that contains the word, spelt exactly so."""
    if view.entity(entity.number) is None:
        return []
    sql = "SELECT text FROM passages WHERE key BETWEEN ? AND ? AND instr(text, ?)"
    return view.db.column(sql, *span_of(entity.number), word)


def statements_in(view: View, entity: Entity) -> list[Statement]:
    return statements.select(view, "s.entity = ?", entity.number)


def statements_that_became(view: View, ref: str) -> list[Statement]:
    """The statements from which a decision, a commitment or an event was made."""
    return statements.select(view, "s.became = ?", ref)
