"""Lossless JSON Lines: a line for each entity, holding its files and links as they are."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from smf.domain.entities import EXPORT_KEY, EXPORT_VERSION, Entity
from smf.domain.errors import BadInput
from smf.domain.levels import DEFAULT_LEVEL, MAIN_TREE, Reader
from smf.domain.names import name_key
from smf.index.view import View
from smf.policy.screening import without_unopened
from smf.store import audiences, files, tombstones
from smf.store.layout import FACTS, META, OWN_SCHEMA, PROVENANCE, SUPERSEDED
from smf.store.settings import DEFAULT_SCHEMA, schema_text
from smf.wiki.export.contents import Contents
from smf.wiki.pages import Text, file_of

_FILE = "memory.jsonl"


def files_of(contents: Contents) -> Iterator[tuple[str, str]]:
    view = contents.view
    store = view.index.store
    name = store.settings.tables.get("schema", DEFAULT_SCHEMA)
    opening = {
        EXPORT_KEY: EXPORT_VERSION,
        "schema": schema_text(f"{store.root}/{OWN_SCHEMA}" if name == OWN_SCHEMA else name),
        "entities": len(contents.entities),
        "forgotten": dict(_tombstones(view)),
    }
    yield _FILE, _line(opening)
    hidden = _hidden_refs(contents)
    for entity in contents.entities:
        yield _FILE, _line(_stored(contents, entity, hidden))


def _stored(contents: Contents, entity: Entity, hidden: Collection[str]) -> dict[str, Any]:
    store, address = contents.view.index.store, entity.address
    node = store.read_as_written(address)
    if node is None or store.tombstones.restored_in(node):
        raise BadInput(f"{entity.ref} has changed, or holds what was forgotten.", "Run `smf sync` first.")
    own = (f"{address.path}/{name}" for name in (META, PROVENANCE, FACTS, SUPERSEDED, *node.parts[1:]))
    texts = {}
    for path in (file_of(entity), *own):
        if (data := files.read_bytes(f"{store.root}/{path}")) is not None:
            text = Text.of(data).text
            if path.endswith(".md"):
                kept = without_unopened(node, contents.mask(text))
            else:
                kept = _without(text, hidden, path.endswith(META))
            texts[path.removeprefix(f"{address.folder}/")] = kept
    links = {
        f"{address.slug}/{link.path}": _link_text(f"{store.root}/{address.path}/{link.path}")
        for link in node.links
        if link.target and contents.view.at(link.target)
    }
    return {"entity": entity.ref, "audience": address.audience, "files": texts, "links": links}


def _link_text(path: str) -> str:
    text = os.readlink(path) if os.path.islink(path) else os.fsdecode(files.read_bytes(path) or b"").strip()
    return os.path.relpath(text, os.path.dirname(path)) if os.path.isabs(text) else text


def _tombstones(view: View) -> Iterator[tuple[str, str]]:
    """Each audience's tombstones, without which importing into the copy could bring forgotten text back."""
    root = view.index.store.root
    for audience in (MAIN_TREE, *map(os.path.basename, audiences.folders(root))):
        path = f"{root}/{tombstones.path_for(audience)}"
        if view.reader.may_read(audience, DEFAULT_LEVEL) and os.access(path, os.R_OK):
            yield audience, (files.read_bytes(path) or b"").decode("utf-8-sig", "replace")


def _hidden_refs(contents: Contents) -> set[str]:
    """Every reference, past ones too, to what this reader may not see."""
    everything = View(contents.view.index, Reader())
    unseen = [each for each in everything.entities() if each.ref not in contents.by_ref]
    return {key for each in unseen for key in (name_key(each.ref), *everything.former_refs(each))}


def _without(text: str, hidden: Collection[str], is_one_value: bool) -> str:
    """JSON without the hidden references. A public entity's files may name an internal one."""
    if not hidden:
        return text
    kept = []
    for line in [text] if is_one_value else filter(str.strip, text.split("\n")):
        with suppress(ValueError, RecursionError):
            value = json.loads(line.removeprefix("\ufeff"))
            if is_one_value or not _names(value, hidden):
                pruned = _pruned(value, hidden)
                same = line if is_one_value else f"{line}\n"
                kept.append(same if pruned == value else json.dumps(pruned, ensure_ascii=False) + "\n")
    return "".join(kept)


def _pruned(value: Any, hidden: Collection[str]) -> Any:
    if isinstance(value, list):
        return [_pruned(item, hidden) for item in value if not _names(item, hidden)]
    if isinstance(value, dict):
        return {name: _pruned(item, hidden) for name, item in value.items() if not _names(item, hidden)}
    return value


def _names(value: Any, hidden: Collection[str]) -> bool:
    texts = value.values() if isinstance(value, dict) else [value]
    return any(isinstance(text, str) and name_key(text.partition("#")[0]) in hidden for text in texts)


def _line(data: dict[str, Any]) -> str:
    return json.dumps(data, ensure_ascii=False) + "\n"
