"""One erasure from its plan to its end, whether a person asked for it or added protection calls for it."""

from dataclasses import dataclass, replace

from smf.domain.entities import Address, Entity
from smf.domain.facts import COMPLETION
from smf.domain.results import Listed, Quote
from smf.edits.forget import burial, copies, erasure, renaming
from smf.edits.forget.erasure import Erased
from smf.edits.forget.selection import Selection
from smf.index.view import quote_of
from smf.knowledge.stage import distil
from smf.store import audit, git
from smf.workspace.draft import Draft
from smf.workspace.relocation import Move, relocate
from smf.workspace.rights import require_right
from smf.workspace.workspace import Regenerate, Workspace


@dataclass(frozen=True, slots=True)
class Plan:
    """What an erasure will do. The quotations and lists hold only what the caller may see."""

    selection: Selection
    erased: Erased
    moves: dict[Entity, Move]
    passages: tuple[Quote, ...]
    named: tuple[Listed, ...]
    revived: tuple[Listed, ...]
    in_git: bool | None
    """None if git could not be asked."""

    @property
    def git_notes(self) -> list[str]:
        return git.notes_on(self.in_git)


def plan(draft: Draft, selection: Selection, doing: str) -> Plan:
    """For a dry run. It adds smf's own copies to the selection, and refuses a caller who lacks the right."""
    with draft.store.as_written():
        copies.add_corrections(draft, selection)
        for address in sorted({*selection.passages, *selection.entities}):
            if entity := draft.view.at(address):
                lost = None if address in selection.entities else selection.left_of(draft.node(entity))
                require_right(draft, doing, entity, lost)
        copies.add_closing_notes(draft, selection)
        moves = renaming.plan(draft, selection)
        erased = erasure.erase(draft, selection)
    quotes = quotes_of(draft, erased, selection)
    named, revived = named_in(draft, erased), revived_by(draft, erased)
    return Plan(selection, erased, moves, quotes, named, revived, is_in_git(draft, selection, quotes))


def carry_out(
    workspace: Workspace, selection: Selection, regenerate: Regenerate, action: str, *, bury: bool
) -> bool:
    """With `bury`, tombstones keep it from returning. False if the work after the erasure itself stopped."""

    def rename(draft: Draft) -> dict[Address, Address]:
        with draft.store.as_written():
            moves = renaming.plan(draft, selection)
            if moves:
                draft.author, draft.edits.batch.action = _author(draft, selection), "rename"
                relocate(draft, moves, "rename")
                audit.strike(draft.edits, {entity.id for entity in moves}, lambda name: False)
                workspace.index.usage.rename({entity.id: move.meta.id for entity, move in moves.items()})
        return {entity.address: move.address for entity, move in moves.items()}

    def erase(draft: Draft) -> list[str]:
        person = chosen.person
        draft.author, draft.edits.batch.action = _author(draft, chosen), action
        with draft.store.as_written():
            erased = erasure.erase(draft, chosen)
            ids = {entity.id for entity in draft.removed.values()}
            audit.strike(draft.edits, ids, lambda name: bool(person and person.is_called(name)))
            if bury:
                burial.bury(draft, erased, chosen)
        return erased.unread

    # Names go first: if this is interrupted, the passages are still there to be erased again.
    with workspace.in_steps("Its source has a new name, but nothing is erased yet."):
        chosen = selection.moved(workspace.write(rename))
        unread = workspace.write(erase)
    return finish(workspace, unread, regenerate)


def finish(workspace: Workspace, unread: list[str], regenerate: Regenerate) -> bool:
    """What is left of a source is read again, as a decision may have rested on more than one passage."""
    with workspace.afterwards():
        if unread:
            distil(workspace, unread)
        regenerate(workspace)
        return True
    return False


def quotes_of(draft: Draft, erased: Erased, selection: Selection) -> tuple[Quote, ...]:
    return tuple(
        replace(quote_of(entity, passage), text=draft.gate.mask(passage.text))
        for entity, node in erased.nodes.items()
        if draft.callers_view.at(entity.address) and not node.is_derived
        for passage in selection.lost_of(node)
    )


def named_in(draft: Draft, erased: Erased) -> tuple[Listed, ...]:
    """Every entity that goes, and every fact that is no entity."""
    sees = draft.callers_view.at
    found = [
        Listed(one.ref, one.title, one.subtype, one.time)
        for one in draft.removed.values()
        if sees(one.address)
    ]
    for entity in erased.nodes:
        held = erased.facts_of(draft, entity)
        plain = (fact for fact in held.values() if not fact.entity and fact.kind != COMPLETION)
        if held and sees(entity.address):
            found += [
                Listed(f"{entity.ref}#{fact.id}", fact.text, fact.kind, fact.valid_from) for fact in plain
            ]
    return tuple(sorted({one.ref: one for one in found}.values(), key=lambda one: one.ref))


def revived_by(draft: Draft, erased: Erased) -> tuple[Listed, ...]:
    found = (one for one in erased.unlearning.revived() if draft.callers_view.at(one.entity.address))
    return tuple(Listed(one.ref, one.text, one.kind, one.time) for one in found)


def is_in_git(draft: Draft, selection: Selection, quotes: tuple[Quote, ...]) -> bool | None:
    whole = [address.path for address in draft.removed if not address.audience]
    partly = [address.path for address in selection.passages if not address.audience]
    lines = [max(quote.text.split("\n"), key=len).strip() for quote in quotes]
    answer = git.history_holds(draft.store.root, whole)
    return git.history_holds(draft.store.root, partly, lines) if answer is False and lines else answer


def _author(draft: Draft, selection: Selection) -> str:
    return str(selection.person.cleared(draft.author)) if selection.person else draft.author
