"""What the readers of documents share: a document's date, its level, and its parts if it is too long."""

import re
from collections.abc import Iterator
from dataclasses import replace

from smf.domain.errors import BadInput
from smf.domain.header import Header, split_header
from smf.domain.levels import stricter
from smf.domain.sections import left_open
from smf.domain.sources import MAX_SOURCE_CHARACTERS, Document, Note
from smf.domain.times import AmbiguousDate, DateOrder, date_in_name, normalise
from smf.sources.entry import Entry

_DATE_LINE = re.compile(r"^[ \t>*_|-]*(?:date|created)[ \t*_]*[:|][ \t*_]*([^\n|]{6,80})", re.I | re.M)
_OPENING_LINES = 15


def document_parts(document: Document) -> Iterator[Document | Note]:
    """Yield the document at its header's level: in parts if it is very long, not at all if blank."""
    header = split_header(document.text)[0]
    yield from _level_note(document.origin.name, header)
    document = replace(document, level=header.level)
    text, number = document.text, 1
    while text.strip():
        end = len(text)
        if end > MAX_SOURCE_CHARACTERS:
            end = (
                text.rfind("\n", MAX_SOURCE_CHARACTERS // 2, MAX_SOURCE_CHARACTERS) + 1
                or MAX_SOURCE_CHARACTERS
            )
        if number == 1:
            yield replace(document, text=text[:end])
        else:
            title = f"{document.title} (part {number})"
            key = f"part {number}"
            yield replace(document, text=text[:end], title=title, key=key, aliases=(), links=(), line=None)
        part, text, number = [text[:end]], text[end:], number + 1
        if text.strip():
            text = left_open(part)[0] + text


def date_of(entry: Entry, title: str, text: str, order: DateOrder | None) -> str | None:
    """A document's date: from a `Date:` line near the top, else from the file's name or the title."""
    line = _DATE_LINE.search("\n".join(text[:4000].split("\n")[:_OPENING_LINES]))
    stated = stated_date(entry, line and line[1], order)
    return stated or date_in_name(entry.basename, order) or date_in_name(title, order)


def stated_date(entry: Entry, spelling: str | None, order: DateOrder | None) -> str | None:
    """Read a date that the file states. If it cannot be read, note that on the entry and return None."""
    if not spelling or not re.search(r"\d", spelling):
        return None
    spelling = spelling.strip(" \t[]*_")
    try:
        return normalise(spelling, order)
    except AmbiguousDate as error:
        if not (named := date_in_name(entry.basename)):
            entry.note(
                f"{error.message} To date it, undo the import and repeat it with --date-order dmy or mdy."
            )
        return named
    except BadInput as error:
        if not (found := date_in_name(spelling)):
            entry.note(f"{error.message} It was left aside.")
        return found


def apply_level(entry: Entry, header: Header) -> None:
    """Protect all that is read from the file at least at the header's level."""
    if header.level:
        entry.level = stricter(header.level, entry.level or header.level)
        entry.notes += (note for note in _level_note(entry.name, header) if note not in entry.notes)


def relation_name(phrase: str) -> str:
    """`works at` and `worksAt` become `works_at`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", phrase[:60]).lower())
    return "_".join(words) or "related_to"


def _level_note(name: str, header: Header) -> Iterator[Note]:
    if header.doubt:
        fix = "If that is wrong, correct the file and lower it with `smf access REF --level LEVEL`."
        yield Note(name, f"It is kept as {header.level}, because {header.doubt}. {fix}")
