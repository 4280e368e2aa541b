"""Changing the people, groups and scopes of `smf.toml`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from smf.domain.entities import PROTECTED
from smf.domain.errors import BadInput, NotFound, Refused
from smf.domain.levels import (
    ALL_SCOPES,
    DEFAULT_LEVEL,
    LEVELS,
    MAIN_TREE,
    audience_for,
    audience_of,
    rank,
    readers_of,
)
from smf.domain.names import slugify
from smf.policy import access, people, scope
from smf.store import audiences
from smf.store.layout import SETTINGS
from smf.workspace.workspace import Workspace

ACTION = "configure"


def require_owner(workspace: Workspace, doing: str) -> None:
    if workspace.identity is not None:
        raise Refused(f"Someone who reads under a name may not {doing}.", "Run it without --as.")


def set_person(
    workspace: Workspace, name: str, clearance: str | None, groups: Sequence[str] | None, steward: bool | None
) -> None:
    if not name.strip():
        raise BadInput("The person's name is empty.", "Give a name.")
    people.listed_people(workspace.store.settings)
    listed = workspace.store.settings.tables.get("people", {})
    key = next((key for key in listed if slugify(key) == slugify(name)), slugify(name))
    changes: dict[tuple[str, ...], Any] = {}
    if clearance is None and groups is None and key not in listed:
        clearance = DEFAULT_LEVEL
    if clearance is not None:
        changes["people", key, "clearance"] = LEVELS[rank(clearance)]
    if groups is not None:
        changes["people", key, "groups"] = [slugify(group) for group in groups if group.strip()]
    if steward is not None:
        changes["people", key, "steward"] = steward
    _configure(workspace, changes)


def set_unix_group(workspace: Workspace, audience: str, group: str) -> None:
    """`internal` and `public` share the main tree, which the root's own mode guards."""
    require_owner(workspace, "change who may read")
    store, number = workspace.store, audiences.group_id(group)
    if audience not in LEVELS and not readers_of(audience):
        raise BadInput(
            f"{audience!r} is not an audience.", "Give a level, or a folder name such as for-alice+hr."
        )
    audience = audience_of(audience) if audience in LEVELS else audience_for(readers_of(audience))
    folder = store.root if audience == MAIN_TREE else f"{store.root}/{PROTECTED}/{audience}"
    with store.writing():
        if os.path.isdir(folder):
            audiences.guard(folder, number)
    _configure(workspace, {("audiences", audience or "internal"): group})


def set_retired(workspace: Workspace, word: str, *, retired: bool) -> str:
    name = scope.resolve(word, workspace.author)
    if name is None or name == ALL_SCOPES:
        raise BadInput(f"`{word}` cannot be retired or restored.", "Name one scope; `smf scope` lists them.")
    held = access.retired_scopes(workspace.store.settings)
    if name not in held and not workspace.read(lambda view: view.select("e.scope = ? LIMIT 1", name), name):
        raise NotFound(f"Nothing is kept in the scope {name}.", "`smf scope` lists the scopes.")
    _configure(workspace, {("scopes", "retired"): sorted(held | {name} if retired else held - {name})})
    return name


def _configure(workspace: Workspace, changes: Mapping[tuple[str, ...], Any]) -> None:
    from smf.store.root import configure

    require_owner(workspace, f"change {SETTINGS}")
    with workspace.alone():
        configure(workspace.store, changes, workspace.now(), workspace.author, ACTION)
