"""Ending the promises that were made in an issue or a pull request, once it is closed."""

from collections.abc import Sequence

from smf.domain.entities import Entity, Node
from smf.domain.facts import CANCELS, COMMITMENT, COMPLETES, RULES
from smf.domain.sources import CLOSED, DELETED, ISSUE
from smf.domain.statements import PASSAGE, Statement
from smf.extract.words import lowered, shape
from smf.index import statements
from smf.knowledge.verdicts import record_verdict
from smf.workspace.draft import Draft


def end_promises(draft: Draft, source: Entity, node: Node, learned: Sequence[Statement]) -> None:
    """Give a verdict on each promise, old or just learned, with the closing as its evidence.

    Being verdicts, they count only from the day of the closing, go when it goes, and can be overruled.
    """
    if source.subtype != ISSUE:
        return
    passage = next((each for each in node.passages if each.turn == CLOSED and not each.superseded), None)
    if passage is None or passage.text == DELETED:
        return
    ref = f"{source.ref}#{passage.id}"
    closing = Statement(source, passage.id, PASSAGE, passage.text, passage.time, (ref,))
    verdict = CANCELS if shape("layout.given_up").search(lowered(passage.text)) else COMPLETES
    judged = {each.old for each in node.ledger.verdicts if each.new == ref}
    refs = dict.fromkeys(fact.entity for fact in node.ledger.facts.values() if fact.kind == COMMITMENT)
    stored = [found for each in refs if each and (found := statements.find(draft.view, each))]
    for promise in (*stored, *learned):
        if promise.kind == COMMITMENT and promise.ref not in judged and not _outlasts(promise, closing):
            record_verdict(draft, closing, promise, verdict, RULES, is_news=promise in stored)


def _outlasts(promise: Statement, closing: Statement) -> bool:
    """Whether a promise was made after the closing."""
    return closing.time is not None and promise.moment > closing.moment
