"""Going through the paths that the user named, and handing each file to its reader."""

import mimetypes
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import cast

from smf.domain.errors import BadInput
from smf.domain.sources import Skipped
from smf.sources.archive import Allowance, unpack
from smf.sources.disk import locate, open_path
from smf.sources.entry import Entry
from smf.sources.headers import recognised
from smf.sources.limits import MAX_ARCHIVE_DEPTH
from smf.sources.parcels import Parcel, can_travel, pack, read_entry
from smf.sources.reader import (
    BINARY,
    FORMATS,
    JSON,
    SPREAD_OVER_FILES,
    UNKNOWN_FORMAT,
    Found,
    ReadOptions,
    detect,
)
from smf.sources.records import first_problem
from smf.sources.side_files import without_side_files


@dataclass
class _Scope:
    """The disk, or one open archive."""

    depth: int = 0
    allowance: Allowance | None = None
    waiting: dict[tuple[str, str | None], list[Entry]] = field(default_factory=dict)
    """By format and level, the files that will be read together."""


class Walk:
    def __init__(
        self,
        paths: Iterable[str | os.PathLike[str]],
        options: ReadOptions,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self._paths = list(dict.fromkeys(map(locate, paths)))
        self._options = options
        self._on_progress = on_progress or (lambda done, total: None)
        self._done = self._total = 0
        self._packs = False

    def __iter__(self) -> Iterator[Found]:
        return cast(Iterator[Found], self._walk())

    def with_parcels(self) -> Iterator[Found | Parcel]:
        """A file that can be read elsewhere is packed, in place of what it holds."""
        self._packs = True
        return self._walk()

    def _walk(self) -> Iterator[Found | Parcel]:
        exclude = {os.path.realpath(folder) for folder in self._options.exclude}
        with ExitStack() as cleanup:
            roots = [open_path(path, exclude, cleanup) for path in self._paths]
            self._total = sum(map(_size, roots))
            yield from self._read_scope(roots, _Scope())
        self._on_progress(self._total, self._total)

    def _read_scope(self, roots: list[Entry], scope: _Scope) -> Iterator[Found | Parcel]:
        for root in roots:
            if root.open is None and not root.children and not root.refusal and self._options.only is None:
                yield root.skipped("It holds no files.", harmless=True)
            yield from self._visit(root, scope)
        for (name, level), files in scope.waiting.items():
            children = {str(n): file for n, file in enumerate(files)}
            together = Entry(files[0].name, "", children=children, level=level)
            yield from together.guarded(self._read(together, name))

    def _visit(self, entry: Entry, scope: _Scope) -> Iterator[Found | Parcel]:
        only = self._options.only
        if only is not None and not scope.depth and not entry.children and entry.place not in only:
            return
        if entry.refusal:
            yield entry.refusal
        elif entry.open is None:
            for child in without_side_files(entry):
                yield from self._visit(child, scope)
        else:
            yield from entry.guarded(self._open(entry, scope))

    def _open(self, entry: Entry, scope: _Scope) -> Iterator[Found | Parcel]:
        allowance = scope.allowance or Allowance.of(entry)
        with ExitStack() as cleanup:
            if inside := unpack(entry, allowance, cleanup):
                if scope.depth == MAX_ARCHIVE_DEPTH:
                    raise BadInput(f"Archives are nested more than {MAX_ARCHIVE_DEPTH} deep.", "Unpack it.")
                self._total += _size(inside) - entry.size
                yield from self._read_scope([inside], _Scope(scope.depth + 1, allowance))
            elif entry.size < 4096 and "".join(entry.head.split()) in ("", "[]"):
                yield entry.skipped("The file is empty.", harmless=True)
            else:
                yield from self._hand_over(*recognised(entry, self._format_of), scope)

    def _hand_over(self, entry: Entry, name: str | None, scope: _Scope) -> Iterator[Found | Parcel]:
        if not name:
            self._done += entry.size
            yield _unknown(entry, self._options.format)
        elif name in SPREAD_OVER_FILES:
            scope.waiting.setdefault((name, entry.level), []).append(entry)
        else:
            yield from self._read(entry, name)

    def _read(self, entry: Entry, name: str) -> Iterator[Found | Parcel]:
        for file in entry.files():
            file.on_read = self._reporter(self._done)
            self._done += file.size
        if self._packs and can_travel(entry, name):
            yield pack(entry, name, self._options)
        else:
            yield from read_entry(entry, name, self._options)
        self._on_progress(self._done, self._total)

    def _reporter(self, start: int) -> Callable[[int], None]:
        return lambda position: self._on_progress(start + position, self._total)

    def _format_of(self, entry: Entry) -> str | None:
        forced = self._options.format
        if not forced:
            return detect(entry)
        return forced if (entry.kind == BINARY) == (FORMATS[forced] == BINARY) else None


def _size(entry: Entry) -> int:
    return sum(file.size for file in entry.files())


def _unknown(entry: Entry, forced: str | None) -> Skipped:
    media = (mimetypes.guess_type(entry.basename)[0] or "").partition("/")[0]
    if media in ("image", "audio", "video", "font") and entry.kind == BINARY:
        return entry.skipped(f"It holds no text ({media}).", harmless=entry.parent is not None)
    if forced:
        return entry.skipped(f"It cannot be read as {forced}.")
    if entry.kind == JSON and (problem := first_problem(entry)):
        return entry.skipped(problem)
    if entry.suffix in (".csv", ".tsv"):
        return entry.skipped(
            "No row of this table names a speaker column and a text column. Add such a header."
        )
    return entry.skipped(f"{'JSON of this shape' if entry.kind == JSON else 'It'} is {UNKNOWN_FORMAT}.")
