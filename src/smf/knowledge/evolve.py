"""Stage 3: judging a new statement against its nearest, in order of when they held.

What a write has drafted counts as if it were stored, so the verdicts do not depend on where a batch ends.
"""

from dataclasses import replace
from itertools import chain, product

from smf.browse.standing import Standings
from smf.domain import facts
from smf.domain.facts import COMMITMENT, COMPLETION, DECISION, DUPLICATES, ENRICHES, RULES
from smf.domain.findings import CONFIDENT, DOUBTFUL
from smf.domain.results import CANCELLED
from smf.domain.statements import Statement
from smf.extract import judge
from smf.extract.judge.statements import Judgement
from smf.index import statements
from smf.knowledge import retirements
from smf.knowledge.nearest import NEAREST, Nearest, for_judging, in_its_setting
from smf.knowledge.verdicts import UNSETTLING, record_verdict, source_of
from smf.workspace import notes
from smf.workspace.draft import Draft


class Evolution:
    """The judging done in one write."""

    def __init__(self, draft: Draft, *, in_batches: bool = False) -> None:
        self._draft = draft
        self.nearest = Nearest(draft.view, in_batches=in_batches)
        self._standings = Standings(draft.view)
        self._reconsidered: set[str] = set()
        self._in_settings: dict[str, judge.Statement] = {}

    def admit(self, arrived: Statement) -> None:
        self._weigh(arrived, self._near(arrived))

    def reconsider(self, stored: Statement) -> None:
        """Judge a stored statement against those of its nearest that no verdict pairs it with."""
        verdicts = [verdict for _, verdict in statements.verdicts_naming(self._draft.view, [stored.ref])]
        if stored.kind == COMPLETION and verdicts:
            return
        met = {ref for verdict in verdicts for ref in (verdict.new, verdict.old)} | self._reconsidered
        self._reconsidered.add(stored.ref)
        self._weigh(stored, [other for other in self._near(stored) if other.ref not in met])

    def _near(self, statement: Statement) -> list[Statement]:
        return self.nearest.to(statement, NEAREST * (2 if statement.kind in (COMMITMENT, COMPLETION) else 1))

    def _weigh(self, arrived: Statement, near: list[Statement]) -> None:
        if arrived.kind in (COMMITMENT, COMPLETION):
            self._close(arrived, [other for other in near if other.kind != arrived.kind])
            near = [other for other in near if other.kind == arrived.kind == COMMITMENT][:NEAREST]
        # Decision records say themselves what they replace, and share too many words to be guessed at.
        others = (other for other in near if "adr" not in (arrived.subtype, other.subtype))
        found = list(filter(None, (self._judge(arrived, other) for other in others)))
        sure = [old if new is arrived else new for new, old, verdict in found if _binds(verdict)]
        for new, old, verdict in found:
            if _binds(verdict) and self._is_unclear(arrived, old if new is arrived else new, sure):
                verdict = replace(verdict, confidence=DOUBTFUL)
            self._conclude(new, old, verdict, arrived)
        if arrived.kind == DECISION and source_of(self._draft, arrived).subtype == notes.NOTE:
            self._go_back(arrived)

    def _judge(self, arrived: Statement, other: Statement) -> tuple[Statement, Statement, Judgement] | None:
        came_late = bool(arrived.time and other.time and arrived.moment < other.moment)
        new, old = (other, arrived) if came_late else (arrived, other)
        # Most pairs have nothing to do with each other, which shows without reading their sources.
        found = judge.judge(for_judging(new), for_judging(old))
        if found and found.verdict != ENRICHES:
            is_ordered = found.verdict == DUPLICATES or self._is_ordered(new, old)
            if not is_ordered and judge.announces_change(for_judging(old)):
                new, old = old, new
            found = judge.judge(self._placed(new), self._placed(old), is_ordered=is_ordered)
        return (new, old, found) if found else None

    def _conclude(self, new: Statement, old: Statement, found: Judgement, arrived: Statement) -> None:
        if found.confidence < (DOUBTFUL if found.verdict in UNSETTLING else CONFIDENT):
            return
        if new.kind == COMMITMENT and not new.status and (old.status or self._standings.of(old).closed):
            # The same promise made after it was kept is a new promise.
            return
        if found.verdict == DUPLICATES and len(self._due_dates(new) | self._due_dates(old)) > 1:
            # A reminder without a date must not make January's promise and February's one.
            return
        self._record(new, old, found.verdict, found.confidence, arrived)
        if found.verdict == DUPLICATES and new.status:
            retirements.announce(old)

    def _go_back(self, new: Statement) -> None:
        """Someone who writes a replaced decision down again has gone back on what replaced it."""
        repeated = [each.other for each in self._standings.relations(new) if each.verdict == DUPLICATES]
        for later in (later for old in repeated for later in self._standings.present(old)):
            if later.ref != new.ref and later not in repeated and later.moment <= new.moment:
                self._record(new, later, facts.REPLACES, CONFIDENT, new)

    def _close(self, arrived: Statement, others: list[Statement]) -> None:
        """A "done" closes the one open commitment that it fits best, and none if two fit as well."""
        pairs = [(arrived, other) if arrived.kind == COMPLETION else (other, arrived) for other in others]
        scored = [
            (judge.closes(self._placed(done), self._placed(promise)), done, promise)
            for done, promise in pairs
            if not (done.time and promise.time and done.moment < promise.moment)
        ]
        fitting = [
            entry for entry in scored if entry[0] >= CONFIDENT and self._is_unspent(entry[1], entry[2])
        ]
        fitting.sort(key=lambda entry: (-entry[0], entry[1].moment))
        if not fitting or (arrived.kind == COMPLETION and self._is_tied(fitting)):
            return
        confidence, done, promise = fitting[0]
        verdict = facts.CANCELS if done.status == CANCELLED else facts.COMPLETES
        self._record(done, promise, verdict, confidence, arrived)

    def _record(
        self, new: Statement, old: Statement, verdict: str, confidence: float, arrived: Statement
    ) -> None:
        if line := record_verdict(self._draft, new, old, verdict, RULES, confidence, arrived=arrived):
            self._standings.expect(line, new, old)

    def _is_unspent(self, done: Statement, promise: Statement) -> bool:
        standing = self._standings.of(promise)
        return not (standing.closed or standing.replaced_by or self._standings.relations(done))

    def _is_tied(self, fitting: list[tuple[float, Statement, Statement]]) -> bool:
        """Two tellings of one promise are no tie."""
        best, _, promise = fitting[0]
        rivals = (self._placed(other) for score, _, other in fitting[1:] if score == best)
        verdicts = (judge.judge(rival, self._placed(promise)) for rival in rivals)
        return any(verdict is None for verdict in verdicts)

    def _due_dates(self, statement: Statement) -> set[str]:
        tellings = (statement, *self._standings.of(statement).copies) if statement.kind == COMMITMENT else ()
        return {each.due[:10] for each in tellings if each.due}

    def _is_ordered(self, new: Statement, old: Statement) -> bool:
        """False for two sources that came in one import, and whose dates do not say which is the later."""
        one, other = (source_of(self._draft, each) for each in (new, old))
        if one.ref == other.ref or (new.time and old.time and new.moment != old.moment):
            return True
        return not statements.came_together(self._draft.view, one, other)

    def _is_unclear(self, arrived: Statement, other: Statement, rivals: list[Statement]) -> bool:
        """A rent under no heading may be that of either of two shops, and must not make them one."""
        pairs = chain(product([other], rivals), product([arrived], self._standings.of(other).copies))
        return any(judge.is_apart(self._placed(one), self._placed(two)) for one, two in pairs)

    def _placed(self, statement: Statement) -> judge.Statement:
        if statement.ref not in self._in_settings:
            self._in_settings[statement.ref] = in_its_setting(self._draft.view, statement)
        return self._in_settings[statement.ref]


def _binds(found: Judgement) -> bool:
    """Whether it takes two statements to be about one thing, with nobody asked."""
    return found.verdict != ENRICHES and found.confidence >= CONFIDENT
