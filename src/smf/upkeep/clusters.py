"""Reading communities, summaries and likeness, for the reports."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from smf.browse.entities import listed
from smf.domain.entities import Entity
from smf.domain.results import Quote
from smf.index import summaries
from smf.index.keys import NAMES, PASSAGES, entity_of
from smf.index.names import find
from smf.index.terms import grammar_words, terms_of, words_of
from smf.index.view import View
from smf.index.words import Lexicon
from smf.upkeep import prose
from smf.upkeep.gists import Summariser
from smf.upkeep.results import Community, Report, Scored

_MOST_KEYWORDS, _MOST_MEMBERS = 6, 30
_MOST_VOTING = 200
_MOST_COMPARED, _PASSAGES_SEARCHED = 60, 400
_TERMS_COMPARED = 1_000
_LEAST_LIKENESS = 0.05


def report(view: View, subject: str, limit: int) -> Report:
    """All of them, the largest first; or one by its id or a member; or those that the words match."""
    placed = f"FROM places p CROSS JOIN entities e WHERE {summaries.PLACED} AND {view.sees()}"
    entities, inside = view.db.rows(f"SELECT count(*), count(community) {placed}")[0]
    figures = {
        "entities": entities,
        "islands": entities - inside,
        "island_share": round(1 - inside / entities, 4) if entities else 0.0,
        "unplaced": view.db.value(f"SELECT count(*) FROM entities e WHERE {view.sees()}") - entities,
    }
    names = _meant(view, subject) if subject else summaries.largest(view)
    return Report("communities", tuple(_community(view, name) for name in names[:limit]), len(names), figures)


def summary(view: View, entity: Entity) -> list[Quote]:
    """In the order in which it was said. It is worked out now, so it needs no gardening."""
    keys = Summariser(view, {}).gist(entity).passages or summaries.of_entity(view, entity.number)
    return [located.quote() for located in view.passages(keys).values()]


def similar(view: View, entity: Entity) -> list[Scored]:
    """By the cosine of their weighted words, among those that a search for its own keywords finds."""
    summariser, lexicon = Summariser(view, {}, _TERMS_COMPARED), Lexicon(view.index.words, view.circles)
    own = summariser.gist(entity)
    terms = dict.fromkeys(terms_of(" ".join(own.words)), 1.0)
    found: defaultdict[int, float] = defaultdict(float)
    for kind in (PASSAGES, NAMES):
        for key, score in lexicon.search(terms, _PASSAGES_SEARCHED, kind=kind).items():
            found[entity_of(key)] += score
    scores = []
    for other in filter(
        None, map(view.entity, sorted(found, key=lambda number: -found[number])[:_MOST_COMPARED])
    ):
        likeness = math.fsum(
            weight * own.terms.get(term, 0) for term, weight in summariser.gist(other).terms.items()
        )
        if other.ref != entity.ref and likeness >= _LEAST_LIKENESS:
            scores.append(Scored(other.ref, other.title, round(likeness, 3)))
    return sorted(scores, key=lambda one: (-one.score, one.ref))


def _meant(view: View, subject: str) -> list[str]:
    if summaries.members(view, subject, 1):
        return [subject]
    if (entity := find(view, subject)) and (name := summaries.community_of(view, entity.number)):
        return [name]
    lexicon = Lexicon(view.index.words, view.circles)
    words = " ".join(word for word in words_of(subject) if word.lower() not in grammar_words())
    return list(summaries.search(view, {term: lexicon.rarity(term) for term in terms_of(words)}))


def _community(view: View, name: str) -> Community:
    members, passages = summaries.members(view, name), prose.passages_of(view, name)
    leading = members[:_MOST_MEMBERS]
    return Community(
        id=name,
        size=len(members),
        level=members[0].level,
        scope=members[0].scope,
        keywords=_keywords(view, members[:_MOST_VOTING]),
        members=tuple(map(listed, leading)),
        summary=tuple(located.quote() for located in passages),
        written=prose.written(view, passages) or (),
    )


def _keywords(view: View, members: Sequence[Entity]) -> tuple[str, ...]:
    votes: Counter[tuple[str, ...]] = Counter()
    spellings: dict[tuple[str, ...], str] = {}
    texts = [member for member in members if view.schema.role_of(member.address.type) in ("source", "topic")]
    for member in texts or members:
        for place, word in enumerate(summaries.keywords(view, member.number)):
            stem = tuple(terms_of(word))
            votes[stem] += 4 * _MOST_KEYWORDS - place
            spellings.setdefault(stem, word)
    return tuple(spellings[stem] for stem, _ in votes.most_common(_MOST_KEYWORDS))
