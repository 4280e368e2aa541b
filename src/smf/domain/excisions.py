"""Cutting pieces and header lines out of a document, and leaving every other character as it is."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from smf.domain import documents, transcript
from smf.domain.entities import Node
from smf.domain.handwritten import header_passage_lines
from smf.domain.header import split_header
from smf.domain.names import name_key
from smf.domain.passages import Passage
from smf.domain.sources import Document
from smf.domain.tombstones import UNTITLED

_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)+")


def header_lines(text: str) -> list[Passage]:
    """Each with its line number as its id."""
    header = text.removesuffix(split_header(text)[1])
    return [Passage(str(number), line) for number, line in enumerate(header.splitlines(keepends=True))]


def rewritten(text: str, pieces: Mapping[int, str], lines: Collection[int] = ()) -> str:
    """`pieces` gives what is left of passages, and `lines` the header's lines that go, both by position."""
    # The position past the body's pieces is that of the passage which a header's description makes.
    if pieces and len(documents.cut(split_header(text)[1])) in pieces:
        lines = {*lines, *header_passage_lines(text)}
    header = "".join(line.text for number, line in enumerate(header_lines(text)) if number not in lines)
    body = split_header(text)[1]
    return header + (_cut(body, pieces) if pieces else body)


def node_without(node: Node, gone: Collection[str]) -> Node:
    kept = tuple(passage for passage in node.passages if passage.id not in gone)
    if node.meta.transcript:
        return replace(node, passages=kept, content="".join(map(transcript.render, kept)))
    return replace(
        node, passages=kept, content=rewritten(node.content, by_position(node, dict.fromkeys(gone, "")))
    )


def by_position(node: Node, left: Mapping[str, str]) -> dict[int, str]:
    current = (passage for passage in node.passages if not passage.superseded)
    return {position: left[passage.id] for position, passage in enumerate(current) if passage.id in left}


def _cut(body: str, left: Mapping[int, str]) -> str:
    pieces = documents.cut(body)
    kept: list[str] = []
    done, position, has_returns = 0, 0, "\r" in body
    for number, piece in enumerate(pieces):
        line_end = "\r\n" if has_returns and body.find(piece.text, position) < 0 else "\n"
        wording = piece.text.replace("\n", line_end)
        start = body.find(wording, position)
        if start < 0:
            # A generated region or a conflict marker runs through it, so the text is put together anew.
            texts = (left.get(at, other.text) for at, other in enumerate(pieces))
            return "".join(f"{text}\n\n" for text in texts if text)
        position = start + len(wording)
        if number in left:
            kept += [body[done:start], left[number].replace("\n", line_end)]
            blank = None if left[number] else _BLANK_LINES.match(body, position)
            done = position = blank.end() if blank else position
    return "".join([*kept, body[done:]])


def with_text(document: Document, text: str) -> Document:
    """A title or link that came from what is no longer in the text goes with it."""
    before, after = name_key(document.text), name_key(f"{text} {document.origin.name}")

    def stays(name: str) -> bool:
        return name_key(name) not in before or name_key(name) in after

    return replace(
        document,
        text=text,
        title=document.title if stays(document.title.rstrip("…")) else UNTITLED,
        aliases=tuple(filter(stays, document.aliases)),
        links=tuple(link for link in document.links if stays(link.target)),
    )
