"""Dropping the records of use that no longer say anything."""

from smf.domain.levels import ALL_SCOPES
from smf.index.view import View
from smf.upkeep.garden.plot import Plot
from smf.upkeep.strength import faded
from smf.upkeep.traces import PAIR_HALF_LIFE

_FAINTEST_PAIR = 0.1
# An entity may be missing only because another branch is checked out.
_GRACE_DAYS = 30
_PAIR = "who = ? AND entity = ? AND passage = ? AND other_entity = ? AND other_passage = ?"


def collect(plot: Plot) -> int:
    workspace, usage = plot.workspace, plot.workspace.index.usage
    gone = workspace.read(lambda view: _gone(view, plot.today), ALL_SCOPES)
    with workspace.alone():
        rows = usage.rows("SELECT * FROM pairs")
        faint = [
            row[:5] for row in rows if faded(row[5], plot.today - row[6], PAIR_HALF_LIFE) < _FAINTEST_PAIR
        ]
        if not plot.dry_run:
            usage.strike(gone)
        if faint and not plot.dry_run:
            with usage.transaction():
                usage.run_many(f"DELETE FROM pairs WHERE {_PAIR}", faint)
    plot.write_index(
        lambda: workspace.index.db.run_many(
            "DELETE FROM places WHERE entity NOT IN (SELECT number FROM entities)", [()]
        )
    )
    # The count would tell someone who reads under a name of others' use, and of what they may not see.
    return len(gone) + len(faint) // 2 if workspace.identity is None else 0


def _gone(view: View, today: float) -> list[str]:
    usage = view.index.usage
    recent = {row[0] for row in usage.rows("SELECT entity FROM traces WHERE last > ?", today - _GRACE_DAYS)}
    return [
        name
        for name in usage.entities() - recent
        if not view.db.value("SELECT 1 FROM entities WHERE id = ?", name)
    ]
