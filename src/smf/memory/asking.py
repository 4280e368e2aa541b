"""Answering a question in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from smf.memory.base import When, iso
from smf.memory.recalling import Recalling

if TYPE_CHECKING:
    from smf.answer.results import Answer

_LONGEST_QUESTION = 2_000


class Asking(Recalling):
    def ask(self, question: str, *, as_of: When | None = None, scope: str | None = None) -> Answer:
        """A short answer whose every claim cites passages. When no model can write one, the best evidence."""
        from smf.answer.asking import ask
        from smf.answer.question import Question
        from smf.domain.errors import BadInput
        from smf.models.installed import find_models
        from smf.upkeep import feedback

        if len(question) > _LONGEST_QUESTION:
            raise BadInput(f"The question is over {_LONGEST_QUESTION:,} characters long.", "Shorten it.")
        workspace, recalled = self._workspace, self.explain(question, as_of=as_of, scope=scope)
        today = workspace.clock().date()
        answer = ask(Question(question, workspace, find_models(), today, iso(as_of), scope, recalled))
        if answer.claims:
            feedback.notice(workspace, (quote.ref for quote in answer.evidence), feedback.CITED)
        return answer
