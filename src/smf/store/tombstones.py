"""`forgotten.jsonl`: one for each audience, with a line for each entity that something was forgotten in."""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress

from smf.domain import tombstones
from smf.domain.entities import PROTECTED, Node, Problem
from smf.domain.markdown import CONFLICT_MARKER
from smf.domain.tombstones import Tombstone
from smf.store import audiences, codec, files
from smf.store.layout import FORGOTTEN

_SHORTEST_SUFFIX = 4


def path_for(audience: str) -> str:
    return f"{PROTECTED}/{audience}/{FORGOTTEN}" if audience else FORGOTTEN


def dump(tombstone: Tombstone) -> str:
    names = ("id", "at", "by", "entity", "source", "unnamed", "day", "slug", "outline", "gaps", "points")
    data = {name: getattr(tombstone, name) for name in names}
    for name in ("passages", "header"):
        data[name] = [[trace.id, *trace.shape, trace.nth, trace.of] for trace in getattr(tombstone, name)]
    return codec.dump_line(data)


class Tombstones:
    """The tombstones that this user may read, oldest first. The files are parsed only when that is needed."""

    def __init__(self, root: str) -> None:
        self._root = root
        self.paths: list[str] = []
        self._parsed: _Parsed | None = None
        self.stamp = ""
        """Text that changes whenever the tombstones do; empty while there are none."""

    def refresh(self) -> None:
        """Notice whether the files have changed."""
        found = {}
        for path in (FORGOTTEN, *(f"{folder}/{FORGOTTEN}" for folder in audiences.folders(self._root))):
            with suppress(OSError):
                status = os.lstat(f"{self._root}/{path}")
                found[path] = (status.st_size, status.st_ctime_ns)
        stamp = f"{zlib.crc32(os.fsencode(repr(found))):x}" if found else ""
        if stamp != self.stamp:
            self.stamp, self.paths, self._parsed = stamp, list(found), None

    @property
    def all(self) -> list[Tombstone]:
        return self._load().all

    @property
    def problems(self) -> list[Problem]:
        return self._load().problems

    def of_source(self, marks: Iterable[str]) -> set[int]:
        """The positions in `all` of the tombstones that have any of these marks or sentence shapes."""
        by_mark = self._load().by_mark
        return {at for mark in marks for at in by_mark.get(mark, ())}

    def of_node(self, node: Node) -> list[Tombstone]:
        parsed = self._load()
        places = {at for mark in tombstones.entity_marks(node) for at in parsed.by_mark.get(mark, ())}
        return [parsed.all[at] for at in sorted(places)]

    def restored_in(self, node: Node) -> set[str]:
        """The ids of the passages that hold again what was forgotten."""
        found = self.of_node(node) if self.stamp else []
        return set(tombstones.restored(found, node)) if found else set()

    def is_overdue(self, node: Node) -> bool:
        """Whether something forgotten has come back into an entity's text, facts or provenance."""
        found = self.of_node(node) if self.stamp else []
        return bool(
            found and (tombstones.restored(found, node) or tombstones.outdated_checksums(found, node))
        )

    def touching(self, slug: str) -> int:
        """How many tombstones may concern an entity, going by its slug's suffix, the start of its id."""
        return self._load().by_suffix.get(slug.rpartition("-")[2][:_SHORTEST_SUFFIX], 0) if self.stamp else 0

    def concern(self, name: str) -> bool:
        """Whether a slug or a reference may be that of an entity in which something was forgotten."""
        slug, suffix = name.rpartition("/")[2], name.rpartition("-")[2]
        if self.stamp and tombstones.slug_shape(slug) in self._load().slugs:
            return True
        return bool(self.touching(name)) and any(
            mark.startswith(suffix) for tombstone in self.all for mark in tombstone.entity[:1]
        )

    def _load(self) -> "_Parsed":
        if self._parsed is None:
            self._parsed = _Parsed(self._root, self.paths)
        return self._parsed


class _Parsed:
    def __init__(self, root: str, paths: list[str]) -> None:
        self.problems: list[Problem] = []
        once = {tombstone.id: tombstone for path in paths for tombstone in self._read(root, path)}
        self.all = list(once.values())
        self.by_mark: dict[str, list[int]] = {}
        self.by_suffix: dict[str, int] = {}
        self.slugs = {tombstone.slug for tombstone in self.all}
        for position, tombstone in enumerate(self.all):
            for mark in (*tombstone.entity, *tombstone.source, *tombstone.outline):
                self.by_mark.setdefault(mark, []).append(position)
            for suffix in (mark[:_SHORTEST_SUFFIX] for mark in tombstone.entity[:1]):
                self.by_suffix[suffix] = self.by_suffix.get(suffix, 0) + 1

    def _read(self, root: str, path: str) -> list[Tombstone]:
        found = []
        text = (files.read_bytes(f"{root}/{path}") or b"").decode("utf-8-sig", "replace")
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip() and not CONFLICT_MARKER.fullmatch(line.strip()):
                try:
                    found.append(_load(line))
                except (ValueError, TypeError, LookupError):
                    fix = "Restore the line; without it, an import can bring back what was forgotten."
                    self.problems.append(Problem(f"{path}:{number}", "is not a tombstone", fix))
        return found


def _load(line: str) -> Tombstone:
    given = {name: value for name, value in codec.load_object(line).items() if value is not None}
    data = {"at": "", "by": "", "entity": []} | given
    for name in ("passages", "header"):
        # On disk, a passage's shape is spread out between its id and its place.
        data[name] = [[row[0], row[1:-2], *row[-2:]] for row in data.get(name, ())]
    tombstone = codec.convert(data, Tombstone, lists=("entity", "source", "unnamed", "outline"))
    if not all(0 <= trace.nth < trace.of for trace in (*tombstone.passages, *tombstone.header)):
        raise ValueError("a passage's place lies outside its count")
    return tombstone
