"""Dating a document that is stored undated, once a later import finds the date in its own file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from smf.domain.entities import Entity, Node
from smf.domain.facts import ENDING
from smf.domain.names import one_line
from smf.domain.sources import Document, Note
from smf.index import statements
from smf.ingest import identity, running
from smf.ingest.report import Outcome
from smf.knowledge.linking import link_to_month
from smf.workspace.draft import INGEST, Draft


def with_found_date(draft: Draft, outcome: Outcome, document: Document, at: str | None) -> Outcome:
    """Date an unchanged document and its statements, and replace a title that is only its file's name.

    If a statement of it has ended another, or was ended, that was judged without dates and may be the wrong
    way round. Then nothing is changed, and a note says how to read the file afresh.
    """
    entity, node = outcome.entity, draft.node(outcome.entity)
    undated = [passage for passage in node.passages if not (passage.superseded or passage.time)]
    found = running.dates_of(document, [passage for passage in node.passages if not passage.superseded])
    dates = {passage.id: time for passage in undated if (time := found.get(passage.id, document.time))}
    if node.meta.time or not dates or not identity.is_known_file(node, document.origin):
        return identity.noting_missed_date(outcome, node, document.origin, document.time or at)
    if _was_judged(draft, entity, node):
        return identity.noting_missed_date(outcome, node, document.origin, min(dates.values()))
    if document.meetings:
        draft.record(entity, INGEST, dates=dates)
    else:
        is_untitled = node.meta.title == PurePosixPath(document.origin.name).stem
        title = one_line(document.title) if is_untitled else node.meta.title
        draft.edits.set_meta(entity.address, replace(node.meta, title=title, time=document.time))
        entity = replace(entity, time=document.time)
        link_to_month(draft, entity)
    _date_statements(draft, entity, node, dates)
    note = Note(document.origin.name, "It was stored undated, and is now dated.")
    return replace(outcome, entity=entity, has_new_header=True, notes=(*outcome.notes, note))


def _was_judged(draft: Draft, source: Entity, node: Node) -> bool:
    refs = (fact.entity or f"{source.ref}#{fact.id}" for fact in node.ledger.facts.values())
    return any(each.verdict in ENDING for _, each in statements.verdicts_naming(draft.view, refs))


def _date_statements(draft: Draft, source: Entity, node: Node, dates: Mapping[str, str]) -> None:
    for fact in list(node.ledger.facts.values()):
        if fact.valid_from or not (time := dates.get(fact.passage)):
            continue
        draft.edits.add_line(source, replace(fact, valid_from=time))
        for entity in draft.view.named(fact.entity) if fact.entity else ():
            if not (meta := draft.node(entity).meta).time:
                draft.edits.set_meta(entity.address, replace(meta, time=time))
