"""What recall returns beside its hits. Attribute names are the JSON field names."""

from dataclasses import dataclass

from smf.domain.results import Hit


@dataclass(frozen=True, slots=True)
class ChannelReport:
    name: str
    proposed: int
    milliseconds: float
    failure: str | None = None


@dataclass(frozen=True, slots=True)
class Explanation:
    mode: str
    terms: tuple[str, ...]
    people: tuple[str, ...]
    dates: tuple[str, str] | None
    """The first and last day of the period that the query names; the latest such, if it gives no year."""
    phrases: tuple[str, ...]
    channels: tuple[ChannelReport, ...]
    """Those that took part."""
    shares: dict[str, dict[str, float]]
    """By the reference of each hit: what each channel and adjustment added to its score."""
    skipped: tuple[str, ...] = ()
    """The channels that the stage learner left out."""


@dataclass(frozen=True, slots=True)
class Recalled:
    hits: tuple[Hit, ...]
    notices: tuple[str, ...]
    """Whatever made the answer worse than it could be, such as a channel that failed."""
    explanation: Explanation
    undated: int = 0
    """How many matching passages were left out because a date was asked for and they have none."""


@dataclass(frozen=True, slots=True)
class Context:
    text: str
    """Empty when nothing is relevant, or nothing fits."""
    tokens: int
    """An estimate that errs on the high side."""
    refs: tuple[str, ...]
    """The hits that are in the text."""
    omitted: int
    """How many more hits there were no room for."""
    notices: tuple[str, ...] = ()
    undated: int = 0
