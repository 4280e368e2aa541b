"""A language model as an extractor and a judge.

No finding passes that its passage does not bear out. Every request carries the level of the most protected
text in it, so that the router sends it only to a provider that is cleared for that level.
"""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, Literal, NamedTuple

from pydantic import Field

from smf.domain.facts import (
    COMMITMENT,
    DECISION,
    MODEL_EXTRACTION,
    Finding,
    Kind,
)
from smf.domain.levels import stricter
from smf.domain.names import one_line
from smf.domain.passages import ASSISTANT, Passage
from smf.domain.results import CANCELLED, DONE
from smf.domain.statements import Statement
from smf.domain.times import resolve_date
from smf.extract.grounding import ENOUGH_SHARED_WORDS, is_quoted_from, mentions, news, share_found, strangers
from smf.extract.llm.quiz import Labels, Quiz, credit, within_one
from smf.extract.protocols import Judgement, Material, Pair
from smf.extract.words import cue
from smf.index.clearance import level_of
from smf.index.terms import grammar_words
from smf.models.llm.prompts import Request, prompt_beside, tokens_in
from smf.models.llm.router import Router
from smf.models.llm.shapes import Name, Shape, Words, at_most

MOST_PASSAGES = 60
"""In one call. Given more, a model skims."""
RECEIPT_TOKENS = 15
"""What a passage's number, speaker and section add to a prompt."""
_LONGEST_CONTEXT = 500
_LETTERS_IN_A_TOKEN = 4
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
_Verdict = Literal[
    "unrelated", "enriches", "duplicates", "revises", "replaces", "contradicts", "completes", "cancels"
]
CONFIRM = Quiz("confirm", "fast", Labels[Literal["right", "wrong"]])
_EVOLVE = Quiz("evolve", "strong", Labels[_Verdict])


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


class Cost(NamedTuple):
    calls: int
    input_tokens: int


class LanguageModel:
    """It lasts for one command, and may be called from several threads. A failed call raises `NoReply`."""

    name = MODEL_EXTRACTION

    def __init__(self, router: Router) -> None:
        self.router = router
        self.dropped = 0
        """How many of its findings the checks have thrown away."""
        self._tokens = router.chains.prompt_tokens
        self._counting = threading.Lock()

    def extract(self, material: Material) -> list[Finding]:
        """One call finds things, the text checks them, and a second call confirms those that are new."""
        if not any(map(_may_yield, material.passages)):
            return []
        reply = self.router.send(self._request(material))
        shown, items = (*material.context, *material.passages), reply.value.items
        checked = [
            replace(found, extractor=credit(reply))
            for item in items
            if item.n > len(material.context)
            and (found := _finding_from(item, shown, material.time, material.title))
        ]
        fresh = news(checked, material.ledger, material.states)
        confirmed = self._confirmed(fresh, shown, material.level) if fresh else []
        with self._counting:
            self.dropped += len(items) - len(checked) + len(fresh) - len(confirmed)
        return confirmed

    def judge(self, pairs: Sequence[Pair]) -> list[Judgement | None]:
        """One call judges all the pairs."""
        if not pairs:
            return []
        labels, by = _EVOLVE.put(self.router, *_to_judge(pairs))
        return [Judgement(given.label, round(within_one(given.confidence), 2), by) for given in labels]

    def cost_of_extracting(self, material: Material) -> Cost:
        if not any(map(_may_yield, material.passages)):
            return Cost(0, 0)
        return Cost(2, 2 * self._request(material).tokens)

    def cost_of_judging(self, pairs: Sequence[Pair]) -> Cost:
        return Cost(1, _EVOLVE.request(*_to_judge(pairs)).tokens) if pairs else Cost(0, 0)

    def size_of(self, passage: Passage) -> int:
        """How many tokens a passage adds to a request for extraction."""
        text = passage.text[:_LONGEST_CONTEXT] if passage.speaker == ASSISTANT else passage.text
        return min(tokens_in(text), self._tokens) + RECEIPT_TOKENS

    def _request(self, material: Material) -> Request[Items]:
        shown, citable = [], []
        for number, passage in enumerate((*material.context, *material.passages), 1):
            is_context = number <= len(material.context) or not _may_yield(passage)
            if not is_context:
                citable.append(number)
            shown.append(
                {
                    "n": number,
                    "speaker": passage.speaker,
                    "section": passage.section or None,
                    "context_only": is_context or None,
                    "text": passage.text[:_LONGEST_CONTEXT] if is_context else self._cut(passage.text),
                }
            )
        data = {"title": material.title, "date": material.time and material.time[:10], "passages": shown}
        longest = 600 + 2 * sum(map(self.size_of, material.passages))
        prompt = prompt_beside(__file__, "extract")
        return Request("fast", prompt, data, Items, material.level, longest, {"n": citable})

    def _confirmed(self, findings: Sequence[Finding], shown: Sequence[Passage], level: str) -> list[Finding]:
        labels, _ = CONFIRM.put(self.router, [self._to_confirm(found, shown) for found in findings], level)
        return [
            replace(found, confidence=within_one(given.confidence))
            for found, given in zip(findings, labels, strict=True)
            if given.label == "right"
        ]

    def _to_confirm(self, found: Finding, shown: Sequence[Passage]) -> dict[str, Any]:
        place = next(place for place, passage in enumerate(shown) if passage.id == found.passages[0])
        own = shown[place]
        others = [each for at, each in enumerate(shown) if at == place - 1 or each.id in found.passages[1:]]
        return {
            "kind": found.status or found.kind,
            "statement": found.text,
            "by": ", ".join(name for name in found.by if name != own.speaker) or None,
            "speaker": own.speaker,
            "passage": self._cut(own.text),
            "around": [f"{each.speaker or ''}: {each.text[:_LONGEST_CONTEXT]}" for each in others] or None,
        }

    def _cut(self, text: str) -> str:
        return text[: self._tokens * _LETTERS_IN_A_TOKEN]


def _to_judge(pairs: Sequence[Pair]) -> tuple[list[dict[str, Any]], str]:
    """The pairs as the model sees them, and the level of the most protected statement among them."""
    level = reduce(stricter, (level_of(end.entity) for pair in pairs for end in (pair.new, pair.old)))
    return [{"earlier": _shown(pair.old), "later": _shown(pair.new)} for pair in pairs], level


def _shown(statement: Statement) -> dict[str, Any]:
    return {
        "kind": statement.kind,
        "date": statement.time and statement.time[:10],
        "by": ", ".join(statement.by) or None,
        "due": statement.due,
        "text": statement.text,
    }


def _finding_from(
    item: Item, shown: Sequence[Passage], source_time: str | None, title: str
) -> Finding | None:
    """The item as a finding, or None if the passages do not bear it out.

    `item.n` counts `shown` from 1. A detail that fails its check is left out, and the rest kept.
    """
    if not 1 <= item.n <= len(shown):
        return None
    passage, near = shown[item.n - 1], shown[max(item.n - 1 - _NEARBY, 0) : item.n + _NEARBY]
    if not (_may_yield(passage) and is_quoted_from(item.quote, passage.text)):
        return None
    texts = [title, *(text for each in near for text in (each.text, each.speaker or "", each.section))]
    text = one_line(item.text, _LONGEST_TEXT)
    if share_found(text, texts) < ENOUGH_SHARED_WORDS or strangers(text, texts):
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


def _may_yield(passage: Passage) -> bool:
    """False for an assistant, which mostly repeats what it was told, and for planted instructions."""
    return passage.speaker != ASSISTANT and not cue("voice.injection").search(passage.text.lower())


def _names(names: Iterable[str], texts: Sequence[str]) -> tuple[str, ...]:
    named = (one_line(name) for name in names if len(name) <= _LONGEST_NAME and mentions(name, texts))
    return tuple(dict.fromkeys(name for name in named if _is_a_name(name, texts)))[:_MOST_NAMES]


def _is_a_name(name: str, texts: Sequence[str]) -> bool:
    """A common word such as "will" is a name only if a speaker bears it."""
    return name.lower() not in grammar_words() or name in texts


def _day(phrase: str, near: Sequence[Passage], said: str | None, *, future: bool) -> str | None:
    """The model only points at the words; the arithmetic is done here."""
    return resolve_date(phrase, said, future) if mentions(phrase, (each.text for each in near)) else None


def _holder(quotation: str, passages: Iterable[Passage]) -> Passage | None:
    return next((passage for passage in passages if is_quoted_from(quotation, passage.text)), None)


def _adds(other: Passage, own: Passage, text: str) -> bool:
    """Whether the finding's text has words from the other passage that its own passage lacks."""
    known = [own.text, own.speaker or "", other.speaker or ""]
    return share_found(text, [*known, other.text]) > share_found(text, known)
