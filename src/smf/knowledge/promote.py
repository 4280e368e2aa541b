"""Making a fact into a decision, commitment or event, linked to who, where, why and when."""

from dataclasses import replace
from typing import Any, cast

from smf.domain.entities import Entity, Meta
from smf.domain.facts import COMMITMENT, DECISION, ENTITY_KINDS, EVENT, RULES, Fact
from smf.domain.names import one_line
from smf.domain.passages import INFERRED, digest
from smf.domain.schema import Role
from smf.extract.scene import headline
from smf.index import statements
from smf.knowledge import retirements
from smf.workspace import naming
from smf.workspace.draft import Draft

EXTRACT = "extract"
_LONGEST_TITLE = 140
_WHERE = {DECISION: "decided_at", COMMITMENT: "promised_at"}
_WHO = {DECISION: "decided_by", COMMITMENT: "owned_by"}


def promote(draft: Draft, source: Entity, fact: Fact, action: str, type_name: str | None) -> Entity | None:
    """The type is the one that plays the fact's kind, unless it is given. Without one it stays a fact."""
    if type_name is None and fact.kind in ENTITY_KINDS:
        type_name = draft.schema.find_folder(cast(Role, fact.kind))
    if type_name is None:
        return None
    entity = _derive(draft, source, type_name, fact.text, _meta(source, fact), action)
    if fact.extractor != RULES and action == EXTRACT:
        draft.record(entity, action, by=fact.extractor)
    edges = [(_WHERE.get(fact.kind, "derived_from"), source), ("during", month_of(draft, entity))]
    if fact.kind in _WHO:
        edges += [(_WHO[fact.kind], naming.mention(draft, "who", name, source)) for name in fact.by]
    if fact.to:
        edges.append(("promised_to", naming.mention(draft, "who", fact.to, source)))
    if fact.why:
        edges.append(("justified_by", _rationale(draft, source, fact, fact.why, action)))
    for relation, target in edges:
        if target:
            draft.link(entity, relation, target, fact.origin, fact.confidence)
    return entity


def refresh(draft: Draft, source: Entity, fact: Fact) -> None:
    """Its source was edited and still says it: follow the evidence, status and due date, not the words."""
    for entity in draft.view.named(fact.entity or ""):
        held, now = draft.node(entity).meta, _meta(source, fact)
        kept = {name: value for name, value in held.fields.items() if name not in ("status", "due")}
        meta = replace(held, evidence=now.evidence, fields={**now.fields, **kept})
        if meta != held:
            draft.edits.set_meta(entity.address, meta)
            draft.record(entity, EXTRACT)
        has_ended = fact.status and fact.status != held.fields.get("status")
        if has_ended and (statement := statements.held_by(draft.view, entity)):
            retirements.announce(statement)


def _derive(draft: Draft, source: Entity, type_name: str, text: str, meta: Meta, action: str) -> Entity:
    """A new entity beside its source, for the same readers."""
    slug, entity_id = naming.dated_slug(draft, type_name, headline(meta.title), meta.time, source, meta.id)
    meta = replace(meta, id=entity_id, level=source.level, scope=source.scope)
    return draft.create(type_name, slug, meta, action, text + "\n", audience=source.address.audience)


def month_of(draft: Draft, entity: Entity) -> Entity | None:
    return naming.mention(draft, "period", entity.time[:7], entity, "month") if entity.time else None


def link_to_month(draft: Draft, source: Entity) -> None:
    if month := month_of(draft, source):
        draft.link(source, "during", month, INFERRED)


def _meta(source: Entity, fact: Fact) -> Meta:
    fields: dict[str, Any] = {
        "owner" if fact.kind == COMMITMENT else "by": list(fact.by),
        "stance": fact.stance if fact.stance != "asserted" else None,
        "subjects": list(fact.subjects),
        "topics": list(fact.topics),
    }
    fields |= {name: getattr(fact, name) for name in ("to", "due", "why", "status", "label")}
    cited = dict.fromkeys([*fact.passages, *filter(None, [fact.why_passage])])
    return Meta(
        id=digest(source.id, fact.id),
        title=one_line(fact.title or fact.text, _LONGEST_TITLE),
        subtype=fact.subtype,
        time=(fact.happened if fact.kind == EVENT else None) or fact.valid_from,
        confidence=fact.confidence,
        evidence=tuple(f"{source.ref}#{passage_id}" for passage_id in cited),
        fields={name: value for name, value in fields.items() if value},
    )


def _rationale(draft: Draft, source: Entity, fact: Fact, why: str, action: str) -> Entity | None:
    meta = Meta(
        id=digest(source.id, fact.id, "why"),
        title=one_line(why, _LONGEST_TITLE),
        time=fact.valid_from,
        confidence=fact.confidence,
        evidence=(f"{source.ref}#{fact.why_passage or fact.passage}",),
    )
    type_name = draft.schema.find_folder("reason")
    return _derive(draft, source, type_name, why, meta, action) if type_name else None
