"""Judging how a statement bears on an earlier one, with no language model."""

from smf.extract.judge.closing import closes
from smf.extract.judge.gist import search_words
from smf.extract.judge.headings import is_apart
from smf.extract.judge.statements import Judgement, Statement, Verdict
from smf.extract.judge.verdicts import announces_change, judge, repeats

__all__ = [
    "Judgement",
    "Statement",
    "Verdict",
    "announces_change",
    "closes",
    "is_apart",
    "judge",
    "repeats",
    "search_words",
]
