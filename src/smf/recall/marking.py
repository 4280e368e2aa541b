"""Saying on a hit whether it still holds, what it replaced and what replaced it."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from smf.browse import receipts
from smf.browse.standing import Standing, Standings
from smf.domain.facts import COMPLETION
from smf.domain.results import CURRENT, DISPUTED, SUPERSEDED, Hit, Quote
from smf.domain.statements import Statement
from smf.index.terms import terms_of
from smf.index.view import Located
from smf.recall.packing import readable

_NO_LONGER = (SUPERSEDED, "deprecated")


def meant(standings: Standings, located: Located, terms: Collection[str] = ()) -> tuple[Statement, Standing]:
    """A passage may say several things. The one that the query is about speaks for it."""

    def fit(pair: tuple[Statement, Standing]) -> tuple[int, bool, bool]:
        statement, standing = pair
        shared = sum(term in terms for term in set(terms_of(readable(statement.text, terms))))
        return shared, standing.status != CURRENT, statement.kind != COMPLETION

    return max(standings.of_passage(located), key=fit)


def marked(standings: Standings, hit: Hit, standing: Standing) -> Hit:
    status = SUPERSEDED if standing.status in _NO_LONGER else DISPUTED if standing.disputed_by else hit.status
    return replace(
        hit,
        status=status,
        replaces=_quotes(standings, standing.replaces[-1:], SUPERSEDED),
        replaced_by=_quotes(standings, standing.replaced_by[:1], CURRENT),
        disputed_by=_quotes(standings, standing.disputed_by, DISPUTED),
    )


def _quotes(standings: Standings, statements: Iterable[Statement], status: str) -> tuple[Quote, ...]:
    quotes = []
    for statement in statements:
        shown = SUPERSEDED if status == SUPERSEDED or standings.of(statement).status == SUPERSEDED else status
        for located in receipts.located_evidence(standings.view, statement)[:1]:
            quotes.append(replace(located.quote(), status=shown))
    return tuple(quotes)
