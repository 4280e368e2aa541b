"""What is judged, and what is said of it."""

from dataclasses import dataclass
from typing import Literal

from smf.domain.findings import Kind, Stance

Verdict = Literal["enriches", "revises", "replaces", "duplicates", "contradicts"]


@dataclass(frozen=True, slots=True)
class Statement:
    kind: Kind
    text: str
    subjects: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    time: str | None = None
    stance: Stance = "asserted"
    due: str | None = None
    to: str | None = None
    setting: tuple[str, ...] = ()
    """The title and headings that it stands under."""


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    confidence: float
    """On the scale of findings: below `CONFIDENT` it should wait for review."""
