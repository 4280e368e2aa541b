"""What a decision said before: in git where git has it, else in a seal kept beside the index."""

import json
from contextlib import suppress
from functools import cached_property

from smf.domain.errors import BadInput
from smf.domain.levels import Reader
from smf.domain.markdown import written_lines
from smf.domain.passages import digest
from smf.domain.schema import Schema
from smf.index.index import Index
from smf.index.view import View
from smf.store import files
from smf.store.git import Repository
from smf.wiki.pages import Page, Text, read_page

_SEALS = "seals.json"


class Committed:
    """The decisions as a commit has them."""

    def __init__(self, root: str, schema: Schema, base: str | None) -> None:
        self._repository = repository = Repository.around(root)
        self._folder = schema.find_folder("decision")
        self._commit = repository.commit(base or "HEAD") if repository else ""
        if base and not self._commit:
            raise BadInput(
                f"{base!r} is not a commit of a git repository around {root}.", "Name one for --base."
            )

    @cached_property
    def _blobs(self) -> dict[str, str]:
        if not (self._repository and self._commit and self._folder):
            return {}
        found = self._repository.blobs(self._commit, self._folder)
        return {path: blob for path, blob in found.items() if path.endswith(".md")}

    @property
    def keeps_decisions(self) -> bool:
        return bool(self._blobs)

    def texts(self, present: set[str]) -> dict[str, Text]:
        """By each file's present path, so that renaming a decision does not thaw it."""
        if not (self._repository and self._blobs):
            return {}
        blobs = {path: blob for path, blob in self._blobs.items() if path in present}
        if present - blobs.keys() and self._blobs.keys() - present:
            options = ("--name-status", "--diff-filter=R", "--relative", "-M", "-z")
            renames = self._repository.words("diff", *options, self._commit, "--", str(self._folder))
            moved = zip(renames[1::3], renames[2::3], strict=True)
            blobs |= {new: self._blobs[old] for old, new in moved if old in self._blobs}
        contents = self._repository.contents(blobs.values())
        return {path: Text.of(contents[blob]) for path, blob in blobs.items() if blob in contents}


def read_seals(index: Index) -> dict[str, str]:
    """A digest of each sealed body, by entity id. Damaged seals are made anew."""
    with suppress(OSError, ValueError):
        if isinstance(seals := json.loads(files.read_bytes(f"{index.home}/{_SEALS}") or b"{}"), dict):
            return seals
    return {}


def write_seals(index: Index, seals: dict[str, str]) -> None:
    files.replace_file(f"{index.home}/{_SEALS}", json.dumps(seals).encode())


def drop_spent_seals(view: View) -> None:
    """A digest of a short text gives the text away, so none outlives what was forgotten or moved."""
    seals, everything = read_seals(view.index), View(view.index, Reader())
    kept = {}
    for entity_id, seal in seals.items():
        pages = (
            read_page(view.index.store.root, entity) for entity in everything.select("e.id = ?", entity_id)
        )
        if any(page and seal_of(page) == seal for page in pages):
            kept[entity_id] = seal
    if kept != seals:
        write_seals(view.index, kept)


def seal_of(page: Page) -> str:
    return digest(*(word for _, line, _ in written_lines(page.body) for word in line.split()))
