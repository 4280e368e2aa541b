"""Pages that lie in a type's folder where smf reads none, such as a subfolder, and yet ask for protection."""

import os
from collections.abc import Iterator
from functools import partial

from smf.domain import sections
from smf.domain.entities import PROTECTED, Address, Problem
from smf.domain.errors import SmfError
from smf.domain.header import split_header
from smf.domain.levels import DEFAULT_LEVEL, rank
from smf.store import files, layout
from smf.store.layout import ABSTRACT, CONTENT, PARTS, SUPERSEDED
from smf.store.tree import Store
from smf.workspace.draft import Draft
from smf.workspace.workspace import Workspace

_FOLDER = "unread"
"""Among the types' folders a page could be in the way of an entity, or be taken for a part of one."""


def level_asked(store: Store, path: str) -> str | None:
    """None for a file that asks for no protection, and for one that is protected with its entity."""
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


def problem(path: str) -> Problem:
    return Problem(path, "asks for protection, but lies where others may read it", "Run `smf sync`.", True)


def waiting(store: Store) -> Iterator[tuple[str, str]]:
    """Each with its level."""
    for type_name in store.schema.types:
        for folder, _, names in os.walk(f"{store.root}/{type_name}"):
            for path in (f"{folder[len(store.root) + 1 :]}/{name}" for name in sorted(names)):
                if level := level_asked(store, path):
                    yield path, level


def move_all(workspace: Workspace) -> Iterator[str]:
    """Yields a sentence on each."""
    for path, level in list(waiting(workspace.store)):
        target = f"{PROTECTED}/{level}/{_FOLDER}/{path}"
        try:
            workspace.write(partial(_move, path=path, target=target))
        except SmfError as error:
            yield f"Could not protect {path}. {error}"
        else:
            yield f"Moved {path}, which smf does not read, to {target}. Git keeps what was committed."


def _move(draft: Draft, path: str, target: str) -> None:
    draft.edits.batch.move(path, target)
    draft.edits.batch.action = "access"


def _is_read(root: str, address: Address, path: str) -> bool:
    if layout.is_ignored(address.slug):
        return False
    if path == address.path:
        return not os.path.lexists(f"{root}/{path.removesuffix('.md')}/{CONTENT}")
    inner = path.removeprefix(f"{address.path}/")
    is_part = inner in (ABSTRACT, SUPERSEDED) or inner.startswith(f"{PARTS}/")
    homes = (f"{root}/{address.path}{end}" for end in (f"/{CONTENT}", ".md"))
    return inner == CONTENT or (is_part and any(map(os.path.lexists, homes)))
