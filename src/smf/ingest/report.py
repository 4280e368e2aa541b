"""What an import did: the outcome for each source, and the report that sums them up."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from smf.domain.entities import Entity
from smf.domain.passages import Passage
from smf.domain.results import Retired
from smf.domain.sources import Note, Skipped
from smf.ingest.understanding import Understanding, Understood


@dataclass(frozen=True, slots=True)
class Outcome:
    """What storing one source did."""

    entity: Entity
    new: Sequence[Passage] = ()
    unchanged: int = 0
    superseded: int = 0
    written: bool = False
    protected: int = 0
    """How many new passages went to sections of a higher level."""
    has_new_header: bool = False
    """True when its title, date or fields may have changed, even if no passage did."""
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, slots=True)
class Ingested:
    import_id: str | None
    """What `undo` takes; None when nothing was written."""
    sources: int
    """How many were made or changed."""
    passages: int
    """How many were newly stored."""
    unchanged: int
    """How many passages were there already."""
    superseded: int
    skipped: tuple[Skipped, ...]
    undated: int
    """How many of the new passages have no date."""
    refs: tuple[str, ...]
    notes: tuple[Note, ...] = ()
    dry_run: bool = False
    retired: tuple[Retired, ...] = ()
    """The decisions, facts and commitments that it replaced or closed."""
    understood: Understood = field(default_factory=Understood)


@dataclass
class Tally:
    """The running totals of an import."""

    refs: dict[str, None] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    restored: set[str] = field(default_factory=set)
    """The references that came from smf's own export. They need none of the later stages."""
    understanding: Understanding = field(default_factory=Understanding)
    characters: int = 0
    passages: int = 0
    unchanged: int = 0
    superseded: int = 0
    undated: int = 0
    written: bool = False

    def add(self, outcome: Outcome | Skipped | Note) -> None:
        if isinstance(outcome, Skipped):
            self.skipped.append(outcome)
        elif isinstance(outcome, Note):
            self.notes.append(outcome)
        else:
            if outcome.new or outcome.superseded or outcome.protected or outcome.has_new_header:
                self.refs[outcome.entity.ref] = None
            self.passages += len(outcome.new) + outcome.protected
            self.characters += sum(len(passage.text) for passage in outcome.new)
            self.unchanged += outcome.unchanged
            self.superseded += outcome.superseded
            self.undated += sum(not (passage.time or outcome.entity.time) for passage in outcome.new)
            self.written |= outcome.written
            self.notes += outcome.notes

    def report(self, import_id: str, dry_run: bool) -> Ingested:
        return Ingested(
            import_id=import_id if self.written and not dry_run else None,
            sources=len(self.refs),
            passages=self.passages,
            unchanged=self.unchanged,
            superseded=self.superseded,
            skipped=tuple(self.skipped),
            undated=self.undated,
            refs=tuple(self.refs),
            notes=tuple(self.notes),
            dry_run=dry_run,
            understood=self.understanding.result(),
        )
