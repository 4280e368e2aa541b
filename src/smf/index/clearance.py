"""Reading on a provider's behalf: no more than the caller sees, and nothing above the provider's level."""

from dataclasses import dataclass, fields

from smf.domain.entities import Entity
from smf.domain.levels import LEVELS, Reader, lowest_level_in, rank, stricter
from smf.index.view import View


@dataclass(frozen=True)
class _Capped(Reader):
    ceiling: str = LEVELS[0]

    def may_read(self, audience: str, level: str) -> bool:
        return rank(_level(audience, level)) <= rank(self.ceiling) and super().may_read(audience, level)


def level_of(entity: Entity) -> str:
    """The level that a provider needs to be sent an entity. What is kept for named readers is restricted."""
    return _level(entity.address.audience, entity.level)


def capped(view: View, ceiling: str) -> View:
    """The same view, without whatever is more protected than `ceiling`."""
    own = {field.name: getattr(view.reader, field.name) for field in fields(Reader)}
    narrower = View(view.index, _Capped(**own, ceiling=ceiling))
    narrower.quoted = view.quoted
    return narrower


def _level(audience: str, level: str) -> str:
    return stricter(level, lowest_level_in(audience))
