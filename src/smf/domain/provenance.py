"""The lines of `.provenance.jsonl`: what made or changed an entity, and the edges it asserts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from smf.domain.sources import StatedLink

STATED, INFERRED, LEARNED = "stated", "inferred", "learned"


@dataclass(frozen=True, slots=True)
class Claim:
    """An edge, as its asserting side records it."""

    relation: str
    target: str
    origin: str = STATED
    confidence: float = 1.0
    via: str | None = None
    """The name in the text that states it; the edge lasts as long as the text does."""


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    at: str
    by: str
    action: str
    import_id: str | None = None
    file: str | None = None
    place: str | None = None
    """A digest of the file's full path, which tells an edited file from another of the same name."""
    me: str | None = None
    """The person that the speaker `user` is."""
    passages: Mapping[str, str] = field(default_factory=dict)
    """The id and checksum of each passage that this write brought or vouches for, in order."""
    dates: Mapping[str, str] = field(default_factory=dict)
    """By id, the date of each piece of a document that is not of the document's own date."""
    links: tuple[StatedLink, ...] = ()
    edges: tuple[Claim, ...] = ()
    retracts: tuple[Claim, ...] = ()


def standing_claims(records: Iterable[Record]) -> tuple[Claim, ...]:
    claims: dict[tuple[str, str], Claim] = {}
    for record in records:
        for claim in record.retracts:
            claims.pop((claim.relation, claim.target), None)
        for claim in record.edges:
            claims[claim.relation, claim.target] = claim
    return tuple(claims.values())
