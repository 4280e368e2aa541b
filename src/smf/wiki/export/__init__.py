"""`smf export`: writing what a reader may see into a folder, whole or not at all.

Each format is a module of this package with a `files_of` function, listed in `FORMATS`.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory

from smf.domain.entities import PROTECTED
from smf.domain.errors import BadInput
from smf.domain.levels import ALL_SCOPES, DEFAULT_LEVEL, rank
from smf.index.view import View
from smf.store import files
from smf.store.layout import STATE
from smf.wiki.export import graphml, jsonl, topics, vault
from smf.wiki.export.contents import Contents
from smf.wiki.results import Written
from smf.workspace.workspace import Workspace

Writer = Callable[[Contents], Iterator[tuple[str, str]]]
"""Yields each file's path and text. When a path comes again, the text is appended."""

FORMATS: dict[str, Writer] = {
    "obsidian": vault.files_of,
    "topics": topics.files_of,
    "graphml": graphml.files_of,
    "jsonl": jsonl.files_of,
}
_MANIFEST = ".smf-export"


def export(workspace: Workspace, folder: str, format: str, level: str | None, scope: str | None) -> Written:
    if format not in FORMATS:
        raise BadInput(f"{format!r} is not an export format.", f"Use one of: {', '.join(FORMATS)}.")
    folder = _destination(workspace, folder)
    earlier = _earlier_files(folder)
    workspace.with_index(partial(workspace.index.refresh, thorough=True))
    os.makedirs(os.path.dirname(folder), exist_ok=True)
    home = folder if os.path.isdir(folder) else os.path.dirname(folder)
    with TemporaryDirectory(prefix=".smf-export-", dir=home) as staging:

        def stage(view: View) -> tuple[Contents, list[str]]:
            contents = Contents(_narrowed(view, level), workspace.gate.mask)
            return contents, _stage(f"{staging}/new", FORMATS[format](contents))

        # Writers wait, so that the export is of one moment.
        with workspace.alone(), workspace.store.reading():
            contents, paths = workspace.read(stage, scope or ALL_SCOPES)
        is_protected = any(rank(entity.level) > rank(DEFAULT_LEVEL) for entity in contents.entities)
        _publish(f"{staging}/new", folder, paths, earlier, private=is_protected)
    return Written(folder, format, len(contents.first_of_each), len(paths))


def _narrowed(view: View, level: str | None) -> View:
    """The view cut down to a level. What is kept for named readers then stays out too."""
    if level is None:
        return view
    reader = view.reader
    clearance = min(level, reader.clearance, key=rank)
    identity = reader.identity or ""
    return View(view.index, replace(reader, identity=identity, clearance=clearance, names=frozenset()))


def _destination(workspace: Workspace, given: str) -> str:
    if not given.strip() or "\0" in given:
        raise BadInput("The export's path is empty.", "Name a new or empty folder.")
    folder = os.path.realpath(os.path.expanduser(given))
    top = os.path.relpath(folder, workspace.store.root).split("/")[0]
    if top in (".", STATE, PROTECTED, *workspace.store.schema.types):
        raise BadInput(f"{given} lies among the memory's own files.", "Name a folder outside it.")
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise BadInput(f"{given} is a file.", "Name a new or empty folder.")
    return folder


def _earlier_files(folder: str) -> set[str]:
    """What an earlier export wrote here. Anything else, or anything edited since, is not ours to replace."""
    try:
        listed = dict(json.loads(files.read_bytes(f"{folder}/{_MANIFEST}") or b"{}"))
    except (ValueError, TypeError):
        listed = {}
    found = set()
    for home, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        links = [name for name in folders if os.path.islink(f"{home}/{name}")]
        for name in (name for name in names + links if not name.startswith(".")):
            path = os.path.relpath(f"{home}/{name}", folder)
            if (
                os.path.islink(f"{home}/{name}")
                or path not in listed
                or listed[path] != _digest(folder, path)
            ):
                cause = "has been edited since it was exported" if path in listed else "is not from an export"
                raise BadInput(
                    f"{folder}/{path} {cause}.", "Name a new or empty folder. Nothing was written."
                )
            found.add(path)
    return found


def _stage(folder: str, pieces: Iterator[tuple[str, str]]) -> list[str]:
    shutil.rmtree(folder, ignore_errors=True)
    os.makedirs(folder)
    paths: dict[str, None] = {}
    for path, text in pieces:
        if path not in paths:
            os.makedirs(os.path.dirname(f"{folder}/{path}"), exist_ok=True)
            paths[path] = None
        files.write_bytes(f"{folder}/{path}", text.encode("utf-8", "backslashreplace"), append=True)
    files.write_bytes(f"{folder}/{_MANIFEST}", json.dumps({p: _digest(folder, p) for p in paths}).encode())
    return list(paths)


def _publish(staged: str, folder: str, paths: list[str], earlier: set[str], *, private: bool) -> None:
    files.flush([f"{staged}/{path}" for path in (*paths, _MANIFEST)])
    is_new = not os.path.isdir(folder)
    if private:
        os.chmod(staged if is_new else folder, 0o700)
    if is_new:
        os.rename(staged, folder)
        return
    for path in earlier.difference(paths):
        os.unlink(f"{folder}/{path}")
        if (home := os.path.dirname(path)) and not os.listdir(f"{folder}/{home}"):
            os.rmdir(f"{folder}/{home}")
    # Obsidian keeps the user's own settings in its dot folder.
    for path in (*(p for p in paths if p[0] != "." or not os.path.lexists(f"{folder}/{p}")), _MANIFEST):
        os.makedirs(os.path.dirname(f"{folder}/{path}"), exist_ok=True)
        os.replace(f"{staged}/{path}", f"{folder}/{path}")


def _digest(folder: str, path: str) -> str:
    with open(f"{folder}/{path}", "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
