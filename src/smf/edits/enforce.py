"""Carrying out what the files ask for but do not yet show: tombstones from a merge, and marked sections."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from smf.domain import sections as marked
from smf.domain.entities import PROTECTED, Address, Entity, Node, Problem
from smf.domain.sections import tags_in
from smf.edits import sections
from smf.edits.forget.run import ACTION
from smf.edits.forget.strays import erase_outdated, erase_restored, erase_strays, find_strays
from smf.edits.protect import RUN_SYNC, UNMOVED_SECTION
from smf.store import files
from smf.store.layout import CONTENT
from smf.store.tree import Store
from smf.workspace import derived
from smf.workspace.draft import Draft
from smf.workspace.workspace import Workspace


def enforce(workspace: Workspace) -> list[tuple[Address, str]]:
    """Returns each entity that it changed, with a sentence that says how."""
    nodes = _overdue(workspace.store)
    if not nodes and not find_strays(workspace.store):
        return []
    restored = [node for node in nodes if workspace.store.tombstones.is_overdue(node)]
    done = [(node.address, f"Erased again what was forgotten in {node.address.type}/.") for node in restored]
    derived.reindex(workspace)
    if restored:
        for erase in (erase_restored, erase_outdated):
            workspace.write(partial(_erase_again, erase=erase, addresses=[node.address for node in restored]))
    workspace.write(_erase_strays)
    for node in filter(_has_sections, nodes):
        workspace.write(partial(_protect, address=node.address))
        found = marked.split(node.content, node.meta.level)[1]
        doubts = {f" One is {each.level}, because {each.doubt}." for each in found if each.doubt}
        said = f"Moved the marked sections of {node.path} under {PROTECTED}/.{''.join(sorted(doubts))}"
        done.append((node.address, said))
    return done


def problems(store: Store) -> Iterator[tuple[Node, Problem]]:
    for node in _overdue(store):
        problem = "holds again what was forgotten" if store.tombstones.is_overdue(node) else UNMOVED_SECTION
        yield node, Problem(node.path, problem, RUN_SYNC, True)


def _overdue(store: Store) -> list[Node]:
    store.tombstones.refresh()
    suspects = (one for one in store.addresses() if store.tombstones.stamp or _may_be_marked(store, one))
    nodes = filter(None, map(store.read_as_written, suspects))
    return [node for node in nodes if store.tombstones.is_overdue(node) or _has_sections(node)]


def _may_be_marked(store: Store, address: Address) -> bool:
    home = f"{store.root}/{address.path}"
    try:
        data = files.read_bytes(f"{home}/{CONTENT}") or files.read_bytes(f"{home}.md") or b""
    except OSError:
        return False
    # Without its zeros, UTF-16 spells a marker as UTF-8 does.
    return bool(tags_in(data.replace(b"\0", b"").decode(errors="replace")))


def _has_sections(node: Node) -> bool:
    return not node.meta.transcript and bool(marked.split(node.content, node.meta.level)[1])


def _erase_again(
    draft: Draft, erase: Callable[[Draft, list[Node]], None], addresses: Sequence[Address]
) -> None:
    with draft.store.as_written():
        erase(draft, list(filter(None, map(draft.store.read, addresses))))
    draft.edits.batch.action = ACTION


def _erase_strays(draft: Draft) -> None:
    with draft.store.as_written():
        erase_strays(draft)
    draft.edits.batch.action = ACTION


def _protect(draft: Draft, address: Address) -> None:
    with draft.store.as_written():
        if node := draft.store.read(address):
            sections.move_out(draft, Entity.described(address, node.meta, node.single_file), node.meta.level)
    draft.edits.batch.action = sections.ACTION
    draft.edits.erases = True
