"""What a reader is, and the table of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from smf.domain.entities import Exported
from smf.domain.errors import BadInput
from smf.domain.sources import Conversation, Document, Note, Skipped

if TYPE_CHECKING:
    from smf.domain.times import DateOrder
    from smf.sources.entry import Entry

Found = Conversation | Document | Exported | Skipped | Note
UNKNOWN_FORMAT = "not a format that smf reads"

BINARY, JSON, TEXT = "binary", "json", "text"

# Each format with the kind of file that it is. Readers are asked in this order, the strictest first.
FORMATS: dict[str, str] = {
    "smf-export": JSON,
    "claude-code": JSON,
    "codex": JSON,
    "chatgpt": JSON,
    "claude-ai": JSON,
    "slack": JSON,
    "mcp-memory": JSON,
    "messages": JSON,
    "jsonl": JSON,
    "docx": BINARY,
    "pdf": BINARY,
    "vtt": TEXT,
    "srt": TEXT,
    "mbox": TEXT,
    "eml": TEXT,
    "html": TEXT,
    "whatsapp": TEXT,
    "csv": TEXT,
    "transcript": TEXT,
    "markdown": TEXT,
    "text": TEXT,
}
SPREAD_OVER_FILES = frozenset({"slack", "eml", "mbox"})
"""One thread may span several files of these, so their readers get them all at once, as one folder."""


@dataclass(frozen=True, slots=True)
class ReadOptions:
    format: str | None = None
    """Read every file as this, instead of detecting its format."""
    date_order: DateOrder | None = None
    exclude: tuple[str, ...] = ()
    """Folders that are never read, such as the memory itself."""
    only: frozenset[str] | None = None
    """If given, the places of the only files on disk to read."""

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise BadInput(f"{self.format!r} is not a format.", f"Use one of: {', '.join(FORMATS)}.")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise BadInput(f"{self.date_order!r} is not a date order.", "Use dmy, mdy or ymd.")


class Reader(Protocol):
    def recognises(self, entry: Entry) -> bool:
        """Judge by the start of the content, cheaply."""

    def read(self, entry: Entry, options: ReadOptions) -> Iterator[Found]:
        """Yield a `Skipped` for a part that is broken; raise `BadInput` when the whole is."""


def reader_for(name: str) -> Reader:
    return cast(Reader, import_module(f"smf.sources.formats.{name.replace('-', '_')}"))


def detect(entry: Entry) -> str | None:
    return next(
        (name for name, kind in FORMATS.items() if entry.kind == kind and reader_for(name).recognises(entry)),
        None,
    )
