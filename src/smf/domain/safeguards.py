"""What `Memory` returns about access, forgetting and backups. Attribute names are the JSON field names."""

from dataclasses import dataclass

from smf.domain.results import Quote


@dataclass(frozen=True, slots=True)
class BackedUp:
    file: str
    files: int
    bytes: int
    skipped: tuple[str, ...]
    """What this Unix user may not read."""


@dataclass(frozen=True, slots=True)
class Person:
    name: str
    clearance: str
    groups: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Audience:
    """A folder, and whom the operating system lets into it."""

    path: str
    mode: str
    owner: str
    group: str
    entities: int


@dataclass(frozen=True, slots=True)
class Access:
    people: tuple[Person, ...]
    audiences: tuple[Audience, ...]


@dataclass(frozen=True, slots=True)
class Visibility:
    ref: str
    level: str
    readers: tuple[str, ...]
    """The people and groups that it names; none if its level decides."""
    scope: str | None
    people: tuple[str, ...]
    """The listed people who may read it."""
    path: str
    changed: tuple[str, ...] = ()
    """It, and what was drawn from it, if this call changed them."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Scope:
    name: str
    entities: int
    current: bool
    retired: bool


@dataclass(frozen=True, slots=True)
class Audited:
    at: str
    by: str
    uid: int
    action: str
    refs: tuple[str, ...]
    """What it changed, as far as that is still there."""
    removed: int
    """How many entities it removed."""


@dataclass(frozen=True, slots=True)
class Forgotten:
    ref: str
    passages: tuple[Quote, ...]
    entities: tuple[str, ...]
    facts: int
    renamed: tuple[str, ...]
    """Sources whose titles gave it away, under their new references."""
    elsewhere: tuple[Quote, ...]
    """Other passages that say the same, or may name the same person. They stay."""
    in_git_history: bool
    dry_run: bool
    verified: bool = False
    remains: tuple[str, ...] = ()
    """The files in which it was still found afterwards."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Kept:
    ref: str
    reason: str


@dataclass(frozen=True, slots=True)
class Undone:
    import_id: str
    passages: int
    removed: tuple[str, ...]
    kept: tuple[Kept, ...]
    dry_run: bool = False
