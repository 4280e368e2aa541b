"""The log of what warmth did to each search. It holds no query."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from smf.index.traces import Mark, Traces
from smf.index.view import View
from smf.recall.ranking import Ranked

if TYPE_CHECKING:
    from smf.upkeep.results import Move, Report

MOST_SEARCHES = 500
MOST_HITS = 50


def compared(without: Sequence[Ranked], warmed: Sequence[Ranked], limit: int) -> str:
    """A row for each hit that was returned, or would have been: its ids, and both ranks and scores."""
    places = [
        {Mark.of(one.located): (rank, round(one.hit.score, 4)) for rank, one in enumerate(ranked, 1)}
        for ranked in (without, warmed)
    ]
    shown = dict.fromkeys(mark for place in places[::-1] for mark in list(place)[: min(limit, MOST_HITS)])
    return json.dumps(
        [[*mark, *(n for place in places for n in place.get(mark, (None, None)))] for mark in shown]
    )


def append(traces: Traces, at: str, mode: str, hits: str) -> None:
    usage, who = traces.usage, traces.who
    number = usage.rows("SELECT coalesce(max(number), 0) + 1 FROM audit WHERE who = ?", who)[0][0]
    usage.run("INSERT INTO audit VALUES (?, ?, ?, ?, ?)", who, number, at, mode, hits)
    usage.run("DELETE FROM audit WHERE who = ? AND number <= ?", who, number - MOST_SEARCHES)


def report(traces: Traces, view: View, limit: int) -> Report:
    """Newest first. A hit that the reader no longer sees is left out."""
    from smf.upkeep.results import Audited, Report

    rows = traces.usage.rows(
        "SELECT at, mode, hits FROM audit WHERE who = ? ORDER BY number DESC", traces.who
    )
    searches = [(at, mode, json.loads(hits)) for at, mode, hits in rows]
    ranks = [(hit[2], hit[4]) for *_, hits in searches for hit in hits]
    figures: dict[str, float] = {"hits": len(ranks), "moved": sum(before != after for before, after in ranks)}
    items = (
        Audited(at, mode, tuple(filter(None, (_move(view, *hit) for hit in hits))))
        for at, mode, hits in searches[:limit]
    )
    return Report("warmth-audit", tuple(items), len(searches), figures)


def _move(view: View, entity: str, passage: str, *places: Any) -> Move | None:
    from smf.upkeep.results import Move

    found = Mark(entity, passage).find(view)
    rank_without, score_without, rank, score = places
    movement = rank_without - rank if rank and rank_without else None
    return Move(found.ref, rank_without, score_without, rank, score, movement) if found else None
