"""Dropping guesses that nobody has confirmed or used. Their passages stay, as does all that was stated."""

from collections.abc import Iterator, Sequence
from functools import partial

from smf.domain.entities import CLAIMED, Entity, Node
from smf.domain.facts import COMMITMENT, DECISION, IN_REVIEW, Fact
from smf.domain.findings import CONFIDENT
from smf.domain.levels import ALL_SCOPES
from smf.domain.passages import INFERRED, Claim
from smf.index import statements
from smf.index.graph import target_of
from smf.index.view import View
from smf.upkeep.garden.plot import RELINK, Plot
from smf.upkeep.results import Task
from smf.upkeep.strength import day_number
from smf.workspace.draft import Draft

_LEFT_FOR_REVIEW = (DECISION, COMMITMENT)


def prune(plot: Plot) -> list[Task]:
    def holders(view: View) -> list[Entity]:
        edges = "SELECT entity FROM edges WHERE basis = ? AND origin = ? AND confidence < ?"
        facts = "SELECT entity FROM statements WHERE state = ? AND kind NOT IN (?, ?)"
        values = (CLAIMED, INFERRED, CONFIDENT, IN_REVIEW, *_LEFT_FOR_REVIEW)
        return view.select(f"e.number IN ({edges} UNION {facts})", *values)

    before = plot.today - plot.tuning.prune_after_days
    return plot.write(plot.workspace.read(holders, ALL_SCOPES), partial(_prune, before))


def asserted_on(node: Node, claim: Claim) -> float:
    return max((day_number(record.at) for record in node.records if claim in record.edges), default=0.0)


def _prune(before: float, draft: Draft, entities: Sequence[Entity]) -> Iterator[Task]:
    for entity in filter(None, (draft.view.at(entity.address) for entity in entities)):
        node = draft.node(entity)
        # Anyone's use counts, since the files are everyone's.
        used = draft.view.index.usage.rows(
            "SELECT passage FROM traces WHERE entity = ? AND (pinned OR (uses AND last > ?))",
            entity.id,
            before,
        )
        yield from _prune_facts(draft, entity, before, {passage for (passage,) in used})
        for claim in () if used else node.claims:
            is_weak = (
                claim.origin == INFERRED
                and claim.confidence < CONFIDENT
                and asserted_on(node, claim) < before
            )
            if is_weak and (target := target_of(draft.view, claim.target)):
                if draft.claims(target, draft.schema.inverse(claim.relation), entity.ref):
                    continue
                draft.record(entity, RELINK)
                draft.unlink(entity, claim.relation, target)
                yield Task("prune-edge", entity.ref, target.ref)


def _prune_facts(draft: Draft, entity: Entity, before: float, used: set[str]) -> Iterator[Task]:
    node = draft.node(entity)
    states = node.ledger.states(node.passages)

    def is_weak(fact: Fact) -> bool:
        is_guess = fact.origin == INFERRED and not fact.entity
        is_old = fact.learned is not None and day_number(fact.learned) < before
        is_idle = fact.passage not in used and not statements.verdicts_naming(
            draft.view, [f"{entity.ref}#{fact.id}"]
        )
        return is_guess and is_old and fact.kind not in _LEFT_FOR_REVIEW and is_idle

    if weak := [
        fact for fact in node.ledger.facts.values() if states[fact.id] == IN_REVIEW and is_weak(fact)
    ]:
        draft.edits.set_lines(entity, [line for line in node.ledger.lines() if line not in weak])
    yield from (Task("prune-fact", f"{entity.ref}#{fact.id}") for fact in weak)
