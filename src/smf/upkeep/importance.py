"""How much each entity matters, as its place among the others, so that the scores spread from 0 to 1."""

import math
from collections.abc import Sequence
from itertools import groupby

from smf.domain.schema import Schema
from smf.upkeep.network import Network

_BY_ROLE = {"decision": 1.5, "commitment": 0.8, "topic": 0.6, "reason": 0.5, "event": 0.5, "period": -3.0}
_DELIBERATE = 1.0
_FOR_LENGTH = 0.15
_FOR_NEIGHBOURS = 0.25


def importance(network: Network, schema: Schema, members: Sequence[int]) -> dict[int, float]:
    """`members` are one circle, and only links inside it count, so that no score tells of a hidden thing."""
    links = {number: network.within_circle(number) for number in members}
    own = {number: _own_merit(network, schema, number, sum(links[number].values())) for number in members}
    merits = {
        number: round(
            own[number]
            + _FOR_NEIGHBOURS * max((own[other] * w for other, w in links[number].items()), default=0),
            6,
        )
        for number in members
    }
    scores: dict[int, float] = {}
    for _, group in groupby(sorted(members, key=merits.__getitem__), merits.__getitem__):
        tied = list(group)
        scores |= dict.fromkeys(tied, round((len(scores) + len(tied) / 2) / len(members), 2))
    return scores


def _own_merit(network: Network, schema: Schema, number: int, degree: float) -> float:
    entity = network.entities[number]
    merit = _BY_ROLE.get(schema.role_of(entity.address.type) or "", 0.0)
    merit += _DELIBERATE * (entity.subtype in ("note", "rule"))
    return merit + math.log1p(degree) + _FOR_LENGTH * math.log1p(network.passages[number])
