"""Planning a write: changes to entities, collected as changes to their files."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from smf.domain import transcript
from smf.domain.entities import Address, Entity, Meta, Node
from smf.domain.errors import BadInput
from smf.domain.facts import Line
from smf.domain.outline import Point
from smf.domain.passages import Passage, Record
from smf.store import codec, files
from smf.store.journal import Batch
from smf.store.layout import (
    ABSTRACT,
    CONTENT,
    FACTS,
    META,
    PART_BYTES,
    PROVENANCE,
    RELATED,
    SUPERSEDED,
    part_name,
)


class Edits:
    """The planned changes of one write. Nothing happens on disk until `Store.commit` takes them."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.batch = Batch()
        self.touched: dict[Address, str] = {}
        self.only_mirrored: set[Address] = set()
        """The touched entities that gain nothing but the far end of an edge."""
        self.erases = False
        self.needs_latest_format = False
        """True if a release that knows only format 1 would misread what is written."""
        self._last_part: dict[Address, tuple[str, int, int]] = {}
        self._link_names: dict[str, set[str]] = {}

    def set_meta(self, address: Address, meta: Meta) -> None:
        if meta.unreadable:
            raise BadInput(f"{meta.unreadable} cannot be read.", "Repair it first; `smf check` says how.")
        self.touched[address] = meta.id
        self.only_mirrored.discard(address)
        self.batch.write(f"{address.path}/{META}", codec.dump_meta(meta))

    def set_content(self, entity: Entity, text: str) -> None:
        self.batch.write(self._touch(entity) + (".md" if entity.single_file else f"/{CONTENT}"), text)

    def drop_abstract(self, entity: Entity) -> None:
        self.batch.remove(f"{self._touch(entity)}/{ABSTRACT}")

    def append_turns(self, entity: Entity, parts: Sequence[str], passages: Iterable[Passage]) -> None:
        """Add to the last of a transcript's parts, starting another whenever one is full."""
        home = self._touch(entity)
        name, number, size = self._last_part.get(entity.address) or self._measure(home, parts)
        pending: dict[str, list[str]] = {}
        for passage in passages:
            if size >= PART_BYTES:
                number, size = number + 1, 0
                name = part_name(number)
            block = transcript.render(passage)
            pending.setdefault(name, []).append(block)
            size += len(block.encode())
        for part, blocks in pending.items():
            self.batch.append(f"{home}/{part}", "".join(blocks))
        self._last_part[entity.address] = (name, number, size)

    def set_turns(self, entity: Entity, node: Node, passages: Sequence[Passage]) -> None:
        """Leave a transcript with only these of its passages. Only the files that differ are written."""
        home, kept = self._touch(entity), {passage.id: passage for passage in passages}
        texts = ((files.read_bytes(f"{self.root}/{home}/{part}") or b"") for part in node.parts)
        before = [transcript.parse([text.decode(errors="replace")]) for text in texts]
        after = [[kept[passage.id] for passage in held if passage.id in kept] for held in before]
        # After a merge or a hand edit, a part may not read alone as it does among the others.
        if all(after) and [p.id for held in before for p in held] == [p.id for p in node.passages]:
            for part, held, now in zip(node.parts, before, after, strict=True):
                if now != held:
                    self.batch.write(f"{home}/{part}", "".join(map(transcript.render, now)))
            return
        for part in node.parts:
            self.batch.remove(f"{home}/{part}")
        self._last_part[entity.address] = (CONTENT, 1, 0)
        self.append_turns(entity, (), passages)

    def set_superseded(self, entity: Entity, passages: Sequence[Passage]) -> None:
        """Points are kept without their section and speaker, whose words may be erased from another point."""
        path = f"{self._touch(entity)}/{SUPERSEDED}"
        passages = [
            Passage(p.id, p.text, time=p.time, replaces=p.replaces) if isinstance(p, Point) else p
            for p in passages
        ]
        if passages:
            self.batch.write(path, "".join(map(transcript.render, passages)))
        else:
            self.batch.remove(path)

    def add_record(self, entity: Entity, record: Record) -> None:
        self.needs_latest_format |= record.points
        self.batch.append(f"{self._touch(entity)}/{PROVENANCE}", codec.dump_record(record))

    def set_records(self, entity: Entity, records: Iterable[Record]) -> None:
        """Rewrite the provenance. It is append-only, except when something must leave no trace."""
        self.batch.write(f"{self._touch(entity)}/{PROVENANCE}", "".join(map(codec.dump_record, records)))

    def add_line(self, entity: Entity, line: Line) -> None:
        self.batch.append(f"{self._touch(entity)}/{FACTS}", codec.dump_ledger_line(line))

    def set_lines(self, entity: Entity, lines: Sequence[Line]) -> None:
        """Rewrite `facts.jsonl`. It is append-only, except when something must leave no trace."""
        path = f"{self._touch(entity)}/{FACTS}"
        if lines:
            self.batch.write(path, "".join(map(codec.dump_ledger_line, lines)))
        else:
            self.batch.remove(path)

    def add_link(self, entity: Entity, relation: str, target: Entity, *, cap: int | None = None) -> bool:
        """Add a symlink under `related/`. Return False if its folder already holds `cap` links."""
        folder = f"{entity.address.path}/{RELATED}/{relation}"
        names = self._names_in(folder)
        if cap is not None and len(names) >= cap:
            return False
        pointed_at = target.address.path + (".md" if target.single_file else "")
        text = _relative_path(folder, pointed_at)
        name = target.address.slug
        if name in names and self._is_copy(f"{folder}/{name}", pointed_at):
            self.remove_link(entity, f"{RELATED}/{relation}/{name}")
        while name in names and self._link_text(f"{folder}/{name}") != text:
            name = f"{name}.{target.address.type}"
        if name not in names:
            names.add(name)
            self._touch(entity)
            self.batch.link(f"{folder}/{name}", text)
        return True

    def add_mirror(self, entity: Entity, relation: str, target: Entity, cap: int) -> None:
        """Add the symlink for the far end of an edge, which does not count as an edit of this entity."""
        was_unedited = entity.address not in self.touched or entity.address in self.only_mirrored
        self.add_link(entity, relation, target, cap=cap)
        if was_unedited and entity.address in self.touched:
            self.only_mirrored.add(entity.address)

    def remove_link(self, entity: Entity, path: str) -> None:
        full = f"{self._touch(entity)}/{path}"
        self._names_in(os.path.dirname(full)).discard(os.path.basename(full))
        self.batch.remove(full)

    def remove(self, entity: Entity) -> None:
        self.batch.remove(self._touch(entity))
        if entity.single_file:
            self.batch.remove(f"{entity.address.path}.md")

    def move(self, entity: Entity, address: Address) -> None:
        """Takes effect after the other edits, which therefore use the old address."""
        self.touched[address] = entity.id
        self.batch.move(self._touch(entity), address.path)
        if entity.single_file:
            self.batch.move(f"{entity.address.path}.md", f"{address.path}.md")

    def prune_link_folders(self) -> None:
        """Leave no empty relation folder behind."""
        for folder, names in self._link_names.items():
            if not names and files.is_real_folder(f"{self.root}/{folder}"):
                self.batch.remove(folder)

    def _touch(self, entity: Entity) -> str:
        self.touched[entity.address] = entity.id
        self.only_mirrored.discard(entity.address)
        return entity.address.path

    def _measure(self, home: str, parts: Sequence[str]) -> tuple[str, int, int]:
        if not parts:
            return CONTENT, 1, 0
        number = 1 if parts[-1] == CONTENT else int(os.path.basename(parts[-1]).removesuffix(".md"))
        return parts[-1], number, os.lstat(f"{self.root}/{home}/{parts[-1]}").st_size

    def _names_in(self, folder: str) -> set[str]:
        if folder not in self._link_names:
            self._link_names[folder] = {entry.name for entry in files.entries(f"{self.root}/{folder}")}
        return self._link_names[folder]

    def _is_copy(self, path: str, original: str) -> bool:
        """Whether a link has become a copy of its target, as some archivers make it."""
        here, there = f"{self.root}/{path}", f"{self.root}/{original}"
        if path in self.batch.links or os.path.islink(here):
            return False
        if os.path.isdir(here) and not files.entries(here):
            return True
        with suppress(OSError):
            inner = f"/{CONTENT}" if os.path.isdir(here) else ""
            held = files.read_bytes(here + inner)
            return held is not None and held == files.read_bytes(there + inner)
        return False

    def _link_text(self, path: str) -> str | None:
        if path in self.batch.links:
            return self.batch.links[path]
        full = f"{self.root}/{path}"
        if os.path.islink(full):
            return os.readlink(full)
        return os.fsdecode(files.read_bytes(full) or b"") if os.path.isfile(full) else None


def copy_entity(edits: Edits, old: Entity, new: Entity) -> None:
    """Plan a copy of an entity with whatever people keep in its folder, but without its edges or abstract."""
    edits.touched[new.address] = new.id
    source, target = f"{edits.root}/{old.address.path}", new.address.path
    if old.single_file:
        edits.batch.writes[f"{target}.md"] = files.read_bytes(f"{source}.md") or b""
    for entry in files.entries(source):
        if entry.name not in (RELATED, ABSTRACT):
            _copy(edits, entry, f"{target}/{entry.name}")


def planned_lines(edits: Edits, entity: Entity) -> list[Line]:
    """An entity's `facts.jsonl` as the write would leave it."""
    lines: list[Line] = []
    for line in planned(edits, f"{entity.address.path}/{FACTS}").splitlines():
        with suppress(ValueError):
            lines.append(codec.load_ledger_line(line.decode()))
    return lines


def planned(edits: Edits, path: str) -> bytes:
    """A file's bytes as the write would leave them."""
    batch = edits.batch
    if path in batch.writes:
        return batch.writes[path]
    held = None if path in batch.removals else files.read_bytes(f"{edits.root}/{path}")
    return (held or b"") + batch.appends.get(path, b"")


def _relative_path(folder: str, path: str) -> str:
    """As `os.path.relpath`, for paths that are already normal."""
    start, end = folder.split("/"), path.split("/")
    while start and end and start[0] == end[0]:
        del start[0], end[0]
    return "/".join([".."] * len(start) + end)


def _copy(edits: Edits, entry: os.DirEntry[str], target: str) -> None:
    if entry.is_symlink():
        edits.batch.link(target, os.readlink(entry.path))
    elif entry.is_dir():
        for inner in files.entries(entry.path):
            _copy(edits, inner, f"{target}/{inner.name}")
    else:
        edits.batch.writes[target] = files.read_bytes(entry.path) or b""
