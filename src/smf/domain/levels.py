"""Access levels, and the audience folder that each one is kept in."""

from collections.abc import Iterable

from smf.domain.errors import BadInput
from smf.domain.names import slugify

LEVELS = ("public", "internal", "confidential", "restricted")
DEFAULT_LEVEL = "internal"
MAIN_TREE = ""
_NAMED = "for-"
_LONGEST_FOLDER_NAME = 255


def rank(level: str) -> int:
    """Order levels from least to most protected."""
    if level not in LEVELS:
        raise BadInput(f"{level!r} is not an access level.", f"Use one of: {', '.join(LEVELS)}.")
    return LEVELS.index(level)


def stricter(one: str, other: str) -> str:
    return max(one, other, key=rank)


def audience_of(level: str) -> str:
    """Name the folder under `protected/` that holds a level, or the main tree."""
    return level if rank(level) > rank(DEFAULT_LEVEL) else MAIN_TREE


def lowest_level_in(audience: str) -> str:
    """A folder for named readers counts as restricted, so a level alone never opens it."""
    if audience == MAIN_TREE:
        return LEVELS[0]
    return audience if audience in LEVELS else LEVELS[-1]


def audience_for(readers: Iterable[str]) -> str:
    """Name the folder under `protected/` that is for these people and groups alone."""
    audience = _NAMED + "+".join(sorted(set(map(slugify, readers))))
    if len(audience.encode()) > _LONGEST_FOLDER_NAME:
        raise BadInput("That is too many readers to name one by one.", "Put them in a group, and name that.")
    return audience


def readers_of(audience: str) -> tuple[str, ...]:
    """The people and groups that an audience names; none for a level."""
    return tuple(audience.removeprefix(_NAMED).split("+")) if audience.startswith(_NAMED) else ()


def is_misplaced(audience: str, level: str) -> bool:
    """Whether something of this level lies where people who may not read it can."""
    return not readers_of(audience) and not may_name(audience, audience_of(level))


def may_name(holder: str, target: str) -> bool:
    """Whether all of one audience are sure to be in the other, so that its files may name what is there."""
    if target in (MAIN_TREE, holder):
        return True
    if readers_of(holder) or readers_of(target):
        return bool(readers_of(holder)) and set(readers_of(holder)) <= set(readers_of(target))
    return holder != MAIN_TREE and rank(lowest_level_in(holder)) >= rank(lowest_level_in(target))
