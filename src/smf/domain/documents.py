"""The passages of a document, under the ids that its provenance recorded for them."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count

from smf.domain import transcript
from smf.domain.entities import Node
from smf.domain.handwritten import header_passage_lines
from smf.domain.header import split_header
from smf.domain.markdown import split_pieces
from smf.domain.names import name_key
from smf.domain.passages import Passage, Record, next_version
from smf.domain.sources import Document
from smf.domain.tombstones import UNTITLED


class _Dated(Passage):
    """A piece with a date of its own. The date is not in its file, so it is not in its checksum either."""

    @cached_property
    def checksum(self) -> str:
        return Passage(self.id, self.text).checksum


def dated(pieces: Iterable[Passage], records: Iterable[Record]) -> list[Passage]:
    """Give the pieces that were added to a document later the dates that provenance has for them."""
    dates = {name: time for record in records for name, time in record.dates.items()}
    return [
        _Dated(p.id, p.text, time=dates[p.id], replaces=p.replaces, section=p.section) if p.id in dates else p
        for p in pieces
    ]


def cut(body: str) -> list[Passage]:
    """The passages of a body, not yet identified."""
    return [Passage("", piece.text, section=piece.section) for piece in split_pieces(body)]


def identify(pieces: Sequence[Passage], recorded: Mapping[str, str], taken: Iterable[str]) -> list[Passage]:
    """Give an unchanged piece its recorded id, and an edited one the id of the piece it stands in for."""
    ids = _unchanged(pieces, recorded)
    ids.update(_stand_ins(len(pieces), ids, recorded))
    fresh = _fresh_ids({*recorded, *taken})
    return [_under(ids.get(place) or next(fresh), piece) for place, piece in enumerate(pieces)]


def revise(pieces: Sequence[Passage], current: Sequence[Passage], taken: Iterable[str]) -> list[Passage]:
    """Identify a new version, in which a changed piece gets a new id and names the one it replaces."""
    recorded = {passage.id: passage.checksum for passage in current}
    ids = _unchanged(pieces, recorded)
    used = {*recorded, *taken}
    ids |= {place: next_version(old, used) for place, old in _stand_ins(len(pieces), ids, recorded).items()}
    fresh = _fresh_ids(used)
    return [_under(ids.get(place) or next(fresh), piece) for place, piece in enumerate(pieces)]


def _under(passage_id: str, piece: Passage) -> Passage:
    """`p3~2` is the second wording of `p3`, so the id alone says what a piece replaces."""
    first, _, version = passage_id.partition("~")
    if not version.isdecimal():
        return replace(piece, id=passage_id)
    return replace(piece, id=passage_id, replaces=first if version == "2" else f"{first}~{int(version) - 1}")


def _unchanged(pieces: Sequence[Passage], recorded: Mapping[str, str]) -> dict[int, str]:
    waiting: defaultdict[str, deque[str]] = defaultdict(deque)
    for passage_id, checksum in recorded.items():
        waiting[checksum].append(passage_id)
    return {place: ids.popleft() for place, piece in enumerate(pieces) if (ids := waiting[piece.checksum])}


def _stand_ins(length: int, unchanged: Mapping[int, str], recorded: Mapping[str, str]) -> dict[int, str]:
    """Pair each changed piece with the missing one that followed the same predecessor."""
    kept = set(unchanged.values())
    following = dict(zip(["", *recorded], recorded, strict=False))
    pairs: dict[int, str] = {}
    previous: str | None = ""
    for place in range(length):
        if place in unchanged:
            previous = unchanged[place]
        elif previous is not None and (successor := following.get(previous)) and successor not in kept:
            pairs[place] = previous = successor
        else:
            previous = None
    return pairs


def _fresh_ids(taken: set[str]) -> Iterator[str]:
    return (candidate for number in count(1) if (candidate := f"p{number}") not in taken)


_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)+")


def header_lines(text: str) -> list[Passage]:
    """Each with its line number as its id."""
    header = text.removesuffix(split_header(text)[1])
    return [Passage(str(number), line) for number, line in enumerate(header.splitlines(keepends=True))]


def rewritten(text: str, pieces: Mapping[int, str], lines: Collection[int] = ()) -> str:
    """`pieces` gives what is left of passages, and `lines` the header's lines that go, both by position."""
    # The position past the body's pieces is that of the passage which a header's description makes.
    if pieces and len(cut(split_header(text)[1])) in pieces:
        lines = {*lines, *header_passage_lines(text)}
    header = "".join(line.text for number, line in enumerate(header_lines(text)) if number not in lines)
    body = split_header(text)[1]
    return header + (_without_pieces(body, pieces) if pieces else body)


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


def _without_pieces(body: str, left: Mapping[int, str]) -> str:
    pieces = cut(body)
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
