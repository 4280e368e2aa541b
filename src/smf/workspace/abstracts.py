"""`abstract.md`: what is currently known about an entity, in a few lines that its own readers may see."""

from collections.abc import Iterable
from itertools import groupby

from smf.domain.entities import Node
from smf.domain.levels import DEFAULT_LEVEL, Reader, readers_of
from smf.domain.names import one_line
from smf.index.graph import neighbours
from smf.index.index import Index
from smf.index.view import View
from smf.workspace import summary_block

_MOST_EDGES = 40
_MOST_NAMES = 8
_OPENING_CHARACTERS = 300


def write(index: Index, nodes: Iterable[Node], *, erased: bool = False) -> int:
    """Returns how many changed. After an erasure, every summary that may have drawn on it is looked at."""
    views: dict[Reader, View] = {}
    changed = 0
    for node in (*nodes, *(_summarised(index) if erased else ())):
        reader = least_reader(node)
        view = views.get(reader) or views.setdefault(reader, View(index, reader))
        if not node.single_file:
            changed += index.store.write_abstract(node.address, _abstract(view, node))
    return changed


def least_reader(node: Node) -> Reader:
    """Sees only what everyone who may read the entity sees."""
    level = DEFAULT_LEVEL if readers_of(node.address.audience) else node.meta.level
    return Reader(identity="", clearance=level, scope=node.meta.scope)


def _summarised(index: Index) -> list[Node]:
    view = View(index, Reader())
    folders = (view.schema.find_folder("who"), view.schema.find_folder("topic"))
    addresses = (entity.address for entity in view.select("e.type IN (?, ?)", *folders))
    held = (address for address in addresses if summary_block.held(index.store.root, address))
    return list(filter(None, map(index.store.read, held)))


def _abstract(view: View, node: Node) -> str:
    meta = node.meta
    current = [passage for passage in node.passages if not passage.superseded]
    kind = [meta.subtype or node.address.type, meta.time and meta.time[:10]]
    if meta.transcript:
        kind.append(f"{len(current)} turn{'s' * (len(current) != 1)}")
    opening = current[0].text.removeprefix(f"# {meta.title}") if current else ""
    paragraphs = [
        f"# {meta.title}",
        ", ".join(filter(None, kind)),
        summary_block.standing(view, node.address),
        one_line(opening, _OPENING_CHARACTERS),
        "\n".join(_edge_lines(view, node)),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _edge_lines(view: View, node: Node) -> list[str]:
    entity = view.at(node.address)
    near = neighbours(view, entity, _MOST_EDGES) if entity else []
    lines = []
    for relation, group in groupby(near, lambda neighbour: neighbour.relation):
        titles = [one_line(neighbour.entity.title, 80) for neighbour in group]
        more = "; …" * (len(titles) > _MOST_NAMES)
        lines.append(f"- {relation.replace('_', ' ')}: {'; '.join(titles[-_MOST_NAMES:])}{more}")
    return lines
