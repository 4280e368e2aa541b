"""A file packed with all that its reader asks about it, to be read by another process or host."""

import io
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from smf.domain.entities import Exported
from smf.domain.errors import BadInput
from smf.domain.levels import stricter
from smf.domain.sources import Conversation, Document, Note, Skipped
from smf.sources.entry import Entry
from smf.sources.reader import SPREAD_OVER_FILES, Found, ReadOptions, reader_for

MOST_BYTES = 16_000_000
"""A larger file is streamed, since a parcel and all that is read from it are held at once."""
# PDFium may not be entered by two threads, and a Dask worker has several.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True, slots=True)
class Parcel:
    name: str
    place: str
    folder: str | None
    in_vault: bool
    data: bytes
    notes: tuple[Note | Skipped, ...]
    level: str | None
    format: str
    options: ReadOptions


def can_travel(entry: Entry, format: str) -> bool:
    """An export of smf's own holds protected entities, and little to parse."""
    return entry.size <= MOST_BYTES and format not in (*SPREAD_OVER_FILES, "smf-export")


def pack(entry: Entry, format: str, options: ReadOptions) -> Parcel:
    folder = entry.parent.name if entry.parent else None
    asked = ReadOptions(options.format, options.date_order)
    return Parcel(
        entry.name,
        entry.place,
        folder,
        entry.in_vault,
        entry.data(),
        tuple(entry.notes),
        entry.level,
        format,
        asked,
    )


def read_parcel(parcel: Parcel) -> list[Found]:
    parent = None if parcel.folder is None else Entry(parcel.folder, "")
    entry = Entry(parcel.name, parcel.place, len(parcel.data), partial(io.BytesIO, parcel.data), parent)
    entry.notes, entry.in_vault, entry.level = list(parcel.notes), parcel.in_vault, parcel.level
    with _one_at_a_time:
        return list(entry.guarded(read_entry(entry, parcel.format, parcel.options)))


def read_entry(entry: Entry, format: str, options: ReadOptions) -> Iterator[Found]:
    found = None
    for found in reader_for(format).read(entry, options):
        yield _at_level(found, entry.level) if entry.level else found
    if found is None:
        reason = f"Read as {format}, it holds nothing that was said or written."
        yield entry.skipped(reason, harmless=not options.format)
    yield from (note for file in entry.files() for note in file.notes)


def _at_level(found: Found, level: str) -> Found:
    if isinstance(found, Exported):
        raise BadInput("An export brings its own levels.", "Take its header out.")
    if isinstance(found, Conversation | Document):
        return replace(found, level=stricter(level, found.level or level))
    return found
