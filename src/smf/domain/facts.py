"""The lines of `facts.jsonl`: what was learned in a source, and the verdicts on what was known before."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from smf.domain.findings import CONFIDENT
from smf.domain.passages import INFERRED, STATED, Passage, digest
from smf.domain.sources import StatedLink

DECISION, COMMITMENT, EVENT, FACT, COMPLETION = "decision", "commitment", "event", "fact", "completion"
ENTITY_KINDS = (DECISION, COMMITMENT, EVENT)
"""These become entities. Each is also the name of a role in the schema."""

ENRICHES, REVISES, REPLACES, DUPLICATES = "enriches", "revises", "replaces", "duplicates"
CONTRADICTS, COMPLETES, CANCELS, UNRELATED = "contradicts", "completes", "cancels", "unrelated"
CORRECTS = "corrects"
"""Only a person says this: `old` was wrongly worded, and `new` is the same statement put right."""
STANDS = "stands"
"""A person says that a statement, which is both `new` and `old`, holds although its source has ended it."""
SUPERSEDING = (REVISES, REPLACES, CORRECTS)
CLOSING = (COMPLETES, CANCELS)
ENDING = (*SUPERSEDING, *CLOSING)
"""These take the older statement out of force."""
VERDICTS = (ENRICHES, REVISES, REPLACES, DUPLICATES, CONTRADICTS, COMPLETES, CANCELS, UNRELATED)
"""Those that a judge may give."""

ACCEPTED, REJECTED, FORGOTTEN = "accepted", "rejected", "forgotten"
ACTIVE, IN_REVIEW, STALE = "active", "review", "stale"
RULES = "rules"
"""The extractor that needs no model."""


@dataclass(frozen=True, slots=True)
class Fact:
    id: str
    """`<passage>.<kind>-<number>`: nothing in it comes from the words."""
    kind: str
    text: str
    passages: Mapping[str, str]
    """The id and checksum of each passage of the evidence, the main one first."""
    confidence: float = 1.0
    origin: str = INFERRED
    extractor: str = RULES
    stance: str = "asserted"
    subtype: str | None = None
    subjects: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    to: str | None = None
    due: str | None = None
    valid_from: str | None = None
    valid_to: str | None = None
    """Only an end that the source states; one that a later fact brings is derived from verdicts."""
    learned: str | None = None
    happened: str | None = None
    why: str | None = None
    why_passage: str | None = None
    status: str | None = None
    topics: tuple[str, ...] = ()
    label: str | None = None
    title: str | None = None
    links: tuple[StatedLink, ...] = ()
    entity: str | None = None
    """The decision, commitment or event that it became."""

    @property
    def passage(self) -> str:
        return next(iter(self.passages), "")


@dataclass(frozen=True, slots=True)
class Verdict:
    """`new` and `old` are references to entities, facts or passages."""

    id: str
    new: str
    old: str
    verdict: str
    by: str
    origin: str = INFERRED
    confidence: float = 1.0
    at: str | None = None


@dataclass(frozen=True, slots=True)
class Ruling:
    """A person's word on a fact, which outlives re-extraction."""

    id: str
    fact: str
    outcome: str
    by: str
    at: str | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    """Says that an extractor has been through the source as it then stood."""

    id: str
    read: str
    by: str


Line = Fact | Verdict | Ruling | Reading


@dataclass(frozen=True, slots=True)
class Ledger:
    facts: Mapping[str, Fact] = field(default_factory=dict)
    verdicts: tuple[Verdict, ...] = ()
    rulings: tuple[Ruling, ...] = ()
    readings: tuple[Reading, ...] = ()

    @classmethod
    def of(cls, lines: Iterable[Line]) -> "Ledger":
        """Of two lines with one id, the later counts."""
        once = {(type(line), line.id): line for line in lines}.values()
        return cls(
            {line.id: line for line in once if isinstance(line, Fact)},
            tuple(line for line in once if isinstance(line, Verdict)),
            tuple(line for line in once if isinstance(line, Ruling)),
            tuple(line for line in once if isinstance(line, Reading)),
        )

    def lines(self) -> list[Line]:
        return [*self.facts.values(), *self.verdicts, *self.rulings, *self.readings]

    def outcomes(self) -> dict[str, str]:
        return {ruling.fact: ruling.outcome for ruling in self.rulings}

    def readers_of(self, passages: Iterable[Passage]) -> set[str]:
        """The extractors that have read exactly these passages."""
        state = state_of(passages) if self.readings else None
        return {reading.by for reading in self.readings if reading.read == state}

    def states(self, passages: Iterable[Passage]) -> dict[str, str]:
        """Active, in review, stale, rejected or forgotten, for each fact."""
        cited = {fact.passage for fact in self.facts.values()}
        current = {p.id: p.checksum for p in passages if p.id in cited and not p.superseded}
        outcomes = self.outcomes()
        states = {}
        for fact in self.facts.values():
            outcome = outcomes.get(fact.id)
            if outcome not in (None, ACCEPTED):
                states[fact.id] = str(outcome)
            elif current.get(fact.passage, "") != fact.passages.get(fact.passage):
                states[fact.id] = STALE
            else:
                states[fact.id] = ACTIVE if outcome or fact.confidence >= CONFIDENT else IN_REVIEW
        return states


def by_authority(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """The one that counts comes last: a person's after a model's, and a model's after the rules'."""
    return sorted(verdicts, key=lambda verdict: (verdict.origin == STATED, verdict.by != RULES))


def state_of(passages: Iterable[Passage]) -> str:
    return digest(*(passage.checksum for passage in passages if not passage.superseded))


def family_of(fact_id: str) -> str:
    """What the facts of one kind from one passage share."""
    return fact_id.rpartition("-")[0]
