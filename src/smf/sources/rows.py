"""Turning rows that each hold a turn into conversations, with one order of day and month for them all."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from smf.domain.errors import BadInput
from smf.domain.names import one_line
from smf.domain.sections import left_open, without_markers
from smf.domain.sources import Conversation, Skipped, Turn
from smf.domain.times import AmbiguousDate, DateOrder, date_in_name, normalise, settle_order
from smf.sources.gather import Groups, filled
from smf.sources.harness import is_machinery
from smf.sources.reader import Found
from smf.sources.vocabulary import WORDS

WITHDRAWN = "Rows that are marked as deleted, unsent or a system's prompt were left out."
_WITHDRAWN = frozenset(name.replace(" ", "") for name in WORDS["chat"]["withdrawn"])
_UNSET = frozenset(
    {"", "false", "f", "no", "n", "0", "0.0", "none", "null", "nan", "nat", "n/a", "-", "falsch", "faux"}
)


class Row(NamedTuple):
    where: str
    """Such as `line 7`."""
    turn: Turn
    """Its time is still as the file spells it."""
    conversation: str | int | None = None
    """The source's name for it, or its position in a file that names none."""
    title: str | None = None
    start: str | None = None
    """When its conversation began, if the file says so."""


def is_withdrawn(fields: Iterable[tuple[object, object]]) -> bool:
    """Whether a row's fields say that it is a hidden prompt, a draft or a message that was deleted."""
    for field, value in fields:
        name = _bare(field)
        if name in _WITHDRAWN and value and str(value).strip().lower() not in _UNSET:
            return True
        if name in ("status", "state") and str(value).strip().lower() in WORDS["chat"]["statuses"]:
            return True
        # In a team's table, `Developer` is somebody's job.
        if name == "role" and is_machinery(value) and str(value).strip().lower() != "developer":
            return True
    return False


@lru_cache(maxsize=256)
def _bare(field: object) -> str:
    return re.sub(r"[\W_]+", "", str(field).lower())


def read_rows(rows: Iterable[Row | Skipped], blank: Conversation, order: DateOrder | None) -> Iterator[Found]:
    titles: dict[str | int | None, str] = {}
    starts: dict[str | int | None, str | None] = {}
    doubtful: list[tuple[Row, AmbiguousDate]] = []
    settled, opening = order, ""
    with Groups[str | int | None, Turn]() as groups:
        for row in rows:
            if isinstance(row, Skipped):
                yield row
                continue
            turn = row.turn
            # Markers on a row of their own cover the rows below, to whichever conversation those belong.
            is_marker = not turn.speaker and not without_markers(turn.text).strip()
            if opening or is_marker:
                text, (reopening, closing) = opening + turn.text, left_open([opening + turn.text])
                was_open, opening = opening, reopening
                if is_marker and (was_open or opening):
                    continue
                turn = replace(turn, text=text + closing)
                row = row._replace(title=None)
            try:
                if turn.time:
                    settled = settled or settle_order([turn.time])
                    turn = replace(turn, time=normalise(turn.time, settled))
            except AmbiguousDate as error:
                doubtful = doubtful or [(row, error)]
            except BadInput as error:
                yield Skipped(blank.origin.name, f"{row.where}: {error}")
                continue
            groups.add(row.conversation, turn, len(turn.text))
            starts.setdefault(row.conversation, row.start)
            if row.title:
                titles.setdefault(row.conversation, row.title)
        if doubtful and not settled:
            raise BadInput(f"{doubtful[0][0].where}: {doubtful[0][1]}")
        for group in groups:
            key = group if isinstance(group, str) else None
            numbered = blank.title if group in (None, 1) else f"{blank.title} ({group})"
            title = one_line(titles.get(group) or key or numbered)
            turns = groups.take(group)
            if doubtful:
                turns = (replace(turn, time=turn.time and normalise(turn.time, settled)) for turn in turns)
            yield from filled(
                replace(blank, key=key, title=title, time=starts[group] or date_in_name(title) or blank.time),
                turns,
            )
