"""Writing a verdict where only those who may see both of its ends will find it."""

import os

from smf.domain import facts
from smf.domain.entities import Entity
from smf.domain.facts import Verdict
from smf.domain.findings import CONFIDENT
from smf.domain.levels import may_name, rank, readers_of
from smf.domain.passages import digest
from smf.domain.provenance import INFERRED, STATED
from smf.domain.statements import Statement
from smf.pipeline.draft import Draft
from smf.pipeline.knowledge import retirements

EDGES = {
    facts.REPLACES: "updates",
    facts.REVISES: "updates",
    facts.ENRICHES: "extends",
    facts.CONTRADICTS: "contradicts",
}


def record_verdict(
    draft: Draft,
    new: Statement,
    old: Statement,
    verdict: str,
    by: str,
    confidence: float = 1.0,
    *,
    stated: bool = False,
    arrived: Statement | None = None,
) -> None:
    """`stated` is for a person's verdict. `arrived` is the end that was stored later, if not `new`."""
    ends = (arrived or new, new, old)
    holder = source_of(draft, max(ends, key=lambda end: _protection(end.entity)))
    origin = STATED if stated else INFERRED
    verdict_id = os.urandom(6).hex() if stated else digest(new.ref, old.ref, by)[:12]
    draft.edits.add_line(
        holder, Verdict(verdict_id, new.ref, old.ref, verdict, by, origin, confidence, draft.now)
    )
    if verdict in (*facts.SUPERSEDING, *facts.CLOSING) and confidence >= CONFIDENT:
        retirements.announce(old.ref, new.ref)
    if new.id or old.id or confidence < CONFIDENT:
        return
    if verdict in EDGES:
        # The verdict is the truth, and this link only shows it; hence inferred, whoever gave the verdict.
        draft.link(new.entity, EDGES[verdict], old.entity, INFERRED, confidence)
    elif not draft.created.keys() & {new.entity.address, old.entity.address}:
        for relation in set(EDGES.values()):
            draft.unlink(new.entity, relation, old.entity)


def may_meet(one: Entity, other: Entity) -> bool:
    """False when no place is closed to the outsiders of both, or when they are in different scopes."""
    here, there = one.address.audience, other.address.audience
    can_name = may_name(here, there) or may_name(there, here)
    return can_name and (one.scope == other.scope or None in (one.scope, other.scope))


def source_of(draft: Draft, statement: Statement) -> Entity:
    """The source that a statement came from, or its own entity if it has none beside it."""
    entity = statement.entity
    if statement.id or not statement.evidence:
        return entity
    ref = statement.evidence[0].partition("#")[0]
    drafted = draft.created.get(
        entity.address._replace(type=ref.partition("/")[0], slug=ref.partition("/")[2])
    )
    beside = (each for each in draft.view.named(ref) if each.address.audience == entity.address.audience)
    return drafted or next(beside, entity)


def _protection(entity: Entity) -> tuple[bool, int, bool]:
    return bool(readers_of(entity.address.audience)), rank(entity.level), entity.scope is not None
