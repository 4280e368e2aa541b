"""Every edge that people stated, read at once rather than entity by entity."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from smf.domain.entities import CLAIMED, NAMED, Address, Entity
from smf.domain.names import name_key
from smf.domain.passages import STATED
from smf.index.view import View


class StatedEdge(NamedTuple):
    source: Entity
    relation: str
    target: Entity


class Links:
    def __init__(self, view: View) -> None:
        self.view = view

    def target(self, name: str) -> Entity | None:
        """What `graph.target_of` gives."""
        return self._targets.get(name) or self._targets.get(name_key(name))

    @cached_property
    def _by_number(self) -> dict[int, Entity]:
        return {entity.number: entity for entity in self.entities}

    @cached_property
    def _targets(self) -> dict[str, Entity]:
        sources = self.view.schema.find_folder("source")
        best: dict[str, tuple[tuple[int, bool, Address], Entity]] = {}
        for key, exactness, number in self.view.db.stream("SELECT key, rank, entity FROM names"):
            if entity := self._by_number.get(number):
                order = (exactness, entity.address.type == sources, entity.address)
                if key not in best or order < best[key][0]:
                    best[key] = (order, entity)
        return {key: entity for key, (_, entity) in best.items()}

    @cached_property
    def entities(self) -> list[Entity]:
        return self.view.select("1 ORDER BY type, slug, audience")

    @cached_property
    def stated(self) -> list[StatedEdge]:
        """What a text names or `smf link` recorded. Who spoke in a source is bookkeeping, and left out."""
        by_number = self._by_number
        rows = self.view.db.rows(
            "SELECT DISTINCT entity, relation, target FROM edges "
            "WHERE basis = ? OR (basis = ? AND origin = ? AND relation != 'participant')",
            NAMED,
            CLAIMED,
            STATED,
        )
        found = (
            (by_number[at], relation, self.target(name)) for at, relation, name in rows if at in by_number
        )
        return [StatedEdge(source, relation, target) for source, relation, target in found if target]

    @cached_property
    def incoming(self) -> dict[str, list[StatedEdge]]:
        edges = defaultdict(list)
        for edge in self.stated:
            if edge.source.ref != edge.target.ref:
                edges[edge.target.ref].append(edge)
        return dict(edges)
