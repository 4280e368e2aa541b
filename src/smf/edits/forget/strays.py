"""Erasing what another clone wrote about an entity before it learned that the entity was forgotten."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from smf.domain import sentences, tombstones
from smf.domain.entities import Address, Entity, Meta, Node
from smf.domain.facts import Fact, Ledger, Verdict
from smf.domain.passages import Record
from smf.edits.forget import erasure
from smf.edits.forget.selection import Selection
from smf.store import files
from smf.store.edits import planned_lines
from smf.store.layout import ABSTRACT, FACTS, PROVENANCE, RELATED
from smf.store.search import citations
from smf.store.tree import Store
from smf.workspace import origins, removal
from smf.workspace.draft import Draft

L = TypeVar("L", Fact, Record)


@dataclass(frozen=True, slots=True)
class Strays:
    refs: set[str]
    """Of forgotten entities."""
    holders: list[Address]
    """The entities whose links or verdicts name them."""
    husks: list[Address]
    """The folders that git made again to hold an inverse link."""


def find_strays(store: Store) -> Strays | None:
    """From the files alone, so that finding none costs no write."""
    if not store.tombstones.stamp:
        return None
    nodes = {
        one: store.read_as_written(one) for one in store.addresses() if store.tombstones.concern(one.slug)
    }
    alive = {ref for node in nodes.values() if node for ref in (node.address.ref, *node.meta.formerly)}
    alive |= {one.ref for one in nodes if not _holds_only_links(store, one)}
    husks = [one for one in nodes if one.ref not in alive]
    cited = citations(store, (PROVENANCE, FACTS))
    refs = {*filter(store.tombstones.concern, cited), *(husk.ref for husk in husks)} - alive
    holders = sorted({one for ref in refs for one in cited.get(ref, ())})
    return Strays(refs, holders, husks) if refs else None


def erase_strays(draft: Draft) -> None:
    if (strays := find_strays(draft.store)) is None:
        return
    gone = {ref for ref in strays.refs if not draft.view.named(ref)}
    for husk in (husk for husk in strays.husks if husk.ref in gone):
        draft.remove(Entity.described(husk, Meta(husk.slug.rpartition("-")[2], "")))
    for holder in filter(None, (origins.entity_at(draft, address) for address in strays.holders)):
        removal.erase_edges(draft, holder, gone)
        _drop_verdicts(draft, holder, gone)
    draft.edits.erases = bool(draft.edits.touched)


def _holds_only_links(store: Store, address: Address) -> bool:
    """A source that has merely lost its `content.md` still holds what someone may want back."""
    names = {entry.name for entry in files.entries(f"{store.root}/{address.path}")}
    return bool(names) and names <= {RELATED, PROVENANCE, ABSTRACT}


def _drop_verdicts(draft: Draft, holder: Entity, gone: set[str]) -> None:
    lines = draft.node(holder).ledger.lines()
    kept = [
        line
        for line in lines
        if not isinstance(line, Verdict)
        or gone.isdisjoint(ref.partition("#")[0] for ref in (line.new, line.old))
    ]
    if kept != lines:
        draft.edits.set_lines(holder, kept)


def erase_restored(draft: Draft, nodes: list[Node]) -> None:
    """Erase the passages and sentences that a merge or a backup has put back."""
    selection = Selection()
    for node in nodes:
        _add_restored(draft, selection, node)
    if selection:
        erasure.erase(draft, selection)


def erase_outdated(draft: Draft, nodes: list[Node]) -> None:
    """Git keeps both sides' lines, so the facts and checksums of a forgotten wording return without it."""
    selection, followed = Selection(), {}
    for node in nodes:
        outdated = tombstones.outdated_checksums(draft.store.tombstones.of_node(node), node)
        texts = {passage.id: passage.text for passage in node.passages}
        if outdated and (entity := origins.entity_at(draft, node.address)):
            followed[entity] = outdated
            selection.passages[node.address] = set()
            selection.facts[node.address] = {
                fact.id
                for fact in node.ledger.facts.values()
                if not outdated.isdisjoint(fact.passages.items())
                and not any(sentences.stating(texts.get(name, ""), fact.text) for name in fact.passages)
            }
    if followed:
        erasure.erase(draft, selection)
    for entity, outdated in followed.items():
        node, draft.edits.erases = draft.node(entity), True
        now = {passage.id: passage.checksum for passage in node.passages}
        lines = Ledger.of(planned_lines(draft.edits, entity)).lines()
        draft.edits.set_lines(
            entity, [_renewed(line, outdated, now) if isinstance(line, Fact) else line for line in lines]
        )
        # A checksum vouches for its text, so a line of provenance is not given that of a hand edit.
        draft.rewrite_records(entity, [_renewed(record, outdated, {}) for record in node.records])


def _renewed(line: L, outdated: set[tuple[str, str]], now: Mapping[str, str]) -> L:
    held = line.passages.items()
    return replace(
        line, passages={name: now.get(name, "") if (name, was) in outdated else was for name, was in held}
    )


def _add_restored(draft: Draft, selection: Selection, node: Node) -> None:
    found = tombstones.restored(draft.store.tombstones.of_node(node), node)
    for passage in (passage for passage in node.passages if passage.id in found):
        going = found[passage.id]
        left = replace(passage, text=sentences.without(passage.text, going)) if going else None
        # A merge may have kept the wording without the sentence too.
        if going and left and all(other.checksum != left.checksum for other in node.passages):
            selection.cut(node, passage, going)
        else:
            selection.passages.setdefault(node.address, set()).add(passage.id)
