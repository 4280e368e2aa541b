"""Stage 1 by the fast model: it reads a stretch of a source, and a second call confirms what it found."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from smf.domain.entities import Entity, Node
from smf.domain.facts import ENDING, REJECTED, Fact
from smf.domain.findings import Finding
from smf.domain.passages import ASSISTANT, STATED, Passage
from smf.index import statements
from smf.index.view import View
from smf.ingest.enrich import progress
from smf.ingest.enrich.clearance import level_of
from smf.ingest.enrich.findings import Items, finding_from, may_yield, news, reopens
from smf.ingest.enrich.jobs import Outcome, Remit, credit
from smf.ingest.enrich.quiz import Labels, Quiz, within_one
from smf.knowledge.learning import Learning
from smf.models.llm.prompts import Request, prompt_beside, tokens_in
from smf.models.llm.router import Router
from smf.workspace.draft import Draft

MOST_PASSAGES = 60
"""In one call. Given more, a model skims."""
RECEIPT_TOKENS = 15
_LEAD_IN = 2
_LONGEST_CONTEXT = 500
_LETTERS_IN_A_TOKEN = 4
CONFIRM = Quiz("confirm", "fast", Labels[Literal["right", "wrong"]])


def plan(remit: Remit) -> Iterator["Stretch"]:
    sources = remit.read("fast", lambda view: statements.unread(view, progress.EXTRACTED))
    for source in remit.among(sources):
        if node := remit.read("fast", partial(progress.node_now, entity=source)):
            yield from _stretches(source, node, remit.chains.prompt_tokens)


@dataclass(frozen=True, slots=True)
class Stretch:
    source: Entity
    node: Node
    lead_in: Sequence[Passage]
    """The turns before it, so that "yes, do that" can be understood."""
    passages: Sequence[Passage]
    tokens: int

    @property
    def cost(self) -> tuple[int, int]:
        return (2, self._request().tokens * 2) if any(map(may_yield, self.passages)) else (0, 0)

    def halves(self) -> Sequence["Stretch"]:
        middle = len(self.passages) // 2
        first, second = self.passages[:middle], self.passages[middle:]
        halves = replace(self, lead_in=(), passages=first), replace(self, lead_in=(), passages=second)
        return halves if first else ()

    def run(self, router: Router) -> Outcome:
        if not any(map(may_yield, self.passages)):
            return partial(self._write, [], 0, progress.EXTRACTED)
        reply = router.send(self._request())
        shown, items = self._as_shown(), reply.value.items
        checked = [
            found
            for item in items
            if item.n > len(self.lead_in)
            and (found := finding_from(item, shown, self.source.time, self.source.title))
        ]
        ledger = self.node.ledger
        fresh = news(checked, ledger, ledger.states(self.node.passages))
        confirmed = self._confirmed(router, fresh) if fresh else []
        dropped = len(items) - len(checked) + len(fresh) - len(confirmed)
        return partial(self._write, confirmed, dropped, credit(reply))

    def _as_shown(self) -> list[Passage]:
        """With the name of the person whom an agent's transcript calls `user`."""
        return self.node.attributed((*self.lead_in, *self.passages))

    def _request(self) -> Request[Items]:
        shown = self._as_shown()
        data = {
            "title": self.source.title,
            "date": self.source.time and self.source.time[:10],
            "passages": [self._shown(number, passage) for number, passage in enumerate(shown, 1)],
        }
        numbers = {"n": [n for n, each in enumerate(shown, 1) if n > len(self.lead_in) and may_yield(each)]}
        longest = 600 + 2 * sum(_size(passage, self.tokens) for passage in self.passages)
        prompt = prompt_beside(__file__, "extract")
        return Request("fast", prompt, data, Items, level_of(self.source), longest, numbers)

    def _shown(self, number: int, passage: Passage) -> dict[str, Any]:
        is_context = number <= len(self.lead_in) or not may_yield(passage)
        return {
            "n": number,
            "speaker": passage.speaker,
            "section": passage.section or None,
            "context_only": is_context or None,
            "text": passage.text[: _LONGEST_CONTEXT if is_context else self.tokens * _LETTERS_IN_A_TOKEN],
        }

    def _confirmed(self, router: Router, findings: Sequence[Finding]) -> list[Finding]:
        labels, _ = CONFIRM.put(router, list(map(self._to_confirm, findings)), level_of(self.source))
        return [
            replace(found, confidence=within_one(given.confidence))
            for found, given in zip(findings, labels, strict=True)
            if given.label == "right"
        ]

    def _to_confirm(self, found: Finding) -> dict[str, Any]:
        shown = self._as_shown()
        place = next(place for place, passage in enumerate(shown) if passage.id == found.passages[0])
        own = shown[place]
        others = [each for at, each in enumerate(shown) if at == place - 1 or each.id in found.passages[1:]]
        return {
            "kind": found.status or found.kind,
            "statement": found.text,
            "by": ", ".join(name for name in found.by if name != own.speaker) or None,
            "speaker": own.speaker,
            "passage": own.text[: self.tokens * _LETTERS_IN_A_TOKEN],
            "around": [f"{each.speaker or ''}: {each.text[:_LONGEST_CONTEXT]}" for each in others] or None,
        }

    def _write(self, findings: Sequence[Finding], dropped: int, by: str, draft: Draft) -> Counter[str]:
        """Nothing is written if any passage that the model saw has since been edited or forgotten."""
        source = draft.view.at(self.source.address)
        if source is None or not {*self.lead_in, *self.passages} <= set(draft.node(source).passages):
            return Counter()
        node = draft.node(source)
        ruled_on = _ruled_on(draft.view, source, node) if findings else []
        covered = [
            replace(found, text=draft.gate.cover(found.text))
            for found in findings
            if not reopens(found, ruled_on)
        ]
        fresh = news(covered, node.ledger, node.ledger.states(node.passages))
        if learned := Learning(draft).learn(source, fresh, by) if fresh else []:
            progress.reopen(draft, source, progress.JUDGED)
        read = [progress.stretch(self.passages, by)] if self.passages else []
        for reading in read:
            draft.edits.add_line(source, reading)
        if not progress.unextracted(node, read):
            progress.finish(draft, source, progress.EXTRACTED)
        return Counter(findings=len(learned), dropped=dropped)


def _ruled_on(view: View, source: Entity, node: Node) -> list[Fact]:
    """The facts that a person has rejected, or has taken out of force."""
    refs = {fact.id: fact.entity or f"{source.ref}#{fact.id}" for fact in node.ledger.facts.values()}
    verdicts = (verdict for _, verdict in statements.verdicts_naming(view, refs.values()))
    retired = {each.old for each in verdicts if each.origin == STATED and each.verdict in ENDING}
    outcomes = node.ledger.outcomes()
    return [
        fact
        for fact in node.ledger.facts.values()
        if outcomes.get(fact.id) == REJECTED or refs[fact.id] in retired
    ]


def _stretches(source: Entity, node: Node, tokens: int) -> Iterator[Stretch]:
    passages, waiting = progress.current(node), progress.unextracted(node)
    if not waiting:
        yield Stretch(source, node, (), (), tokens)
    start = 0
    while start < len(passages):
        end, size = start, 0
        while end < len(passages) and passages[end].id in waiting and end - start < MOST_PASSAGES:
            size += _size(passages[end], tokens)
            if end > start and size > tokens:
                break
            end += 1
        if end > start:
            lead_in = passages[max(start - _LEAD_IN, 0) : start] if node.meta.transcript else ()
            yield Stretch(source, node, lead_in, passages[start:end], tokens)
        start = max(end, start + 1)


def _size(passage: Passage, most: int) -> int:
    text = passage.text if passage.speaker != ASSISTANT else passage.text[:_LONGEST_CONTEXT]
    return min(tokens_in(text), most) + RECEIPT_TOKENS
