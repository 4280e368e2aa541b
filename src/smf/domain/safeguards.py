"""What `Memory` returns about access, forgetting and backups. Attribute names are the JSON field names."""

from dataclasses import dataclass

from smf.domain.results import Listed, Quote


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
    steward: bool = False
    """Whether they may forget, undo, rename and reclassify what others wrote."""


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
    """Each with only the text that goes, which may be a sentence of it."""
    entities: tuple[str, ...]
    facts: int
    renamed: tuple[str, ...]
    """Sources whose titles or ids gave it away, under their new references."""
    elsewhere: tuple[Quote, ...]
    """Other passages that say the same, or may name the same person. They stay."""
    in_git_history: bool
    dry_run: bool
    verified: bool = False
    """True when it was looked for afterwards and found nowhere, not even in a copy that stays."""
    remains: tuple[str, ...] = ()
    """The files in which it was still found afterwards."""
    notes: tuple[str, ...] = ()
    complete: bool = False
    """True when all that was shown as going has been found to be gone."""
    named: tuple[Listed, ...] = ()
    """Every entity and fact that goes, with its title or its words."""
    revived: tuple[Listed, ...] = ()
    """What is in force or open again, because what replaced or closed it goes."""
    plan: str = ""
    """Give it back to `forget`, to have it refuse if what it would take has changed since a dry run."""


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
    named: tuple[Listed, ...] = ()
    """Every entity and fact that goes, with its title or its words."""
    trimmed: tuple[Quote, ...] = ()
    """The passages that go from sources which stay."""
    revived: tuple[Listed, ...] = ()
    """The earlier wordings and statements that are current again."""
    notes: tuple[str, ...] = ()
