"""Putting a statement right, and putting one back in force."""

from smf.domain.results import Remembered
from smf.memory.base import When, iso
from smf.memory.remembering import Remembering


class Correcting(Remembering):
    def correct(
        self,
        ref: str,
        text: str,
        *,
        why: str | None = None,
        owner: str | None = None,
        due: When | None = None,
        at: When | None = None,
    ) -> Remembered:
        """Put right the words of a statement or passage, for the same readers and in the same scope.

        It keeps its reason, its due date, who said or owes it, and when, unless they are given anew.
        What someone has corrected already is refused, with their wording in the message.
        """
        from smf.knowledge.correction import correct
        from smf.workspace.notes import Note

        note = Note(text, at=iso(at), why=why, owner=owner, due=due if isinstance(due, str) else iso(due))
        return self._save(lambda draft: correct(draft, ref, note), links="[[" in text)

    def reinstate(self, ref: str) -> Remembered:
        """Say that a replaced or corrected statement is still in force, or reopen a closed commitment."""
        from smf.knowledge.reinstating import reinstate

        return self._save(lambda draft: reinstate(draft, ref), compares=False)
