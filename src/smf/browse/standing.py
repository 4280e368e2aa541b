"""Where a statement stands, derived for one reader and one date from the verdicts that they may see."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from smf.domain import facts
from smf.domain.facts import ACTIVE, CONTRADICTS, DUPLICATES, ENRICHES, SUPERSEDING, UNRELATED, Verdict
from smf.domain.findings import CONFIDENT
from smf.domain.provenance import INFERRED, STATED
from smf.domain.results import CURRENT, DISPUTED, SUPERSEDED
from smf.domain.statements import Statement
from smf.domain.times import instant
from smf.index import statements
from smf.index.graph import may_have_stated, neighbours
from smf.index.view import Located, View

NEVER_IN_FORCE = ("proposed", "rejected", "draft")
_ENDED = ("superseded", "deprecated")
_STATED_BY_EDGE = {"updates": facts.REPLACES, "extends": ENRICHES, "contradicts": CONTRADICTS}
_MOST_COPIES = 30


class Relation(NamedTuple):
    verdict: str
    other: Statement
    other_is_new: bool
    origin: str


@dataclass(frozen=True, slots=True)
class Standing:
    """Each list is in order of time."""

    status: str = CURRENT
    replaced_by: tuple[Statement, ...] = ()
    replaces: tuple[Statement, ...] = ()
    disputed_by: tuple[Statement, ...] = ()
    enrichments: tuple[Statement, ...] = ()
    """What it adds to, and what adds to it."""
    copies: tuple[Statement, ...] = ()
    """Other tellings of the same thing, in the same span of its history."""
    closed: Relation | None = None
    """What completed or cancelled a commitment."""


class Standings:
    """It lasts as long as its view, and remembers what it has worked out."""

    def __init__(self, view: View, as_of: str | None = None) -> None:
        self.view = view
        self.as_of = as_of
        self._relations: dict[str, list[Relation]] = {}
        self._standings: dict[str, Standing] = {}
        self._found: dict[str, Statement | None] = {}

    def held_then(self, time: str | None) -> bool:
        """Whether something of this date had been said by the date asked about."""
        if self.as_of is None or time is None:
            return True
        is_day = "T" not in self.as_of or "T" not in time
        return time[:10] <= self.as_of[:10] if is_day else instant(time) <= instant(self.as_of)

    def of(self, statement: Statement) -> Standing:
        if statement.ref not in self._standings:
            self._standings[statement.ref] = self._derive(statement)
        return self._standings[statement.ref]

    def _derive(self, statement: Statement) -> Standing:
        copies = self._copies(statement)
        relations = [relation for each in (statement, *copies) for relation in self.relations(each)]
        successors = self._successors(statement, copies)
        rivals = [
            r.other for r in relations if r.verdict == CONTRADICTS and not self._successors(r.other, [])
        ]
        if successors or statements.is_withdrawn(self.view, statement):
            status = SUPERSEDED
        elif (
            statement.status in _ENDED and not self._ended_later(statement)
        ) or statement.status in NEVER_IN_FORCE:
            status = str(statement.status)
        else:
            status = DISPUTED if rivals else CURRENT
        changes = {relation.other.moment for relation in relations if _is_successor(relation)}
        closing = [r for r in relations if r.verdict in (facts.COMPLETES, facts.CANCELS) and r.other_is_new]
        # A person's last word on the outcome stands, and otherwise the first report of one.
        stated = (relation for relation in reversed(closing) if relation.origin == STATED)
        return Standing(
            status=status,
            replaced_by=_in_order(successors),
            replaces=_in_order([r.other for r in self.relations(statement) if _is_predecessor(r)]),
            disputed_by=_in_order(rivals if status == DISPUTED else []),
            enrichments=_in_order([r.other for r in relations if r.verdict == ENRICHES]),
            copies=_in_order([copy for copy in copies if self._same_span(statement, copy, changes)]),
            closed=next(chain(stated, closing), None),
        )

    def of_passage(self, located: Located) -> list[tuple[Statement, Standing]]:
        """For each statement drawn from a passage, or for the passage itself if there is none."""
        drawn = statements.citing(self.view, located) or [statements.of_passage(located)]
        return [(statement, self.of(statement)) for statement in drawn]

    def relations(self, statement: Statement) -> list[Relation]:
        """One for each other statement. A person's verdict beats a machine's, and a later an earlier."""
        return [
            relation for relation in self._all_relations(statement) if self.held_then(relation.other.time)
        ]

    def _all_relations(self, statement: Statement) -> list[Relation]:
        if statement.ref not in self._relations:
            found = [*self._from_edges(statement), *self._from_verdicts(statement)]
            last: dict[str, Relation] = {}
            for relation in sorted(found, key=lambda relation: relation.origin == STATED):
                last.pop(relation.other.ref, None)
                last[relation.other.ref] = relation
            last.pop(statement.ref, None)
            self._relations[statement.ref] = [r for r in last.values() if r.verdict != UNRELATED]
        return self._relations[statement.ref]

    def _from_verdicts(self, statement: Statement) -> list[Relation]:
        refs = {*statements.spellings(self.view, statement.entity, statement.id), *statement.evidence[:1]}
        verdicts = facts.by_authority(verdict for _, verdict in statements.verdicts_naming(self.view, refs))
        sure = (verdict for verdict in verdicts if verdict.confidence >= CONFIDENT)
        return list(filter(None, (self._relation(verdict, verdict.old in refs) for verdict in sure)))

    def _relation(self, verdict: Verdict, other_is_new: bool) -> Relation | None:
        ref = verdict.new if other_is_new else verdict.old
        if ref not in self._found:
            self._found[ref] = statements.find(self.view, ref)
        other = self._found[ref]
        if other is None or other.state != ACTIVE or statements.is_withdrawn(self.view, other):
            return None
        return Relation(verdict.verdict, other, other_is_new, verdict.origin)

    def _from_edges(self, statement: Statement) -> list[Relation]:
        """An edge that a person stated is a verdict too. An inferred one only mirrors a verdict."""
        if statement.id or not may_have_stated(self.view, statement.entity, _STATED_BY_EDGE):
            return []
        found = []
        for near in neighbours(self.view, statement.entity):
            turned = self.view.schema.inverse(near.relation)
            verdict = _STATED_BY_EDGE.get(near.relation) or _STATED_BY_EDGE.get(turned)
            if verdict and near.origin != INFERRED and (other := statements.find(self.view, near.entity.ref)):
                found.append(Relation(verdict, other, near.relation not in _STATED_BY_EDGE, STATED))
        return found

    def _copies(self, statement: Statement) -> list[Statement]:
        copies = {statement.ref: statement}
        waiting = [statement]
        while waiting and len(copies) < _MOST_COPIES:
            for relation in self.relations(waiting.pop()):
                if relation.verdict == DUPLICATES and relation.other.ref not in copies:
                    copies[relation.other.ref] = relation.other
                    waiting.append(relation.other)
        return list(copies.values())[1:]

    def _successors(self, statement: Statement, copies: list[Statement]) -> list[Statement]:
        """What replaced a copy replaces this too, unless this was said again afterwards."""
        own = [relation.other for relation in self.relations(statement) if _is_successor(relation)]
        inherited = (r.other for copy in copies for r in self.relations(copy) if _is_successor(r))
        return own + [other for other in inherited if other.moment > statement.moment]

    def _same_span(self, statement: Statement, copy: Statement, changes: set[float]) -> bool:
        """`changes` holds the moments at which any of the tellings was replaced."""
        earlier, later = sorted((statement, copy), key=lambda each: each.moment)
        ends = [each.moment for each in self._successors(earlier, [])]
        ends += [moment for moment in changes if moment > earlier.moment]
        return all(end > later.moment for end in ends)

    def _ended_later(self, statement: Statement) -> bool:
        """A record that now says "superseded" was still in force before its successor came."""
        return self.as_of is not None and any(map(_is_successor, self._all_relations(statement)))


def _is_successor(relation: Relation) -> bool:
    supersedes = relation.verdict in SUPERSEDING and relation.other_is_new
    return supersedes and relation.other.status not in NEVER_IN_FORCE


def _is_predecessor(relation: Relation) -> bool:
    return relation.verdict in SUPERSEDING and not relation.other_is_new


def _in_order(found: list[Statement]) -> tuple[Statement, ...]:
    once = {statement.ref: statement for statement in found}
    return tuple(sorted(once.values(), key=lambda statement: (statement.moment, statement.ref)))
