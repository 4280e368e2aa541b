"""Repairing links, short of removing anything that a person stated."""

from collections.abc import Iterator, Sequence

from smf.domain.entities import CLAIMED, LINKED, Assertion, Entity, assertions
from smf.domain.passages import STATED
from smf.index.graph import mentions, target_of
from smf.upkeep.garden.plot import Plot
from smf.upkeep.network import is_mirror
from smf.upkeep.results import Task
from smf.workspace.draft import MOST_MIRRORS, Draft
from smf.workspace.mend import mend


def repair(plot: Plot, entities: Sequence[Entity]) -> list[Task]:
    return plot.write(entities, _repair)


def _repair(draft: Draft, entities: Sequence[Entity]) -> Iterator[Task]:
    for entity in filter(None, (draft.view.at(entity.address) for entity in entities)):
        before = _edits(draft)
        if not any(_is_stated_and_dangling(draft, edge) for edge in assertions(draft.node(entity))):
            mend(draft, entity)
        for row in mentions(draft.view, entity, MOST_MIRRORS):
            if not row.outgoing and row.basis == CLAIMED:
                draft.mirror(row.entity, draft.schema.inverse(row.relation), entity)
        if _edits(draft) != before:
            yield Task("repair", entity.ref)


def _is_stated_and_dangling(draft: Draft, edge: Assertion) -> bool:
    """Mending would take it away, though its target may only be on another branch."""
    is_stated = edge.origin == STATED and edge.basis in (CLAIMED, LINKED)
    return (
        is_stated
        and not is_mirror(draft.schema, edge.relation, edge.basis)
        and not target_of(draft.view, edge.target)
    )


def _edits(draft: Draft) -> int:
    return len(draft.edits.batch.links) + len(draft.edits.batch.removals)
