"""What an import is told, and what storing one source did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from smf.domain.entities import Entity, Node
from smf.domain.levels import DEFAULT_LEVEL, stricter
from smf.domain.passages import Passage
from smf.domain.sources import Note, Origin, Source
from smf.ingest import identity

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
    notes: tuple[Note, ...] = ()


def noting_missed_date(outcome: Outcome, node: Node, origin: Origin, time: str | None) -> Outcome:
    """Dating a stored source would leave all that was drawn from it undated, so the user is told how to."""
    if outcome.entity.time or not time:
        return outcome
    first = next((record.import_id for record in node.records if record.import_id), "IMPORT")
    text = f"It is stored already, undated. To date it, run `smf undo {first}` and import it again."
    return replace(outcome, notes=(*outcome.notes, Note(origin.name, text)))


def receipt(origin: Origin, passages: Sequence[Passage]) -> dict[str, Any]:
    """The provenance of the passages that a file vouches for."""
    checksums = {passage.id: passage.checksum for passage in passages}
    return {"file": origin.name, "place": identity.place_of(origin), "passages": checksums}
