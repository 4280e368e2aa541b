"""What a note teaches, learned in the same write that saves it."""

from collections.abc import Sequence
from dataclasses import replace

from smf.domain import facts
from smf.domain.errors import BadInput, NotFound
from smf.domain.facts import COMMITMENT, IN_REVIEW, RULES, Fact, Ledger
from smf.domain.findings import CONFIDENT, Finding, Material
from smf.domain.passages import STATED, Passage
from smf.domain.statements import Statement, of_fact
from smf.extract import extract
from smf.index import statements
from smf.index.names import resolve_passage
from smf.knowledge.admission import admitted
from smf.knowledge.known import Known
from smf.knowledge.learning import Learning
from smf.knowledge.verdicts import may_meet, record_verdict
from smf.workspace import notes
from smf.workspace.draft import Draft
from smf.workspace.notes import Noted


class Lesson:
    """Stores the facts of one noted passage."""

    def __init__(self, draft: Draft, noted: Noted) -> None:
        self._draft, self._noted = draft, noted
        self._node = None if noted.note.address in draft.created else draft.node(noted.note)
        self._earlier = self._node.passages if self._node else ()
        self._learning = Learning(draft)
        self._known = Known(self._node.ledger if self._node else Ledger(), self._earlier)

    def add(self, fact: Fact, type_name: str | None = None, *, judged: bool = True) -> Statement:
        """A doubtful fact only waits for review."""
        note = self._noted.note
        self._known.add(fact := replace(fact, id=self._known.new_id(fact)))
        if fact.confidence >= CONFIDENT:
            return self._learning.add(note, fact, notes.ACTION, type_name, judged=judged)
        self._draft.edits.add_line(note, fact)
        return replace(of_fact(note, fact), state=IN_REVIEW)

    def finish(self) -> None:
        note, passage, is_new = self._noted
        if is_new and (self._node is None or RULES in self._node.ledger.readers_of(self._earlier)):
            self._learning.mark_read(note, [*self._earlier, passage], RULES)


def learn(
    draft: Draft,
    noted: Noted,
    stated: Fact | None,
    type_name: str | None = None,
    about: Sequence[str] = (),
    *,
    closes: bool = False,
) -> list[Statement]:
    """`stated` holds what the author said outright, such as the kind; the rules fill in only the rest.

    A note that says which commitment it `closes` closes no other.
    """
    if not noted.is_new and ((held := _held(draft, noted, stated)) or not stated):
        return held
    passage, findings = noted.passage, findings_in(noted.passage)
    if stated:
        drawn = [_filled_in(draft, noted, stated, findings)]
    else:
        drawn = list(admitted(draft, noted.note, {passage.id: passage}, findings, RULES, {}))
    lesson, learned = Lesson(draft, noted), []
    for fact in drawn:
        subjects = tuple(dict.fromkeys((*fact.subjects, *(name.rpartition("/")[2] for name in about))))
        judged = not (closes and fact.kind == facts.COMPLETION)
        learned.append(lesson.add(replace(fact, subjects=subjects), type_name, judged=judged))
    lesson.finish()
    return [statement for statement in learned if statement.state != IN_REVIEW]


def findings_in(passage: Passage, *, deliberate: bool = True) -> list[Finding]:
    return extract(Material("Notes", notes.NOTE, passage.time, [passage], True, deliberate=deliberate))


def speaking_for(noted: Noted, learned: list[Statement]) -> Statement:
    """The one statement that stands for a note in a verdict."""
    told = [statement for statement in learned if statement.kind != facts.COMPLETION]
    return told[0] if len(told) == 1 else noted.statement


def replace_statement(draft: Draft, new: Statement, ref: str) -> None:
    old = named_statement(draft, ref)
    if new.evidence[:1] == old.evidence[:1]:
        raise BadInput(f"{ref} says just that, and cannot replace itself.", "Nothing was stored.")
    _state(draft, new, old, facts.REPLACES)


def close_commitment(draft: Draft, new: Statement, ref: str, *, cancelled: bool = False) -> None:
    _state(draft, new, named_commitment(draft, ref), facts.CANCELS if cancelled else facts.COMPLETES)


def named_commitment(draft: Draft, ref: str) -> Statement:
    promise = named_statement(draft, ref)
    if promise.kind != COMMITMENT:
        raise BadInput(f"{ref} is not a commitment.", "`smf commitments` lists the open ones.")
    return promise


def named_statement(draft: Draft, ref: str, *, exactly: bool = False) -> Statement:
    """A passage that says several things is meant as a whole, and with `exactly` so is any passage."""
    view = draft.callers_view
    entity, inner = resolve_passage(view, ref)
    located = view.passage(entity, inner) if inner else None
    if located and len(statements.citing(view, located)) > 1:
        return statements.of_passage(located)
    found = statements.find(view, f"{entity.ref}#{inner}" if inner else entity.ref, exactly=exactly)
    if inner is None and not statements.held_by(view, entity) and len(view.passages_of(entity)) != 1:
        raise BadInput(
            f"{entity.ref} is not one statement.", "Name a decision, or a passage as `smf recall` does."
        )
    if found is None:
        raise NotFound(f"{entity.ref} has no passage or fact {inner!r}.", "Nothing was stored.")
    return found


def _state(draft: Draft, new: Statement, old: Statement, verdict: str) -> None:
    if not may_meet(new.entity, old.entity):
        raise BadInput(
            f"{old.ref} is kept for other readers or in another scope.", "Save this one beside it."
        )
    # An outcome is said again if another was stated since, even in words that were used before.
    held = [
        v
        for _, v in statements.verdicts_naming(draft.view, [old.ref])
        if new.ref in (v.new, v.old)
        or (v.old == old.ref and v.origin == STATED and v.verdict in (*facts.CLOSING, facts.UNRELATED))
    ]
    if not held or (held[-1].new, held[-1].verdict, held[-1].origin) != (new.ref, verdict, STATED):
        record_verdict(draft, new, old, verdict, draft.author, stated=True)


def _held(draft: Draft, noted: Noted, stated: Fact | None) -> list[Statement]:
    located = draft.view.passage(noted.note, noted.passage.id)
    held = statements.citing(draft.view, located) if located else []
    if stated is None:
        return held
    said = (stated.due, stated.why, stated.by)
    same = (s for s in held if s.kind == stated.kind and (not s.id or s.kind == facts.COMPLETION))
    return [s for s in same if all(not a or a == b for a, b in zip(said, (s.due, s.why, s.by), strict=True))][
        :1
    ]


def _filled_in(draft: Draft, noted: Noted, stated: Fact, findings: list[Finding]) -> Fact:
    passage = noted.passage
    found = next((each for each in findings if each.kind == stated.kind), None) or next(iter(findings), None)
    guess = found or Finding("fact", "", (), 0.0)
    owner = guess.by if guess.kind == COMMITMENT == stated.kind else ()
    return replace(
        stated,
        passages={passage.id: passage.checksum},
        origin=STATED,
        extractor=draft.author,
        valid_from=passage.time,
        learned=draft.now,
        by=stated.by or owner or (draft.author,),
        why=stated.why or guess.why,
        due=stated.due or guess.due,
        to=guess.to,
        stance=guess.stance,
        subjects=guess.subjects,
        topics=guess.topics,
        happened=guess.happened if stated.kind == facts.EVENT else None,
    )
