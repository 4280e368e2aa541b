"""What an import is told, and what storing one source did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from smf.domain.entities import Entity, Node
from smf.domain.levels import DEFAULT_LEVEL, audience_of, rank, readers_of, stricter
from smf.domain.passages import Passage
from smf.domain.sources import Note, Origin, Source
from smf.pipeline.draft import Draft
from smf.pipeline.forget.selection import Selection
from smf.pipeline.ingest import identity

ACTION = "ingest"


@dataclass(frozen=True, slots=True)
class Intake:
    level: str = DEFAULT_LEVEL
    scope: str | None = None
    me: str | None = None
    at: str | None = None
    """The date of sources that have none."""
    dry_run: bool = False
    uploaded: bool = False
    """The files are temporary copies, so their names say which they are and their places do not."""

    def level_of(self, source: Source) -> str:
        return stricter(self.level, source.level or self.level)


@dataclass(frozen=True, slots=True)
class Outcome:
    entity: Entity
    new: Sequence[Passage] = ()
    unchanged: int = 0
    superseded: int = 0
    written: bool = False
    protected: int = 0
    """How many new passages went to sections of a higher level."""
    described: bool = False
    """True when its header is new, whatever became of its passages."""
    note: Note | None = None


class NeedsProtection(Exception):
    """The stored version is more open than the source now asks for, which must be put right first."""

    def __init__(self, entity: Entity, level: str | None = None, exposed: Selection | None = None) -> None:
        self.entity = entity
        self.level = level
        """The level that it must be raised to."""
        self.exposed = exposed
        """What it holds of text that is now masked or marked."""


class Readers(NamedTuple):
    """Whom a new source is for."""

    level: str
    scope: str | None
    like: Entity | None = None
    """The earlier source from the same file whose protection it takes over."""
    note: Note | None = None

    @property
    def holder(self) -> Entity | str:
        return self.like or self.level

    @property
    def audience(self) -> str:
        return self.like.address.audience if self.like else audience_of(self.level)


def readers_for(draft: Draft, source: Source, options: Intake) -> Readers:
    """A file that was protected stays so, even when it now holds another meeting."""
    level = options.level_of(source)
    earlier = identity.predecessor(draft, source, options.scope)
    if earlier is None:
        return Readers(level, options.scope)
    text = f"It is stored as a new source, beside {earlier.ref}, which this file held before."
    if rank(earlier.level) <= rank(level) and not readers_of(earlier.address.audience):
        return Readers(level, earlier.scope, note=Note(source.origin.name, text))
    note = Note(source.origin.name, f"{text} Like that one, it is {earlier.level}.")
    return Readers(earlier.level, earlier.scope, earlier, note)


def check_level(entity: Entity, source: Source, options: Intake, *, is_changed: bool) -> None:
    """A public source that comes again unchanged has not asked for the default level."""
    level = options.level_of(source)
    if rank(level) > rank(entity.level) and (is_changed or level != DEFAULT_LEVEL):
        raise NeedsProtection(entity, level)


def noting_missed_date(outcome: Outcome, node: Node, origin: Origin, time: str | None) -> Outcome:
    """Dating a stored source would leave all that was drawn from it undated, so the user is told how to."""
    if outcome.entity.time or not time:
        return outcome
    first = next((record.import_id for record in node.records if record.import_id), "IMPORT")
    text = f"It is stored already, undated. To date it, run `smf undo {first}` and import it again."
    return replace(outcome, note=Note(origin.name, text))


def receipt(origin: Origin, passages: Sequence[Passage]) -> dict[str, Any]:
    """The provenance of the passages that a file vouches for."""
    checksums = {passage.id: passage.checksum for passage in passages}
    return {"file": origin.name, "place": identity.place_of(origin), "passages": checksums}
