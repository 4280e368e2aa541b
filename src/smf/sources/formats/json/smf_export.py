"""The lossless JSON Lines that `smf export --format jsonl` writes."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from smf.domain.entities import EXPORT_KEY, EXPORT_VERSION, Address, Exported, StoredEntity
from smf.domain.errors import BadInput
from smf.domain.sources import Skipped
from smf.sources.entry import Entry
from smf.sources.reader import ReadOptions
from smf.sources.records import read_records

ORDER = 10

_NAME = r"[^./\0\ud800-\udfff][^/\0\ud800-\udfff]{0,254}"
_FILE = r"\.md|/(?:content\.md|superseded\.md|meta\.json|facts\.jsonl|\.provenance\.jsonl|parts/\d{4,9}\.md)"
_LINK = rf"/related/{_NAME}(?:/{_NAME})?"


def recognises(entry: Entry) -> bool:
    return f'"{EXPORT_KEY}"' in entry.head[:200]


def read(entry: Entry, options: ReadOptions) -> Iterator[Exported | Skipped]:
    records = read_records(entry)
    opening = _opening(next((record.value for record in records), None))
    entities: dict[Address, StoredEntity] = {}
    lines = 0
    for lines, record in enumerate(records, 1):  # noqa: B007
        try:
            entity = _entity(record.value)
            entities.setdefault(entity.address, entity)
        except BadInput as error:
            yield entry.skipped(record.problem or str(error), record.line)
    if isinstance(expected := opening.get("entities"), int) and lines < expected:
        yield entry.skipped(f"It is cut short: {lines:,} of its {expected:,} entities are there.")
    yield Exported(entry.origin, opening["schema"], tuple(entities.values()), _texts(opening, "forgotten"))


def _opening(value: object) -> dict[str, Any]:
    if not isinstance(value, dict) or EXPORT_KEY not in value or not isinstance(value.get("schema"), str):
        raise BadInput("Its first line is not that of an smf export.")
    if value[EXPORT_KEY] not in range(1, EXPORT_VERSION + 1):
        raise BadInput("A later smf wrote this export.", "Upgrade smf.")
    for audience in _texts(value, "forgotten"):
        _audience(audience)
    return value


def _entity(value: object) -> StoredEntity:
    """Read one entity. The export may come from anywhere, so paths outside the entity are refused."""
    if not isinstance(value, dict) or not re.fullmatch(f"{_NAME}/{_NAME}", str(value.get("entity"))):
        raise BadInput('It has no "entity" of the form type/slug.')
    address = Address(_audience(value.get("audience", "")), *value["entity"].split("/"))
    files, links = _texts(value, "files"), _texts(value, "links")
    for paths, pattern in ((files, _FILE), (links, _LINK)):
        for path in paths:
            if not re.fullmatch(f"{re.escape(address.slug)}(?:{pattern})", path):
                raise BadInput(f"{path[:100]!r} is not a file of {address.ref}.")
    for path, target in links.items():
        reached = posixpath.normpath(posixpath.join(address.folder, posixpath.dirname(path), target))
        if not re.fullmatch(rf"(?:\.\./)*{_NAME}(?:/{_NAME})*/?", target) or not Address.from_path(reached):
            raise BadInput(f"The link {path[:100]!r} leads out of the memory.")
    if files.keys().isdisjoint((f"{address.slug}.md", f"{address.slug}/content.md")):
        raise BadInput(f"{address.ref} has no text.")
    return StoredEntity(address, files, links)


def _audience(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(f"(?:{_NAME})?", name):
        raise BadInput("An audience in it cannot name a folder.")
    return name


def _texts(value: dict[str, Any], name: str) -> dict[str, str]:
    texts = value.get(name, {})
    if not isinstance(texts, dict) or not all(isinstance(text, str) for text in texts.values()):
        raise BadInput(f'Its "{name}" must map names to texts.')
    return texts
