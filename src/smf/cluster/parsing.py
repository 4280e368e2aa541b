"""Reading files on workers."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike

from smf.cluster.workers import Job, Workers
from smf.sources.reader import Found, Parcel, ReadOptions, read_parcel
from smf.sources.walk import Walk, read_paths

_LOT_BYTES = 250_000
_LOT_FILES = 32


def read_on(
    workers: Workers,
    paths: Iterable[str | PathLike[str]],
    options: ReadOptions,
    on_progress: Callable[[int, int], None] | None = None,
) -> Iterator[Found]:
    """As `read_paths`, and in the same order."""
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
        return Job(None, [item], len(item.data) / _LOT_BYTES + 1 / _LOT_FILES)
    return Job(item, [], 1 / _LOT_FILES)
