"""Cutting pieces and header lines out of a document, and leaving every other character as it is."""

import re
from collections.abc import Collection
from dataclasses import replace

from smf.domain import documents, transcript
from smf.domain.entities import Node
from smf.domain.handwritten import header_passage_lines
from smf.domain.header import split_header
from smf.domain.names import name_key
from smf.domain.passages import Passage
from smf.domain.sources import Document
from smf.domain.tombstones import UNTITLED


def header_lines(text: str) -> list[Passage]:
    """Each with its line number as its id."""
    header = text.removesuffix(split_header(text)[1])
    return [Passage(str(number), line) for number, line in enumerate(header.splitlines(keepends=True))]


def without(text: str, pieces: Collection[int], lines: Collection[int] = ()) -> str:
    """`pieces` and `lines` are positions among the document's passages and its header's lines."""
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
    return replace(node, passages=kept, content=without(node.content, positions(node, gone)))


def positions(node: Node, ids: Collection[str]) -> set[int]:
    current = (passage for passage in node.passages if not passage.superseded)
    return {position for position, passage in enumerate(current) if passage.id in ids}


def _cut(body: str, doomed: Collection[int]) -> str:
    pieces = documents.cut(body)
    kept, done, position = [], 0, 0
    for number, piece in enumerate(pieces):
        wording = piece.text if body.find(piece.text, position) >= 0 else piece.text.replace("\n", "\r\n")
        start = body.find(wording, position)
        if start < 0:
            # A generated region or a conflict marker runs through it, so the text is put together anew.
            return "".join(f"{other.text}\n\n" for at, other in enumerate(pieces) if at not in doomed)
        position = start + len(wording)
        if number in doomed:
            kept.append(body[done:start])
            done = position
    parts = [*kept, body[done:]]
    return parts[0] + "".join(re.sub(r"\A(?:[ \t]*\r?\n)+", "", part) for part in parts[1:])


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
