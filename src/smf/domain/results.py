"""What `Memory` returns. Attribute names are the JSON field names."""

from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Any

from smf.domain.entities import Problem

if TYPE_CHECKING:
    from smf.domain.knowledge import Brief

CURRENT, SUPERSEDED, DISPUTED = "current", "superseded", "disputed"


@dataclass(frozen=True, slots=True)
class Quote:
    """A passage with its receipt."""

    ref: str
    entity: str
    turn: str | None
    text: str
    speaker: str | None
    time: str | None
    status: str = CURRENT


@dataclass(frozen=True, slots=True)
class Hit(Quote):
    score: float = 0.0
    context: tuple[Quote, ...] = ()
    """The neighbouring turns, in order."""
    title: str = ""
    """Of the entity that holds it."""
    replaces: tuple[Quote, ...] = ()
    replaced_by: tuple[Quote, ...] = ()
    disputed_by: tuple[Quote, ...] = ()


@dataclass(frozen=True, slots=True)
class Listed:
    ref: str
    title: str
    subtype: str | None
    time: str | None


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    relation: str
    target: str
    title: str
    """The target's."""
    origin: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Walk:
    ref: str
    entities: tuple[Listed, ...]
    """Nearest first, without the start."""
    edges: tuple[Edge, ...]
    truncated: bool


@dataclass(frozen=True, slots=True)
class Route:
    """A shortest path; both are empty when there is none."""

    path: tuple[str, ...]
    edges: tuple[Edge, ...]


@dataclass(frozen=True, slots=True)
class Shown:
    ref: str
    id: str
    type: str
    title: str
    subtype: str | None
    time: str | None
    level: str
    scope: str | None
    aliases: tuple[str, ...]
    path: str
    text: str
    """The passage's, if the reference names one; else the whole entity's."""
    speaker: str | None
    passages: tuple[Quote, ...]
    """All of them, or the one named and its neighbours."""
    evidence: tuple[Quote, ...]
    edges: tuple[Edge, ...]
    provenance: tuple["Change", ...]
    brief: "Brief | None" = None
    """For a person or topic."""


@dataclass(frozen=True, slots=True)
class Change:
    at: str
    by: str
    action: str
    import_id: str | None
    file: str | None


@dataclass(frozen=True, slots=True)
class Retired:
    """A statement that a write took out of force. `Memory.reinstate(ref)` takes that back."""

    ref: str
    kind: str
    text: str
    status: str
    """Superseded or deprecated; for a commitment also done or cancelled."""
    cause: str | None
    """The reference of what replaced or closed it; None when its own source was edited."""
    cause_text: str | None


@dataclass(frozen=True, slots=True)
class Linked(Edge):
    unchanged: bool = False
    retired: tuple[Retired, ...] = ()


@dataclass(frozen=True, slots=True)
class Remembered:
    ref: str
    similar: tuple[Hit, ...] = ()
    unchanged: bool = False
    retired: tuple[Retired, ...] = ()
    status: str | None = None
    """Where it stands now: one that was there already may have been replaced or closed since."""
    level: str | None = None
    """Never lower than that of what it replaces or closes, or than a marker in its text."""
    masked: bool = False
    """True when a secret or a private part was taken out before it was stored."""


@dataclass(frozen=True, slots=True)
class Import:
    import_id: str
    at: str
    file: str
    """The first of its files."""
    sources: int


@dataclass(frozen=True, slots=True)
class Renamed:
    ref: str
    was: str
    title: str


@dataclass(frozen=True, slots=True)
class Status:
    root: str
    format: int
    schema: str
    identity: str | None
    entities: int
    passages: int
    types: dict[str, int]
    imports: tuple[Import, ...]
    """The latest few."""
    pending: dict[str, int]
    """How much each later stage still has to do."""
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Synced:
    indexed: int
    removed: int
    links: int
    abstracts: int
    rebuilt: bool
    notes: tuple[str, ...] = ()
    """What it moved, restored or took back."""
    problems: tuple[Problem, ...] = ()
    """What stays closed."""
    retired: tuple[Retired, ...] = ()


@dataclass(frozen=True, slots=True)
class Checked:
    ok: bool
    entities: int
    problems: tuple[Problem, ...]
    repaired: int
    notes: tuple[str, ...] = ()


def to_json(value: Any) -> Any:
    """Plain data for `json.dumps`. `import` is a Python keyword, so its attribute is `import_id`."""
    if is_dataclass(value):
        names = (field.name for field in fields(value))
        return {"import" if name == "import_id" else name: to_json(getattr(value, name)) for name in names}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, dict):
        return {name: to_json(item) for name, item in value.items()}
    return value
