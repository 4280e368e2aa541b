"""What `Memory.enrich` returns. Attribute names are the JSON field names."""

from dataclasses import dataclass

from smf.domain.results import Retired
from smf.models.llm.limits import Usage

EXTRACTION, NAMES, EVOLUTION, SUMMARIES = "extraction", "names", "evolution", "summaries"


@dataclass(frozen=True, slots=True)
class Estimate:
    """Later stages depend on what earlier ones find, so their share is a guess."""

    calls: int
    input_tokens: int
    stages: dict[str, int]
    """The calls of each."""
    max_calls: int
    models: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Enriched:
    estimate: Estimate
    """Made before the first call."""
    findings: int = 0
    dropped: int = 0
    """Findings that their passages did not bear out."""
    names: int = 0
    verdicts: int = 0
    summaries: int = 0
    complete: bool = False
    failed: int = 0
    """How many pieces of work stay pending because no model did them. Reaching the cap is no failure."""
    usage: tuple[Usage, ...] = ()
    notices: tuple[str, ...] = ()
    dry_run: bool = False
    retired: tuple[Retired, ...] = ()
    """What was replaced or closed."""


def described(estimate: Estimate) -> str:
    calls = "1 call" if estimate.calls == 1 else f"{estimate.calls:,} calls"
    cost = f"{calls} and {estimate.input_tokens:,} input tokens"
    capped = (
        f" One command stops at {estimate.max_calls:,} calls." if estimate.calls > estimate.max_calls else ""
    )
    return f"The model stages need about {cost} ({', '.join(estimate.models)}).{capped}"
