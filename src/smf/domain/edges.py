"""Which edges an entity's own files assert, and on what basis."""

from collections.abc import Iterator
from typing import NamedTuple

from smf.domain.entities import Node
from smf.domain.names import name_key
from smf.domain.provenance import STATED, Claim

CLAIMED = "claimed"
"""Its provenance asserts it, and the link is there."""
WITHDRAWN = "withdrawn"
"""Its provenance asserts it, but a person has deleted the link or the text that stated it."""
LINKED = "linked"
"""A link with no claim: the mirror of the other side's edge, or else made by hand."""
NAMED = "named"
"""Its text names the target."""


class Assertion(NamedTuple):
    relation: str
    target: str
    """A reference, or for a named edge any name."""
    basis: str
    origin: str = STATED
    confidence: float = 1.0


def unlinked_claims(node: Node) -> list[Claim]:
    """Those that stand or fall with their symlink, and have none."""
    linked = {(link.relation, link.target.ref) for link in node.links if link.target}
    return [claim for claim in node.claims if not claim.via and (claim.relation, claim.target) not in linked]


def assertions(node: Node) -> Iterator[Assertion]:
    linked = {(link.relation, link.target.ref) for link in node.links if link.target}
    named = {(link.relation, name_key(link.target)) for link in node.stated}
    for claim in node.claims:
        edge = (claim.relation, claim.target)
        stands = (claim.relation, name_key(claim.via)) in named if claim.via else edge in linked
        linked.discard(edge)
        yield Assertion(*edge, CLAIMED if stands else WITHDRAWN, claim.origin, claim.confidence)
    yield from (Assertion(*edge, LINKED) for edge in sorted(linked))
    yield from (Assertion(link.relation, link.target, NAMED) for link in node.stated)
