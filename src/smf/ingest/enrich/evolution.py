"""Stage 3 by the strong model: how each statement bears on its five nearest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Literal, NamedTuple

from smf.domain import facts
from smf.domain.entities import Entity, Node
from smf.domain.facts import ACTIVE, COMMITMENT, COMPLETION, RULES, UNRELATED
from smf.domain.findings import CONFIDENT, DOUBTFUL
from smf.domain.levels import stricter
from smf.domain.names import name_key
from smf.domain.passages import STATED
from smf.domain.statements import Statement
from smf.domain.times import instant
from smf.index import statements
from smf.index.view import View
from smf.ingest.enrich import progress
from smf.ingest.enrich.clearance import level_of
from smf.ingest.enrich.grounding import adds_particulars
from smf.ingest.enrich.jobs import Outcome, Remit
from smf.ingest.enrich.quiz import Labelled, Labels, Quiz, within_one
from smf.knowledge.nearest import Nearest
from smf.knowledge.verdicts import UNSETTLING, record_verdict
from smf.models.llm.prompts import tokens_in
from smf.models.llm.router import Router
from smf.workspace.draft import Draft

MOST_PAIRS = 30
_RECEIPT_TOKENS = 60
_EVOLVE = Quiz(
    "evolve",
    "strong",
    Labels[
        Literal[
            "unrelated",
            "enriches",
            "duplicates",
            "revises",
            "replaces",
            "contradicts",
            "completes",
            "cancels",
        ]
    ],
)


class Pair(NamedTuple):
    new: Statement
    old: Statement
    arrived: Statement

    @property
    def shown(self) -> dict[str, Any]:
        return {"earlier": _shown(self.old), "later": _shown(self.new)}


class Case(NamedTuple):
    fact_id: str
    pairs: list[Pair]


def plan(remit: Remit) -> Iterator["Hearing"]:
    sources = remit.read("strong", lambda view: statements.unread(view, progress.JUDGED))
    listed: set[frozenset[str]] = set()
    for source in remit.among(sources):
        node, cases = remit.read("strong", partial(_cases, source=source))
        if node is None:
            continue
        batch: list[Case] = []
        for fact_id, pairs in cases:
            case = Case(fact_id, [pair for pair in pairs if _ends(pair) not in listed])
            listed.update(map(_ends, pairs))
            if batch and _is_too_much([*batch, case], remit.chains.prompt_tokens):
                yield Hearing(source, batch)
                batch = []
            batch.append(case)
        yield Hearing(source, batch)


@dataclass(frozen=True, slots=True)
class Hearing:
    source: Entity
    cases: Sequence[Case]

    @property
    def pairs(self) -> list[Pair]:
        return [pair for case in self.cases for pair in case.pairs]

    @property
    def level(self) -> str:
        return reduce(stricter, (level_of(end.entity) for pair in self.pairs for end in pair))

    @property
    def cost(self) -> tuple[int, int]:
        shown = [pair.shown for pair in self.pairs]
        return (1, _EVOLVE.request(shown, self.level).tokens) if shown else (0, 0)

    def halves(self) -> Sequence["Hearing"]:
        middle = len(self.cases) // 2
        return (
            (replace(self, cases=self.cases[:middle]), replace(self, cases=self.cases[middle:]))
            if middle
            else ()
        )

    def run(self, router: Router) -> Outcome:
        if not self.pairs:
            return partial(self._write, [], progress.JUDGED)
        return partial(self._write, *_EVOLVE.put(router, [pair.shown for pair in self.pairs], self.level))

    def _write(self, labels: Sequence[Labelled[Any]], by: str, draft: Draft) -> Counter[str]:
        source = draft.view.at(self.source.address)
        if source is None:
            return Counter()
        recorded = sum(
            _record(draft, pair, given, by) for pair, given in zip(self.pairs, labels, strict=True)
        )
        node = draft.node(source)
        heard = [case.fact_id for case in self.cases if case.fact_id in node.ledger.facts]
        if heard:
            draft.edits.add_line(source, progress.verdicts_given(heard, by))
        if not set(_unjudged(node)).difference(heard):
            progress.finish(draft, source, progress.JUDGED)
        return Counter(verdicts=recorded)


def _record(draft: Draft, pair: Pair, given: Labelled[Any], by: str) -> bool:
    """A doubt goes to review, unless it would unseat a verdict of the rules."""
    new, old, verdict = pair.new, pair.old, given.label
    confidence = round(within_one(given.confidence), 2)
    if verdict not in _possible(pair) or any(
        statements.find(draft.view, end.ref) != end for end in (new, old)
    ):
        return False
    if _needs_a_person(draft.view, new, old, verdict):
        confidence = min(confidence, DOUBTFUL)
    earlier = _givers(draft.view, pair)
    needed = DOUBTFUL if verdict in UNSETTLING and not earlier else CONFIDENT
    if confidence < needed or earlier - {RULES} or (verdict == UNRELATED and not earlier):
        return False
    record_verdict(draft, new, old, verdict, by, confidence, arrived=pair.arrived)
    return True


def _needs_a_person(view: View, new: Statement, old: Statement, verdict: str) -> bool:
    """A duplicate is shown as its original from then on, so it must hold nothing of its own."""
    if verdict == facts.DUPLICATES:
        return _are_about_others(new, old) or _says_more(new, old) or bool(_rulings_on(view, new))
    if verdict in (*UNSETTLING, *facts.CLOSING):
        # Only what was said after a person's ruling can overturn it.
        is_ruled_on = any(
            not ruling.at or instant(ruling.at) >= new.moment for ruling in _rulings_on(view, old)
        )
        return is_ruled_on or _are_about_others(new, old)
    return False


def _rulings_on(view: View, statement: Statement) -> list[facts.Verdict]:
    return [each for _, each in statements.verdicts_naming(view, [statement.ref]) if each.origin == STATED]


def _says_more(new: Statement, old: Statement) -> bool:
    if new.kind == COMMITMENT and (new.by != old.by or new.due not in (None, old.due)):
        return True
    return new.stance != old.stance or adds_particulars(new.text, [old.text, *old.by, *old.subjects])


def _cases(view: View, source: Entity) -> tuple[Node | None, list[Case]]:
    node, nearest, cases = progress.node_now(view, source), Nearest(view), []
    for fact_id in _unjudged(node) if node else ():
        arrived = statements.find(view, f"{source.ref}#{fact_id}")
        pairs = [_in_order(view, arrived, other) for other in nearest.to(arrived)] if arrived else []
        cases.append(
            Case(fact_id, [pair for pair in pairs if _possible(pair) and _givers(view, pair) <= {RULES}])
        )
    return node, cases


def _unjudged(node: Node) -> list[str]:
    done = progress.judged(node)
    return [
        name
        for name, state in node.ledger.states(node.passages).items()
        if state == ACTIVE and name not in done
    ]


def _in_order(view: View, one: Statement, other: Statement) -> Pair:
    """By when each held; failing that, by where its passage is stored."""

    def place(statement: Statement) -> int:
        located = view.cited(statement.evidence[0]) if statement.evidence else None
        return located.key if located else 0

    first, arrived = sorted((one, other), key=place)
    came_late = bool(first.time and arrived.time and arrived.moment < first.moment)
    return Pair(first, arrived, arrived) if came_late else Pair(arrived, first, arrived)


def _possible(pair: Pair) -> tuple[str, ...]:
    """Decision records say themselves what they replace."""
    kinds = (pair.new.kind, pair.old.kind)
    if "adr" in (pair.new.subtype, pair.old.subtype):
        return ()
    if kinds == (COMPLETION, COMMITMENT):
        return (*facts.CLOSING, UNRELATED)
    if kinds == (COMMITMENT, COMMITMENT):
        return facts.DUPLICATES, *facts.SUPERSEDING, UNRELATED
    if {COMMITMENT, COMPLETION}.intersection(kinds):
        return ()
    return tuple(verdict for verdict in facts.VERDICTS if verdict not in facts.CLOSING)


def _givers(view: View, pair: Pair) -> set[str]:
    verdicts = (verdict for _, verdict in statements.verdicts_naming(view, [pair.new.ref]))
    return {verdict.by for verdict in verdicts if pair.old.ref in (verdict.new, verdict.old)}


def _are_about_others(one: Statement, other: Statement) -> bool:
    words = [{word for name in each.subjects for word in name_key(name).split()} for each in (one, other)]
    return one.kind == other.kind == facts.FACT and all(words) and words[0].isdisjoint(words[1])


def _shown(statement: Statement) -> dict[str, Any]:
    return {
        "kind": statement.kind,
        "date": statement.time and statement.time[:10],
        "by": ", ".join(statement.by) or None,
        "due": statement.due,
        "text": statement.text,
    }


def _ends(pair: Pair) -> frozenset[str]:
    return frozenset((pair.new.ref, pair.old.ref))


def _is_too_much(cases: Sequence[Case], tokens: int) -> bool:
    pairs = [pair for case in cases for pair in case.pairs]
    size = sum(tokens_in(pair.new.text + pair.old.text) + _RECEIPT_TOKENS for pair in pairs)
    return len(pairs) > MOST_PAIRS or size > tokens
