"""Reading the summaries and communities that `smf garden` works out.

A source's summary is a few of its passages, and a community's is taken from those of its members.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any

from smf.domain.entities import Entity
from smf.index.keys import NAME, key_of
from smf.index.terms import hash_of
from smf.index.view import View

LONGEST_SUMMARY = 10
"""The most passages in a summary."""
PLACED = "e.number = p.entity AND e.circle = p.circle"
"""Joins `places p` to `entities e`. A place that was worked out in another circle does not count."""
_MOST_PER_TERM = 200


def exist(view: View) -> bool:
    """Whether `smf garden` has worked any out yet."""
    return bool(view._db.rows(f"SELECT 1 FROM places p WHERE {view._sees('p')} LIMIT 1"))


def of_entity(view: View, number: int) -> list[int]:
    """The keys of an entity's summary, the most telling first. A decision is summed up by its evidence."""
    if view.entity(number) is None:
        return []
    keys: list[int] = json.loads(
        view._db.value("SELECT passages FROM gists WHERE entity = ?", number) or "[]"
    )
    if not keys and (
        cites := view._db.value("SELECT cites FROM captions WHERE key = ?", key_of(number, NAME))
    ):
        return [located.key for located in map(view.cited, cites.splitlines()[:1]) if located]
    return keys


def of_several(view: View, entities: Iterable[int]) -> list[int]:
    return interleaved(of_entity(view, number) for number in entities)


def of_community(view: View, community: str) -> list[int]:
    leading = members(view, community, 3 * LONGEST_SUMMARY)
    return of_several(view, (entity.number for entity in leading))[:LONGEST_SUMMARY]


def interleaved(summaries: Iterable[list[int]]) -> list[int]:
    """The best of each, then the second best of each, and so on."""
    return list(dict.fromkeys(key for row in zip_longest(*summaries) for key in row if key is not None))


def members(view: View, community: str, limit: int = -1) -> list[Entity]:
    """The members of a community, the most central first."""
    clauses = f"{PLACED} AND p.community = ? ORDER BY p.standing LIMIT ?"
    return view._select(clauses, community, limit, join="places p CROSS JOIN")


def largest(view: View, limit: int = -1) -> list[str]:
    """The communities, largest first. One stays listed while any of its members is left."""
    is_left = f"SELECT 1 FROM places p CROSS JOIN entities e WHERE p.community = c.community AND {PLACED}"
    return view._db.column(
        f"SELECT community FROM places c WHERE standing = 0 AND {view._sees('c')} AND EXISTS ({is_left}) "
        "ORDER BY size DESC, community LIMIT ?",
        limit,
    )


def community_of(view: View, number: int) -> str | None:
    found: str | None = _from_place(view, "community", number)
    return found


def importance_of(view: View, number: int) -> float | None:
    found: float | None = _from_place(view, "importance", number)
    return found


def keywords(view: View, number: int) -> list[str]:
    select = f"SELECT words FROM gists g WHERE entity = ? AND {view._sees_entity('g.entity')}"
    return str(view._db.value(select, number) or "").split()


def search(view: View, terms: Mapping[str, float]) -> dict[str, float]:
    """Communities by the share of the weighted terms that are among their keywords, the best first."""
    scores: defaultdict[str, float] = defaultdict(float)
    for term, weight in terms.items():
        rows = view._db.rows(
            "SELECT community, sum(weight), size FROM (SELECT community, weight, size FROM gist_terms t "
            f"CROSS JOIN places p CROSS JOIN entities e WHERE term = ? AND p.entity = t.entity AND {PLACED} "
            f"AND {view._sees()} AND community IS NOT NULL ORDER BY weight DESC LIMIT ?) GROUP BY community",
            hash_of(term),
            _MOST_PER_TERM,
        )
        shares = {community: total / size**0.5 for community, total, size in rows}
        for community, share in shares.items():
            scores[community] += weight * share / max(shares.values()) / sum(terms.values())
    return dict(sorted(scores.items(), key=lambda pair: (-pair[1], pair[0])))


def _from_place(view: View, column: str, number: int) -> Any:
    placed = f"places p CROSS JOIN entities e WHERE {PLACED} AND {view._sees()}"
    return view._db.value(f"SELECT {column} FROM {placed} AND p.entity = ?", number)
