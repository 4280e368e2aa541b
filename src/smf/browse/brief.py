"""A person or topic on one screen."""

from smf.browse import decisions, history
from smf.browse.decisions import IN_FORCE, first_tellings
from smf.browse.standing import Standings
from smf.domain.entities import Entity
from smf.domain.facts import COMMITMENT, DECISION, FACT
from smf.domain.names import name_key
from smf.domain.results import OPEN, Brief, Listed
from smf.domain.statements import Statement
from smf.index.graph import latest_linking, neighbours
from smf.index.view import View

_ROLES = ("who", "topic")
_EACH = 6
_CONSIDERED = 200


def brief(view: View, entity: Entity, today: str) -> Brief | None:
    if view.schema.types[entity.address.type].role not in _ROLES:
        return None
    standings = Standings(view)
    names = set(view.db.column("SELECT key FROM names WHERE entity = ?", entity.number))
    found = [each for each in history.concerning(view, entity, _CONSIDERED) if _belongs(each, names)]
    standing = [pair for pair in first_tellings(standings, found) if pair[1].status in IN_FORCE][::-1]
    by_kind = {
        kind: [pair for pair in standing if pair[0].kind == kind] for kind in (FACT, DECISION, COMMITMENT)
    }
    promised = by_kind[COMMITMENT]
    if view.schema.types[entity.address.type].role == "who":
        promised = list(decisions.owed_by(standings, entity))[::-1]
    unkept = [pair for pair in promised if decisions.status_of(*pair) == OPEN]
    return Brief(
        current=tuple(history.version(standings, *pair) for pair in by_kind[FACT][:_EACH]),
        decisions=tuple(decisions.decision(view, *pair) for pair in by_kind[DECISION][:_EACH]),
        commitments=tuple(decisions.commitment(view, *pair, today) for pair in unkept[:_EACH]),
        timeline=_timeline(view, entity),
        open_commitments=len(unkept),
    )


def _belongs(statement: Statement, names: set[str]) -> bool:
    """A fact is in the brief of what it is about, not of whoever said it."""
    about = map(name_key, (*statement.subjects, *statement.topics))
    return statement.kind != FACT or not names.isdisjoint(about)


def _timeline(view: View, entity: Entity) -> tuple[Listed, ...]:
    happenings = list(filter(None, (view.schema.find_folder("source"), view.schema.find_folder("event"))))
    some = [each.entity for each in neighbours(view, entity, _CONSIDERED)]
    near = {each.ref: each for each in (*some, *latest_linking(view, entity, happenings, _EACH))}.values()
    dated = sorted((each for each in near if each.address.type in happenings), key=lambda e: e.time or "")
    return tuple(Listed(each.ref, each.title, each.subtype, each.time) for each in dated[::-1][:_EACH])
