"""Reading files on workers."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike

from smf.cluster.workers import Job, Workers
from smf.sources.reader import Found, Parcel, ReadOptions, read_parcel
from smf.sources.walk import Walk, read_paths

_BATCH_BYTES = 250_000
_BATCH_FILES = 32


def read_on(
    workers: Workers,
    paths: Iterable[str | PathLike[str]],
    options: ReadOptions,
    on_progress: Callable[[int, int], None] | None = None,
) -> Iterator[Found]:
    """Read files as `read_paths` does, and in the same order, but with the parsing done on workers."""
    if not workers.is_spread:
        return read_paths(paths, options, on_progress)
    jobs = map(_job, Walk(paths, options, on_progress).with_parcels())
    return (
        found
        for kept, read in workers.map(read_parcel, jobs)
        for found in (read[0] if kept is None else [kept])
    )


def _job(item: Found | Parcel) -> Job[Found | None, Parcel]:
    if isinstance(item, Parcel):
        return Job(None, [item], len(item.data) / _BATCH_BYTES + 1 / _BATCH_FILES)
    return Job(item, [], 1 / _BATCH_FILES)
