"""The lint rule that a past decision's body does not change. Its header, spacing and backlinks may.

The earlier body comes from git where git has it. Otherwise it is known by a seal: a digest of the body, kept
beside the index from the first time that lint saw it.
"""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from smf.browse.standing import NEVER_IN_FORCE
from smf.domain.errors import BadInput
from smf.domain.header import Header
from smf.domain.levels import Reader
from smf.domain.markdown import link_targets, written_lines
from smf.domain.names import name_key
from smf.domain.passages import digest
from smf.domain.schema import Schema
from smf.index.graph import neighbours
from smf.index.index import Index
from smf.index.view import View
from smf.store import files
from smf.store.git import Repository
from smf.wiki.pages import Links, Page, Text, is_guide, plain, read_page
from smf.wiki.results import Fault

_WORD = re.compile(r"\[\[[^\[\]\n]*\]\]|\w+|\S")
_INSTEAD = "and record the change as a new decision that supersedes this one"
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
        """The committed text of each decision by its present path, so that a renamed one stays frozen."""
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


class Frozen:
    def __init__(self, links: Links, committed: Committed, today: str) -> None:
        self._links = links
        self._view = links.view
        self._committed = committed
        self._today = today

    def faults(
        self, pages: Sequence[Page], unsound: Collection[str], accepted: Collection[str]
    ) -> list[Fault]:
        """Find the edited decisions, and seal those that are seen for the first time.

        The files in `unsound` have other errors still to be fixed, and are not sealed yet. The references in
        `accepted` are sealed anew, as they now stand.
        """
        folder = self._view.schema.find_folder("decision")
        decisions = [
            page for page in pages if page.entity.address.type == folder and not is_guide(page.entity)
        ]
        texts = self._committed.texts({page.file for page in decisions})
        held = _read_seals(self._view.index)
        seals = dict(held)
        found = []
        for page in decisions:
            if page.entity.ref in accepted:
                seals[page.entity.id] = _seal_of(page)
            elif page.file in texts:
                found.append(self._against_commit(page, Page(page.root, page.entity, texts[page.file])))
            else:
                found.append(self._against_seal(page, seals, may_seal=page.file not in unsound))
        if seals != held:
            _write_seals(self._view.index, seals)
        return list(filter(None, found))

    def _against_commit(self, page: Page, before: Page) -> Fault | None:
        if _seal_of(page) == _seal_of(before) or not self._is_past(page, before.header):
            return None
        line = self._first_edit(before, page)
        if line is None or self._is_as_written(page):
            return None
        return _fault(page, line, f"Restore it (`git diff` shows the edit), {_INSTEAD}.")

    def _against_seal(self, page: Page, seals: dict[str, str], *, may_seal: bool) -> Fault | None:
        entity = page.entity
        sealed = seals.get(entity.id)
        if sealed == _seal_of(page):
            return None
        as_written = self._is_as_written(page)
        if not as_written and (sealed or (as_written is False and self._is_past(page, page.header))):
            fix = f"Restore it, {_INSTEAD}. `smf lint --accept {entity.ref}` lets a correction stand."
            return _fault(page, page.body_line, fix)
        # Where git keeps the decisions, a new one is a draft until it is committed.
        is_draft = self._committed.keeps_decisions and not entity.address.audience
        if may_seal and not (as_written or is_draft) and self._is_past(page, page.header):
            seals[entity.id] = _seal_of(page)
        return None

    def _is_past(self, page: Page, header: Header) -> bool:
        entity = page.entity
        if name_key(header.first("status") or "") in NEVER_IN_FORCE:
            return False
        return (entity.time or "")[:10] < self._today or bool(neighbours(self._view, entity, 1, "updated_by"))

    def _is_as_written(self, page: Page) -> bool | None:
        """Whether its text is what smf last wrote; None if smf never did."""
        if page.by_hand:
            return None
        node = self._view.node(page.entity)
        latest = next((record.passages for record in reversed(node.records) if record.passages), None)
        current = [passage.checksum for passage in node.passages if not passage.superseded]
        return None if latest is None else current == list(latest.values())

    def _first_edit(self, before: Page, after: Page) -> int | None:
        """The line of the first edit. Mending a dangling link is no edit, since another rule demands it."""
        words, at = _words(after), 0
        for _, old in _words(before):
            new = words[at][1] if at < len(words) else ""
            if new == old or (old.startswith("[[") and new.startswith("[[") and self._may_relink(old, new)):
                at += 1
                continue
            label = _WORD.findall(plain(old))
            unlinked = old.startswith("[[") and [word for _, word in words[at : at + len(label)]] == label
            if not unlinked:
                return words[min(at, len(words) - 1)][0] if words else after.body_line
            at += len(label)
        return words[at][0] if at < len(words) else None

    def _may_relink(self, old: str, new: str) -> bool:
        before, after = (
            [self._links.target(name) for _, name in link_targets(link, markdown_links=False)]
            for link in (old, new)
        )
        return before in ([None], after)


def drop_spent_seals(view: View) -> None:
    """Drop the seals of texts that were forgotten or moved, since a digest of a short text gives it away."""
    seals, everything = _read_seals(view.index), View(view.index, Reader())
    kept = {}
    for entity_id, seal in seals.items():
        pages = (read_page(view.index.store.root, entity) for entity in everything.with_id(entity_id))
        if any(page and _seal_of(page) == seal for page in pages):
            kept[entity_id] = seal
    if kept != seals:
        _write_seals(view.index, kept)


def _words(page: Page) -> list[tuple[int, str]]:
    first = page.body_line
    return [(first + at, word) for at, line, _ in written_lines(page.body) for word in _WORD.findall(line)]


def _fault(page: Page, line: int, fix: str) -> Fault:
    return Fault(page.file, line, "frozen-decision", "the body of a past decision was edited", fix)


def _read_seals(index: Index) -> dict[str, str]:
    """A digest of each sealed body, by entity id. Damaged seals are made anew."""
    with suppress(OSError, ValueError):
        if isinstance(seals := json.loads(files.read_bytes(f"{index.home}/{_SEALS}") or b"{}"), dict):
            return seals
    return {}


def _write_seals(index: Index, seals: dict[str, str]) -> None:
    files.replace_file(f"{index.home}/{_SEALS}", json.dumps(seals).encode())


def _seal_of(page: Page) -> str:
    return digest(*(word for _, line, _ in written_lines(page.body) for word in line.split()))
