"""What a caller asks of recall, and the limits that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from smf.domain.errors import BadInput
from smf.domain.times import day_of
from smf.index.keys import Limits
from smf.index.names import resolve
from smf.index.view import View
from smf.recall.people import speakers_meant

MOST_HITS = 1_000


@dataclass(frozen=True, slots=True)
class Request:
    query: str
    today: date
    """What `yesterday` is counted from, unless `as_of` is given."""
    limit: int = 10
    mode: str | None = None
    person: str | None = None
    source: str | None = None
    since: str | None = None
    until: str | None = None
    as_of: str | None = None
    enable: Sequence[str] = ()
    disable: Sequence[str] = ()
    """Names of channels."""

    def __post_init__(self) -> None:
        if not 1 <= self.limit <= MOST_HITS:
            raise BadInput(f"Recall cannot return {self.limit} hits.", f"Ask for 1 to {MOST_HITS:,}.")
        if self.person is not None and not self.person.strip():
            raise BadInput("The person's name is empty.", "Give a name, or leave the filter out.")
        if self.since and self.until and day_of(self.since) > day_of(self.until):
            raise BadInput(
                f"No day is both since {self.since[:10]} and until {self.until[:10]}.", "Swap them."
            )

    def limits(self, view: View) -> Limits:
        limits = Limits(view.circles)
        if self.person is not None:
            limits = limits.narrowed(speakers=speakers_meant(view, self.person))
        if self.source is not None:
            twins = view.named(resolve(view, self.source).ref)
            limits = limits.narrowed(entities=[entity.number for entity in twins])
        if self.since or self.until:
            limits = limits.narrowed(days=[(_ordinal(self.since, date.min), _ordinal(self.until, date.max))])
        if self.as_of:
            limits = limits.narrowed(days=[(date.min.toordinal(), _ordinal(self.as_of, date.max))])
        return limits


def _ordinal(time: str | None, otherwise: date) -> int:
    return (day_of(time) if time else otherwise).toordinal()
