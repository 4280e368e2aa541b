"""What an import may store of a source: it passes the gate, and loses whatever was forgotten."""

from dataclasses import replace
from typing import NamedTuple

from smf.domain import excisions, sections
from smf.domain.levels import stricter
from smf.domain.sources import Document, Source
from smf.domain.tombstones import UNTITLED
from smf.pipeline.forget.returning import leave_out
from smf.pipeline.workspace import Workspace


class Admitted(NamedTuple):
    source: Source
    forgotten: int
    """How many of its passages were left out."""


def admit(workspace: Workspace, found: Source, level: str) -> Admitted:
    # A process that stays open must follow the policy as it is now.
    with workspace.alone():
        return _admit(workspace, found, level)


def _admit(workspace: Workspace, found: Source, level: str) -> Admitted:
    source = workspace.gate.admit_source(found)
    if isinstance(source, Document):
        source = _split(source, stricter(level, source.level or level))
    return Admitted(*leave_out(workspace.store.tombstones, source))


def _split(document: Document, level: str) -> Document:
    text, marked = sections.split(document.text, level)
    if not marked:
        return document
    parts = []
    for higher in dict.fromkeys(section.level for section in marked):
        held = "".join(sections.render(section) for section in marked if section.level == higher)
        parts.append(
            Document(
                document.origin, UNTITLED, held, sections.section_key(document.key, higher), level=higher
            )
        )
    return excisions.with_text(replace(document, protected=tuple(parts)), text)
