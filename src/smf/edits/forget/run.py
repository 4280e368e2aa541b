"""One forgetting, from a reference to its report."""

from dataclasses import replace
from functools import partial

from smf.domain.entities import NAMED, Entity
from smf.domain.errors import Refused
from smf.domain.passages import digest
from smf.domain.results import Forgotten
from smf.edits.forget import copies, erasing, verification
from smf.edits.forget.erasure import Erased
from smf.edits.forget.selection import Selection, select
from smf.edits.forget.verification import Sought
from smf.index.graph import mentions
from smf.policy.people import listed_people
from smf.store.layout import SETTINGS
from smf.workspace import derived
from smf.workspace.draft import Draft
from smf.workspace.origins import parts_of
from smf.workspace.removal import references_of
from smf.workspace.workspace import Regenerate, Workspace

ACTION = "forget"
_MOST_NAMED = 10


def forget(
    workspace: Workspace,
    ref: str,
    regenerate: Regenerate,
    *,
    everywhere: bool,
    dry_run: bool,
    plan: str | None,
) -> Forgotten:
    derived.reindex(workspace)
    selection, report, sought, has_copies = workspace.write(
        partial(_plan, ref=ref, everywhere=everywhere), dry_run=True
    )
    if plan not in (None, report.plan):
        raise Refused(
            "What would be forgotten has changed since it was shown.", "Nothing was erased. Look at it again."
        )
    if dry_run:
        return report
    report = replace(report, dry_run=False)
    is_finished = erasing.carry_out(workspace, selection, regenerate, ACTION, bury=True)
    with workspace.afterwards():
        for name in selection.person.names if selection.person else ():
            workspace.with_index(partial(workspace.index.usage.strike_identity, name))
        remains = verification.verify(workspace, sought)
        notes = list(report.notes)
        if others := verification.other_indexes(workspace):
            notes.append(f"The indexes of {others} other Unix user(s) erase it when they are next opened.")
        # The files may be ones that a person who reads under a name must not know of.
        named = tuple(remains) if workspace.identity is None else ()
        is_done = is_finished and not remains
        return replace(
            report, complete=is_done, verified=is_done and not has_copies, remains=named, notes=tuple(notes)
        )
    return report


def _plan(draft: Draft, ref: str, everywhere: bool) -> tuple[Selection, Forgotten, Sought, bool]:
    """The last value says whether copies of what goes will stay."""
    with draft.store.as_written():
        selection = select(draft, ref)
        copies.add_corrections(draft, selection)
        own = {note.ref for note in copies.closing_notes(draft, selection)}
        found, routine = copies.elsewhere(draft, selection)
        restated = [copy for copy in found if copy[0].ref not in own]
        others = dict([*restated, *copies.namesakes(draft, selection)])
        for located, said in others.items() if everywhere else ():
            selection.cut_everywhere(draft.node(located.entity), located.passage, said)
    planned = erasing.plan(draft, selection, ACTION)
    sees = draft.callers_view.at
    removed = [entity for entity in draft.removed.values() if sees(entity.address)]
    renamed = (one for one in planned.moves if one.address in selection.passages and sees(one.address))
    slugs = (
        (one, ref.partition("/")[2])
        for one in (*removed, *planned.moves)
        for ref in references_of(draft, one)
    )
    names = [slug for entity, slug in slugs if entity.id[:4] in slug]
    texts = tuple(quote.text for quote in planned.passages)
    staying = (replace(located.quote(), text="\n".join(said)) for located, said in others.items())
    staying_notes = _hidden_parts(draft, selection)
    if routine:
        staying_notes.append(
            f"{routine} of its sentences also stand in many other sources, as part of a form, and stay there."
        )
    report = Forgotten(
        ref=selection.ref,
        passages=planned.passages,
        entities=tuple(sorted({entity.ref for entity in removed})),
        facts=sum(
            len(planned.erased.facts_of(draft, one)) for one in planned.erased.nodes if sees(one.address)
        ),
        renamed=tuple(sorted({planned.moves[one].address.ref for one in renamed})),
        elsewhere=() if everywhere else tuple(staying),
        in_git_history=bool(planned.in_git),
        dry_run=True,
        notes=(
            *_notes(draft, selection),
            *staying_notes,
            *_written_links(draft, removed, planned.erased),
            *(planned.git_notes if planned.in_git is None else ()),
        ),
        named=planned.named,
        revived=planned.revived,
        plan=digest(
            *(f"{quote.ref} {quote.text}" for quote in planned.passages), *(one.ref for one in planned.named)
        ),
    )
    sought = Sought(texts, (*(selection.person.names if selection.person else ()), *names))
    return selection, report, sought, bool(staying_notes or (restated and not everywhere))


def _hidden_parts(draft: Draft, selection: Selection) -> list[str]:
    """The stand-ins in a source's open part have told the caller already that it has protected sections."""
    going = filter(None, map(draft.view.at, selection.entities))
    twins = (part for entity in going for part in parts_of(draft, entity))
    if all(twin.address in selection.entities for twin in twins):
        return []
    return ["Its protected parts stay, because you may not read them. The memory's owner can forget them."]


def _written_links(draft: Draft, removed: list[Entity], erased: Erased) -> list[str]:
    """A wikilink or a header field is its author's words, so it stays."""
    near = (near for entity in removed for near in mentions(draft.callers_view, entity))
    naming = {one.entity for one in near if one.basis == NAMED and not one.outgoing}
    refs = sorted({one.ref for one in naming - erased.nodes.keys()})
    if not refs:
        return []
    listed = ", ".join(refs[:_MOST_NAMED]) + (" and others" if len(refs) > _MOST_NAMED else "")
    return [f"Links written in {listed} still name it; `smf lint` shows the lines to edit."]


def _notes(draft: Draft, selection: Selection) -> list[str]:
    person = selection.person
    if person and any(map(person.is_in_record, listed_people(draft.store.settings))):
        return [f"{SETTINGS} still lists them under [people]; edit it to take their access away."]
    return []
