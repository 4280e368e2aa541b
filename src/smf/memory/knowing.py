"""Decisions, commitments, their history, and the review of what is doubtful."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import TYPE_CHECKING

from smf.domain.errors import NotFound
from smf.domain.levels import ALL_SCOPES
from smf.index.references import resolve
from smf.memory.base import MemoryBase, When, iso
from smf.workspace.draft import Draft

if TYPE_CHECKING:
    from smf.domain.results import Closed, Commitment, Decision, History, Listing, Reviewed, ReviewItem


class Knowing(MemoryBase):
    def decisions(
        self,
        *,
        all: bool = False,
        person: str | None = None,
        topic: str | None = None,
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
        scope: str | None = None,
    ) -> Listing[Decision]:
        """Those in force, now or on a date, oldest first; with `all`, every one.

        A date leaves out the undated, here and in `commitments`; the list's `undated` says how many.
        """
        from smf.browse import decisions

        wanted = decisions.Filter(all, person, topic, iso(since), iso(until), iso(as_of))
        return self._workspace.read(lambda view: decisions.decisions(view, wanted), scope)

    def commitments(
        self,
        *,
        all: bool = False,
        person: str | None = None,
        topic: str | None = None,
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
        overdue: bool = False,
        scope: str | None = None,
    ) -> Listing[Commitment]:
        """The open ones, the soonest due first; with `all`, every one."""
        from smf.browse import decisions

        wanted, today = (
            decisions.Filter(all, person, topic, iso(since), iso(until), iso(as_of)),
            self._workspace.now(),
        )
        return self._workspace.read(
            lambda view: decisions.commitments(view, wanted, today, overdue=overdue), scope
        )

    def close_commitment(self, ref: str, *, cancelled: bool = False, at: When | None = None) -> Closed:
        """Mark a commitment done or cancelled, in a note that becomes the receipt. `reinstate` reopens it."""
        from smf.browse import decisions
        from smf.domain.results import CANCELLED, DONE, Closed
        from smf.knowledge.remember import close

        workspace = self._workspace

        def write(draft: Draft) -> Closed:
            saved = close(draft, ref, cancelled, iso(at))
            held = decisions.one_commitment(draft.callers_view, saved.ref, draft.now)
            closed = Closed(**{field.name: getattr(held, field.name) for field in fields(held)})
            return replace(
                closed, status=CANCELLED if cancelled else DONE, overdue=False, unchanged=saved.unchanged
            )

        closed = workspace.write(write)
        with workspace.afterwards():
            stored = workspace.read(
                lambda view: decisions.one_commitment(view, closed.ref, workspace.now()), ALL_SCOPES
            )
            return replace(closed, evidence=stored.evidence)
        return closed

    def history(self, ref: str) -> History:
        """The chain of a decision, fact or passage, or all that is known of a person or topic."""
        from smf.browse.history import history

        return self._workspace.read(lambda view: history(view, ref), ALL_SCOPES)

    def review(self) -> list[ReviewItem]:
        """What was too doubtful to act on, the likeliest first."""
        from smf.knowledge.review import queue
        from smf.models.installed import find_models

        embedder = find_models().embedder
        return self._workspace.read(lambda view: queue(view, embedder), ALL_SCOPES)

    def accept(self, item: str) -> Reviewed:
        """Act on an item of the review, by its id."""
        from smf.knowledge.retirements import watching
        from smf.knowledge.review import settle

        if (found := self._in_review(item)) is None:
            raise NotFound(f"Nothing in review has the id {item!r}.", "`smf review --list` shows what waits.")
        with watching(self._workspace) as retirements:
            reviewed = self._workspace.write(lambda draft: settle(draft, found, accepted=True))
        return replace(reviewed, retired=retirements.report())

    def reject(self, item: str) -> Reviewed:
        """Dismiss an item of the review, or by its reference something that was wrongly extracted."""
        from smf.knowledge.review import reject_extracted, settle

        if found := self._in_review(item):
            return self._workspace.write(lambda draft: settle(draft, found, accepted=False))
        return self._workspace.write(lambda draft: reject_extracted(draft, item))

    def merge(self, ref: str, into: str) -> Reviewed:
        """Make two people or topics one."""
        from smf.knowledge.merging import merge
        from smf.workspace.rights import require_right

        def merge_own(draft: Draft) -> Reviewed:
            require_right(draft, "merge", resolve(draft.callers_view, ref))
            return merge(draft, ref, into)

        return self._workspace.write(merge_own)

    def split(self, name: str) -> Reviewed:
        """Take back the merge of a name or reference."""
        from smf.knowledge.merging import split

        return self._workspace.write(lambda draft: split(draft, name))

    def _in_review(self, item: str) -> ReviewItem | None:
        return next((each for each in self.review() if item == each.id or (item,) == each.refs), None)
