"""Following each hit's chain: the present first, one thought together, and nothing twice."""

from dataclasses import replace

from smf.browse import receipts
from smf.browse.standing import Standing, Standings
from smf.domain.passages import ASSISTANT
from smf.domain.statements import Statement
from smf.domain.times import day_of
from smf.index import statements
from smf.index.signals import UNKNOWN, speaker_hash
from smf.index.view import Located
from smf.recall.echoes import echoed
from smf.recall.marking import marked, meant
from smf.recall.ranked import Ranked
from smf.recall.search import Search

_STEP = 0.002
_MOST_COMPANIONS = 2
_LONGEST_CHAIN = 50


def follow_chains(search: Search, ranked: list[Ranked]) -> list[Ranked]:
    if any(one.hit.speaker == ASSISTANT for one in ranked):
        ranked = _Chains(search, ranked).without_echoes()
    judged = statements.judged(search.view, [one.located for one in ranked])
    if not judged:
        return ranked
    chains = _Chains(search, ranked)
    for one in ranked:
        if one.located.key in judged and one.located.key in chains.held:
            chains.follow(one)
    return list(chains.held.values())


class _Chains:
    def __init__(self, search: Search, ranked: list[Ranked]) -> None:
        self._search = search
        self._standings = Standings(search.view, search.as_of)
        self._terms = set(search.query.terms)
        self.held = {one.located.key: one for one in ranked}
        self._kept: set[int] = set()

    def follow(self, one: Ranked) -> None:
        """The best hits come first. What this brings in is placed by the score that `one` earned."""
        statement, standing = meant(self._standings, one.located, self._terms)
        score, key = one.hit.score, one.located.key
        self._kept.add(key)
        self.held[key] = replace(self.held[key], hit=marked(self._standings, self.held[key].hit, standing))
        self._fold_copies(one, statement, standing)
        # A question about a period wants what held then, so the present does not overtake it.
        lead = -_STEP if self._search.query.period else _STEP
        if standing.replaced_by:
            self._raise(self._present(standing), score + lead, "replaces")
        for rival in standing.disputed_by[-_MOST_COMPANIONS:]:
            self._raise(rival, score - _STEP, "disputes")
        for part in standing.enrichments[-_MOST_COMPANIONS:]:
            if not self._standings.of(part).replaced_by:
                self._raise(part, score - _STEP, "enriches")

    def without_echoes(self) -> list[Ranked]:
        """What an assistant repeats gains no rank by it, and cannot outlive its original."""
        for one in [each for each in self.held.values() if each.hit.speaker == ASSISTANT]:
            original = echoed(self._search.view, one.located, self._terms)
            if original and self._raise(original, one.hit.score, "repeated"):
                del self.held[one.located.key]
        return sorted(self.held.values(), key=lambda one: -one.hit.score)

    def _present(self, standing: Standing) -> Statement:
        for _ in range(_LONGEST_CHAIN):
            latest = standing.replaced_by[-1]
            standing = self._standings.of(latest)
            if not standing.replaced_by:
                break
        return latest

    def _fold_copies(self, one: Ranked, statement: Statement, standing: Standing) -> None:
        """The first telling takes the place of the best; the others take none."""
        tellings = sorted((*standing.copies, statement), key=lambda each: (each.moment, each.entity.number))
        if not standing.copies or self._search.query.period:
            return
        first = self._raise(tellings[0], one.hit.score, "repeated") or one.located.key
        for telling in tellings:
            for located in receipts.located_evidence(self._search.view, telling)[:1]:
                is_rival = located.key != first and located.key in self.held
                if is_rival and meant(self._standings, located, self._terms)[0].ref == telling.ref:
                    del self.held[located.key]

    def _is_within_limits(self, located: Located) -> bool:
        passage = located.passage
        day = day_of(passage.time).toordinal() if passage.time else UNKNOWN
        row = "SELECT ? AS key, ? AS speaker, ? AS day, circle FROM entities WHERE number = ?"
        values = (located.key, speaker_hash(passage.speaker), day, located.entity.number)
        return bool(
            self._search.view.db.rows(f"SELECT 1 FROM ({row}) WHERE {self._search.limits.sql()}", *values)
        )

    def _raise(self, statement: Statement, score: float, reason: str) -> int | None:
        """Returns the key of its passage, unless the caller's filters leave that out."""
        for located in receipts.located_evidence(self._search.view, statement)[:1]:
            if located.key not in self.held and not self._is_within_limits(located):
                return None
            one = self.held.get(located.key) or Ranked.of(located, {reason: score})
            one = one.moved(reason, max(score - one.hit.score, 0.0))
            if located.key not in self._kept:
                one = replace(one, hit=marked(self._standings, one.hit, self._standings.of(statement)))
            self.held[located.key] = one
            return located.key
        return None
