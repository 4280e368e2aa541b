"""Importing smf's own lossless export. Its entities are added, and never replace what the memory holds."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from smf.domain import documents, transcript
from smf.domain.entities import Address, Exported, StoredEntity
from smf.domain.errors import BadInput
from smf.domain.names import well_formed
from smf.domain.passages import digest
from smf.domain.schema import read_schema
from smf.domain.sources import Skipped
from smf.edits.enforce import enforce
from smf.index.listings import passage_count
from smf.store import files, tombstones
from smf.store.layout import META, PROVENANCE
from smf.store.root import adopt_schema
from smf.workspace.draft import Draft
from smf.workspace.workspace import Workspace

_BATCH = 500
_WORDED = ("title", "aliases", "text", "why", "description", "subjects", "topics", "label")


@dataclass
class Restored:
    addresses: list[Address] = field(default_factory=list)
    passages: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def refs(self) -> list[str]:
        return list(dict.fromkeys(address.ref for address in self.addresses))


def restore(workspace: Workspace, exported: Exported, dry_run: bool) -> Restored:
    """Copy the export's files into the memory. Provenance is kept, so `undo` knows the original imports."""
    _fit_schema(workspace, exported, dry_run)
    workspace.write(partial(_add_tombstones, exported=exported), dry_run=dry_run)
    total, addresses = Restored(), {entity.address for entity in exported.entities}
    for start in range(0, len(exported.entities), _BATCH):
        entities = exported.entities[start : start + _BATCH]
        put = partial(_put, name=exported.origin.name, entities=entities, exported=addresses)
        batch = workspace.write(put, dry_run=dry_run)
        total.addresses += batch.addresses
        total.skipped += batch.skipped
        total.passages += batch.passages
        total.unchanged += batch.unchanged
    if not dry_run:
        enforce(workspace)
        total.passages = workspace.write(
            lambda draft: passage_count(draft.view, total.addresses), dry_run=True
        )
    return total


def _fit_schema(workspace: Workspace, exported: Exported, dry_run: bool) -> None:
    """An empty memory takes the export's schema; any other must have its types already."""
    theirs, ours = (
        read_schema(exported.schema, f"the schema in {exported.origin.name}"),
        workspace.store.schema,
    )
    types = {entity.address.type for entity in exported.entities}
    if unknown := types - theirs.types.keys():
        raise BadInput(f"{exported.origin.name} holds {min(unknown)}/, which its own schema lacks.")
    with workspace.alone():
        if theirs.name != ours.name and next(workspace.store.addresses(), None) is None:
            if not dry_run:
                with workspace.store.writing():
                    adopt_schema(workspace.store.root, ours, exported.schema)
        elif missing := types - ours.types.keys():
            raise BadInput(
                f"{exported.origin.name} holds {min(missing)}/, which the {ours.name} schema lacks.",
                "Import it into a new, empty memory.",
            )


def _add_tombstones(draft: Draft, exported: Exported) -> None:
    for audience, text in exported.forgotten.items():
        path = tombstones.path_for(audience)
        held = set(
            (files.read_bytes(f"{draft.store.root}/{path}") or b"").decode(errors="replace").split("\n")
        )
        if new := [line for line in well_formed(text).split("\n") if line.strip() and line not in held]:
            draft.edits.batch.append(path, "".join(f"{line}\n" for line in new))


def _put(draft: Draft, name: str, entities: Sequence[StoredEntity], exported: set[Address]) -> Restored:
    report = Restored()
    for entity in entities:
        address = entity.address
        data = {
            f"{address.folder}/{path}": _admitted(draft, path, text) for path, text in entity.files.items()
        }
        visible = draft.callers_view.at(address)
        if draft.store.is_free(address) and not _was_moved(draft, entity, exported):
            draft.edits.touched[address] = _id_of(entity)
            draft.edits.batch.writes |= data
            draft.edits.needs_latest_format |= _is_in_points(entity)
            draft.edits.batch.links |= {f"{address.folder}/{path}": to for path, to in entity.links.items()}
            report.addresses.append(address)
            report.passages += _estimate(entity)
        elif visible and all(files.read_bytes(f"{draft.store.root}/{path}") == data[path] for path in data):
            report.unchanged += passage_count(draft.view, [address])
        else:
            report.skipped.append(Skipped(name, f"{address.ref} differs from the one here, which was kept."))
    return report


def _was_moved(draft: Draft, entity: StoredEntity, exported: set[Address]) -> bool:
    """Whether the entity was renamed or protected since the export, which restoring must not undo."""
    held = draft.view.with_id(_id_of(entity))
    return any(each.address.type == entity.address.type and each.address not in exported for each in held)


def _id_of(entity: StoredEntity) -> str:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return str(json.loads(entity.files[f"{entity.address.slug}/{META}"])["id"])
    return digest(entity.address.ref)


def _estimate(entity: StoredEntity) -> int:
    """Count an entity's passages from its files, for a dry run, in which nothing is indexed."""
    texts = [text for path, text in entity.files.items() if path.endswith(".md")]
    if transcript.opens_with_turn(texts[0]):
        return len(transcript.parse(texts))
    return len(documents.cut(texts[0], _is_in_points(entity)))


def _is_in_points(entity: StoredEntity) -> bool:
    return '"points": true' in entity.files.get(f"{entity.address.slug}/{PROVENANCE}", "")


def _admitted(draft: Draft, path: str, text: str) -> bytes:
    """Pass a file through the gate, like any import. One with nothing to mask keeps its exact bytes."""
    cover = draft.gate.cover
    if path.endswith(META):
        text = _covered_json(text, cover)
    elif path.endswith(".jsonl") and not path.endswith(PROVENANCE):
        text = "\n".join(_covered_json(line, cover) for line in text.split("\n"))
    elif path.endswith(".md") and transcript.opens_with_turn(text):
        turns = transcript.parse([text])
        if turns != (covered := [replace(turn, text=cover(turn.text)) for turn in turns]):
            text = "".join(map(transcript.render, covered))
    elif path.endswith(".md"):
        text = cover(text)
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return well_formed(text).encode()


def _covered_json(text: str, cover: Callable[[str], str]) -> str:
    def covered(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(covered, value))
        return cover(value) if isinstance(value, str) else value

    with suppress(ValueError, TypeError, RecursionError):
        data = dict(json.loads(text))
        if (kept := data | {name: covered(data[name]) for name in _WORDED if name in data}) != data:
            return json.dumps(kept, ensure_ascii=False)
    return text
