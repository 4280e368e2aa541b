"""What `Memory.ask` returns. Attribute names are the JSON field names."""

from dataclasses import dataclass

from smf.domain.results import Quote
from smf.models.llm.usage import Usage

ANSWERED, NOT_IN_MEMORY, NO_MODEL, UNAVAILABLE = "answered", "not_in_memory", "no_model", "unavailable"
WITHHELD = "withheld"
NOTHING_KNOWN = "not in memory"


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    citations: tuple[str, ...]
    """References to passages in `Answer.evidence`."""
    verified: bool = False
    """False when the check neither bore it out nor refuted it."""


@dataclass(frozen=True, slots=True)
class Step:
    round: int
    tool: str
    query: str
    found: int
    """How many passages it added."""


@dataclass(frozen=True, slots=True)
class Answer:
    status: str
    """Answered or not_in_memory; or, with evidence and no answer, no_model, unavailable or withheld."""
    answer: str | None = None
    claims: tuple[Claim, ...] = ()
    evidence: tuple[Quote, ...] = ()
    """What the claims cite. With no answer, the best passages."""
    confidence: float = 0.0
    """The model's own estimate."""
    removed: int = 0
    """How many claims failed the check."""
    steps: tuple[Step, ...] = ()
    usage: tuple[Usage, ...] = ()
    notices: tuple[str, ...] = ()
    undated: int = 0
    """How many matching passages `as_of` left out, since they have no date."""
