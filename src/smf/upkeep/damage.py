"""Comparing stored text with what provenance vouches for, and telling damage from a person's edit."""

import os
from collections.abc import Iterator
from contextlib import suppress

from smf.domain import transcript
from smf.domain.entities import Node, Problem
from smf.store import files
from smf.store.layout import CONTENT, META, PROVENANCE, SUPERSEDED
from smf.store.tree import Store

_MOST_NAMED = 5
_RESTORE = "Restore it from git or a backup"


def damage(root: str, node: Node) -> Iterator[Problem]:
    """The node is as written, with nothing left out."""
    altered, home = node.altered(), node.address.path
    if not altered or node.single_file or node.doubts:
        return
    if not node.content.strip("\0 \n"):
        yield Problem(f"{home}/{CONTENT}", "has lost its text", f"{_RESTORE}, or delete its folder.")
    for name in node.parts or (SUPERSEDED,):
        with suppress(OSError):
            text = (files.read_bytes(f"{root}/{home}/{name}") or b"").decode(errors="replace")
            for turn in sorted(transcript.torn(text) & altered):
                fix = f"{_RESTORE}. To keep it as it is, put a blank line after its text."
                yield Problem(f"{home}/{name}", f"has turn #{turn} cut short, as by a merge", fix)


def hand_edit(node: Node) -> str | None:
    """A sentence on the turns of a transcript that are not as smf wrote them."""
    altered = sorted(node.altered()) if node.meta.transcript else []
    named = ", ".join(f"#{name}" for name in altered[:_MOST_NAMED]) + (", …" if altered[_MOST_NAMED:] else "")
    return f"{node.path}: {named} changed or went since smf wrote it." if altered else None


def textless(store: Store) -> Iterator[Problem]:
    """Without its text, a folder is no entity, and nothing else would mention it."""
    for address in store.addresses():
        home = f"{store.root}/{address.path}"
        if os.path.lexists(f"{home}/{META}") and store.stamp(address) is None:
            with suppress(OSError):
                if b'"passages"' in (files.read_bytes(f"{home}/{PROVENANCE}") or b""):
                    fix = f"{_RESTORE}, or delete its folder."
                    yield Problem(f"{address.path}/{CONTENT}", "is missing", fix)
