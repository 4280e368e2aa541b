"""WebVTT, as Zoom, Teams and Meet write it."""

from collections.abc import Iterator

from smf.domain.times import date_in_name
from smf.sources.entry import Entry
from smf.sources.meetings import TIMING, meeting_from, read_cues
from smf.sources.reader import Found, ReadOptions

ORDER = 10


def recognises(entry: Entry) -> bool:
    return entry.head.startswith("WEBVTT")


def read(entry: Entry, options: ReadOptions) -> Iterator[Found]:
    text = entry.text()
    heading = TIMING.split(text[:2000], 1)[0]
    return meeting_from(
        entry, read_cues(text), None if date_in_name(entry.basename) else date_in_name(heading)
    )
