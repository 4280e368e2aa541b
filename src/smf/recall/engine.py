"""Recall from end to end."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from smf.domain.errors import BadInput
from smf.domain.names import one_line
from smf.domain.results import Hit, left_out
from smf.domain.times import day_of
from smf.index.signals import UNKNOWN, stands_alone
from smf.index.terms import grammar_words
from smf.index.view import Located, View
from smf.index.words import Lexicon
from smf.models.runtime import Models
from smf.recall.adjustments import ADJUSTMENTS
from smf.recall.channels import CHANNELS
from smf.recall.habits import Habits
from smf.recall.query import analyse
from smf.recall.ranking import Ranked, Rounds, Scored, is_answerable
from smf.recall.request import ChannelReport, Explanation, Recalled, Request
from smf.recall.search import Channel, Search

_NO_HABITS = Habits()
_LEAST_DEPTH = 100
_SPARE_HITS = 10
"""Ranked beyond those asked for, so that an adjustment has something to promote."""


def recall(view: View, request: Request, models: Models, habits: Habits = _NO_HABITS) -> Recalled:
    """Rank the passages that this reader may see."""
    rounds = prepare(view, request, models, habits)
    search, first = rounds.search, rounds.first()
    ranked: list[Ranked] = []
    if is_answerable(search, first):
        shortlist = rounds.second(first)
        habits.observe(rounds, *shortlist)
        ranked = _ranked(view, *shortlist, request.limit + _SPARE_HITS)
        ranked = habits.adjust(search, ranked, partial(_settled, search))
    ranked = ranked[: request.limit]
    undated = _undated(rounds)
    notices = (*_notices(rounds), *left_out(undated, "passage"))
    return Recalled(_with_context(search, ranked), notices, _explanation(rounds, ranked), undated)


def prepare(view: View, request: Request, models: Models, habits: Habits = _NO_HABITS) -> Rounds:
    lexicon = Lexicon(view.index.words, view.circles)
    today = day_of(request.as_of) if request.as_of else request.today
    query = analyse(request.query, view, lexicon, today, request.mode)
    depth = max(_LEAST_DEPTH, 2 * (request.limit + _SPARE_HITS))
    search = Search(view, lexicon, query, request.limits(view), models, depth, request.as_of)
    return Rounds(search, habits.choose(search, _channels(search, request)))


def _undated(rounds: Rounds) -> int:
    """How many passages a date filter left out for having no date, of those that the query would find."""
    search = rounds.search
    if search.limits.days is None:
        return 0
    limits = replace(search.limits, days=((UNKNOWN, UNKNOWN),))
    if not search.lexicon.latest(1, limits):
        return 0
    terms = dict.fromkeys(set(search.query.terms).difference(grammar_words()), 1.0)
    if by_words := search.lexicon.search(terms, search.lexicon.size, limits):
        return len(by_words)
    again = Search(search.view, search.lexicon, search.query, limits, search.models, search.depth)
    unfiltered = Rounds(again, rounds.channels)
    first = unfiltered.first()
    return len(unfiltered.second(first)[1].best(search.depth)) if is_answerable(again, first) else 0


def _channels(search: Search, request: Request) -> list[Channel]:
    known = [channel.name for channel in CHANNELS]
    for name in (*request.enable, *request.disable):
        if name not in known:
            raise BadInput(f"{one_line(name, 40)!r} is not a channel.", f"Use one of: {', '.join(known)}.")
    if "cross-encoder" in request.enable and not search.models.reranker:
        search.notices.append("The cross-encoder is not set up. Run `smf setup reranker`.")
    off = {*search.query.mode.off}.difference(request.enable).union(request.disable)
    return [channel for channel in CHANNELS if channel.name not in off]


def _settled(search: Search, ranked: list[Ranked]) -> list[Ranked]:
    for adjust in ADJUSTMENTS:
        ranked = sorted(adjust(search, ranked), key=lambda one: -round(one.hit.score, 4))
    return ranked


def _ranked(view: View, first: Scored, second: Scored, count: int) -> list[Ranked]:
    rows = second.best(count)
    keys = second.pool.keys[rows].tolist()
    held = view.candidates(keys)
    # The second ranker's first signal is the first ranker's score, which is told by its own channels.
    weights = np.append(second.weights[0] * first.weights, second.weights[1:])
    parts = np.vstack([first.values[:, rows], second.values[1:, rows]]).T * weights
    owners = [name.partition(".")[0] for name in (*first.names, *second.names[1:])]
    starts = {owner: owners.index(owner) for owner in owners}
    shares = np.add.reduceat(parts.astype(float), list(starts.values()), axis=1).tolist()
    return [
        Ranked.of(held[key], dict(zip(starts, own, strict=True)))
        for key, own in zip(keys, shares, strict=True)
    ]


def _with_context(search: Search, ranked: Sequence[Ranked]) -> tuple[Hit, ...]:
    search.view.quote([one.located for one in ranked])
    sides = {one.located.key: _sides(one.located) for one in ranked}
    held = search.view.passages(key for keys in sides.values() for key in keys)
    shown = {key: one.quote() for key, one in held.items() if _stood(one, search.as_of)}
    return tuple(
        replace(
            one.hit,
            score=round(one.hit.score, 4),
            context=tuple(shown[key] for key in sides[one.located.key] if key in shown),
        )
        for one in ranked
    )


def _sides(located: Located) -> tuple[int, ...]:
    if located.passage.speaker is None or stands_alone(located.entity.subtype, transcript=True):
        return ()
    return located.key - 1, located.key + 1


def _stood(located: Located, as_of: str | None) -> bool:
    time = located.passage.time
    return not located.passage.superseded and not (as_of and (not time or day_of(time) > day_of(as_of)))


def _notices(rounds: Rounds) -> tuple[str, ...]:
    failed: dict[str, list[str]] = {}
    for channel, reason in rounds.failures.items():
        failed.setdefault(reason, []).append(channel)
    notices = [f"Recall went on without {', '.join(names)}: {reason}" for reason, names in failed.items()]
    if not rounds.search.view.index.complete:
        notices.append("The index is still being built, so these results are partial.")
    return (*rounds.search.models.problems, *rounds.search.notices, *notices)


def _explanation(rounds: Rounds, ranked: Sequence[Ranked]) -> Explanation:
    query = rounds.search.query
    span = query.period.spans[0] if query.period else None
    channels = (
        ChannelReport(
            name,
            len(rounds.proposals.get(name, ())),
            round(rounds.seconds[name] * 1000, 2),
            rounds.failures.get(name),
        )
        for name in (channel.name for channel in rounds.channels)
    )
    return Explanation(
        mode=query.mode.name,
        terms=tuple(query.terms),
        people=tuple(person.name for person in query.people),
        dates=(span[0].isoformat(), span[1].isoformat()) if span else None,
        phrases=query.phrases,
        channels=tuple(channels),
        shares={
            one.hit.ref: {k: round(v, 3) for k, v in one.shares.items() if abs(v) >= 5e-4} for one in ranked
        },
    )
