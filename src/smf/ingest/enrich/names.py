"""Stage 2 by the fast model: settling the name matches that would otherwise wait for review."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Literal, NamedTuple

from smf.domain.entities import Entity
from smf.domain.findings import CONFIDENT
from smf.domain.levels import stricter
from smf.domain.names import MERGED, name_key, one_line
from smf.domain.passages import digest
from smf.index.graph import neighbours
from smf.index.view import Located, View
from smf.ingest.enrich.clearance import level_of
from smf.ingest.enrich.grounding import mentions
from smf.ingest.enrich.jobs import Outcome, Remit
from smf.ingest.enrich.quiz import Labelled, Labels, Quiz, within_one
from smf.knowledge import merging
from smf.knowledge.lookalikes import lookalikes
from smf.models.llm.router import Router
from smf.workspace.draft import Draft

_PAIRS_IN_A_CALL = 5
_EXAMPLES = 4
_LONGEST_EXAMPLE = 240
_SOURCES_SEARCHED = 30
_NAMES = Quiz("names", "fast", Labels[Literal["same", "different", "unsure"]])


class Match(NamedTuple):
    lesser: Entity
    greater: Entity
    shown: dict[str, Any]
    level: str
    may_merge: bool
    """False when the lesser name fits several, or both speak in one conversation."""

    @property
    def key(self) -> str:
        return f"{digest(repr(self.shown))} unsettled"


def plan(remit: Remit) -> Iterator["Comparison"]:
    matches = remit.read("fast", partial(_matches, refs=remit.refs))
    waiting = [match for match in matches if not remit.cache.get(match.key)]
    for start in range(0, len(waiting), _PAIRS_IN_A_CALL):
        yield Comparison(waiting[start : start + _PAIRS_IN_A_CALL])


@dataclass(frozen=True, slots=True)
class Comparison:
    matches: Sequence[Match]

    @property
    def level(self) -> str:
        return reduce(stricter, (match.level for match in self.matches))

    @property
    def cost(self) -> tuple[int, int]:
        return 1, _NAMES.request([match.shown for match in self.matches], self.level).tokens

    def halves(self) -> Sequence["Comparison"]:
        return [Comparison([match]) for match in self.matches] if len(self.matches) > 1 else ()

    def run(self, router: Router) -> Outcome:
        labels, by = _NAMES.put(router, [match.shown for match in self.matches], self.level)
        settled = []
        for match, given in zip(self.matches, labels, strict=True):
            if _settles(match, given):
                settled.append((match, given.label == "same"))
            else:
                router.cache.put(match.key, by)
        return partial(_write, settled, by)


def _settles(match: Match, given: Labelled[Any]) -> bool:
    if given.label == "same":
        return match.may_merge and within_one(given.confidence) >= MERGED
    return bool(given.label == "different" and within_one(given.confidence) >= CONFIDENT)


def _write(settled: Sequence[tuple[Match, bool]], by: str, draft: Draft) -> Counter[str]:
    """An entity changes once in a write; a second match of it comes up again in the next run."""
    draft.author = by
    touched: set[Entity] = set()
    for match, is_same in settled:
        ends = {match.lesser, match.greater}
        if touched.isdisjoint(ends) and all(_is_open(draft, end, ends) for end in ends):
            touched |= ends
            if is_same:
                merging.merge(draft, match.lesser.ref, match.greater.ref)
            else:
                merging.keep_apart(draft, match.lesser, match.greater)
    return Counter(names=len(touched) // 2)


def _is_open(draft: Draft, entity: Entity, ends: set[Entity]) -> bool:
    """A person may have settled it while the model was thinking."""
    if draft.view.at(entity.address) != entity:
        return False
    return {end.id for end in ends}.isdisjoint(draft.node(entity).meta.fields.get(merging.DISTINCT, ()))


def _matches(view: View, refs: frozenset[str] | None) -> list[Match]:
    pairs = sorted(lookalikes(view, None), key=lambda pair: (pair.lesser.ref, pair.greater.ref))
    fits = Counter(pair.lesser for pair in pairs)
    matches = []
    for lesser, greater, _ in pairs:
        (one, spoke_in), (other, also_spoke_in) = _examples(view, lesser), _examples(view, greater)
        if refs is not None and refs.isdisjoint(located.entity.ref for located in (*one, *other)):
            continue
        shown = {"one": _shown(lesser, one), "other": _shown(greater, other)}
        level = reduce(stricter, map(level_of, (lesser, greater, *(each.entity for each in (*one, *other)))))
        matches.append(
            Match(lesser, greater, shown, level, fits[lesser] == 1 and spoke_in.isdisjoint(also_spoke_in))
        )
    return matches


def _examples(view: View, entity: Entity) -> tuple[list[Located], set[str]]:
    """The fullest passages by or about it, and the sources in which it speaks."""
    spoken: list[Located] = []
    named: list[Located] = []
    for near in neighbours(view, entity, _SOURCES_SEARCHED):
        for located in view.passages_of(near.entity):
            if name_key(located.passage.speaker or "") == name_key(entity.title):
                spoken.append(located)
            elif mentions(entity.title, [located.passage.text]):
                named.append(located)
    fullest = sorted((*spoken, *named), key=lambda each: -min(len(each.passage.text), _LONGEST_EXAMPLE))
    return fullest[:_EXAMPLES], {located.entity.ref for located in spoken}


def _shown(entity: Entity, examples: Sequence[Located]) -> dict[str, Any]:
    said = (f"{each.passage.speaker or each.entity.title}: {each.passage.text}" for each in examples)
    return {"name": entity.title, "passages": [one_line(text, _LONGEST_EXAMPLE) for text in said]}
