"""Looking for what was forgotten everywhere that it could have stayed."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from smf.domain.entities import Address
from smf.domain.levels import ALL_SCOPES, Reader
from smf.index.index import has_leftovers
from smf.index.view import Located, View
from smf.store import files
from smf.store import search as traces
from smf.store.layout import ABSTRACT, SETTINGS, STATE
from smf.workspace.workspace import Workspace

MOST_PHRASES = 32
_PHRASE = re.compile(r"[^\n.!?。\"\\]{10,120}")
_SHORTEST_NEEDLE = 6
_MOST_ELSEWHERE = 1_000


@dataclass(frozen=True, slots=True)
class Sought:
    texts: tuple[str, ...]
    names: tuple[str, ...]
    """Of the person, and of the folders that are gone."""


def phrases(texts: Iterable[str]) -> list[str]:
    """Stretches that every file spells alike: the longest of each text first, up to a limit."""
    ranked = []
    for text in texts:
        found = (phrase.strip(" #>*-\r\t") for phrase in _PHRASE.findall(text) or text.split("\n")[:1])
        telling = [p for p in found if len(p) >= _SHORTEST_NEEDLE and not (p.isascii() and p.isalpha())]
        ranked += [(place, -len(p), p) for place, p in enumerate(sorted(telling, key=len, reverse=True))]
    return list(dict.fromkeys(phrase for _, _, phrase in sorted(ranked)))[:MOST_PHRASES]


def holding(view: View, phrase: str, limit: int = _MOST_ELSEWHERE) -> list[Located]:
    """The visible passages that hold a phrase, whatever its case."""
    keys = view.db.column(
        "SELECT key FROM passages CROSS JOIN entities e ON e.number = key >> 24 "
        f"WHERE {view.sees()} AND instr(lower(text), lower(?)) LIMIT ?",
        phrase,
        limit,
    )
    return list(view.passages(keys).values())


def verify(workspace: Workspace, sought: Sought) -> list[str]:
    """The files that still hold it. An index that does is thrown away and built again first."""
    needles = workspace.read(lambda view: _dead(View(view.index, Reader()), sought))
    root, index = workspace.store.root, workspace.index
    # Left from before SMF_INDEX_DIR was set, it would not be opened again to be cleaned.
    if index.home != workspace.store.private_folder:
        shutil.rmtree(f"{workspace.store.private_folder}/index", ignore_errors=True)
    with workspace.store.reading():
        found = [entry.path for entry in traces.below(root, (".git", STATE)) if traces.holds(entry, needles)]
    paths = [os.path.relpath(path, root) for path in found if path != f"{root}/{SETTINGS}"]
    paths = [path for path in paths if not _discard_if_generated(root, path)]
    if not paths and _in_index(workspace, needles, sought):
        workspace.with_index(index.reset)
        paths += [index.folder] if _in_index(workspace, needles, sought) else []
    own = (entry for entry in _state(workspace) if traces.holds(entry, needles))
    paths += [os.path.relpath(entry.path, root) for entry in own]
    return workspace.read(lambda view: [path for path in paths if _is_visible(view, path)], ALL_SCOPES)


def other_indexes(workspace: Workspace) -> int:
    folders = files.entries(f"{workspace.store.root}/{STATE}")
    return sum(entry.name.isdecimal() and entry.name != str(os.geteuid()) for entry in folders)


def _discard_if_generated(root: str, path: str) -> bool:
    address = Address.from_path(path)
    if address is None or path != f"{address.path}/{ABSTRACT}":
        return False
    with suppress(OSError):
        os.unlink(f"{root}/{path}")
    return not os.path.lexists(f"{root}/{path}")


def _dead(view: View, sought: Sought) -> list[bytes]:
    """What another passage says too is rightly still there."""
    names = [name for name in sought.names if len(name) >= _SHORTEST_NEEDLE and not _is_borne(view, name)]
    candidates = [*phrases(sought.texts), *names[:MOST_PHRASES]]
    return [text.encode() for text in candidates if not holding(view, text, 1) and not _is_borne(view, text)]


def _is_borne(view: View, name: str) -> bool:
    return bool(view.db.rows("SELECT 1 FROM names WHERE instr(key, lower(?)) LIMIT 1", name))


def _in_index(workspace: Workspace, needles: Sequence[bytes], sought: Sought) -> bool:
    index = workspace.index

    def search() -> bool:
        index.refresh()
        with index.store.reading(), index.lock.hold():
            index.db.scrub()
            return has_leftovers(index, sought.texts) or any(
                traces.holds(entry, needles) for entry in traces.below(index.folder)
            )

    return workspace.with_index(search)


def _state(workspace: Workspace) -> Iterable[os.DirEntry[str]]:
    """Logs and learned state. Other users' indexes clean themselves when they are next opened."""
    state = f"{workspace.store.root}/{STATE}"
    others = [entry.name for entry in files.entries(state) if entry.name.isdecimal()]
    return [*traces.below(state, others), *traces.below(workspace.index.home, ("index",))]


def _is_visible(view: View, path: str) -> bool:
    address = Address.from_path(path.removesuffix(".md"))
    is_entity = address is not None and View(view.index, Reader()).at(address) is not None
    return address is None or not is_entity or view.at(address) is not None
