"""The passages of a document, under the ids that its provenance recorded for them."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count

from smf.domain.markdown import split_pieces
from smf.domain.passages import Passage, next_version
from smf.domain.provenance import Record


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
