"""An entity for reading on a screen: a stretch of its passages, however many it has."""

from dataclasses import dataclass

from smf.browse import twins
from smf.browse.brief import brief
from smf.browse.directory import Card, card
from smf.browse.entities import position_of
from smf.domain.results import Brief, Change, Quote
from smf.index.names import resolve_passage
from smf.index.view import View, quote_of

_LATEST_CHANGES = 20


@dataclass(frozen=True, slots=True)
class Page:
    entity: Card
    scope: str | None
    aliases: tuple[str, ...]
    transcript: bool
    derived: bool
    """True when its text only repeats its name or its evidence."""
    passages: tuple[Quote, ...]
    offset: int
    total: int
    focus: str | None
    """The passage that the reference names or, if it names a fact, cites."""
    evidence: tuple[Quote, ...]
    provenance: tuple[Change, ...]
    """The latest few, oldest first."""
    brief: Brief | None


def page(view: View, ref: str, offset: int | None, limit: int, today: str) -> Page:
    """Without an offset, the stretch lies around the passage that is named."""
    entity, inner = resolve_passage(view, ref)
    node = twins.whole(view, entity)
    at = None if inner is None else position_of(node, inner)
    if offset is None:
        offset = max(min((at or 0) - limit // 2, len(node.passages) - limit), 0)
    return Page(
        entity=card(entity),
        scope=entity.scope,
        aliases=node.meta.aliases,
        transcript=node.meta.transcript,
        derived=node.is_derived,
        passages=tuple(quote_of(entity, passage) for passage in node.passages[offset : offset + limit]),
        offset=offset,
        total=len(node.passages),
        focus=None if at is None else quote_of(entity, node.passages[at]).ref,
        evidence=tuple(cited.quote() for cited in map(view.cited, node.meta.evidence) if cited),
        provenance=tuple(
            Change(r.at, r.by, r.action, r.import_id, r.file) for r in node.records[-_LATEST_CHANGES:]
        ),
        brief=brief(view, entity, today),
    )
