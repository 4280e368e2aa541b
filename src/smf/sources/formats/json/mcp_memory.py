"""The graph file of the MCP reference memory server: one document for each entity."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from smf.domain.errors import BadInput
from smf.domain.sources import Document, StatedLink
from smf.sources.documents import document_parts, relation_name
from smf.sources.entry import Entry
from smf.sources.reader import Found, ReadOptions
from smf.sources.records import Object, label, mapping, objects, read_records

ORDER = 70


@dataclass
class _Entity:
    kind: str = "topic"
    observations: list[str] = field(default_factory=list)
    links: list[StatedLink] = field(default_factory=list)


def recognises(entry: Entry) -> bool:
    return any(
        "entityType" in item or "relationType" in item for value in entry.sample for item in _items(value)
    )


def read(entry: Entry, options: ReadOptions) -> Iterator[Found]:
    entities: dict[str, _Entity] = {}
    for record in read_records(entry):
        for item in _items(mapping(record.value)):
            try:
                _add(item, entities)
            except BadInput as error:
                yield entry.skipped(record.problem or str(error), record.line)
    for name, entity in entities.items():
        lines = ["- " + text.replace("\n", "\n  ") for text in dict.fromkeys(entity.observations)]
        links = tuple(dict.fromkeys(entity.links))
        # Spelt out too, so that a search by words finds a relation.
        lines += [f"{name} {link.relation.replace('_', ' ')} {link.target}." for link in links]
        text = "\n\n".join([f"# {' '.join(name.split())}", *lines]) + "\n"
        yield from document_parts(Document(entry.origin, name, text, key=name, kind=entity.kind, links=links))


def _items(value: Object) -> list[Object]:
    """The entities and relations in a value: itself, or the two lists that `read_graph` returns."""
    return objects(value.get("entities")) + objects(value.get("relations")) or [value]


def _add(item: Object, entities: dict[str, _Entity]) -> None:
    name, source, target = (label(item.get(part)) for part in ("name", "from", "to"))
    observations = item.get("observations") or []
    if source and target:
        relation = relation_name(label(item.get("relationType")) or "")
        entities.setdefault(source, _Entity()).links.append(StatedLink(relation, target))
    elif name and isinstance(observations, list):
        entity = entities.setdefault(name, _Entity())
        entity.kind = (label(item.get("entityType")) or entity.kind).lower()
        entity.observations += filter(None, map(label, observations))
    else:
        raise BadInput("It is neither an entity with a name and observations nor a relation with two ends.")
