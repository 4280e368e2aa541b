"""Plain text, kept as one document."""

from collections.abc import Iterator

from smf.domain.header import split_header
from smf.domain.sources import Document
from smf.sources.documents import read_document, title_of
from smf.sources.entry import Entry
from smf.sources.layout import with_tables
from smf.sources.reader import Found, ReadOptions

ORDER = 100

# Source code, logs and data are text too, but stored raw they would bury what people wrote.
_SUFFIXES = frozenset({"", ".txt", ".text", ".rst", ".org", ".adoc", ".asciidoc"})
_NOT_PROSE = ("<?xml", "{\\rtf", "#!", "-----BEGIN ")


def recognises(entry: Entry) -> bool:
    # `Minutes 2026.03.02` has no suffix, whatever follows its last dot.
    named_as_text = entry.suffix in _SUFFIXES or entry.suffix[1:].isdigit() or " " in entry.suffix
    return named_as_text and not entry.head.startswith(_NOT_PROSE)


def read(entry: Entry, options: ReadOptions) -> Iterator[Found]:
    text = with_tables(entry.text())
    name = entry.stem if entry.suffix[1:].isalpha() else entry.basename
    title = title_of(entry, split_header(text)[1], name, has_headings=False)
    first_line = text.lstrip().partition("\n")[0][:100]
    return read_document(entry, Document(entry.origin, title, text, line=1), options.date_order, first_line)
