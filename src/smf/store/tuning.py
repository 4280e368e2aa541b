"""The `[lifecycle]` table of `smf.toml`: how use and time affect recall and the gardener."""

from dataclasses import dataclass

from smf.domain.errors import BadInput
from smf.domain.names import one_line
from smf.store.settings import Settings

_WHERE = "[lifecycle] in smf.toml"
_MOST = 1_000_000


@dataclass(frozen=True, slots=True)
class Tuning:
    """Each field is a setting, shown with its default."""

    warmth: bool = True
    shortcuts: bool = True
    learner: bool = False
    zones: bool = True
    cold_after_days: float = 180
    budget_ms: float = 0
    latency_price: float = 0.06
    garden_hours: float = 24
    prune_after_days: float = 180


def tuning_of(settings: Settings) -> Tuning:
    table = settings.tables.get("lifecycle", {})
    if not isinstance(table, dict):
        raise BadInput("`lifecycle` in smf.toml must be a table.", "Begin it with the line [lifecycle].")
    for name, value in table.items():
        _check(name, value)
    return Tuning(**table)


def _check(name: str, value: object) -> None:
    if name not in Tuning.__slots__:
        raise BadInput(
            f"{_WHERE} has no setting {one_line(name, 40)!r}.", f"It has: {', '.join(Tuning.__slots__)}."
        )
    if isinstance(getattr(Tuning(), name), bool):
        if not isinstance(value, bool):
            raise BadInput(f"{_WHERE}: `{name}` must be true or false.", "Write it without quotes.")
        return
    least = 1 if name.endswith("_days") else 0
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= _MOST:
        raise BadInput(
            f"{_WHERE}: `{name}` must be a number from {least} to {_MOST:,}.", "Write it without quotes."
        )
