"""Writing one entity into the index, and taking it out."""

from collections.abc import Iterator, Sequence
from typing import Any

from smf.domain import marks
from smf.domain.entities import Address, Entity, Node, assertions
from smf.domain.facts import ACTIVE, FACT
from smf.domain.names import name_key, plain_form
from smf.domain.passages import digest
from smf.domain.schema import EntityType
from smf.index import inheritance, missing_links
from smf.index.captions import Caption, put_facts
from smf.index.database import Database
from smf.index.passage_rows import drop_passages, put_passages
from smf.index.statement_rows import drop_statements, put_statements

BY_REF, BY_FORMER_REF, BY_TITLE, BY_SLUG, BY_ALIAS = range(5)

COLUMNS = (
    "e.audience, e.type, e.slug, e.id, e.title, e.subtype, e.time, e.level, e.scope, e.single_file, e.number"
)
NUMBER = 10
"""Its place among those columns."""
_AT_ADDRESS = "audience = ? AND type = ? AND slug = ?"
_REMADE_TABLES = ("names", "marks", "imports", "gists", "gist_terms", "missing_links")


def entity_from(row: Sequence[Any]) -> Entity:
    return Entity(Address(*row[:3]), row[3], row[4], row[5], row[6], row[7], row[8], bool(row[9]), row[10])


def stamp_at(db: Database, address: Address) -> int | None:
    stamp: int | None = db.value(f"SELECT stamp FROM entities WHERE {_AT_ADDRESS}", *address)
    return stamp


def put(db: Database, node: Node, kind: EntityType) -> list[Address]:
    """Returns the entities that take their level from this one, and must now be put again."""
    meta = inheritance.inherited(db, node)
    circle = _circle(db, inheritance.level_of_name(db, node, meta.level), node.address.audience, meta.scope)
    held = db.rows(
        f"SELECT number, level, circle, title, subtype FROM entities WHERE {_AT_ADDRESS}", *node.address
    )
    described = (meta.id, meta.title, meta.subtype, meta.time, meta.level, meta.scope, node.single_file)
    searched = 0 if node.is_derived else len(node.passages)
    links = sum(link.target is not None for link in node.links)
    row = (*node.address, *described, circle, meta.transcript, node.is_derived, searched, node.stamp, links)
    number = db.run(
        f"INSERT OR REPLACE INTO entities VALUES (?{', ?' * len(row)})", held[0][0] if held else None, *row
    )
    if held:
        _drop_owned(db, number, _REMADE_TABLES)
    db.run_many("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", ((*name, number) for name in _names(node)))
    db.run_many("INSERT INTO marks VALUES (?, ?)", ((mark, number) for mark in _marks(node, kind.role)))
    db.run_many(
        "INSERT OR IGNORE INTO imports VALUES (?, ?, ?, ?)",
        ((r.import_id, number, r.at, r.file or "") for r in node.records if r.import_id),
    )
    _put_edges(db, number, node)
    missing_links.put(db, number, node)
    put_statements(db, number, node, kind)
    all_changed = bool(held) and held[0][2:] != (circle, meta.title, meta.subtype)
    put_passages(db, number, circle, node, all_changed=all_changed)
    put_facts(db, number, circle, _captions(node), all_changed=all_changed)
    if held and held[0][2] == circle:
        return []
    return inheritance.heirs(db, node, meta, held[0][1] if held else None)


def drop(db: Database, address: Address) -> None:
    number = db.value(f"SELECT number FROM entities WHERE {_AT_ADDRESS}", *address)
    if number is not None:
        _drop_owned(db, number, (*_REMADE_TABLES, "edges"))
        drop_passages(db, number)
        drop_statements(db, number)
        db.run("DELETE FROM entities WHERE number = ?", number)


def _put_edges(db: Database, number: int, node: Node) -> None:
    """Only what differs, since a hub gains one edge among hundreds."""
    wanted: dict[tuple[str, str, str], tuple[Any, ...]] = {}
    for edge in assertions(node):
        key = (edge.relation, name_key(edge.target), edge.basis)
        wanted.setdefault(key, (number, *key, edge.origin, edge.confidence))
    held, rows = set(db.rows("SELECT * FROM edges WHERE entity = ?", number)), set(wanted.values())
    db.run_many(
        "DELETE FROM edges WHERE entity = ? AND relation = ? AND target = ? AND basis = ?",
        (row[:4] for row in held - rows),
    )
    db.run_many("INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?)", rows - held)


def _drop_owned(db: Database, number: int, tables: Sequence[str]) -> None:
    for table in tables:
        db.run(f"DELETE FROM {table} WHERE entity = ?", number)


def _circle(db: Database, level: str, audience: str, scope: str | None) -> int:
    circle = (level, audience, scope or "")
    found = db.value("SELECT number FROM circles WHERE level = ? AND audience = ? AND scope = ?", *circle)
    return int(found or db.run("INSERT INTO circles VALUES (NULL, ?, ?, ?)", *circle))


def likeness_mark(name: str) -> str:
    return digest("name", plain_form(name))


def _captions(node: Node) -> list[Caption]:
    """A fact is searched with its subjects, which its passage may only call "I" or "she"."""
    states = node.ledger.states(node.passages)
    believed = (
        fact for fact in node.ledger.facts.values() if states[fact.id] == ACTIVE and fact.kind == FACT
    )
    return [Caption(" ".join((*fact.subjects, fact.text)), (f"#{fact.passage}",)) for fact in believed]


def _marks(node: Node, role: str | None) -> set[str]:
    names = (node.meta.title, *node.meta.aliases) if role in ("who", "topic") else ()
    return {*marks.of_node(node), *inheritance.marks_of(node), *map(likeness_mark, names)}


def _names(node: Node) -> Iterator[tuple[str, int]]:
    imported = [record.file for record in node.records if record.file and not node.meta.key]
    ranked = {
        BY_REF: [node.address.ref],
        BY_FORMER_REF: list(node.meta.formerly),
        BY_TITLE: [node.meta.title],
        BY_SLUG: [node.address.slug, *(name for file in imported for name in _file_names(file))],
        BY_ALIAS: [*node.meta.aliases, *(ref.partition("/")[2] for ref in node.meta.formerly)],
    }
    return ((name_key(name), rank) for rank, names in ranked.items() for name in names)


def _file_names(file: str) -> list[str]:
    """A wikilink names a note by its file, with as many of its folders as it takes."""
    parts = (file.rpartition(".")[0] or file).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
