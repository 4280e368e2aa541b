"""A question, with all that decides what may be read to answer it."""

from dataclasses import dataclass
from datetime import date

from smf.models.installed import Models
from smf.recall.request import Recalled
from smf.workspace.workspace import Workspace

_HARD_MODES = ("counting", "multi-session", "summarisation", "contradiction")


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    workspace: Workspace
    models: Models
    today: date
    as_of: str | None
    scope: str | None
    recalled: Recalled
    """What recall gives the caller for it."""

    @property
    def is_hard(self) -> bool:
        """One search is unlikely to find everything that these need."""
        return self.recalled.explanation.mode in _HARD_MODES
