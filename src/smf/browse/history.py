"""How things came to stand as they do: the history of a statement, and the brief of a person or topic."""

from smf.browse import decisions, receipts
from smf.browse.decisions import IN_FORCE, first_tellings, status_of
from smf.browse.graph import listed
from smf.browse.standing import Standing, Standings
from smf.domain.entities import Entity
from smf.domain.errors import NotFound
from smf.domain.facts import COMMITMENT, COMPLETION, CORRECTS, DECISION, DUPLICATES, FACT
from smf.domain.names import name_key
from smf.domain.results import OPEN, SUPERSEDED, Brief, History, Listed, Version
from smf.domain.statements import Statement
from smf.index import statements
from smf.index.graph import latest_linking, neighbours
from smf.index.names import resolve_passage
from smf.index.view import Located, View

_LONGEST_CHAIN = 500
_ROLES = ("who", "topic")
_EACH = 6
_CONSIDERED = 200


def history(view: View, ref: str) -> History:
    """A statement, with all that it replaced and all that replaced it.

    For a person, topic or source, it is the history of everything that is said of it or in it.
    """
    entity, inner = resolve_passage(view, ref)
    standings = Standings(view)
    chain = {statement.ref: statement for statement in _starts(view, entity, inner)}
    waiting = list(chain.values())
    while waiting and len(chain) < _LONGEST_CHAIN:
        for relation in standings.relations(waiting.pop()):
            if relation.other.ref not in chain:
                chain[relation.other.ref] = relation.other
                waiting.append(relation.other)
    versions = (version(standings, *telling) for telling in first_tellings(standings, list(chain.values())))
    return History(f"{entity.ref}#{inner}" if inner else entity.ref, tuple(versions))


def brief(view: View, entity: Entity, today: str) -> Brief | None:
    """A person or topic on one screen: what is true, decided and owed. None for any other entity."""
    if view.schema.types[entity.address.type].role not in _ROLES:
        return None
    standings = Standings(view)
    names = set(view.names_of(entity))
    found = [each for each in concerning(view, entity, _CONSIDERED) if _belongs(each, names)]
    standing = [pair for pair in first_tellings(standings, found) if pair[1].status in IN_FORCE][::-1]
    by_kind = {
        kind: [pair for pair in standing if pair[0].kind == kind] for kind in (FACT, DECISION, COMMITMENT)
    }
    promised = by_kind[COMMITMENT]
    if view.schema.types[entity.address.type].role == "who":
        promised = list(decisions.owed_by(standings, entity))[::-1]
    unkept = [pair for pair in promised if decisions.status_of(*pair) == OPEN]
    return Brief(
        current=tuple(version(standings, *pair) for pair in by_kind[FACT][:_EACH]),
        decisions=tuple(decisions.decision(view, *pair) for pair in by_kind[DECISION][:_EACH]),
        commitments=tuple(decisions.commitment(view, *pair, today) for pair in unkept[:_EACH]),
        timeline=_timeline(view, entity),
        open_commitments=len(unkept),
    )


def version(standings: Standings, statement: Statement, standing: Standing) -> Version:
    """One statement as an entry in a history."""
    view = standings.view
    earlier = [r for r in standings.relations(statement) if not r.other_is_new and r.verdict != DUPLICATES]
    latest = max(earlier, key=lambda relation: relation.other.moment, default=None)
    evidence = receipts.evidence(view, (statement, *standing.copies), standing.status)
    status = status_of(statement, standing)
    return Version(
        ref=statement.ref,
        kind=statement.kind,
        text=statement.text,
        time=statement.time,
        until=standing.replaced_by[0].time if standing.replaced_by else None,
        status=SUPERSEDED if evidence and evidence[0].status == SUPERSEDED else status,
        by=tuple(receipts.shown_name(view, name) for name in statement.by),
        why=statement.why,
        verdict=latest.verdict if latest else None,
        old=latest.other.ref if latest else None,
        evidence=evidence,
        corrected_by=standing.corrected_by,
    )


def concerning(view: View, entity: Entity, limit: int = _LONGEST_CHAIN) -> list[Statement]:
    """The statements that name an entity, under any of its names, or are linked to it."""
    found = [
        statement for name in view.names_of(entity) for statement in statements.naming(view, name, limit)
    ]
    for near in neighbours(view, entity, limit):
        found += filter(None, [statements.held_by(view, near.entity)])
    return list({each.ref: each for each in found if each.kind != COMPLETION}.values())


def _starts(view: View, entity: Entity, inner: str | None) -> list[Statement]:
    """The statements from which the history of a reference is traced."""
    if inner is None:
        if own := statements.held_by(view, entity):
            return [own]
        if entity.address.type != view.schema.find_folder("source"):
            return concerning(view, entity)
        return [each for located in view.passages_of(entity) for each in statements.citing(view, located)]
    if located := view.passage(entity, inner):
        wordings = _wordings(view, located)
        drawn, whole = statements.citing(view, located), statements.of_passage(located)
        if len(wordings) > 1 or not drawn:
            return [statements.of_passage(each) for each in wordings]
        is_corrected = any(relation.verdict == CORRECTS for relation in Standings(view).relations(whole))
        return [whole, *drawn] if is_corrected else drawn
    if fact := statements.find(view, f"{entity.ref}#{inner}"):
        return [fact]
    raise NotFound(
        f"{entity.ref} has no passage or fact {inner!r}.", f"`smf show {entity.ref}` prints what it has."
    )


def _wordings(view: View, located: Located) -> list[Located]:
    """A passage, and what it said before and after each edit of its source."""
    first = located.passage.id.partition("~")[0]
    related = [
        each for each in view.passages_of(located.entity) if each.passage.id.partition("~")[0] == first
    ]
    return [each for each in related if each.passage.superseded or each.passage.replaces] or [located]


def _belongs(statement: Statement, names: set[str]) -> bool:
    """A fact is in the brief of what it is about, not of whoever said it."""
    about = map(name_key, (*statement.subjects, *statement.topics))
    return statement.kind != FACT or not names.isdisjoint(about)


def _timeline(view: View, entity: Entity) -> tuple[Listed, ...]:
    happenings = list(filter(None, (view.schema.find_folder("source"), view.schema.find_folder("event"))))
    some = [each.entity for each in neighbours(view, entity, _CONSIDERED)]
    near = {each.ref: each for each in (*some, *latest_linking(view, entity, happenings, _EACH))}.values()
    dated = sorted((each for each in near if each.address.type in happenings), key=lambda e: e.time or "")
    return tuple(map(listed, dated[::-1][:_EACH]))
