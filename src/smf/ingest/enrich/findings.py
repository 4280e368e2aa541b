"""From what a model says it found to findings: nothing passes that its passage does not bear out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from smf.domain.facts import COMMITMENT, COMPLETION, DECISION, FACT, FORGOTTEN, IN_REVIEW, STALE, Fact, Ledger
from smf.domain.findings import Finding, Kind
from smf.domain.names import one_line
from smf.domain.passages import ASSISTANT, Passage
from smf.domain.results import CANCELLED, DONE
from smf.domain.times import resolve_date
from smf.extract.words import cue
from smf.index.terms import grammar_words
from smf.ingest.enrich.grounding import is_quoted_from, mentions, share_found, strangers
from smf.models.llm.shapes import Name, Shape, Words, at_most

_ENOUGH_SHARED_WORDS = 0.5
_SAME_THING = 0.7
_LONGEST_TEXT = 400
_LONGEST_NAME = 60
_MOST_NAMES = 5
_NEARBY = 3
_KINDS: dict[str, tuple[Kind, str | None, str | None]] = {
    "fact": ("fact", None, None),
    "preference": ("fact", "preference", None),
    "decision": ("decision", None, None),
    "rule": ("decision", "rule", None),
    "commitment": ("commitment", None, None),
    "event": ("event", None, None),
    "done": ("completion", None, DONE),
    "cancelled": ("completion", None, CANCELLED),
}
"""Each of the model's words, as a kind, a subtype and a status."""


class Item(Shape):
    n: int
    quote: Words
    kind: Literal["fact", "preference", "decision", "rule", "commitment", "event", "done", "cancelled"]
    text: Words
    negated: bool = False
    who: Name = ""
    to: Name = ""
    when: Name = ""
    why: Words = ""
    about: list[Name] = Field(default=[], json_schema_extra=at_most(3))
    topics: list[Name] = Field(default=[], json_schema_extra=at_most(3))


class Items(Shape):
    items: list[Item]


def finding_from(item: Item, shown: Sequence[Passage], source_time: str | None, title: str) -> Finding | None:
    """`item.n` counts `shown` from 1. A detail that fails its check is left out, and the rest kept."""
    if not 1 <= item.n <= len(shown):
        return None
    passage, near = shown[item.n - 1], shown[max(item.n - 1 - _NEARBY, 0) : item.n + _NEARBY]
    if not (may_yield(passage) and is_quoted_from(item.quote, passage.text)):
        return None
    texts = [title, *(text for each in near for text in (each.text, each.speaker or "", each.section))]
    text = one_line(item.text, _LONGEST_TEXT)
    if share_found(text, texts) < _ENOUGH_SHARED_WORDS or strangers(text, texts):
        return None
    kind, subtype, status = _KINDS[item.kind]
    who, to = (next(iter(_names([name], texts)), None) for name in (item.who, item.to))
    day = _day(item.when, near, passage.time or source_time, future=kind == COMMITMENT)
    because = _holder(item.why, [passage, *near]) if kind == DECISION else None
    # What it leans on is evidence too, so that forgetting that passage takes the finding with it.
    leant_on = [each.id for each in near if each is not passage and _adds(each, passage, text)]
    return Finding(
        kind=kind,
        text=text,
        passages=(passage.id, *leant_on),
        confidence=0,
        by=tuple(filter(None, [who if kind in (COMMITMENT, DECISION) and item.who else passage.speaker])),
        to=to if kind == COMMITMENT else None,
        due=day if kind == COMMITMENT else None,
        happened=None if kind == COMMITMENT else day,
        why=item.why if because else None,
        why_passage=because.id if because else None,
        subjects=_names(item.about, texts),
        topics=_names(item.topics, [passage.text]),
        stance="negated" if item.negated else "asserted",
        subtype=subtype,
        status=status,
    )


def may_yield(passage: Passage) -> bool:
    """An assistant mostly repeats what it was told, and planted instructions are nobody's word."""
    return passage.speaker != ASSISTANT and not cue("voice.injection").search(passage.text.lower())


def news(findings: Iterable[Finding], ledger: Ledger, states: Mapping[str, str]) -> list[Finding]:
    """Without what is known in other words. What the rules doubted takes their words, and so settles it."""
    held = [fact for fact in ledger.facts.values() if states[fact.id] != STALE]
    fresh: list[Finding] = []
    # What a person has struck out must not come back as another kind.
    barred = {each.fact.rpartition(".")[0] for each in ledger.rulings if each.outcome == FORGOTTEN}
    for found in (found for found in findings if barred.isdisjoint(found.passages)):
        same = next((fact for fact in held if _is_same(fact, found)), None)
        if same and same.kind == found.kind and states[same.id] == IN_REVIEW:
            found = replace(found, text=same.text, by=same.by)
        repeated = any(_is_same(other, found) for other in fresh)
        if not repeated and (same is None or states[same.id] == IN_REVIEW):
            fresh.append(found)
    return fresh


def reopens(found: Finding, ruled_on: Iterable[Fact]) -> bool:
    """Whether it brings back, in other words or as another kind, what a person has ruled out."""
    return any(
        fact.kind == found.kind or share_found(found.text, [fact.text, *fact.by]) >= _ENOUGH_SHARED_WORDS
        for fact in ruled_on
        if fact.passage == found.passages[0]
    )


def _is_same(held: Fact | Finding, found: Finding) -> bool:
    """A fact that only restates a decision or commitment is that decision or commitment."""
    if found.passages[0] not in held.passages or (
        held.kind != found.kind and (found.kind != FACT or held.kind == COMPLETION)
    ):
        return False
    names = (*held.by, *found.by)
    shared = share_found(found.text, [held.text, *names]), share_found(held.text, [found.text, *names])
    return max(shared) >= _SAME_THING if found.kind == FACT else max(shared) >= _ENOUGH_SHARED_WORDS


def _names(names: Iterable[str], texts: Sequence[str]) -> tuple[str, ...]:
    named = (one_line(name) for name in names if len(name) <= _LONGEST_NAME and mentions(name, texts))
    return tuple(dict.fromkeys(name for name in named if _is_a_name(name, texts)))[:_MOST_NAMES]


def _is_a_name(name: str, texts: Sequence[str]) -> bool:
    """A pronoun is none, but Will is one when he speaks."""
    return name.lower() not in grammar_words() or name in texts


def _day(phrase: str, near: Sequence[Passage], said: str | None, *, future: bool) -> str | None:
    """The model only points at the words; the arithmetic is done here."""
    return resolve_date(phrase, said, future) if mentions(phrase, (each.text for each in near)) else None


def _holder(quotation: str, passages: Iterable[Passage]) -> Passage | None:
    return next((passage for passage in passages if is_quoted_from(quotation, passage.text)), None)


def _adds(other: Passage, own: Passage, text: str) -> bool:
    known = [own.text, own.speaker or "", other.speaker or ""]
    return share_found(text, [*known, other.text]) > share_found(text, known)
