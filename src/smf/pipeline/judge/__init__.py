"""Judging how a statement bears on an earlier one, with no language model."""

from smf.pipeline.judge.closing import closes
from smf.pipeline.judge.gist import search_words
from smf.pipeline.judge.settings import is_apart
from smf.pipeline.judge.statements import Judgement, Statement, Verdict
from smf.pipeline.judge.verdicts import announces_change, judge, repeats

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
