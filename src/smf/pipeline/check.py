"""Finding what is wrong with a memory's files and index."""

import os
from collections.abc import Iterator, Sequence
from functools import partial

from smf.domain.edges import CLAIMED, LINKED, assertions
from smf.domain.entities import PROTECTED, Entity, Link, Node, Problem
from smf.domain.levels import audience_of, may_name, readers_of
from smf.domain.readers import ALL_SCOPES
from smf.domain.results import Checked
from smf.index.database import Damaged
from smf.index.graph import target_of
from smf.index.index import Index
from smf.index.sheets import Sheets
from smf.index.view import View
from smf.pipeline import enforce, sync
from smf.pipeline.draft import Draft
from smf.pipeline.mend import mend
from smf.pipeline.reclassify import set_access
from smf.pipeline.workspace import Workspace
from smf.store import audiences

_REPAIR = "Run `smf check --repair`."


def check(workspace: Workspace, *, repair: bool) -> Checked:
    sync.reindex(workspace)
    workspace.with_index(partial(verify_index, workspace.index))
    entities, problems = _inspect(workspace)
    if not (repair and any(problem.repairable for problem in problems)):
        return Checked(not problems, len(entities), tuple(problems), 0)
    if workspace.identity is None:
        with workspace.store.writing():
            audiences.repair(workspace.store.root, workspace.store.settings)
    enforce.enforce(workspace)
    for entity in workspace.read(lambda view: view.select("1"), ALL_SCOPES):
        if _is_misplaced(entity):
            set_access(workspace, entity.ref, entity.level, (), None)
    for batch in sync.batches(entities):
        workspace.write(partial(_repair, entities=batch))
    entities, left = _inspect(workspace)
    return Checked(not left, len(entities), tuple(left), len(set(problems) - set(left)))


def verify_index(index: Index) -> None:
    """A damaged index is no problem to report: it is rebuilt."""
    index.refresh()
    # It reads every page, so it holds no lock that another process would wait for.
    if index.db.value("PRAGMA quick_check") != "ok":
        raise Damaged("its pages do not add up")
    with index.store.reading(), index.lock.hold():
        index.send_words()
        with index.db.transaction():
            Sheets(index.db).pack()
        if not index.in_memory and index.words.count() != index.db.value("SELECT count(*) FROM passages"):
            raise Damaged("its parts disagree")


def _inspect(workspace: Workspace) -> tuple[list[Entity], list[Problem]]:
    entities = workspace.read(lambda view: view.select("1"), ALL_SCOPES)
    problems = workspace.read(_store_problems, ALL_SCOPES)
    for batch in sync.batches(entities):
        problems += workspace.write(partial(_problems, entities=batch), dry_run=True)
    return entities, problems


def _store_problems(view: View) -> list[Problem]:
    store = view.index.store
    with store.reading():
        overdue = list(enforce.problems(store))
    if view.reader.identity is not None:
        return [problem for node, problem in overdue if view.at(node.address)]
    found = [problem for _, problem in overdue]
    return [*found, *store.tombstones.problems, *audiences.problems(store.root, store.settings)]


def _problems(draft: Draft, entities: Sequence[Entity]) -> list[Problem]:
    problems: list[Problem] = []
    for entity in filter(None, (draft.view.at(entity.address) for entity in entities)):
        node = draft.node(entity)
        problems += [*node.problems, *_misplaced(draft, entity), *_missing_mirrors(draft, entity, node)]
        problems += filter(None, (_link_problem(draft, node, link) for link in node.links))
    return problems


def _is_misplaced(entity: Entity) -> bool:
    return not may_name(entity.address.audience, audience_of(entity.level)) and not readers_of(
        entity.address.audience
    )


def _misplaced(draft: Draft, entity: Entity) -> Iterator[Problem]:
    """One that only has a marked section is reported for that."""
    node = draft.store.read_as_written(entity.address) if _is_misplaced(entity) else None
    if node and node.meta.level == entity.level:
        yield Problem(
            entity.address.path, f"is {entity.level}, but lies where others may read it", _REPAIR, True
        )


def _link_problem(draft: Draft, node: Node, link: Link) -> Problem | None:
    path = f"{node.address.path}/{link.path}"
    if link.target is None:
        return Problem(path, "leads to no entity of this memory, and is not followed", _REPAIR, True)
    if not may_name(node.address.audience, link.target.audience):
        return Problem(path, "names something more protected than itself", _REPAIR, True)
    is_closed = not os.access(f"{draft.store.root}/{PROTECTED}/{link.target.audience}", os.X_OK)
    if not draft.view.at(link.target) and not (link.target.audience and is_closed):
        return Problem(path, f"is dangling: {link.target.ref} is not there", _REPAIR, True)
    return None


def _missing_mirrors(draft: Draft, entity: Entity, node: Node) -> Iterator[Problem]:
    for edge in assertions(node):
        target = target_of(draft.view, edge.target) if edge.basis in (CLAIMED, LINKED) else None
        if target and target.ref == edge.target:
            before = len(draft.edits.batch.links)
            draft.mirror(entity, edge.relation, target)
            if len(draft.edits.batch.links) > before:
                lacking = f"lacks the inverse of the {edge.relation} link from {entity.ref}"
                yield Problem(target.address.path, lacking, _REPAIR, True)


def _repair(draft: Draft, entities: Sequence[Entity]) -> None:
    for entity in filter(None, (draft.view.at(entity.address) for entity in entities)):
        mend(draft, entity)
        node = draft.node(entity)
        for link in node.links:
            if (
                _link_problem(draft, node, link)
                and f"{entity.address.path}/{link.path}" not in draft.edits.batch.links
            ):
                draft.edits.remove_link(entity, link.path)
