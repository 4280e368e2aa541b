"""The unit of evidence: one turn of a conversation, or one piece of a document."""

import hashlib
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from itertools import count

USER, ASSISTANT = "user", "assistant"
"""The speakers of an agent's transcript."""


@dataclass(frozen=True)
class Passage:
    id: str
    """Unique within its entity; what follows `#` in a reference."""
    text: str
    speaker: str | None = None
    time: str | None = None
    turn: str | None = None
    """The id that the source gave."""
    thread: str | None = None
    offset: float | None = None
    replaces: str | None = None
    """The id of the earlier wording of this passage."""
    superseded: bool = False
    section: str = ""
    """The headings above a piece of a document, outermost first, joined by ` / `."""

    @cached_property
    def checksum(self) -> str:
        return digest(self.speaker or "", self.time or "", self.text.strip())[:10]


def next_version(passage_id: str, taken: Container[str]) -> str:
    first = passage_id.partition("~")[0]
    return next(candidate for number in count(2) if (candidate := f"{first}~{number}") not in taken)


def digest(*parts: str) -> str:
    """Sixteen hex digits that depend on nothing but the parts."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()[:16]
