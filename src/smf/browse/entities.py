"""Showing one entity or passage, and listing a type."""

from smf.browse import twins
from smf.browse.brief import brief
from smf.domain.entities import Entity, Node
from smf.domain.errors import NotFound
from smf.domain.markdown import without_regions
from smf.domain.results import Change, Listed, Shown
from smf.index.graph import neighbours
from smf.index.names import resolve_passage
from smf.index.view import View, quote_of

MOST_EDGES = 500
_NEIGHBOURS = 2


def listed(entity: Entity) -> Listed:
    return Listed(entity.ref, entity.title, entity.subtype, entity.time)


def list_type(view: View, word: str) -> list[Listed]:
    kind, subtype = view.schema.resolve_type(word)
    # `topic` is a word for the whole type; `person` picks a subtype, which a hand-made actor may lack.
    wanted = (subtype, None) if kind.subtypes[:1] == (subtype,) and kind.role == "who" else (subtype,)
    return [listed(entity) for entity in view.of_type(kind.name) if not subtype or entity.subtype in wanted]


def show(view: View, ref: str, today: str) -> Shown:
    entity, passage_id = resolve_passage(view, ref)
    node = twins.whole(view, entity)
    meta, passages, text, speaker, time = node.meta, node.passages, _whole_text(node), None, node.meta.time
    if passage_id is not None:
        at = position_of(node, passage_id)
        text, speaker, time = passages[at].text, passages[at].speaker, passages[at].time or time
        passages = passages[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]
    return Shown(
        ref=entity.ref if passage_id is None else f"{entity.ref}#{passage_id}",
        id=meta.id,
        type=entity.address.type,
        title=meta.title,
        subtype=meta.subtype,
        time=time,
        level=meta.level,
        scope=meta.scope,
        aliases=meta.aliases,
        path=entity.address.path + ".md" * entity.single_file,
        text=text,
        speaker=speaker,
        passages=tuple(quote_of(entity, passage) for passage in passages),
        evidence=tuple(cited.quote() for cited in map(view.cited, meta.evidence) if cited),
        edges=tuple(neighbour.edge_from(entity) for neighbour in neighbours(view, entity, MOST_EDGES)),
        provenance=tuple(Change(r.at, r.by, r.action, r.import_id, r.file) for r in node.records),
        brief=None if passage_id else brief(view, entity, today),
    )


def position_of(node: Node, passage_id: str) -> int:
    if fact := node.ledger.facts.get(passage_id):
        passage_id = fact.passage
    for field in ("id", "turn"):
        for position, passage in enumerate(node.passages):
            if getattr(passage, field) == passage_id:
                return position
    ref = node.address.ref
    raise NotFound(f"{ref} has no passage {passage_id!r}.", f"`smf show {ref}` prints the ones it has.")


def _whole_text(node: Node) -> str:
    if not node.meta.transcript:
        return without_regions(node.content)
    current = (passage for passage in node.passages if not passage.superseded)
    return "\n".join(f"{p.speaker}: {p.text}" if p.speaker else p.text for p in current)
