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


def closing_of(source: Entity, node: Node) -> Statement | None:
    """The turn that closed the source, if it is an issue and has not been reopened."""
    for passage in node.passages if source.subtype == ISSUE else ():
        if passage.turn == CLOSED and not passage.superseded and passage.text != DELETED:
            ref = f"{source.ref}#{passage.id}"
            return Statement(source, passage.id, PASSAGE, passage.text, passage.time, (ref,))
    return None


def is_ended_by(closing: Statement, statement: Statement) -> bool:
    """Whether the statement is a promise that was not made after the closing."""
    return statement.kind == COMMITMENT and (closing.time is None or statement.moment <= closing.moment)


def end_promises(draft: Draft, closing: Statement, node: Node, learned: Sequence[Statement]) -> None:
    """Give a verdict on each promise, old or just learned, with the closing as its evidence.

    Being verdicts, they count only from the day of the closing, go when it goes, and can be overruled.
    """
    verdict = CANCELS if shape("layout.given_up").search(lowered(closing.text)) else COMPLETES
    judged = {each.old for each in node.ledger.verdicts if each.new == closing.ref}
    refs = dict.fromkeys(fact.entity for fact in node.ledger.facts.values() if fact.kind == COMMITMENT)
    stored = [found for each in refs if each and (found := statements.find(draft.view, each))]
    for promises, is_news in ((stored, True), (learned, False)):
        for promise in promises:
            if promise.ref not in judged and is_ended_by(closing, promise):
                record_verdict(draft, closing, promise, verdict, RULES, is_news=is_news)
