"""Working out an entity's description, and above all its level, from `meta.json` and from its own text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from smf.domain import sections
from smf.domain.entities import Meta
from smf.domain.header import Header
from smf.domain.levels import DEFAULT_LEVEL, rank
from smf.domain.passages import Passage
from smf.domain.provenance import Record
from smf.domain.readers import PERSON_SCOPE
from smf.domain.stated_levels import CLOSED

UNKNOWN_SCOPE = f"{PERSON_SCOPE}?"
"""No name has this slug, so nobody who reads under a name sees it."""

_SCOPE = re.compile(r'"scope"\s*:\s*(?:"([^"\\\n]+)"\s*(?=[,}"])|(null)\b)?')
# These are only ever recorded for an entity that has a `meta.json`.
_DESCRIBING_ACTIONS = ("mention", "access", "rename")


def closed(implied: Meta, text: str, path: str) -> Meta:
    """Stands in for a `meta.json` that cannot be read. The scope is kept only if it is still plain to see."""
    scopes = {named or (None if null else UNKNOWN_SCOPE) for named, null in _SCOPE.findall(text)}
    if None in scopes and f'"{PERSON_SCOPE}' in text:
        scopes.add(UNKNOWN_SCOPE)
    scope = scopes.pop() if len(scopes) == 1 else UNKNOWN_SCOPE
    return replace(implied, level=CLOSED, scope=scope, unreadable=path)


def had_meta(records: Iterable[Record]) -> bool:
    """A page that was written by hand gets provenance too, when it is linked."""
    return any(record.file or record.passages or record.action in _DESCRIBING_ACTIONS for record in records)


class Asked(NamedTuple):
    """A level that an entity's own text asks for."""

    level: str
    doubt: str | None = None
    """Why the level can only be presumed, as a clause."""


def asked_for(header: Header, opening: str, turns: Sequence[Passage]) -> Iterator[Asked]:
    """What protects the entity as a whole. A stored transcript cannot keep a marked section apart."""
    if header.level and rank(header.level) > rank(DEFAULT_LEVEL):
        # A slip elsewhere in the header does not unsay a level that is spelt out, but an open conflict may.
        is_plain = header.level in opening and "<<<<<<<" not in opening
        yield Asked(header.level, None if is_plain else header.doubt)
    for section in sections.split_turns([turn.text for turn in turns], DEFAULT_LEVEL)[1]:
        yield Asked(section.level, section.doubt if section.level == CLOSED else None)
