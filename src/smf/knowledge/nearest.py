"""Finding the statements nearest to a new one, among those stored and those of the same write."""

import math
from bisect import insort
from collections import defaultdict

from smf.domain.statements import Statement
from smf.extract import judge
from smf.index import statements
from smf.index.rows import name_term, terms_for, word_terms
from smf.index.statements import Posting
from smf.index.view import View
from smf.knowledge.verdicts import may_meet
from smf.workspace.notes import NOTE

NEAREST = 5
# A word that more statements share than this says little, so only its latest are looked at.
_MOST_PER_TERM = 60
# The order of storing is the order of time but for each batch's own shuffle, which this many reach across.
_ACROSS_BATCHES = 1_000


def for_judging(statement: Statement, setting: tuple[str, ...] = ()) -> judge.Statement:
    s = statement
    return judge.Statement(s.kind, s.text, s.subjects, s.by, s.time, s.stance, s.due, s.to, setting)  # type: ignore[arg-type]


def in_its_setting(view: View, statement: Statement) -> judge.Statement:
    """With the title and headings that it stands under. A note stands alone, and has none."""
    located = view.cited(statement.evidence[0]) if statement.evidence else None
    if located is None or located.entity.subtype == NOTE:
        return for_judging(statement)
    headings = filter(None, located.passage.section.split(" / "))
    return for_judging(statement, (located.entity.title, *headings))


class Nearest:
    """With `in_batches`, the answer does not depend on how the statements were divided among writes."""

    def __init__(self, view: View, *, in_batches: bool = False) -> None:
        self._view = view
        self._among = _ACROSS_BATCHES if in_batches else _MOST_PER_TERM
        self._drafted: defaultdict[int, list[Posting]] = defaultdict(list)
        self._postings: dict[int, list[Posting]] = {}
        self._statements: dict[int, Statement | None] = {}
        self._added = 0

    def add(self, statement: Statement) -> None:
        """One that is not in the index yet. It gets a negative number."""
        self._added += 1
        self._statements[-self._added] = statement
        posting = Posting.of(statement, -self._added)
        for term in terms_for(statement):
            insort(self._drafted[term], posting)
            del self._drafted[term][:-_MOST_PER_TERM]

    def to(self, statement: Statement, count: int = NEAREST) -> list[Statement]:
        """The rarer the words that they share, the nearer; then the later."""
        scores: defaultdict[Posting, float] = defaultdict(float)
        for term in sorted(word_terms(" ".join(judge.search_words(for_judging(statement))), statement.kind)):
            postings = self._with(term)
            for posting in postings:
                scores[posting] += 1 / math.log2(2 + len(postings))
        best = sorted(scores, key=lambda posting: (scores[posting], posting), reverse=True)[: count * 4]
        found: list[Statement] = []
        for other in filter(None, map(self._get, best)):
            is_itself = other.ref == statement.ref or other.evidence[:1] == (statement.evidence[:1] or None)
            if not is_itself and may_meet(statement.entity, other.entity):
                found.append(other)
            if len(found) == count:
                break
        return found

    def naming(self, name: str) -> list[Statement]:
        return list(filter(None, map(self._get, self._with(name_term(name)))))

    def _with(self, term: int) -> list[Posting]:
        if term not in self._postings:
            self._postings[term] = statements.postings(self._view, term, _MOST_PER_TERM, self._among)
        return sorted([*self._postings[term], *self._drafted[term]], reverse=True)[:_MOST_PER_TERM]

    def _get(self, posting: Posting) -> Statement | None:
        if posting.number not in self._statements:
            found = statements.numbered(self._view, [posting.number])
            self._statements[posting.number] = next(iter(found), None)
        return self._statements[posting.number]
