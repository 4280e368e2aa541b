"""For a question about the present, the later of two like answers from one person leads.

Most changes in loose talk are too indirect for a verdict. This only orders the two, and marks neither.
"""

import re

from smf.domain.results import CURRENT
from smf.domain.times import instant
from smf.index.signals import Trait
from smf.index.terms import terms_of
from smf.recall.modes import data_file
from smf.recall.packing import readable
from smf.recall.ranked import Ranked
from smf.recall.search import Search

_CONSIDERED = 4
_LEAST_SHARE = 0.5
_WIDEST_GAP = 5.0
_STEP = 0.001


def latest_first(search: Search, ranked: list[Ranked]) -> list[Ranked]:
    if len(ranked) < 2 or search.query.period or not _asks_about_now(search.query.text.lower()):
        return ranked
    best, *others = sorted(ranked, key=lambda one: -one.hit.score)[:_CONSIDERED]
    matched = _matched(search, best)
    rivals = [
        one
        for one in others
        if _is_later_word(one, best)
        and (
            _is("amount", readable(one.hit.text, search.query.terms)) or not search.query.wants & Trait.NUMBER
        )
        and _weight(search, _matched(search, one) & matched) >= _LEAST_SHARE * _weight(search, matched) > 0
    ]
    if not rivals:
        return ranked
    latest = max(rivals, key=lambda one: one.hit.time or "")
    raised = latest.moved("later", best.hit.score - latest.hit.score + _STEP)
    return [raised if one is latest else one for one in ranked]


def _asks_about_now(question: str) -> bool:
    return _is("present", question) and not _is("past", question)


def _is(name: str, text: str) -> bool:
    return bool(re.search(data_file("latest.toml")[name].replace("\n", ""), text))


def _is_later_word(one: Ranked, best: Ranked) -> bool:
    hit, leader = one.hit, best.hit
    if not (hit.speaker and hit.speaker == leader.speaker and hit.time and leader.time):
        return False
    later = hit.entity != leader.entity and instant(hit.time) > instant(leader.time)
    return later and hit.status == CURRENT and leader.score - hit.score <= _WIDEST_GAP


def _matched(search: Search, one: Ranked) -> set[str]:
    return set(search.query.subject).intersection(terms_of(readable(one.hit.text, search.query.terms)))


def _weight(search: Search, terms: set[str]) -> float:
    return sum(map(search.lexicon.rarity, terms))
