"""What runs on a worker of a cluster."""

import hashlib
import pickle
from functools import cache
from pathlib import Path

from smf.cluster.workers import Unfit, run_lot
from smf.models.installed import find_models

_PACKAGE = Path(__file__).parents[1]


@cache
def build() -> str:
    """Two checkouts may share a version number and still extract differently, so the files are compared."""
    digest = hashlib.sha256()
    for part in ("cluster", "domain", "extract", "models", "sources"):
        for path in sorted((_PACKAGE / part).rglob("[!.]*")):
            if path.is_file() and path.suffix != ".pyc":
                digest.update(path.read_bytes())
    return digest.hexdigest()


def describe() -> tuple[str, str | None]:
    embedder = find_models().embedder
    return build(), embedder.identity if embedder else None


def run(wanted: str, lot: bytes) -> bytes:
    """A worker may have joined since all were checked."""
    if wanted != build():
        raise Unfit("one runs another build of smf")
    return pickle.dumps(run_lot(*pickle.loads(lot)))
