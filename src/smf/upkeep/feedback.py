"""Record the use of a memory. Only reading, citing and a person's feedback count, not being recalled."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from smf.domain.entities import Entity
from smf.domain.errors import BadInput, NotFound
from smf.domain.levels import ALL_SCOPES
from smf.domain.names import one_line
from smf.domain.strength import ENCODED, Trace
from smf.index import statements
from smf.index.listings import passage_count
from smf.index.names import resolve_passage
from smf.index.traces import Mark, Traces
from smf.index.usage import UsageFailed
from smf.index.view import Located, View
from smf.upkeep.zones import Strength, Zones
from smf.workspace.workspace import Workspace

READ, CITED, USEFUL, UNHELPFUL, PIN = "read", "cited", "useful", "unhelpful", "pin"
KINDS = (READ, CITED, USEFUL, UNHELPFUL, PIN, "unpin")
_WEIGHTS = {READ: 0.5, CITED: 0.75, USEFUL: 1.0}
_MOST_EVIDENCE = 2


def give(workspace: Workspace, ref: str, kind: str) -> Strength:
    """Record one kind of feedback, and return the strength that results."""
    if kind not in KINDS:
        raise BadInput(
            f"{one_line(kind, 40)!r} is not a kind of feedback.", f"Use one of: {', '.join(KINDS)}."
        )
    if workspace.index.is_stand_in:
        raise UsageFailed(
            f"Feedback cannot be kept, since {workspace.store.root} cannot be written.", "Set SMF_INDEX_DIR."
        )
    _record(workspace, [ref], kind)
    return workspace.read(lambda view: Zones(workspace, view).strength(_named(view, ref)), ALL_SCOPES)


def notice(workspace: Workspace, refs: Iterable[str], kind: str) -> None:
    """Record a use that happened during a read. The read has succeeded, so a failure is only logged."""
    try:
        _record(workspace, list(refs), kind)
    except (UsageFailed, NotFound) as error:
        logging.getLogger("smf").warning("This use was not counted: %s", error.message)


def _record(workspace: Workspace, refs: list[str], kind: str) -> None:
    groups = workspace.read(lambda view: [_marks(view, _named(view, ref)) for ref in refs], ALL_SCOPES)
    with workspace.alone():
        traces = workspace.traces()
        with traces.transaction():
            for marks in groups:
                _apply(traces, marks, kind)


def _apply(traces: Traces, marks: list[Mark], kind: str) -> None:
    held = traces.at(marks)
    if kind in _WEIGHTS:
        is_own_passage = marks[-1].entity == marks[0].entity
        traces.pair_with_recent(marks[-1] if is_own_passage else marks[0])
    for mark in marks:
        traces.put(mark, _after(held.get(mark, Trace(ENCODED, 0, traces.today)), kind, traces.today))
        if kind == UNHELPFUL:
            traces.unpair(mark)


def _after(trace: Trace, kind: str, today: float) -> Trace:
    """The trace after feedback. Only `useful` and `pin` take back an earlier `unhelpful`."""
    if kind in _WEIGHTS:
        return replace(trace.used(_WEIGHTS[kind], today), unhelpful=trace.unhelpful and kind != USEFUL)
    if kind == UNHELPFUL:
        return replace(trace, unhelpful=True, pinned=False)
    return replace(trace, pinned=kind == PIN, unhelpful=trace.unhelpful and kind != PIN)


def _named(view: View, ref: str) -> Located | Entity:
    """What a reference means. A fact means its passage, and a turn may go by the id from its source."""
    entity, inner = resolve_passage(view, ref)
    if inner is None:
        return entity
    for twin in view.named(entity.ref):
        if located := view.passage(twin, inner) or _meant_by(view, twin, inner):
            return located
    if any(passage.id == inner for passage in view.node(entity).passages):
        return entity
    raise NotFound(
        f"{entity.ref} has no passage {inner!r}.", f"`smf show {entity.ref}` prints the ones it has."
    )


def _meant_by(view: View, entity: Entity, inner: str) -> Located | None:
    if (fact := statements.held_by(view, entity, inner)) and fact.evidence:
        return view.cited(fact.evidence[0])
    return next((located for located in view.passages_of(entity) if located.passage.turn == inner), None)


def _marks(view: View, named: Located | Entity) -> list[Mark]:
    """What to mark as used. For an entity that includes the passages by which recall would return it."""
    if isinstance(named, Located):
        return [Mark.of(named)]
    statement = statements.held_by(view, named)
    evidence = [view.cited(ref) for ref in statement.evidence[:_MOST_EVIDENCE]] if statement else []
    if passage_count(view, [named.address]) == 1:
        evidence += view.passages_of(named)
    return [Mark(named.id), *dict.fromkeys(Mark.of(located) for located in evidence if located)]
