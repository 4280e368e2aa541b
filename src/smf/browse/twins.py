"""Reading as one the parts of an entity that are kept for different audiences."""

from dataclasses import replace

from smf.domain import sections
from smf.domain.entities import Entity, Node
from smf.index.view import View


def whole(view: View, entity: Entity) -> Node:
    """The entity with every protected section that this reader may see back in its place."""
    node = view.node(entity)
    node = replace(node, content=node.shown, masked=None)
    for twin in view.named(entity.ref):
        if twin.ref != entity.ref or twin.address == entity.address or (other := view.node(twin)).is_derived:
            continue
        content = sections.restore(node.content, sections.parse(other.shown))
        if content == node.content:
            content = f"{content.rstrip()}\n\n{other.shown.removeprefix(f'# {twin.title}').lstrip()}"
        node = replace(node, content=content, passages=node.passages + other.passages)
    return node
