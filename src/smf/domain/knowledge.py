"""What `Memory` returns about decisions, commitments and facts. Attribute names are the JSON field names."""

from dataclasses import dataclass
from typing import TypeVar

from smf.domain.results import Hit, Listed, Retired

OPEN, DONE, CANCELLED = "open", "done", "cancelled"

T = TypeVar("T")


class Listing(list[T]):
    """A list that also says how many were left out because a date was asked for and they have none."""

    undated = 0


def left_out(count: int, noun: str) -> tuple[str, ...]:
    """The notice for what a date filter could not place."""
    what = f"1 undated {noun} was" if count == 1 else f"{count:,} undated {noun}s were"
    return (f"{what} left out, because a date was asked for. Ask without one to see all.",) if count else ()


@dataclass(frozen=True, slots=True)
class Decision:
    ref: str
    text: str
    time: str | None
    status: str
    """Current or disputed while in force; else superseded, deprecated, proposed or rejected."""
    by: tuple[str, ...]
    why: str | None
    superseded_by: str | None
    replaces: tuple[str, ...]
    subtype: str | None
    evidence: tuple[Hit, ...]
    corrected_by: str | None = None


@dataclass(frozen=True, slots=True)
class Commitment:
    ref: str
    text: str
    owner: str | None
    to: str | None
    due: str | None
    time: str | None
    status: str
    """Open, done, cancelled or superseded."""
    overdue: bool
    evidence: tuple[Hit, ...]
    corrected_by: str | None = None


@dataclass(frozen=True, slots=True)
class Closed(Commitment):
    unchanged: bool = False
    """True when it had that outcome already."""


@dataclass(frozen=True, slots=True)
class Version:
    """One link of a chain."""

    ref: str
    kind: str
    text: str
    time: str | None
    until: str | None
    """When what replaced it began to hold."""
    status: str
    by: tuple[str, ...]
    why: str | None
    verdict: str | None
    """What it does to `old`, the latest earlier version that it bears on."""
    old: str | None
    evidence: tuple[Hit, ...]
    corrected_by: str | None = None
    """Who gave it this wording, if it is a correction."""


@dataclass(frozen=True, slots=True)
class History:
    ref: str
    history: tuple[Version, ...]
    """Oldest first."""


@dataclass(frozen=True, slots=True)
class Brief:
    """What is known of a person or topic, the latest first."""

    current: tuple[Version, ...]
    decisions: tuple[Decision, ...]
    commitments: tuple[Commitment, ...]
    """Open ones; of a person, only what they owe."""
    timeline: tuple[Listed, ...]
    open_commitments: int = 0
    """How many there are, of which `commitments` holds a few."""


@dataclass(frozen=True, slots=True)
class ReviewItem:
    id: str
    kind: str
    """Decision, commitment or event; or `name`, for two entities that may be one."""
    text: str
    confidence: float
    refs: tuple[str, ...]
    evidence: tuple[Hit, ...]


@dataclass(frozen=True, slots=True)
class Reviewed:
    outcome: str
    """Accepted, rejected, merged or split."""
    ref: str
    retired: tuple[Retired, ...] = ()
