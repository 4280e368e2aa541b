"""Going on reading a log as a document, in a memory that stored it or forgot it as one."""

from dataclasses import replace

from smf.domain.entities import Node
from smf.domain.levels import Reader
from smf.domain.sources import Conversation, Source
from smf.index.view import View
from smf.ingest import identity
from smf.ingest.forgotten import without_forgotten
from smf.workspace.workspace import Workspace


def as_first_read(workspace: Workspace, found: Source) -> Source:
    """The source in the form in which this memory knows its file.

    A document and a conversation are never versions of each other, so the other form would be a duplicate,
    and would bring back what was forgotten.
    """
    if not isinstance(found, Conversation) or not found.as_document:
        return found
    conversation, document = replace(found, as_document=None), replace(found.as_document, level=found.level)
    if _is_stored(workspace, conversation):
        return conversation
    if _is_stored(workspace, document):
        return document
    if not without_forgotten(workspace, document)[1]:
        return conversation
    left = without_forgotten(workspace, conversation)[0]
    return document if isinstance(left, Conversation) and left.turns else conversation


def _is_stored(workspace: Workspace, source: Source) -> bool:
    def is_it(node: Node) -> bool:
        if isinstance(source, Conversation):
            return node.meta.transcript and identity.is_known_file(node, source.origin)
        is_copy = node.content == source.text
        return not node.meta.transcript and (is_copy or identity.is_known_file(node, source.origin))

    def read(view: View) -> bool:
        marks = identity.marks_of(source, identity.passages_of(source))
        marked = identity.marked(View(view.index, Reader()), marks)
        nodes = (workspace.store.read(entity.address, links=False) for entity in marked)
        return any(node and is_it(node) for node in nodes)

    return workspace.read(read)
