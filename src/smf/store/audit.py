"""The log of who wrote and deleted what on this machine. It holds ids and never content."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

from smf.domain.passages import UNNAMED
from smf.store import codec, files
from smf.store.edits import Edits
from smf.store.journal import Batch
from smf.store.layout import STATE

_FOLDER = f"{STATE}/audit"
# Many writes do these too, so they name a write only when it does nothing else.
_INCIDENTAL = ("mention", "link", "unlink")


def note(edits: Edits, at: str, by: str, actions: Iterable[str]) -> None:
    """Add a write's line in the log to that same write, so that neither lands without the other."""
    if not edits.batch:
        return
    counts = Counter(actions)
    usual = max(counts, key=lambda action: (action not in _INCIDENTAL, counts[action]), default="derive")
    usual = edits.batch.action or usual
    changed = {name for address, name in edits.touched.items() if address.path not in edits.batch.removals}
    # An id may be a digest of the text, so what is gone is only counted.
    record(
        edits.batch,
        at,
        by,
        usual,
        changed=sorted(changed),
        removed=len(set(edits.touched.values()) - changed),
    )


def strike(edits: Edits, ids: Collection[str], is_theirs: Callable[[str], bool]) -> None:
    """Take a forgotten entity's id, and a forgotten person's name, out of the earlier lines."""
    for path in paths(edits.root):
        lines = list(_lines(edits.root, path))
        struck = [
            line
            | {"by": UNNAMED if is_theirs(str(line.get("by", ""))) else line.get("by")}
            | {"changed": [name for name in line.get("changed", ()) if name not in ids]}
            for line in lines
        ]
        if (text := "".join(map(codec.dump_line, struck))) != "".join(map(codec.dump_line, lines)):
            edits.batch.write(path, text)


def record(batch: Batch, at: str, by: str, action: str, **details: Any) -> None:
    """Add a line of the log to a batch."""
    line = {"at": at, "by": by, "uid": str(os.geteuid()), "action": action, **details}
    batch.append(_path(at), codec.dump_line(line))


def paths(root: str) -> list[str]:
    """The files of the log, oldest first."""
    return sorted(
        f"{_FOLDER}/{e.name}" for e in files.entries(f"{root}/{_FOLDER}") if e.name.endswith(".jsonl")
    )


def newest_first(root: str) -> Iterator[dict[str, Any]]:
    for path in reversed(paths(root)):
        yield from reversed(list(_lines(root, path)))


def _lines(root: str, path: str) -> Iterator[dict[str, Any]]:
    for line in (files.read_bytes(f"{root}/{path}") or b"").splitlines():
        with suppress(ValueError):
            yield codec.load_object(line.decode())


def _path(at: str) -> str:
    return f"{_FOLDER}/{at[:7]}.jsonl"
