"""The tokens that let people and agents into `smf serve`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from smf.domain.levels import ALL_SCOPES
from smf.memory.base import MemoryBase

if TYPE_CHECKING:
    from smf.domain.results import Issued, Token


class Admitting(MemoryBase):
    @property
    def clearance(self) -> str:
        """The highest level that this identity reads."""
        with self._workspace.alone():
            return self._workspace.reader(ALL_SCOPES).clearance

    def create_token(
        self, identity: str, *, label: str | None = None, read_only: bool = False, days: int | None = None
    ) -> Issued:
        """Its secret is in the result and nowhere else."""
        from smf.edits.tokens import issue

        return issue(self._workspace, identity, label, read_only, days)

    def tokens(self) -> list[Token]:
        """Oldest first, expired ones included."""
        from smf.edits.tokens import every

        return every(self._workspace)

    def revoke_token(self, which: str) -> list[Token]:
        """By its id or its secret; or, by their name, all of one person's."""
        from smf.edits.tokens import revoke

        return revoke(self._workspace, which)

    def token_for(self, secret: str) -> Token | None:
        """None if it is unknown, revoked or expired."""
        from smf.edits.tokens import recognise

        return recognise(self._workspace, secret)
