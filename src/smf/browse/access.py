"""Showing who sees what, and who changed it."""

import grp
import os
import pwd
import stat
from collections.abc import Callable, Iterator
from typing import Any

from smf.domain.entities import PROTECTED, Entity
from smf.domain.levels import Reader, readers_of
from smf.domain.outcomes import Access, Audience, Audited, Scope, Visibility
from smf.index.listings import counts_by_audience, counts_by_scope
from smf.index.view import View
from smf.policy import access
from smf.policy.scope import SHARED
from smf.store import audiences, audit


def overview(view: View) -> Access:
    """The listed people and each audience's folder. A protected one that shows the reader nothing is left
    out.
    """
    store = view.index.store
    counts = counts_by_audience(view)
    folders = {".": "", **{folder: os.path.basename(folder) for folder in audiences.folders(store.root)}}
    listed = access.listed_people(store.settings)
    is_narrowed = view.reader.identity is not None
    return Access(
        tuple(person for name, person in listed.items() if not is_narrowed or name in view.reader.names),
        tuple(
            _audience(store.root, folder, counts.get(name, 0))
            for folder, name in folders.items()
            if not is_narrowed or name in counts or not folder.startswith(PROTECTED)
        ),
    )


def visibility(view: View, entity: Entity) -> Visibility:
    """An entity's level and scope, and which of the listed people may read it."""
    settings, audience = view.index.store.settings, entity.address.audience
    readers = (access.reader_for(settings, name, SHARED) for name in access.listed_people(settings))
    allowed = (
        r for r in readers if r.may_read(audience, entity.level) and not r.is_stranger_to(entity.scope)
    )
    return Visibility(
        ref=entity.ref,
        level=entity.level,
        readers=readers_of(audience),
        scope=entity.scope,
        people=tuple(reader.identity or "" for reader in allowed),
        path=f"{entity.address.path}.md" if entity.single_file else entity.address.path,
    )


def scopes(view: View, usual: Reader) -> list[Scope]:
    """The scopes, with how many entities each holds. `usual` is the reader as they are without `--scope`."""
    counts: dict[str | None, int] = dict.fromkeys([None, usual.scope, *sorted(usual.retired)], 0)
    counts.update(counts_by_scope(View(view.index, usual)))
    return [
        Scope(scope or SHARED, count, usual.has_in_scope(scope), scope in usual.retired)
        for scope, count in counts.items()
        if not usual.is_stranger_to(scope) and (count or scope not in usual.retired or usual.identity is None)
    ]


def audit_trail(view: View, entity: Entity | None) -> Iterator[Audited]:
    """The recorded writes, newest first. A named reader gets their own, and those to what they may see."""
    identity = view.reader.identity
    for line in audit.newest_first(view.index.store.root):
        changed, removed = line.get("changed", []), line.get("removed", 0)
        if entity and entity.id not in changed:
            continue
        refs = sorted({found.ref for name in changed for found in view.with_id(name)})
        is_own = identity is None or line.get("by") == identity
        if is_own or (refs and _sees_all(view, changed) and not removed):
            at, by, action = (str(line.get(name, "")) for name in ("at", "by", "action"))
            yield Audited(at, by, int(line.get("uid", -1)), action, tuple(refs), removed)


def _sees_all(view: View, ids: list[str]) -> bool:
    """A protected write may touch an open entity too, and must not show through that."""
    return all(view.with_id(name) for name in ids)


def _audience(root: str, folder: str, entities: int) -> Audience:
    status = os.stat(f"{root}/{folder}")
    owner, group = _named(pwd.getpwuid, status.st_uid), _named(grp.getgrgid, status.st_gid)
    return Audience(folder, stat.filemode(status.st_mode), owner, group, entities)


def _named(look_up: Callable[[int], Any], number: int) -> str:
    try:
        return str(look_up(number)[0])
    except KeyError:
        return str(number)
