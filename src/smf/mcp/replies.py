"""What the tools return: the fields of `Memory`'s results that are worth an agent's tokens."""

from pydantic import BaseModel, ConfigDict

from smf.domain.levels import DEFAULT_LEVEL


class Shape(BaseModel):
    """A field that has its default is left out of a reply."""

    model_config = ConfigDict(from_attributes=True, defer_build=True)


class Reply(Shape):
    note: str | None = None


class Paged(Reply):
    total: int
    next_offset: int | None = None


class Quote(Shape):
    ref: str
    text: str
    speaker: str | None
    time: str | None


class Hit(Quote):
    status: str
    context: tuple[Quote, ...] = ()
    replaces: tuple[Quote, ...] = ()
    replaced_by: tuple[Quote, ...] = ()
    disputed_by: tuple[Quote, ...] = ()


class Entity(Shape):
    ref: str
    title: str
    time: str | None = None


class Edge(Shape):
    source: str
    relation: str
    target: str


class Statement(Shape):
    ref: str
    text: str
    time: str | None
    status: str
    evidence: tuple[Quote, ...] = ()


class Decision(Statement):
    by: tuple[str, ...] = ()
    why: str | None = None
    superseded_by: str | None = None
    corrected_by: str | None = None


class Commitment(Statement):
    owner: str | None = None
    to: str | None = None
    due: str | None = None
    overdue: bool = False


class Version(Statement):
    by: tuple[str, ...] = ()
    why: str | None = None
    until: str | None = None
    verdict: str | None = None
    old: str | None = None
    corrected_by: str | None = None


class Skipped(Shape):
    path: str
    reason: str


class Retired(Shape):
    ref: str
    text: str
    status: str
    cause: str | None = None


class Recalled(Reply):
    hits: tuple[Hit, ...]
    undated: int = 0


class Context(Reply):
    text: str


class Remembered(Reply):
    ref: str
    similar: tuple[Hit, ...]
    unchanged: bool = False
    level: str | None = DEFAULT_LEVEL
    masked: bool = False
    retired: tuple[Retired, ...] = ()


class Ingested(Reply):
    import_id: str | None
    sources: int
    passages: int
    unchanged: int
    skipped: tuple[Skipped, ...]
    refs: tuple[str, ...]
    retired: tuple[Retired, ...] = ()


class Read(Reply):
    ref: str
    title: str
    time: str | None
    speaker: str | None = None
    text: str
    next_offset: int | None = None


class Entities(Paged):
    entities: tuple[Entity, ...]


class Walk(Reply):
    ref: str
    edges: tuple[Edge, ...]
    entities: tuple[Entity, ...]


class History(Paged):
    history: tuple[Version, ...]


class Decisions(Paged):
    undated: int = 0
    decisions: tuple[Decision, ...]


class Commitments(Paged):
    commitments: tuple[Commitment, ...]


class Linked(Reply, Edge):
    unchanged: bool = False
    retired: tuple[Retired, ...] = ()


class Forgetting(Reply):
    ref: str
    forgotten: bool
    passages: tuple[Quote, ...]
    entities: tuple[str, ...]
    elsewhere: tuple[Quote, ...] = ()
    remains: tuple[str, ...] = ()
    in_git_history: bool = False
    confirm: str | None = None
