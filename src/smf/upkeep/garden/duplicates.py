"""Duplicates that no import could see, because they were written by hand or arrived from two clones."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from smf.browse.standing import Standings
from smf.domain.entities import Entity
from smf.domain.facts import ACTIVE, COMPLETION, DUPLICATES, RULES
from smf.domain.findings import CONFIDENT
from smf.domain.statements import Statement
from smf.extract import judge
from smf.index import statements
from smf.index.names import by_likeness
from smf.index.view import View
from smf.knowledge import merging
from smf.knowledge.nearest import Nearest, in_its_setting
from smf.knowledge.verdicts import record_verdict
from smf.upkeep.garden.plot import Plot
from smf.upkeep.network import each
from smf.upkeep.results import Task
from smf.workspace.draft import Draft

Pair = tuple[Statement, Statement]


def merge_names(plot: Plot, changed: Sequence[Entity]) -> list[Task]:
    """Only two spellings of the same words, of which one is a bare name. `smf review split` takes it back."""
    found = each(plot.workspace, changed, lambda view: lambda entity: _namesakes(view, entity))
    pairs = {gone.address: (gone, kept) for pairs in found for gone, kept in pairs}
    final = [pair for pair in pairs.values() if pair[1].address not in pairs]
    return plot.write(final, _merge, batch=1)


def fold_statements(plot: Plot, changed: Sequence[Entity]) -> list[Task]:
    """Both stay. A verdict says that they are one, so that they are listed and recalled once."""
    found = each(plot.workspace, changed, lambda view: _Repeats(view).of)
    pairs = {frozenset((new.ref, old.ref)): (new, old) for pairs in found for new, old in pairs}
    return plot.write(list(pairs.values()), _fold)


def _namesakes(view: View, entity: Entity) -> list[tuple[Entity, Entity]]:
    if view.schema.role_of(entity.address.type) not in ("who", "topic"):
        return []
    same = [
        other
        for other in by_likeness(view, entity.title, entity.address.type)
        if _readers(other) == _readers(entity)
    ]
    if len(same) < 2:
        return []
    same.sort(key=lambda one: (view.node(one).is_derived, one.number))
    return [
        (gone, kept)
        for kept, gone in combinations(same, 2)
        if kept == same[0] and _may_merge(view, gone, kept)
    ]


def _readers(entity: Entity) -> tuple[str, str, str | None]:
    return entity.address.audience, entity.level, entity.scope


def _may_merge(view: View, gone: Entity, kept: Entity) -> bool:
    lesser, greater = view.node(gone), view.node(kept)
    is_apart = any(
        b.meta.id in a.meta.fields.get(merging.DISTINCT, ())
        for a, b in ((lesser, greater), (greater, lesser))
    )
    return lesser.is_derived and not is_apart and not (gone.single_file or kept.single_file)


def _merge(draft: Draft, pairs: Sequence[tuple[Entity, Entity]]) -> Iterator[Task]:
    for pair in pairs:
        gone, kept = (draft.view.at(entity.address) for entity in pair)
        # A reference means the least protected of its twins, and `merge` goes by reference.
        if (
            gone
            and kept
            and all(draft.view.named(one.ref) == [one] for one in (gone, kept))
            and _may_merge(draft.view, gone, kept)
        ):
            merging.merge(draft, gone.ref, kept.ref)
            yield Task("merge", gone.ref, kept.ref)


class _Repeats:
    def __init__(self, view: View) -> None:
        self._view, self._nearest, self._standings = view, Nearest(view), Standings(view)

    def of(self, entity: Entity) -> list[Pair]:
        held = statements.select(
            self._view, "s.entity = ? AND +s.state = ? AND s.kind != ?", entity.number, ACTIVE, COMPLETION
        )
        pairs = (
            sorted((one, other), key=lambda s: (s.moment, s.ref))
            for one in held
            for other in self._nearest.to(one, 2)
        )
        return [
            (new, old)
            for old, new in pairs
            if _says_the_same(self._view, new, old) and self.is_unjudged(new, old)
        ]

    def is_unjudged(self, new: Statement, old: Statement) -> bool:
        """Any verdict between them stands, a person's `unrelated` above all."""
        mine, theirs = (
            {*statements.spellings(self._view, s.entity, s.id), *s.evidence[:1]} for s in (new, old)
        )
        if any(
            {verdict.new, verdict.old} & theirs for _, verdict in statements.verdicts_naming(self._view, mine)
        ):
            return False
        standings = [self._standings.of(one) for one in (new, old)]
        linked = (*standings[0].copies, *(relation.other for relation in self._standings.relations(new)))
        return all(other.ref != old.ref for other in linked) and not any(
            s.replaced_by or s.closed for s in standings
        )


def _says_the_same(view: View, new: Statement, old: Statement) -> bool:
    if new.kind != old.kind or "adr" in (new.subtype, old.subtype):
        return False
    found = judge.judge(in_its_setting(view, new), in_its_setting(view, old))
    return found is not None and found.verdict == DUPLICATES and found.confidence >= CONFIDENT


def _fold(draft: Draft, pairs: Sequence[Pair]) -> Iterator[Task]:
    repeats = _Repeats(draft.view)
    for new, old in pairs:
        is_unchanged = all(statements.find(draft.view, one.ref) == one for one in (new, old))
        if (
            is_unchanged
            and not (new.entity.single_file or old.entity.single_file)
            and repeats.is_unjudged(new, old)
        ):
            record_verdict(draft, new, old, DUPLICATES, RULES, CONFIDENT)
            yield Task("duplicate", new.ref, old.ref)
