"""A header above a chat, a table, a page or any other text, whose own format knows no such thing."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from smf.domain.header import Header, split_header
from smf.domain.levels import is_protective
from smf.domain.sections import tags_in
from smf.sources.entry import Entry
from smf.sources.notes import obey
from smf.sources.reader import BINARY, JSON

_KEEP_IT = ("markdown", "text", "transcript", None)
"""To these readers a header is a part of the text."""
_FENCE = re.compile(r"---[ \t]*\n")


def recognised(entry: Entry, format_of: Callable[[Entry], str | None]) -> tuple[Entry, str | None]:
    """What is to be read, at its header's level, and as which format."""
    if entry.kind == BINARY:
        return entry, format_of(entry)
    if entry.kind == JSON and entry.head.startswith("{"):
        # Any other field of the first object belongs to some app, and is no slip.
        word = str(entry.sample[0].get("level", "")) if entry.sample else ""
        if is_protective(word):
            obey(entry, split_header(f"---\nlevel: {word}\n---\n")[0])
        return entry, format_of(entry)
    name = format_of(entry)
    if entry.is_markdown and name in _KEEP_IT:
        return entry, name
    text = entry.text() if _FENCE.match(entry.head) else entry.head
    header, body = split_header(text)
    above = text.removesuffix(body)
    if above and not tags_in(above):
        # Blank lines take the header's place, so that messages count lines as the user's editor does.
        data = ("\n" * above.count("\n") + body).encode()
        below = replace(entry, size=len(data), open=partial(io.BytesIO, data))
        if (inner := format_of(below)) not in _KEEP_IT:
            entry, name = below, inner
            _note_the_rest(entry, header)
    if name not in _KEEP_IT:
        obey(entry, header)
    return entry, name


def _note_the_rest(entry: Entry, header: Header) -> None:
    if header.problem or header.fields.keys() - {"level"}:
        entry.note("Its header was left out, and only counts for its level.")
