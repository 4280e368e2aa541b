"""Hebbian edges: what is used together gains a `used_with` link, which fades with disuse."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from smf.domain.entities import CLAIMED, Entity, Node
from smf.domain.levels import ALL_SCOPES
from smf.domain.passages import LEARNED, Claim
from smf.index.graph import mentions, target_of
from smf.index.view import View
from smf.upkeep.garden.plot import RELINK, Plot
from smf.upkeep.garden.pruning import asserted_on
from smf.upkeep.network import USED_WITH, each
from smf.upkeep.results import Task
from smf.upkeep.strength import day_number, faded
from smf.upkeep.traces import PAIR_HALF_LIFE, Mark
from smf.workspace.draft import Draft

_OCCASIONS_NEEDED = 2.2
"""Three, allowing for the fading of the first two."""
_OCCASIONS_SCALE = 4.0
_FADED_AWAY = 0.15
_A_SECOND = 1 / 86_400
_WORTH_A_WRITE = 0.2
"""A smaller change of confidence is not written, so that the files seldom change."""


class _Bond(NamedTuple):
    holder: Entity
    target: Entity
    occasions: float = 0.0
    last: float = 0.0


def learn_and_fade(plot: Plot) -> list[Task]:
    bonds = plot.workspace.read(partial(_bonds, plot), ALL_SCOPES)
    verdicts = each(plot.workspace, bonds, lambda view: partial(_due, view, plot.today))
    due = [bond for bond, verdict in zip(bonds, verdicts, strict=True) if verdict]
    return plot.write(due, partial(_settle, plot.today), batch=1)


def _bonds(plot: Plot, view: View) -> list[_Bond]:
    bonds: dict[frozenset[str], _Bond] = {}
    for number, name in view.db.rows(
        "SELECT entity, target FROM edges WHERE origin = ? AND basis = ?", LEARNED, CLAIMED
    ):
        if (holder := view.entity(number)) and (target := target_of(view, name)):
            bonds[frozenset((holder.id, target.id))] = _Bond(holder, target)
    for (one, other), (occasions, last) in (
        _used_together(view, plot.today).items() if plot.tuning.shortcuts else ()
    ):
        if known := bonds.get(frozenset((one, other))):
            bonds[frozenset((one, other))] = known._replace(occasions=occasions, last=last)
        elif occasions >= _OCCASIONS_NEEDED:
            ends = [end for end in (Mark(one).find(view), Mark(other).find(view)) if isinstance(end, Entity)]
            if len(ends) == 2:
                ends.sort(key=lambda end: end.single_file)
                bonds[frozenset((one, other))] = _Bond(ends[0], ends[1], occasions, last)
    return list(bonds.values())


def _used_together(view: View, today: float) -> dict[tuple[str, str], tuple[float, float]]:
    """Everyone's use adds up. Each counts by their firmest pair, so a long sitting is one occasion."""
    rows = view.index.usage.rows(
        "SELECT who, entity, other_entity, weight, last FROM pairs WHERE entity < other_entity"
    )
    firmest: dict[tuple[str, str], dict[str, tuple[float, float]]] = {}
    for who, one, other, weight, last in rows:
        held = firmest.setdefault((one, other), {})
        held[who] = max((faded(weight, today - last, PAIR_HALF_LIFE), last), held.get(who, (0.0, 0.0)))
    return {
        ids: (sum(w for w, _ in held.values()), max(t for _, t in held.values()))
        for ids, held in firmest.items()
    }


def _may_join(view: View, one: Entity, other: Entity) -> bool:
    """Only what has the same readers, and is not joined already."""
    if (one.address.audience, one.level, one.scope) != (other.address.audience, other.level, other.scope):
        return False
    is_joined = any(row.entity.ref == other.ref for row in mentions(view, one))
    return not is_joined and not (one.single_file and other.single_file)


def _due(view: View, today: float, bond: _Bond) -> tuple[str, float] | None:
    """What to do, and the confidence after it.

    An edge fades by its age in provenance, so a clone that never saw it used does not drop it early.
    """
    if not (view.at(bond.holder.address) and view.at(bond.target.address)):
        return None
    node, earned = view.node(bond.holder), math.tanh(bond.occasions / _OCCASIONS_SCALE)
    claim = next((claim for claim in node.claims if _is_of(bond, claim)), None)
    if claim is None:
        is_earned = bond.occasions >= _OCCASIONS_NEEDED and not _was_refused(node, bond)
        return ("learn", earned) if is_earned and _may_join(view, bond.holder, bond.target) else None
    if claim.origin != LEARNED:
        return None
    left = faded(claim.confidence, today - asserted_on(node, claim), PAIR_HALF_LIFE)
    if (confidence := max(left, earned)) < _FADED_AWAY:
        return "unlearn", 0.0
    if max(claim.confidence - confidence, confidence - left) < _WORTH_A_WRITE:
        return None
    return "fade" if confidence < claim.confidence else "strengthen", confidence


def _settle(today: float, draft: Draft, bonds: Sequence[_Bond]) -> Iterator[Task]:
    (bond,) = bonds
    if not (due := _due(draft.view, today, bond)):
        return
    holder, target, (action, confidence) = bond.holder, bond.target, due
    draft.record(holder, RELINK)
    if action == "learn":
        draft.link(holder, USED_WITH, target, LEARNED, round(confidence, 2))
    elif action == "unlearn":
        draft.unlink(holder, USED_WITH, target)
    else:
        draft.record(holder, RELINK, edges=(Claim(USED_WITH, target.ref, LEARNED, round(confidence, 2)),))
    yield Task(action, holder.ref, target.ref)


def _is_of(bond: _Bond, claim: Claim) -> bool:
    return (claim.relation, claim.target) == (USED_WITH, bond.target.ref)


def _was_refused(node: Node, bond: _Bond) -> bool:
    """A link that a person took away comes back only if the two are used together again."""
    return any(
        record.action != RELINK and day_number(record.at) >= bond.last - _A_SECOND
        for record in node.records
        if any(_is_of(bond, claim) for claim in record.retracts)
    )
