"""Moving under `protected/` whatever asks for a higher level in its own text, and reporting what cannot move.

That covers entities, and loose pages: Markdown files in a type's folder that are part of no entity, such as
those in a subfolder.
"""

import os
from collections.abc import Iterator
from functools import partial

from smf.domain import sections
from smf.domain.entities import PROTECTED, RUN_SYNC, UNMOVED_SECTION, Address, Entity, Problem
from smf.domain.errors import SmfError
from smf.domain.header import split_header
from smf.domain.levels import ALL_SCOPES, DEFAULT_LEVEL, is_misplaced, rank
from smf.index.rows import UNSETTLED
from smf.index.view import View
from smf.lazy import lazy_imports
from smf.store import files, layout
from smf.store.layout import ABSTRACT, CONTENT, PARTS, SUPERSEDED
from smf.store.tree import Store
from smf.workspace.draft import Draft
from smf.workspace.workspace import Regenerate, Workspace

# `smf status` only asks what is unsettled, and should not wait for these to load.
with lazy_imports(__name__):
    from smf.edits.access import raise_level
    from smf.edits.enforce import enforce

_EVERY = -1


_LOOSE_FOLDER = "unread"
"""Where loose pages go. In a type's folder, one could block an entity or be taken for a part of it."""


def unsettled(view: View, limit: int = _EVERY) -> Iterator[tuple[Entity, Problem]]:
    """The entities that smf hides although others could read their files, each with the reason."""
    for entity in view.marked(UNSETTLED, limit):
        node = view.index.store.read_as_written(entity.address, links=False)
        if node is None or node.doubts:
            yield from ((entity, doubt) for doubt in (node.doubts if node else ()))
            continue
        problem, fix = f"is {node.meta.level}, but lies where others may read it", RUN_SYNC
        if not is_misplaced(entity.address.audience, node.meta.level):
            problem = UNMOVED_SECTION
        elif node.meta.evidence:
            fix = f"It has the readers of {node.meta.evidence[0].partition('#')[0]}: set the level there."
        yield entity, Problem(node.path, problem, fix, repairable=fix == RUN_SYNC)


def protect(workspace: Workspace, regenerate: Regenerate) -> list[str]:
    """Move all that asks for protection. Returns a sentence on each change that the caller may know of."""
    with workspace.as_owner() as whole:
        waiting = whole.read(lambda view: view.marked(UNSETTLED, _EVERY), ALL_SCOPES)
        # What was drawn from a source moves with it, so the sources go first.
        waiting.sort(key=lambda entity: whole.store.schema.role_of(entity.address.type) != "source")
        if waiting:
            # Pages are rewritten beforehand too: after a crash among the moves, nothing would ask for it.
            with whole.afterwards():
                regenerate(whole)
        done = [*enforce(whole), *filter(None, (_raise(whole, entity.address) for entity in waiting))]
        if done:
            with whole.afterwards():
                regenerate(whole)
        pages = list(_move_loose_pages(whole))
    seen = workspace.read(lambda view: [said for address, said in done if view.at(address)], ALL_SCOPES)
    return seen if workspace.identity else [*(said for _, said in done), *pages]


def level_asked(store: Store, path: str) -> str | None:
    """The level that a loose page asks for. None if it asks for none, or if the file is no loose page."""
    address = Address.from_path(path)
    if not path.endswith(".md") or not address or address.audience or address.type not in store.schema.types:
        return None
    if _is_read(store.root, address, path):
        return None
    try:
        data = files.read_bytes(f"{store.root}/{path}") or b""
    except OSError:
        return None
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")
    marked = (section.level for section in sections.split(text, DEFAULT_LEVEL)[1])
    level = max([split_header(text)[0].level or DEFAULT_LEVEL, *marked], key=rank)
    return level if rank(level) > rank(DEFAULT_LEVEL) else None


def loose_page_problem(path: str) -> Problem:
    return Problem(path, "asks for protection, but lies where others may read it", RUN_SYNC, True)


def loose_pages(store: Store) -> Iterator[tuple[str, str]]:
    """The path and level of each loose page that asks for protection."""
    for type_name in store.schema.types:
        for folder, _, names in os.walk(f"{store.root}/{type_name}"):
            for path in (f"{folder[len(store.root) + 1 :]}/{name}" for name in sorted(names)):
                if level := level_asked(store, path):
                    yield path, level


def _raise(workspace: Workspace, address: Address) -> tuple[Address, str] | None:
    """Move an entity to the level that it states. Returns its final address, and a sentence to report."""
    node = workspace.store.read_as_written(address, links=False)
    if node is None or node.doubts or not is_misplaced(address.audience, node.meta.level):
        return None
    try:
        moved = raise_level(workspace, address, node.meta.level)
    except SmfError as error:
        # The others must still be moved. This one stays closed, and is reported until it is.
        return address, f"Could not protect {node.path}. {error}"
    place = moved.entity.address
    return place, " ".join([f"Moved {node.path} to {place.folder}/.", *moved.notes])


def _move_loose_pages(workspace: Workspace) -> Iterator[str]:
    """Yields a sentence on each page, whether it moved or not."""
    for path, level in list(loose_pages(workspace.store)):
        target = f"{PROTECTED}/{level}/{_LOOSE_FOLDER}/{path}"
        try:
            workspace.write(partial(_move_page, path=path, target=target))
        except SmfError as error:
            yield f"Could not protect {path}. {error}"
        else:
            yield f"Moved {path}, which smf does not read, to {target}. Git keeps what was committed."


def _move_page(draft: Draft, path: str, target: str) -> None:
    draft.edits.batch.move(path, target)
    draft.edits.batch.action = "access"


def _is_read(root: str, address: Address, path: str) -> bool:
    """Whether smf reads the file as an entity, or as a part of one."""
    if layout.is_ignored(address.slug):
        return False
    if path == address.path:
        return not os.path.lexists(f"{root}/{path.removesuffix('.md')}/{CONTENT}")
    inner = path.removeprefix(f"{address.path}/")
    is_part = inner in (ABSTRACT, SUPERSEDED) or inner.startswith(f"{PARTS}/")
    homes = (f"{root}/{address.path}{end}" for end in (f"/{CONTENT}", ".md"))
    return inner == CONTENT or (is_part and any(map(os.path.lexists, homes)))
