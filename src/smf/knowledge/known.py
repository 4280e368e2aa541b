"""Recognising a finding that its source's ledger holds already."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from smf.domain import facts
from smf.domain.entities import Entity
from smf.domain.facts import ACTIVE, COMMITMENT, STALE, Fact, Ledger, family_of
from smf.domain.passages import STATED, Passage
from smf.domain.statements import of_fact
from smf.domain.times import deadline
from smf.extract import judge
from smf.extract.words import lowered
from smf.index.terms import terms_of
from smf.index.view import View
from smf.knowledge.nearest import for_judging, in_its_setting

_SAME_WORDS = 0.7
_LATEST_COMPARED = 30


class Known:
    def __init__(self, ledger: Ledger, passages: Sequence[Passage]) -> None:
        states = ledger.states(passages)
        self.outcomes = ledger.outcomes()
        self._ids = {*ledger.facts, *self.outcomes}
        self._forgotten = {family_of(name) for name in self.outcomes if name not in ledger.facts}
        self._stated = {fact.passage for fact in ledger.facts.values() if fact.origin == STATED}
        self._stated |= {v.new.rpartition("#")[2] for v in ledger.verdicts if v.verdict == facts.CORRECTS}
        self._stale: defaultdict[tuple[str, str], list[Fact]] = defaultdict(list)
        self._due: dict[str, str | None] = {}
        """The due date that this reading has found for each fact or entity that it recognised."""
        self._by_passage: defaultdict[str, list[Fact]] = defaultdict(list)
        self._promoted: list[Fact] = []
        for fact in ledger.facts.values():
            if states[fact.id] == STALE:
                self._stale[_wording(fact)].append(fact)
            else:
                self.add(fact if states[fact.id] == ACTIVE else replace(fact, entity=None))

    def add(self, fact: Fact) -> None:
        if fact.id not in self._ids:
            self._due[fact.id] = fact.due
        self._ids.add(fact.id)
        if fact.entity:
            self._promoted.append(fact)
        for passage_id in fact.passages:
            self._by_passage[passage_id].append(fact)

    def new_id(self, fact: Fact) -> str:
        return next(name for n in count(1) if (name := f"{fact.passage}.{fact.kind}-{n}") not in self._ids)

    def is_settled(self, fact: Fact) -> bool:
        """A person has said what this passage means, or has had its fact forgotten."""
        return fact.passage in self._stated or f"{fact.passage}.{fact.kind}" in self._forgotten

    def same_as(self, fact: Fact) -> Fact | None:
        """Another extractor words the same thing in its own way; the same one must word it the same."""
        rivals = [held for name in fact.passages for held in self._by_passage[name] if held.kind == fact.kind]
        exact = (held for held in rivals if (held.text, held.by) == (fact.text, fact.by))
        alike = [held for held in rivals if held.extractor != fact.extractor and _alike(held, fact)]
        return self._claim(fact, {held.id: held for held in exact}) or next(iter(alike), None)

    def as_first_told(self, fact: Fact) -> Fact:
        """A passage that gains a sentence is dated later, but what it said before keeps its dates."""
        told = [old for old in self._stale[_wording(fact)] if (old.text, old.by) == (fact.text, fact.by)]
        if len({old.due for old in told}) != 1 or not told[-1].valid_from:
            return fact
        old = told[-1]
        # Only a due date that its own words give, such as "by Friday", was counted from the later day.
        is_relative = fact.valid_from != old.valid_from and deadline(lowered(fact.text), old.valid_from)
        due = old.due if is_relative else fact.due
        return replace(fact, valid_from=old.valid_from, happened=old.happened, due=due)

    def entity_to_inherit(self, fact: Fact) -> str | None:
        """An edit of the passage around a decision leaves it the same decision."""
        told = [old for old in self._stale[_wording(fact)] if fact.kind != COMMITMENT or old.by == fact.by]
        old = self._claim(fact, {old.entity: old for old in told if old.entity})
        return old.entity if old else None

    def _claim(self, fact: Fact, held: dict[str, Fact]) -> Fact | None:
        """A due date may be edited, but the same promise with two due dates in one reading is two."""
        free = [name for name in reversed(held) if self._due.get(name, fact.due) == fact.due]
        name = min(free, key=lambda name: held[name].due != fact.due, default=None)
        if name is None:
            return None
        self._due[name] = fact.due
        return held[name]

    def entity_repeated(self, view: View, source: Entity, fact: Fact) -> str | None:
        """A recap that adds nothing makes no second entity."""
        if fact.why or fact.status:
            return None
        recap = of_fact(source, fact)
        repeated = [
            held
            for held in self._promoted[-_LATEST_COMPARED:]
            if held.kind == fact.kind
            and fact.due in (None, held.due)
            and judge.repeats(for_judging(recap), for_judging(of_fact(source, held)))
        ]
        apart = {
            held.entity
            for held in repeated
            if judge.is_apart(in_its_setting(view, recap), in_its_setting(view, of_fact(source, held)))
        }
        return next((held.entity for held in repeated if held.entity not in apart), None)


def _wording(fact: Fact) -> tuple[str, str]:
    """A source holds one decision record, however it is reworded."""
    return fact.kind, "" if fact.subtype == "adr" else fact.text


def _alike(one: Fact, other: Fact) -> bool:
    words, others = set(terms_of(one.text)), set(terms_of(other.text))
    return len(words & others) >= _SAME_WORDS * min(len(words), len(others))
