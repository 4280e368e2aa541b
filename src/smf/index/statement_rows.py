"""Keeping an entity's statements and verdicts in the index equal to its files."""

import json
from dataclasses import fields
from operator import attrgetter

from smf.domain.entities import Entity, Node
from smf.domain.facts import ACTIVE, COMMITMENT, COMPLETION, Verdict
from smf.domain.names import name_key, plain_form
from smf.domain.schema import EntityType
from smf.domain.statements import Statement, statements_of
from smf.index.database import Database
from smf.index.terms import hash_of, terms_of

VERDICT_FIELDS = [field.name for field in fields(Verdict)]
_details = attrgetter(*(field.name for field in fields(Statement)[1:]))
_verdict_row = attrgetter(*VERDICT_FIELDS)


def statement_from(entity: Entity, details: str) -> Statement:
    values = [tuple(value) if isinstance(value, list) else value for value in json.loads(details)]
    return Statement(entity, *values)  # type: ignore[arg-type]


def name_term(name: str) -> int:
    """The term by which a statement is found from the name of its subject, author or topic."""
    return hash_of(f"@{name_key(name)}")


def word_terms(text: str, kind: str) -> set[int]:
    """Promises and their completions are only ever compared with each other, so their terms are apart."""
    prefix = "!" if kind in (COMMITMENT, COMPLETION) else ""
    return {hash_of(prefix + term) for term in terms_of(text)}


def terms_for(statement: Statement) -> set[int]:
    names = (*statement.subjects, *statement.topics, *statement.by, *map(plain_form, statement.by))
    return word_terms(" ".join((statement.text, *statement.subjects)), statement.kind) | set(
        map(name_term, names)
    )


def put_statements(db: Database, entity: int, node: Node, kind: EntityType) -> None:
    held = dict(db.rows("SELECT details, number FROM statements WHERE entity = ?", entity))
    wanted = {json.dumps(_details(each), ensure_ascii=False): each for each in statements_of(node, kind)}
    _drop(db, [number for details, number in held.items() if details not in wanted])
    for details, statement in wanted.items():
        if details not in held:
            _insert(db, entity, statement, details)
    _drop_ledger(db, entity)
    db.run_many(
        "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        ((entity, *_verdict_row(verdict)) for verdict in node.ledger.verdicts),
    )
    db.run_many(
        "INSERT INTO readings VALUES (?, ?)", ((entity, by) for by in node.ledger.readers_of(node.passages))
    )


def drop_statements(db: Database, entity: int) -> None:
    _drop(db, db.column("SELECT number FROM statements WHERE entity = ?", entity))
    _drop_ledger(db, entity)


def _insert(db: Database, entity: int, statement: Statement, details: str) -> None:
    cites = next(iter(statement.evidence), None)
    row = (entity, statement.id, statement.kind, statement.state, cites, statement.became, details)
    number = db.run("INSERT INTO statements VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *row)
    if statement.state == ACTIVE:
        db.run_many("INSERT INTO statement_terms VALUES (?, ?)", ((t, number) for t in terms_for(statement)))


def _drop(db: Database, numbers: list[int]) -> None:
    for number in numbers:
        db.run("DELETE FROM statement_terms WHERE statement = ?", number)
        db.run("DELETE FROM statements WHERE number = ?", number)


def _drop_ledger(db: Database, entity: int) -> None:
    db.run("DELETE FROM verdicts WHERE entity = ?", entity)
    db.run("DELETE FROM readings WHERE entity = ?", entity)
