"""Taking back a replacement, a correction or a closing. A person's verdict outlives any re-reading."""

from smf.browse.decisions import IN_FORCE, status_of
from smf.browse.standing import NEVER_IN_FORCE, Relation, Standings
from smf.domain import facts
from smf.domain.errors import BadInput
from smf.domain.facts import ACTIVE, CORRECTS, DUPLICATES, STANDS, UNRELATED
from smf.domain.results import Remembered
from smf.domain.statements import PASSAGE, Statement
from smf.index import statements
from smf.knowledge.deliberate import named_statement
from smf.knowledge.verdicts import record_verdict
from smf.workspace.draft import Draft


def reinstate(draft: Draft, ref: str) -> Remembered:
    """A passage stands for itself and for all that it says."""
    view, standings = draft.callers_view, Standings(draft.callers_view)
    named = named_statement(draft, ref, exactly=True)
    located = view.passage(named.entity, named.id) if named.kind == PASSAGE else None
    if named.state != ACTIVE or named.status in NEVER_IN_FORCE or (located and located.passage.superseded):
        raise BadInput(
            f"{named.ref} was not replaced or closed: its source does not say that it holds.",
            "Import a version of the source that does, or remember it anew.",
        )
    meant = [named, *(standings.drawn_from(located) if located else ())]
    retired = [each for each in meant if status_of(each, standings.of(each)) not in IN_FORCE]
    for statement in retired:
        for telling in (statement, *standings.of(statement).copies):
            if telling is statement or not telling.status:
                _overrule(draft, standings, telling)
        if statement.status or statements.is_withdrawn(view, statement):
            record_verdict(draft, statement, statement, STANDS, draft.author, stated=True)
    return Remembered(named.ref, unchanged=not retired)


def _overrule(draft: Draft, standings: Standings, statement: Statement) -> None:
    for relation in standings.relations(statement):
        if relation.verdict == CORRECTS and relation.other_is_new:
            # Two wordings of one statement cannot both stand, so the corrections give way.
            for wording in standings.corrections(statement):
                record_verdict(draft, statement, wording, CORRECTS, draft.author, stated=True)
        elif _ends(relation):
            record_verdict(draft, relation.other, statement, UNRELATED, draft.author, stated=True)


def _ends(relation: Relation) -> bool:
    """A promise is also closed by a later telling of it with its box ticked."""
    if relation.verdict == DUPLICATES:
        return relation.other.kind == facts.COMMITMENT and bool(relation.other.status)
    return relation.other_is_new and relation.verdict in facts.ENDING
