"""Adding facts to their sources: once each, however often and by whatever a source is read."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from smf.domain.entities import Entity
from smf.domain.facts import STALE, Fact, Reading, state_of
from smf.domain.findings import CONFIDENT, Finding
from smf.domain.passages import Passage, digest
from smf.domain.statements import Statement, of_fact
from smf.index import statements
from smf.knowledge import promote, retirements
from smf.knowledge.admission import admitted
from smf.knowledge.evolve import Evolution
from smf.knowledge.known import Known
from smf.knowledge.topics import link_topics
from smf.workspace.draft import Draft

_WITHDRAWN = "withdrawn"


class Learning:
    """All that one write learns. Facts of one write are judged against each other too."""

    def __init__(self, draft: Draft, *, in_batches: bool = False) -> None:
        self.draft = draft
        self.evolution = Evolution(draft, in_batches=in_batches)

    def read(self, source: Entity, findings: Iterable[Finding], extractor: str) -> list[Statement]:
        """Store what an extractor found in a whole stored source, and that it has read it."""
        learned = self.learn(source, findings, extractor)
        self.mark_read(source, self.draft.node(source).passages, extractor)
        self._announce_withdrawn(source)
        return learned

    def learn(self, source: Entity, findings: Iterable[Finding], extractor: str) -> list[Statement]:
        """Store what an extractor found in any part of a stored source."""
        node = self.draft.node(source)
        current = {passage.id: passage for passage in node.passages if not passage.superseded}
        known = Known(node.ledger, node.passages)
        learned: list[Statement] = []
        for fact in admitted(self.draft, source, current, findings, extractor, node.users()):
            learned += filter(None, [self._reconcile(source, fact, known)])
        return learned

    def add(
        self,
        source: Entity,
        fact: Fact,
        action: str = promote.EXTRACT,
        type_name: str | None = None,
        *,
        judged: bool = True,
    ) -> Statement:
        """Store an identified fact that is believed: make its entity, link it and judge it."""
        statement = of_fact(source, fact)
        if entity := promote.promote(self.draft, source, fact, action, type_name):
            statement = replace(statement, entity=entity, id="", time=entity.time)
            fact = replace(fact, entity=entity.ref)
        self.draft.edits.add_line(source, fact)
        if judged:
            self.evolution.admit(statement)
        self.evolution.nearest.add(statement)
        link_topics(self.draft, self.evolution.nearest, statement)
        return statement

    def mark_read(self, source: Entity, passages: Sequence[Passage], extractor: str) -> None:
        state = state_of(passages)
        self.draft.edits.add_line(source, Reading(digest(extractor)[:12], state, extractor))
        promote.link_to_month(self.draft, source)

    def _announce_withdrawn(self, source: Entity) -> None:
        """An edit may have taken a decision or a promise out of its source. Each is announced once."""
        node = self.draft.node(source)
        states = node.ledger.states(node.passages)
        stale = [fact for fact in node.ledger.facts.values() if fact.entity and states[fact.id] == STALE]
        told = next((each.read for each in node.ledger.readings if each.id == _WITHDRAWN), "-")
        for fact in stale:
            is_news = f" {fact.id} " not in f" {told} "
            if is_news and (withdrawn := statements.find(self.draft.view, str(fact.entity))):
                retirements.announce(withdrawn)
        if (now := " ".join(fact.id for fact in stale) or "-") != told:
            self.draft.edits.add_line(source, Reading(_WITHDRAWN, now, _WITHDRAWN))

    def _reconcile(self, source: Entity, fact: Fact, known: Known) -> Statement | None:
        if known.is_settled(fact):
            return None
        fact = known.as_first_told(fact)
        if held := known.same_as(fact):
            changed = (held.status, held.due, held.links) != (fact.status, fact.due, fact.links)
            if changed and held.extractor == fact.extractor:
                self._carry_over(source, replace(fact, id=held.id, entity=held.entity))
            if held.confidence >= CONFIDENT or fact.confidence < CONFIDENT or held.id in known.outcomes:
                return None
        fact = replace(fact, id=held.id if held else known.new_id(fact))
        statement = None
        if fact.confidence < CONFIDENT:
            self.draft.edits.add_line(source, fact)
        elif entity := known.entity_to_inherit(fact):
            self._carry_over(source, fact := replace(fact, entity=entity))
        elif entity := known.entity_repeated(self.draft.view, source, fact):
            self.draft.edits.add_line(source, fact := replace(fact, entity=entity))
        else:
            statement = self.add(source, fact)
            fact = replace(fact, entity=None if statement.id else statement.ref)
        known.add(fact)
        return statement

    def _carry_over(self, source: Entity, fact: Fact) -> None:
        self.draft.edits.add_line(source, fact)
        if fact.entity:
            promote.refresh(self.draft, source, fact)
